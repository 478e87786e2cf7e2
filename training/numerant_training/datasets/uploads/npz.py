"""NumPy's `.npz` files. Images are read one at a time, after their header has been checked against the limits."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import IO, Any

import numpy as np

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidDataset, NumerantError, TooLarge
from numerant.inputs import pixels
from numerant_training.datasets.uploads.upload import Omissions, Sample, check_stack, from_rows

IMAGE_WORDS = ("images", "image", "x", "data")
LABEL_WORDS = ("labels", "label", "y", "target", "targets")
GROUP_WORDS = ("groups", "group", "writers", "writer")
LABEL_BYTES = 64 * limits.MEGABYTE
WHOLE_BYTES = 512 * limits.MEGABYTE  # of images in Fortran order, which cannot be read one at a time


def read_npz(name: str, archive: zipfile.ZipFile, omissions: Omissions) -> Iterator[Sample]:
    """Every pair of arrays named like `images` and `labels`, or `x_val` and `y_val`."""
    members = {member.removesuffix(".npy"): member for member in archive.namelist()}
    stacks, labels, groups = (_by_part(members, words) for words in (IMAGE_WORDS, LABEL_WORDS, GROUP_WORDS))
    parts = sorted(stacks.keys() & labels.keys(), key=lambda part: (part != "*", "train" not in part, part))
    for part in parts:
        group = groups.get(part) or (groups.get("*") if len(parts) == 1 else None)
        source = f"{name}, {stacks[part].lower()}"
        with _plain_arrays(name):
            truths = _labels(_whole(archive, members.pop(labels[part])), source)
            writers = _whole(archive, members.pop(group)) if group else None
            with archive.open(members.pop(stacks[part])) as file:
                shape, fortran, dtype = _header(file)
                check_stack(name, shape, truths, writers)
                yield from from_rows(source, range(len(truths)), _rows(file, shape, fortran, dtype), truths, writers)
    for array in members:
        omissions.add(f"{name}, {array}", "It is not one of a pair such as 'images' and 'labels', or 'x' and 'y'.")


def _by_part(members: dict[str, str], words: tuple[str, ...]) -> dict[str, str]:
    """The arrays whose names have one of the words, by the rest of the name: `x_val` is under `*_val`."""
    found: dict[str, str] = {}
    for word in words:
        for name in members:
            part, count = re.subn(rf"(?<![a-z]){word}(?![a-z/])", "*", name.lower(), count=1)
            if count and name not in found.values():
                found.setdefault(part, name)
    return found


def _labels(array: Array, source: str) -> Array:
    if array.ndim != 2 or array.shape[1] != 10 or array.dtype.kind not in "buif":
        return array.ravel()
    unclear = (array == array.max(axis=1, keepdims=True)).sum(axis=1) != 1
    if unclear.any():
        raise InvalidDataset(f"{source} {unclear.argmax()}: its one-hot row marks no digit, or more than one.")
    return np.asarray(array.argmax(axis=1))


def _whole(archive: zipfile.ZipFile, member: str) -> Array:
    with archive.open(member) as file:
        shape, fortran, dtype = _header(file)
        return _read(file, shape, fortran, dtype, LABEL_BYTES)


def _rows(file: IO[bytes], shape: tuple[int, ...], fortran: bool, dtype: np.dtype[Any]) -> Iterator[Array]:
    pixels.check_size(prod(shape[1:]))
    if fortran:
        yield from _read(file, shape, fortran, dtype, WHOLE_BYTES)
    else:
        yield from (_read(file, shape[1:], fortran, dtype, 8 * limits.ARRAY_VALUES) for _ in range(prod(shape[:1])))


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    if np.lib.format.read_magic(file) != (1, 0):  # later versions are only for records with very many fields
        raise ValueError("it holds records")
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject or min(shape, default=0) < 0:
        raise ValueError("it holds Python objects" if dtype.hasobject else f"the shape {shape} is impossible")
    return shape, fortran, dtype


def _read(file: IO[bytes], shape: tuple[int, ...], fortran: bool, dtype: np.dtype[Any], most: int) -> Array:
    if (size := prod(shape) * dtype.itemsize) > most:
        raise TooLarge(f"An array of shape {shape} takes {size:,} bytes; the limit is {most:,}.")
    return np.frombuffer(file.read(size), dtype).reshape(shape, order="F" if fortran else "C")


@contextmanager
def _plain_arrays(name: str) -> Iterator[None]:
    try:
        yield
    except TooLarge as error:
        raise TooLarge(f"{name}: {error}") from None
    except NumerantError:
        raise
    except Exception as error:  # bad headers, bad checksums and arrays that are cut short
        raise InvalidDataset(f"{name} cannot be read as plain arrays: {error}") from None
