"""What a form's fields are, where they lie, and what must hold between them."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator, model_validator

from numerant import limits
from numerant.errors import TooLarge, invalid_fields
from numerant.pages.checks import Check
from numerant.tasks.number.rules import Rules

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64, pattern=r"^[^\x00-\x1f]+$")]
CheckText = Annotated[str, StringConstraints(max_length=limits.CHECK_CHARACTERS)]
DEFINITION_BYTES = 4 * limits.SETTINGS_BYTES


class FormField(Rules):
    name: Name
    box: Annotated[list[int | float], Field(min_length=4, max_length=4)] = Field(
        description="Left, top, right and bottom, in the pixels of the upright reference."
    )
    page: int = Field(default=1, ge=1, le=limits.FORM_PAGES, description="Which page of the form it is on.")
    words: bool = Field(default=False, description="It holds words, and is shown as a picture instead of being read.")

    @field_validator("box")
    @classmethod
    def _has_an_inside(cls, box: list[float]) -> list[float]:
        if max(map(abs, box)) > 1e6 or box[2] - box[0] < 4 or box[3] - box[1] < 4:
            raise ValueError("write it as left, top, right and bottom, in pixels, and at least 4 wide and high")
        return box

    @property
    def is_quantity(self) -> bool:
        return any(rule is not None for rule in (self.min, self.max, self.decimals))

    @property
    def is_code(self) -> bool:
        """Whether it is an ID or a date, which a spreadsheet must keep as text."""
        return not self.is_quantity and any((self.length, self.checksum, self.date))


class Definition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    fields: list[FormField] = Field(
        default=[], max_length=limits.FORM_FIELDS, description="If none, they are proposed."
    )
    checks: list[CheckText] = Field(default=[], max_length=limits.FORM_CHECKS, examples=[["a + b = total"]])
    blank: bool | None = Field(
        default=None, description="Whether the reference is unfilled. By default, it is read to see."
    )

    @classmethod
    def parse(cls, given: str | bytes | dict[str, Any]) -> Self:
        """From JSON or a dict. A bad one raises one of our errors."""
        if not isinstance(given, dict) and len(given) > DEFINITION_BYTES:
            raise TooLarge(f"The definition is over {DEFINITION_BYTES:,} bytes, the limit.")
        try:
            return cls.model_validate(given) if isinstance(given, dict) else cls.model_validate_json(given)
        except ValidationError as error:
            raise invalid_fields(
                [{**fault, "loc": ("definition", *fault["loc"])} for fault in error.errors()]
            ) from None

    @model_validator(mode="before")
    @classmethod
    def _without_labels(cls, given: Any) -> Any:
        """So that what a form's GET gave can be edited and sent back, and a file can name its own sheet."""
        labels = ("name", "pages", "sheet")
        return {key: value for key, value in given.items() if key not in labels} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = Counter(field.name for field in self.fields)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"more than one field is named {repeated[0]!r}")
        for check in self.parsed_checks:
            if unknown := [name for name in check.names if name not in names]:
                raise ValueError(f"the check {check.text[:80]!r} names {unknown[0][:64]!r}, which is no field")
        return self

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
    def by_name(self) -> dict[str, FormField]:
        return {field.name: field for field in self.fields}
