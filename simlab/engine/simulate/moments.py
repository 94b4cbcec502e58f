"""Running summaries of outcomes, and of their errors where the true value is known."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simlab.arrays import Floats
from simlab.errors import InputError, suggest
from simlab.rates import unless_all_or_none


class Moments(NamedTuple):
    """All that a summary needs from the finite draws of one outcome."""

    size: float = 0
    mean: float = math.nan
    squares: float = 0.0  # About the mean.
    low: float = math.inf
    high: float = -math.inf

    @classmethod
    def of(cls, draws: Floats) -> Moments:
        if len(draws) == 1:
            only = draws.item()
            return cls(1, only, 0.0, only, only) if math.isfinite(only) else cls()
        low, high = float(np.minimum.reduce(draws)), float(np.maximum.reduce(draws))
        if not (math.isfinite(low) and math.isfinite(high)):
            finite = draws[np.isfinite(draws)]
            return cls.of(finite) if len(finite) else cls()
        mean = low if low == high else float(np.add.reduce(draws)) / len(draws)
        centred = draws - mean
        return cls(len(draws), mean, float(np.add.reduce(centred * centred)), low, high)

    def joined(self, other: Moments) -> Moments:
        """Chan, Golub and LeVeque's update, which loses no digits to a large mean."""
        if not (self.size and other.size):
            return self if self.size else other
        size, shift = self.size + other.size, other.mean - self.mean
        return Moments(
            size,
            self.mean + shift * other.size / size,
            self.squares + other.squares + shift * shift * self.size * other.size / size,
            min(self.low, other.low),
            max(self.high, other.high),
        )

    @property
    def sd(self) -> float:
        return math.sqrt(self.squares / (self.size - 1)) if self.size > 1 else math.nan

    @property
    def mcse(self) -> float:
        return self.sd / math.sqrt(self.size) if self.size else math.nan

    @property
    def is_measurement(self) -> bool:
        """Whether a draw was neither a share nor a count, so that 0 and 1 are no special values."""
        return any(end % 1 > 0 and not 0 < end < 1 for end in (self.low, self.high))

    @property
    def is_rate(self) -> bool:
        """Whether every draw was 0 or 1: nothing else between them has so large a variance."""
        largest = self.size * self.mean * (1 - self.mean)
        return {self.low, self.high} <= {0, 1} and self.squares >= largest * (1 - 1e-9)

    def cautious_mcse(self) -> float:
        """The error if the most extreme draw came twice more.

        A rare event's variance is underestimated until it has been seen a few times, and an
        outcome that has never varied gives no ground to stop at all.
        """
        if self.low >= self.high:
            return math.inf
        extreme = max(self.high - self.mean, self.mean - self.low)
        return math.sqrt((self.squares + 2 * extreme * extreme) / (self.size * (self.size - 1)))


NO_DRAWS = Moments()


@dataclass(frozen=True)
class Truth:
    """What an outcome estimates, and the outcomes that hold its interval.

    `value` is a number, or the name of an axis, a fixed argument or another outcome.
    """

    value: float | str
    low: str | None = None
    high: str | None = None


# The summaries of an outcome's errors travel under its name plus one of these endings.
ENDINGS = ERROR, SQUARED_ERROR, COVERED, OPEN = "\0error", "\0squared", "\0covered", "\0open"


def summarise(
    draws: Mapping[str, Floats], truths: Mapping[str, Truth], arguments: Mapping[str, Any]
) -> dict[str, Moments]:
    """The moments of one block."""
    moments = {name: Moments.of(values) for name, values in draws.items()}
    if not truths:
        return moments
    for name, infinity in _open_ends(truths).items():
        if name in draws and (count := int(np.count_nonzero(draws[name] == infinity))):
            moments[name + OPEN] = Moments(count, math.copysign(1, infinity))
    for name, truth in truths.items():
        if name not in draws:
            continue
        true = truth.value
        if true == name and true not in arguments:
            raise InputError(
                f"truth: the outcome '{name}' cannot be its own true value. Give a number, or name "
                "an axis, a fixed argument or another outcome."
            )
        true = _look_up(true, {**draws, **arguments})
        with np.errstate(invalid="ignore", over="ignore"):
            error = draws[name] - true
            moments[name + ERROR] = Moments.of(error)
            moments[name + SQUARED_ERROR] = Moments.of(error * error)
        if truth.low and truth.high:
            low, high = _look_up(truth.low, draws), _look_up(truth.high, draws)
            known = (low < math.inf) & (high > -math.inf) & np.isfinite(true)
            covered = np.where(known, (low <= true) & (true <= high), np.nan)
            moments[name + COVERED] = Moments.of(covered)
    return moments


def _open_ends(truths: Mapping[str, Truth]) -> dict[str, float]:
    """The outcomes that end an interval, and the infinity that makes it one-sided."""
    lows = {truth.low: -math.inf for truth in truths.values() if truth.low}
    return lows | {truth.high: math.inf for truth in truths.values() if truth.high}


def _look_up(value: float | str, known: Mapping[str, Any]) -> Any:
    if not isinstance(value, str):
        return value
    if value not in known:
        names = [name for name in known if "\0" not in name]
        raise InputError(f"truth: nothing is named '{value}'. {suggest(value, names)}")
    if not isinstance(known[value], int | float | np.number | np.ndarray):
        raise InputError(f"truth: '{value}' is {known[value]!r:.60}. Name a number.")
    return known[value]


def usable(moments: Mapping[str, Moments], name: str) -> int:
    """How many of an outcome's draws were finite, or the open end of an interval."""
    return int(moments.get(name, NO_DRAWS).size + moments.get(name + OPEN, NO_DRAWS).size)


def first_failure(
    draws: Mapping[str, Floats], moments: Mapping[str, Moments], truths: Mapping[str, Truth]
) -> tuple[int, str] | None:
    """The index and outcome of a block's first draw that is not usable."""
    found = []
    for name, values in draws.items():
        if usable(moments, name) < len(values):
            unusable = ~np.isfinite(values) & (values != _open_ends(truths).get(name, 0))
            found.append((int(np.argmax(unusable)), name))
    return min(found) if found else None


def performance(moments: Mapping[str, Moments], name: str) -> dict[str, float]:
    """Bias, RMSE and coverage with their Monte Carlo errors. The RMSE's is by the delta method."""
    error, squared, covered = (
        moments.get(name + ending, NO_DRAWS) for ending in (ERROR, SQUARED_ERROR, COVERED)
    )
    rmse = math.sqrt(squared.mean)
    return {
        "bias": error.mean,
        "bias_mcse": error.mcse,
        "rmse": rmse,
        "rmse_mcse": squared.mcse / (2 * rmse) if rmse else 0.0,
        "coverage": covered.mean,
        "coverage_mcse": unless_all_or_none(covered.mcse, covered.mean, covered.size),
    }
