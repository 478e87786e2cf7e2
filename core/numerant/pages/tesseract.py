"""Tesseract reads more print than `text` does. So where it is installed, it is asked about print that is in doubt."""

import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from numerant.pages.cutting import Cut
from numerant.pages.lettering import SURE_TEXT, key_of
from numerant.tasks.base import FOREIGN

TRIM, ZOOM, BORDER = 1.7, 2, 10  # margins that are cut off to rid it of the rules; then enlarged, and padded
TRUSTED = 0.7  # its own confidence, from which its reading counts
SAY = 0.6  # beside that of `text`. So it can choose a reading, but make one sure only if `text` nearly did
SECONDS = 60


def with_tesseract(cuts: Sequence[Cut], readings: Sequence[dict[str, float]]) -> list[dict[str, float]]:
    """Each cell's likely texts, the best first. What `text` takes for another script or a joined hand is left alone."""
    asked = [
        at
        for at, texts in enumerate(readings)
        if max(texts.values()) < SURE_TEXT and sum(odds for text, odds in texts.items() if FOREIGN in text) < 0.5
    ]
    blended = list(readings)
    for place, (text, confidence) in _read([cuts[at] for at in asked]).items():
        if confidence >= TRUSTED:
            own = readings[asked[place]]
            text = next((each for each in own if key_of(each) == key_of(text)), text)  # its English has no accents
            texts = {each: (1 - SAY) * odds for each, odds in own.items()}
            texts[text] = texts.get(text, 0) + SAY
            blended[asked[place]] = dict(sorted(texts.items(), key=lambda each: -each[1]))
    return blended


def prepared(each: Cut) -> np.ndarray:
    trim = round(TRIM * each.margin)
    inside = each.picture[trim : len(each.picture) - trim, trim : each.picture.shape[1] - trim]
    large = cv2.resize(inside, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
    return np.pad(large, BORDER, constant_values=np.median(large))


def _read(cuts: Sequence[Cut]) -> dict[int, tuple[str, float]]:
    """By each cut's place: its text, and the confidence of its least sure word. Nothing, if Tesseract fails."""
    if not (cuts and (program := shutil.which("tesseract"))):
        return {}
    pages = cv2.imencodemulti(".tiff", [prepared(each) for each in cuts])[1].tobytes()
    command, environment = [program, "-", "-", "--psm", "6", "tsv"], {**os.environ, "OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(command, input=pages, env=environment, capture_output=True, timeout=SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return {}
    words = defaultdict(list)
    for line in done.stdout.decode(errors="replace").splitlines()[1:]:
        _, page, *_, confidence, word = line.split("\t")
        if word.strip():
            words[int(page) - 1].append((word, float(confidence) / 100))
    return {at: (" ".join(word for word, _ in own), min(odds for _, odds in own)) for at, own in words.items()}
