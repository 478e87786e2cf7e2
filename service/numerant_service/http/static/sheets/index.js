export function start() {}
export async function show() {}
