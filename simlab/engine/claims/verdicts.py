"""The one rule that judges a published figure."""

import math
from dataclasses import dataclass

# Agreement on any other input was built in, or may have been.
INDEPENDENT = ("original", "simulated")
ERRORS = 3
CLOSE = 0.05


@dataclass(frozen=True)
class Comparison:
    published: float
    unit: float
    """One unit of the last printed digit."""
    computed: float
    our_error: float = 0.0
    source_error: float = 0.0
    is_rate: bool = False

    @property
    def std_error(self) -> float:
        return math.hypot(self.our_error, self.source_error)

    @property
    def band(self) -> float:
        return self.unit + ERRORS * self.std_error

    @property
    def spread(self) -> float:
        """The SD of the gap between two right answers, rounding included."""
        return math.hypot(self.std_error, self.unit / math.sqrt(12))

    @property
    def gap(self) -> float:
        """Published less computed, in units of `spread`."""
        return (self.published - self.computed) / self.spread

    @property
    def distance(self) -> float:
        # In binary, 0.82 - 0.81 is a hair more than 0.01.
        return abs(self.computed - self.published) * (1 - 1e-9)

    def verdict(self) -> str:
        distance = self.distance
        if distance > self.band:
            return "close" if distance <= CLOSE * abs(self.published) else "differs"
        # A band that reaches 100% cannot tell a coverage of 95% from one that is far off.
        reaches_all = self.is_rate and self.source_error and self.band > 1 - self.published
        if self.band <= abs(self.published) / 4 and not reaches_all:
            return "reproduced"
        # The band is wide beside the figure. That is no fault of ours if the source's is as wide.
        as_precise = self.band <= 2 * (self.unit + ERRORS * self.source_error)
        rounds_to_it = distance <= self.band - self.unit / 2
        return "reproduced" if as_precise and rounds_to_it else "consistent"


def at_best(verdict: str, input: str) -> str:
    """The verdict that this kind of input can bear."""
    return "consistent" if verdict == "reproduced" and input not in INDEPENDENT else verdict
