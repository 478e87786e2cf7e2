import { $, badge, choose, count, el, note, paint, percent, when } from "../dom.js";

const USUAL_PERCENT = 10;

/** The versions that could be a canary or a shadow. */
export function candidates(model) {
  const live = model?.versions.find(({ version }) => version === model.live);
  return live ? model.versions.filter((each) => each !== live && each.task === live.task).toReversed() : [];
}

/** What the form holds, as the body of a PUT. */
export function splitInForm() {
  const [canary, shadow] = [$("canary").value, $("shadow").value];
  return {
    canary: canary ? { version: canary, share: $("canary-share").valueAsNumber / 100 } : null,
    shadow: shadow ? { version: shadow } : null,
  };
}

/** Words for the list of versions, such as "canary". */
export const rolesOf = (version, traffic) =>
  ["canary", "shadow"].filter((role) => traffic?.[role]?.version === version);

/** While there is a `draft`, the form is the user's, and polls leave it alone. */
export function renderTraffic(model, traffic, draft) {
  const choices = [["", "None"], ...candidates(model).map(({ version }) => [version, version])];
  $("traffic").hidden = !traffic || choices.length === 1;
  if ($("traffic").hidden) return;
  const { canary, shadow } = draft ?? traffic;
  choose($("canary"), choices, canary?.version ?? "");
  choose($("shadow"), choices, shadow?.version ?? "");
  if (!draft) $("canary-share").value = canary ? Number((100 * canary.share).toPrecision(12)) : USUAL_PERCENT;
  $("canary-share").disabled = !canary;
  $("end-traffic").hidden = !traffic.versions.length;
  paint($("traffic-counts"), traffic, () => (traffic.versions.length ? counts(traffic) : []));
}

function counts({ versions, agreement, corrections, since }) {
  const columns = [
    { title: "Answers", value: ({ answers }) => answers.toLocaleString() },
    { title: "Share ok", value: ({ ok_share }) => (ok_share === null ? "–" : percent(ok_share)) },
    versions.some(({ failed }) => failed) && {
      title: "Failed",
      value: ({ failed }) => el("span", { className: failed ? "error" : "" }, failed.toLocaleString()),
    },
    corrections && {
      title: "Corrections right",
      value: (each) => `${each.right_on_corrections.toLocaleString()} of ${corrections.toLocaleString()}`,
    },
  ].filter(Boolean);
  const table = el(
    "table",
    { className: "figures" },
    el(
      "tr",
      {},
      ...["Version", ...columns.map(({ title }) => title)].map((title) => el("th", { scope: "col" }, title)),
    ),
    ...versions.map((each) =>
      el(
        "tr",
        {},
        el("th", { scope: "row" }, badge(each.role), el("span", { className: "note" }, each.version)),
        ...columns.map(({ value }) => el("td", {}, value(each))),
      ),
    ),
  );
  return [
    el("div", { className: "scrolls" }, table),
    agreement && el("p", { id: "agreement" }, inWords(agreement)),
    note(`Counted since ${when(since)}. Changing a version starts the counts again.`),
  ];
}

function inWords({ compared, agreed, share, both_ok_but_differ, dropped }) {
  return [
    compared
      ? `The shadow agrees with ${agreed.toLocaleString()} of ${count(compared, "answer")} (${percent(share)}).`
      : "The shadow has compared nothing yet.",
    both_ok_but_differ && `On ${both_ok_but_differ.toLocaleString()} they differ though both say “ok”.`,
    dropped && `It skipped ${count(dropped, "image")} while the server was busy.`,
  ]
    .filter(Boolean)
    .join(" ");
}
