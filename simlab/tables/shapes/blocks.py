"""The blocks of a trial: the sites, years or replicates in which its groups were measured."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from simlab.arrays import Integers
from simlab.errors import InputError
from simlab.tables.read.names import names_an_id, names_the_design
from simlab.tables.table import Table

__all__ = ["read_blocks"]


def read_blocks(
    table: Table, groups: Sequence[str] | None, *, named: Sequence[str], taken: Collection[str]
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

    membership = _codes(groups)
    labels = {name: table.text(name) for name in _labels(table) if name not in taken}
    crossing = {
        name: codes
        for name, cells in labels.items()
        if 2 * cells.count("") < len(cells)
        and _crosses(codes := _codes(cells), membership, by_design=names_the_design(name))
    }
    blocks, warnings, combined = {}, [], np.zeros_like(membership)
    for name, codes in sorted(crossing.items(), key=lambda item: item[1].max()):
        finer = _codes(combined * len(codes) + codes)
        if "" in labels[name] and not names_the_design(name):
            warnings.append(f"'{name}' has blank cells, so it was not taken for blocks.")
        elif _are_shared(finer, membership):
            blocks[name], combined = table.groups(name), finer
        elif len(_cells(codes, membership)) == (codes.max() + 1) * (membership.max() + 1):
            # It holds every group at every level, as the columns of a Latin square do.
            blocks[name] = table.groups(name)
        elif not names_an_id(name):
            warnings.append(
                f"'{name}' would cut the blocks into single plots, so its effects were left in. "
                "To remove them too, name each column with --block."
            )
    return {name: blocks[name] for name in labels if name in blocks}, warnings


def _labels(table: Table) -> list[str]:
    return [
        name
        for name in table.columns
        if names_the_design(name) or table.parse(table.text(name)[0]) is None
    ]


def _codes(labels: Sequence[str] | Integers) -> Integers:
    return np.asarray(pd.factorize(np.asarray(labels))[0], dtype=np.intp)


def _cells(codes: Integers, membership: Integers) -> Integers:
    """The level of each combination of a level and a group that occurs."""
    return np.asarray(np.unique(codes * len(codes) + membership) // len(codes))


def _are_shared(codes: Integers, membership: Integers) -> bool:
    """Whether most rows have another group beside them at their level."""
    return bool(np.mean(np.bincount(_cells(codes, membership))[codes] > 1) > 0.5)


def _crosses(codes: Integers, membership: Integers, *, by_design: bool) -> bool:
    """Whether groups recur at several levels, more often than slips in a family's name would."""
    groups = membership.max() + 1
    recurrences = len(_cells(codes, membership)) - groups
    needed = 1 if by_design else max(codes.max(), 3, groups / 20)
    return recurrences >= needed and _are_shared(codes, membership)
