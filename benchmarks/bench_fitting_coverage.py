"""How often `fit`'s 95% intervals hold the truth, and its tests reject a true null."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row
from simlab.fitting import Formula, fit

REPLICATES = 1000
DOSES = np.repeat([0, 10, 20, 40, 80, 160, 320, 640.0], 4)
LOG_LOGISTIC = ("c + (d - c)/(1 + (x/e)^b)", {"c": 0.5, "d": 4, "e": 50, "b": 2.5}, DOSES)
DESIGNS = {
    "Exponential, 12 rows": ("a*exp(b*x)", {"a": 2, "b": 0.3}, np.linspace(0, 10, 12)),
    "Exponential, 24 rows": ("a*exp(b*x)", {"a": 2, "b": 0.3}, np.linspace(0, 10, 24)),
    "Power, 24 rows": ("a*x^b", {"a": 0.5, "b": 1.8}, np.linspace(2, 20, 24)),
    "Log-logistic, 32 rows": LOG_LOGISTIC,
}
DECAY = ("a*exp(-k*x)", {"a": 100, "k": 0.8}, np.repeat(np.linspace(0, 10, 10), 3))
INHIBITION = (LOG_LOGISTIC[0], {"c": 87.5, "d": 0, "e": 50, "b": 2.5}, DOSES)
LINE = ("a + b*x", {"a": 1, "b": 2}, np.linspace(1, 10, 12))
# The scatter, the errors, and the range that each parameter's coverage should lie in.
CASES = [
    ("growing", "ordinary", None),
    ("growing", "auto", (0.91, 1)),
    ("growing", "reweighted", (0.93, 1)),
    ("constant", "auto", (0.93, 0.97)),
]


def draw(mean, scatter, rng):
    sd = {
        "growing": 0.12 * mean,
        "constant": 0.03 * mean.max(),
        "shrinking": 0.12 * (100 - mean),
        "floored": np.hypot(0.1 * mean, 0.005 * mean.max()),
    }[scatter]
    return mean + sd * rng.standard_normal(len(mean))


def coverage(label, design, scatter, errors, limits):
    expression, truth, x = design
    mean, rng = Formula(expression).evaluate(truth | {"x": x}), np.random.default_rng(0)
    hits, new_rows = [], []
    for _ in range(REPLICATES):
        result = fit(
            f"y ~ {expression}", {"x": x, "y": draw(mean, scatter, rng)}, errors=errors, rng=rng
        )
        hits.append([result.low[name] < value < result.high[name] for name, value in truth.items()])
        bands, new = result.bands({"x": x}), draw(mean, scatter, rng)
        new_rows.append(
            ((bands.prediction_low < new) & (new < bands.prediction_high))[
                mean == mean.max()
            ].mean()
        )
    rates = np.mean(hits, axis=0)
    job = f"{label}, {scatter} scatter, `{errors}`"
    measured = ", ".join(f"{name} {rate:.1%}" for name, rate in zip(truth, rates, strict=True))
    measured += f"; a new row at the largest mean {np.mean(new_rows):.1%}"
    if not limits:
        return Row(job, measured)
    low, high = limits
    return Row(job, measured, f"{low:.0%} to {high:.0%}", low <= rates.min() <= rates.max() <= high)


def equal_groups():
    expression, truth, x = LOG_LOGISTIC
    data = {"x": np.tile(x, 2), "group": np.repeat(["A", "B"], len(x))}
    mean, rng = Formula(expression).evaluate(truth | data), np.random.default_rng(0)
    doses = {f"ED{p}": truth["e"] * (p / (100 - p)) ** (1 / truth["b"]) for p in (10, 50, 90)}
    targets = np.ravel([[dose, dose, 1] for dose in doses.values()])
    hits = []
    for _ in range(REPLICATES):
        result = fit(
            f"y ~ {expression}", data | {"y": draw(mean, "growing", rng)}, group="group", rng=rng
        )
        derived = result.derive(*doses).columns()
        hits.append((derived["low"] < targets) & (targets < derived["high"]))
    for name, (first, second, ratio) in zip(
        doses, np.mean(hits, axis=0).reshape(3, 3), strict=True
    ):
        yield Row(
            f"Two equal groups, growing scatter: {name}",
            f"{(first + second) / 2:.1%}; its ratio {ratio:.1%}",
        )


def rejections(label, design):
    expression, truth, x = design
    data = {"x": np.tile(x, 2), "group": np.repeat(["A", "B"], len(x))}
    mean, rng = Formula(expression).evaluate(truth | data), np.random.default_rng(0)
    rejected = []
    for _ in range(REPLICATES):
        result = fit(
            f"y ~ {expression}", data | {"y": draw(mean, "growing", rng)}, group="group", rng=rng
        )
        rejected.append([p < 0.05 for p in result.group_tests().p_values.values()])
    rates = zip(["all", *truth], np.mean(rejected, axis=0), strict=True)
    return Row(
        f"{label} in each of two equal groups, growing scatter: tests that reject at 5%",
        ", ".join(f"{name} {rate:.1%}" for name, rate in rates),
    )


def measure() -> Iterator[Row]:
    for label, design in DESIGNS.items():
        for case in CASES:
            yield coverage(label, design, *case)
    for errors in ("auto", "reweighted"):
        yield coverage("Decay, 30 rows", DECAY, "floored", errors, None)
        yield coverage("Per-cent inhibition, 32 rows", INHIBITION, "shrinking", errors, None)
        yield coverage("Line, 12 rows", LINE, "growing", errors, None)
    yield from equal_groups()
    for label in ("Exponential, 12 rows", "Log-logistic, 32 rows"):
        yield rejections(label, DESIGNS[label])
    yield rejections("Line, 12 rows", LINE)
