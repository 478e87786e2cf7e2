// A browser gives a folder's files in no order. This is the order in which the server takes those of a zip:
// `Scan.png`, `Scan 2.png`, `Scan 10.png`.

export function inOrder(files) {
  const keyed = files.map((file) => ({ file, key: file.name.toLowerCase().split("/").map(keyOf) }));
  return keyed.sort((one, other) => compare(one.key, other.key)).map(({ file }) => file);
}

function keyOf(name) {
  const dot = name.lastIndexOf(".");
  const parts = dot > 0 ? [name.slice(0, dot), name.slice(dot)] : [name, ""];
  return parts.map((part) => part.split(/(\d+)/).map((piece, at) => (at % 2 ? BigInt(piece) : piece)));
}

function compare(one, other) {
  if (!Array.isArray(one)) return Number(one > other) - Number(one < other);
  for (let at = 0; at < Math.min(one.length, other.length); at++) {
    const order = compare(one[at], other[at]);
    if (order) return order;
  }
  return one.length - other.length;
}
