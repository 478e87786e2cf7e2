import { $, guarded, showError } from "./dom.js";
import * as models from "./models.js";
import * as train from "./train.js";
import "./try.js";

const views = { try: null, train, models };

async function showView() {
  const chosen = Object.keys(views).find((name) => location.hash === `#${name}`) ?? "try";
  for (const name of Object.keys(views)) {
    $(`${name}-view`).hidden = name !== chosen;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === chosen ? "page" : null;
  }
  await views[chosen]?.open();
}

$("alert").querySelector("button").onclick = () => showError(null);
window.onhashchange = guarded(showView);
window.onhashchange();
