"""The lines on a made page: a table's rules, and the paper's own."""

from dataclasses import dataclass

import numpy as np

from numerant_training.datasets.synthesis.chance import pick
from numerant_training.datasets.synthesis.pages.sheet import SIDE, Sheet
from numerant_training.datasets.synthesis.paper import draw_lines

Point = tuple[float, float]


@dataclass(frozen=True)
class Ruler:
    style: str
    darkness: float
    thickness: int
    sway: float  # pixels, of a line drawn freehand

    @classmethod
    def any(cls, rng: np.random.Generator) -> "Ruler":
        style = pick({"solid": 7, "drawn": 2, "dotted": 0.7, "broken": 0.5, "worn": 1.2}, rng)
        darkness = 255 * (rng.uniform(0.6, 1) if rng.random() < 0.6 else rng.uniform(0.13, 0.6))
        thickness = int(pick({"1": 7, "2": 2.5, "3": 0.5}, rng))
        return cls(style, darkness, thickness, 3.5 * rng.random() ** 2 * (style == "drawn"))

    def draw(self, sheet: Sheet, start: Point, end: Point, rng: np.random.Generator) -> None:
        ends = np.clip([start, end], -20, SIDE + 20)
        if (length := float(np.abs(ends[1] - ends[0]).max())) < 4:
            return
        path = np.linspace(ends[0], ends[1], 2 + int(length / 50))
        if self.sway:
            path += rng.normal(0, 0.5 * self.sway, path.shape).cumsum(axis=0) * 0.7
        sheet.mark_rule(path)
        thickness = self.thickness + int(rng.random() < 0.06) * int(rng.integers(1, 4))
        darkness = int(min(255, self.darkness * rng.uniform(0.8, 1.15)))
        layer = sheet.pen if self.style == "drawn" else sheet.press
        pieces = path[None]
        if self.style == "dotted":
            period = 4 + self.darkness % 7
            pieces = np.linspace(ends[0], ends[1], 3 * (1 + int(length / period))).reshape(-1, 3, 2)[:, :2]
        elif self.style in ("broken", "worn"):
            points = np.linspace(ends[0], ends[1], 3 + int(length / (22 if self.style == "broken" else 6)))
            pieces = np.stack([points[:-1], points[1:]], axis=1)
            pieces = pieces[rng.random(len(pieces)) > rng.uniform(0.05, 0.35)]
        elif rng.random() < 0.05:  # a double rule is one rule
            aside = (ends[1] - ends[0])[::-1] / length * rng.uniform(1.5, 3.5)
            pieces, thickness = np.stack([path - aside, path + aside]), self.thickness
        draw_lines(layer, pieces, thickness, darkness)


def squared_paper(sheet: Sheet, pitch: float, origin: Point, rng: np.random.Generator) -> None:
    """Its lines are no rules, since the writing pays them little heed."""
    darkness, fine = int(rng.uniform(18, 115)), int(pick({"1": 8, "2": 1, "5": 1}, rng))
    for step, share in ((pitch / fine, 0.55), (pitch, 1)):
        for axis in (0, 1):
            at = np.arange(origin[axis] % step, SIDE, step)
            lines = np.stack(np.broadcast_arrays(at[:, None], np.array([0.0, SIDE])), axis=-1)
            draw_lines(sheet.press, lines[..., ::-1] if axis else lines, 1, int(share * darkness))


def lined_paper(sheet: Sheet, pitch: float, origin: float, rng: np.random.Generator) -> None:
    """Its lines count as rules, which they cannot be told from."""
    ruler = Ruler("solid", rng.uniform(30, 130), 1, 0)
    for y in np.arange(origin % pitch, SIDE, pitch).tolist():
        ruler.draw(sheet, (0, y), (SIDE, y), rng)
