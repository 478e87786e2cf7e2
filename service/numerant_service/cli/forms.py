"""`numerant forms`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from numerant.errors import InvalidInput
from numerant_service.cli.common import print_left_out, print_table

if TYPE_CHECKING:
    from numerant import Classifier
    from numerant.pages import Form

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)


@app.callback()
def forms(context: typer.Context) -> None:
    """List the forms, or create, show, update or delete one."""
    if not context.invoked_subcommand:
        rows = [(each.name, len(each.pages), len(each.fields), len(each.checks)) for each in classifier().forms.infos()]
        print_table(["form", "pages", "fields", "checks"], rows)


@app.command()
def create(
    name: str,
    files: Annotated[list[Path], typer.Argument(help="A blank sheet or filled ones. The first is the reference.")],
    definition: Annotated[Path | None, typer.Option(help="A JSON file. Without one, fields are proposed.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Even if there is a form of that name.")] = False,
) -> None:
    """Define a form from its sheets."""
    reader = classifier()
    if not replace:
        reader.forms.check_free(name)
    info = reader.forms.save(name, from_files(files, definition, reader), replace=replace)
    print(f"Stored {name}, with {len(info.fields)} {'fields' if definition else 'proposed fields'}.")


@app.command()
def show(
    name: str,
    picture: Annotated[Path | None, typer.Option(help="Also draw the fields on the reference, into this PNG.")] = None,
    page: Annotated[int, typer.Option(min=1, help="The page to draw.")] = 1,
) -> None:
    """Print a form's definition, as JSON to edit and give to `update`."""
    from numerant.inputs.images import encode_png

    store = classifier().forms
    info = store.info(name).model_dump(exclude_defaults=True)
    if picture:
        if page > len(info["pages"]):
            raise InvalidInput(f"The form {name!r} has no page {page}.")
        picture.write_bytes(encode_png(store.load(name).drawn(page)))
    lines = (json.dumps({"name": each["name"], "box": each["box"]} | each) for each in info.pop("fields"))
    print(json.dumps(info).removesuffix("}") + ', "fields": [\n  ' + ",\n  ".join(lines) + "\n]}")


@app.command()
def update(name: str, definition: Annotated[Path, typer.Argument(help="A JSON file.")]) -> None:
    """Replace a form's definition, and keep its sheets."""
    from numerant.pages import Definition, Form

    store, given = classifier().forms, Definition.parse(definition.read_bytes())
    if not given.fields:
        raise InvalidInput(f"{definition} has no fields.")
    store.save(name, Form(given, store.load(name).pages), replace=True)
    print(f"Stored {name}, with {len(given.fields)} fields.")


@app.command()
def delete(name: str) -> None:
    """Delete a form, and the pictures of its sheets."""
    classifier().forms.delete(name)
    print(f"Deleted {name}.")


def classifier(model: str | None = None, version: str | None = None) -> "Classifier":
    from numerant import Classifier
    from numerant.settings import load_settings

    return Classifier(model, version, settings=load_settings())


def from_files(files: list[Path], definition: Path | None, reader: "Classifier") -> "Form":
    """With no files, the definition's `sheet` names one, beside it."""
    from numerant.inputs.documents import Documents, loadable
    from numerant.pages import Definition, make_form

    text = definition.read_bytes() if definition else b"{}"
    given = Definition.parse(text)
    if definition and not files:
        if not isinstance(sheet := json.loads(text).get("sheet"), str):
            raise InvalidInput(f"{definition} needs a 'sheet': the name of the form's reference, in the same folder.")
        files = [definition.parent / sheet]
    with Documents(files) as entries:
        for name in entries.left_out:
            print_left_out(name, "It is not named as an image, a PDF or a zip is.")
        form = make_form(loadable(entries), given, reader.page_models)
    for sheet in form.left_out:
        print_left_out(f"{sheet.file}, page {sheet.page}", sheet.reason)
    return form
