"""Notice a page that was scanned twice: the same digits, in the same places."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from numerant.pages.layout import StrayAddress
from numerant.pages.recognised import Recognised, RecognisedPage, Source

MOST_CELLS = 16  # that are compared
LEAST_DIGITS = 4  # with fewer, two people's pages may well be alike
SAME_PLACE = 0.07  # of a cell's height: how far apart the digits of two scans lie, on average
MOST_COMPARED = 20  # of the earlier pages that have the same digits


class _Fingerprint(NamedTuple):
    source: Source
    cells: dict[int, tuple[str, bytes]]  # by a hash of the address: the digits, and where each lies, packed small


class Repeats:
    def __init__(self) -> None:
        self._earlier: dict[int, list[_Fingerprint]] = defaultdict(list)

    def original_of(self, page: RecognisedPage) -> Source | None:
        """The earlier page of which this is another scan. Call it for each page, in order."""
        numbered = [
            each
            for each in page.regions
            if each.evidence and each.evidence.digits and not isinstance(each.address, StrayAddress)
        ]
        numbered = numbered[-MOST_CELLS:]  # a table's first rows and columns are often printed
        own = _Fingerprint(page.source, {hash(each.address): _digits_in(each) for each in numbered})
        if sum(len(digits) for digits, _ in own.cells.values()) < LEAST_DIGITS:
            return None
        # One cell may be read otherwise the second time, so each third of them is left out of one key.
        readings = [(address, digits) for address, (digits, _) in own.cells.items()]
        keys = [hash((third, *(each for at, each in enumerate(readings) if at % 3 != third))) for third in range(3)]
        alike = (other for key in keys for other in self._earlier[key][-MOST_COMPARED:])
        if original := next((other.source for other in alike if _is_same(own, other)), None):
            return original
        for key in keys:
            self._earlier[key].append(own)
        return None


def _digits_in(region: Recognised) -> tuple[str, bytes]:
    """Places are along the cell's own sides, from its middle, so that a second photo at another angle has the same."""
    assert region.evidence
    corners, boxes = np.array(region.corners), np.array([each.box for each in region.evidence.digits])
    across, down = (
        (corners[1] - corners[0] + corners[2] - corners[3]) / 2,
        (corners[3] - corners[0] + corners[2] - corners[1]) / 2,
    )
    sides = np.array([across / max(np.hypot(*across), 1), down / max(np.hypot(*down), 1)]) / max(np.hypot(*down), 1)
    places = ((boxes[:, :2] + boxes[:, 2:]) / 2 - corners.mean(axis=0)) @ sides.T
    return "".join(str(each.digit) for each in region.evidence.digits), places.astype(np.float16).tobytes()


def _is_same(own: _Fingerprint, other: _Fingerprint) -> bool:
    same = [at for at, (digits, _) in own.cells.items() if at in other.cells and other.cells[at][0] == digits]
    first, second = (np.frombuffer(b"".join(each.cells[at][1] for at in same), np.float16) for each in (own, other))
    if max(len(own.cells), len(other.cells)) - len(same) > len(own.cells) // 8 or len(first) < 2 * LEAST_DIGITS:
        return False
    return bool(np.linalg.norm((first - second).reshape(-1, 2), axis=1).mean() < SAME_PLACE)
