"""An ONNX file, ready to run."""

import numpy as np
import onnxruntime

from numerant.arrays import Ink, Probabilities

PIXELS_TOGETHER = 128 * 28 * 28  # bounds the memory of one inference call


class Session:
    """It runs on one thread, which cannot spin while idle. More cores are for more processes."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # a plan is kept for every input shape, and ours vary
        options.enable_cpu_mem_arena = False  # it would keep its peak for good, and is no faster here
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])

    def __call__(self, images: Ink) -> Probabilities:
        if len(images) > 1 and (images.size > PIXELS_TOGETHER or len(images) > 128):
            step = min(128, max(1, PIXELS_TOGETHER // images[0].size))
            return np.concatenate([self(images[start : start + step]) for start in range(0, len(images), step)])
        result: Probabilities = self._session.run(["probabilities"], {"pixels": images.astype(np.float32)})[0]
        return result
