import { $, guarded, showError } from "./dom.js";
import * as models from "./models/index.js";
import * as train from "./train/index.js";
import * as tryOut from "./try/index.js";

/** The largest view, so it is fetched only when it is first opened. */
const sheets = { open: async () => (await import("./sheets/index.js")).open() };

const views = { try: tryOut, sheets, train, models };

async function showView() {
  const [wanted, ...place] = location.hash.slice(1).split("/"); // such as #try/MODEL/VERSION
  const chosen = Object.hasOwn(views, wanted) ? wanted : "try";
  for (const name of Object.keys(views)) {
    ($(`${name}-view`) ?? $(name)).hidden = name !== chosen;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === chosen ? "page" : null;
  }
  await views[chosen].open(...place);
}

$("alert").querySelector("button").onclick = () => showError(null);
addEventListener("hashchange", guarded(showView));
guarded(showView)();
