"""When what a stack has learnt is used."""

from numerant.pages.learning.changes import Changes
from numerant_training.self_training.verdict import objection

CLEARS_DOUBTS = Changes(flagged_before=300, flagged_after=100, overturned=2)


def known(wins, losses, both=20):
    was = [False] * wins + [True] * (losses + both)
    return was, [True] * wins + [False] * losses + [True] * both


def test_with_no_known_cells_it_must_clear_doubts_and_leave_sure_readings_alone():
    assert objection([], [], CLEARS_DOUBTS, 500) is None
    assert "were sure" in objection([], [], CLEARS_DOUBTS.model_copy(update={"overturned": 40}), 500)
    assert "to check" in objection([], [], Changes(flagged_before=300, flagged_after=300), 500)


def test_known_cells_that_it_gets_wrong_outweigh_its_own_confidence():
    assert "misreads 4, against 0" in objection(*known(wins=0, losses=4), CLEARS_DOUBTS, 500)


def test_known_cells_that_it_gets_right_let_it_overturn_sure_readings():
    upheaval = Changes(flagged_before=10, flagged_after=60, overturned=50)
    assert objection(*known(wins=9, losses=0), upheaval, 100) is None
    assert objection(*known(wins=1, losses=0), upheaval, 100) is not None
