// Where files are dropped or picked, and the list of those that wait.

import { count, el, guarded, note } from "../dom.js";
import * as chosen from "./chosen.js";
import { button, div, fill, quiet } from "./widgets.js";

const LISTED = 200;

/** A hidden input. `onPick` is given its files, named by their paths if they are a folder's. */
export function filePicker(id, onPick, more = {}) {
  const accept = "image/*,.heic,.pdf,.tif,.tiff,.zip";
  const input = el("input", { id, type: "file", multiple: true, hidden: true, accept, ...more });
  input.onchange = () => {
    onPick(
      [...input.files].map((file) => (file.webkitRelativePath ? chosen.withPath(file, file.webkitRelativePath) : file)),
    );
    input.value = "";
  };
  return input;
}

export function dropZone(view) {
  const add = guarded(async (files) => {
    await chosen.add(await files);
    view.update();
  });
  const keep = (files) => {
    chosen.set(files);
    view.update();
  };
  const [picker, folderPicker] = [
    filePicker("sheets-files", add),
    filePicker("sheets-folder", add, { webkitdirectory: true }),
  ];
  const [heading, hint, list] = [el("strong"), note(""), el("ol", { className: "files", aria: "Chosen files" })];
  const [pick, clear] = [button("", () => picker.click()), quiet("Remove all", () => keep([]))];
  const folder = button("Choose a folder", () => folderPicker.click(), { className: "with-mouse" });
  const element = div("drop", heading, hint, list, div("row", pick, folder, clear), picker, folderPicker);
  let listed = null;

  // The whole window takes a drop, since a near miss would make the browser open the file instead.
  for (const type of ["dragover", "dragleave", "drop"]) {
    const onDrag = (event) => {
      event.preventDefault();
      element.classList.toggle("over", type === "dragover" || Boolean(type === "dragleave" && event.relatedTarget));
      if (type === "drop") add(chosen.dropped(event.dataTransfer));
    };
    addEventListener(type, onDrag, { signal: view.signal });
  }
  chosen.restored.then(() => view.update());

  function entry(file) {
    const remove = () => keep(chosen.files.filter((each) => each !== file));
    return el("li", {}, el("span", {}, file.name), quiet("Remove", remove, { aria: `Remove ${file.name}` }));
  }

  function render() {
    const { files } = chosen;
    element.inert = view.state.writing;
    if (files === listed) return;
    listed = files;
    heading.textContent = files.length ? count(files.length, "file") : "Drop a PDF or photos here";
    hint.textContent = files.length
      ? "They are read in this order. You can add more."
      : "A folder, a zip or a TIFF will do too.";
    pick.textContent = files.length ? "Add files" : "Choose files";
    list.hidden = clear.hidden = !files.length;
    const unlisted = files.length > LISTED && el("li", {}, `and ${count(files.length - LISTED, "more file")}`);
    fill(list, [...files.slice(0, LISTED).map(entry), unlisted]);
  }

  return { element, render };
}
