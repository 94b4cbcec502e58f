"""The blocks of a trial: the sites, years or replicates in which its groups were measured."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from simlab.arrays import Integers
from simlab.errors import InputError
from simlab.tables.read.names import folded, names_an_id, names_the_design
from simlab.tables.table import Table

__all__ = ["read_blocks"]

_A_SITE = re.compile("site|loc|location|env|environment|trial|block|блок|地点|试点|环境|区组")


def read_blocks(
    table: Table,
    groups: Sequence[str] | None,
    *,
    named: Sequence[str],
    taken: Collection[str],
    codes: Sequence[str] = (),
) -> tuple[dict[str, list[str]], list[str]]:
    """Take the columns whose effects are to be removed from the groups' means.

    Parameters
    ----------
    table : Table
    groups : sequence of str, or None
        Each row's group.
    named : sequence of str
        The columns, or "none". If empty, they are the columns of labels that cross the groups.
    taken : collection of str
        Columns that have another use.
    codes : sequence of str
        Columns of numbers that count as labels, besides those that the reader found.

    Returns
    -------
    blocks : dict
        Each column's labels.
    warnings : list of str
        About columns that look like blocks, and were not taken.
    """
    if [name.casefold() for name in named] == ["none"]:
        return {}, []
    if named and not groups:
        raise InputError("--block needs --group, to tell the blocks' effects from the varieties'.")
    if named or not groups:
        columns = list(map(table.find, named))
        if clash := next((name for name in columns if name in taken), None):
            raise InputError(
                f"'{clash}' cannot be a block and also the group, a trait or excluded."
            )
        return {name: table.groups(name) for name in columns}, []

    membership = _numbered(groups)
    labels = {name: table.text(name) for name in [*table.labels(), *codes] if name not in taken}
    for name in filter(lambda name: _A_SITE.fullmatch(folded(name)), labels):
        levels = _numbered(labels[name])
        is_nested = len(_cells(levels, membership)) == membership.max() + 1
        if is_nested and levels.max() and _are_shared(levels, membership):
            raise InputError(
                f"{table.path}: the design is not connected. Each group lies in one '{name}', so "
                f"its effects cannot be told from the groups'. Score each '{name}' alone or, if it "
                "has no effect, add --block none."
            )
    crossing = {
        name: levels
        for name, cells in labels.items()
        if 2 * cells.count("") < len(cells)
        and _crosses(levels := _numbered(cells), membership, by_design=names_the_design(name))
    }
    blocks, warnings, combined = {}, [], np.zeros_like(membership)
    for name, levels in sorted(crossing.items(), key=lambda item: item[1].max()):
        finer = _numbered(combined * len(levels) + levels)
        if "" in labels[name] and not names_the_design(name):
            warnings.append(f"'{name}' has blank cells, so it was not taken for blocks.")
        elif _are_shared(finer, membership):
            blocks[name], combined = table.groups(name), finer
        elif len(_cells(levels, membership)) == (levels.max() + 1) * (membership.max() + 1):
            # It holds every group at every level, as the columns of a Latin square do.
            blocks[name] = table.groups(name)
        elif not names_an_id(name):
            warnings.append(
                f"'{name}' would cut the blocks into single plots, so its effects were left in. "
                "To remove them too, name each column with --block."
            )
    return {name: blocks[name] for name in labels if name in blocks}, warnings


def _numbered(labels: Sequence[str] | Integers) -> Integers:
    return np.asarray(pd.factorize(np.asarray(labels))[0], dtype=np.intp)


def _cells(levels: Integers, membership: Integers) -> Integers:
    """The level of each combination of a level and a group that occurs."""
    return np.asarray(np.unique(levels * len(levels) + membership) // len(levels))


def _are_shared(levels: Integers, membership: Integers) -> bool:
    """Whether most rows have another group beside them at their level."""
    return bool(np.mean(np.bincount(_cells(levels, membership))[levels] > 1) > 0.5)


def _crosses(levels: Integers, membership: Integers, *, by_design: bool) -> bool:
    """Whether groups recur at several levels, more often than slips in a family's name would."""
    groups = membership.max() + 1
    recurrences = len(_cells(levels, membership)) - groups
    needed = 1 if by_design else max(levels.max(), 3, groups / 20)
    return recurrences >= needed and _are_shared(levels, membership)
