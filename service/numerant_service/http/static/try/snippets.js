import { hasKey } from "../api.js";

const WHERE = "# Run this in the folder that holds the image.\n"; // a browser is not told which that is

/** Copy the request behind an answer. Only a file that is on disk can be named; anything else travels inside. */
export async function copyRequest(button, write, { route, choice, image, path }) {
  const text = write(new URL(".", location.href).href, route, choice, path, path ? null : await dataUrl(image));
  if (!navigator.clipboard) return void prompt("Copy this:", text); // plain HTTP on another machine
  await navigator.clipboard.writeText(text);
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => {
    button.textContent = button.dataset.label;
  }, 1500);
}

export function asCurl(base, route, choice, path, image) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const url = Object.assign(new URL(route, base), { search: new URLSearchParams(choice) }).href;
  const command = `curl ${quoted(url)}${hasKey() ? ' -H "Authorization: Bearer $NUMERANT_API_KEY"' : ""} --data-binary`;
  // A screenshot is longer than an argument may be.
  return path
    ? `${WHERE}${command} ${quoted(`@${path}`)}`
    : `${command} @- <<'END'\n${JSON.stringify({ image })}\nEND\n`;
}

export function asPython(base, route, choice, path, image) {
  const [imports, key] = hasKey() ? ["import os\n", ', api_key=os.environ["NUMERANT_API_KEY"]'] : ["", ""];
  const options = Object.entries(choice)
    .map(([name, value]) => `, ${name}=${JSON.stringify(value)}`)
    .join("");
  const call = `Client(${JSON.stringify(base)}${options}${key}).${route}(${JSON.stringify(path ?? image)})`;
  return `${path ? WHERE : ""}${imports}from numerant import Client\n\nprint(${call})\n`;
}

function dataUrl(blob) {
  return new Promise((resolve) => {
    Object.assign(new FileReader(), { onload: (event) => resolve(event.target.result) }).readAsDataURL(blob);
  });
}
