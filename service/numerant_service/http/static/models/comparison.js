import { $, choose, count, el, note, paint, percent } from "../dom.js";

const BUILT_IN = { digit: ["handwriting", "digits", "mnist"], number: ["numbers"] };

/** Every version of every model, each with its `model` and its `title`, as in a card's `parent`. */
export const allVersions = (models) =>
  models.flatMap(({ name, live, versions }) =>
    versions
      .toReversed()
      .map((each) => ({ ...each, model: name, live: each.version === live, title: `${name}/${each.version}` })),
  );

/** The data sets that two versions can be compared on, the most telling first: what the newer one was trained for. */
export function datasetsFor(pair, datasets) {
  const [{ task }] = pair;
  const readable = datasets.filter((each) => task === "number" || each.task === "digit" || each.name === "feedback");
  const names = [...readable.map(({ name }) => name), ...BUILT_IN[task]];
  const newestFirst = pair.toSorted((a, b) => b.created.localeCompare(a.created));
  const own = newestFirst.map(({ trained_on }) => (trained_on === "optdigits" ? "digits" : trained_on));
  return [...new Set([...own.filter((name) => names.includes(name)), ...names])];
}

export function renderComparison({ models, comparison, datasets }, versions) {
  const [chosen, rival] = versions;
  const others = allVersions(models).filter(({ task, title }) => task === chosen?.task && title !== chosen.title);
  const label = ({ title, live }) => `${title}${title === chosen.parent ? " (its parent)" : live ? " (live)" : ""}`;
  $("compare").hidden = !others.length;
  choose($("rival"), [["", "Nothing"], ...others.map((each) => [each.title, label(each)])], rival?.title ?? "");
  $("compare-on-field").hidden = !rival;
  const names = rival ? datasetsFor([chosen, rival], datasets) : [];
  choose(
    $("compare-on"),
    names.map((name) => [name, name]),
    comparison?.dataset ?? "",
  );
  paint($("comparison"), [rival?.title, comparison], () => {
    if (!rival) return [];
    if (comparison?.error) return [note(comparison.error, "note error")];
    return comparison?.first ? verdict(comparison) : [note("Comparing…")];
  });
}

function verdict({ first, second, first_errors, second_errors, samples, dataset, significant }) {
  const score = (title, errors) =>
    el(
      "div",
      {},
      el("p", { className: "headline" }, percent(1 - errors / samples, samples > 1000 ? 2 : 1)),
      note(`${title} misreads ${errors.toLocaleString()}`),
    );
  const side = first_errors < second_errors ? "first" : "second";
  const lead = `The ${side} is ${significant ? "better, by more than chance" : "ahead, but chance could explain it"}.`;
  return [
    el("div", { className: "fields" }, score(first, first_errors), score(second, second_errors)),
    el(
      "p",
      {},
      `${first_errors === second_errors ? "They are level." : lead} Both read the same ${count(samples, "image")} of ${dataset}, which neither trained on.`,
    ),
  ];
}
