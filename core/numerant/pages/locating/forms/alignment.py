"""Where a reference sheet lies in a picture of a page: one homography, whichever way up the page is."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.geometry import components, corners_of, ink_of, kernel, moved, resized, scaling

PIXELS = 560_000  # sheets are compared at this size: about 75 dots an inch for A4
COARSE = 5  # and first at this many times less
STRONG, FAINT = 60, 25  # of 255, in an ink map: what is surely ink, and what may be
FEATURES = 1000
MANY_FEATURES = 4000  # where bold writing, or clutter around the sheet, takes most of the others
MOST_REPEATS = 16  # a grid has many, and they must not crowd out that of a whole block


class Repeat(NamedTuple):
    """A shift or a half turn under which a sheet looks like itself."""

    move: Array  # at half the size
    resemblance: float
    is_row: bool  # it is one step in a close, strong rhythm


class InkMap:
    """A sheet's ink, at the sizes and in the forms that aligning needs."""

    def __init__(self, picture: Picture) -> None:
        zoom = min(sqrt(PIXELS / picture.size), 2000 / max(picture.shape))
        self.grey, self.from_picture = resized(picture, zoom)
        self.darkness = ink_of(self.grey, 15)
        self.ink = _evened(self.darkness)
        self.on_paper = _without_desk(self.ink)  # for the search only, since dense print may pass for desk
        self.size = self.ink.shape[1], self.ink.shape[0]
        self._features: dict[int, tuple[Array, Array | None]] = {}

    def features(self, most: int) -> tuple[Array, Array | None]:
        if most not in self._features:
            finder = cv2.ORB.create(most, 1.3, 5, edgeThreshold=16, fastThreshold=25)
            points, descriptors = finder.detectAndCompute(self.on_paper, None)
            self._features[most] = np.array([point.pt for point in points]).reshape(-1, 2), descriptors
        return self._features[most]

    @cached_property
    def coarse(self) -> Array:
        return _coarse(self.on_paper)

    @cached_property
    def repeats(self) -> list[Repeat]:
        own, found = self.half, []
        height, width = own.shape
        shape = cv2.getOptimalDFTSize(2 * height), cv2.getOptimalDFTSize(2 * width)
        spectrum = np.fft.rfft2(own, shape)
        for sign in (1, -1):
            likeness = np.fft.irfft2(spectrum * np.fft.rfft2(own[::sign, ::sign], shape).conj(), shape)
            likeness = np.fft.fftshift(likeness / max(float(np.vdot(own, own)), 1e-6)).astype(np.float32)
            for y, x in np.argwhere((likeness > 0.25) & (likeness >= cv2.dilate(likeness, kernel(7, 7))))[:2000]:
                dx, dy = x - shape[1] // 2 + (sign < 0) * (width - 1), y - shape[0] // 2 + (sign < 0) * (height - 1)
                # A slide along the rules is alike all the way. A repeat is unlike in between.
                dip = likeness[y, x] - likeness[(y + shape[0] // 2) // 2, (x + shape[1] // 2) // 2]
                if sign < 0 or dip > 0.08:
                    is_row = (
                        sign > 0 and min(dip, likeness[y, x]) > 0.4 and max(abs(dx), abs(dy)) < 0.1 * max(own.shape)
                    )
                    move = np.array([[sign, 0, dx], [0, sign, dy], [0, 0, 1.0]])
                    found.append(Repeat(move, float(likeness[y, x]), bool(is_row)))
        found.sort(key=lambda repeat: -repeat.resemblance)
        turned = [repeat for repeat in found if repeat.move[0, 0] < 0 and repeat.resemblance > 0.4][:1]
        return turned + [repeat for repeat in found if repeat.move[0, 0] > 0][:MOST_REPEATS]

    @cached_property
    def half(self) -> Array:
        return detail(self.on_paper)


class Fit(NamedTuple):
    matrix: Array  # from the reference's ink map to the page's
    correlation: float


def fits(reference: InkMap, page: InkMap, thorough: bool = False) -> Iterator[Fit]:
    """The best guess of each kind, the cheapest kind first. The `thorough` kinds are for when those fail."""
    for guesses in (_further_guesses if thorough else _guesses)(reference, page):
        tried = [refined(reference, page, guess) for guess in _likeliest(reference, page, guesses)]
        if tried:
            yield max(tried, key=lambda each: each.correlation)
    # Seen coarsely, a column of bold writing looks like a rule, so refining may have spoilt a good guess.
    for guesses in _guesses(reference, page) if thorough else ():
        yield from (Fit(each, _likeness(reference, page, each)) for each in _likeliest(reference, page, guesses)[:1])


def _likeliest(reference: InkMap, page: InkMap, guesses: list[Array]) -> list[Array]:
    scores = [_likeness(reference, page, guess) for guess in guesses]
    ranked = np.argsort(scores)[::-1][:2]
    return [guesses[at] for at in ranked if scores[at] > max(scores) - 0.15]


def refined(reference: InkMap, page: InkMap, matrix: Array) -> Fit:
    """By enhanced correlation (Evangelidis and Psarakis 2008)."""
    shrink = scaling(1 / COARSE, 1 / COARSE)
    seen, step = _coarse(warped(page, matrix, reference)), np.eye(3, dtype=np.float32)
    with suppress(cv2.error):  # it diverged
        for blur, motion, steps in ((9, cv2.MOTION_AFFINE, 8), (1, cv2.MOTION_HOMOGRAPHY, 8)):
            stop, rows = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, steps, 2e-3), 2 + (blur == 1)
            step[:rows] = cv2.findTransformECC(reference.coarse, seen, step[:rows].copy(), motion, stop, None, blur)[1]  # type: ignore[call-overload]
    better = matrix @ np.linalg.inv(shrink) @ step @ shrink
    fits = [
        Fit(each, _likeness(reference, page, each)) for each in (matrix, better) if _is_a_view(each, reference, page)
    ]
    return max(fits, key=lambda each: each.correlation, default=Fit(np.eye(3), -1))


def warped(page: InkMap, matrix: Array, reference: InkMap) -> Ink:
    return cv2.warpPerspective(page.on_paper, matrix, reference.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def detail(ink: Ink) -> Array:
    """At half the size, and with a mean of nought everywhere, so that only marks in the same places correlate."""
    half = cv2.pyrDown(ink).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(half, (3, 3), 0) - cv2.blur(half, (11, 11)))


def correlation(first: Array, second: Array) -> float:
    return float(np.vdot(first, second) / max(cv2.norm(first) * cv2.norm(second), 1e-6))


def _evened(ink: Ink) -> Ink:
    """Dark photos and bright scans, thin rules and bold type all come out much alike."""
    strong = max(float(np.quantile(ink[::3, ::3], 0.985)), 12)
    levels = np.clip(np.arange(256) / strong - 0.06, 0, 1) ** 0.7
    return cv2.LUT(ink, (255 * levels).astype(np.uint8))


def _without_desk(ink: Ink) -> Ink:
    """A patterned desk would take all the features. It is what is grainy and lies along the picture's edges."""
    grain = cv2.medianBlur(np.ascontiguousarray(ink[::4, ::4]), 15)
    grainy = cv2.morphologyEx((grain > 14 + np.quantile(grain, 0.25)).view(np.uint8), cv2.MORPH_CLOSE, kernel(9, 9))
    labels, stats = components(grainy)
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    desk = np.bincount(rim, minlength=len(stats)) > 0.15 * len(rim)
    desk[0] = False
    if not desk.any():
        return ink
    paper = cv2.erode((~desk[labels]).view(np.uint8), kernel(3, 3))
    return np.asarray(ink * cv2.resize(paper, ink.shape[::-1], interpolation=cv2.INTER_NEAREST))


def _coarse(ink: Ink) -> Array:
    height, width = (max(1, side // COARSE) for side in ink.shape)
    small = cv2.resize(ink[: height * COARSE, : width * COARSE], (width, height), interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(np.sqrt(small, dtype=np.float32), (0, 0), 0.9)
    return np.asarray(small - cv2.blur(small, (21, 21)))


def _likeness(reference: InkMap, page: InkMap, matrix: Array) -> float:
    return correlation(reference.coarse, _coarse(warped(page, matrix, reference)))


def _guesses(reference: InkMap, page: InkMap) -> Iterator[list[Array]]:
    """Lists of guesses, the cheapest first."""
    frame, whole = corners_of((0, 0, *reference.size)), corners_of((0, 0, *page.size))
    yield _onto(frame, whole, reference, page)
    yield _by_features(reference, page, FEATURES)
    if (paper := _paper(page.grey)) is not None:
        own = _paper(reference.grey)
        yield _onto(frame if own is None else own, paper, reference, page)


def _further_guesses(reference: InkMap, page: InkMap) -> Iterator[list[Array]]:
    yield _by_features(reference, page, MANY_FEATURES)
    # With two sheets side by side, each feature has two matches, and so none that is clear.
    (width, height), frame = page.size, corners_of((0, 0, *reference.size))
    half = (0, 0, width / 2, height) if width > height else (0, 0, width, height / 2)
    yield _onto(frame, corners_of(half), reference, page)


def _onto(start: Array, end: Array, reference: InkMap, page: InkMap) -> list[Array]:
    turns = (np.roll(end, turn, axis=0).astype(np.float32) for turn in range(4))
    matrices = (cv2.getPerspectiveTransform(start.astype(np.float32), turn) for turn in turns)
    return [matrix for matrix in matrices if _is_a_view(matrix, reference, page)]


def _by_features(reference: InkMap, page: InkMap, most: int) -> list[Array]:
    (own, wanted), (points, found) = reference.features(most), page.features(most)
    if wanted is None or found is None or min(len(own), len(points)) < 8:
        return []
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(wanted, found, k=2)
    matches = np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.85 * b.distance])
    if len(matches) < 8:
        return []
    start, end = own[matches[:, 0]], points[matches[:, 1]]
    matrices = [cv2.findHomography(start, end, cv2.USAC_MAGSAC, 4, maxIters=2000)[0]]
    # Matches that crowd into a heading say little about perspective, and a simpler guess goes less astray.
    if (affine := cv2.estimateAffine2D(start, end, method=cv2.USAC_MAGSAC, ransacReprojThreshold=5)[0]) is not None:
        matrices.append(np.vstack([affine, [0, 0, 1]]))
    return [matrix for matrix in matrices if matrix is not None and _is_a_view(matrix, reference, page)]


def _paper(grey: Picture) -> Array | None:
    """The corners, clockwise, of a light sheet that lies on something darker."""
    small = cv2.morphologyEx(cv2.blur(grey, (4, 4))[::4, ::4].copy(), cv2.MORPH_CLOSE, kernel(5, 5))
    # By ratios of brightness, since paper in a shadow is darker than the rest by more than it is lighter than a desk.
    light = cv2.threshold((45 * np.log1p(small, dtype=np.float32)).astype(np.uint8), 0, 1, cv2.THRESH_OTSU)[1]
    outlines = cv2.findContours(
        cv2.morphologyEx(light, cv2.MORPH_OPEN, kernel(7, 7)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    hull = max(map(cv2.convexHull, outlines), key=cv2.contourArea, default=None)
    if hull is None or len(hull) < 4 or not 0.15 < cv2.contourArea(hull) / small.size < 0.95:
        return None
    corners = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(np.float32) * 4
    if len(corners) != 4:
        return None
    return corners if cv2.contourArea(corners, oriented=True) > 0 else corners[::-1]


def _is_a_view(matrix: Array, reference: InkMap, page: InkMap) -> bool:
    """Whether a camera could see the sheet so: not mirrored, folded over, squashed or out of all scale."""
    frame = corners_of((0, 0, *reference.size))
    depths = frame @ matrix[2, :2] + matrix[2, 2]
    if not np.isfinite(matrix).all() or depths.min() * depths.max() <= 0:
        return False
    corners = moved(frame, matrix)
    zooms = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1) / np.tile(reference.size[::-1], 2)
    area = cv2.contourArea(corners.astype(np.float32), oriented=True) / page.ink.size
    return bool(zooms.max() < 2.2 * zooms.min() and 0.08 < area < 8)
