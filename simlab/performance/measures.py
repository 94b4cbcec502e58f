"""The performance measures of Morris, White and Crowther (2019), Statistics in Medicine 38:2074.

Each is a function of the means of a few quantities that every replicate gives. Its Monte Carlo
error follows from its gradient. Unlike the paper's errors, these do not assume normal estimates.
"""

import math
from collections.abc import Iterator, Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from simlab.arrays import Booleans, Floats
from simlab.performance.sums import SQUARE, Sums
from simlab.rates import unless_all_or_none

OUTPUTS = ("estimate", "se", "df", "low", "high", "p_value", "reject", "truth")
"""What a method may return. Any other name is a number of its own, which is averaged."""

RESULTS = frozenset(("estimate", "low", "high", "p_value", "reject"))
"""The outputs that answer the question by themselves."""

MEASURES = {
    "mean_estimate": "Mean estimate",
    "bias": "Bias",
    "relative_bias": "Relative bias",
    "empirical_se": "Empirical SE",
    "mse": "MSE",
    "rmse": "RMSE",
    "model_se": "Model SE",
    "model_se_error": "Relative error of the model SE",
    "precision_gain": "Gain in precision",
    "coverage": "Coverage",
    "bias_eliminated_coverage": "Bias-eliminated coverage",
    "width": "Interval width",
    "rejection": "Rejection rate",
    "failures": "Failure rate",
    "warnings": "Warning rate",
}
"""Each measure's name in the tables, and in words."""

SHARES = ("coverage", "bias_eliminated_coverage", "rejection")
LARGEST = 1e70  # Beyond it an estimate has diverged, and its fourth power would overflow.
_ROUNDED_ONE = 1 + 1e-9  # Twice a tail, or a sum of probabilities, can round to just over 1.
REFERENCE = "\0"
"""Starts the names of the reference's quantities, where they are summed beside a method's."""

type Outputs = Mapping[str, Floats]
type Formula = tuple[float, dict[str, float]]
"""A measure's value, and its gradient in the quantities' means."""


class Measure(NamedTuple):
    """A measure's value, its Monte Carlo standard error, and the replicates behind it."""

    value: float
    mcse: float
    replicates: int


def share(value: float, count: int) -> Measure:
    return rate_or_mean(value, math.sqrt(max(value * (1 - value), 0) / count), count)


def rate_or_mean(value: float, error: float, count: int) -> Measure:
    """A mean of what may be rates, or of their paired differences."""
    return Measure(value, unless_all_or_none(error, abs(value), count), count)


def usable(outputs: Outputs, size: int) -> Booleans:
    """The replicates in which the method worked: it gave every standard output, and sensibly."""
    given = [name for name in OUTPUTS if name in outputs]
    if not given:
        return np.asarray(np.any([np.zeros(size), *map(np.isfinite, outputs.values())], axis=0))
    worked = np.ones(size, dtype=bool)
    for name in given:
        values = outputs[name]
        # An interval may be one-sided, and a t distribution normal.
        worked &= np.abs(values) <= (np.inf if name in ("df", "low", "high") else LARGEST)
    if "se" in outputs:
        worked &= outputs["se"] >= 0
    if "df" in outputs:
        worked &= outputs["df"] > 0
    if "p_value" in outputs:
        worked &= (outputs["p_value"] >= 0) & (outputs["p_value"] <= _ROUNDED_ONE)
    if "reject" in outputs:
        worked &= (outputs["reject"] == 0) | (outputs["reject"] == 1)
    if "low" in outputs and "high" in outputs:
        worked &= outputs["low"] <= outputs["high"]
    return worked


def interval(outputs: Outputs, level: float) -> tuple[Floats, Floats] | None:
    """The method's own interval, or else estimate ± z·se, with t for z where `df` is given."""
    if "low" in outputs or "high" in outputs:
        unbounded = np.full(len(next(iter(outputs.values()))), np.inf)
        return outputs.get("low", -unbounded), outputs.get("high", unbounded)
    if "estimate" not in outputs or "se" not in outputs:
        return None
    if "df" in outputs:
        from scipy.special import stdtrit

        distinct, place = np.unique(outputs["df"], return_inverse=True)
        margin = stdtrit(distinct, (1 + level) / 2)[place] * outputs["se"]
    else:
        margin = NormalDist().inv_cdf((1 + level) / 2) * outputs["se"]
    return outputs["estimate"] - margin, outputs["estimate"] + margin


