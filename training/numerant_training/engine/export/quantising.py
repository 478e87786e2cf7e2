"""A network's convolutions in 8-bit integers, which onnxruntime runs about twice as fast."""

import io
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from numerant.arrays import Array, Ink

CALIBRATION_IMAGES = 100
KEPT_PERCENTILE = 99.99  # a few outlying activations would coarsen all the others


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: Ink) -> None:
        some = images[:: -(-len(images) // CALIBRATION_IMAGES)]
        self._batches = iter([{"pixels": some.astype(np.float32)}])

    def get_next(self) -> dict[str, Array] | None:
        return next(self._batches, None)


def quantised(model: bytes, typical: Ink) -> onnx.GraphProto:
    """`typical` images show how large each layer's values get."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):  # the calibrator prints
        plain, folded, result = (Path(folder, f"{name}.onnx") for name in ("plain", "folded", "result"))
        plain.write_bytes(model)
        quantization.quant_pre_process(str(plain), folded, skip_symbolic_shape=True)
        prepared = onnx.load(folded)
        # The first convolution has few weights, so it loses most by rounding and gains no speed.
        first = next(node for node in prepared.graph.node if node.op_type == "Conv")
        first.name = "first"
        quantization.quantize_static(
            prepared,
            result,
            _Examples(typical),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "MaxPool"],
            nodes_to_exclude=[first.name],
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={"CalibPercentile": KEPT_PERCENTILE, "CalibTensorRangeSymmetric": False},
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # 7-bit weights: with 8, sums overflow on processors that lack VNNI
        )
        return onnx.load(result).graph
