import { $ } from "../dom.js";

export const OVERFIT = "overfit";
export const CURED = "overfit-cured";

const STEPS = {
  [OVERFIT]: {
    text: "1. Start training, and watch it overfit: the dashed training loss keeps falling while the solid validation loss turns upwards.",
    button: "Next: add L2 and dropout",
  },
  [CURED]: {
    text: "2. Train again, and compare. The training loss stays high, since the wrong labels go unlearnt, and the validation loss stays low.",
    button: "Back: no regulariser",
  },
};

export const otherStep = (recipe) => (recipe === OVERFIT ? CURED : OVERFIT);

/** The first comparison: a network that overfits, and then its cure. */
export function renderLesson({ form }) {
  const step = STEPS[form?.recipe];
  $("lesson").hidden = !step;
  for (const [id, text] of [
    ["lesson-text", step?.text],
    ["lesson-step", step?.button],
  ]) {
    if (text && $(id).textContent !== text) $(id).textContent = text;
  }
}
