"""Which symbol of a reading stands for which symbol of its label."""

from collections.abc import Callable
from functools import lru_cache

from numerant_training.datasets.spellings import spellings

NOTHING = ""  # what a dropped symbol was read as, and what an added one stands for

Pairs = tuple[tuple[str, str], ...]


@lru_cache(maxsize=4096)
def aligned(label: str, answer: str, agrees: Callable[[str, str], bool]) -> Pairs:
    """Each symbol, with what it was read as. A label may give only the value, so its nearest spelling is used."""
    if agrees(label, answer):
        return tuple(zip(answer, answer, strict=True))
    return min((_fewest_edits(text, answer) for text in spellings(label) if agrees(label, text)), key=_edits)


def symbol_name(symbol: str) -> str:
    return {NOTHING: "none", " ": "gap"}.get(symbol, symbol)


def share_read(label: str, answer: str, agrees: Callable[[str, str], bool]) -> float:
    """From 0 to 1: how many of the symbols are right."""
    pairs = aligned(label, answer, agrees)
    return 1 - _edits(pairs) / max(1, len(pairs))


def misreadings(label: str, answer: str, agrees: Callable[[str, str], bool]) -> Pairs:
    return tuple(pair for pair in aligned(label, answer, agrees) if pair[0] != pair[1])


def shows(label: str, answer: str, agrees: Callable[[str, str], bool], truth: str | None, read: str | None) -> bool:
    """Whether a misreading took `truth` for `read`. Each is a symbol, NOTHING, a whole text, or None for any."""
    mistakes = [(label, answer), *misreadings(label, answer, agrees)]
    return any(truth in (None, meant) and read in (None, taken) for meant, taken in mistakes)


def _edits(pairs: Pairs) -> int:
    return sum(meant != read for meant, read in pairs)


def _fewest_edits(truth: str, answer: str) -> Pairs:
    """Levenshtein's. Of alignments with equally few, the one that keeps the most symbols as they are."""

    def extended(path: tuple[int, int, Pairs], meant: str, read: str) -> tuple[int, int, Pairs]:
        return path[0] + (meant != read), path[1] - (meant == read), (*path[2], (meant, read))

    row: list[tuple[int, int, Pairs]] = [(0, 0, ())]
    for read in answer:
        row.append(extended(row[-1], NOTHING, read))
    for meant in truth:
        above, row = row, [extended(row[0], meant, NOTHING)]
        for place, read in enumerate(answer):
            ways = (above[place], meant, read), (above[place + 1], meant, NOTHING), (row[-1], NOTHING, read)
            row.append(min(extended(*way) for way in ways))
    return row[-1][2]
