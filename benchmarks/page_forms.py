"""Definitions for the development sets of pages that come without one."""

import numpy as np


def _column(names: str, left: int, right: int, tops: list[float], height: int, **rules: int) -> list[dict]:
    boxes = ([left, round(top), right, round(top) + height] for top in tops)
    return [{"name": name, "box": box, **rules} for name, box in zip(names.split(), boxes, strict=True)]


def _numbered(prefix: str) -> str:
    return " ".join(f"{prefix}_{number}" for number in range(1, 11))


_ANSWER_TOPS = list(np.linspace(2294, 4570, 10))
FORMS = {
    "vote-counts": {
        "sheet": "Anza.png",
        "fields": _column(
            "voters in_urn burnt candidate_1 candidate_2 blank null unmarked total",
            *(618, 822, [650, 732, 812, 1168, 1570, 1856, 1934, 2014, 2094], 80),
            cells=3,
            min=0,
            max=999,
            decimals=0,
        ),
    },
    "answer-sheet": {
        "sheet": "blank.jpg",
        "fields": [
            {"name": "participant", "box": [1003, 580, 2140, 732], "cells": 8},
            {"name": "variant", "box": [1008, 795, 1576, 950], "cells": 4},
            *_column(_numbered("answer"), 503, 1708, _ANSWER_TOPS, 163, cells=9),
            *_column(_numbered("replacement"), 2067, 3270, _ANSWER_TOPS, 163, cells=9),
        ],
    },
    "empty-sheets": {
        "sheet": "blank.jpg",
        "fields": [
            {"name": "mark", "box": [137, 580, 398, 775]},
            {"name": "code", "box": [1297, 398, 1526, 470]},
            {"name": "code_again", "box": [1303, 580, 1538, 775]},
            {"name": "student", "box": [260, 325, 760, 378]},
            {"name": "examiner", "box": [400, 580, 850, 775]},  # with a printed label and a dotted line in it
            {"name": "last_line", "box": [200, 2095, 800, 2155]},
        ],
    },
}
