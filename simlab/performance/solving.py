"""The value of an axis at which a simulated measure reaches a target.

A short bisection finds the neighbourhood. Nearly all the replicates then go to pairs of values
close either side of the answer. A line through them gives the crossing, and Fieller's theorem its
interval. The line is fitted to the probit of a rate against the square root of the axis, where a
power curve is all but straight. The pairs close in as the replicates grow, so a curve's bend
always counts for less than the Monte Carlo error.
"""

import math
from collections.abc import Callable, Generator
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from simlab.performance.measures import Measure

_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(0.975)
_MOST_BISECTIONS = 30
# For each pair: its share of the replicates, and its distance from the target in final errors.
_PAIRS = ((1 / 8, 10), (1 / 4, 7), (5 / 8, 6))


class Solution(NamedTuple):
    """Where the measure crosses the target, with a 95% interval. NaN if `doubt` says why not."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    mcse: float = math.nan
    doubt: str = ""


Rounds: TypeAlias = Generator[dict[float, int], dict[float, Measure], Solution]
"""Yields the replicates wanted in all at some values, and is sent the measure at each."""


class _Line(NamedTuple):
    centre: float
    height: float
    slope: float
    height_variance: float
    slope_variance: float

    @property
    def root(self) -> float:
        return self.centre - self.height / self.slope


class Search:
    """The search for one crossing. It asks for replicates, and leaves making them to its caller.

    Parameters
    ----------
    between : (float, float)
        The range of the axis, over which the measure must rise or fall steadily.
    target : float
        What the measure is to reach.
    rate : bool
        Whether the measure is a share of the replicates.
    whole : bool
        Whether the axis takes only whole numbers.
    """

    def __init__(
        self, between: tuple[float, float], target: float, *, rate: bool, whole: bool
    ) -> None:
        self.between, self.target, self.rate, self.whole = between, target, rate, whole
        self.points: dict[float, Measure] = {}
        self._asked: dict[float, int] = {}
        self._power = 0.5 if between[0] >= 0 else 1.0
        self._rising = 1.0

    def rounds(self, step: int, budget: Callable[[float], int]) -> Rounds:
        """Carry out the search.

        Parameters
        ----------
        step : int
            The replicates at each value of the bisection, which starts with the two ends.
        budget : callable
            Gives the replicates to spend around the answer, from the SD of one replicate there.

        Returns
        -------
        generator
            It yields the replicates wanted in all at some values, must be sent the `Measure` at
            each, and returns the `Solution`.
        """
        low, high = self.between
        self.points |= yield self._more([low, high], step)
        if min(abs(self._z(low)), abs(self._z(high))) < 3:  # An end may be on either side.
            self.points |= yield self._more([low, high], 4 * step)
        self._rising = math.copysign(1, self.points[high].value - self.points[low].value)
        if self._z(low) > 3 or self._z(high) < -3:
            return self._outside()
        for _ in range(_MOST_BISECTIONS):
            if sum(abs(self._z(x)) < 1.5 for x in self.points) > 1:
                break
            if (middle := self._likeliest()) in self.points:
                break
            self.points |= yield self._more([middle], step)
        line = self._first_line()
        nearest = min(self.points, key=lambda x: abs(self._z(x)))
        root_size = math.sqrt(self.points[nearest].replicates)
        spread = self._gap(nearest)[1] * root_size
        sd = self.points[nearest].mcse * root_size
        total = budget(math.sqrt(self.target * (1 - self.target)) if self.rate else sd)
        for share, errors in _PAIRS:
            pair = self._pair(line.root, errors * spread / math.sqrt(total) / line.slope)
            self.points |= yield self._more(pair, max(math.ceil(share * total / 2), 2))
            fitted = self._fit(*pair)
            # A slope that is mostly noise would throw the next pair far off.
            slope = min(max(fitted.slope, line.slope / 2), line.slope * 2)
            line = fitted._replace(slope=slope)
        return self._solution(fitted)

    def _more(self, values: list[float], replicates: int) -> dict[float, int]:
        asked = {x: self._asked.get(x, 0) + replicates for x in values}
        self._asked |= asked
        return asked

    def _gap(self, x: float) -> tuple[float, float]:
        """How far the measure is past the target on the line's scale, and the error of that."""
        value, error, count = self.points[x]
        if not self.rate:
            floor = 1e-12 * (abs(value) + abs(self.target)) or 1e-100
            return self._rising * (value - self.target), error if error > floor else floor
        # The 0.4 keeps a rate of 0 or 1 finite, and cancels most of the probit's bias.
        probit, aim = map(_NORMAL.inv_cdf, ((value * count + 0.4) / (count + 0.8), self.target))
        error = math.sqrt(self.target * (1 - self.target) / count) / _NORMAL.pdf(aim)
        return self._rising * (probit - aim), error

    def _z(self, x: float) -> float:
        gap, error = self._gap(x)
        return gap / error

    def _scaled(self, x: float) -> float:
        return float(x**self._power)

    def _unscaled(self, place: float) -> float:
        return float(max(place, 0) ** 2 if self._power < 1 else place)

    def _likeliest(self) -> float:
        """The middle of the stretch that the signs so far favour. A wrong turn is not final."""
        values = sorted(self.points)
        above = np.array([_NORMAL.cdf(self._z(x)) for x in values]).clip(1e-12, 1 - 1e-12)
        odds = np.cumsum(np.log((1 - above) / above))[:-1]
        best = int(np.argmax(odds + np.log(np.diff(list(map(self._scaled, values))))))
        low, high = values[best : best + 2]
        if low > 0:
            middle = math.sqrt(low * high)
        else:
            middle = self._unscaled((self._scaled(low) + self._scaled(high)) / 2)
        return round(middle) if self.whole else _short(middle, high - low)

    def _first_line(self) -> _Line:
        """Through the nearest values that are clearly on either side."""
        middle, (low, high) = self._likeliest(), self.between
        low = max((x for x in self.points if x <= middle and self._z(x) < -2), default=low)
        high = min((x for x in self.points if x >= middle and self._z(x) > 2), default=high)
        rise = max(self._gap(high)[0] - self._gap(low)[0], self._gap(low)[1])
        slope = rise / (self._scaled(high) - self._scaled(low))
        return _Line(self._scaled(middle), 0.0, slope, math.nan, math.nan)

    def _pair(self, centre: float, distance: float) -> list[float]:
        first, last = map(self._scaled, self.between)
        distance = min(max(distance, 1e-9 * (last - first)), (last - first) / 4)
        centre = min(max(centre, first + distance), last - distance)
        low, high = self._unscaled(centre - distance), self._unscaled(centre + distance)
        if not self.whole:
            low, high = _short(low, high - low), _short(high, high - low)
            return [max(low, self.between[0]), min(high, self.between[1])]
        if round(low) == round(high) or high - low < 1:
            low = min(math.floor(self._unscaled(centre)), self.between[1] - 1)
            high = low + 1
        return [round(low), round(high)]

    def _fit(self, low: float, high: float) -> _Line:
        """Weighted least squares over the latest pair and the values around it."""
        reach = 0.5 * (self._scaled(high) - self._scaled(low))
        first, last = self._scaled(low) - reach, self._scaled(high) + reach
        near = [x for x in self.points if first <= self._scaled(x) <= last]
        places = np.array([self._scaled(x) for x in near])
        gaps, errors = np.array([self._gap(x) for x in near]).T
        # By replicates: in a skewed outcome, a weight from the error would favour low values.
        weights = np.array([self.points[x].replicates for x in near], dtype=float)
        weights /= weights.sum()
        centre = weights @ places
        leverage = weights * (places - centre) / (weights @ (places - centre) ** 2)
        variances = weights**2 @ errors**2, leverage**2 @ errors**2
        return _Line(*map(float, (centre, weights @ gaps, leverage @ gaps, *variances)))

    def _solution(self, line: _Line) -> Solution:
        centre, height, slope, height_variance, slope_variance = line
        if (steepness := slope * slope - _Z * _Z * slope_variance) <= 0 or slope < 0:
            if all(abs(self._z(x)) > 2 for x in self.between) and self._z(self.between[0]) < 0:
                return Solution(doubt="it is too flat near the target for so few replicates")
            return self._outside()
        if not self._scaled(self.between[0]) <= line.root <= self._scaled(self.between[1]):
            return self._outside()
        margin = _Z * math.sqrt(height_variance * steepness + slope_variance * height * height)
        low, high = (
            self._unscaled(centre + (side - height * slope) / steepness)
            for side in (-margin, margin)
        )
        # Rounded up, the interval holds both the crossing and the first whole number past it.
        top = math.ceil(high) if self.whole else high
        return Solution(self._unscaled(line.root), low, top, (high - low) / (2 * _Z))

    def _outside(self) -> Solution:
        first, last = (f"{self.points[x].value:.3g} at {x:g}" for x in self.between)
        return Solution(doubt=f"it is {first} and {last}")


def _short(value: float, span: float) -> float:
    """Rounded to a hundredth of the span or so, which keeps the tables readable."""
    return round(value, 2 - math.floor(math.log10(span))) if span > 0 else value
