"""Pictures of whole numbers, put together from real digits."""

import cv2
import numpy as np


def written(text, digits, seed=0):
    """Dark on white. `digits` has a 28x28 image of each digit; each seed gives another picture."""
    rng = np.random.default_rng(seed)
    page, left = np.zeros((84, 56 * len(text) + 130), np.uint8), 20
    for symbol in text:
        if symbol.isdigit():
            ink = cv2.resize(digits[int(symbol)], (56, 56), interpolation=cv2.INTER_CUBIC)
            ink, top = ink[:, ink.max(axis=0) > 40], int(rng.integers(11, 17))
            page[top : top + 56, left : left + ink.shape[1]] = ink
            left += ink.shape[1] + int(rng.integers(6, 14))
        else:
            assert symbol == ","
            cv2.line(page, (left + 8, 58), (left + 2, 72), 255, 4, cv2.LINE_AA)
            left += 20
    return 255 - page[:, : max(130, left + 20)]
