"""The ways that people lay out labelled images. Each gives the same samples, and one upload may mix them."""

import io
from collections.abc import Iterator, Sequence
from typing import IO

from numerant.arrays import Array
from numerant.errors import InvalidDataset, InvalidImage, TooLarge
from numerant.inputs import images
from numerant_training.datasets.uploads import tables
from numerant_training.datasets.uploads.entries import Entry, Reader, is_npz, open_zip, starts_with
from numerant_training.datasets.uploads.idx import UNSIGNED_BYTES, read_idx
from numerant_training.datasets.uploads.label_files import Labelled
from numerant_training.datasets.uploads.labelling import Labelling
from numerant_training.datasets.uploads.npz import read_npz
from numerant_training.datasets.uploads.pixel_tables import PixelTable, find_pixels
from numerant_training.datasets.uploads.upload import Omissions, Sample, check_count, check_stack, from_row, from_rows

PAGES = "It is a document or has several pages or frames, and a sample is one picture."


def read_samples(entries: Sequence[Entry], omissions: Omissions) -> Iterator[Sample]:
    """Every entry gives samples or labels, or is added to `omissions`."""
    reader = Reader()
    pictures = [entry for entry in entries if entry.suffix in images.SUFFIXES]
    others = [entry for entry in entries if entry.suffix not in images.SUFFIXES]
    check_count(len(pictures))
    labelling = Labelling(pictures, others, omissions) if pictures else None
    any_arrays = False
    for sample in _from_data_files(others, reader, labelling, omissions):
        any_arrays = True
        yield sample
    if labelling:
        yield from _from_images(labelling.labelled(optional=any_arrays), reader, omissions)


def _from_images(labelled: Sequence[Labelled], reader: Reader, omissions: Omissions) -> Iterator[Sample]:
    for entry, label, group, where, presumed in labelled:
        data = reader.read(entry)
        try:
            yield Sample(images.decode(data)[0], label, str(entry), group, where, presumed)
        except (InvalidImage, TooLarge) as error:
            if not images.has_several_pages(data):
                raise (TooLarge if isinstance(error, TooLarge) else InvalidDataset)(f"{entry}: {error}") from None
            omissions.add(entry, PAGES)


def _from_data_files(
    entries: Sequence[Entry], reader: Reader, labelling: Labelling | None, omissions: Omissions
) -> Iterator[Sample]:
    idx: list[tuple[Entry, Array]] = []
    for entry in entries:
        if entry.suffix == ".pdf" or _is_prose(entry):
            omissions.add(entry, PAGES if entry.suffix == ".pdf" else "It is documentation.")
            continue
        may_be_table = entry.suffix in tables.SUFFIXES or (len(entries) == 1 and not labelling)
        with reader.opened(entry) as file:
            if starts_with(file, b"PK\3\4", b"PK\5\6"):
                yield from _from_zip(entry, file.read(), reader, labelling, omissions)
            elif starts_with(file, UNSIGNED_BYTES):
                idx.append((entry, read_idx(file.read(), str(entry))))
            elif may_be_table and (table := find_pixels(file, str(entry))):
                yield from _from_table(entry, table, omissions)
            elif images.is_image_file(data := _from_start(file)):
                omissions.add(entry, "Its name does not end as an image's does, in .png or .jpg for example.")
            elif labelling:
                labelling.offer(entry, data)
            else:
                omissions.add(entry, "It has no row of 64 or 784 pixels." if may_be_table else "It holds no images.")
    yield from _from_idx(idx)


def _from_zip(
    entry: Entry, data: bytes, reader: Reader, labelling: Labelling | None, omissions: Omissions
) -> Iterator[Sample]:
    archive = open_zip(str(entry), io.BytesIO(data), reader.inner_zips)
    if is_npz(archive):
        reader.spend(sum(member.file_size for member in archive.infolist()), entry)
        yield from read_npz(str(entry), archive, omissions)
    elif entry.suffix == ".zip" or not labelling:
        omissions.add(entry, "It is a spreadsheet, a document or a zip within a zip, which are not opened.")
    else:
        labelling.offer(entry, data)


def _from_table(entry: Entry, table: PixelTable, omissions: Omissions) -> Iterator[Sample]:
    if table.labelled:
        source = f"{entry}, row"
        yield from (from_row(f"{source} {line}", image, label, group) for line, image, label, group in table.rows)
    else:
        omissions.add(entry, "It has pixels but no label column.")


def _from_start(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _is_prose(entry: Entry) -> bool:
    return entry.suffix in (".md", ".names") or entry.path.stem.lower() in ("readme", "license", "licence", "notes")


def _from_idx(files: list[tuple[Entry, Array]]) -> Iterator[Sample]:
    label_files = [(entry, array) for entry, array in files if array.ndim == 1]
    stacks = [(entry, array) for entry, array in files if array.ndim != 1]
    if len(stacks) != len(label_files):
        raise InvalidDataset(
            f"IDX files come in pairs of images and labels; got {', '.join(str(e) for e, _ in files)}."
        )
    for (entry, stack), (_, labels) in zip(stacks, label_files, strict=True):  # both are in order of name
        check_stack(entry, stack.shape, labels)
        yield from from_rows(f"{entry}, image", range(1, len(labels) + 1), stack if len(labels) else (), labels)
