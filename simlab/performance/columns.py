"""Which column of a table of estimates holds what."""

import re
from collections.abc import Mapping, Sequence

from simlab.errors import InputError, listed, suggest
from simlab.frames import Frame, concatenated
from simlab.performance.measures import RESULTS
from simlab.performance.results import RESERVED

EACH_METHOD = "{method}"
"""In a column's name, it stands for each method of a table that has them side by side."""

# As R's broom package and `summary` name them.
_OTHER_NAMES = {"se": "stderror", "low": "conflow", "high": "confhigh"}
_COMPANIONS = ("df", "low", "high", "p_value", "reject")


def find_columns(
    names: Sequence[str], given: Mapping[str, str | None], by: Sequence[str], means: Sequence[str]
) -> dict[str, str]:
    """The column of each role in `given`: the one stated, or else one that has the role's name.

    Parameters
    ----------
    names : list of str
        The table's columns.
    given : dict
        By role, a column or None.
    by, means : list of str
        The columns of conditions, and those to average.
    """
    columns = {role: name for role, name in given.items() if name is not None}
    for name in (*columns.values(), *by, *means):
        if name not in names:
            raise InputError(f"There is no column '{name}'. {suggest(str(name), map(str, names))}")
        if names.count(name) > 1:
            raise InputError(f"There are two columns named '{name}'. Rename one.")
    taken = [name for role, name in columns.items() if role != "truth"] + [*by, *means]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise InputError(f"The column '{twice[0]}' is given twice. Give it one role.")
    if clashes := [n for n in by if n in RESERVED] + [n for n in means if n in (*given, "truth")]:
        raise InputError(
            f"The results have their own use for the name '{clashes[0]}'. Rename that column."
        )
    # Beside an estimate of another name, these may belong to a different estimate.
    skipped = () if _letters(columns.get("estimate", "estimate")) == "estimate" else _COMPANIONS
    free = {_letters(name): name for name in reversed(names) if name not in taken}
    for role in given:
        found = free.get(_letters(role), free.get(_OTHER_NAMES.get(role, role)))
        if found is not None and role not in skipped:
            columns.setdefault(role, found)
    if not means and not columns.keys() & RESULTS:
        raise InputError(
            f"Say which column holds the estimate: {listed(names, 15)}. If each method has its "
            f"own, give their pattern, such as b_{EACH_METHOD}."
        )
    return {role: columns[role] for role in given if role in columns}


def _letters(name: object) -> str:
    return re.sub(r"[\s._-]", "", str(name)).casefold()


def matching(pattern: str, names: Sequence[str]) -> dict[str, str]:
    """By method, the columns whose names fit a pattern such as "b_{method}".

    Parameters
    ----------
    pattern : str
        With `{method}` once.
    names : list of str
        The table's columns.
    """
    before, _, after = map(re.escape, pattern.partition(EACH_METHOD))
    found = (re.fullmatch(f"{before}(.+){after}", str(name)) for name in names)
    if not (columns := {match[1]: match[0] for match in found if match}):
        raise InputError(f"No column is named like '{pattern}': {listed(names, 15)}.")
    return columns


def stacked(table: Frame, stated: Sequence[object]) -> Frame:
    """With a row for each method, if some of the `stated` columns are patterns, which name them."""
    patterns = [name for name in stated if isinstance(name, str) and EACH_METHOD in name]
    if not patterns:
        return table
    # The most specific pattern first, or "b{method}" would take "bse1".
    left, columns = [name for name in table.columns if name not in stated], {}
    for pattern in sorted(patterns, key=len, reverse=True):
        columns[pattern] = matching(pattern, left)
        left = [name for name in left if name not in columns[pattern].values()]
    shared = table.drop(columns=[name for each in columns.values() for name in each.values()])
    if "method" in shared:
        raise InputError(f"The table has a column of methods, so leave out {EACH_METHOD}.")
    methods = dict.fromkeys(method for pattern in patterns for method in columns[pattern])
    parts = [
        shared.assign(
            method=method,
            **{pattern: table[own[method]] for pattern, own in columns.items() if method in own},
        )
        for method in methods
    ]
    return concatenated(parts)
