"""`numerant models`."""

from pathlib import Path
from typing import Annotated

import typer

from numerant_service.cli.common import open_registry, print_table, split_version

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)


@app.callback()
def models(context: typer.Context) -> None:
    """List the versions, or promote, roll back, delete or export one."""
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
def delete(name: str, version: Annotated[str | None, typer.Argument(help="By default, all of them.")] = None) -> None:
    """Delete a whole model for good, or one version that is not live."""
    from numerant.settings import load_settings

    if version is None:
        settings = load_settings()
        defaults = (settings.digits28_model, settings.digits8_model, settings.numbers_model)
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
