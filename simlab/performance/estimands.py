"""One method in one condition, whose estimands are known only from what it returns."""

import math
from collections.abc import Callable, Collection, Mapping

import numpy as np

from simlab.arrays import Booleans
from simlab.performance.accumulator import Accumulator
from simlab.performance.measures import SHARES, Measure, Outputs, usable
from simlab.performance.resampling import OwnMeasure
from simlab.rates import adjusted_error

RATES = (*SHARES, "failures", "warnings")
"""The measures that are shares of the replicates."""

_MAIN = ("mean_estimate", "bias", "empirical_se", "coverage", "rejection")


class Estimands:
    """An `Accumulator` for each estimand that a method reports, and the errors that a goal is for.

    Parameters
    ----------
    new : callable
        ``new(estimand)`` gives an empty accumulator. A single estimand is named "".
    own : dict of callable
        The user's own measures.
    """

    def __init__(self, new: Callable[[str], Accumulator], own: Mapping[str, OwnMeasure]) -> None:
        self.accumulators: dict[str, Accumulator] = {}
        self.size = self.failures = 0
        """The replicates so far, and those in which any estimand failed."""
        self._new, self._own, self._warned = new, own, 0

    def add(
        self,
        outputs: Mapping[str, Outputs],
        warned: Booleans,
        reference: Mapping[str, Outputs] | None = None,
    ) -> tuple[int, str] | None:
        """Take the next replicates.

        Parameters
        ----------
        outputs : dict of dict of ndarray, shape (size,)
            Each estimand's outputs.
        warned : ndarray of bool, shape (size,)
            The replicates in which the method warned.
        reference : dict of dict of ndarray, shape (size,), optional
            The reference's outputs for the same data. The reference itself passes `outputs`.

        Returns
        -------
        tuple or None
            The place of the first of these replicates that failed, and its estimand.
        """
        size, first = len(warned), None
        failed = np.full(size, not outputs)
        for estimand in outputs:
            self.of(estimand)
        for estimand, accumulator in self.accumulators.items():
            own = outputs.get(estimand, {})
            theirs = own if reference is outputs else (reference or {}).get(estimand)
            accumulator.add(own, size=size, warned=warned, reference=theirs)
            if not (worked := usable(own, size)).all():
                failed |= ~worked
                first = min(filter(None, [first, (int(worked.argmin()), estimand)]))
        self.size += size
        self.failures += int(np.count_nonzero(failed))
        self._warned += int(np.count_nonzero(warned))
        return first

    def finish(self) -> None:
        """Free the memory of the replicates that are not kept."""
        for accumulator in self.accumulators.values():
            accumulator.flush()

    def of(self, estimand: str) -> Accumulator:
        """An estimand's accumulator. If it is new, all the replicates so far have failed.

        Parameters
        ----------
        estimand : str

        Returns
        -------
        Accumulator
        """
        if estimand not in self.accumulators:
            self.accumulators[estimand] = self._new(estimand)
            if self.size:
                warned = np.arange(self.size) < self._warned
                self.accumulators[estimand].add({}, size=self.size, warned=warned)
                self.failures = self.size
        return self.accumulators[estimand]

    def measures(self, estimand: str, names: Collection[str] = ()) -> dict[str, Measure]:
        """Those of some measures that an estimand has.

        Parameters
        ----------
        estimand : str
        names : collection of str
            By default bias, empirical SE, coverage and rejection, or else the method's own means.

        Returns
        -------
        dict of Measure
        """
        accumulator = self.of(estimand)
        found = accumulator.measures()
        for name in self._own.keys() & names:
            if measure := accumulator.resampled(name, self._own[name], 0):
                found[name] = measure
        names = names or found.keys() & _MAIN or [n for n in found if n.startswith("mean_")]
        return {name: found[name] for name in found if name in names}

    def error(self, names: Collection[str] = ()) -> tuple[float, bool]:
        """What a precision goal is judged by.

        Parameters
        ----------
        names : collection of str
            As in `measures`.

        Returns
        -------
        error : float
            The largest of the measures' Monte Carlo errors.
        only_rates : bool
            Whether they are all rates.
        """
        errors, rates = [], []
        for estimand, accumulator in self.accumulators.items():
            # An error that rests on a few large estimates is as uncertain as their spread is.
            spread = accumulator.measures().get("empirical_se")
            margin = 1 + spread.mcse / spread.value if spread and spread.value else 1
            for name, each in self.measures(estimand, names).items():
                if name in RATES:  # One that is too extreme by chance also looks precise.
                    errors.append(max(each.mcse, adjusted_error(each.value, each.replicates)))
                else:
                    errors.append(each.mcse * margin * (1.1 if name in self._own else 1))
                rates.append(name in RATES)
        largest = math.inf if any(map(math.isnan, errors)) else max(errors, default=0.0)
        return largest, bool(rates) and all(rates)
