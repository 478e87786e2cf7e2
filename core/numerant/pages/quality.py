"""How many errors remain among a spreadsheet's unflagged cells, from a random sample of them."""

from functools import lru_cache
from math import ceil, log, log1p

import numpy as np
from pydantic import BaseModel, Field

CONFIDENCE = 0.95  # of both ends together, so `high` alone holds 97.5% of the time
HALVINGS = 52  # as many as a float has bits


class Quality(BaseModel):
    checked: int = Field(description="Cells that were drawn at random, and then confirmed or corrected.")
    wrong: int = Field(description="Those of them whose value was changed.")
    low: float = Field(description="With `high`, an exact 95% interval for the share of unflagged cells that is wrong.")
    high: float
    summary: str


def quality_of(checked: int, wrong: int, passed_over: int = 0) -> Quality:
    """`passed_over` were drawn before one that was checked, and have no answer."""
    low, high = exact_interval(wrong, checked)
    most = ceil(1000 * high)
    summary = (
        f"At most {most:,} {'cell in 1,000 is' if most == 1 else 'cells in 1,000 are'} still wrong, of those that are "
        f"not flagged. A random check of {checked:,} found {f'{wrong:,}' if wrong else 'none'} wrong."
    )
    if passed_over:
        summary += f" It passed over {passed_over:,} more: if those were the hard ones, the figure is too low."
    return Quality(checked=checked, wrong=wrong, low=low, high=high, summary=summary)


@lru_cache(maxsize=64)
def exact_interval(wrong: int, checked: int) -> tuple[float, float]:
    """Clopper and Pearson's: the shares at which so many errors, or so few, would be no surprise."""
    return 1 - _highest_share(checked - wrong, checked), _highest_share(wrong, checked)


def _highest_share(seen: int, trials: int) -> float:
    """That at which the binomial chance of `seen` or fewer falls to half of what `CONFIDENCE` leaves."""
    if seen == trials:
        return 1.0
    counts = np.arange(seen + 1)
    log_ways = np.concatenate([[0], np.cumsum(np.log((trials - counts[:-1]) / counts[1:]))])
    below, above = 0.0, 1.0
    for _ in range(HALVINGS):
        share = (below + above) / 2
        chance = np.exp(log_ways + counts * log(share) + (trials - counts) * log1p(-share)).sum()
        below, above = (share, above) if chance > (1 - CONFIDENCE) / 2 else (below, share)
    return above
