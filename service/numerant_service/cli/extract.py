"""`numerant extract`."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from numerant.errors import InvalidInput
from numerant_service.cli import forms, learning
from numerant_service.cli.common import ModelOption, VersionOption, printable
from numerant_service.cli.output_file import OutputFile
from numerant_service.cli.predict import Threshold

if TYPE_CHECKING:
    from numerant.pages.resolving.resolver import Sheet


def extract(
    paths: Annotated[list[Path], typer.Argument(help="Images, PDFs, TIFFs, zips, or folders of them.")],
    form: Annotated[
        str | None, typer.Option(help="A stored form's name, or a definition's .json. Without it, tables are read.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An .xlsx, .csv or .json file. By default, CSV is printed.")
    ] = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Learn the writers' hands from these pages, and read them again.")
    ] = False,
    learnt_from: Annotated[
        str | None, typer.Option(help="Read with what earlier pages taught: `form`, or a stack's id.")
    ] = None,
    processes: Annotated[int | None, typer.Option(min=1, help="By default, one for each core.")] = None,
    model: ModelOption = None,
    version: VersionOption = None,
    threshold: Threshold = None,
) -> None:
    """Read whole pages into a spreadsheet. Exits with 1 if any could not be opened, or if the output is in use."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more cores are for more pages
    from numerant.inputs.documents import Documents
    from numerant.pages import MEDIA_TYPES, write_spreadsheet
    from numerant.pages.spreadsheets.about import files_left_out

    kind: Any = output.suffix.lower().removeprefix(".") if output else "csv"
    if kind not in MEDIA_TYPES:
        raise InvalidInput(f"Got {output}; the output's name must end in .xlsx, .csv or .json.")
    if missing := [path for path in paths if not path.exists()]:
        raise InvalidInput(f"There is no file or folder {missing[0]}.")
    reader, own = forms.classifier(model, version), None
    if form is not None:
        own = forms.from_files([], Path(form), reader) if form.endswith(".json") else reader.forms.load(form)
    stored = form if form and not form.endswith(".json") else None
    learnt = learning.offered(learnt_from, stored, is_learning=learn)
    definition, counts, target = own.definition if own else None, Counter[str](), OutputFile(output)
    with (
        Documents(paths) as entries,
        target.writing() as file,
        forms.extraction(
            entries, reader, own, pictures=learn or kind == "xlsx", processes=processes, learnt=learnt
        ) as first,
        learning.read_again(first, reader, own, stored, threshold) if learn else first as extraction,
    ):
        sheets = extraction.sheets(definition, threshold, pictures=kind == "xlsx")
        write_spreadsheet(_counted(sheets, counts), file, kind, definition, left_out=files_left_out(entries.left_out))
    summary = f"Pages: {len(entries):,}. Cells that are ok: {counts['ok']:,}; to check: {counts['uncertain']:,}."
    print(*filter(None, [summary, target.diversion, output and f"Wrote {target.path}."]), file=sys.stderr)
    if counts["invalid"] or target.diversion:
        raise typer.Exit(1)


def _counted(sheets: Iterable["Sheet"], counts: Counter[str]) -> Iterator["Sheet"]:
    for sheet in sheets:
        counts.update(cell.status for page in sheet for cell in page.cells.values())
        source, reading = sheet[0].source, sheet[0].reading
        counts["invalid"] += reading.status == "invalid"
        for remark in filter(
            None, [reading.detail, *dict.fromkeys(note for page in sheet for note in page.reading.notes)]
        ):
            print(printable(f"{source.file}, page {source.page}: {remark}"), file=sys.stderr)
        yield sheet
