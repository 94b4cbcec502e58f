"""The blocks of a trial: the sites, years or replicates in which its groups were measured."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from simlab.arrays import Integers, numbered
from simlab.errors import InputError
from simlab.tables.read.names import folded, names_an_id, names_the_design
from simlab.tables.table import Table

__all__ = ["read_blocks"]

_A_SITE = re.compile("site|loc|location|station|env|environment|trial|地点|试点|环境")
# How often sites without any effect are taken to have one.
_CHANCE = 0.001
# The kappa between a group's rows from which a column of labels is the group's own property.
_AGREEMENT = 0.05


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

    membership = numbered(groups)[0]
    labels = {name: table.text(name) for name in [*table.labels(), *codes] if name not in taken}
    sites = {name: cells for name, cells in labels.items() if _A_SITE.fullmatch(folded(name))}
    crossing = {
        name: levels
        for name, cells in labels.items()
        if 2 * cells.count("") < len(cells)
        and _crosses(levels := numbered(cells)[0], membership, by_design=names_the_design(name))
    }
    blocks, warnings, combined = {}, [], np.zeros_like(membership)
    for name in sorted(crossing, key=lambda name: (name not in sites, crossing[name].max())):
        levels = crossing[name]
        finer = np.unique(combined * len(levels) + levels, return_inverse=True)[1]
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
    for name in [name for name in blocks if not names_the_design(name)]:
        others = [crossing[other] for other in blocks if other != name]
        if others and _is_a_trait(crossing[name], membership, others):
            del blocks[name]
            warnings.append(
                f"'{name}' follows the groups as a trait would, so it was not taken for blocks. If "
                "it is one, name each column with --block."
            )
    # Where other sites link the groups, a site that each lies in only says where it came from.
    if not sites.keys() & blocks.keys():
        for name, cells in sites.items():
            if _holds_whole_groups(levels := numbered(cells)[0], membership):
                measured = traits or table.variables([*taken, *labels])
                warnings.append(_refuse_if_sites_differ(table, name, measured, levels, membership))
    return {name: blocks[name] for name in labels if name in blocks}, warnings


def _is_a_trait(levels: Integers, membership: Integers, others: list[Integers]) -> bool:
    """Whether a column varies within the `others`' blocks, and groups tend to keep their level.

    A factor of the design would tell some of a group's rows in one such block apart.
    """

    def pairs(*columns: Integers) -> int:
        """How many pairs of rows agree in all the columns."""
        counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1]
        return int(counts @ (counts - 1))

    varies = pairs(*others, levels) < pairs(*others)
    tells_apart = pairs(*others, membership, levels) < pairs(*others, membership)
    kept = pairs(membership, levels) / pairs(membership)
    by_chance = pairs(levels) / (len(levels) * (len(levels) - 1))
    return varies and not tells_apart and kept - by_chance > _AGREEMENT * (1 - by_chance)


def _holds_whole_groups(levels: Integers, membership: Integers) -> bool:
    """Whether several levels divide the groups among them, as families do."""
    nested = len(_cells(levels, membership)) == membership.max() + 1
    return bool(nested and levels.max() > 0 and _are_shared(levels, membership))


def _refuse_if_sites_differ(
    table: Table, site: str, traits: Sequence[str], levels: Integers, membership: Integers
) -> str:
    """Test each trait's group means between unlinked sites. Gives a warning if none differs."""
    from scipy.stats import f_oneway

    for trait in traits:
        values = pd.Series(table.numbers(trait, allow_missing=True))
        means = values.groupby([levels, membership]).mean().dropna()
        samples = [sample for _, sample in means.groupby(level=0)]
        testable = 1 < len(samples) < means.nunique()
        if testable and f_oneway(*samples).pvalue < _CHANCE / len(traits):
            raise InputError(
                f"{table.path}: the design is not connected. Each group lies in one '{site}', and "
                f"'{trait}' differs between those, so their effects cannot be told from the "
                f"groups'. Score each '{site}' alone or, if the differences are the groups' own, "
                "add --block none."
            )
    return (
        f"Each group lies in one '{site}', so its effects could not be removed. No trait clearly "
        "shows one."
    )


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
