"""What lies under and around the writing, and what a camera does to it all."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture

Shape = tuple[int, ...]
_SUBPIXEL_BITS = 3


def draw_lines(page: Ink, lines: Array, thickness: int = 1, darkness: int = 255) -> Ink:
    """Anti-aliased paths, given as (lines, points, 2)."""
    fixed = list((lines * 2**_SUBPIXEL_BITS).astype(np.int32))
    return cv2.polylines(page, fixed, False, darkness, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def ruled(shape: Shape, spacing: float, tilt: float, rng: np.random.Generator, *, grid: bool) -> Ink:
    """Rules across the whole page, slightly bowed and converging as in a photo."""
    reach = max(shape)
    offsets = np.arange(-reach + rng.uniform(0, spacing), reach, spacing)[:, None]
    along = np.linspace(-reach, reach, 9)[None, :]
    across = offsets * (1 + rng.normal(0, 0.03) * along / reach) + rng.normal(0, 0.02) * along**2 / reach
    lines = np.stack(np.broadcast_arrays(along, across), axis=-1)
    if grid:
        lines = np.concatenate([lines, lines[..., ::-1]])
    elif rng.random() < 0.25:  # a margin
        lines = np.concatenate([lines, lines[len(lines) // 2 :][:1, :, ::-1]])
    thickness = 2 if spacing > 30 and rng.random() < 0.25 else 1
    return draw_lines(np.zeros(shape, np.uint8), _turn(lines, tilt) + np.array(shape[::-1]) / 2, thickness)


def boxed(shape: Shape, centre: Array, size: Array, rng: np.random.Generator) -> Ink:
    corners = np.array([[[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]]) * size / 2
    thickness = 2 if size.min() > 40 and rng.random() < 0.4 else 1
    return draw_lines(np.zeros(shape, np.uint8), _turn(corners, rng.normal(0, 0.025)) + centre, thickness)


def guilloche(shape: Shape, rng: np.random.Generator) -> Ink:
    """The fine waves and meshes of security paper."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    pattern: Array = np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 3)):
        angle = rng.normal(0, 0.15) if rng.random() < 0.5 else rng.uniform(0, np.pi)
        sway = rng.uniform(0, 1) ** 2 * 12 * np.sin(x / rng.uniform(8, 50) + rng.uniform(0, 7))
        phase = (y * np.cos(angle) + x * np.sin(angle) + sway) * 2 * np.pi / rng.uniform(3, 10)
        wave = (0.5 + 0.5 * np.sin(phase.astype(np.float32))) ** rng.choice([1, 2, 4])
        pattern = np.maximum(pattern, wave)
    return (255 * pattern).astype(np.uint8)


def specks(shape: Shape, size: float, rng: np.random.Generator) -> Ink:
    page = np.zeros(shape, np.uint8)
    for _ in range(rng.integers(1, 6)):
        start = rng.uniform(0, shape[::-1])
        dash = np.array([[start, start + rng.normal(0, size / 25, 2)]])
        draw_lines(page, dash, int(rng.integers(1, 2 + int(size) // 25)), int(rng.integers(80, 256)))
    return page


def clouds(shape: Shape, cells: int, rng: np.random.Generator) -> Array:
    """Smooth noise, mostly within 0..1, with `cells` bumps down the page."""
    coarse = rng.random((cells, max(2, cells * shape[1] // shape[0])), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def photograph(writing: Ink, printed: Ink, size: float, rng: np.random.Generator) -> Picture:
    """Ink and print under uneven light, out of focus and grainy. `size` is the height of the writing."""
    shape = writing.shape
    contrast = rng.uniform(0.15, 0.95)
    pressure = 1 - rng.uniform(0, 1) ** 2 * 0.75 * clouds(shape, int(rng.integers(3, 14)), rng)
    dark = writing * pressure * np.float32(contrast / 255)
    light: Array = (1 - dark) * (1 - printed * np.float32(min(contrast * 1.2, 0.9) / 255))
    light *= 1 - rng.uniform(0, 0.4) * clouds(shape, int(rng.integers(2, 4)), rng)
    if rng.random() < 0.15:  # the shadow of a hand or a phone
        edge = (clouds(shape, 2, rng) - 0.5) * rng.uniform(4, 30)
        light *= 1 - rng.uniform(0.1, 0.5) * np.clip(edge, 0, 1)
    if rng.random() < 0.15:  # stains
        light *= 1 - contrast * 0.2 * clouds(shape, int(rng.integers(5, 16)), rng)
    light = cv2.GaussianBlur(light, (0, 0), 0.3 + rng.uniform(0, 1) ** 2 * size / 28)
    grain: Array = rng.standard_normal(shape, np.float32) * (contrast * 0.05 * rng.uniform(0, 1) ** 2)
    light += grain
    picture: Picture = np.clip(light * rng.uniform(130, 270), 0, 255).astype(np.uint8)
    if rng.random() < 0.2:
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])[1]
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
    return ~picture if rng.random() < 0.03 else picture  # chalk


def fade(ink: Ink, share: float) -> Ink:
    return cv2.convertScaleAbs(ink, alpha=share)


def _turn(points: Array, angle: float) -> Array:
    turned: Array = points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return turned
