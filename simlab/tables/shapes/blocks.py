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

_A_SITE = re.compile("site|loc|location|station|env|environment|trial|地点|试点|环境")
# How often sites without any effect are taken to have one.
_CHANCE = 0.001


def read_blocks(
    table: Table,
    groups: Sequence[str] | None,
    *,
    named: Sequence[str],
    taken: Collection[str],
    traits: Sequence[str] = (),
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
    traits : sequence of str
        The columns that are measured. By default, all numbers that are not `taken`.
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
    sites = [name for name in labels if _A_SITE.fullmatch(folded(name))]
    # Where other sites link the groups, a site that each lies in only says where it came from.
    if not blocks.keys() & sites:
        for name in sites:
            if _holds_whole_groups(levels := _numbered(labels[name]), membership):
                measured = traits or table.variables([*taken, *labels])
                if trait := _differing_trait(table, measured, levels, membership):
                    raise InputError(
                        f"{table.path}: the design is not connected. Each group lies in one "
                        f"'{name}', and '{trait}' differs between those, so their effects cannot "
                        f"be told from the groups'. Score each '{name}' alone or, if the "
                        "differences are the groups' own, add --block none."
                    )
                warnings.append(
                    f"Each group lies in one '{name}', so its effects could not be removed. No "
                    "trait clearly shows one."
                )
    return {name: blocks[name] for name in labels if name in blocks}, warnings


def _holds_whole_groups(levels: Integers, membership: Integers) -> bool:
    """Whether several levels divide the groups among them, as families do."""
    nested = len(_cells(levels, membership)) == membership.max() + 1
    return bool(nested and levels.max() > 0 and _are_shared(levels, membership))


def _differing_trait(
    table: Table, traits: Sequence[str], levels: Integers, membership: Integers
) -> str | None:
    """A trait whose group means differ between the levels beyond chance, by a one-way ANOVA."""
    from scipy.stats import f_oneway

    for trait in traits:
        values = pd.Series(table.numbers(trait, allow_missing=True))
        means = values.groupby([levels, membership]).mean().dropna()
        samples = [sample for _, sample in means.groupby(level=0)]
        testable = 1 < len(samples) < means.nunique()
        if testable and f_oneway(*samples).pvalue < _CHANCE / len(traits):
            return trait
    return None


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
