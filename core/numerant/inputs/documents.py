"""Images, PDFs, TIFFs, zips and folders, as pages that are decoded one at a time and in any order."""

import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, Self

import cv2

from numerant import limits
from numerant.arrays import Picture, Size
from numerant.errors import InvalidImage, InvalidInput, NumerantError, TooLarge
from numerant.inputs import frames, images, pdf, sources
from numerant.inputs.archives import PathLike

DRAFT_SIDE = 1600
SUFFIXES = images.SUFFIXES | {".pdf", ".zip"}
NESTED_ZIPS = 2
_TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")


class Page(NamedTuple):
    picture: Picture  # uint8 and upright, and perhaps smaller than the original
    size: Size  # of the original, in whose pixels every box is given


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
        self._scratch = tempfile.TemporaryDirectory(prefix="numerant-pages-")
        self._copies = self._copied_bytes = 0
        try:
            for each in files:
                name, file = each if isinstance(each, tuple) else (str(each), each)
                self._add(name, self._copy(file) if hasattr(file, "read") else Path(file))  # type: ignore[arg-type]
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: Any) -> Any:
        return self._entries[index]

    def close(self) -> None:
        self._scratch.cleanup()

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
                self._add_zip(name, path, depth)
            else:
                self._append(name, path, count_pages(path))
        except InvalidImage as error:
            self._append(name, None, 1, str(error))
        except OSError as error:
            self._append(name, None, 1, f"It cannot be read: {error.strerror}.")

    def _add_zip(self, name: str, path: Path, depth: int) -> None:
        if depth >= NESTED_ZIPS:
            raise InvalidImage(f"It is a zip inside {NESTED_ZIPS} others. Unpack it first.")
        try:
            archive = zipfile.ZipFile(path)
        except Exception as error:  # zipfile raises anything from struct.error to NotImplementedError
            raise InvalidImage(f"The zip is damaged: {error}.") from None
        with archive:
            named = ((_name_of(member), member) for member in archive.infolist() if not member.is_dir())
            members = [(inner, member) for inner, member in named if self._wanted(f"{name}/{inner}", inner)]
            if not members:
                raise InvalidImage("The zip holds no images or PDFs.")
            for inner, member in sorted(members, key=lambda each: _in_order(each[0])):
                self._check_bytes(member.file_size)
                try:
                    with archive.open(member) as file:
                        copy = self._copy(file)
                except Exception as error:
                    reason = "it is encrypted" if member.flag_bits & 1 else error
                    self._append(f"{name}/{inner}", None, 1, f"It cannot be unpacked: {reason}.")
                else:
                    self._add(f"{name}/{inner}", copy, depth + 1)

    def _wanted(self, whole: str, inner: str, is_folder: bool = False) -> bool:
        if any(part.startswith((".", "__MACOSX")) and part != ".." for part in PurePath(inner).parts):
            return False
        if not (wanted := is_folder or PurePath(inner).suffix.lower() in SUFFIXES):
            self.left_out.append(whole)
        return wanted

    def _copy(self, file: IO[bytes]) -> Path:
        self._copies += 1
        path = Path(self._scratch.name, str(self._copies))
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
                return _page(*images.decode_opened(images.open_first_frame(patched), b"", DRAFT_SIDE))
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


def _page(picture: Picture, size: Size) -> Page:
    picture = images.to_bytes(picture)
    if (zoom := min(sqrt(limits.PAGE_PIXELS / picture.size), 30_000 / max(picture.shape))) < 1:
        shape = [max(1, int(side * zoom)) for side in picture.shape[::-1]]
        picture = cv2.resize(picture, shape, interpolation=cv2.INTER_AREA)
    return Page(picture, size)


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


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without the flag that says so."""
    name = member.filename.replace("\\", "/")
    try:
        return name if member.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _in_order(name: str) -> list[Any]:
    """So that page2 comes before page10."""
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if at % 2 else part
        for at, part in enumerate(re.split(r"([0-9]+)", name.casefold()))
    ]
