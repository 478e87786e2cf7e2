import { $, guarded, showError } from "./dom.js";
import * as models from "./models.js";
import * as train from "./train.js";
import "./try.js";

let sheetsStarted = null;

/** The largest view, so it is fetched only when it is first opened. */
const sheets = {
  async open() {
    const view = await import("./sheets/index.js");
    await (sheetsStarted ??= Promise.resolve(view.start($("sheets"))));
    await view.show();
  },
};

const views = { try: null, sheets, train, models };

async function showView() {
  const chosen = Object.keys(views).find((name) => location.hash.split("/")[0] === `#${name}`) ?? "try";
  for (const name of Object.keys(views)) {
    ($(`${name}-view`) ?? $(name)).hidden = name !== chosen;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === chosen ? "page" : null;
  }
  await views[chosen]?.open();
}

$("alert").querySelector("button").onclick = () => showError(null);
window.onhashchange = guarded(showView);
window.onhashchange();