class Criteria(NamedTuple):
    """What outputs are judged by."""

    truth: float | None
    level: float
    alpha: float
    null: float

    def quantities(self, outputs: Outputs, before: Sums | None, prefix: str = "") -> Outputs:
        """What each usable replicate adds to the sums. `before` has the earlier replicates'."""
        found: dict[str, Floats | Booleans] = {}
        truth = outputs.get("truth", self.truth)
        origin = 0.0 if truth is None else truth
        ends = interval(outputs, self.level)
        if truth is not None and "estimate" in outputs:
            found["truth"] = np.broadcast_to(truth, outputs["estimate"].shape)
        if "estimate" in outputs:
            error = found["error"] = outputs["estimate"] - origin
            mean = error[0] + (error - error[0]).mean()
            found["error" + SQUARE] = (error - mean) ** 2
            if before:
                earlier = before.mean(prefix + "error")
                mean = earlier + (mean - earlier) * len(error) / (len(error) + before.count)
            if ends:
                centre = origin + mean
                found["bias_eliminated_coverage"] = (ends[0] <= centre) & (centre <= ends[1])
        if "se" in outputs:
            found["variance"] = outputs["se"] ** 2
        if ends:
            width = ends[1] - ends[0]
            found["width"] = np.where(width > LARGEST, np.inf, width)
            found["rejection"] = (ends[0] > self.null) | (ends[1] < self.null)
            if truth is not None:
                found["coverage"] = (ends[0] <= truth) & (truth <= ends[1])
        if "reject" in outputs:
            found["rejection"] = outputs["reject"] != 0
        elif "p_value" in outputs:
            found["rejection"] = outputs["p_value"] <= self.alpha
        return {prefix + name: np.asarray(values, dtype=float) for name, values in found.items()}


def measures_of(sums: Sums) -> dict[str, Measure]:
    """The measures that one method's sums allow."""
    return {
        name: share(value, sums.count)
        if name in SHARES
        else Measure(value, sums.error(gradient), sums.count)
        for name, (value, gradient) in _formulas(sums, "")
        if math.isfinite(value)
    }


def differences_of(paired: Sums) -> dict[str, Measure]:
    """Each measure less the reference's, from the sums of the replicates where both worked."""
    theirs, found = dict(_formulas(paired, REFERENCE)), {}
    for name, (value, gradient) in _formulas(paired, ""):
        if name in theirs and math.isfinite(difference := value - theirs[name][0]):
            both = gradient | {key: -slope for key, slope in theirs[name][1].items()}
            measure = rate_or_mean if name in SHARES else Measure
            found[name] = measure(difference, paired.error(both), paired.count)
    return found


def precision_gain(paired: Sums) -> Measure | None:
    """The reference's variance over the method's, less 1."""
    ours, theirs = "error" + SQUARE, REFERENCE + "error" + SQUARE
    if not (ours in paired.rows and theirs in paired.rows and paired.mean(ours) > 0):
        return None
    ratio = paired.mean(theirs) / paired.mean(ours)
    variance = paired.mean(ours) * paired.count / (paired.count - 1)
    gradient = {theirs: 1 / variance, ours: -ratio / variance}
    return Measure(ratio - 1, paired.error(gradient), paired.count)


def _formulas(sums: Sums, prefix: str) -> Iterator[tuple[str, Formula]]:
    error, square, variance, truth = (
        prefix + name for name in ("error", "error" + SQUARE, "variance", "truth")
    )
    sd = 0.0
    if error in sums.rows:
        bias, spread = sums.mean(error), sums.mean(square)
        yield "bias" if truth in sums.rows else "mean_estimate", (bias, {error: 1})
        if sums.count > 1:
            sd = math.sqrt(spread * sums.count / (sums.count - 1))
            yield "empirical_se", (sd, {square: 0.5 / sd} if sd else {})
        if truth in sums.rows:
            if true := sums.mean(truth):
                yield "relative_bias", (bias / true, {error: 1 / true, truth: -bias / true / true})
            rmse = math.sqrt(mse := spread + bias * bias)
            yield "mse", (mse, {square: 1, error: 2 * bias})
            yield "rmse", (rmse, {square: 0.5 / rmse, error: bias / rmse} if rmse else {})
    if variance in sums.rows:
        model = math.sqrt(sums.mean(variance))
        yield "model_se", (model, {variance: 0.5 / model} if model else {})
        if sd and model:
            ratio = model / sd
            gradient = {variance: 0.5 * ratio / model / model, square: -0.5 * ratio / sd / sd}
            yield "model_se_error", (ratio - 1, gradient)
    for name in (*SHARES, "width"):
        if prefix + name in sums.rows:
            yield name, (sums.mean(prefix + name), {prefix + name: 1})
