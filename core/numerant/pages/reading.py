"""The trip of one page: locate, recognise, resolve."""

from numerant.answers import PageReading
from numerant.inputs.documents import Page
from numerant.pages.locating.by_hand import NOT_PLACED, Placing, locate
from numerant.pages.locating.forms.form import Form
from numerant.pages.models import PageModels
from numerant.pages.pictures import add_pictures, worth_showing
from numerant.pages.recognised import RecognisedPage, Source
from numerant.pages.recognising import recognise
from numerant.pages.resolving.resolver import Resolver
from numerant.pages.resolving.survey import Survey


def recognise_page(
    page: Page, models: PageModels, form: Form | None, source: Source, placing: Placing = NOT_PLACED
) -> RecognisedPage:
    """All that needs the picture. Pages are independent, so this may be done in any process and any order."""
    found = recognise(page, locate(page, models, form, placing), models, form.definition if form else None, source)
    found.placing, found.is_typed_in = placing.serial, placing.is_typed_in
    return found


def read_page(
    page: Page, models: PageModels, form: Form | None = None, *, threshold: float | None = None, pictures: bool = False
) -> PageReading:
    """As a stack of one. `pictures` adds one to each uncertain cell and to words."""
    found = [recognise_page(page, models, form, Source())]
    survey = Survey(found, 1, form.definition if form else None, threshold)
    (resolved,) = Resolver(survey).resolve(survey.groups[0], found)
    if pictures:
        add_pictures(worth_showing(resolved.cells.values()), lambda: page)
    return resolved.reading
