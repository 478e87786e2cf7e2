"""Tell ink from paper: polarity, range and uneven light."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture

LEAST_CONTRAST = 0.15  # of the brightest value; below it, a small array is sensor noise
TINY = 32  # pixels a side: such a picture is a crop, too small to hold shadows or rules
LONGEST = 4096  # pixels: filters cost the square of a sliver's length, however few pixels it has
_LEVELS = np.arange(256).clip(1)


def stretch(picture: Picture) -> Ink:
    ink: Ink = stretch_stack(picture[None])[0][0]
    return ink


def stretch_stack(pictures: Array) -> tuple[Ink, list[bool]]:
    """Map the darkest and lightest values of each in a stack to 0 and 255, so that its outer columns are low.

    Also says of each whether it has contrast, or is only a sensor's noise.
    """
    inks, contrasts = cv2.convertScaleAbs(pictures.reshape(len(pictures), -1)).reshape(pictures.shape), []
    for row, (low, high, edge) in enumerate(_ranges(pictures)):
        paper = low if edge <= (low + high) / 2 else high
        if paper != 0 or high != 255:
            gain = 255 / ((high - low) or 1)
            cv2.convertScaleAbs(pictures[row], inks[row], gain, -paper * gain)
        contrasts.append(high - low > LEAST_CONTRAST * (high if high > -low else -low))
    return inks, contrasts


def shrink(grey: Picture, most_pixels: int) -> tuple[Picture, int]:
    """Halve until the picture is small enough, and say by what factor. Exact halving is OpenCV's fast case."""
    factor = 1
    while (grey.size > most_pixels and min(grey.shape) >= 16) or max(grey.shape) > LONGEST:
        height, width = max(1, grey.shape[0] // 2), max(1, grey.shape[1] // 2)
        grey = cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        factor *= 2
    return grey, factor


def level(grey: Picture, reach: int) -> Ink:
    """The share of light that each pixel takes from the paper around it. Ink is anything thinner than `reach`."""
    reach |= 1
    lighter = morph(grey, cv2.MORPH_CLOSE, reach)
    if ink_is_light(grey, lighter, reach):
        grey = ~grey
        lighter = morph(grey, cv2.MORPH_CLOSE, reach)
    return darkness(grey, lighter)


def level_crop(grey: Picture) -> Ink:
    """As `level`, for a tiny crop whose bold ink may run along the edge and outweigh the paper."""
    low, high, _, _ = cv2.minMaxLoc(grey)
    overall = (cv2.mean(grey)[0] - low) / ((high - low) or 1)
    # What covers most of the crop is paper; in a close call, what lines its edge is.
    if overall < 0.5 if abs(overall - 0.5) > 0.2 else _mean_of_edge(grey) < (low + high) / 2:
        grey = ~grey
    return darkness(grey, cv2.morphologyEx(grey, cv2.MORPH_CLOSE, _crop_kernel(grey.shape)))


def quantile(ink: Ink, share: float, mask: Array | None = None) -> int:
    if mask is None and ink.size - cv2.countNonZero(ink) >= share * ink.size:  # clean paper
        return 0
    counts = cv2.calcHist([ink], [0], mask, [256], [0, 256]).cumsum()
    return int(counts.searchsorted(share * counts[-1]))


def minus(ink: Ink, amount: float) -> Ink:
    """Subtract, stopping at zero."""
    return cv2.addWeighted(ink, 1, ink, 0, -amount) if amount else ink


@lru_cache(maxsize=64)
def centre_weights(shape: tuple[int, ...]) -> Array:
    """255 in the middle of a picture and about a third of that at its edges, where clutter gathers."""
    rows, columns = (1 - 0.65 * np.linspace(-1, 1, length) ** 4 for length in shape)
    return (255 * np.outer(rows, columns)).astype(np.uint8)


@lru_cache(maxsize=64)
def square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


def darkness(grey: Picture, paper: Picture) -> Ink:
    return cv2.divide(cv2.subtract(paper, grey), cv2.LUT(paper, _divisors(cv2.minMaxLoc(paper)[1])), scale=255)


def ink_is_light(grey: Picture, lighter: Picture, reach: int) -> bool:
    """Ink is thin and stands out from the local median; the gaps between strokes do only the first."""
    height, width = grey.shape
    step = max(1, reach // 3)
    coarse = cv2.medianBlur(cv2.medianBlur(np.ascontiguousarray(grey[::step, ::step]), 5), 5)
    usual = cv2.resize(coarse, (width, height))
    dark = cv2.subtract(cv2.min(lighter, usual), grey)
    light = cv2.subtract(grey, cv2.max(morph(grey, cv2.MORPH_OPEN, reach), usual))
    # A pool of light stands out too, but has no edges.
    edges = cv2.convertScaleAbs(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square(3)), alpha=1.5)
    dark_force, light_force = (
        cv2.norm(cv2.multiply(cv2.min(side, edges), centre_weights(grey.shape), scale=1 / 255))
        for side in (dark, light)
    )
    # Light ink is rare on bright paper and usual on black.
    return light_force > dark_force * (0.4 + (cv2.mean(coarse)[0] / 90) ** 2)


def morph(grey: Picture, operation: int, reach: int) -> Picture:
    """Padded first, or light that fades towards an edge would count as ink."""
    pad = reach // 2 + 1
    padded = cv2.copyMakeBorder(grey, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    return cv2.morphologyEx(padded, operation, square(reach))[pad:-pad, pad:-pad]


def _ranges(pictures: Array) -> Iterable[tuple[float, float, float]]:
    """Each one's least and greatest value, and the mean of its outer columns."""
    if len(pictures) == 1:  # for which OpenCV's calls cost half what NumPy's do
        low, high, _, _ = cv2.minMaxLoc(picture := pictures[0])
        return [(low, high, cv2.mean(picture, _outer_columns(picture.shape))[0])]
    flat, outer = pictures.reshape(len(pictures), -1), np.flatnonzero(_outer_columns(pictures.shape[1:]))
    edges = flat.take(outer, axis=1).sum(axis=1, dtype=float) * (1 / len(outer))  # rounded as OpenCV does it
    return zip(flat.min(axis=1).tolist(), flat.max(axis=1).tolist(), edges.tolist(), strict=True)


def _mean_of_edge(grey: Picture) -> float:
    return float(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1], grey[:, 0], grey[:, -1]]).mean())


@lru_cache(maxsize=64)
def _crop_kernel(shape: tuple[int, ...]) -> Array:
    reach = max(shape) * 2 // 3 | 1
    # From any pixel, twice the picture's size already covers all of it.
    return np.ones([min(reach, 2 * length + 1) for length in shape], np.uint8)


@lru_cache(maxsize=256)
def _divisors(brightest: float) -> Array:
    """What is far darker than the brightest paper is deep shade or the desk, so its texture counts for less."""
    dusk = max(0.62 * brightest, 48)
    divisors: Array = np.maximum(_LEVELS, np.minimum(dusk**2 / _LEVELS, 255)).astype(np.uint8)
    return divisors


@lru_cache(maxsize=8)
def _outer_columns(shape: tuple[int, ...]) -> Array:
    mask = np.zeros(shape, np.uint8)
    mask[:, [0, -1]] = 1
    return mask
