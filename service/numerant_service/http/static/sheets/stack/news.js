// What there is to say of a stack as a whole: its progress, what is left to do, and what came of learning.

import { api, unfinished } from "../../api.js";
import { confirmed, count, el, note, paint } from "../../dom.js";
import * as outbox from "../outbox.js";
import { toDo } from "../to-do.js";
import { bar, button, div, linkTo, quiet } from "../widgets.js";

export function news(id, { change, readAgain }) {
  const [progress, left, learnt, notes] = [
    div("card choices"),
    div("card to-do"),
    div("card choices learning"),
    div("choices"),
  ];
  const element = div("news", notes, progress, learnt, left);
  const unlearn = change(() => api(`stacks/${id}/learn`, { method: "DELETE" }));

  async function goBack() {
    if (
      await confirmed(
        "Go back to the earlier readings?",
        "What was learnt is deleted. Your corrections stay.",
        "Go back",
      )
    )
      unlearn();
  }

  function render({ stack, open, isOpenStale, wantsReading, savedAs }) {
    const { learning, quality } = stack;
    const isLearning = Boolean(learning) && unfinished(learning);
    paint(notes, [stack.error, stack.left_out, wantsReading, savedAs], () => [
      savedAs &&
        div("notice good", el("span", {}, "Saved as the form ", linkTo(savedAs.title, ["form", savedAs.name]), ".")),
      stack.error && div("notice bad", el("span", {}, stack.error), quiet("Read again", readAgain)),
      stack.left_out.length > 0 &&
        note(`Not read, as they are neither pictures nor PDFs: ${stack.left_out.join(", ")}`, "notice"),
      wantsReading &&
        div(
          "notice",
          el("span", {}, "A column of text or ticks needs the pictures to be read again."),
          quiet("Read them now", readAgain),
        ),
    ]);
    const isReading = unfinished(stack) && !isLearning;
    paint(progress, [isReading, stack.pages_read], () => {
      const text = `Reading: ${stack.pages_read.toLocaleString()} of ${count(stack.pages, "page")}`;
      return isReading ? [el("strong", {}, text), bar(stack.progress, "Pages read")] : [];
    });
    renderLearning(learning, isLearning);

    // The all-clear is the server's, and stands only while the server has every correction.
    const isKnown = !isOpenStale && !outbox.unsent(id).length;
    const [shown, held] = [!unfinished(stack) && open, outbox.held(id).length];
    left.classList.toggle("clear", Boolean(shown?.is_clear && isKnown && !held && open.set_aside.length < stack.pages));
    paint(left, [unfinished(stack), shown, shown?.is_clear && isKnown, held, quality], () => {
      if (!shown) return unfinished(stack) ? [] : [el("h2", {}, "Checking…")];
      const heading = el("h2", { role: "status" }, headingOf(stack, open, isKnown, held));
      return [heading, ...toDo(id, open, change), quality && note(`Spot check: ${quality.summary}`)];
    });
  }

  function renderLearning(learning, isLearning) {
    paint(learnt, isLearning || learning, () => {
      if (isLearning) {
        const heading = div(
          "row above",
          el("strong", {}, "Learning this handwriting…"),
          button("Stop", unlearn, { className: "writes" }),
        );
        return [heading, bar(0, "Learning"), note("")];
      }
      const back = learning?.can_go_back && button("Go back to the earlier readings", goBack);
      return learning ? [div("row above", el("span", {}, learning.summary), back)] : [];
    });
    if (!isLearning) return;
    // In place, so that Stop is not replaced in the middle of a click.
    learnt.querySelector("progress").value = learning.progress;
    learnt.querySelector("p").textContent = learning.summary;
  }

  return { element, render };
}

function headingOf(stack, open, isKnown, held) {
  if (!open.is_clear) return "Left to do";
  if (held) return `Left to do: ${count(held, "correction")} held back`;
  if (!isKnown) return "Checking…";
  return open.set_aside.length === stack.pages ? "Every page is set aside." : "Nothing is left to check.";
}
