"""What people write in fields. `READ_AS` has the marks that are read as others."""

import numpy as np

from numerant_training.datasets.synthesis.chance import pick

KINDS = {
    "whole": 40,
    "decimal": 26,
    "grouped": 6,
    "sum": 11,
    "date": 3.5,
    "time": 2,
    "fraction": 4,
    "code": 6,
    "raised point": 8,
    "signed": 6,
    "degrees": 4,
    "per cent": 5,
}
CLOSINGS = {"": 55, ".": 16, "-": 8, ".-": 9, "._": 2, "=": 6, ",": 2, ",-": 2}
READ_AS = str.maketrans("=_·'", "--.,")  # two ways to close a sum, a raised point, and a thousands mark


def digits(lengths: str, rng: np.random.Generator) -> str:
    """A run of digits, as long as one of the characters of `lengths` says."""
    run = rng.integers(10, size=int(lengths[rng.integers(len(lengths))]))
    if len(run) > 1 and rng.random() < 0.08:  # doubles are the hardest thing for CTC
        at = rng.integers(len(run) - 1)
        run[at + 1] = run[at]
    return "".join(map(str, run))


def quantity(lengths: str, rng: np.random.Generator) -> str:
    text = digits(lengths, rng)
    if len(text) > 1 and rng.random() < 0.55:  # Benford's law: readings mostly start low
        text = str(int(10 ** rng.random())) + text[1:]
    return text


def number_text(kind: str, rng: np.random.Generator) -> str:
    point, other = (".", ",") if rng.random() < 0.55 else (",", ".")
    sign = "-" * (rng.random() < 0.07)
    match kind:
        case "whole":
            return sign + quantity("11122222333344", rng) + "." * (rng.random() < 0.025)
        case "decimal":
            whole = "" if point == "." and rng.random() < 0.05 else quantity("11122223", rng)
            return sign + whole + point + digits("111112223", rng)
        case "reading":  # of an instrument, to a tenth
            return quantity("1222223", rng) + str(rng.choice([".", ","])) + digits("1", rng)
        case "raised point":
            whole = quantity("1111223", rng) if rng.random() < 0.72 else ""
            return sign * bool(whole) + whole + "·" + digits("112222233" if whole else "222223", rng)
        case "signed":
            return pick({"+": 3, "-": 1}, rng) + _measurement(point, 0.65, rng)
        case "degrees":
            if rng.random() < 0.06:
                return f"{quantity('12', rng)}°{point}{digits('1', rng)}"
            return pick({"": 85, "-": 11, "+": 4}, rng) + _measurement(point, 0.3, rng) + "°"
        case "per cent":
            return _measurement(point, 0.2, rng) + "%"
        case "grouped":
            cents = point + digits("2", rng) if rng.random() < 0.3 else ""
            mark = "'" if rng.random() < 0.15 else other
            groups = [_rounded(digits("3", rng), rng) for _ in range(1 + (rng.random() < 0.06))]
            return mark.join([quantity("11223", rng), *groups]) + cents
        case "sum":
            text = _rounded(quantity("344455556", rng), rng)
            grouped = len(text) > 3 and rng.random() < 0.5
            return (f"{text[:-3]}.{text[-3:]}" if grouped else text) + pick(CLOSINGS, rng)
        case "date":
            day, month = (f"{rng.integers(1, top):0{rng.integers(1, 3)}}" for top in (32, 13))
            year = rng.choice(["", "", "", "19", "20"]) + digits("2", rng)
            return pick({"/": 5, "-": 3, ".": 2}, rng).join(
                (year, month, day) if rng.random() < 0.1 else (day, month, year)
            )
        case "time":
            return f"{rng.integers(24):0{rng.integers(1, 3)}}:{rng.integers(60):02}"
        case "fraction":
            return f"{sign}{quantity('11223', rng)}/{quantity('11223', rng)}"
        case _:
            return digits("45556789", rng) if rng.random() < 0.8 else f"{digits('234', rng)}-{digits('234', rng)}"


def _measurement(point: str, decimal_share: float, rng: np.random.Generator) -> str:
    if rng.random() < decimal_share:
        return quantity("11222", rng) + point + digits("1112", rng)
    return digits("122223", rng)


def _rounded(text: str, rng: np.random.Generator) -> str:
    zeros = min(len(text), int(rng.integers(1, 4))) if rng.random() < 0.35 else 0
    return text[: len(text) - zeros] + "0" * zeros
