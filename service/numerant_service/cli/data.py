"""`numerant datasets` and `numerant evaluate`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from numerant.errors import Conflict
from numerant_service.cli.common import open_registry, print_left_out, print_table, split_version

if TYPE_CHECKING:
    from numerant.registry.card import SymbolConfusion
    from numerant_training.datasets.store import DatasetInfo, DatasetStore, Pictures
    from numerant_training.datasets.uploads.upload import Omissions
    from numerant_training.evaluation.scoring import Score, VersionComparison

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)


@app.callback()
def datasets(context: typer.Context) -> None:
    """List the stored data sets, or add, delete or erase one."""
    if not context.invoked_subcommand:
        store = _store()
        print_table(["data set", "samples"], ((name, store.outline(name).samples) for name in store.names()))


@app.command()
def add(
    name: str, paths: Annotated[list[Path], typer.Argument(help="A folder, a zip, an .npz, a CSV, or an IDX pair.")]
) -> None:
    """Store labelled digits or numbers under a name."""
    from numerant import Classifier
    from numerant_training.evaluation import summary

    store = _store()
    store.check_free(name)
    print(_summary(summary.store_read(name, *_read(paths), store, Classifier().model_for)))


@app.command()
def erase(name: str) -> None:
    """Delete a data set, and remove its images from every version that kept some."""
    from numerant_training.evaluation.erasure import erase_dataset

    erased = erase_dataset(open_registry(), name)
    print(f"Erased {name}: {erased.images:,} images from {len(erased.versions):,} versions.")
    if erased.damaged:
        raise Conflict(f"These versions cannot be read, and may hold some. Delete them: {', '.join(erased.damaged)}.")


@app.command()
def delete(name: str) -> None:
    """Delete a data set for good."""
    _store().delete(name)
    print(f"Deleted {name}.")


def evaluate(
    model: Annotated[
        str | None,
        typer.Argument(help="NAME or NAME/VERSION. By default, the one that suits the data."),
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(help="A stored data set, a file or folder, mnist or digits. By default, its own test data."),
    ] = None,
    against: Annotated[str | None, typer.Option(help="Another NAME or NAME/VERSION to compare with.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure, as JSON.")] = False,
) -> None:
    """Score a version, or compare two on the same data. Samples that they trained on are left out."""
    from numerant.settings import load_settings
    from numerant_training.evaluation import scoring

    registry = open_registry()
    pictures = _pictures(dataset) if dataset else None
    outline = pictures.outline(dataset) if dataset and pictures else None
    first = registry.load(*split_version(model or scoring.default_model(load_settings(), outline)))
    if against:
        if not (dataset and pictures):
            raise typer.BadParameter("A comparison needs --dataset.")
        comparison = scoring.compare_versions(
            registry, first, registry.load(*split_version(against)), pictures, dataset
        )
        print(comparison.model_dump_json() if as_json else _verdict(comparison))
        return
    own = scoring.Score(**dict(first.card.evaluation))
    score = scoring.score(registry, first, pictures, dataset) if dataset and pictures else own
    if as_json:
        print(score.model_dump_json())
    else:
        _print_score(f"{first.name}/{first.version}", score)


def stored_name(dataset: str) -> str:
    """A data set's name. A path is stored first, under a name that follows from its content."""
    from numerant import Classifier
    from numerant_training.datasets.samples import fingerprint
    from numerant_training.evaluation import summary

    store = _store()
    if not _is_path(dataset, store):
        return dataset
    pictures, omissions = _read([Path(dataset)])
    stem = re.sub(r"[^a-z0-9]+", "-", Path(dataset).resolve().stem.lower()).strip("-")[:40] or "data"
    name = f"{stem}-{fingerprint(pictures.labels, pictures.groups, *pictures.pictures)[:8]}"
    if name not in store.names():
        print(_summary(summary.store_read(name, pictures, omissions, store, Classifier().model_for)), file=sys.stderr)
    return name


