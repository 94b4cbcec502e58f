"""How a row's scatter depends on its mean: constant, or a power of it or of what it lacks.

The power maximises the pseudo-likelihood of the squared residuals (Carroll & Ruppert 1988,
Transformation and Weighting in Regression, chapter 3).
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.fitting.solver.polish import Solution

POWERS = np.linspace(-4, 6, 41)
FLOORS = np.array([0, *np.logspace(-4, -0.5, 8)])
"""As shares of the largest mean."""
BINS = 60
FEWEST_DOF = 4
FLOOR_PENALTY = 2
"""AIC's. A missed floor flattens the power, which does more harm than a needless one."""


@dataclass(frozen=True, eq=False)
class Variance:
    """A row of weight 1 has the variance  scale · (size / e^centre)^power.

    Its size is √((mean - origin)² + floor²), and at least that of the response nearest the origin.
    """

    scale: float
    power: float = 0.0
    floor: float = 0.0
    origin: float = 0.0
    """Zero, or the ceiling towards which the scatter shrinks, as for per-cent inhibition."""
    least: float = 1.0
    centre: float = 0.0
    floor_centre: float = 0.0
    """The mean of (floor / size)², as `centre` is that of log size."""
    root_inverse: Floats | None = field(default=None, repr=False)
    """Of the information about the power and the floor. None if neither was estimated."""

    @property
    def law(self) -> str:
        size = f"({self.origin:.4g} − mean)" if self.origin else "mean"
        if self.floor:
            return f"({size}² + {self.floor:.2g}²)^{self.power / 2:g}"
        return f"{size}^{self.power:g}"

    @property
    def grows(self) -> bool:
        """Whether the scatter rises with the mean's size."""
        return self.power > 0 and not self.origin

    @property
    def estimated(self) -> int:
        """How many parameters the law has beside its scale."""
        return 1 + bool(self.floor) + bool(self.origin)

    def _log_size(self, means: Floats) -> Floats:
        sizes = np.hypot(means - self.origin, self.floor)
        return np.log(np.maximum(sizes, self.least)) - self.centre

    def relative(self, means: Floats) -> Floats:
        return np.exp(self.power * self._log_size(means))

    def leverage(self, means: Floats) -> Floats:
        """(2, means): how far two independent errors in the law carry into each variance."""
        if self.root_inverse is None:
            return np.zeros((2, len(means)))
        logs = self._log_size(means)
        shares = (self.floor / np.exp(logs + self.centre)) ** 2 - self.floor_centre
        return np.asarray(self.root_inverse @ np.array([logs, shares]))


def constant_variance(solution: Solution) -> Variance:
    return Variance(solution.rss / solution.dof if solution.dof else math.nan)


def power_variance(
    solution: Solution, y: Floats, *, if_clear: bool, assumed: Floats | None = None
) -> Variance:
    """The power that the residuals show; with `if_clear`, none unless they show it clearly.

    `assumed` holds the relative variances that the solution has been reweighted for already.
    """
    exact = np.abs(y - solution.predicted).max() <= 1e-11 * np.abs(y).max()
    if exact or solution.dof < FEWEST_DOF or not np.isfinite(solution.basis).all():
        return constant_variance(solution)
    # A row that is zero by definition, such as growth at time 0, says nothing about scatter.
    free = (1 - solution.leverages) * ((y != 0) | (solution.predicted != 0))
    sizes = np.maximum(np.abs(solution.predicted), np.abs(y[y != 0]).min())
    if if_clear and not _worth_a_look(sizes, solution.residuals, free):
        return constant_variance(solution)
    law = partial(_likeliest, solution, y, free, np.ones(len(y)) if assumed is None else assumed)
    evidence, variance = law(0.0)
    if variance.power < 0:
        ceiling = float(solution.predicted[sizes.argmax()])
        evidence, variance = max((evidence, variance), law(ceiling), key=lambda found: found[0])
    # A little stricter than BIC. Scatter that falls as the mean rises is rare, and needs more.
    if if_clear and not evidence > math.log(2 * len(y)) * (1 if variance.grows else 2):
        return constant_variance(solution)
    return variance


