"""95% prediction intervals, sized by errors on samples that the model had not seen."""

from dataclasses import dataclass, field

import numpy as np

from simlab.arrays import Floats, Readable
from simlab.spectra.metrics import Scatter, rms, scatter_by_level

_LEVEL = 0.95
_ENOUGH = 200  # Samples from which the errors' own quantile needs no help from normal theory.


@dataclass(frozen=True, eq=False, repr=False)
class Interval(Readable):
    """prediction ± half_width × √(1 + T²/samples) × the scatter's factor at that prediction."""

    half_width: float
    samples: int
    scatter: Scatter = field(default_factory=Scatter)

    def around(self, values: Floats, t2: Floats) -> tuple[Floats, Floats]:
        half = self.half_width * np.sqrt(1 + t2 / self.samples) * self.scatter.at(values)
        return values - half, values + half


def normal_interval(rmse: float, count: int, samples: int, t2: float) -> Interval:
    """Student's interval, from the RMSE of `count` samples whose mean T² is `t2`."""
    from scipy.special import stdtrit

    sd = rmse / float(np.sqrt(1 + t2 / samples))
    return Interval(sd * float(stdtrit(count, (1 + _LEVEL) / 2)), samples)


def fit_interval(values: Floats, errors: Floats, t2: Floats, samples: int, count: int) -> Interval:
    """From held-out `values`, `errors` and `t2` of `count` samples, for a model of `samples`.

    The errors' own quantile holds whatever their law, but is noisy in a small set. There it is
    blended with Student's.
    """
    sizes = np.abs(errors) / np.sqrt(1 + t2 / samples)
    scatter = scatter_by_level(values, sizes, evidence=4 * len(values) / count)
    sizes /= scatter.at(values)
    own, trust = float(np.quantile(sizes, _LEVEL, method="weibull")), min(count / _ENOUGH, 1)
    student = normal_interval(rms(sizes), count, samples, 0).half_width
    return Interval(trust * own + (1 - trust) * student, samples, scatter)