def _store() -> "DatasetStore":
    from numerant_training.datasets.store import DatasetStore

    return DatasetStore(open_registry().storage)


def _is_path(dataset: str, store: "DatasetStore") -> bool:
    from numerant.registry.storage import NAME_PATTERN
    from numerant_training.datasets.store import BUILT_IN

    named = dataset in (*BUILT_IN, *store.names())
    return not named and (Path(dataset).exists() or not re.fullmatch(NAME_PATTERN, dataset))


def _pictures(dataset: str) -> "Pictures":
    import numpy as np

    from numerant.settings import load_settings
    from numerant_training.datasets.built_in import published
    from numerant_training.datasets.store import Pictures

    store = _store()
    if dataset in ("mnist", "digits"):
        images, labels = published.mnist("test", load_settings()) if dataset == "mnist" else published.bundled_digits()
        return Pictures(list(images), labels.astype(str), np.arange(len(labels)).astype(str), np.full(len(labels), ""))
    return _read([Path(dataset)])[0] if _is_path(dataset, store) else store.read(dataset)


def _read(paths: list[Path]) -> tuple["Pictures", "Omissions"]:
    from numerant import Classifier
    from numerant_training.datasets.uploads import entries
    from numerant_training.evaluation import summary

    pictures, omissions = summary.read(entries.from_paths(paths), Classifier().model_for)
    for each in omissions.first:
        print_left_out(each.file, each.reason)
    if more := omissions.count - len(omissions.first):
        print(f"Left out {more:,} more.", file=sys.stderr)
    return pictures, omissions


def _summary(info: "DatasetInfo") -> str:
    from numerant.tasks import TASKS

    return (
        f"Stored {info.name}: {info.samples:,} {TASKS[info.task].reads}, by digit {info.counts}. "
        f"Duplicates {info.duplicates}, blanks {info.blanks}, doubted labels {info.doubted}, "
        f"unlisted files {info.unlisted}."
    )


def _print_score(title: str, score: "Score") -> None:
    low, high = score.accuracy_interval
    errors = round(score.samples * (1 - score.accuracy))
    print(f"{title} on {score.dataset}" + (f", less {score.left_out:,} that it trained on" if score.left_out else ""))
    print(f"Accuracy {score.accuracy:.2%} ({low:.2%} to {high:.2%}): {errors:,} errors in {score.samples:,}\n")
    if score.symbol_confusion:
        return _print_symbols(score.exact_match or 0, score.symbol_confusion)
    rows = (
        (each.digit, *(count or "." for count in counts), f"{each.precision:.1%}", f"{each.recall:.1%}")
        for each, counts in zip(score.per_class, score.confusion_matrix, strict=True)
    )
    return print_table(["truth", *map(str, range(10)), "precision", "recall"], rows)


def _print_symbols(exact_match: float, confusion: "SymbolConfusion") -> None:
    from numerant_training.evaluation.alignment import symbol_name

    print(f"Exactly as labelled {exact_match:.2%}. Symbol error rate {confusion.error_rate:.2%}\n")
    matrix, last = confusion.matrix, len(confusion.symbols) - 1
    used = [at for at in range(last) if any(matrix[at]) or any(counts[at] for counts in matrix)]
    names = [symbol_name(confusion.symbols[at]) for at in used]
    rows = (
        (name, *(matrix[truth][read] or "." for read in (*used, last)))
        for name, truth in zip((*names, "added"), (*used, last), strict=True)
    )
    print_table(["truth", *names, "dropped"], rows)


def _verdict(comparison: "VersionComparison") -> str:
    sides = (
        (comparison.first, comparison.first_errors, comparison.only_first_right),
        (comparison.second, comparison.second_errors, comparison.only_second_right),
    )
    lines = [
        f"{title}: {errors} errors in {comparison.samples:,}, and alone right on {len(own)}"
        for title, errors, own in sides
    ]
    gap = "more than chance explains" if comparison.significant else "within chance"
    return "\n".join([*lines, f"The difference is {gap} (p = {comparison.p_value:.2g})."])
