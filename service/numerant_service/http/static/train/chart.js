const HEIGHT = 270;
const MARGIN = { left: 46, right: 14, top: 10, bottom: 26 };

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Training and validation loss of each run ({curves, colour}), on a logarithmic scale. */
export function lossChart(runs, width) {
  const level = (loss) => Math.log10(Math.max(loss, 1e-5));
  const levels = runs.flatMap(({ curves }) => [...curves.train_loss, ...curves.validation_loss]).map(level);
  const [low, high] = [Math.floor(Math.min(...levels)), Math.max(...levels) + 0.1];
  const lastEpoch = Math.max(1, ...runs.map(({ curves }) => curves.epoch.at(-1)));
  const x = (epoch) => MARGIN.left + (epoch / lastEpoch) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => MARGIN.top + ((high - value) / (high - low)) * (HEIGHT - MARGIN.top - MARGIN.bottom);

  const parts = [];
  for (let power = low; power <= high; power++) {
    parts.push(svg("line", { x1: x(0), x2: x(lastEpoch), y1: y(power), y2: y(power) }));
    parts.push(
      svg(
        "text",
        { x: x(0) - 6, y: y(power) + 4, "text-anchor": "end" },
        power < -3 ? `1e${power}` : Number(`1e${power}`),
      ),
    );
  }
  parts.push(svg("text", { x: x(0), y: HEIGHT - 6 }, "0"));
  parts.push(svg("text", { x: x(lastEpoch), y: HEIGHT - 6, "text-anchor": "end" }, `epoch ${lastEpoch}`));
  for (const { curves, colour } of runs) {
    for (const [kind, losses] of [
      ["training", curves.train_loss],
      ["validation", curves.validation_loss],
    ]) {
      const points = losses.map((loss, index) => `${x(curves.epoch[index])},${y(level(loss))}`).join(" ");
      parts.push(svg("polyline", { points, stroke: colour, class: kind }));
    }
    const kept = curves.epoch.indexOf(curves.kept_epoch);
    if (kept > 0) {
      const spot = { cx: x(curves.kept_epoch), cy: y(level(curves.validation_loss[kept])), r: 4.5, fill: colour };
      parts.push(svg("circle", spot, svg("title", {}, `The weights of epoch ${curves.kept_epoch} were kept`)));
    }
  }
  return svg("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": "Loss by epoch" }, ...parts);
}
