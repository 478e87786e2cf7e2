"""Read a page's numbers a second time. Nothing is located again, so every cell keeps its place and its id."""

import numpy as np
from msgspec.structs import replace

from numerant.inputs.documents import Page
from numerant.pages.cutting import Cut, cut, read_cuts
from numerant.pages.layout import Address, FieldAddress
from numerant.pages.locating.forms.form import Form
from numerant.pages.recognised import RecognisedPage
from numerant.pages.resolving.opening import may_be_a_number
from numerant.registry.model import Model
from numerant.tasks import Query
from numerant.tasks.number.evidence import OpenReading


def has_writing(page: RecognisedPage) -> bool:
    """That can be read again."""
    return not page.is_typed_in and any(each.evidence for each in page.regions)


def cuts_of(page: RecognisedPage, picture: Page, form: Form | None, model: Model) -> dict[Address, Cut]:
    """Each region that has writing, as `model` was first given it. Each leads back to the page's own pixels."""
    zoom = picture.size[0] / picture.picture.shape[1]
    corners = {each.address: np.array(each.writing_corners or each.corners) / zoom - 0.5 for each in page.regions}
    written = [each.address for each in page.regions if each.evidence]
    if form and page.form_page:
        fields: list[Address] = [FieldAddress(each.name) for each in form.fields_on(page.form_page)]
        without_print = form.cuts_at(picture.picture, page.form_page, [corners[each] for each in fields], model)
        cuts = dict(zip(fields, without_print, strict=True))
    else:
        cuts = {address: cut(picture.picture, corners[address]) for address in written}
    to_own = np.diag([zoom, zoom, 1])
    return {address: cuts[address]._replace(to_page=to_own @ cuts[address].to_page) for address in written}


def reread(page: RecognisedPage, cuts: dict[Address, Cut], learnt: Model) -> RecognisedPage:
    """A model that was taught only numbers may say which number a cell holds, but not whether it holds one."""
    assert page.size
    regions = list(page.regions)
    numbers = [at for at, each in enumerate(regions) if each.address in cuts and may_be_a_number(each)]
    asked = ((cuts[regions[at].address], Query(column=True)) for at in numbers)
    for at, reading in zip(numbers, read_cuts(learnt, asked), strict=True):
        assert isinstance(reading, OpenReading)
        if reading.evidence and may_be_a_number(again := replace(regions[at], evidence=reading.evidence)):
            for digit in reading.evidence.digits:
                digit.box = [min(max(round(edge), 0), end) for edge, end in zip(digit.box, page.size * 2, strict=True)]
            regions[at] = again
    return replace(page, origin=learnt.origin, regions=regions)
