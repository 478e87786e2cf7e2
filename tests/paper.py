"""Made-up sheets, and photos of them, whose true geometry is known."""

import io
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PIL import Image

from numerant.arrays import Array, Picture
from numerant.inputs.documents import Page

SIZE = (1240, 1754)  # A4 at 150 dots an inch


def sheet() -> Picture:
    return np.full(SIZE[::-1], 250, np.uint8)


def printed(page: Picture, text: str, x: float, y: float, scale: float = 0.7) -> None:
    cv2.putText(page, text, (round(x), round(y)), cv2.FONT_HERSHEY_SIMPLEX, scale, 20, 2, cv2.LINE_AA)


def rule(page: Picture, xs: Sequence[int], ys: Sequence[int], shade: int = 40, width: int = 2) -> None:
    for x in xs:
        page[ys[0] : ys[-1] + width, x : x + width] = shade
    for y in ys:
        page[y : y + width, xs[0] : xs[-1] + width] = shade


def photograph(
    page: Picture, degrees: float = 0, lean: float = 0, curl: float = 0, seed: int = 0, noise: float = 3
) -> tuple[Picture, Callable[[Array], Array]]:
    """On a desk, half in shadow. Also gives the function that says where points of the sheet went."""
    height, width = page.shape
    side = round(1.15 * np.hypot(width, height))
    ends = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    leaning = (ends - [width / 2, height / 2]) * [[1 - lean, 1], [1 - lean, 1 - lean / 2], [1, 1], [1, 1]]
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    placed = leaning @ turn.T
    placed += side / 30 - placed.min(axis=0)
    size = tuple((placed.max(axis=0) + side / 30).astype(int))
    matrix = cv2.getPerspectiveTransform(ends, np.float32(placed))

    def bow(x: Array) -> Array:
        return curl * np.sin(np.pi * 1.3 * x / width)

    xs, ys = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    curled = cv2.remap(page, xs, np.float32(ys - bow(xs)), cv2.INTER_LINEAR, borderValue=70)
    photo = cv2.GaussianBlur(cv2.warpPerspective(curled, matrix, size, borderValue=70), (0, 0), 0.8)
    light = 0.75 + 0.2 * np.tanh((np.arange(size[0], dtype=np.float32) - size[0] / 2) / 40)
    grain = noise * np.random.default_rng(seed).standard_normal(photo.shape, np.float32)

    def where(points: Array) -> Array:
        points = np.array(points, float).reshape(-1, 1, 2)
        points[..., 1] += bow(points[..., 0])
        return cv2.perspectiveTransform(points, matrix)[:, 0]

    return (photo * light + grain).clip(0, 255).astype(np.uint8), where


def table(
    texts: Sequence[Sequence[str]], left: int = 140, top: int = 300, cell: tuple[int, int] = (190, 60), **look: int
) -> tuple[Picture, list[int], list[int]]:
    """A sheet with one table, and where its rules are."""
    page = sheet()
    xs = [left + cell[0] * column for column in range(len(texts[0]) + 1)]
    ys = [top + cell[1] * row for row in range(len(texts) + 1)]
    rule(page, xs, ys, **look)
    for y, row in zip(ys, texts, strict=False):
        for x, text in zip(xs, row, strict=False):
            printed(page, text, x + 0.15 * cell[0], y + 0.75 * cell[1], cell[1] / 55)
    return page, xs, ys


def tally(numbers: Sequence[str] = ("", "", ""), title: str = "Count of votes") -> tuple[Picture, list[dict]]:
    """A form of three blocks that look alike, and its fields."""
    page, fields = sheet(), []
    printed(page, title, 120, 130, 1.6)
    for block, number in enumerate(numbers):
        top = 200 + 480 * block
        rule(page, range(120, 721, 60), range(top, top + 301, 60))
        rule(page, [820, 1120], [top + 70, top + 170])
        printed(page, "Votes, in figures", 820, top + 40)
        printed(page, "Strike out the squares that are not used.", 120, top + 360)
        printed(page, number, 880, top + 145, 2)
        fields.append({"name": "abc"[block], "box": [820, top + 70, 1120, top + 170], "min": 0, "max": 999})
    return page, fields


def as_page(picture: Picture) -> Page:
    return Page(np.ascontiguousarray(picture), picture.shape[::-1])


def file_of(*pictures: Picture, kind: str = "PNG", **options: object) -> bytes:
    first, *rest = map(Image.fromarray, pictures)
    first.save(file := io.BytesIO(), kind, **({"save_all": True, "append_images": rest} if rest else {}), **options)
    return file.getvalue()
