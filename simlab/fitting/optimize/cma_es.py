"""Covariance matrix adaptation, CMA-ES (Hansen 2016, arXiv:1604.00772), for rugged functions.

All restarts advance together, so that the function sees large batches.
"""

import math
from collections.abc import Callable

import numpy as np

from simlab.arrays import Floats

OVERHANG = 0.05


def population_size(size: int) -> int:
    return 2 * (4 + int(3 * math.log(size)))


def cma_es(
    evaluate: Callable[[Floats], Floats],
    starts: Floats,
    radii: Floats,
    rng: np.random.Generator,
    *,
    best: float,
    margin: Callable[[float], float],
    spent: Callable[[], bool],
) -> tuple[Floats, Floats]:
    """The lowest point that a run from each start finds in the unit cube, and its value."""
    count, size = starts.shape
    population = population_size(size)
    weights = math.log(population / 2 + 0.5) - np.log(np.arange(1, population // 2 + 1))
    weights /= weights.sum()
    mass = 1 / np.sum(weights**2)
    step_rate = (mass + 2) / (size + mass + 5)
    path_rate = (4 + mass / size) / (size + 4 + 2 * mass / size)
    rank_one = 2 / ((size + 1.3) ** 2 + mass)
    rank_many = min(1 - rank_one, 2 * (mass - 1.75 + 1 / mass) / ((size + 2) ** 2 + mass))
    unit_length = math.sqrt(size) * (1 - 1 / (4 * size) + 1 / (21 * size**2))

    ends, values = starts.copy(), evaluate(starts)
    live, centre, radius = np.arange(count), starts.copy(), radii.copy()
    covariance = np.tile(np.eye(size), (count, 1, 1))
    step_path, covariance_path = np.zeros((2, count, size))
    range_of_values = np.full(count, np.nan)
    for cycle in range(300 + 150 * size):
        normal = rng.standard_normal((len(live), population, size))
        steps = normal @ np.linalg.cholesky(covariance + 1e-14 * np.eye(size)).mT
        points = _reflect(centre[:, None] + radius[:, None, None] * steps)
        tried = evaluate(points.reshape(-1, size)).reshape(len(live), population)
        rows, order = np.arange(len(live))[:, None], tried.argsort(axis=1)[:, : population // 2]
        lowest = tried[rows, order]
        better = lowest[:, 0] < values[live]
        ends[live[better]] = points[rows[:, 0], order[:, 0]][better]
        values[live[better]] = lowest[better, 0]

        selected = steps[rows, order]
        move = weights @ selected
        centre += radius[:, None] * move
        step_path *= 1 - step_rate
        step_path += math.sqrt(step_rate * (2 - step_rate) * mass) * (weights @ normal[rows, order])
        covariance_path *= 1 - path_rate
        covariance_path += math.sqrt(path_rate * (2 - path_rate) * mass) * move
        covariance *= 1 - rank_one - rank_many
        covariance += rank_one * covariance_path[:, :, None] * covariance_path[:, None]
        covariance += rank_many * (selected.mT * weights) @ selected
        stretch = np.linalg.norm(step_path, axis=1) / unit_length - 1
        # The covariance is kept at unit size, so that the radius alone sets the steps' length.
        scale = np.sqrt(np.trace(covariance, axis1=1, axis2=2) / size)
        covariance /= scale[:, None, None] ** 2
        covariance_path /= scale[:, None]
        radius = np.minimum(radius * scale * np.exp(step_rate / (1 + step_rate) * stretch), 0.5)

        best = min(best, float(values.min()))
        with np.errstate(invalid="ignore"):
            latest = lowest[:, -1] - lowest[:, 0]
            range_of_values = np.fmax(latest, 0.7 * np.nan_to_num(range_of_values, posinf=0))
            settled = (range_of_values < 0.01 * margin(best)) | (radius < 1e-14)
            beaten = values[live] - 300 * range_of_values > best
        going = ~(settled | beaten) | (cycle < 10)
        if spent() or not going.any():
            break
        if not going.all():
            state = (live, centre, radius, covariance, step_path, covariance_path, range_of_values)
            live, centre, radius, covariance, step_path, covariance_path, range_of_values = (
                array[going] for array in state
            )
    return ends, values


def _reflect(points: Floats) -> Floats:
    """Fold points into the unit cube. The mirrors stand a little outside it, so that a minimum on
    a face is hit exactly."""
    width = 1 + 2 * OVERHANG
    shifted = (points + OVERHANG) / width
    return np.clip(np.abs(shifted - 2 * np.round(shifted / 2)) * width - OVERHANG, 0, 1)
