"""A network's convolutions in 8-bit integers, which onnxruntime runs about twice as fast."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from numerant.arrays import Array, Ink


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: Ink) -> None:
        self._batches = ({"pixels": images[at : at + 50].astype(np.float32)} for at in range(0, len(images), 50))

    def get_next(self) -> dict[str, Array] | None:
        return next(self._batches, None)


def quantised(model: bytes, typical: Ink) -> onnx.GraphProto:
    """`typical` images show how large each layer's values get."""
    with tempfile.TemporaryDirectory() as folder:
        plain, folded, result = (Path(folder, f"{name}.onnx") for name in ("plain", "folded", "result"))
        plain.write_bytes(model)
        quantization.quant_pre_process(str(plain), folded, skip_symbolic_shape=True)
        quantization.quantize_static(
            folded,
            result,
            _Examples(typical),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "MaxPool"],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # 7-bit weights: with 8, sums overflow on processors that lack VNNI
        )
        return onnx.load(result).graph
