"""Options and output that several commands share."""

import csv
import re
import sys
import tomllib
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from numerant.errors import InvalidInput

if TYPE_CHECKING:
    from rich.progress import Progress

    from numerant.registry.versions import Registry


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", "-f", help="How to print the results.")]
ModelOption = Annotated[str | None, typer.Option(help="The model's name. By default, the one that suits the input.")]
VersionOption = Annotated[str | None, typer.Option(help="By default, the live one.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a recipe key, such as regularization.l2=0.5."),
]


def open_registry() -> "Registry":
    from numerant.registry.storage import Storage
    from numerant.registry.versions import Registry
    from numerant.settings import load_settings

    registry = Registry(Storage(load_settings()))
    registry.install_shipped()
    return registry


def split_version(title: str) -> tuple[str, str | None]:
    """NAME or NAME/VERSION."""
    name, _, version = title.partition("/")
    return name, version or None


def assignments(texts: list[str] | None) -> dict[str, Any]:
    return {key: parse_value(text) for key, text in map(split_assignment, texts or [])}


def split_assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InvalidInput(f"Got {text!r}; write KEY=VALUE, such as regularization.l2=0.5.")
    return key.strip(), value.strip()


def parse_value(text: str) -> Any:
    """A TOML value, in which words need no quotes. `null` turns a key off."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return None if text == "null" else text


def progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    return Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def printable(text: str) -> str:
    """A file's name must not be able to send the terminal a command."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def print_left_out(file: object, reason: str) -> None:
    print(printable(f"Left out {file}: {reason}"), file=sys.stderr)


def print_csv(titles: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(_inert, row) for row in (titles, *rows))


def print_table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain aligned text."""
    cells = [[printable(str(cell)) for cell in row] for row in (titles, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula. A negative number is not one."""
    risky = isinstance(cell, str) and re.match(r"[-+=@\t\r]", cell) and not re.fullmatch(r"-[\d.,]+", cell)
    return f"'{cell}" if risky else cell
