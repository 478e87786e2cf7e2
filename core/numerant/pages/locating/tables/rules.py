"""The rules on the finder's map of a page. Those that run across are dealt with; transpose the map for the others."""

from typing import NamedTuple

import numpy as np

from numerant.arrays import Array
from numerant.pages.geometry import components
from numerant.tasks.finder import STRIDE

DRAWN = 0.45  # of the map
PIECE = 8  # places of the map, along a rule, that give one point of its course


class Rules(NamedTuple):
    """Each is (N,), in the pixels of the picture that was mapped."""

    start: Array
    end: Array
    at: Array  # the other coordinate

    def only(self, chosen: Array) -> "Rules":
        return Rules(*(values[chosen] for values in self))

    @property
    def length(self) -> Array:
        return np.asarray(self.end - self.start)

    def overlap(self, start: float, end: float) -> Array:
        return np.asarray((np.minimum(self.end, end) - np.maximum(self.start, start)).clip(0))

    def lines(self, apart: float) -> tuple[Array, Array]:
        """Pieces in line, and the halves of a double rule, are one. Gives the lines' places, and each rule's line."""
        line, places = np.full(len(self.at), -1), list[float]()
        for longest in np.argsort(-self.length):
            if line[longest] < 0:
                near = (line < 0) & (np.abs(self.at - self.at[longest]) < apart)
                line[near] = len(places)
                places.append(np.average(self.at[near], weights=self.length[near]))
        order = np.argsort(places)
        return np.array(places)[order], np.argsort(order)[line]

    def drawn(self, line: Array, stops: Array) -> Array:
        """(lines, gaps between stops): the share of each gap that each line is drawn along."""
        covered = np.zeros((line.max(initial=-1) + 1, len(stops) - 1))
        np.add.at(covered, line, np.diff(stops.clip(self.start[:, None], self.end[:, None])))
        return np.asarray(np.minimum(covered / np.maximum(np.diff(stops), 1e-6), 1))


class Courses(NamedTuple):
    """Points along things that would be level on a flat page."""

    points: Array  # (N, 2)
    course: Array  # (N,) which each belongs to


def courses_on(plane: Array) -> Courses:
    labels, _ = components(plane > DRAWN)
    ys, xs = np.nonzero(labels)
    pieces, piece = np.unique(labels[ys, xs].astype(np.int64) * plane.shape[1] + xs // PIECE, return_inverse=True)
    weights = plane[ys, xs]
    points = np.column_stack([np.bincount(piece, weights * each) / np.bincount(piece, weights) for each in (xs, ys)])
    return Courses(STRIDE * points + 0.5, pieces // plane.shape[1])


def rules_on(plane: Array, shortest: float) -> Rules:
    labels, stats = components(plane > DRAWN)
    on = np.nonzero(labels)
    at = np.bincount(labels[on], plane[on] * on[0])[1:] / np.bincount(labels[on], plane[on])[1:]
    rules = Rules(STRIDE * stats[1:, 0] - 0.5, STRIDE * (stats[1:, 0] + stats[1:, 2]) - 0.5, STRIDE * at + 0.5)
    return rules.only(rules.length >= shortest)
