"""Add pages to a form, and remove or reorder those that it has."""

from collections.abc import Sequence
from typing import Any

from numerant import limits
from numerant.errors import InvalidInput, TooLarge
from numerant.pages.definition import Definition
from numerant.pages.locating.forms.form import Form


def with_pages_of(form: Form, other: Form) -> Form:
    """The other's pages and fields come last. A field whose name is taken gets its page's number after it."""
    if len(form.pages) + len(other.pages) > limits.FORM_PAGES:
        raise TooLarge(f"A form may have {limits.FORM_PAGES} pages at most.")
    fields, taken = _fields_of(form), set(form.definition.by_name)
    for field in _fields_of(other):
        page, name = field["page"] + len(form.pages), field["name"]
        while name in taken:
            name = f"{name}_p{page}"
        taken.add(name)
        fields.append(field | {"name": name, "page": page})
    definition = _changed(form, fields=fields[: limits.FORM_FIELDS])
    return Form(definition, form.pages + other.pages, [*form.left_out, *other.left_out])


def with_page_order(form: Form, order: Sequence[int]) -> Form:
    """`order` lists pages, from 1. One that is not in it goes, with its fields and the checks that name them."""
    if not order or len(set(order)) < len(order) or not set(order) <= set(range(1, len(form.pages) + 1)):
        raise InvalidInput(f"List the pages to keep, once each, by numbers from 1 to {len(form.pages)}.")
    own = _fields_of(form)
    fields = [each | {"page": at} for at, page in enumerate(order, 1) for each in own if each["page"] == page]
    kept = {each["name"] for each in fields}
    checks = [each.text for each in form.definition.parsed_checks if kept.issuperset(each.names)]
    return Form(_changed(form, fields=fields, checks=checks), [form.pages[page - 1] for page in order])


def _fields_of(form: Form) -> list[dict[str, Any]]:
    return [each.model_dump(exclude_defaults=True) | {"page": each.page} for each in form.definition.fields]


def _changed(form: Form, **changes: Any) -> Definition:
    return Definition.parse(form.definition.model_dump(exclude_defaults=True) | changes)
