"""Images, PDFs, TIFFs, zips and folders, as pages that are decoded one at a time and in any order."""

import io
import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, Self

import cv2

from numerant import limits
from numerant.arrays import Picture, Size
from numerant.errors import InvalidImage, InvalidInput, NumerantError, TooLarge
from numerant.inputs import frames, images, pdf, sources, zips
from numerant.inputs.archives import PathLike
from numerant.scratch import Scratch

DRAFT_SIDE = 1600
SUFFIXES = images.SUFFIXES | {".pdf", ".zip"}
NESTED_ZIPS = 2
_TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")


class Page(NamedTuple):
    picture: Picture  # uint8 and upright, and perhaps smaller than the original
    size: Size  # of the original, in whose pixels every box is given; a fax's are first made square


class PageEntry(NamedTuple):
    """A page that has not been decoded yet. It can be sent to another process."""

    file: str  # as a person would name it: "scans.zip/monday/3.jpg"
    number: int  # within that file, from 1
    path: Path | None  # an image, a PDF or a TIFF; never a zip
    error: str | None = None  # why the file has no pages

    def load(self) -> Page:
        if self.path is None:
            raise InvalidImage(self.error)
        return load_page(self.path, self.number)


class Documents(Sequence[PageEntry]):
    """The pages of some files and folders, in order. Close it to delete what was unpacked from zips.

    Each file is a path, or a name and a path or an open file. A file that cannot be opened is one entry, with an
    `error`. Only going past a limit on the whole raises one. In folders and zips, hidden files are passed over, and
    those not named as images, PDFs or zips are listed in `left_out`.
    """

    def __init__(self, files: Iterable[PathLike | tuple[str, PathLike | IO[bytes]]]) -> None:
        self.left_out: list[str] = []
        self._entries: list[PageEntry] = []
        self._scratch = Scratch()
        self._zips = zips.ZipOpener(limits.ZIP_ENTRIES)
        self._copies = self._copied_bytes = 0
        try:
            for each in files:
                name, file = (
                    (each[0][-limits.NAME_CHARACTERS :], each[1]) if isinstance(each, tuple) else (str(each), each)
                )
                self._add(name, self._copy(file) if hasattr(file, "read") else Path(file))  # type: ignore[arg-type]
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: Any) -> Any:
        return self._entries[index]

    def close(self) -> None:
        self._scratch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _add(self, name: str, path: Path, depth: int = 0, above: tuple[Path, ...] = ()) -> None:
        try:
            if path.is_dir():
                for inner in sorted(path.iterdir(), key=lambda each: _in_order(each.name)):
                    whole = f"{name.rstrip('/')}/{inner.name}"
                    if inner.resolve() not in (*above, path.resolve()) and self._wanted(
                        whole, inner.name, inner.is_dir()
                    ):
                        self._add(whole, inner, depth, (*above, path.resolve()))
            elif path.exists() and not path.is_file():
                raise InvalidImage("It is not an ordinary file.")
            elif _head(path).startswith(b"PK"):
                with path.open("rb") as file:
                    self._add_zip(name, file, depth)
            else:
                self._append(name, path, count_pages(path))
        except InvalidImage as error:
            self._append(name, None, 1, str(error))
        except OSError as error:
            self._append(name, None, 1, f"It cannot be read: {error.strerror}.")

    def _add_zip(self, name: str, file: IO[bytes], depth: int) -> None:
        if depth >= NESTED_ZIPS:
            raise InvalidImage(f"It is a zip inside {NESTED_ZIPS} others. Unpack it first.")
        try:
            archive = self._zips.open(file)
        except TooLarge:
            raise
        except Exception as error:  # zipfile raises anything from struct.error to NotImplementedError
            raise InvalidImage(f"The zip is damaged: {error}.") from None
        members = [
            (whole, member)
            for inner, member in zips.named_files(archive)
            if self._wanted(whole := f"{name}/{inner[-limits.NAME_CHARACTERS :]}", inner)
        ]
        if not members:
            raise InvalidImage("The zip holds no images or PDFs.")
        for whole, member in sorted(members, key=lambda each: _in_order(each[0].removeprefix(name))):
            self._check_bytes(member.file_size)
            try:
                copy = self._unpack(archive, member)
            except Exception as error:
                reason = "it is encrypted" if member.flag_bits & 1 else str(error)[: limits.NAME_CHARACTERS]
                self._append(whole, None, 1, f"It cannot be unpacked: {reason}.")
            else:
                self._add(whole, copy, depth + 1)

    def _unpack(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Path:
        if member.compress_type not in zips.SAFE_COMPRESSIONS:
            raise InvalidImage("its compression is unusual. Zip it again with the default, deflate")
        with archive.open(member) as file:
            return self._copy(file)

    def _wanted(self, whole: str, inner: str, is_folder: bool = False) -> bool:
        if any(part.startswith((".", "__MACOSX")) and part != ".." for part in PurePath(inner).parts):
            return False
        if not (wanted := is_folder or PurePath(inner).suffix.lower() in SUFFIXES):
            self.left_out.append(whole)
        return wanted

    def _copy(self, file: IO[bytes]) -> Path:
        self._copies += 1
        path = self._scratch.path / str(self._copies)
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        return path

    def _check_bytes(self, more: int) -> None:
        """zipfile gives no more than a member's stated size."""
        self._copied_bytes += more
        if self._copied_bytes > limits.UNPACKED_BYTES:
            raise TooLarge(f"The zips unpack to over {limits.UNPACKED_BYTES // limits.MEGABYTE:,} MB, the limit.")

    def _append(self, name: str, path: Path | None, pages: int, error: str | None = None) -> None:
        if len(self._entries) + pages > limits.PAGES:
            raise TooLarge(f"There are over {limits.PAGES:,} pages, the limit. Send them in parts.")
        name = name.encode(errors="replace").decode()  # a name on disk may be any bytes
        self._entries += [PageEntry(name, number, path, error) for number in range(1, pages + 1)]


def count_pages(file: Path | bytes) -> int:
    """Of an image, a PDF or a TIFF. An image's faults show only when it is loaded."""
    head = _head(file)
    try:
        count = pdf.count_pages(file) if _is_pdf(head) else len(_tiff_pages(file)) if _TIFF.match(head) else 1
    except TooLarge as error:
        raise InvalidImage(str(error)) from None
    if not count:
        raise InvalidImage("The file has no pages.")
    return count


def load_page(file: Path | bytes, number: int = 1) -> Page:
    """One page, from 1, of an image, a PDF or a TIFF. A bad one raises InvalidImage or TooLarge."""
    try:
        head = _head(file)
        if _is_pdf(head):
            picture = pdf.render(file, number)
            return _page(picture, (picture.shape[1], picture.shape[0]))
        if _TIFF.match(head):
            if not (header := _tiff_pages(file, number)[number - 1 :]):
                raise InvalidImage(f"The TIFF file has no page {number}.")
            with frames.WithHeader(_opened(file, buffering=0), header[0]) as patched:
                image = images.open_first_frame(patched)
                stretch = frames.stretch_to_square(image)
                return _page(*images.decode_opened(image, b"", DRAFT_SIDE), stretch)
        if isinstance(file, Path) and file.stat().st_size > limits.DECODING_BYTES // 2:
            raise TooLarge(f"The image file is over {limits.DECODING_BYTES // 2 // limits.MEGABYTE} MB, the limit.")
        return _page(*images.decode(file if isinstance(file, bytes) else file.read_bytes(), DRAFT_SIDE))
    except OSError as error:
        raise InvalidImage(f"It cannot be read: {error.strerror}.") from None


def single_page(source: Any) -> Page:
    """From whatever `Classifier.read` takes, or a PDF of one page."""
    if (data := sources.file_bytes(source)) is None:
        return _page(*sources.load(source))
    if (count := count_pages(data)) > 1:
        raise InvalidInput(f"The file has {count:,} pages. Send one, or use /stacks or `numerant extract`.")
    return load_page(data)


def loadable(entries: Iterable[PageEntry]) -> Iterator[tuple[str, Page]]:
    """Each page with its file's name. A bad one raises an error that names it."""
    for entry in entries:
        try:
            yield entry.file, entry.load()
        except NumerantError as error:
            raise type(error)(f"{entry.file}, page {entry.number}: {error}") from None


def _page(picture: Picture, size: Size, stretch: tuple[float, float] = (1, 1)) -> Page:
    picture = images.to_bytes(picture)
    width, height = picture.shape[1] * stretch[0], picture.shape[0] * stretch[1]
    zoom = min(1, sqrt(limits.PAGE_PIXELS / (width * height)), 30_000 / max(width, height))
    if zoom < 1 or stretch != (1, 1):
        shape = [max(1, int(side * zoom)) for side in (width, height)]
        picture = cv2.resize(picture, shape, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    return Page(picture, (int(size[0] * stretch[0]), int(size[1] * stretch[1])))


def _opened(file: Path | bytes, buffering: int = -1) -> IO[bytes]:
    return io.BytesIO(file) if isinstance(file, bytes) else file.open("rb", buffering)


def _head(file: Path | bytes) -> bytes:
    with _opened(file) as opened:
        return opened.read(1024)


def _is_pdf(head: bytes) -> bool:
    """Readers allow other bytes before the signature."""
    return head.startswith(frames.PDF) or (frames.PDF in head and not images.is_image_file(head))


def _tiff_pages(file: Path | bytes, most: int = limits.PAGES + 1) -> list[bytes]:
    with _opened(file) as opened:
        return frames.tiff_pages(opened, most)


def _in_order(path: str) -> list[Any]:
    """As a file manager lists them: `Scan.png`, `Scan 2.png`, `Scan 10.png`."""
    return [list(map(_with_numbers, posixpath.splitext(name))) for name in path.casefold().split("/")]


def _with_numbers(text: str) -> list[Any]:
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if at % 2 else part
        for at, part in enumerate(re.split(r"([0-9]+)", text))
    ]
