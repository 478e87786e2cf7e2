"""A small builder of ONNX graphs."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

# onnxruntime lags behind the newest opset, so both are pinned.
OPSET = 18
IR_VERSION = 9


class OnnxBuilder:
    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self._numbers = numbers or count()
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Append a node and name its result. An input that is not a name becomes a constant."""
        result = f"{operator}_{next(self._numbers)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def include(self, other: onnx.GraphProto, source: str) -> str:
        """Append a whole graph of one input and one output, and name its result."""
        other = compose.add_prefix_graph(other, f"part_{next(self._numbers)}_")
        self._nodes += [helper.make_node("Identity", [source], [other.input[0].name]), *other.node]
        self._constants += other.initializer
        return str(other.output[0].name)

    def branch(self) -> "OnnxBuilder":
        """A graph for one arm of an If, which may use this one's values."""
        return OnnxBuilder(self._numbers)

    def as_branch(self, result: str) -> onnx.GraphProto:
        return helper.make_graph(self._nodes, result, [], [_tensor(result, None)], self._constants)

    def as_model(self, input_shape: list[int | str], result: str, output_shape: list[int | str]) -> bytes:
        nodes = [*self._nodes, helper.make_node("Identity", [result], ["probabilities"])]
        inputs, outputs = [_tensor("pixels", input_shape)], [_tensor("probabilities", output_shape)]
        graph = helper.make_graph(nodes, "numerant", inputs, outputs, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"constant_{next(self._numbers)}"
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _tensor(name: str, shape: list[int | str] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
