// A table's lines, as the points where they cross, row by row. Axis 0 is the lines between rows, and 1 between columns.
// A *place* among lines is a fraction: 2.5 is halfway between the third and the fourth, however they bend.

import { distance } from "../paper.js";
import { clamp } from "../widgets.js";

const APART = 0.1; // of a cell: lines that are nearer would make one too thin to read

const transposed = (grid) => grid[0].map((_, column) => grid.map((line) => line[column]));
/** @type {(from: number[], to: number[], share: number) => number[]} */
const between = ([x0, y0], [x1, y1], share) => [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];

export const linesOf = (grid, axis) => (axis ? transposed(grid) : grid);
const changed = (grid, axis, change) => linesOf(change(linesOf(grid, axis)), axis);

export function lineAt(lines, place) {
  const before = clamp(Math.floor(place), 0, lines.length - 2);
  return lines[before].map((point, at) => between(point, lines[before + 1][at], place - before));
}

export function placeOf(lines, point) {
  const middles = lines.flatMap((line) =>
    line.slice(1).map((end, at) => ({ at, away: distance(between(line[at], end, 0.5), point) })),
  );
  const { at } = middles.reduce((best, each) => (each.away < best.away ? each : best));
  // How far the point lies from each line, along the stretch that is beside it.
  const offsets = lines.map((line) => {
    const [[x0, y0], [x1, y1]] = line.slice(at);
    return ((x1 - x0) * (point[1] - y0) - (y1 - y0) * (point[0] - x0)) / Math.hypot(x1 - x0, y1 - y0);
  });
  const way = Math.sign(offsets[0] - offsets.at(-1));
  const before = clamp(
    offsets.findLastIndex((offset) => way * offset >= 0),
    0,
    lines.length - 2,
  );
  return before + offsets[before] / (offsets[before] - offsets[before + 1]);
}

export function nearestTable(grids, point) {
  const away = grids.map((grid) => Math.min(...grid.flat().map((crossing) => distance(crossing, point))));
  return away.indexOf(Math.min(...away));
}

/** A line cannot pass its neighbours. */
export function moved(grid, axis, at, place) {
  return changed(grid, axis, (lines) => {
    const [low, high] = [at ? at - 1 + APART : -Infinity, at < lines.length - 1 ? at + 1 - APART : Infinity];
    return lines.with(at, lineAt(lines, clamp(place, low, high)));
  });
}

/** Beyond the outermost line, it adds a row or a column there. On a line, it adds nothing. */
export function added(grid, axis, place) {
  return changed(grid, axis, (lines) => {
    const isOnOne = Math.abs(place - clamp(Math.round(place), 0, lines.length - 1)) < APART / 2;
    return isOnOne ? lines : lines.toSpliced(clamp(Math.ceil(place), 0, lines.length), 0, lineAt(lines, place));
  });
}

export const removed = (grid, axis, at) => changed(grid, axis, (lines) => lines.toSpliced(at, 1));

/** Where a point of the unit square lies when that is seen, in perspective, with these corners (Heckbert, 1989). */
export function projection([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [sumX, sumY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2) || 1;
  const g = (sumX * (y3 - y2) - (x3 - x2) * sumY) / determinant;
  const h = ((x1 - x2) * sumY - sumX * (y1 - y2)) / determinant;
  return ([u, v]) => {
    const depth = g * u + h * v + 1;
    const x = (x1 - x0 + g * x1) * u + (x3 - x0 + h * x3) * v + x0;
    const y = (y1 - y0 + g * y1) * u + (y3 - y0 + h * y3) * v + y0;
    return [x / depth, y / depth];
  };
}

export function evenGrid(corners, rows, columns) {
  const shares = (parts) => Array.from({ length: parts + 1 }, (_, at) => at / parts);
  const project = projection(corners);
  return shares(rows).map((v) => shares(columns).map((u) => project([u, v])));
}
