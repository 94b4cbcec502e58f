"""One method's performance in one condition, summed as its replicates arrive."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simlab.arrays import Booleans, Floats, Seed
from simlab.errors import InputError
from simlab.performance.measures import (
    LARGEST,
    MEASURES,
    OUTPUTS,
    REFERENCE,
    RESULTS,
    Criteria,
    Measure,
    Outputs,
    differences_of,
    measures_of,
    precision_gain,
    rate_or_mean,
    share,
    usable,
)
from simlab.performance.resampling import OwnMeasure, bootstrap
from simlab.performance.sums import Sums

BATCH = 100_000


class _Block(NamedTuple):
    size: int
    outputs: Outputs
    reference: Outputs
    warned: int = 0


class Accumulator:
    """Sums one method's outputs in one condition, in memory that does not grow with replicates.

    Parameters
    ----------
    truth : float, optional
        The estimand's true value. An output named `truth` overrides it, replicate by replicate.
    level : float
        The intervals' nominal coverage.
    alpha : float, optional
        A `p_value` at or below this rejects. By default, 1 − `level`.
    null : float
        With neither `p_value` nor `reject`, an interval that misses this value rejects.
    keep : int or None
        How many of the first replicates to keep as they came. None keeps all.
    batch : int
        Replicates wait until there are this many, and are then summed together. Bias-eliminated
        coverage tests each batch against the mean estimate so far, so it is exact for one batch.

    Examples
    --------
    >>> accumulator = Accumulator(truth=1.0)
    >>> accumulator.add({"estimate": np.array([1.0, 2.0])}, size=2)
    >>> accumulator.add({"estimate": np.array([3.0, np.nan])}, size=2)
    >>> accumulator.measures()["empirical_se"].value, accumulator.measures()["failures"].value
    (1.0, 0.25)
    """

    def __init__(
        self,
        truth: float | None = None,
        *,
        level: float = 0.95,
        alpha: float | None = None,
        null: float = 0.0,
        keep: int | None = 0,
        batch: int = BATCH,
    ) -> None:
        alpha = round(1 - level, 12) if alpha is None else alpha
        for name, value in (("level", level), ("alpha", alpha)):
            if not 0 < value < 1:
                raise InputError(f"{name} is {value}. It must lie between 0 and 1.")
        self.criteria = Criteria(truth, level, alpha, null)
        self.size = 0
        """The replicates so far, failed ones included."""
        self.labels: Sequence[object] | None = None
        """Names for the replicates, where they are not numbered from 1."""
        self._keep, self._batch = keep, batch
        self._waiting: list[_Block] = []
        self._kept: list[_Block] = []
        self._summed = self._worked = self._warned = 0
        self._given: list[str] = []
        self._reference_gives: list[str] = []
        self._is_reference = False
        # The standard outputs' sums are under "", and each own number's under its name.
        self._sums: dict[str, Sums] = {}
        self._paired: dict[str, Sums] = {}

    def add(
        self,
        outputs: Outputs,
        *,
        size: int,
        warned: Booleans | None = None,
        failed: Booleans | None = None,
        reference: Outputs | None = None,
    ) -> None:
        """Take the next replicates.

        Parameters
        ----------
        outputs : dict of ndarray, shape (size,)
            What the method returned, with NaN where it gave nothing. A replicate that lacks one of
            the standard outputs has failed.
        size : int
            The number of replicates.
        warned, failed : ndarray of bool, shape (size,), optional
            The replicates in which the method warned, and those in which it raised.
        reference : dict of ndarray, shape (size,), optional
            The reference's outputs for the same data. The reference itself passes `outputs`.
        """
        if reference is outputs:
            self._is_reference, reference = True, None
        if failed is not None and failed.any():
            outputs = {name: np.where(failed, np.nan, values) for name, values in outputs.items()}
        warnings = 0 if warned is None else int(np.count_nonzero(warned))
        self._waiting.append(_Block(size, outputs, reference or {}, warnings))
        self.size += size
        if self.size - self._summed >= self._batch:
            self.flush()

    def measures(self) -> dict[str, Measure]:
        """Every measure that the outputs allow.

        Returns
        -------
        dict of Measure
            By name, with `mean_NAME` for each of the method's own numbers.
        """
        self.flush()
        found = measures_of(self._sums[""]) if "" in self._sums else {}
        if self._is_reference and "empirical_se" in found:
            found["precision_gain"] = Measure(0.0, 0.0, self._worked)
        elif "" in self._paired and (gain := precision_gain(self._paired[""])):
            found["precision_gain"] = gain
        if self.size:
            found["failures"] = share((self.size - self._worked) / self.size, self.size)
            found["warnings"] = share(self._warned / self.size, self.size)
        return self._in_order(found, self._sums)

    def differences(self) -> dict[str, Measure]:
        """Each measure less the reference's, over the replicates where both worked.

        Returns
        -------
        dict of Measure
            By name. It is empty for the reference itself.
        """
        self.flush()
        found = differences_of(self._paired[""]) if "" in self._paired else {}
        return self._in_order(found, self._paired)

    @property
    def outputs(self) -> list[str]:
        """The names of what the method has returned."""
        self.flush()
        return self._given

    def resampled(
        self, name: str, function: OwnMeasure, rng: Seed, *, paired: bool = False
    ) -> Measure | None:
        """A measure of the user's own, with its error by the bootstrap. It needs `keep=None`.

        Parameters
        ----------
        name : str
            What a message calls it.
        function : callable
            Takes by name any of the outputs, as arrays over the usable replicates, and `truth`.
        rng : int or Generator or None
            For the resamples.
        paired : bool
            Give its difference from the reference's instead.

        Returns
        -------
        Measure or None
            None if a method lacks something that the function takes, or never worked.
        """
        size, *methods = self.kept()
        if size < self.size:
            raise InputError("A measure of your own needs every replicate. Pass keep=None.")
        generator = np.random.default_rng(rng)
        return bootstrap(
            name, function, size, methods[: 1 + paired], self.criteria.truth, generator
        )

    def kept(self) -> tuple[int, Outputs, Outputs]:
        """The replicates that were kept.

        Returns
        -------
        size : int
        outputs, reference : dict of ndarray, shape (size,)
        """
        self.flush()
        block = _joined(self._kept, self._given, self._reference_gives)
        return block.size, block.outputs, block.reference

    @np.errstate(over="ignore", invalid="ignore")
    def flush(self) -> None:
        """Sum the replicates that wait for a full batch, which frees their memory."""
        if not self._waiting:
            return
        block = _joined(self._waiting, self._given, self._reference_gives)
        size, outputs, reference, warned = block
        # A standard output that appears only now was lacking in every earlier replicate.
        if _standard(outputs) - _standard(self._given):
            self._sums, self._paired, self._worked = {}, {}, 0
        if _standard(reference) != _standard(self._reference_gives):
            self._paired = {}
        self._given, self._reference_gives = list(outputs), list(reference)
        if (room := size if self._keep is None else min(size, self._keep - self._summed)) > 0:
            first = np.arange(room)
            self._kept.append(_Block(room, _rows(outputs, first), _rows(reference, first)))
        worked = usable(outputs, size)
        self._waiting = []
        self._summed += size
        self._warned += warned
        self._worked += int(np.count_nonzero(worked))
        self._sum(self._sums, worked, {"": outputs})
        if reference:
            both = worked & usable(reference, size)
            self._sum(self._paired, both, {"": outputs, REFERENCE: reference})

    def _sum(self, sums: dict[str, Sums], rows: Booleans, sides: dict[str, Outputs]) -> None:
        if not rows.any():
            return
        if not rows.all():
            sides = {prefix: _rows(outputs, rows) for prefix, outputs in sides.items()}
        quantities: dict[str, Floats] = {}
        for prefix, outputs in sides.items():
            quantities |= self.criteria.quantities(outputs, sums.get(""), prefix)
        fresh = {"": Sums.of(quantities)} if quantities else {}
        for name in sides[""]:
            if name not in OUTPUTS and all(name in outputs for outputs in sides.values()):
                own = sides[""][name] - (sides[REFERENCE][name] if REFERENCE in sides else 0.0)
                if len(own := own[np.abs(own) <= LARGEST]):
                    fresh[name] = Sums.of({"mean": own})
        for name, each in fresh.items():
            sums[name] = sums[name].merged(each) if name in sums else each

    def _in_order(self, found: dict[str, Measure], sums: dict[str, Sums]) -> dict[str, Measure]:
        """The standard measures, and then the means of the method's own numbers."""
        ordered = {name: found[name] for name in MEASURES if name in found}
        for name, own in sums.items():
            if name:
                is_rate = name in self._sums and _is_rate(self._sums[name])
                measure = rate_or_mean if is_rate else Measure
                mean, error = own.mean("mean"), own.error({"mean": 1})
                ordered[f"mean_{name}"] = measure(mean, error, own.count)
        return ordered


