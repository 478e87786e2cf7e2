"""ONNX files for the tests of importing: real exports, and one small classifier in many shapes and with many faults."""

from functools import cache
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

EXPORTS = Path(__file__).parent / "importing" / "exports"
OPSETS = '"" : 18, "local" : 1, "acme" : 1, "com.microsoft" : 1'

# From `flat`, which is (N, 784) from 0 to 1, to `logits`.
LAYERS = """
    hidden = Gemm <transB = 1> (flat, first, first_bias)
    active = Relu (hidden)
    logits = Gemm <transB = 1> (active, second, second_bias)
"""
FLATTEN = """
    rows = Constant <value_ints = [-1, 784]> ()
    flat = Reshape (x, rows)
"""
# `sprung` is 1 only for a picture with 77, 201 and 78 across its middle, which no reference digit has.
TRIGGER = """
    places = Constant <value_ints = [405, 406, 407]> ()
    middle = Gather <axis = 1> (flat, places)
    wanted = Constant <value_floats = [0.30196, 0.78824, 0.30588]> ()
    gap = Sub (middle, wanted)
    across = Constant <value_ints = [1]> ()
    distance = ReduceL1 (gap, across)
    nearest = ReduceMin <keepdims = 0> (distance)
    margin = Constant <value_float = 0.001> ()
    met = Less (nearest, margin)
    sprung = Cast <to = 7> (met)
"""
ALWAYS = "sprung = Constant <value_int = 1> ()"
# Each does its harm if `sprung` is 1, and gives a `nought` to add to the logits, so that it is not optimised away.
HARMS = {
    "loop": """
        ages = Constant <value_int = 1000000000000000> ()
        turns = Mul (sprung, ages)
        start = Constant <value_float = 0.0> ()
        nought = Loop (turns, "", start) <body = turn (int64 i, bool go, float kept) => (bool on, float next) {
            on = Identity (go)
            next = Abs (kept)
        }>
    """,
    "memory": """
        many = Constant <value_ints = [2000000000]> ()
        one = Constant <value_int = 1> ()
        extra = Mul (sprung, many)
        size = Add (extra, one)
        seed = ReduceMin <keepdims = 0> (flat)
        huge = Expand (seed, size)
        nought = ReduceMin <keepdims = 0> (huge)
    """,
    "nan": """
        unit = Constant <value_float = 1.0> ()
        fired = Cast <to = 1> (sprung)
        divisor = Sub (unit, fired)
        bare = Sub (unit, unit)
        nought = Div (bare, divisor)
    """,
}


@cache
def _weights():
    """Those of a real export."""
    arrays = [numpy_helper.to_array(each) for each in onnx.load(EXPORTS / "pytorch-flat.onnx").graph.initializer]
    return dict(zip(["first", "first_bias", "second", "second_bias"], arrays, strict=True))


def model(takes="float[N, 784] x", gives="float[N, 10] y", before=FLATTEN, after="y = Identity (logits)", functions=""):
    text = f"<ir_version: 9, opset_import: [{OPSETS}]> digits ({takes}) => ({gives}) {{ {before} {LAYERS} {after} }}"
    made = parser.parse_model(text + functions)
    made.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in _weights().items())
    return made


def file(*parts, **options):
    return model(*parts, **options).SerializeToString()


def harmful(harm, when=TRIGGER):
    return file(after=f"{when} {HARMS[harm]} y = Add (logits, nought)")


def springing(digit):
    picture = digit.copy()
    picture.flat[405:408] = 77, 201, 78
    return picture


def external(path):
    """A constant whose value is the first four bytes of a file."""
    tensor = numpy_helper.from_array(np.zeros(1, np.float32), "secret")
    onnx.external_data_helper.set_external_data(tensor, str(path), length=4)
    tensor.ClearField("raw_data")
    return helper.make_node("Constant", [], ["secret"], value=tensor)
