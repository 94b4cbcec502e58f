"""The blocks of a trial: the sites, years or replicates in which its groups were measured."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from simlab.arrays import Integers, numbered
from simlab.errors import InputError
from simlab.tables.read.names import folded, names_an_id, names_the_design, quoted
from simlab.tables.table import Table

__all__ = ["read_blocks"]

_SETTINGS = {
    "site": re.compile("site|loc|location|station|farm|env|environment|地点|试点|环境"),
    "year": re.compile("year|season|год|年份"),
    "trial": re.compile("trial|experiment|опыт|试验"),
}
# How often a pattern that is not there is taken to be: in sites' effects, or in a column's values.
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
        The columns of numbers. By default, all that are not `taken`. One that is not `taken` is a
        block if it was allotted to the groups by design.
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
        return {name: _filled(table, name) for name in columns}, []

    membership = numbered(groups)[0]
    labels = {name: table.text(name) for name in [*table.labels(), *codes] if name not in taken}
    measured = traits or table.variables([*taken, *labels])
    allotted = [n for n in measured if n not in taken and _is_allotted(table, n, membership)]
    labels |= {name: table.text(name) for name in allotted}
    settings = {
        name: kind
        for name in labels
        for kind, pattern in _SETTINGS.items()
        if pattern.fullmatch(folded(name))
    }
    crossing = {
        name: levels
        for name, cells in labels.items()
        if 2 * cells.count("") < len(cells)
        and _crosses(levels := numbered(cells)[0], membership, by_design=names_the_design(name))
    }
    blocks, warnings, combined = {}, [], np.zeros_like(membership)
    for name in sorted(
        crossing, key=lambda n: (n not in settings, n in allotted, crossing[n].max())
    ):
        levels = crossing[name]
        finer = np.unique(combined * len(levels) + levels, return_inverse=True)[1]
        if name in allotted and finer.max() == combined.max():
            continue  # A property of the blocks, such as rainfall.
        if "" in labels[name] and not names_the_design(name):
            warnings.append(f"'{name}' has blank cells, so it was not taken for blocks.")
        elif _are_shared(finer, membership):
            blocks[name], combined = levels, finer
        elif len(_cells(levels, membership)) == (levels.max() + 1) * (membership.max() + 1):
            # It holds every group at every level, as the columns of a Latin square do.
            blocks[name] = levels
        elif not names_an_id(name):
            warnings.append(
                f"'{name}' would cut the blocks into single plots, so its effects were left in. "
                "To remove them too, name each column with --block."
            )
    for name in [name for name in blocks if name not in settings]:
        others = [blocks[other] for other in blocks if other != name]
        if others and _is_a_trait(crossing[name], membership, others, names_the_design(name)):
            del blocks[name]
            warnings.append(
                f"'{name}' varies as a trait would, so it was not taken for blocks. If "
                "it is one, name each column with --block."
            )
    # Where other sites link the groups, a site that each lies in only says where it came from.
    linked = {settings.get(name) for name in blocks}
    measured = [name for name in measured if name not in blocks]
    for name in [name for name, kind in settings.items() if kind not in linked]:
        if _holds_whole_groups(levels := numbered(labels[name])[0], membership):
            if trait := _first_that_differs(table, measured, levels, membership):
                options = " ".join(f"--block {quoted(block)}" for block in blocks) or "--block none"
                raise InputError(
                    f"{table.path}: the design is not connected. Each group lies in one '{name}', "
                    f"and '{trait}' differs between those, so their effects cannot be told from "
                    f"the groups'. Take each '{name}' alone or, if the differences are the "
                    f"groups' own, add {options}."
                )
            warnings.append(
                f"Each group lies in one '{name}', so its effects could not be removed. No trait "
                "clearly shows one."
            )
    return {name: _filled(table, name) for name in labels if name in blocks}, warnings


def _filled(table: Table, name: str) -> list[str]:
    if "" in (cells := table.text(name)):
        raise InputError(
            f"{table.place(cells.index(''), name)} is empty, so the row has no block. Fill the "
            "label in, or name only the other blocks with --block (--block none if there is none)."
        )
    return table.groups(name)


def _pairs(*columns: Integers) -> int:
    """How many pairs of rows agree in all the columns."""
    counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


def _agreement(levels: Integers, membership: Integers) -> tuple[int, float]:
    """How many pairs of a group's rows share a level, and how many would by chance."""
    share = 2 * _pairs(levels) / (len(levels) * (len(levels) - 1))
    return _pairs(membership, levels), share * _pairs(membership)


