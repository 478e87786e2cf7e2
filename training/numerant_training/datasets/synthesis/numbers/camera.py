"""What scanners and phones do to a field: small, blurred, grainy, unevenly lit, sharpened and compressed."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture
from numerant.pages.cutting import LEAST_HEIGHT, MARGIN
from numerant_training.datasets.synthesis.numbers.writing import SIZE
from numerant_training.datasets.synthesis.paper import clouds

SHARP_ZOOM = 0.65


def capture(writing: Ink, printed: Ink, rng: np.random.Generator, *, sharp: bool = False) -> Picture:
    """The ink's contrast is apart from the print's, since pencil often lies between black rules."""
    shape, zoom = writing.shape, max(_zoom(SIZE, rng), SHARP_ZOOM * sharp)
    contrast = 0.07 + 0.85 * rng.random() ** 1.1
    pressure = 1 - rng.random() ** 2 * 0.7 * clouds(shape, int(rng.integers(3, 14)), rng)
    if rng.random() < 0.15:  # pencil, or a dry pen
        pressure *= 1 - rng.uniform(0.2, 0.7) * rng.random(shape, np.float32)
    blur = max(0.3 + SIZE * (0.03 if sharp else 0.058) * rng.random() ** 2, 0.35 / zoom)
    ink, rules = (cv2.GaussianBlur(each, (0, 0), blur) for each in (writing * pressure, printed.astype(np.float32)))
    gain = contrast / max(ink.max(), 60) if writing.any() else contrast / 160
    light: Array = (1 - ink * gain) * (
        1
        - np.minimum(
            rules * np.float32(gain * np.exp(rng.uniform(-0.7, 0.8) + rng.random() ** 2 * 1.5 * (contrast < 0.4))), 0.92
        )
    )
    if rng.random() < 0.15:  # stains
        light *= 1 - contrast * 0.2 * clouds(shape, int(rng.integers(4, 16)), rng)
    return _exposed(light, contrast, zoom, rng)


def recapture(light: Array, size: float, rng: np.random.Generator) -> Picture:
    """`light` is the share that a real sheet gives back, and `size` the height of its digits."""
    zoom = _zoom(size, rng)
    light = cv2.GaussianBlur(light, (0, 0), max(0.3 + size * 0.04 * rng.random() ** 2, 0.35 / zoom))
    return _exposed(light, 0.6 * (1 - light.min()), zoom, rng)


def as_cut(picture: Picture) -> Picture:
    """A page's small cells are enlarged as they are cut out."""
    zoom = LEAST_HEIGHT * (1 + 2 * MARGIN) / len(picture)
    return cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) if zoom > 1 else picture


def _zoom(size: float, rng: np.random.Generator) -> float:
    return float((rng.uniform(11, 19) if rng.random() < 0.38 else rng.uniform(19, 34)) / size)


def _exposed(light: Array, contrast: float, zoom: float, rng: np.random.Generator) -> Picture:
    width, height = (max(8, round(side * zoom)) for side in light.shape[::-1])
    light = np.asarray(cv2.resize(_posed(light, rng), (width, height)))
    shape = light.shape
    light *= 1 - rng.random() ** 2 * min(0.3, contrast) * clouds(shape, 2, rng)
    if rng.random() < 0.05:  # the shadow of a hand or a phone
        light *= 1 - rng.uniform(0.2, 0.7) * contrast * np.clip(
            (clouds(shape, 2, rng) - 0.5) * rng.uniform(4, 30), 0, 1
        )
    grain: Array = rng.standard_normal(shape, np.float32) * np.float32(contrast * 0.06 * rng.random() ** 2)
    light += cv2.GaussianBlur(grain, (0, 0), rng.uniform(0.5, 1.2)) * 1.5 if rng.random() < 0.5 else grain
    if rng.random() < 0.2:
        amount = rng.uniform(0.3, 1.5)
        light = cv2.addWeighted(light, 1 + amount, cv2.GaussianBlur(light, (0, 0), rng.uniform(1, 2.5)), -amount, 0)
    picture: Picture = np.clip(light * rng.uniform(*(80, 275) if contrast > 0.3 else (140, 255)), 0, 255).astype(
        np.uint8
    )
    if rng.random() < 0.45:
        quality = int(rng.integers(45 if contrast > 0.3 else 75, 95))
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
    if rng.random() < 0.1:  # enlarged again, as the cells of a straightened page are
        picture = cv2.resize(picture, None, fx=(again := rng.uniform(1.3, 2.5)), fy=again)
    return picture


def _posed(light: Array, rng: np.random.Generator) -> Array:
    height, width = light.shape
    tilt, shear = rng.normal(0, min(0.03, 0.06 * height / width)), rng.normal(0, 0.03)
    pose = np.array([[1, shear, -shear * height / 2], [tilt, 1, -tilt * width / 2]])
    return cv2.warpAffine(light, pose, (width, height), borderMode=cv2.BORDER_REPLICATE)
