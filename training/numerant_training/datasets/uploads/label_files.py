"""Files that list images with their labels, such as labels.csv."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from numerant.errors import InvalidDataset
from numerant.inputs import images
from numerant_training.datasets.uploads import tables
from numerant_training.datasets.uploads.entries import Entry
from numerant_training.datasets.uploads.labels import digit_in, text_in
from numerant_training.datasets.uploads.tables import MISSING, Row
from numerant_training.datasets.uploads.upload import check_count

FILE_NAMES = frozenset({"file", "filename", "file_name", "file name", "path", "filepath", "file_path", "image", "img"})
ANSWER_NAMES = frozenset({"value", "number", "choice", "text", "answer", "truth", "ground_truth", "transcription"})
ASIDE_NAMES = tables.GROUP_NAMES | tables.INDEX_NAMES | {"split", "fold", "page", "width", "height", "size", "date"}
OPENING_ROWS = 50


class Labelled(NamedTuple):
    image: Entry
    label: str  # not yet parsed
    group: str
    where: str
    presumed: bool = False


class Finder:
    """The uploaded images, by the names that a list may give them."""

    def __init__(self, pictures: Sequence[Entry]) -> None:
        self._by_path: dict[str, list[Entry]] = defaultdict(list)
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        for entry in pictures:
            self._by_path[_key(entry.path)].append(entry)
            for name in {*_endings(_key(entry.path))[:3], _key(entry.path.stem)}:
                self._by_name[name].append(entry)

    def could_name(self, cell: str) -> bool:
        return _is_image_name(cell) or (bool(cell) and _key(cell) in self._by_name)

    def find(self, cell: str, folder: PurePosixPath, where: str) -> Entry:
        path = _key(cell)
        names = [path]
        if re.match(r"/|\w+:", path):  # from the top of someone's disk, or a URL: matched by its ending
            plain = _key(unquote(re.sub(r"\?d=", "/", cell).partition("?")[0]))
            # Label Studio puts eight hexadecimal digits before the name of a file that is uploaded to it.
            names += [*_endings(path)[::-1], *_endings(plain)[::-1], re.sub(r".*/[0-9a-f]{8}-", "", plain)]
        exact = (self._by_path.get(name) for name in (_key(folder / path), path))
        loose = (self._by_path.get(name) or self._by_name.get(name) for name in names)
        found = next(filter(None, chain(exact, loose)), [])
        if len(found) != 1:
            hint = "" if found or cell.isascii() else " If its letters look wrong, save the list as UTF-8."
            many = "several images are" if found else "no image is"
            raise InvalidDataset(f"{where}: {many} named {cell[:200]!r}.{hint}")
        return found[0]


def read_list(table: Entry, rows: Iterator[Row], finder: Finder, delimiter: str = "") -> list[Labelled] | None:
    """The table's images with their labels. None if it is no list of images, and empty if it has no labels."""
    rows = ((line, [cell.strip() for cell in cells]) for line, cells in rows)
    opening = list(islice(rows, OPENING_ROWS))
    titles, notes, body = _split(opening, finder)
    if not body:
        return None
    columns = _columns(titles, [cells for _, cells in body], finder, f"{table}, row {body[0][0]}")
    if columns is None:
        return []
    # What lies under the header is a note, unless it has a label: then it is a row whose file is misnamed.
    parse = digit_in if all(digit_in(_cell(cells, columns[1])) for _, cells in body) else text_in
    misnamed = [row for row in notes if re.search(r"\d", parse(_cell(row[1], columns[1])) or "")]
    shortest = min(len(cells) for _, cells in body)
    listed = []
    for line, cells in chain(misnamed, body, rows):
        file, label, group = (_cell(cells, column) for column in columns)
        where = f"{table}, row {line}"
        if delimiter in (",", " ") and _is_cut(cells, columns[1], titles, shortest):
            whole = delimiter.join(cells[columns[1] :][:2])[:40]
            raise InvalidDataset(
                f'{where}: the label could be {label[:40]} or {whole}. Put it in quotes, as "{whole}", '
                "or give every column a title and every row all its cells."
            )
        image = finder.find(file.replace(MISSING, ""), table.path.parent, where)
        if label == MISSING:
            raise InvalidDataset(f'{where}: the label is missing. For a blank field, give an empty one, such as "".')
        listed.append(Labelled(image, label, group.replace(MISSING, ""), where))
        check_count(len(listed))
    return listed


