"""What a made page is laid out from. Each block is drawn from `top` down, and gives where it ends."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.pages import ruling
from numerant_training.datasets.synthesis.pages.fillers import MARK_SHARES, Entry, Filler, number_form, struck
from numerant_training.datasets.synthesis.pages.ruling import Ruler
from numerant_training.datasets.synthesis.pages.sheet import SIDE, Sheet
from numerant_training.datasets.synthesis.paper import draw_lines


@dataclass(frozen=True)
class Scribe:
    sheet: Sheet
    hand: Filler
    font: Filler
    rng: np.random.Generator

    def either(self, by_hand: float) -> Filler:
        return self.hand if self.rng.random() < by_hand else self.font


@dataclass(frozen=True)
class Column:
    entries: list[Entry | None]
    width: float
    alignment: float  # 0 is flush left and 1 flush right
    darkness: float
    leader: bool  # whether dots or a line lead from its words to the next column


def table(scribe: Scribe, left: float, top: float, paper: str) -> float:
    sheet, rng = scribe.sheet, scribe.rng
    by_hand = 1 if paper != "plain" else float(pick({"0": 2, "0.75": 5, "1": 3}, rng))
    size = scribe.hand.size if by_hand else scribe.font.size
    shares = (
        {"grid": 5, "columns": 2.2, "rows": 0.7, "none": 2}
        if paper == "plain"
        else {"columns": 2, "none": 2, "grid": 1}
    )
    rules = pick(shares, rng)
    pitch = size * (rng.uniform(1.02 if by_hand else 1.25, 1.7) + 2.5 * rng.random() ** 3)
    rows = int(min(int(rng.integers(2, 40)), (SIDE - top) / pitch + 1))
    headed = top > -pitch and rng.random() < 0.8
    ys = top + pitch * np.cumsum([0, rng.uniform(1, 2.2) if headed else 1, *[1] * rows])
    if paper == "squared":
        ruling.squared_paper(sheet, pitch / max(1, round(pitch / size / rng.uniform(0.7, 1.5))), (left, ys[1]), rng)
    elif paper == "lined" and rules != "grid":
        ruling.lined_paper(sheet, pitch, ys[1] - pitch * 0.2 * rng.random(), rng)

    parted, used = rules in ("grid", "columns"), rows if rng.random() < 0.75 else max(0, int(rng.integers(-2, rows)))
    least = (0.05 if parted else 0.55) + (0.2 if not by_hand else 0)
    slack, alike = least + 3.5 * rng.random() ** 2.5, _kind(rng) if rng.random() < 0.4 else None
    columns, xs, right = list[Column](), [left], rng.uniform(0.6, 3) * SIDE
    while xs[-1] < min(right, SIDE) or not columns:
        kind = alike if alike and rng.random() < 0.85 else _kind(rng)
        columns.append(_column(scribe.either(by_hand), kind, used, slack * rng.uniform(0.9, 1.5), rng))
        xs.append(xs[-1] + columns[-1].width)

    dark = headed and paper == "plain" and rng.random() < 0.15
    if dark:
        sheet.shade((xs[0], ys[0], xs[-1], ys[1]), int(rng.uniform(150, 240)))
    if paper == "plain" and rng.random() < 0.12:
        tint = int(rng.uniform(20, 95))
        for above, below in list(pairwise(ys.tolist()))[int(dark) :: 2]:
            sheet.shade((xs[0], above, xs[-1], below), tint)
    _rule(sheet, xs, ys.tolist(), rules, rng)
    if headed:
        filler = scribe.either(0.9 if by_hand == 1 and not dark else 0)
        for start, end in pairwise(xs):
            _heading(sheet, filler, (start, ys[0], end, ys[1]), dark, rng)
    _fill(scribe, columns, xs, ys[1:].tolist(), parted)
    if used < rows - 1 and rng.random() < 0.5:  # a stroke through the unused rows
        ends = np.array([(xs[0], ys[-1]), (xs[-1], ys[used + 1])]) + rng.normal(0, 5, (2, 2))
        if np.ptp(ends[:, 1]) > 0.15 * np.ptp(ends[:, 0]):
            draw_lines(sheet.pen, ends[None], int(rng.integers(1, 3)))
    return float(ys[-1])


def _kind(rng: np.random.Generator) -> str:
    return pick({number_form(rng): 7.5, "words": 1.6, "empty": 0.7, "marks": 0.4}, rng)


def _column(filler: Filler, kind: str, rows: int, slack: float, rng: np.random.Generator) -> Column:
    letters, mark = int(rng.integers(1, 13)), pick(MARK_SHARES, rng)
    empty, marked = (0, 0.1, 0.7 * rng.random())[rng.integers(3)], 0.7 * rng.random() * (rng.random() < 0.2)

    def entry() -> Entry | None:
        if kind == "empty" or rng.random() < empty:
            return None
        if kind == "marks" or rng.random() < marked:
            return filler.mark(mark, rng)
        if kind == "words":
            return filler.words(max(1, int(letters * rng.uniform(0.5, 1.2))), rng)
        number = filler.number(kind, rng)
        return struck(number, rng) if filler.by_hand and rng.random() < 0.025 else number

    entries = [entry() for _ in range(rows)]
    overflows = filler.by_hand and kind not in ("words", "marks", "9") and rng.random() < 0.15
    widths = sorted(each.ink.shape[1] for each in entries if each) or [filler.size * rng.uniform(1, 6)]
    width = max(widths[int(0.85 * len(widths))] + slack * filler.size, 1.15 * filler.size)
    for row in np.flatnonzero(rng.random(rows) < 0.4 * overflows):  # a last digit or two go past the rule
        entries[row] = filler.number("9" * round(width / (0.8 * filler.size * filler.stretch) + 1), rng)
    alignment = rng.uniform(0.1, 0.9) if filler.by_hand else rng.choice((0.05, 0.5, 0.95))
    return Column(entries, width, alignment, 1 if rng.random() < 0.85 else rng.uniform(0.35, 0.8), rng.random() < 0.25)


def _fill(scribe: Scribe, columns: list[Column], xs: list[float], ys: list[float], parted: bool) -> None:
    rng = scribe.rng
    low, untidy = rng.uniform(0.3, 1), 0.16 * rng.random() ** 1.5
    for row, (top, bottom) in enumerate(pairwise(ys)):
        reached = -np.inf
        for column, left in zip(columns, xs, strict=False):
            if row >= len(column.entries) or not (entry := column.entries[row]):
                continue
            width, size = entry.ink.shape[1], entry.size
            dx, dy = rng.normal(0, untidy * size, 2) * (2, 0.8) * entry.by_hand
            x = left + max(column.width - width, 0.15 * size) * column.alignment + dx
            apart = 0.5 if not parted else 0.7 if reached > left + 0.3 * size else 0.08
            x = max(x, left - 0.3 * size, reached + size * apart)
            if x + 0.6 * width > left + column.width:
                continue
            y = top + size / 2 + (bottom - top - size) * (low if entry.by_hand else 0.5) + dy
            if entry.by_hand and bottom - top > 1.7 * size and not entry.wordy and rng.random() < 0.02:
                y, entry = bottom - 0.55 * size, struck(entry, rng)
                scribe.sheet.put(scribe.hand.sized(0.65).number("99", rng), x + 0.2 * width, y - 0.85 * size)
            elif entry.by_hand and width < 2 * size and rng.random() < 0.015:
                turn = np.linspace(0, 6.5, 20)
                ring = np.column_stack(
                    [x + width / 2 + (width / 2 + 0.3 * size) * np.cos(turn), y + 0.8 * size * np.sin(turn)]
                )
                draw_lines(scribe.sheet.pen, ring[None])
            scribe.sheet.put(entry, x, y, column.darkness * rng.uniform(0.75 if entry.by_hand else 0.95, 1))
            reached = x + width
            if entry.wordy and column.leader and (room := left + column.width - reached) > 1.5 * size:
                dots = np.arange(reached + 0.5 * size, reached + room - 3, 0.5 * size)
                path = np.column_stack([dots, 0 * dots + y + 0.3 * size])
                lines = path[None] if entry.by_hand else np.stack([path, path + 0.5], axis=1)
                draw_lines(scribe.sheet.press, lines, 1 if entry.by_hand else 2)


def _rule(sheet: Sheet, xs: list[float], ys: list[float], rules: str, rng: np.random.Generator) -> None:
    across = Ruler.any(rng)
    down = across if rng.random() < 0.7 else Ruler.any(rng)
    framed, every = rng.random() < 0.7, int(pick({"5": 1, "1000": 3}, rng))
    if rules in ("grid", "rows"):
        level = ys if framed else ys[1:-1]
    else:
        level = ys[1::every] * (rng.random() < 0.6) + [ys[0], ys[-1]] * (framed and rules == "columns")
    for y in level:
        across.draw(sheet, (xs[0], y), (xs[-1], y), rng)
    for x in (xs if framed else xs[1:-1]) * (rules in ("grid", "columns")):
        merged = int(rng.integers(len(ys) - 1)) if rng.random() < 0.08 else None  # the row in which it is left out
        for start, end in [(0, -1)] if merged is None else [(0, merged), (merged + 1, -1)]:
            down.draw(sheet, (x, ys[start]), (x, ys[end]), rng)


def _heading(sheet: Sheet, filler: Filler, box: tuple[float, ...], white: bool, rng: np.random.Generator) -> None:
    left, top, right, bottom = box
    filler = filler.sized(rng.uniform(0.75, 1))
    lines = int(rng.integers(1, 1 + max(1, int((bottom - top) / (1.45 * filler.size)))))
    for line in range(lines):
        entry = filler.words(max(1, int((right - left) / filler.size * rng.uniform(0.4, 1))), rng)
        if (room := right - left - entry.ink.shape[1]) > 0.4 * filler.size:
            y = (top + bottom) / 2 + (line - (lines - 1) / 2) * 1.45 * filler.size
            sheet.put(entry, left + room / 2, y, white=white)


def prose(scribe: Scribe, left: float, top: float, paper: str) -> float:
    rng, lines = scribe.rng, int(scribe.rng.integers(1, 7))
    filler = scribe.either(0.4).sized(rng.uniform(1, 2) if lines == 1 else rng.uniform(0.7, 1))
    pitch = filler.size * rng.uniform(1.5, 2.4)
    for line in range(lines):
        letters = int(np.clip((SIDE - left) / filler.size * rng.uniform(0.3, 1.4), 3, 50))
        scribe.sheet.put(filler.words(letters, rng), left, top + (line + 0.5) * pitch)
    return top + lines * pitch


def questions(scribe: Scribe, left: float, top: float, paper: str) -> float:
    """Labels, each with a line, a box or a row of boxes to answer in."""
    sheet, rng, size = scribe.sheet, scribe.rng, scribe.hand.size
    ruler, tall, answered = Ruler.any(rng), size * rng.uniform(1.3, 2.4), rng.random()
    for _ in range(rng.integers(1, 5)):
        x, bottom = left, top + tall
        while x < SIDE:
            label, kind = scribe.font.words(int(rng.integers(3, 14)), rng), pick({"line": 3, "box": 1, "boxes": 2}, rng)
            sheet.put(label, x, bottom - 0.6 * label.size)
            x += label.ink.shape[1] + size * rng.uniform(0.5, 1.5)
            count, apart = (int(rng.integers(2, 9)), 0.25 * tall * rng.integers(2)) if kind == "boxes" else (1, 0)
            wide = tall * rng.uniform(0.65, 1.1) if kind == "boxes" else size * rng.uniform(4, 10)
            for _ in range(count):
                corners = [(x, bottom), (x + wide, bottom), (x + wide, top), (x, top), (x, bottom)]
                for start, end in list(pairwise(corners))[: 1 if kind == "line" else 4]:
                    ruler.draw(sheet, start, end, rng)
                entry = scribe.hand.number("9" if kind == "boxes" else number_form(rng), rng)
                if rng.random() < answered and (room := wide - entry.ink.shape[1]) > 0:
                    sheet.put(
                        entry, x + room * rng.uniform(0.2, 0.8), bottom - (0.55 * size if kind == "line" else tall / 2)
                    )
                x += wide + apart
            x += size * rng.uniform(1, 8)
        top = bottom + size * rng.uniform(0.4, 2)
    return top


BLOCKS = {"table": table, "prose": prose, "questions": questions}
