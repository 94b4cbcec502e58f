"""Find repeated scans of one sample, whatever the headers and the order of the rows.

A scan that is tested on a model of its twin hides most of the error. Two samples may also share a
value by chance, so each rule must hold far more often for equal values than for unequal ones.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Integers
from simlab.spectra.checks import as_samples
from simlab.spectra.folds import joined, link_repeats, number_groups
from simlab.spectra.preprocessing import Snv
from simlab.spectra.ridge import squared_distances

_FEWEST_VALUES = 10  # With fewer, a column holds classes or a design's levels.
_CLOSE = 0.25  # Of the usual distance to the nearest other sample.
_TWIN_REACH = 3.0  # Of the usual distance between twins, in a file that has many.
_MOST_SCANS = 12  # Of one sample. A value that more rows share is likelier a class.
_PROBES = 200
_BLOCK = 500
_SCAN_NUMBER = re.compile(r"(?<=\d)[a-z]$|[-_. #(]+(?:[a-z]*\s?\d{1,3}|[a-z])\)?$", re.IGNORECASE)


def find_repeats(X: ArrayLike, y: ArrayLike, *, codes: Sequence[ArrayLike] = ()) -> Integers:
    """Group the rows that seem to be scans of one sample.

    Rows are joined if they share a reference value and also a code, nearly the same spectrum, or
    a run of adjacent rows in a file made of such runs. Identical spectra are always joined.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    codes : sequence of array_like, each of shape (n,)
        Columns that may name the samples, with or without a scan's number as in S12_3. One
        counts only if equal codes go with equal reference values far more often than by chance.

    Returns
    -------
    ndarray of int, shape (n,)
        Group numbers, from 0 in order of first appearance.

    Examples
    --------
    >>> X = [[1.0, 2.0], [5.0, 1.0], [1.0, 2.001], [9.0, 9.0]]
    >>> find_repeats(X, [7.1, 3.2, 7.1, 7.1]).tolist()
    [0, 1, 0, 2]
    """
    X, y = as_samples(X, y, at_least=1)
    groups, values = link_repeats(X), np.unique(y, return_inverse=True)[1]
    distinct = np.unique(groups, return_index=True)[1]
    if values.max() + 1 == len(y) or not np.ptp(values[distinct]):
        return groups
    for labels in (*_sample_codes(codes, values), *_runs(y)):
        groups = joined(groups, _both(labels, values))
    # Scatter hides twins in the raw spectra, and noise hides them in a derivative.
    scaled = Snv().apply(X, np.arange(X.shape[1], dtype=np.float64))[0]
    for view in [X, scaled, np.diff(scaled)] if X.shape[1] >= _FEWEST_VALUES else [X]:
        reach = _reach(view[distinct], values[distinct])
        groups = joined(groups, _near_twins(view, values, reach))
    return groups


def sample_groups(X: Floats, y: Floats, groups: ArrayLike | None) -> Integers:
    """The given groups with identical spectra joined, or else the repeats that the data show."""
    return find_repeats(X, y) if groups is None else link_repeats(X, groups)


def _sample_codes(columns: Sequence[ArrayLike], values: Integers) -> Iterator[Integers]:
    n = len(values)
    chance = _pairs(values) / (n * (n - 1))
    for column in columns:
        whole = np.asarray(column, dtype=np.str_).tolist()
        for texts in (whole, [_SCAN_NUMBER.sub("", text) for text in whole]):
            # A blank is no code, so each stands alone.
            labels = number_groups(np.array([t or row for row, t in enumerate(texts)], object), n)
            shared = _pairs(_both(labels, values)) / max(_pairs(labels), 1)
            if labels.max() + 1 >= _FEWEST_VALUES and shared >= min(5 * chance, (1 + chance) / 2):
                # Lots and varieties tie now and then too, but most of their rows have no twin.
                twinned, coded = (
                    np.sum(_sizes(one) > 1) for one in (_both(labels, values), labels)
                )
                if 2 * twinned >= coded:
                    yield labels


def _runs(y: Floats) -> Iterator[Integers]:
    steps = np.diff(y)
    # Sorted or coarse values come in runs too, but then few runs are followed by a fall or a rise.
    turns = min(np.sum(steps > 0), np.sum(steps < 0))
    if np.mean(steps == 0) > 0.4 and turns >= 3 and len(np.unique(y)) >= _FEWEST_VALUES:
        yield np.cumsum([0, *(steps != 0)])


def _near_twins(X: Floats, values: Integers, reach: float) -> Integers:
    """Labels that join rows of one reference value whose spectra are within reach."""
    labels = np.arange(len(X))
    order = np.argsort(values, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(values[order])) + 1):
        for start in range(0, len(rows) - 1, _BLOCK):
            near = squared_distances(X[rows[start : start + _BLOCK]], X[rows]) <= reach**2
            for twins in near[near.sum(axis=1) > 1]:
                labels[rows[np.isin(labels[rows], labels[rows[twins]])]] = labels[rows[twins][0]]
    return labels


def _reach(X: Floats, values: Integers) -> float:
    """How far apart two scans of one sample may be, judged from some rows' nearest neighbours."""
    probes = np.argsort(values, kind="stable")[:: -(-len(X) // _PROBES)]
    distances = np.sqrt(squared_distances(X[probes], X))
    distances[np.arange(len(probes)), probes] = np.inf
    equal = values[probes, None] == values
    own, other = (np.where(rows, distances, np.inf).min(axis=1) for rows in (equal, ~equal))
    reach = _CLOSE * float(np.median(other))
    # Different samples come this close too. Unless twins outnumber them, a pair must stand out.
    if np.sum(own <= reach) <= np.sum(other <= reach) + 2:
        reach = min(reach, float(other.min()) / 2)
    if values.max() + 1 < min(_FEWEST_VALUES, len(X) / _MOST_SCANS):
        # A class can be a tight cluster, so its members must be close by its own measure.
        return min(reach, _CLOSE * float(np.median(distances[equal])))
    # Without repeats, a nearest neighbour has the next value up or down as often as the same.
    gaps = np.abs(values[distances.argmin(axis=1)] - values[probes])
    same, adjacent = np.sum(gaps == 0), np.sum(gaps == 1) / 2
    if values.max() + 1 >= _FEWEST_VALUES and same > max(5 * adjacent + 5, len(probes) / 5):
        reach = max(reach, _TWIN_REACH * float(np.median(own[gaps == 0])))
    return reach


def _both(first: Integers, second: Integers) -> Integers:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _sizes(labels: Integers) -> Integers:
    return np.bincount(labels)[labels]


def _pairs(labels: Integers) -> int:
    return int(np.sum(_sizes(labels) - 1))
