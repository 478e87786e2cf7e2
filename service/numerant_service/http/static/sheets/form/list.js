// A form's fields or columns as a list: tick several to treat them alike, or go down it with Enter to name them.

import { el } from "../../dom.js";
import { summaryOf } from "../rules.js";
import { checkbox, div } from "../widgets.js";

export function memberList({ onSelect, onRename }) {
  const element = div("members");
  const lines = [];
  let selected = [];

  function build(at) {
    const tick = checkbox({
      onchange: () => onSelect(tick.checked ? [...selected, at] : selected.filter((each) => each !== at)),
    });
    const name = el("input", { maxLength: 64, autocomplete: "off", aria: `Name ${at + 1}` });
    name.onfocus = () => {
      onSelect([at]);
      name.select();
    };
    name.onchange = () => {
      name.value = onRename([at], name.value.trim());
    };
    name.onkeydown = (event) => {
      const step = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || event.isComposing) return;
      event.preventDefault();
      name.blur();
      lines[at + step]?.name.focus();
    };
    const summary = el("span", { className: "note" });
    return { tick, name, summary, line: div("member", tick, name, summary) };
  }

  function render(members, nowSelected) {
    const isNewChoice = nowSelected !== selected && nowSelected.length === 1;
    selected = nowSelected;
    while (lines.length > members.length) lines.pop().line.remove();
    while (lines.length < members.length) element.append(lines[lines.push(build(lines.length)) - 1].line);
    for (const [at, { tick, name, summary }] of lines.entries()) {
      tick.checked = selected.includes(at);
      tick.ariaLabel = `Select ${members[at].name}`;
      if (name !== document.activeElement) name.value = members[at].name;
      summary.textContent = summaryOf(members[at]);
    }
    const { line } = (isNewChoice && lines[selected[0]]) || {};
    const isInSight =
      line &&
      line.offsetTop >= element.scrollTop &&
      line.offsetTop + line.offsetHeight <= element.scrollTop + element.clientHeight;
    if (line && !isInSight) element.scrollTop = line.offsetTop - element.clientHeight / 2;
  }

  return { element, render, focus: (at) => lines[at].name.focus({ preventScroll: true }) };
}
