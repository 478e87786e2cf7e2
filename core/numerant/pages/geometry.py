"""Small tools that tables and forms share. Points are (x, y), with a pixel's centre at whole numbers."""

import cv2
import numpy as np

from numerant.arrays import Array, Ink, Picture

Box = tuple[int, int, int, int]  # left, top, right, bottom
Corners = Array  # (4, 2): top left, top right, bottom right and bottom left, as the writing stands


def kernel(width: int, height: int) -> Array:
    return np.ones((height, width), np.uint8)


def components(mask: Array) -> tuple[Array, Array]:
    """A label for each pixel, and for each label its left, top, width, height and area. Label 0 is the background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return labels, stats


def resized(picture: Picture, zoom: float) -> tuple[Picture, Array]:
    """The picture, and the matrix that takes the original's points to it."""
    size = max(1, round(picture.shape[1] * zoom)), max(1, round(len(picture) * zoom))
    halved = 1.0
    while picture.shape[1] >= 2 * size[0] and len(picture) >= 2 * size[1]:  # halving is by far the fastest shrink
        picture = picture[: len(picture) // 2 * 2, : picture.shape[1] // 2 * 2]
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        halved /= 2
    across, down = size[0] / picture.shape[1], size[1] / len(picture)
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if across < 0.65 else cv2.INTER_LINEAR)
    return picture, scaling(halved * across, halved * down)


def scaling(across: float, down: float) -> Array:
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def moved(points: Array, matrix: Array) -> Array:
    """Points of any shape (..., 2) through a 3x3 homography."""
    lifted = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(lifted[..., :2] / np.where(np.abs(lifted[..., 2:]) < 1e-9, 1e-9, lifted[..., 2:]))


def corners_of(box: Array | tuple[float, ...]) -> Corners:
    """Also for a stack of boxes."""
    return np.asarray(box, float)[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def bounds(corners: Array, size: tuple[int, int]) -> Box:
    """The box around some points, within a picture of this width and height."""
    xs, ys = corners.reshape(-1, 2).T.tolist()
    left, top = min(max(round(min(xs)), 0), size[0] - 1), min(max(round(min(ys)), 0), size[1] - 1)
    return left, top, min(max(round(max(xs)), left + 1), size[0]), min(max(round(max(ys)), top + 1), size[1])


def ink_of(grey: Picture, reach: int = 20) -> Ink:
    """How much darker each pixel is than the paper around it, whatever the light. Marks wider than `reach` vanish."""
    height, width = grey.shape
    small = cv2.resize(cv2.blur(grey, (3, 3)), (-(-width // 3), -(-height // 3)), interpolation=cv2.INTER_NEAREST)
    small = cv2.medianBlur(small, 3)  # a camera's sharpening leaves a halo beside each line, brighter than the paper
    side = reach // 3 | 1
    paper = cv2.resize(cv2.morphologyEx(small, cv2.MORPH_CLOSE, kernel(side, side)), (width, height))
    # The floor keeps the noise of a black background from passing for ink.
    floor = np.full_like(paper, max(8, int(small.max()) // 5))
    return cv2.divide(cv2.subtract(paper, grey), cv2.max(paper, floor), scale=255)


def interpolated(lattice: Array, places: Array) -> Array:
    """The values of a lattice (rows, columns, N) at places (..., 2) that are counted in its steps."""
    start = np.floor(places).astype(int).clip(0, np.array(lattice.shape[1::-1]) - 2)
    x, y, across, down = start[..., 0], start[..., 1], (places - start)[..., :1], (places - start)[..., 1:]
    above, below = (lattice[row, x] * (1 - across) + lattice[row, x + 1] * across for row in (y, y + 1))
    return np.asarray(above * (1 - down) + below * down)


def fit_surface(design: Array, targets: Array, weights: Array, penalty: Array, tolerance: float) -> Array:
    """Least squares that gives up on the rows that miss by much more than `tolerance`."""
    trust = np.ones(len(targets))
    for slack in (8, 4, 2, 1, 1):
        weighted = design.T * (weights * trust)
        knots = np.linalg.solve(weighted @ design + penalty, weighted @ targets)
        trust = 1 / (1 + ((design @ knots - targets) / (slack * tolerance)) ** 2) ** 2
    return knots


def knot_weights(points: Array, size: tuple[int, int], knots: tuple[int, int]) -> Array:
    """(points, knots): bilinear interpolation on a lattice of `knots`, across and down, that spans `size`."""
    across, down = (
        np.maximum(0, 1 - np.abs((points[:, [axis]] / size[axis]).clip(0, 1) * (count - 1) - np.arange(count)))
        for axis, count in enumerate(knots)
    )
    return np.asarray((down[:, :, None] * across[:, None, :]).reshape(len(points), knots[0] * knots[1]))


def bending(knots: tuple[int, int]) -> Array:
    """The penalty on a lattice's second differences."""
    across, down = (np.eye(count) for count in knots)
    steps = np.vstack([np.kron(down, np.diff(across, 2, axis=0)), np.kron(np.diff(down, 2, axis=0), across)])
    return np.asarray(steps.T @ steps)
