"""Whether what was learnt is to be used. A model flatters itself on the cells that it was taught."""

from collections.abc import Sequence

from numerant.pages.learning.changes import Changes
from numerant.pages.learning.report import Judged, misreadings
from numerant_training.evaluation.metrics import SIGNIFICANCE, chance_of_lead

SUSPICION = 0.2  # a loss that chance would give less often than this is taken for harm: keeping the readings is cheap
MOST_OVERTURNED = 0.05  # of the numbers that had no flag. Few of those are wrong, so changing more breaks right ones


def judged(was_right: Sequence[bool], is_right: Sequence[bool]) -> Judged:
    return Judged(cells=len(is_right), wrong_before=was_right.count(False), wrong_after=is_right.count(False))


def objection(was_right: Sequence[bool], is_right: Sequence[bool], changes: Changes, unflagged: int) -> str | None:
    """Known cells decide if they can. If they are too few, it must clear doubts and leave sure readings alone."""
    wins, losses = (list(zip(was_right, is_right, strict=True)).count(pair) for pair in ((False, True), (True, False)))
    if chance_of_lead(losses, wins) < SUSPICION:
        return misreadings(judged(was_right, is_right))
    if chance_of_lead(wins, losses) < SIGNIFICANCE:
        return None
    if changes.overturned > MOST_OVERTURNED * unflagged:
        return f"It would change {changes.overturned:,} of {unflagged:,} readings that were sure."
    if changes.flagged_after >= changes.flagged_before:
        return f"It would leave {changes.flagged_after:,} cells to check, where there are {changes.flagged_before:,}."
    return None
