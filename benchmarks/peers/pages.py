"""What a capable user would run on whole pages, on one thread. Prints JSON.

pages.py form FOLDER    SIFT and a homography onto form.json's sheet, then PP-OCRv6's recogniser on each box
pages.py table FOLDER   PP-OCRv6 on the whole page; a number counts as right wherever it is found
"""

import csv
import json
import os
import re
import sys
import time
from collections import Counter, defaultdict
from importlib.metadata import files
from itertools import pairwise
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import onnxruntime
from PIL import Image, ImageOps

WORKING_SIDE = 1400
SYMBOLS = "0123456789X"


def upright(path):
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))


def value(text):
    try:
        return float(text.replace(",", ".").replace("·", ".").lstrip("X").rstrip("°%"))
    except ValueError:
        return text


def recogniser():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    weights = next(file for file in files("rapidocr") if file.match("*rec*.onnx"))
    session = onnxruntime.InferenceSession(weights.locate(), options)
    characters = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    kept = [1 + characters.index(symbol) for symbol in SYMBOLS]  # the CTC blank comes first

    def symbol(image):
        image = image.resize((max(8, round(48 * image.width / image.height)), 48), Image.Resampling.BILINEAR)
        planes = np.asarray(image, np.float32).transpose(2, 0, 1)[::-1] / 127.5 - 1
        planes = np.pad(planes, ((0, 0), (0, 0), (0, max(0, 160 - image.width))))
        return SYMBOLS[session.run(None, {session.get_inputs()[0].name: planes[None]})[0][0][:, kept].max(0).argmax()]

    return symbol


def form_errors(folder, truth):
    form, sift, symbol = json.loads((folder / "form.json").read_text()), cv2.SIFT_create(3000), recogniser()

    def features(page):
        zoom = WORKING_SIDE / max(page.shape)
        grey = cv2.resize(cv2.cvtColor(page, cv2.COLOR_RGB2GRAY), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        points, descriptors = sift.detectAndCompute(cv2.createCLAHE(2, (4, 4)).apply(grey), None)
        return np.float32([point.pt for point in points]) / zoom, descriptors

    reference = upright(folder / form["sheet"])
    targets, wanted = features(reference)
    for file, labels in truth.items():
        points, descriptors = features(page := upright(folder / file))
        matches = cv2.BFMatcher().knnMatch(descriptors, wanted, k=2)
        pairs = np.array([(a.queryIdx, a.trainIdx) for a, b in matches if a.distance < 0.8 * b.distance])
        matrix = None
        if len(pairs) > 8:
            matrix = cv2.findHomography(points[pairs[:, 0]], targets[pairs[:, 1]], cv2.USAC_MAGSAC, 5)[0]
        if matrix is None:
            yield len(labels)
            continue
        size = reference.shape[1::-1]
        page = Image.fromarray(cv2.warpPerspective(page, matrix, size, flags=cv2.INTER_CUBIC, borderValue=(255,) * 3))
        for field in form["fields"]:  # one box at a time, inside its rules, reads better than the whole row
            left, top, right, bottom = field["box"]
            edges, inset = np.linspace(left, right, field["cells"] + 1), 0.08 * (right - left) / field["cells"]
            crops = (page.crop((a + inset, top + inset, b - inset, bottom - inset)) for a, b in pairwise(edges))
            yield value("".join(map(symbol, crops))) != value(labels[field["name"]])


def table_errors(folder, truth):
    from rapidocr import RapidOCR

    threads = "EngineConfig.onnxruntime.intra_op_num_threads"
    engine = RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False, threads: 1})
    for file, labels in truth.items():
        words = " ".join(engine(np.ascontiguousarray(upright(folder / file)[..., ::-1])).txts or ())
        yield (Counter(map(value, labels.values())) - Counter(map(value, re.findall(r"-?\d*[.,·]?\d+", words)))).total()


cv2.setNumThreads(1)
folder, truth = Path(sys.argv[2]), defaultdict(dict)
for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
    if row["label"] not in ("", "?"):
        truth[row["file"]][row["field"]] = row["label"]
began = time.process_time()
errors = sum({"form": form_errors, "table": table_errors}[sys.argv[1]](folder, truth))
seconds = (time.process_time() - began) / len(truth)
print(json.dumps({"errors": errors, "written": sum(map(len, truth.values())), "seconds_each": seconds}))
