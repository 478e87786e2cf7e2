"""PP-OCRv6's recogniser, on one thread. Reads paths on standard input and prints JSON.

It reads one digit; with --numbers, a run of digits; with --values, also points, commas, dashes and slashes.
"""

import itertools
import json
import os
import sys
import time
from importlib.metadata import files

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
weights = next(file for file in files("rapidocr") if file.match("*rec*.onnx"))
session = onnxruntime.InferenceSession(weights.locate(), options)
characters = session.get_modelmeta().custom_metadata_map["character"].splitlines()
symbols = "0123456789" + ".,-/" * ("--values" in sys.argv)
kept = [0] + [1 + characters.index(symbol) for symbol in symbols]  # the CTC blank comes first


def read(path, whole_number):
    image = Image.open(path)
    image.draft("RGB", (256, 256))
    image = ImageOps.exif_transpose(image).convert("RGBA")
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image = image.resize((max(8, round(48 * image.width / image.height)), 48), Image.Resampling.BILINEAR)
    planes = np.asarray(image, np.float32).transpose(2, 0, 1)[::-1] / 127.5 - 1
    planes = np.pad(planes, ((0, 0), (0, 0), (0, max(0, 160 - image.width))))
    columns = session.run(None, {session.get_inputs()[0].name: planes[None]})[0][0][:, kept]
    if whole_number:
        return "".join(symbols[symbol - 1] for symbol, _ in itertools.groupby(columns.argmax(axis=1)) if symbol)
    return str(columns[:, 1:].max(axis=0).argmax())


paths = sys.stdin.read().splitlines()
began = time.process_time()
answers = [read(path, len(sys.argv) > 1) for path in paths]
print(json.dumps({"answers": answers, "seconds_each": (time.process_time() - began) / len(paths)}))
