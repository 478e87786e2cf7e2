"""One page to its reading."""

import cv2
from msgspec import Struct

from numerant.answers import PageReading
from numerant.errors import InvalidInput, TooLarge
from numerant.inputs.documents import Page, PageEntry
from numerant.inputs.images import data_url
from numerant.pages.cells import cell_picture
from numerant.pages.forms.form import Form
from numerant.pages.tables.reading import read_tables
from numerant.registry.model import Model

PICTURE_SIZE = (480, 64)  # the most that is kept of a cell


class PageResult(Struct):
    file: str
    page: int  # within the file, from 1
    reading: PageReading


def read_page(
    page: Page, model: Model, form: Form | None = None, *, threshold: float | None = None, pictures: bool = False
) -> PageReading:
    """A form's fields or, with no form, every ruled table. `pictures` adds one to each uncertain cell and to words."""
    reading = form.read(page, model, threshold) if form else read_tables(page, model, threshold)
    for cell in reading.cells().values():
        if cell.status == "uncertain":
            reading.status = "uncertain"
        if pictures and cell.status in ("uncertain", "words"):
            picture = cell_picture(page, cell)
            zoom = min(1, PICTURE_SIZE[0] / picture.shape[1], PICTURE_SIZE[1] / len(picture))
            size = [max(1, round(side * zoom)) for side in picture.shape[::-1]]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
            cell.picture = data_url(cv2.convertScaleAbs(picture, alpha=255 / max(int(picture.max()), 1)))
    return reading


def read_entry(
    entry: PageEntry, model: Model, form: Form | None = None, *, threshold: float | None = None, pictures: bool = False
) -> PageResult:
    """As `read_page`, but a page that is damaged or past a limit gets the status `invalid`, and the reason."""
    try:
        reading = read_page(entry.load(), model, form, threshold=threshold, pictures=pictures)
    except (InvalidInput, TooLarge) as error:
        reading = PageReading("invalid", model.name, model.version, detail=str(error))
    return PageResult(entry.file, entry.number, reading)
