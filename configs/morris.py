"""A two-arm survival trial, and three estimates of its log hazard ratio."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq


class Trial(NamedTuple):
    """A value for each patient, in order of time."""

    time: Any
    event: Any
    treated: Any


def generate(rng: np.random.Generator, n: int, gamma: float, log_hazard_ratio: float) -> Trial:
    """The hazard is 0.1·γ·t^(γ−1), times the ratio if treated. Follow-up ends at t = 5."""
    treated = rng.integers(2, size=n)
    time = (rng.exponential(size=n) / (0.1 * np.exp(log_hazard_ratio * treated))) ** (1 / gamma)
    order = np.argsort(time)
    return Trial(time[order].clip(max=5), time[order] < 5, treated[order])


def exponential(data: Trial) -> dict[str, float]:
    events, exposure = _by_arm(data, data.event), _by_arm(data, data.time)
    rates = events / exposure
    return {"estimate": np.log(rates[1] / rates[0]), "se": np.sqrt(np.sum(1 / events))}


def weibull(data: Trial) -> dict[str, float]:
    """Given the shape, t^shape is exponential. So only the shape needs a search."""
    events, log_time = _by_arm(data, data.event), np.log(data.time)
    at_events = log_time @ data.event

    def moment(shape: float, power: int) -> Any:
        weights = np.exp(shape * log_time)
        return _by_arm(data, weights * log_time**power) / _by_arm(data, weights)

    shape = brentq(lambda g: events.sum() / g + at_events - events @ moment(g, 1), 0.1, 10)
    mean = moment(shape, 1)
    information = events.sum() / shape**2 + events @ (moment(shape, 2) - mean**2)
    known = exponential(data._replace(time=data.time**shape))
    return known | {"se": np.sqrt(known["se"] ** 2 + (mean[1] - mean[0]) ** 2 / information)}


def cox(data: Trial) -> dict[str, float]:
    """The partial likelihood, from how many in each arm were at risk at each event."""
    treated = np.cumsum(data.treated[::-1])[::-1][data.event]
    controls = np.arange(len(data.time), 0, -1)[data.event] - treated
    observed = data.treated @ data.event

    def chance(beta: float) -> Any:
        return treated / (treated + controls * np.exp(-beta))

    beta = brentq(lambda b: observed - chance(b).sum(), -10, 10)
    return {"estimate": beta, "se": (chance(beta) @ (1 - chance(beta))) ** -0.5}


def _by_arm(data: Trial, values: Any) -> Any:
    return np.bincount(data.treated, values, minlength=2)
