"""Checks such as `a + b = total`. They are parsed into functions of the fields' values, and never run as code."""

import operator
import re
from collections.abc import Callable

import numpy as np

from numerant.arrays import Array

Values = Array  # (names, cases): a row for each name that a check holds, so that many readings are tried at once
Term = Callable[[Values], Array]

DEEPEST = 20
_TOKEN = re.compile(r"\s*(\[[^\]]+\]|[0-9]+\.[0-9]+|\w+|[<>!=]=|\S)")
_SIGNS = {"=": [0], "==": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}  # of left - right
_OPERATORS = ({"+": operator.add, "-": operator.sub}, {"*": operator.mul, "/": operator.truediv})  # loosest first


class Check:
    """Sums, products and brackets, compared. A name that is not one word goes in square brackets."""

    def __init__(self, text: str) -> None:
        self.text, self.names = text, list[str]()
        self._tokens = _TOKEN.findall(text)[::-1]
        self._terms, self._comparisons = [self._chain(0, 0)], []
        while self._tokens:
            if (token := self._tokens.pop()) not in _SIGNS:
                raise ValueError(f"{token[:40]!r} is out of place")
            self._comparisons.append(_SIGNS[token])
            self._terms.append(self._chain(0, 0))
        if not (self._comparisons and self.names):
            raise ValueError("it must compare fields, as in 'a + b = total'")

    @property
    def is_equation(self) -> bool:
        return self._comparisons[0] == [0]

    @property
    def total(self) -> str | None:
        """The name that stands alone on one side of an equation, as `c` does in `a + b = c`."""
        sides = [_TOKEN.findall(side) for side in self.text.split("=")]
        alone = [name for side in sides if len(side) == 1 and (name := _name_in(side[0])) in self.names]
        return alone[0] if self.is_equation and len(alone) == 1 else None

    def holds(self, values: Values) -> Array:
        """For each case. A NaN, or a division by nought, fails."""
        with np.errstate(all="ignore"):
            sides = [term(values) for term in self._terms]
            signs = (sign_between(*sides[at : at + 2]) for at in range(len(self._comparisons)))
            met = [np.isin(sign, wanted) for sign, wanted in zip(signs, self._comparisons, strict=True)]
        return np.asarray(np.all(met, axis=0))

    def gap(self, values: Values) -> Array:
        """By how much the first side exceeds the second."""
        with np.errstate(all="ignore"):
            return np.asarray(self._terms[0](values) - self._terms[1](values))

    def _chain(self, level: int, depth: int) -> Term:
        if level == len(_OPERATORS):
            return self._operand(depth)
        first, rest = self._chain(level + 1, depth), []
        while self._tokens and self._tokens[-1] in _OPERATORS[level]:
            rest.append((_OPERATORS[level][self._tokens.pop()], self._chain(level + 1, depth)))

        def chained(values: Values) -> Array:
            result = first(values)
            for apply, term in rest:
                result = apply(result, term(values))
            return result

        return chained

    def _operand(self, depth: int) -> Term:
        if depth > DEEPEST:
            raise ValueError(f"it nests more than {DEEPEST} deep")
        if not self._tokens:
            raise ValueError("it ends too soon")
        token: str = self._tokens.pop()
        if token == "-":
            negated = self._operand(depth + 1)
            return lambda values: -negated(values)
        if token == "(":
            inner = self._chain(0, depth + 1)
            if not self._tokens or self._tokens.pop() != ")":
                raise ValueError("a bracket is not closed")
            return inner
        if re.fullmatch(r"[0-9.]*[0-9]", token):
            number = float(token)
            return lambda values: np.full(values.shape[1], number)
        if not re.fullmatch(r"\w+|\[.+\]", token):
            raise ValueError(f"{token[:40]!r} is out of place")
        if (name := _name_in(token)) not in self.names:
            self.names.append(name)
        return operator.itemgetter(self.names.index(name))


def sign_between(left: Array, right: Array) -> Array:
    """-1, 0 or 1; NaN unless both are finite. Decimals are not exact as floats, so the very near are equal."""
    gap = np.where(np.isfinite(left) & np.isfinite(right), left - right, np.nan)
    return np.asarray(np.sign(gap) * (np.abs(gap) > 1e-9 + 2e-15 * np.abs(left)))


def _name_in(token: str) -> str:
    return token[1:-1] if token[0] == "[" else token