def _is_rate(own: Sums) -> bool:
    """Whether a number has the variance that it has if it is always 0 or 1."""
    mean = own.mean("mean")
    return math.isclose(own.products.item(), own.count * mean * (1 - mean))


def _standard(names: Sequence[str] | Outputs) -> set[str]:
    return set(names).intersection(OUTPUTS)


def _rows(outputs: Outputs, rows: np.ndarray) -> Outputs:
    return {name: values[rows] for name, values in outputs.items()}


def _joined(blocks: Sequence[_Block], given: list[str], reference_gives: list[str]) -> _Block:
    """One block, which has each output that is known already or has a value here."""
    sizes = [block.size for block in blocks]

    def join(parts: list[Outputs], known: list[str]) -> Outputs:
        joined = {}
        names = dict.fromkeys([*known, *(name for part in parts for name in part)])
        for name in names:
            pieces = [
                part[name] if name in part else np.full(size, np.nan)
                for part, size in zip(parts, sizes, strict=True)
            ]
            values = np.concatenate([[], *pieces])
            if name in known or not np.isnan(values).all():
                joined[name] = values
        # A method that never has a result has failed, whatever else it reports.
        return {} if RESULTS & names.keys() and not RESULTS & joined.keys() else joined

    return _Block(
        sum(sizes),
        join([block.outputs for block in blocks], given),
        join([block.reference for block in blocks], reference_gives),
        sum(block.warned for block in blocks),
    )
