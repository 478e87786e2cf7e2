"""Pictures of pages and of their cells, for people to see and models to learn from."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from numerant.answers import Cell
from numerant.arrays import Picture, Size
from numerant.inputs.documents import Page
from numerant.inputs.images import data_url
from numerant.pages.cutting import cut

THUMBNAIL = (480, 64)  # pixels, at most
JPEG_QUALITY = 85


def cell_picture(page: Page, cell: Cell) -> Picture:
    """Upright, and as the reader was given it."""
    return cut(page.picture, np.array(cell.corners) * page.picture.shape[1] / page.size[0] - 0.5).picture


def add_pictures(cells: Iterable[Cell], open_page: Callable[[], Page]) -> None:
    """Give each of a page's cells a thumbnail. The page is opened only if there are any."""
    page = None
    for cell in cells:
        page = page or open_page()
        picture = cell_picture(page, cell)
        zoom = min(1, THUMBNAIL[0] / picture.shape[1], THUMBNAIL[1] / len(picture))
        size = [max(1, round(side * zoom)) for side in picture.shape[::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        cell.picture = data_url(cv2.convertScaleAbs(picture, alpha=255 / max(int(picture.max()), 1)))


def worth_showing(cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.status in ("uncertain", "words")]


def to_jpeg(page: Page) -> bytes:
    """So that showing a page, or cutting a cell from it, never needs the file that it came in."""
    return cv2.imencode(".jpg", page.picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def from_jpeg(jpeg: bytes, size: Size) -> Page:
    return Page(np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8), size)
