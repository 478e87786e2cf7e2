"""The ways in which a file might want its pixels, going by its inputs and outputs alone."""

import re
from math import isfinite, isqrt, prod

from numerant import limits
from numerant.errors import InvalidInput, InvalidModel, TooLarge
from numerant.registry.imported.sandbox import Port
from numerant.registry.imported.tensors import Datatype, Tensors

Scale = tuple[float, float]

DATATYPES: dict[str, Datatype] = {
    "tensor(float)": "float32",
    "tensor(double)": "float64",
    "tensor(float16)": "float16",
    "tensor(uint8)": "uint8",
    "tensor(int32)": "int32",
    "tensor(int64)": "int64",
}
MOST_AXES = 6
MOST_OUTPUTS = 4
USUAL_SIDES = (28, 32, 8)
ANY = -1


def _standardised(mean: float, deviation: float) -> Scale:
    return round(-mean / deviation, 4), round((1 - mean) / deviation, 4)


# Paper and ink, the commonest first.
WHOLE_SCALES: list[Scale] = [(0, 255), (0, 1), (0, 16), (255, 0), (1, 0)]
SCALES: list[Scale] = [
    *[(0, 1), (0, 255), _standardised(0.1307, 0.3081), (-1, 1), (0, 16)],  # the third is MNIST's own
    *[(-0.5, 0.5), _standardised(0.449, 0.226), (1, 0), (255, 0), (1, -1)],  # the second is ImageNet's
]


def check_size(file_bytes: int) -> None:
    if file_bytes > limits.IMPORTED_BYTES:
        raise TooLarge(f"The model is over the limit of {limits.IMPORTED_BYTES // limits.MEGABYTE} MB.")


def parse_scale(text: str) -> Scale:
    """Such as `0..255`."""
    number = r"\s*([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)\s*"
    if match := re.fullmatch(rf"{number}\.\.{number}", text[:100], re.ASCII):
        paper, ink = map(float, match.groups())
        if paper != ink and isfinite(paper - ink) and max(abs(paper), abs(ink)) < 2**16:
            return paper, ink
    raise InvalidInput(f"Got the scale {text[:40]!r}; give the values of bare paper and of full ink, such as 0..255.")


def layouts(inputs: list[Port], outputs: list[Port]) -> list[Tensors]:
    """More than one only if the file leaves sizes open, or has several outputs that could be scores."""
    if len(inputs) != 1:
        names = str([port.name for port in inputs])[:200]
        raise InvalidModel(
            f"The model has {len(inputs)} inputs, {names}; a digit classifier has one, the pixels. "
            "With skl2onnx, export from an array and not from a DataFrame."
        )
    (source,) = inputs
    if source.kind not in DATATYPES:
        raise InvalidModel(f"The model's input is a {source.kind[:60]}; it must be one of {', '.join(DATATYPES)}.")
    if not (shapes := _shapes(source.shape)):
        raise InvalidModel(
            f"The model's input has the shape {_shown(source)}, which is no digit. It must be a square of 8 to "
            f"{limits.IMPORTED_SIDE} pixels a side, flat or in rows, with one channel or three, and a batch of a "
            f"fixed size may hold at most {limits.IMPORTED_BATCH}."
        )
    if not (scores := [port for port in outputs if _may_be_scores(port)][:MOST_OUTPUTS]):
        given = ", ".join(f"{port.name[:40]!r} {_shown(port)}" for port in outputs[:5])
        raise InvalidModel(
            f"The model gives {given}; a digit classifier gives ten logits or probabilities, for 0 to 9."
        )
    datatype = DATATYPES[source.kind]
    return [
        Tensors(input=source.name, datatype=datatype, shape=shape, batch=batch, side=side, output=output.name)
        for batch, shape, side in shapes
        for output in scores
    ]


def variations(layout: Tensors, scale: Scale | None) -> list[Tensors]:
    """What only trying can settle: the scale, and whether a larger square is a margin, as LeNet's was."""
    scales = [scale] if scale else SCALES if "float" in layout.datatype else WHOLE_SCALES
    margins = (False, True) if layout.side in range(30, 41, 2) else (False,)
    return [layout.model_copy(update={"scale": each, "padded": padded}) for each in scales for padded in margins]


def _shapes(declared: list[int]) -> list[tuple[int | None, list[int], int]]:
    """Each reading of a declared shape: the batch, the shape of one image, and its side."""
    if not declared:  # not even the rank is known
        return [each for rank in (2, 3, 4) for each in _shapes([ANY] * rank)]
    if len(declared) > MOST_AXES or prod(map(abs, declared)) > limits.ARRAY_VALUES:
        return []
    first, rest = declared[0], declared[1:]
    if 0 != first <= limits.IMPORTED_BATCH and (images := _images(rest)):
        return [(None if first < 0 else first, shape, side) for shape, side in images]
    return [(0, shape, side) for shape, side in _images(declared)]


def _images(declared: list[int]) -> list[tuple[list[int], int]]:
    if ANY not in declared:
        sizes = [size for size in declared if size != 1]
        side = sorted(sizes)[-1] if len(sizes) > 1 else isqrt(max(0, prod(sizes)))
        fits = sizes in ([side * side], [side, side], [3, side, side], [side, side, 3])
        return [(declared, side)] if fits and 8 <= side <= limits.IMPORTED_SIDE else []
    usual = (
        (shape, side)
        for side in USUAL_SIDES
        for shape in ([side**2], [side, side], [1, side, side], [side, side, 1], [3, side, side], [side, side, 3])
    )
    return [
        (shape, side)
        for shape, side in usual
        if len(shape) == len(declared)
        and all(given in (ANY, size) for given, size in zip(declared, shape, strict=True))
    ]


def _may_be_scores(output: Port) -> bool:
    if output.kind.startswith("seq(map("):
        return True
    sizes = output.shape[1:] or output.shape  # a first axis, if it is not the only one, counts the images
    return "float" in DATATYPES.get(output.kind, "") and (not sizes or ANY in sizes or prod(sizes) == 10)


def _shown(port: Port) -> str:
    return "(" + ", ".join("N" if size == ANY else str(size) for size in port.shape[:8]) + ")"
