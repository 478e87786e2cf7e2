"""`numerant predict` and `numerant read`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from numerant.errors import InvalidInput
from numerant_service.cli.common import (
    Format,
    FormatOption,
    ModelOption,
    VersionOption,
    print_csv,
    print_left_out,
    print_table,
    progress_bar,
)

TABLES = (".csv", ".tsv", ".txt")

Threshold = Annotated[float | None, typer.Option(min=0, max=1, help="The least confidence that counts as ok.")]


def predict(
    paths: Annotated[list[Path], typer.Argument(help="Image files, folders of them, or CSV files of pixel rows.")],
    output: FormatOption = Format.table,
    model: ModelOption = None,
    version: VersionOption = None,
    threshold: Threshold = None,
) -> None:
    """Read one digit from each image. Exits with 1 if any could not be opened."""
    from numerant import Classifier

    names, sources = zip(*(each for path in paths for each in _named_sources(path)), strict=True)
    with progress_bar() as bar:
        batch = Classifier(model, version).predict_batch(bar.track(sources, description="reading"), threshold=threshold)
    rows = [
        {"file": name, "digit": each.digit, "confidence": each.confidence, "status": each.status, "detail": each.detail}
        for name, each in zip(names, batch.predictions, strict=True)
    ]
    _finish(rows, ["file", "digit", "confidence", "status", "detail"], output)


def read(
    paths: Annotated[list[Path], typer.Argument(help="Image files, or folders of them.")],
    output: FormatOption = Format.table,
    length: Annotated[int | None, typer.Option(help="How many digits each number has.")] = None,
    least: Annotated[float | None, typer.Option("--min", help="The least value.")] = None,
    most: Annotated[float | None, typer.Option("--max", help="The greatest value.")] = None,
    decimals: Annotated[int | None, typer.Option(help="The most decimal places.")] = None,
    places: Annotated[int | None, typer.Option(help="Exactly this many decimal places.")] = None,
    pattern: Annotated[str | None, typer.Option(help="A regular expression for the whole text.")] = None,
    choices: Annotated[
        list[str] | None, typer.Option(help="The texts that are allowed: A,B,C, or once for each.")
    ] = None,
    date: Annotated[str | None, typer.Option(help="A date's format, such as DD/MM/YYYY.")] = None,
    checksum: Annotated[str | None, typer.Option(help="The scheme of the check digit, such as luhn.")] = None,
    cells: Annotated[int | None, typer.Option(help="Each is a row of this many boxes.")] = None,
    digits_only: Annotated[bool, typer.Option("--digits-only", help="Leave out everything but digits.")] = False,
    model: ModelOption = None,
    version: VersionOption = None,
    threshold: Threshold = None,
) -> None:
    """Read one whole number from each image. Rows to check by hand have the status `uncertain`."""
    import msgspec

    from numerant import Classifier

    rules: Any = {"length": length, "min": least, "max": most, "decimals": decimals, "pattern": pattern, "date": date}
    rules["places"] = places
    rules |= {"choices": choices[0] if choices and len(choices) == 1 else choices, "checksum": checksum, "cells": cells}
    files = [file for path in paths for file in _image_files(path)]
    with progress_bar() as bar:
        batch = Classifier(model, version).read_batch(
            bar.track(files, description="reading"), digits_only=digits_only, threshold=threshold, **rules
        )
    rows = [{"file": str(file), **msgspec.to_builtins(each)} for file, each in zip(files, batch.readings, strict=True)]
    _finish(rows, ["file", "text", "confidence", "status", "detail"], output)


def _named_sources(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() in TABLES and path.is_file():
        from numerant_training.datasets.uploads.pixel_tables import read_pixels

        table = read_pixels(path.read_bytes(), str(path))
        yield from ((f"{path}:{line}", image) for line, image in zip(table.lines, table.images, strict=True))
    else:
        yield from ((str(file), file) for file in _image_files(path))


def _image_files(path: Path) -> list[Path]:
    """A folder's PDFs are among them, to be refused by name. Whatever else it holds is named on stderr."""
    from numerant.inputs.images import SUFFIXES
    from numerant_training.datasets.uploads.entries import files_under, is_litter

    if not path.exists():
        raise InvalidInput(f"There is no file or folder {path}.")
    if not path.is_dir():
        return [path]
    files = []
    for file in files_under(path):
        if is_litter(file.relative_to(path)):
            continue
        if file.name.startswith("."):
            print_left_out(file, "It is hidden.")
        elif file.suffix.lower() in (*SUFFIXES, ".pdf"):
            files.append(file)
        else:
            print_left_out(file, "It is not named as an image is.")
    if not files:
        raise InvalidInput(f"The folder {path} holds no image files.")
    return files


def _finish(rows: list[dict[str, Any]], columns: list[str], output: Format) -> None:
    cells = [["" if row.get(column) is None else row[column] for column in columns] for row in rows]
    failed = any(row["status"] == "invalid" for row in rows)
    if output is Format.json:
        print(json.dumps([{key: value for key, value in row.items() if value or key != "detail"} for row in rows]))
    elif output is Format.csv:
        print_csv(columns, cells)
    else:
        shown = len(columns) - (not any(row.get("detail") for row in rows))
        print_table(
            columns[:shown], ([f"{c:.1%}" if isinstance(c, float) else c for c in row[:shown]] for row in cells)
        )
    if failed:
        raise typer.Exit(1)
