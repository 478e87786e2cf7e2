"""Whole pages: ruled tables and forms to readings, and readings to spreadsheets.

    with Documents(["scans.pdf"]) as entries:                        # numerant.inputs.documents
        results = (read_entry(entry, model, form, pictures=True) for entry in entries)
        write_spreadsheet(results, file, "xlsx", form.definition if form else None)

`model` is a loaded version that reads numbers, and `form` is None or comes from a `FormStore`. Pages are independent
of one another, so they can be read in any process and any order. A `PageResult` goes to JSON and back with msgspec.
"""

from numerant.pages.cells import correct
from numerant.pages.cutting import cell_picture
from numerant.pages.definition import Definition, FormField
from numerant.pages.locating.forms.form import Form
from numerant.pages.locating.forms.making import make_form
from numerant.pages.locating.forms.store import FormInfo, FormStore, form_from_bytes, form_to_bytes
from numerant.pages.models import PageModels
from numerant.pages.reading import PageResult, read_entry, read_page
from numerant.pages.spreadsheets.rows import sheets_of
from numerant.pages.spreadsheets.writing import MEDIA_TYPES, Format, write_spreadsheet

__all__ = [
    "MEDIA_TYPES",
    "Definition",
    "Form",
    "FormField",
    "FormInfo",
    "FormStore",
    "Format",
    "PageModels",
    "PageResult",
    "cell_picture",
    "correct",
    "form_from_bytes",
    "form_to_bytes",
    "make_form",
    "read_entry",
    "read_page",
    "sheets_of",
    "write_spreadsheet",
]
