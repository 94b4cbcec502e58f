"""Tables of species' abundances at sites, which ecologists scale and compare in their own ways."""

from collections.abc import Callable

import numpy as np

from simlab.arrays import Floats, Integers

FEWEST_SPECIES, FEWEST_ZEROS = 6, 0.3
# Beyond this share of the total, columns without a zero are measurements beside some dummies.
MOST_EVERYWHERE = 0.9
# A species that is found this often is seldom always alone. So a column of so many ones is a
# yes/no variable, and a table of counts has few of its values in such columns.
OFTEN, MOST_YES_NO = 10, 0.15


def looks_like_community(values: Floats) -> bool:
    """Whether `values` (sites, species) are amounts of 0 or more, with many absences.

    Genotypes coded 0, 1 and 2 are not, nor are measurements beside yes/no variables.
    """
    present = values > 0
    if values.shape[1] < FEWEST_SPECIES or not (values >= 0).all():
        return False
    if 1 - present.mean() < FEWEST_ZEROS:
        return False
    zero_or_one = np.isin(values, [0, 1]).all(axis=0)
    if zero_or_one.all():
        return True
    if np.isin(values, [0, 1, 2]).all():
        return False
    found = present.sum(axis=0)
    yes_no = found[zero_or_one & (found >= OFTEN)].sum() / found.sum()
    everywhere = values[:, present.all(axis=0)].sum() / values.sum()
    return bool(yes_no < MOST_YES_NO and everywhere < MOST_EVERYWHERE)


def _divided(values: Floats, by: Floats) -> Floats:
    return values / np.where(by > 0, by, 1)


def _shares(values: Floats) -> Floats:
    return _divided(values, np.nansum(values, axis=1, keepdims=True))


def _wisconsin(values: Floats) -> Floats:
    return _shares(_divided(values, np.nanmax(values, axis=0)))


TRANSFORMS: dict[str, Callable[[Floats], Floats]] = {
    "sqrt": np.sqrt,
    "total": _shares,
    "hellinger": lambda values: np.sqrt(_shares(values)),
    "wisconsin": _wisconsin,
    "sqrt-wisconsin": lambda values: _wisconsin(np.sqrt(values)),
}


def cut_off(values: Floats) -> Integers:
    """The sites that no chain of shared species links to the largest group of sites."""
    from scipy.sparse import block_array, csr_array
    from scipy.sparse.csgraph import connected_components

    present = csr_array(values > 0)
    links = block_array([[None, present], [present.T, None]])
    groups = connected_components(links, directed=False)[1][: len(values)]
    return np.flatnonzero(groups != np.bincount(groups).argmax())
