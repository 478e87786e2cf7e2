"""`numerant extract`."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from numerant.errors import InvalidInput
from numerant_service.cli import forms
from numerant_service.cli.common import ModelOption, VersionOption, print_left_out, printable, progress_bar
from numerant_service.cli.predict import Threshold

if TYPE_CHECKING:
    from numerant.pages import PageResult


def extract(
    paths: Annotated[list[Path], typer.Argument(help="Images, PDFs, TIFFs, zips, or folders of them.")],
    form: Annotated[
        str | None, typer.Option(help="A stored form's name, or a definition's .json. Without it, tables are read.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An .xlsx, .csv or .json file. By default, CSV is printed.")
    ] = None,
    processes: Annotated[int | None, typer.Option(min=1, help="By default, one for each core.")] = None,
    model: ModelOption = None,
    version: VersionOption = None,
    threshold: Threshold = None,
) -> None:
    """Read whole pages into a spreadsheet. Exits with 1 if any could not be opened."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more cores are for more pages
    import cv2

    from numerant.inputs.documents import Documents
    from numerant.pages import MEDIA_TYPES, write_spreadsheet
    from numerant.pages.parallel import read_entries
    from numerant.settings import load_settings

    cv2.setNumThreads(1)
    kind: Any = output.suffix.lower().removeprefix(".") if output else "csv"
    if kind not in MEDIA_TYPES:
        raise InvalidInput(f"Got {output}; the output's name must end in .xlsx, .csv or .json.")
    if missing := [path for path in paths if not path.exists()]:
        raise InvalidInput(f"There is no file or folder {missing[0]}.")
    reader = forms.classifier(model, version)
    loaded, own = reader.page_models, None
    if form is not None:
        own = forms.from_files([], Path(form), reader) if form.endswith(".json") else reader.forms.load(form)
    counts: Counter[str] = Counter()
    with Documents(paths) as entries, _whole_or_not_at_all(output) as file, progress_bar() as bar:
        for name in entries.left_out:
            print_left_out(name, "It is not named as an image, a PDF or a zip is.")
        if not entries:
            raise InvalidInput("There are no images or PDFs to read.")
        results = read_entries(
            entries,
            loaded,
            own,
            settings=load_settings(),
            threshold=threshold,
            pictures=kind == "xlsx",
            processes=processes,
        )
        results = _counted(bar.track(results, total=len(entries), description="reading"), counts)
        write_spreadsheet(results, file, kind, own.definition if own else None)
    summary = f"Pages: {len(entries):,}. Cells that are ok: {counts['ok']:,}; to check: {counts['uncertain']:,}."
    print(summary + (f" Wrote {output}." if output else ""), file=sys.stderr)
    if counts["invalid"]:
        raise typer.Exit(1)


def _counted(results: Iterable["PageResult"], counts: Counter[str]) -> Iterator["PageResult"]:
    for result in results:
        reading = result.reading
        counts.update(cell.status for cell in reading.cells().values())
        if reading.status in ("unmatched", "invalid"):
            counts[reading.status] += 1
            print(printable(f"{result.file}, page {result.page}: {reading.detail}"), file=sys.stderr)
        yield result


@contextmanager
def _whole_or_not_at_all(path: Path | None) -> Iterator[IO[bytes]]:
    """A run that is stopped leaves the last one's spreadsheet as it was."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if not path.parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}.")
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
