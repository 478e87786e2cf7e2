"""Checks such as `a + b = total`. They are parsed into functions of the fields' values, and never run as code."""

import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction

from msgspec.structs import replace

from numerant.answers import Cell

Values = Mapping[str, Fraction]
Term = Callable[[Values], Fraction]

DEEPEST = 20
_TOKEN = re.compile(r"\s*(\[[^\]]+\]|[0-9]+\.[0-9]+|\w+|[<>!=]=|\S)")
_COMPARISONS: dict[str, Callable[[Fraction, Fraction], bool]] = {"=": operator.eq, "==": operator.eq, "!=": operator.ne}
_COMPARISONS |= {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATORS = ({"+": operator.add, "-": operator.sub}, {"*": operator.mul, "/": operator.truediv})  # loosest first


class Check:
    """Sums, products and brackets, compared. A name that is not one word goes in square brackets."""

    def __init__(self, text: str) -> None:
        self.text, self.names = text, list[str]()
        self._tokens = _TOKEN.findall(text)[::-1]
        self._terms, self._comparisons = [self._chain(0, 0)], []
        while self._tokens:
            if (token := self._tokens.pop()) not in _COMPARISONS:
                raise ValueError(f"{token[:40]!r} is out of place")
            self._comparisons.append(_COMPARISONS[token])
            self._terms.append(self._chain(0, 0))
        if not (self._comparisons and self.names):
            raise ValueError("it must compare fields, as in 'a + b = total'")

    def holds(self, cells: Mapping[str, Cell]) -> bool:
        """An empty field counts as nought. One that is no number fails the check."""
        own = {name: cells[name] for name in self.names}
        if any(cell.value is None and cell.status != "blank" and not _is_empty(cell) for cell in own.values()):
            return False
        values = {name: Fraction(str(cell.value or 0)) for name, cell in own.items()}
        try:
            sides = [term(values) for term in self._terms]
        except ZeroDivisionError:
            return False
        return all(compare(*sides[at : at + 2]) for at, compare in enumerate(self._comparisons))

    def _chain(self, level: int, depth: int) -> Term:
        if level == len(_OPERATORS):
            return self._operand(depth)
        first, rest = self._chain(level + 1, depth), []
        while self._tokens and self._tokens[-1] in _OPERATORS[level]:
            rest.append((_OPERATORS[level][self._tokens.pop()], self._chain(level + 1, depth)))

        def total(values: Values) -> Fraction:
            result = first(values)
            for apply, term in rest:
                result = apply(result, term(values))
            return result

        return total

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
            number = Fraction(token)
            return lambda values: number
        if not re.fullmatch(r"\w+|\[.+\]", token):
            raise ValueError(f"{token[:40]!r} is out of place")
        name = token[1:-1] if token[0] == "[" else token
        self.names.append(name)
        return operator.itemgetter(name)


def apply_checks(checks: list[Check], cells: Mapping[str, Cell]) -> tuple[dict[str, Cell], list[str]]:
    """The cells, with those of each failed check in doubt, and those checks. No text or value changes.

    What an earlier call did is undone first, so call it again after a correction. A check that names a field which
    is not there is passed over.
    """
    cells = {name: _cleared(cell) for name, cell in cells.items()}
    failed = [check for check in checks if cells.keys() >= set(check.names) and not check.holds(cells)]
    for check in failed:
        for name in check.names:
            if cells[name].status in ("ok", "blank") and not cells[name].corrected:
                detail = f"The check {check.text} fails."
                cells[name] = replace(cells[name], status="uncertain", detail=detail, failed_check=check.text)
    return cells, [check.text for check in failed]


def _cleared(cell: Cell) -> Cell:
    if not cell.failed_check:
        return cell
    return replace(cell, status="blank" if _is_empty(cell) else "ok", detail=None, failed_check=None)


def _is_empty(cell: Cell) -> bool:
    return not cell.text.strip("x ")
