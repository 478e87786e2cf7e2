// A form's pages: turning to one, adding, removing and reordering them, and naming the sheets that were left out.

import { api } from "../../api.js";
import { confirmed, el, paint } from "../../dom.js";
import * as chosen from "../chosen.js";
import { filePicker } from "../drop-zone.js";
import { inOrder } from "../file-order.js";
import { button, div, quiet, sourceOf } from "../widgets.js";
import { asSaved, pageOf, withProposals } from "./draft.js";

/** The server moves fields with their pages, so the draft is saved first. `begin` takes the form that comes back. */
export function formPages(view, { save, begin }) {
  const { state } = view;
  const [strip, strays] = [div("row tabs"), div("choices")];
  const picker = filePicker("sheets-form-pages", (files) => add(inOrder(files)));
  const element = div("choices", strays, strip, picker);
  const path = () => `forms/${state.form.name}/pages`;

  /** A form cannot be saved with no fields. Its draft then stays empty, whatever the server has. */
  async function saved() {
    if (state.draft.members.length) await save();
    return state.draft;
  }

  const add = view.writes(async (files, stray = null) => {
    const [draft, body, known] = [await saved(), new FormData(), state.form.pages.length];
    for (const file of files) body.append("file", file);
    const form = await api(path(), { method: "POST", body, query: stray && { page: stray.page } });
    const leftOut = [...draft.leftOut.filter((each) => each !== stray), ...(form.left_out ?? [])];
    begin(
      form,
      withProposals(
        { ...draft, leftOut },
        form.fields.filter((field) => pageOf(field) > known),
      ),
      known + 1,
    );
  });

  const reorder = view.writes(async (order, page) => {
    const draft = await saved();
    const form = await api(path(), { method: "PUT", json: { order } });
    const suggested = draft.suggested
      .map((field) => ({ ...field, page: order.indexOf(pageOf(field)) + 1 }))
      .filter(pageOf);
    const { members, checks } = draft.members.length ? asSaved(form) : draft;
    begin(form, { ...draft, members, checks, suggested }, page);
  });

  const numbers = () => state.form.pages.map((_, at) => at + 1);
  const shift = (by) =>
    reorder(
      numbers()
        .with(state.page - 1, state.page + by)
        .with(state.page + by - 1, state.page),
      state.page + by,
    );

  async function remove() {
    if (await confirmed(`Remove page ${state.page}?`, "Its fields, and the sums that use them, go too.", "Remove")) {
      reorder(numbers().toSpliced(state.page - 1, 1), 1);
    }
  }

  function strayNotice(stray) {
    const file = chosen.files.find(({ name }) => name === fileOf(stray));
    const text = `Left out of the form: ${sourceOf({ ...stray, file: fileOf(stray) })}. ${stray.reason}`;
    return div("notice", el("span", {}, text), file && quiet("Add it as a page", () => add([file], stray)));
  }

  function render() {
    const { form, page, draft } = state;
    const last = form.pages.length;
    paint(strays, [draft.leftOut, chosen.files.length], () => {
      const [first, second, ...rest] = draft.leftOut.map(strayNotice);
      return [
        first,
        second,
        rest.length > 0 && el("details", {}, el("summary", {}, `${rest.length} more left out`), ...rest),
      ];
    });
    paint(strip, [last, page], () => [
      ...numbers().map((each) =>
        button(`Page ${each}`, () => view.update({ page: each, selected: [] }), {
          id: `form-page-${each}`,
          ariaPressed: each === page,
        }),
      ),
      quiet("Add pages", () => picker.click()),
      page > 1 && quiet("Move earlier", () => shift(-1)),
      page < last && quiet("Move later", () => shift(1)),
      last > 1 && quiet("Remove this page", remove),
    ]);
  }

  return { element, render };
}

/** The files of a new form are numbered, as in "2. back.jpg". */
const fileOf = ({ file }) => file.replace(/^\d+\. /, "");
