"""Arrays of any common shape to pictures."""

from math import isqrt
from typing import Any

import cv2
import numpy as np

from numerant import limits
from numerant.arrays import Array, Picture
from numerant.errors import InvalidImage, TooLarge
from numerant.inputs.brightness import over_paper, to_bytes

SIDES = {64: 8, 784: 28}  # values in a flat array -> its side
LARGEST_VALUE = 1e30  # leaves room to subtract and scale without overflow
_SIDES_BY_SHAPE = {shape: side for count, side in SIDES.items() for shape in ((count,), (side, side))}
_BYTE, _DOUBLE = np.dtype(np.uint8), np.dtype(np.float64)
_LUMINANCE = np.array([0.299, 0.587, 0.114])


def from_values(values: Any) -> Picture:
    """A picture from nested lists, or from anything else that NumPy can read."""
    if isinstance(values, np.ndarray):
        if (side := _SIDES_BY_SHAPE.get(values.shape)) and _is_sound(values):
            return np.asarray(values).reshape(side, side)
        check_size(values.size)  # before each value grows to eight bytes
    return from_array(numeric(values))


def from_stack(stack: Array) -> Array | None:
    """What `from_values` makes of each, in one go. None unless all are sound, and 8x8 or 28x28."""
    side = _SIDES_BY_SHAPE.get(stack.shape[1:])
    if (
        side
        and 0 < stack.size <= limits.ARRAY_VALUES
        and stack.dtype.kind in "buif"
        and _is_sound(stack := numeric(stack))
    ):
        return stack.reshape(-1, side, side)
    return None


def check_size(count: int) -> None:
    if count > limits.ARRAY_VALUES:
        raise TooLarge(f"Got {count:,} values; the limit is {limits.ARRAY_VALUES:,}. Send an image file.")


def numeric(values: Any) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidImage("The rows differ in length; every row needs the same number of values.") from None
    if array.dtype.kind not in "buif":
        raise InvalidImage("The pixels hold text, null or other things that are not numbers.")
    return array if array.dtype == np.uint8 else array.astype(np.float64, copy=False)


def from_raw(data: bytes) -> Picture:
    return _fold(np.frombuffer(data, np.uint8))


def from_array(array: Array) -> Picture:
    """A picture from a uint8 or float64 array: flat, nested, with colours or with spare axes."""
    check_size(array.size)
    if array.size and not _is_sound(array):
        raise InvalidImage("The pixels hold NaN, infinity or a huge value; each must be a finite number.")
    array = array.squeeze()
    if array.ndim < 2 or array.size == 0:
        array = _fold(array)
    if array.ndim == 2:
        rows, columns = array.shape
        if _is_batch(array):
            raise InvalidImage(f"Got {rows} rows of {columns} values. Send several images to /predict/batch.")
        return array
    if array.ndim == 3 and array.shape[2] in (3, 4):
        return _from_colours(array)
    if array.ndim == 3 and array.shape[0] == 3 and (array == array[0]).all():  # or it could be three images
        return np.asarray(array[0])
    raise InvalidImage(
        f"Got an array of shape {array.shape}; an image is (height, width), or has 3 or 4 colour values "
        "a pixel. Send several images to /predict/batch."
    )


def _is_sound(array: Array) -> bool:
    """Whether it holds bytes, or doubles that are all finite."""
    dtype = array.dtype
    return dtype == _BYTE or (dtype == _DOUBLE and cv2.norm(array.ravel(), cv2.NORM_L1) < LARGEST_VALUE)


def _is_batch(array: Array) -> bool:
    """Whether each row is a flattened digit. A number can be 64 or 784 pixels wide too, so the shape cannot say."""
    rows, columns = array.shape
    if columns not in SIDES or rows == columns or (columns == 64 and 32 <= rows <= 128):
        return False
    if rows < 8:  # too low to hold writing
        return True
    sample, side = array[:: 1 + rows // 256].astype(np.float64), SIDES[columns]
    # In a flattened digit, one side further along is the pixel below, and half a side further is the margin.
    below, margin = (np.abs(sample[:, step:] - sample[:, :-step]).mean() for step in (side, side // 2))
    inked = np.ptp(sample, axis=1) > np.ptp(sample) / 4
    return bool(below < 0.75 * margin and inked.mean() > 0.8)


def _fold(flat: Array) -> Array:
    count = flat.size
    if side := SIDES.get(count):
        return flat.reshape(side, side)
    if count - 1 in SIDES:
        raise InvalidImage(f"Got {count} values, one more than {count - 1}: is a label column among them?")
    side = isqrt(count // 4)
    if count and count == 4 * side * side and _looks_like_rgba(flat.reshape(-1, 4)):
        return flat.reshape(side, side, 4)
    raise InvalidImage(
        f"Got {count} values; a flat array needs 64 or 784, or a square canvas's RGBA values. "
        "For any other size, nest the rows."
    )


def _looks_like_rgba(pixels: Array) -> bool:
    """A flat grey 56x56 image also has 3,136 values, but its four interleaved columns look alike."""
    opaque = np.ptp(pixels[:, 3]) == 0
    grey = np.array_equal(pixels[:, 0], pixels[:, 1]) and np.array_equal(pixels[:, 0], pixels[:, 2])
    solid = pixels[pixels[:, 3] > pixels[:, 3].max() / 2, :3]
    one_colour = len(solid) > 0 and np.ptp(solid, axis=0).max() <= np.ptp(pixels) / 8
    return bool(opaque or grey or one_colour or len(pixels) == 784)


def _from_colours(array: Array) -> Picture:
    grey: Picture = array[..., :3] @ _LUMINANCE
    if array.shape[2] == 3 or np.ptp(array[..., 3]) == 0:
        return grey
    full = 1 if array.max() <= 1 else 255
    return over_paper(cv2.convertScaleAbs(grey, alpha=255 / full), to_bytes(np.array(array[..., 3])))
