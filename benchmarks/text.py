"""The text model on real cells of the development pages, beside Tesseract. text_cells.csv is model-labelled."""

import csv
import os
import re
import resource
import subprocess
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.rig import HERE, judge, labelled_files, row, table
from numerant.inputs.documents import load_page
from numerant.pages.cutting import Cut, cut
from numerant.pages.geometry import corners_of
from numerant.pages.lettering import choose, read_texts
from numerant.pages.models import PageModels
from numerant.pages.tesseract import prepared, with_tesseract
from numerant.registry.storage import Storage
from numerant.registry.versions import Registry
from numerant.settings import TEXT_MODEL, Settings
from numerant.tasks.base import FOREIGN

NUMBER_SETS = ("clinic-cells", "weather-cells", "exam-cells")
NUMBERS_PER_SET = 500
# The best of twelve settings on these same cells. It needs Debian's tesseract-ocr and tesseract-ocr-spa.
TESSERACT = ("-l", "spa+eng", "--psm", "6")


def run(home: Path) -> None:
    cv2.setNumThreads(1)
    registry = Registry(Storage(Settings(home=home)))
    registry.install_shipped()
    models = PageModels(registry.load("numbers"), registry.load)
    threshold, cells = models.named(TEXT_MODEL).card.threshold, labelled_cells()

    def is_sure(text: str, odds: float) -> bool:
        return odds >= threshold and FOREIGN not in text

    table("Cells", "Count", "Reader", "Wrong", "Wrong symbols", "Sure", "Wrong and sure", "ms a cell")
    for kind in ("print", "code"):
        cuts, labels = zip(*cells[kind], strict=True)
        began = time.process_time()
        readings = read_texts(models, cuts)
        seconds, best = time.process_time() - began, [next(iter(each.items())) for each in readings]
        slips, sure = _slips(labels, [text for text, _ in best]), np.array([is_sure(*each) for each in best])
        counts = np.count_nonzero(slips), slips.sum(), sure.sum(), np.count_nonzero(slips[sure])
        row(kind, len(cuts), "`text`", *counts, f"{1000 * seconds / len(cuts):.1f}")
        picks = [(choose(each, labels) or [("", 0)])[0][0] for each in readings]
        row(kind, len(cuts), "`text`, with the labels as choices", np.count_nonzero(_slips(labels, picks)), *[""] * 4)
        both = [next(iter(each.items())) for each in with_tesseract(cuts, readings)]
        slips, sure = _slips(labels, [text for text, _ in both]), np.array([is_sure(*each) for each in both])
        counts = np.count_nonzero(slips), slips.sum(), sure.sum(), np.count_nonzero(slips[sure])
        row(kind, len(cuts), "`text`, with Tesseract installed", *counts, "")
        texts, seconds = _tesseract(cuts, home)
        slips = _slips(labels, texts)
        row(
            kind,
            len(cuts),
            "Tesseract",
            np.count_nonzero(slips),
            slips.sum(),
            "",
            "",
            f"{1000 * seconds / len(cuts):.1f}",
        )

    print()
    table("Not to be read as letters", "Count", "Sure letters")
    others = {"joined-up, sideways or Chinese": [each for each, _ in cells["unreadable"]]}
    for name, cuts in (others | {name: _numbers(name) for name in NUMBER_SETS}).items():
        best = [next(iter(each.items())) for each in read_texts(models, cuts)]
        row(name, len(cuts), sum(is_sure(text, odds) and any(map(str.isalpha, text)) for text, odds in best))


def labelled_cells() -> dict[str, list[tuple[Cut, str]]]:
    """By kind. Each is cut as a table's cell is."""
    cells, page_of = defaultdict(list), cache(lambda file: load_page(judge("pages") / file))
    for line in csv.DictReader((HERE / "text_cells.csv").read_text(encoding="utf-8").splitlines()):
        page = page_of(line["file"])
        corners = corners_of([line[side] for side in ("left", "top", "right", "bottom")])
        corners[:, 1] += float(line["slope"]) * (corners[:, 0] - corners[0, 0])
        cells[line["kind"]].append((cut(page.picture, corners * page.picture.shape[1] / page.size[0]), line["label"]))
    return cells


def _numbers(name: str) -> list[Cut]:
    files = [file for file, label in zip(*labelled_files(name), strict=True) if label not in ("", FOREIGN)]
    return [Cut(load_page(file).picture, np.eye(3), 0) for file in files[:: -(-len(files) // NUMBERS_PER_SET)]]


def _slips(labels: tuple[str, ...], texts: list[str]) -> np.ndarray:
    """Symbols to change in each text. Spaces do not count, nor does punctuation at the ends, where rules leave some."""

    def bare(text: str) -> str:
        return re.sub(r"^[\W_]+|[\W_]+$|\s", "", text)

    return np.array([Levenshtein.distance(bare(label), bare(text)) for label, text in zip(labels, texts, strict=True)])


def _tesseract(cuts: tuple[Cut, ...], folder: Path) -> tuple[list[str], float]:
    """Its texts and processor seconds, from one process on one thread."""
    files = [folder / f"{number}.pgm" for number in range(len(cuts))]
    for file, each in zip(files, cuts, strict=True):
        cv2.imwrite(str(file), prepared(each))
    (folder / "cells.txt").write_text("\n".join(map(str, files)))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command, env = ["tesseract", folder / "cells.txt", "-", *TESSERACT], os.environ | {"OMP_THREAD_LIMIT": "1"}
    texts = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout.split("\f")
    return texts, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
