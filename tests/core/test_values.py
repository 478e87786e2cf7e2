from decimal import Decimal

import pytest

from numerant.tasks.number.values import meanings


@pytest.mark.parametrize(
    ("text", "meant"),
    [("+1,6", ["1.6"]), ("88°", ["88"]), ("-12°.5", ["-12.5"]), ("67 %", ["67"]), ("+1,234", ["1.234", "1234"])],
)
def test_a_plus_sign_a_degree_and_a_per_cent_leave_the_number_as_it_is(text, meant):
    assert meanings(text) == tuple(map(Decimal, meant))


@pytest.mark.parametrize("text", ['"', "-", "/", "+", "%", "1+6", "+-1", "12°30", "6%7", '5"'])
def test_dittos_lone_marks_and_marks_within_digits_mean_no_number(text):
    assert meanings(text) == ()
