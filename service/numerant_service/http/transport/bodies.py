"""Request bodies to pictures. Content decides over Content-Type, which clients often leave at a default."""

import io
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from python_multipart import create_form_parser
from python_multipart.multipart import Field, File

from numerant import limits
from numerant.arrays import Array
from numerant.errors import InvalidImage, InvalidInput, TooLarge
from numerant.inputs import batches, images, pixels
from numerant.inputs.batches import Loaded
from numerant.inputs.sources import load as load_source
from numerant.tasks import TaskKind
from numerant_service.http.transport.json_input import parse_with_pixels
from numerant_service.serving.data_plane import Content, load

_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*(\{\s*[\"'}]|\[\s*[-\[\]\d]([ -~\s]{20}|[ -~\s]*\Z))|\xff\xfe[{\[]\0")
_BASE64_FILE = re.compile(rb"\s*(data:[\w/+.;=-]+,|iVBORw0KGg|/9j/|R0lGOD|UklGR|Qk[\w+/]{6}AAAA|SUkqA|TU0AK)")


def single(body: bytes, content_type: str) -> tuple[Content, dict[str, Any]]:
    """The one image that a body holds, and the fields that came with it."""
    if content_type.startswith("multipart/"):
        files, fields = _form(body, content_type)
        if len(files) > 1:
            raise InvalidImage(f"Got {len(files)} files. Send several images to /predict/batch or /read/batch.")
        return single(files[0], "")[0] if files else _from_fields(fields), fields
    if _is_json(body, content_type):
        fields = parse_with_pixels(body)
        return _from_fields(fields), fields
    if images.is_image_file(body):
        return body, {}
    if _BASE64_FILE.match(body):
        return images.from_base64(body.decode("latin-1")), {}
    if len(body) in pixels.SIDES:
        return pixels.from_raw(body), {}
    raise InvalidImage(
        f"Got {len(body):,} bytes that are not JSON, 64 or 784 raw pixels, or a {images.FORMAT_NAMES} file."
    )


def batch(body: bytes, content_type: str, side: int, kind: TaskKind) -> tuple[Iterator[batches.Item], dict[str, Any]]:
    """The items of a batch, each decoded only when its turn comes, and the fields that came with them."""
    sources: Any
    fields: dict[str, Any] = {}
    convert: Callable[[Any], Loaded]

    def load_part(data: bytes) -> Loaded:
        return load(single(data, "")[0], kind)

    def load_text(text: object) -> Loaded:
        return load_source(images.from_base64(text), kind.draft_side)

    if content_type.startswith("multipart/"):
        (sources, fields), convert = _form(body, content_type), load_part
        if len(sources) == 1 and sources[0].startswith(b"\x93NUMPY"):
            return batch(sources[0], "", side, kind)[0], fields
    elif body.startswith(b"\x93NUMPY"):
        sources, convert = _npy(body), _load_pixels
    elif _is_json(body, content_type):
        fields = parse_with_pixels(body)
        key = _one_key(fields, "pixels", "images")
        sources, convert = fields[key], _load_pixels if key == "pixels" else load_text
        if not isinstance(sources, list | np.ndarray) or (len(sources) and isinstance(sources[0], int | float)):
            raise InvalidInput(f"'{key}' must be a list of images. Send a single image to /predict or /read.")
    elif images.is_image_file(body):
        sources, convert = [body], load_part
    elif not body or len(body) % side**2:
        raise InvalidImage(f"Got {len(body):,} bytes; raw pixels come in multiples of {side**2}, for ?side={side}.")
    else:
        sources, convert = np.frombuffer(body, np.uint8).reshape(-1, side, side), _load_pixels
    check_count(len(sources))
    return batches.attempt_each(convert, sources), fields


def check_count(count: int) -> None:
    if count > limits.BATCH_ITEMS:
        raise TooLarge(f"Got {count:,} images; the limit is {limits.BATCH_ITEMS:,} to a batch.")


def _is_json(body: bytes, content_type: str) -> bool:
    return _JSON.match(body) is not None or ("json" in content_type and not images.is_image_file(body))


def _from_fields(fields: dict[str, Any]) -> Content:
    if _one_key(fields, "pixels", "image") == "pixels":
        return pixels.from_values(fields["pixels"])
    return images.from_base64(fields["image"])


def _one_key(fields: dict[str, Any], first: str, second: str) -> str:
    has_first = fields.get(first) is not None
    if has_first == (fields.get(second) is not None):
        raise InvalidInput(f"Got the fields {str(list(fields))[:200]}; send either '{first}' or '{second}', or a file.")
    return first if has_first else second


def _load_pixels(values: Any) -> Loaded:
    return pixels.from_values(values), None


def _npy(body: bytes) -> Array:
    try:
        array: Array = np.load(io.BytesIO(body), allow_pickle=False)
    except Exception as error:  # object arrays, bad headers and impossible shapes
        raise InvalidInput(f"The .npy file cannot be read as a plain array: {error}") from None
    if array.ndim < 2 or array.shape in ((8, 8), (28, 28)):
        raise InvalidInput(f"The .npy file has the shape {array.shape}; a batch has one more axis than an image.")
    return array


def _form(body: bytes, content_type: str) -> tuple[list[bytes], dict[str, Any]]:
    files: list[bytes] = []
    fields: dict[str, Any] = {}

    def on_file(file: File) -> None:
        file.file_object.seek(0)
        files.append(file.file_object.read())
        file.close()
        check_count(len(files))

    def on_field(field: Field) -> None:
        if field.field_name in (b"file", b"files"):  # a file that was sent without a file name
            files.append(field.value or b"")
        else:
            fields[(field.field_name or b"").decode(errors="replace")] = (field.value or b"").decode(errors="replace")
        check_count(len(files) + len(fields))

    try:
        in_memory = {"MAX_MEMORY_FILE_SIZE": len(body)}
        parser = create_form_parser(
            {"Content-Type": content_type.encode("latin-1")}, on_field, on_file, config=in_memory
        )
        parser.write(body)
        parser.finalize()
        return files.copy(), fields.copy()
    except ValueError as error:
        raise InvalidInput(f"The multipart body is malformed: {error}") from None
    finally:  # the parser and its callbacks form a cycle, which would hold these until the collector came
        files.clear()
        fields.clear()
