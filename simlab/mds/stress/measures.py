"""Measures of fit, for each subject. Every argument is (subjects, pairs)."""

import numpy as np

from simlab.arrays import Floats
from simlab.mds.geometry import count_objects, times_vector
from simlab.mds.stress.disparities import weigh


def stress1(distances: Floats, disparities: Floats, weights: Floats | None) -> Floats:
    residuals = distances - disparities
    misfit = _dot(residuals, residuals, weights)
    return np.asarray(np.sqrt(misfit / _dot(distances, distances, weights)))


def sstress(distances: Floats, disparities: Floats, weights: Floats | None) -> Floats:
    """Stress on squares. A negative disparity keeps its sign."""
    squares, targets = distances**2, np.abs(disparities)
    targets *= disparities
    squares *= (_dot(squares, targets, weights) / _dot(squares, squares, weights))[:, None]
    return stress1(targets, squares, weights)


def rsq(distances: Floats, disparities: Floats, weights: Floats | None) -> Floats:
    """0 where the disparities are constant."""
    x, y = (v - np.average(v, 1, weights, keepdims=True) for v in (distances, disparities))
    spread = _dot(x, x, weights) * _dot(y, y, weights)
    varies = spread > 1e-24 * _dot(distances, distances, weights) ** 2
    ratio = np.divide(_dot(x, y, weights) ** 2, spread, out=np.zeros(len(x)), where=varies)
    return np.asarray(np.minimum(ratio, 1))


def point_stress(distances: Floats, disparities: Floats, weights: Floats | None) -> Floats:
    """Each object's percentage of stress-1² over all subjects, or all 0 for a perfect fit."""
    objects = count_objects(distances.shape[1])
    misfit = weigh((distances - disparities) ** 2, weights)
    misfit /= _dot(distances, distances, weights)[:, None]
    by_object = np.sum([times_vector(row, np.ones(objects)) for row in misfit], axis=0)
    return 100 * by_object / by_object.sum() if by_object.sum() > 1e-14 else np.zeros(objects)


def _dot(first: Floats, second: Floats, weights: Floats | None) -> Floats:
    return np.asarray(np.vecdot(weigh(first, weights), second))
