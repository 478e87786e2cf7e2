"""Whether the marks that a reference has in its fields are print, which is not to be read, or writing.

Sheets often have the same digit or sign in the same place, so what they share is no proof of print. Unless the
definition says that the reference is blank, each page has to show it: by having all of those marks.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from numerant.pages.cutting import Cut, read_cuts
from numerant.pages.locating.forms.subtraction import Difference, ReferenceField, writing_in
from numerant.pages.marks import Writing
from numerant.registry.model import Model
from numerant.tasks import Query
from numerant.tasks.base import FOREIGN

MAY_BE_PRINT = "Part of it is on the reference too, and may be print. Say in the definition whether that is `blank`."
SEPARATORS = ".,/: "
NEARLY_ALL = 0.9  # of the fields, since a blot or a thumb may hide the print of some


class Content(Enum):
    LINES = auto()  # at most: boxes, a line to write on, or a date's slashes. The reader knows these.
    WORDS = auto()
    FIGURES = auto()  # or signs: whatever may be an answer


class FieldPrint:
    """What one page of a reference has in its fields. `sheets` is how many it is the common part of."""

    def __init__(self, cuts: Sequence[Cut], model: Model, blank: bool | None, sheets: int) -> None:
        self._stated, self._sheets = blank, sheets
        self._fields = [ReferenceField(each) for each in cuts]
        inked = [at for at, each in enumerate(self._fields) if not each.writing.bare]
        readings = read_cuts(model, ((cuts[at], Query()) for at in inked))
        texts = {at: each.text for at, each in zip(inked, readings, strict=True)}
        self._contents = [self._content(each, texts.get(at, "")) for at, each in enumerate(self._fields)]
        self._marked = [at for at, content in enumerate(self._contents) if content is not Content.LINES]
        figures = [at for at in self._marked if self._contents[at] is Content.FIGURES]
        self._is_filled = blank is False or not all(self._fields[at].is_only_a_caption for at in figures)
        self.is_of_a_blank = bool(blank) or (sheets == 1 and not self._is_filled)
        self._numbers_its_boxes = sheets == 1 and len({texts[at] for at in figures}) > 2

    def separate(self, fields: Sequence[Cut], like: Sequence[Cut]) -> Iterator[tuple[Cut, Writing, str | None]]:
        """For each field of a page: what to read, its writing and any doubt. `like` are the reference's, as large."""
        differences = [
            Difference(field, own.picture, reference)
            for field, own, reference in zip(fields, like, self._fields, strict=True)
        ]
        has_all = sum(differences[at].has_the_marks for at in self._marked) >= NEARLY_ALL * len(self._marked)
        # Without more beside those marks, the page may be the same sheet as the reference.
        adds_to_it = has_all and any(differences[at].writing.plain for at in self._marked)
        for field, difference, own, content in zip(fields, differences, self._fields, self._contents, strict=True):
            if content is Content.LINES:
                yield field, difference.writing, None
            elif self._stated or (has_all and self._is_print(own, content, adds_to_it)):
                yield field if difference.writing.bare else difference.rubbed_out(), difference.writing, None
            else:
                recurs = difference.has_the_caption or (adds_to_it and self._sheets == 1 and own.marks.any())
                yield field, writing_in(field), MAY_BE_PRINT if recurs and self._stated is None else None

    def _is_print(self, field: ReferenceField, content: Content, page_adds_to_it: bool) -> bool:
        if self._is_filled:
            return False
        if content is Content.FIGURES:
            return page_adds_to_it and self._numbers_its_boxes
        return field.is_only_a_word or (page_adds_to_it and self._sheets == 1)

    def _content(self, field: ReferenceField, text: str) -> Content:
        if field.writing.bare:
            return Content.LINES
        if text.strip(SEPARATORS + FOREIGN):
            return Content.FIGURES
        if FOREIGN in text or (not text and (field.caption.any() or (field.writing.plain and field.glyphs.any()))):
            return Content.WORDS
        # Several sheets may have no more in common than part of a 1, which is not read as one.
        return Content.WORDS if self._sheets > 1 and field.marks.any() else Content.LINES
