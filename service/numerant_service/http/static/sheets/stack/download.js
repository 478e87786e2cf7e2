import { api } from "../../api.js";
import { el } from "../../dom.js";
import * as outbox from "../outbox.js";

const BYTE_ORDER_MARK = "\ufeff"; // without it, a spreadsheet program garbles a CSV's accents
const KEPT_MS = 60_000;

export async function download(stack, format) {
  await outbox.flush(stack.id);
  const file = await api(`stacks/${stack.id}/results`, { query: { format }, blob: true });
  const href = URL.createObjectURL(format === "csv" ? new Blob([BYTE_ORDER_MARK, file], { type: file.type }) : file);
  el("a", { href, download: `${stack.title.replace(/\.[a-z]{3,4}\b/gi, "")}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