def _is_allotted(table: Table, name: str, membership: Integers) -> bool:
    """Whether each group has most of a column's values, and equally often, as with sites' codes."""
    from scipy.special import pdtr

    values = table.matrix([name], allow_missing=True, limits=True)[:, 0]
    if np.isnan(values).any() or 2 * len((found := np.unique_inverse(values)).values) > len(values):
        return False
    levels = found.inverse_indices
    counts = np.unique_counts(levels * len(levels) + membership).counts
    full = 2 * len(counts) >= (levels.max() + 1) * (membership.max() + 1)
    even = np.bincount(counts).max() >= 0.9 * len(counts)
    kept, by_chance = _agreement(levels, membership)
    # Chance seldom fills many cells with equal replicates, but often with one row each.
    telling = (np.median(counts) > 1 and len(counts) >= 20) or pdtr(kept, by_chance) < _CHANCE
    return bool(full and even and kept < by_chance and telling)


def _is_a_trait(
    levels: Integers, membership: Integers, others: list[Integers], named: bool
) -> bool:
    """Whether a column varies within the `others`' blocks as a trait does.

    A factor of the design would tell some of a group's rows in one such block apart, or else cut
    those blocks evenly, and favour no group. One that is `named` for the design may be uneven.
    """
    from scipy.special import pdtrc

    varies = _pairs(*others, levels) < _pairs(*others)
    if not varies or _pairs(*others, membership, levels) < _pairs(*others, membership):
        return False
    kept, by_chance = _agreement(levels, membership)
    follows = kept - by_chance > _AGREEMENT * (_pairs(membership) - by_chance)
    follows = follows and pdtrc(kept - 1, by_chance) < _CHANCE
    sizes = np.unique(np.column_stack([*others, levels]), axis=0, return_counts=True)[1]
    return bool(follows or (not named and sizes.var() > sizes.mean() / 3))


def _holds_whole_groups(levels: Integers, membership: Integers) -> bool:
    """Whether several levels divide the groups among them, as families do."""
    nested = len(_cells(levels, membership)) == membership.max() + 1
    return bool(nested and levels.max() > 0 and _are_shared(levels, membership))


def _first_that_differs(
    table: Table, traits: Sequence[str], levels: Integers, membership: Integers
) -> str | None:
    """Test each trait's group means between levels that share no group."""
    from scipy.stats import f_oneway

    for trait, values in zip(traits, table.matrix(traits, True, limits=True).T, strict=True):
        means = pd.Series(values).groupby([levels, membership]).mean().dropna()
        samples = [sample for _, sample in means.groupby(level=0)]
        testable = 1 < len(samples) < means.nunique()
        if testable and f_oneway(*samples).pvalue < _CHANCE / len(traits):
            return trait
    return None


def _cells(levels: Integers, membership: Integers) -> Integers:
    """The level of each combination of a level and a group that occurs."""
    return np.asarray(np.unique(levels * len(levels) + membership) // len(levels))


def _are_shared(levels: Integers, membership: Integers) -> bool:
    """Whether most rows have another group beside them at their level."""
    return bool(np.mean(np.bincount(_cells(levels, membership))[levels] > 1) > 0.5)


def _crosses(levels: Integers, membership: Integers, *, by_design: bool) -> bool:
    """Whether groups recur at several levels, more often than slips in a family's name would."""
    sizes = np.bincount(membership)
    recurrences = len(_cells(levels, membership)) - len(sizes)
    # In an augmented design, only the checks have several rows.
    needed = 1 if by_design else np.max([levels.max(), 3, np.count_nonzero(sizes > 1) / 20])
    return bool(recurrences >= needed) and _are_shared(levels, membership)
