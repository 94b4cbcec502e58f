"""How well methods did in a simulation study, with Monte Carlo errors.

The package can be called: `simlab.performance(frame, ...)` is its function `performance`.
"""

import sys
from types import ModuleType

from simlab.performance.accumulator import Accumulator
from simlab.performance.estimands import RATES, Estimands
from simlab.performance.estimates import performance
from simlab.performance.measures import MEASURES, OUTPUTS, Measure
from simlab.performance.results import MOST_ESTIMATES, RESERVED, Performance, sample_size, tabulate
from simlab.performance.solving import Search, Solution

__all__ = [
    "MEASURES",
    "MOST_ESTIMATES",
    "OUTPUTS",
    "RATES",
    "RESERVED",
    "Accumulator",
    "Estimands",
    "Measure",
    "Performance",
    "Search",
    "Solution",
    "performance",
    "sample_size",
    "tabulate",
]


class _CallablePackage(ModuleType):
    __call__ = staticmethod(performance)


sys.modules[__name__].__class__ = _CallablePackage
