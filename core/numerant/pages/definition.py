"""What a form says: its fields or its columns, their kinds and rules, and its checks."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator, model_validator

from numerant import limits
from numerant.errors import InvalidInput, TooLarge, invalid_fields
from numerant.pages.checks import Check
from numerant.tasks.number.rules import Rules, is_numeric_choice

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64, pattern=r"^[^\x00-\x1f]+$")]
TextChoice = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.CELL_CHARACTERS)]
CheckText = Annotated[str, StringConstraints(max_length=limits.CHECK_CHARACTERS)]
Kind = Literal["number", "text", "tick", "skip"]
DEFINITION_BYTES = 4 * limits.SETTINGS_BYTES
RULES_OF: dict[Kind, set[str]] = {"text": {"choices", "pattern", "cells"}, "tick": set()}


class Column(Rules):
    """One column of the spreadsheet, and what it may hold."""

    name: Name
    kind: Kind = Field(default="number", description="A `tick` is 1 or 0, and `skip` is not read.")
    choices: tuple[TextChoice, ...] | None = Field(
        default=None, min_length=1, max_length=limits.CHOICES, description="The numbers or texts that are allowed."
    )
    words: bool = Field(default=False, description="It holds words, and is shown as a picture instead of being read.")

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        given = {name for name in Rules.model_fields if getattr(self, name) is not None}
        if odd := sorted(given - RULES_OF.get(self.kind, given)):
            raise ValueError(f"{odd[0]} is no rule for the kind {self.kind!r}")
        if self.kind == "number" and (odd := [each for each in self.choices or () if not is_numeric_choice(each)]):
            raise ValueError(f"the choice {odd[0][:40]!r} is no number, so the kind must be 'text'")
        return self

    @property
    def holds_numbers(self) -> bool:
        return self.kind == "number" and not self.words

    @property
    def is_code(self) -> bool:
        """Whether it is an ID or a date, which a spreadsheet must keep as text."""
        return not self.is_quantity and any((self.length, self.checksum, self.date))


class FormField(Column):
    box: Annotated[list[int | float], Field(min_length=4, max_length=4)] = Field(
        description="Left, top, right and bottom, in the pixels of the upright reference."
    )
    page: int = Field(default=1, ge=1, le=limits.FORM_PAGES, description="Which page of the form it is on.")

    @field_validator("box")
    @classmethod
    def _has_an_inside(cls, box: list[float]) -> list[float]:
        if max(map(abs, box)) > 1e6 or box[2] - box[0] < 4 or box[3] - box[1] < 4:
            raise ValueError("write it as left, top, right and bottom, in pixels, and at least 4 wide and high")
        return box


class Definition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    title: Name | None = Field(default=None, description="What people call the form, in any script.")
    fields: list[FormField] = Field(
        default=[], max_length=limits.FORM_FIELDS, description="If there are none, and no columns, they are proposed."
    )
    columns: list[Column] = Field(
        default=[], max_length=limits.FORM_FIELDS, description="Of a table, from the left. They need no sheet."
    )
    checks: list[CheckText] = Field(default=[], max_length=limits.FORM_CHECKS, examples=[["a + b = total"]])
    blank: bool | None = Field(
        default=None, description="Whether the reference is unfilled. By default, it is read to see."
    )

    @classmethod
    def parse(cls, given: str | bytes | dict[str, Any]) -> Self:
        """From JSON or a dict. A bad one raises one of our errors, which names the field or column."""
        if not isinstance(given, dict):
            given = _from_json(given)
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = [{**fault, "loc": ("definition", *_named(fault["loc"], given))} for fault in error.errors()[:3]]
            raise invalid_fields(faults) from None

    @model_validator(mode="before")
    @classmethod
    def _without_labels(cls, given: Any) -> Any:
        """So that what a form's GET gave can be edited and sent back, and a file can name its own sheet."""
        labels = ("name", "pages", "sheet", "left_out", "learnt_from")
        return {key: value for key, value in given.items() if key not in labels} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.fields and self.columns:
            raise ValueError("give fields or columns, not both")
        what = "column" if self.columns else "field"
        names = Counter(each.name for each in self.members)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"more than one {what} is named {repeated[0]!r}")
        for check in self.parsed_checks:
            for name in check.names:
                if name not in names:
                    raise ValueError(f"the check {check.text[:80]!r} names {name[:64]!r}, which is no {what}")
                if (kind := self.by_name[name].kind) in ("text", "skip"):
                    raise ValueError(f"the check {check.text[:80]!r} names {name!r}, whose kind is {kind!r}")
        return self

    @property
    def members(self) -> Sequence[Column]:
        """Its fields, or its columns."""
        return self.fields or self.columns

    @cached_property
    def parsed_checks(self) -> list[Check]:
        parsed = []
        for text in self.checks:
            try:
                parsed.append(Check(text))
            except ValueError as error:
                raise ValueError(f"the check {text[:80]!r} cannot be understood: {error}") from None
        return parsed

    @cached_property
    def checked(self) -> set[str]:
        """The names that its checks hold."""
        return {name for check in self.parsed_checks for name in check.names}

    def says_more_of(self, column: Column) -> bool:
        """Than its name."""
        return column.model_fields_set != {"name"} or column.name in self.checked

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {each.name: each for each in self.members}


def _from_json(text: str | bytes) -> Any:
    if len(text) > DEFINITION_BYTES:
        raise TooLarge(f"The definition is over {DEFINITION_BYTES:,} bytes, the limit.")
    try:
        return json.loads(text)  # of bytes, it takes a byte-order mark and UTF-16, as Windows writes them
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"definition: Invalid JSON: {str(error)[:200]}.") from None


def _named(location: tuple[Any, ...], given: Any) -> tuple[Any, ...]:
    """`columns.2.min` becomes `columns.2 ('height').min`."""
    match location:
        case ("fields" | "columns" as key, int(at), *rest):
            if isinstance(member := given[key][at], dict) and isinstance(name := member.get("name"), str):
                return key, f"{at} ({name[:64]!r})", *rest
    return location