def _split(opening: list[Row], finder: Finder) -> tuple[list[str], list[Row], list[Row]]:
    """The titles of the columns, the rows under them that name no image, and the rows from the first that does."""
    titles: list[str] = []
    notes: list[Row] = []
    for start, (line, cells) in enumerate(opening):
        headed = bool(_named(titles, tables.LABEL_NAMES) or _named(titles, FILE_NAMES))
        if any(map(finder.could_name if headed else _is_image_name, cells)):
            return titles, notes, opening[start:]
        if headed:
            notes.append((line, cells))
        else:
            titles = [cell.lower() for cell in cells]
    return titles, notes, []


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else MISSING


def _is_cut(cells: list[str], column: int, titles: list[str], shortest: int) -> bool:
    """Whether an unquoted label, such as 12,5, seems to have spilled into the next cell."""
    label, rest = _cell(cells, column), _cell(cells, column + 1)
    if not (label[-1:].isdigit() and re.fullmatch(r"\d[\d./]*|-", rest)) or (len(label) == 1 and rest == "0"):
        return False
    return not any(titles[column + 1 :][:1]) or any(cells[len(titles) :]) or len(cells) > shortest


def _columns(
    titles: list[str], rows: list[list[str]], finder: Finder, where: str
) -> tuple[int, int, int | None] | None:
    """The columns of the file, the label and the group, or None if no column could hold labels."""
    labels = _named(titles, tables.LABEL_NAMES) or _named(titles, ANSWER_NAMES)
    group = tables.column_named(tables.GROUP_NAMES, titles)
    files = [i for i, cell in enumerate(rows[0]) if _is_image_name(cell)]
    bare = [i for i, cell in enumerate(rows[0]) if finder.could_name(cell) and i not in (*labels, group)]
    files = [i for i in _named(titles, FILE_NAMES) if i in files + bare] or files or bare
    if len(files) > 1:
        files = [i for i in files if titles[i : i + 1] == ["file"]]
    if len(files) != 1:
        raise InvalidDataset(f"{where}: cannot tell which column names the image. Head that one, alone, 'file'.")
    if not labels:
        aside = {*files, *(i for i in _named(titles, ASIDE_NAMES) if titles[i] or i == 0)}
        labels = sorted({i for cells in rows for i, cell in enumerate(cells) if cell not in ("", MISSING)} - aside)
    if len(labels) > 1:
        raise InvalidDataset(
            f"{where}: cannot tell which column holds the digit or number. Head that one, alone, 'label', "
            "and put a label that holds a comma in quotes."
        )
    return (files[0], labels[0], group) if labels else None


def _named(titles: list[str], names: frozenset[str]) -> list[int]:
    return [column for column, title in enumerate(titles) if title in names]


def _is_image_name(cell: str) -> bool:
    return any(
        f".{text.rpartition('.')[2]}".lower() in images.SUFFIXES
        for text in (cell, cell.partition("?")[0])
        if "." in text
    )


def _endings(path: str) -> list[str]:
    """c.png, b/c.png and a/b/c.png, for a/b/c.png."""
    parts = path.split("/")[-32:]
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]


def _key(path: PurePosixPath | str) -> str:
    return unicodedata.normalize(
        "NFC", str(PurePosixPath(str(path).replace("\\", "/").replace("\xa0", " ")))
    ).casefold()
