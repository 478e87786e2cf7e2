"""`numerant models`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from numerant.errors import InvalidInput
from numerant_service.cli.common import open_registry, print_table, printable, split_version
from numerant_service.cli.train import Promote, PromoteOption, print_published

if TYPE_CHECKING:
    from numerant_service.serving.trial_counts import Traffic

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)


@app.callback()
def models(context: typer.Context) -> None:
    """List the versions, or import, try out, promote, roll back, delete or export one."""
    if context.invoked_subcommand:
        return
    from numerant_service.serving.listing import Listing

    registry = open_registry()
    rows = [
        (model.name, each.version, "live" * (each.version == model.live), f"{each.accuracy:.2%}", each.dataset)
        for model in map(Listing(registry).model, registry.names())
        for each in model.versions
    ]
    print_table(["model", "version", "", "accuracy", "measured on"], rows)


@app.command("import")
def import_version(
    name: str,
    file: Annotated[Path, typer.Argument(help="An ONNX classifier of digits.")],
    scale: Annotated[
        str | None, typer.Option(metavar="PAPER..INK", help="Such as 0..255. By default, it is found by trying.")
    ] = None,
    promote: PromoteOption = Promote.if_better,
) -> None:
    """Publish a model from PyTorch, Keras or scikit-learn as a new version of NAME."""
    from numerant_training.importing.layouts import check_size, parse_scale
    from numerant_training.importing.publishing import import_model

    check_size(file.stat().st_size)
    policy: Any = promote.value
    given = None if scale is None else parse_scale(scale)
    result = import_model(open_registry(), name, file.read_bytes(), scale=given, promote=policy)
    print_published(result)
    if tensors := result.card.tensors:
        paper, ink = tensors.scale
        print(
            printable(
                f"It takes {tensors.input!r}, {tensors.shape} from {paper:g} to {ink:g}, and gives {tensors.scores}."
            )
        )


@app.command()
def promote(
    name: str,
    version: str,
    force: Annotated[bool, typer.Option("--force", help="Even if it reads another size of image.")] = False,
) -> None:
    """Make a version live, without a comparison. Running servers follow by themselves."""
    open_registry().promote(name, version, force=force)
    print(f"{name}/{version} is live.")


@app.command()
def rollback(name: str) -> None:
    """Return to the version that was live before this one."""
    registry = open_registry()
    registry.rollback(name)
    print(f"{name}/{registry.live(name)} is live.")


@app.command()
def traffic(
    name: str,
    canary: Annotated[str | None, typer.Option(help="A version to answer a share of the requests.")] = None,
    share: Annotated[float | None, typer.Option(help="The canary's, from 0 to 1. At first, 0.1.")] = None,
    shadow: Annotated[str | None, typer.Option(help="A version to read copies, and answer nobody.")] = None,
    end: Annotated[bool, typer.Option("--end", help="Clear the canary and the shadow.")] = False,
) -> None:
    """Try versions on live traffic, and show how each has done. What no option names stays as it is."""
    from numerant.registry.traffic import Canary, Shadow, Split
    from numerant_service.serving.trial_counts import score_on_corrections, traffic_of
    from numerant_training.datasets.store import DatasetStore
    from numerant_training.evaluation.corrections import CorrectionScores

    registry = open_registry()
    if end or (canary, share, shadow) != (None, None, None):
        before = Split() if end else traffic_of(name, registry)
        if before.canary:
            canary, share = canary or before.canary.version, before.canary.share if share is None else share
        if share is not None and not (canary and 0 <= share <= 1):
            raise InvalidInput(f"Got --share {share:g}; it must be from 0 to 1, and there must be a --canary.")
        split = Split(
            canary=None if canary is None else Canary(version=canary, share=0.1 if share is None else share),
            shadow=before.shadow if shadow is None else Shadow(version=shadow),
        )
        registry.split_traffic(name, split)
    if (now := traffic_of(name, registry)).versions:
        score_on_corrections(now, registry.load, CorrectionScores(registry, DatasetStore(registry.storage)))
        _print_trial(now)
    else:
        print(f"{name}/{now.live} is live, with no canary and no shadow.")


@app.command()
def delete(name: str, version: Annotated[str | None, typer.Argument(help="By default, all of them.")] = None) -> None:
    """Delete a whole model for good, or one version that is not live."""
    from numerant.settings import FINDER_MODEL, TEXT_MODEL, load_settings

    if version is None:
        settings = load_settings()
        defaults = (settings.digits28_model, settings.digits8_model, settings.numbers_model, FINDER_MODEL, TEXT_MODEL)
        open_registry().delete_model(name, defaults=defaults)
        print(f"Deleted {name}.")
    else:
        open_registry().delete(name, version)
        print(f"Deleted {name}/{version}.")


@app.command()
def export(model: Annotated[str, typer.Argument(help="NAME or NAME/VERSION.")], folder: Path) -> None:
    """Copy a version's files, model.onnx among them, to FOLDER/NAME/VERSION."""
    registry = open_registry()
    card = registry.card(*split_version(model))
    target = folder / card.model / card.version
    target.mkdir(parents=True, exist_ok=True)
    for filename in card.files:
        (target / filename).write_bytes(registry.file(card, filename))
    (target / "card.json").write_text(card.model_dump_json(), encoding="utf-8")
    print(target)


def _print_trial(traffic: "Traffic") -> None:
    rows = [
        (
            f"canary, {100 * traffic.canary.share:g}%" if traffic.canary and each.role == "canary" else each.role,
            each.version,
            f"{each.answers:,}",
            "" if each.ok_share is None else f"{each.ok_share:.1%}",
            f"{each.failed:,}",
            f"{each.right_on_corrections:,} of {traffic.corrections:,}" if traffic.corrections else "",
        )
        for each in traffic.versions
    ]
    print_table(["role", "version", "answers", "ok", "failed", "corrections right"], rows)
    if seen := traffic.agreement:
        print(
            f"The shadow agrees with {seen.agreed:,} of {seen.compared:,} answers. "
            f"On {seen.both_ok_but_differ:,} they differ though both say ok, and it skipped {seen.dropped:,}."
        )
