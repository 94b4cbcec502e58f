"""The value of an axis at which a simulated measure reaches a target.

A bisection with few replicates brackets the crossing, and the bracket gives the slope. Nearly all
the replicates then go to the crossing itself, in Newton steps of growing size, so the curve's shape
further off cannot bias the answer. Fieller's theorem gives the interval.
"""

import math
from collections.abc import Generator, Iterable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from simlab.performance.measures import Measure

_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(0.975)
_MOST_BISECTIONS = 40
_NEWTON_SHARES = (1 / 16, 1 / 8, 1 / 4, 9 / 16)
# In Monte Carlo errors:
_CLEAR, _FAR = 2.0, 4.5  # A bracket's ends lie between these distances from the target.
_STEEP = 5.0  # The slope that counts as known.
_NEAR = 8.0  # Values this close to the crossing, in the final error, are averaged.


class Solution(NamedTuple):
    """Where the measure crosses the target, with a 95% interval. NaN if `doubt` says why not."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    mcse: float = math.nan
    doubt: str = ""


type Asking = Generator[dict[float, int], dict[float, Measure]]


class _Line(NamedTuple):
    centre: float
    height: float
    height_error: float
    slope: float
    slope_error: float

    @property
    def root(self) -> float:
        return self.centre - self.height / self.slope

    def is_steep(self, errors: float) -> bool:
        return self.slope > errors * self.slope_error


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
    replicates : int
        How many to spend at the crossing, or the fewest if there is an `mcse`.
    mcse : float, optional
        The measure's Monte Carlo error to reach there instead.
    most : int, optional
        The limit on the replicates for that.

    Attributes
    ----------
    step : int
        The replicates at each value of the bisection.
    solution : Solution
        Known once `rounds` is exhausted.
    """

    def __init__(
        self,
        between: tuple[float, float],
        target: float,
        *,
        rate: bool,
        whole: bool,
        replicates: int,
        mcse: float | None = None,
        most: int = 10**10,
    ) -> None:
        self.between, self.target, self.rate, self.whole = between, target, rate, whole
        self.solution = Solution()
        # Enough to expect six of a rate's rarer result, so that "all" and "none" are clear signs.
        self.step = max(round(6 / min(target, 1 - target)) if rate else 30, replicates // 100)
        self._replicates, self._mcse, self._most = replicates, mcse, most
        self._points: dict[float, Measure] = {}
        self._asked: dict[float, int] = {}
        self._rising, self._logs = 1.0, False

    def rounds(self) -> Asking:
        """Carry out the search.

        Returns
        -------
        generator
            It yields the replicates wanted in all at some values, and must be sent the `Measure`
            at each. The first are `step` at each end.
        """
        yield from self._try_ends()
        if self._is_outside():
            self._give_up()
            return
        for _ in range(_MOST_BISECTIONS):
            if (x := self._next_bisection()) is None:
                break
            yield from self._add([x], self.step)
        yield from self._close_in()

    def _try_ends(self) -> Asking:
        """Until they tell whether the measure rises or falls."""
        low, high = self.between
        yield from self._add(self.between, self.step)
        ends = [self._points[x].value for x in self.between]
        self._logs = not self.rate and min(low, self.target, *ends) > 0
        while True:
            self._rising = math.copysign(1, self._points[high].value - self._points[low].value)
            known = self._fit(self.between).is_steep(3) or self._is_outside()
            if known or self._asked[low] > self._budget(low) / 2:
                return
            yield from self._add(self.between, self._asked[low])

    def _is_outside(self) -> bool:
        sides = [self._z(x) for x in self.between]
        return min(sides) > 4 or max(sides) < -4

    def _close_in(self) -> Asking:
        low, high = self._bracket()
        total = self._budget(min(self._points, key=lambda x: abs(self._z(x))))
        while True:
            line, spent = self._around(low, high), min(self._asked[low], self._asked[high])
            # A surer slope narrows the interval a little, so it is had only while it is cheap.
            if line.is_steep(_STEEP if spent > total / 20 else 2 * _STEEP) or spent > total / 2:
                break
            yield from self._add([low, high], spent)
        for share in _NEWTON_SHARES:
            if not line.is_steep(_Z):
                break
            values = self._at(line.root)
            yield from self._add(values, max(math.ceil(share * total / len(values)), 2))
            total = self._budget(values[0])
            low, high = min(low, *values), max(high, *values)
            line = self._refitted(self._around(low, high), values, total)
        self._conclude(line)

    def _add(self, values: Iterable[float], replicates: int) -> Asking:
        asked = {x: self._asked.get(x, 0) + replicates for x in values}
        self._asked |= asked
        self._points |= yield asked

    def _budget(self, x: float) -> int:
        """The replicates to spend at the crossing, if a replicate there varies as one does at x."""
        fewest = max(self._replicates, 10 * self.step)
        if self._mcse is None:
            return fewest
        _, error, count = self._points[x]
        variance = self.target * (1 - self.target) if self.rate else count * error * error
        return max(min(math.ceil(variance / self._mcse**2), self._most), fewest)

    # Lines are fitted on scales where the usual curves are all but straight: the probit of a power
    # against √n, and the log of a width or an error against log n.

    def _place(self, x: float) -> float:
        if self._logs:
            return math.log(x)
        return math.sqrt(x) if self.rate and self.between[0] >= 0 else x

    def _value(self, place: float) -> float:
        if self._logs:
            return math.exp(min(place, 700))
        return max(place, 0) ** 2 if self.rate and self.between[0] >= 0 else place

    def _gap(self, x: float) -> tuple[float, float]:
        """How far the measure is past the target, and the error of that."""
        value, error, count = self._points[x]
        if self.rate:
            # The 0.4 keeps a rate of 0 or 1 finite, and cancels most of the probit's bias.
            rate = (value * count + 0.4) / (count + 0.8)
            value, aim = _NORMAL.inv_cdf(rate), _NORMAL.inv_cdf(self.target)
            error = math.sqrt(self.target * (1 - self.target) / count) / _NORMAL.pdf(aim)
        elif self._logs:
            value = max(value, self.target / 1000)
            value, aim, error = math.log(value), math.log(self.target), error / value
        else:
            aim = self.target
        return self._rising * (value - aim), max(error, 1e-9 * (abs(value) + abs(aim)), 1e-100)

    def _z(self, x: float) -> float:
        gap, error = self._gap(x)
        return gap / error

    def _bracket(self) -> tuple[float, float]:
        """The nearest values that are clearly on either side, by the signs of all the values."""
        values = sorted(self._points)
        above = np.array([_NORMAL.cdf(self._z(x)) for x in values]).clip(1e-12, 1 - 1e-12)
        split = int(np.argmax(np.cumsum(np.log((1 - above) / above))[:-1])) + 1
        low = max((x for x in values[:split] if self._z(x) < -_CLEAR), default=values[0])
        return low, min((x for x in values[split:] if self._z(x) > _CLEAR), default=values[-1])

    def _next_bisection(self) -> float | None:
        """Halfway in from an end of the bracket that is still far from the target."""
        low, high = self._bracket()
        values = [x for x in sorted(self._points) if low <= x <= high]
        for end, inner in ((low, values[1]), (high, values[-2])):
            if abs(self._z(end)) > _FAR:
                middle = math.sqrt(end * inner) if low > 0 else (end + inner) / 2
                middle = round(middle) if self.whole else _short(middle, abs(end - inner))
                if middle not in self._points:
                    return middle
        return None

    def _at(self, place: float) -> list[float]:
        """The values to try for a place on the line: on a whole axis, its two neighbours."""
        low, high = self.between
        x = min(max(self._value(place), low), high)
        if self.whole:
            return [below := min(math.floor(x), high - 1), below + 1]
        first, last = self._bracket()
        return [min(max(_short(x, (last - first) / 100), low), high)]

    def _fit(self, values: Iterable[float]) -> _Line:
        """Least squares by replicates. Weights from the errors would favour a skewed low value."""
        rows = [(self._place(x), *self._gap(x), self._points[x].replicates) for x in values]
        places, gaps, errors, counts = np.array(rows).T
        weights = counts / counts.sum()
        offsets = places - (centre := weights @ places)
        leverage = weights * offsets / (weights @ offsets**2 if len(rows) > 1 else 1)
        height, slope = ((w @ gaps, np.linalg.norm(w * errors)) for w in (weights, leverage))
        return _Line(*map(float, (centre, *height, *slope)))

    def _around(self, low: float, high: float) -> _Line:
        return self._fit(x for x in self._points if low <= x <= high)

    def _refitted(self, wide: _Line, latest: list[float], total: int) -> _Line:
        """The slope of the wide line, through the values near the crossing alone."""
        if not wide.is_steep(_Z):
            return wide
        line = _Line(*self._fit(latest)[:3], *wide[3:])
        count = sum(self._points[x].replicates for x in latest)
        reach = _NEAR * line.height_error * math.sqrt(count / total) / wide.slope
        near = [x for x in self._points if x in latest or abs(self._place(x) - line.root) < reach]
        return _Line(*self._fit(near)[:3], *wide[3:])

    def _conclude(self, line: _Line) -> None:
        if not line.is_steep(_Z):
            self._give_up(", and changes too little near the target")
            return
        centre, height, height_error, slope, slope_error = line
        steepness = slope * slope - (_Z * slope_error) ** 2
        margin = _Z * math.sqrt(steepness * height_error**2 + (slope_error * height) ** 2)
        low, high = (
            self._value(centre + (side - height * slope) / steepness) for side in (-margin, margin)
        )
        if high < self.between[0] or low > self.between[1]:
            self._give_up()
            return
        # Rounded up, the interval holds both the crossing and the first whole number past it.
        top = math.ceil(high) if self.whole else high
        self.solution = Solution(self._value(line.root), low, top, (high - low) / (2 * _Z))

    def _give_up(self, more: str = "") -> None:
        first, last = (f"{self._points[x].value:.3g} at {x:g}" for x in self.between)
        self.solution = Solution(doubt=f"it is {first} and {last}{more}")


def _short(value: float, span: float) -> float:
    """Rounded to a hundredth of the span or so, which keeps the tables readable."""
    return round(value, 2 - math.floor(math.log10(span))) if span > 0 else value
