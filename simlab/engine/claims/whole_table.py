"""A table judged whole: more misses than chance allows, and rows that are off together."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from simlab.arrays import Floats
from simlab.engine.claims.verdicts import ERRORS, Comparison

RISK = 0.01
"""The chance that each test speaks against a table that is right."""
_FEWEST_CELLS = 3
_FEWEST_ROWS = 8


@dataclass(frozen=True)
class Drift:
    """The cells that share one value of one key, where they are off together."""

    key: str
    value: str
    cells: list[int]
    mean_gap: float

    def __str__(self) -> str:
        way = "high" if self.mean_gap > 0 else "low"
        return (
            f"the {len(self.cells)} cells of {self.key} = {self.value} are {way} together, by "
            f"{abs(self.mean_gap):.1f} standard errors on average"
        )


def allowed_outside(cells: Sequence[Comparison]) -> int:
    """The most cells that chance puts outside their bands, but for `RISK`."""
    random = [cell for cell in cells if cell.std_error]
    expected = sum(math.erfc(cell.band / cell.spread / math.sqrt(2)) for cell in random)
    return next(n for n in range(len(cells) + 1) if special.pdtrc(n, expected) <= RISK)


def too_far(cells: Sequence[Comparison]) -> int:
    """How many cells lie further out than chance would put any of them."""
    errors = max(-special.ndtri(RISK / 2 / len(cells)), ERRORS)
    return sum(cell.distance > cell.unit + errors * cell.std_error for cell in cells)


def drifts(cells: Sequence[Comparison], keys: Sequence[Mapping[str, str]]) -> list[Drift]:
    """The rows and columns whose gaps lean one way. `keys` places each cell in the table."""
    gaps = np.array([cell.gap if cell.std_error else 0.0 for cell in cells])
    lines: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, place in enumerate(keys):
        for key, value in place.items():
            lines[key][value].append(index)
    tested = {
        key: {value: rows for value, rows in by_value.items() if len(rows) >= _FEWEST_CELLS}
        for key, by_value in lines.items()
        if len(by_value) > 1
    }
    risk = RISK / 2 / max(sum(map(len, tested.values())), 1)
    # One wild cell is a slip of its own, so it may not carry its row.
    tamed = gaps.clip(special.ndtri(risk), -special.ndtri(risk))
    found = []
    for key, by_value in tested.items():
        for value, rows in by_value.items():
            row, others = tamed[rows], [tamed[at] for at in by_value.values() if at is not rows]
            if _leans(row, _correlation(others), risk) or _stands_out(row, others, risk):
                found.append(Drift(key, value, rows, float(gaps[rows].mean())))
    return found


def _leans(row: Floats, correlation: float, risk: float) -> bool:
    """A z test of the row's mean gap."""
    sd = math.sqrt(correlation + (1 - correlation) / len(row))
    return bool(abs(row.mean()) >= -special.ndtri(risk) * sd)


def _correlation(rows: Sequence[Floats]) -> float:
    """How alike the gaps in a row are by chance, since its cells may come from the same draws.

    It is read from the table's other rows. With few of them, it is taken to be a half.
    """
    if len(rows) < _FEWEST_ROWS:
        return 0.5
    products = sum(row.sum() ** 2 - row @ row for row in rows)
    squares = sum((len(row) - 1) * (row @ row) for row in rows)
    return float(np.clip(products / squares, 0, 1)) if squares else 0.0


def _stands_out(row: Floats, others: Sequence[Floats], risk: float) -> bool:
    """A t test against the other rows' means, for a source whose error is only roughly known."""
    if len(others) < _FEWEST_ROWS or not _leans(row, 0.0, risk):
        return False
    means = np.array([other.mean() for other in others])
    sd = means.std(ddof=1) * math.sqrt(1 + 1 / len(means))
    return bool(abs(row.mean() - means.mean()) >= -special.stdtrit(len(means) - 1, risk) * sd)
