"""Where an upload's images get their labels: from its label files if it has any, and only otherwise from folders."""

import io
import re
from collections.abc import Sequence
from functools import cached_property

from numerant.errors import InvalidDataset
from numerant.inputs import images
from numerant_training.datasets.uploads import label_json, tables
from numerant_training.datasets.uploads.class_folders import ClassFolders
from numerant_training.datasets.uploads.entries import Entry
from numerant_training.datasets.uploads.label_files import Finder, Labelled, read_list
from numerant_training.datasets.uploads.labels import digit_in
from numerant_training.datasets.uploads.number_folders import NumberFolders
from numerant_training.datasets.uploads.upload import Omissions, check_count

SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".parquet")
MARKUP = (*label_json.SUFFIXES, ".xml", ".yaml", ".yml")
_IMAGE_NAME = re.compile("|".join(rf"\{suffix}\b" for suffix in sorted(images.SUFFIXES)).encode(), re.IGNORECASE)
_LABELS = re.compile(r"(?<![a-z])(labels?|annotations?)(?![a-z])")


class Labelling:
    """Is offered every file that holds no pixels, and then labels the images."""

    def __init__(self, pictures: Sequence[Entry], others: Sequence[Entry], omissions: Omissions) -> None:
        self._pictures, self._omissions = pictures, omissions
        self._stems = {picture.path.stem for picture in pictures}
        self._chief = next(filter(_is_labels_csv, others), None)
        self._listed: list[Labelled] = []
        self._unread: list[Entry] = []  # they seem to hold labels, in a form that is not understood

    @cached_property
    def _finder(self) -> Finder:
        """Costly, and of no use to folders of digits."""
        return Finder(self._pictures)

    def offer(self, entry: Entry, data: bytes) -> None:
        if self._chief and not _is_labels_csv(entry):
            return self._omissions.add(entry, f"It holds no images, and the labels come from {self._chief.path.name}.")
        if "submission" in entry.path.stem.lower():
            return self._omissions.add(entry, "A submission's labels are placeholders or predictions.")
        listed = self._read(entry, data)
        if listed:
            if entry.path.stem.lower() != "labels" and not any(row.label for row in listed):
                raise InvalidDataset(
                    f"{entry}: every label is empty. Fill them in or, if all the fields are blank, name it labels.csv."
                )
            self._listed += listed
            return check_count(len(self._listed))
        if _LABELS.search(entry.path.stem.lower()) or (listed is None and self._may_hold_labels(entry, data)):
            self._unread.append(entry)
        return self._omissions.add(entry, "It holds no images, and no labels that can be read.")

    def labelled(self, optional: bool) -> list[Labelled]:
        """If the images are `optional`, as beside a file of arrays, it is no fault that none has a label."""
        if self._listed:
            return self._from_lists()
        if self._unread and not optional:
            raise InvalidDataset(
                f"{self._unread[0]} seems to hold labels, but not in a form that can be read. Save them as labels.csv, "
                "with the columns 'file' and 'label', or remove it to take the labels from the names of folders."
            )
        return self._from_folders(optional)

    def _from_folders(self, optional: bool) -> list[Labelled]:
        paths = [picture.path for picture in self._pictures]
        folders, numbers = ClassFolders(paths), NumberFolders(paths)
        if numbers.evident and not self._unread:
            return [Labelled(each, numbers.label(each.path), "", str(each)) for each in self._pictures]
        if numbers.complete and not optional and None in map(folders.label, paths):
            return [Labelled(each, numbers.label(each.path), "", str(each), presumed=True) for each in self._pictures]
        found = []
        for picture in self._pictures:
            if not self._unread and (label := folders.label(picture.path)) is not None:
                found.append(Labelled(picture, str(label), "", str(picture)))
            elif optional:
                self._omissions.add(picture, "It has no label.")
            else:
                raise unlabelled(picture)
        return found

    def _from_lists(self) -> list[Labelled]:
        chosen: dict[Entry, Labelled] = {}
        for row in self._listed:
            first = chosen.setdefault(row.image, row)
            if (digit_in(first.label) or first.label) != (digit_in(row.label) or row.label):
                raise InvalidDataset(
                    f"{row.where} labels {row.image} {_shown(row)}, but {first.where} says {_shown(first)}."
                )
        for picture in self._pictures:
            if picture not in chosen:
                self._omissions.unlisted += 1
                self._omissions.add(picture, "No label file lists it.")
        return list(chosen.values())

    def _read(self, entry: Entry, data: bytes) -> list[Labelled] | None:
        if entry.suffix in label_json.SUFFIXES and _names_images(data):
            return read_list(entry, label_json.rows_of(data, str(entry)), self._finder)
        if entry.suffix in tables.SUFFIXES and not _is_note(entry, data):
            delimiter = tables.delimiter_of(lines := tables.text_of(io.BytesIO(data), str(entry)))
            return read_list(entry, tables.split(lines, delimiter, str(entry)), self._finder, delimiter)
        return None

    def _may_hold_labels(self, entry: Entry, data: bytes) -> bool:
        if entry.suffix not in (*MARKUP, ".txt", ".cls"):
            return entry.suffix in SPREADSHEETS
        named = self._stems.intersection(re.findall(r"[\w-]+", data[:65536].decode(errors="replace")))
        return (
            entry.path.stem in self._stems  # a file for each image
            or 2 * len(named) > min(len(self._stems), 100)
            or (entry.suffix in MARKUP and _names_images(data))
        )


def unlabelled(image: object) -> InvalidDataset:
    return InvalidDataset(
        f"{image} has no label. Put it in a folder named 0 to 9 or, for a whole number, named like label_12; "
        "or list it in labels.csv."
    )


def _shown(row: Labelled) -> str:
    return row.label[:40] or "blank"


def _is_labels_csv(entry: Entry) -> bool:
    return entry.suffix in tables.SUFFIXES and entry.path.stem.lower() == "labels"


def _names_images(data: bytes) -> bool:
    return _IMAGE_NAME.search(data.replace(b"\0", b"")) is not None  # without UTF-16's zeros


def _is_note(entry: Entry, data: bytes) -> bool:
    """A text file may mention an image, but a list names one on most of its lines."""
    if entry.suffix != ".txt" or _LABELS.search(entry.path.stem.lower()):
        return False
    lines = [line for line in data[:8192].splitlines() if line.strip(b"\0 \t")]
    return 2 * sum(_names_images(line) and len(line.split()) <= 5 for line in lines) <= len(lines)
