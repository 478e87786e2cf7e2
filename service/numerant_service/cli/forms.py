"""`numerant forms`."""

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from numerant.errors import InvalidInput
from numerant_service.cli.common import print_left_out, print_table, progress_bar

if TYPE_CHECKING:
    from numerant import Classifier
    from numerant.inputs.documents import Documents
    from numerant.pages import Form, FormInfo
    from numerant.pages.extracting import Extraction
    from numerant.pages.learning.learnt import Learnt

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)


@app.callback()
def forms(context: typer.Context) -> None:
    """List the forms, or create, show, update or delete one."""
    if not context.invoked_subcommand:
        infos = classifier().forms.infos()
        rows = [(each.name, len(each.pages), len(each.fields or each.columns), len(each.checks)) for each in infos]
        print_table(["form", "pages", "fields", "checks"], rows)


@app.command()
def create(
    name: str,
    files: Annotated[
        list[Path] | None, typer.Argument(help="A blank sheet or filled ones. The first is the reference.")
    ] = None,
    definition: Annotated[Path | None, typer.Option(help="A JSON file. Without one, fields are proposed.")] = None,
    table: Annotated[bool, typer.Option("--table", help="Propose the columns of the files' table instead.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Even if there is a form of that name.")] = False,
) -> None:
    """Define a form: from its sheets, or by its columns, which need no sheet."""
    if table and (definition or not files):
        raise InvalidInput("--table proposes a definition, so give it files and no --definition.")
    reader = classifier()
    if not replace:
        reader.forms.check_free(name)
    form = _from_table(files or [], reader) if table else from_files(files or [], definition, reader)
    info = reader.forms.save(name, form, replace=replace)
    print(f"Stored {name}, with {_counted(info, proposed=not definition)}.")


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
    key = "columns" if "columns" in info else "fields"
    members = (json.dumps({"name": each["name"]} | each) for each in info.pop(key))
    print(json.dumps(info).removesuffix("}") + f', "{key}": [\n  ' + ",\n  ".join(members) + "\n]}")


@app.command()
def update(name: str, definition: Annotated[Path, typer.Argument(help="A JSON file.")]) -> None:
    """Replace a form's definition, and keep its sheets."""
    from numerant.pages import Definition

    store, given = classifier().forms, Definition.parse(definition.read_bytes())
    if not given.members:
        raise InvalidInput(f"{definition} has no fields and no columns.")
    print(f"Stored {name}, with {_counted(store.redefine(name, given), proposed=False)}.")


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
    from numerant.pages import Definition, Form, make_form

    text = definition.read_bytes() if definition else b"{}"
    given = Definition.parse(text)
    if given.columns:
        if files:
            raise InvalidInput("A definition of columns needs no sheet: leave the files out.")
        return Form(given, [])
    if definition and not files:
        if not isinstance(sheet := json.loads(text).get("sheet"), str):
            raise InvalidInput(f"{definition} needs a 'sheet': the name of the form's reference, in the same folder.")
        files = [definition.parent / sheet]
    with Documents(files) as entries:
        _say_left_out(entries)
        form = make_form(loadable(entries), given, reader.page_models)
    for sheet in form.left_out:
        print_left_out(f"{sheet.file}, page {sheet.page}", sheet.reason)
    return form


def extraction(
    entries: "Documents",
    reader: "Classifier",
    form: "Form | None",
    *,
    pictures: bool = False,
    processes: int | None = None,
    learnt: "Learnt | None" = None,
) -> "Extraction":
    """Recognise the pages, under a progress bar."""
    from numerant.pages.extracting import Extraction

    _say_left_out(entries)
    with (
        closing(reader.recognise(entries, form, pictures=pictures, processes=processes, learnt=learnt)) as outcomes,
        progress_bar() as bar,
    ):
        return Extraction(bar.track(outcomes, total=len(entries), description="reading"))


def _from_table(files: list[Path], reader: "Classifier") -> "Form":
    from numerant.inputs.documents import Documents
    from numerant.pages import Form
    from numerant.pages.proposing import propose_columns

    with Documents(files) as entries, extraction(entries, reader, None) as read:
        return Form(propose_columns(table for (page,) in read.sheets(None) for table in page.reading.tables or ()), [])


def _say_left_out(entries: "Documents") -> None:
    for name in entries.left_out:
        print_left_out(name, "It is not named as an image, a PDF or a zip is.")


def _counted(info: "FormInfo", *, proposed: bool) -> str:
    return f"{len(info.fields or info.columns)} {'proposed ' * proposed}{'columns' if info.columns else 'fields'}"
