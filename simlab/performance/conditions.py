"""Telling a study's conditions from its outcomes, among columns that were given no role.

A design lays its conditions out evenly, or in blocks or cycles. An outcome falls as chance has it.
"""

import re

import numpy as np

from simlab.arrays import Integers
from simlab.frames import Frame

# These are laid out as regularly as a condition, but only say how the work was done.
_BOOKKEEPING = re.compile(
    r"(rep(l|licate|lication)?|iter(ation)?|seed|batch|chunk|worker|core|date|timestamp)"
    r"[ ._-]?(id|no|number)?",
    re.IGNORECASE,
)
# These usually count the replicates, but a paper also has "simulation 2" and "data set B".
_EITHER = re.compile(r"(sim(ulation)?|data.?set)[ ._-]?(id|no|number)?", re.IGNORECASE)
_YES_OR_NO = {"0", "1", "0.0", "1.0", "false", "true", "f", "t", "no", "yes", "n", "y"}
_USUAL_LEVELS = 30


def likely_conditions(rows: Frame) -> list[str]:
    """The columns that look like conditions, in the rows of one method in the file's order."""
    levels = {}
    for name, column in rows.items():
        cells = column.astype(str) if column.dtype == object else column  # It may hold lists.
        codes, values = cells.factorize(use_na_sentinel=False)
        counts = np.bincount(codes)
        if len(counts) < 2 or counts.min() < 2 or _BOOKKEEPING.fullmatch(str(name)):
            continue
        # A yes or no is often near half and half by chance.
        is_answer = len(values) == 2 and {str(each).casefold() for each in values} <= _YES_OR_NO
        evenness = 1.0 if is_answer else 0.8
        if counts.min() >= evenness * counts.max() or _is_in_order(codes, counts):
            levels[str(name)] = len(counts)
    # Beside a column of few values, one of many most likely counts the replicates.
    few = [name for name in levels if levels[name] <= _USUAL_LEVELS]
    others = [name for name in levels if not _EITHER.fullmatch(name)]
    return [name for name in others if name in few] or others or few


def _is_in_order(codes: Integers, counts: Integers) -> bool:
    """Whether neighbouring rows differ, or else agree, far less often than by chance."""
    pairs, agree = len(codes) - 1, np.count_nonzero(codes[1:] == codes[:-1])
    expected = float((counts * (counts - 1)).sum()) / len(codes)
    return any(
        chance >= 10 and seen < chance / 5
        for seen, chance in ((agree, expected), (pairs - agree, pairs - expected))
    )