def _likeliest(
    solution: Solution, y: Floats, free: Floats, assumed: Floats, origin: float
) -> tuple[float, Variance]:
    """How far the best law with this origin lowers the deviance, and that law."""
    least = np.abs(y[y != origin] - origin).min()
    sizes = np.maximum(np.abs(solution.predicted - origin), least)
    if not np.ptp(sizes) or len((bins := _Bins(solution, sizes, free, assumed)).dof) < 2:
        return 0, constant_variance(solution)
    # Where the curve reaches the origin, a power alone would leave it no scatter.
    reached = origin or y.min() < 0 < y.max()
    floors = FLOORS[1 if reached else 0 :] * sizes.max()
    deviances = bins.deviance(POWERS[:, None], floors) + FLOOR_PENALTY * (floors > 0)
    row, column = np.unravel_index(deviances.argmin(), deviances.shape)
    nearby, floor = POWERS[row] + np.linspace(-0.2, 0.2, 41), floors[column]
    deviances = bins.deviance(nearby, floor) + FLOOR_PENALTY * (floor > 0)
    power = round(float(nearby[deviances.argmin()]), 2)
    evidence = float(bins.deviance(0.0, 0.0) - deviances.min())

    logs = np.log(np.hypot(bins.sizes, floor))
    relative = np.exp(power * (logs - logs.max()))
    expected = relative @ bins.mixing
    scale = np.average(bins.squares / expected, weights=bins.dof)
    # How each bin's log variance moves with the power, and with the floor.
    slopes = (relative * np.array([logs, (floor / np.exp(logs)) ** 2])) @ bins.mixing / expected
    centre, floor_centre = centres = np.average(slopes, axis=1, weights=bins.dof)
    spread = (slopes - centres[:, None]) * np.sqrt(bins.dof)
    root_inverse = np.linalg.pinv(np.linalg.qr(spread.T, mode="r"), rtol=1e-8).T
    return evidence, Variance(
        scale=float(scale * np.exp(power * (centre - logs.max()))),
        power=power,
        floor=float(floor),
        origin=origin,
        least=float(np.hypot(least, floor)),
        centre=float(centre),
        floor_centre=float(floor_centre),
        root_inverse=root_inverse,
    )


def _worth_a_look(sizes: Floats, residuals: Floats, free: Floats) -> bool:
    """A lenient score test, which spares most fits the search for a power."""
    trends = np.array([np.log(sizes), sizes / sizes.max()])
    trends -= (trends @ free / free.sum())[:, None]
    scores = trends @ residuals**2 * free.sum() / (residuals @ residuals)
    return bool((scores**2 > 2 * (trends**2 @ free)).any())


class _Bins:
    """Squared residuals, pooled over rows of nearly the same mean."""

    def __init__(self, solution: Solution, sizes: Floats, free: Floats, assumed: Floats) -> None:
        logs, telling = np.log(sizes), np.flatnonzero(free > 1e-9)
        steps = np.rint((logs - logs.min()) / np.ptp(logs) * BINS)[telling]
        bins = np.unique(steps, return_inverse=True)[1]

        def total(values: Floats) -> Floats:
            return np.asarray(np.bincount(bins, values[telling]))

        self.dof = total(free)
        self.sizes = np.exp(total(free * logs) / self.dof)
        self.squares = total(solution.residuals**2)
        # A residual holds its own error and a share of every other row's: (I - H)², entry by entry.
        parts = (solution.basis[telling[bins == index]] for index in range(len(self.dof)))
        grams = np.array([(part.T @ part).ravel() for part in parts])
        shares = grams @ grams.T + np.diag(total(2 * free - 1))
        self.mixing = shares / np.exp(total(free * np.log(assumed)) / self.dof)[:, None]
        """From each bin's variance to each bin's expected sum of squares."""

    def deviance(self, power: Any, floor: Any) -> Floats:
        """Minus twice the log likelihood at the best scale, for arguments that broadcast."""
        logs = np.log(np.hypot(self.sizes, np.expand_dims(floor, -1)) / self.sizes.max())
        expected = np.exp(np.expand_dims(power, -1) * logs) @ self.mixing
        scale = (self.squares / expected) @ self.dof
        return np.asarray(
            np.fmin(np.log(expected) @ self.dof + self.dof.sum() * np.log(scale), np.inf)
        )
