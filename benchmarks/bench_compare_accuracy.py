"""Whether `solve` and precision goals are as precise as they say."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, stats

import simlab
from benchmarks.bench_compare import STUDY, vectorised_config
from benchmarks.harness import Row

OUTCOMES = """
def rare(rng, size, cell):
    return rng.normal(0, 0.1, size) + 10 * (rng.random(size) < 0.004)

def lognormal(rng, size, cell):
    return rng.lognormal(0, 1.5, size)

def normal(rng, size, cell):
    return rng.normal(size=size)
"""
SEEDS = 200


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.py").write_text(STUDY + OUTCOMES, encoding="utf-8")
        yield from _solve(folder)
        yield from _goals(folder)


def _power(n: Any) -> Any:
    df = 2 * n - 2
    return stats.nct.sf(stats.t.isf(0.025, df), df, 0.5 * np.sqrt(n / 2))


def _solve(folder: Path) -> Iterator[Row]:
    exact = optimize.brentq(lambda n: _power(n) - 0.8, 10, 500)
    solve = {"axis": "n", "between": [10, 500], "measure": "rejection", "target": 0.8}
    config = vectorised_config(folder, fixed={"sd": 1, "shift": 0.5}, solve=solve, replicates=2000)
    errors, covered, spent = [], [], []
    for seed in range(SEEDS):
        tables = simlab.run({**config, "seed": seed}, cache=False, jobs=1, quiet=True).tables
        found = tables["solutions"].iloc[0]
        errors.append(found["n"] - exact)
        covered.append(found["low"] <= exact <= found["high"])
        spent.append(tables["performance"].query("measure == 'failures'")["replicates"].sum())
    share = float(np.mean(covered))
    job = f"`solve` for a t test's n: coverage over {SEEDS} seeds"
    yield Row(job, f"{share:.1%}", "≥ 93%", share >= 0.93)

    # The fewest replicates with which a grid, read by linear interpolation, is as precise.
    rng, rmse = np.random.default_rng(0), np.sqrt(np.mean(np.square(errors)))
    grid, count = np.arange(10, 501, 10), 100
    power = np.nan_to_num(_power(grid), nan=1).clip(0, 1)
    while True:
        rates = np.sort(rng.binomial(count, power, (2000, len(grid))) / count)
        read = np.array([np.interp(0.8, each, grid) for each in rates])
        if np.sqrt(np.mean((read - exact) ** 2)) <= rmse:
            break
        count = round(count * 1.05)
    ratio = np.mean(spent) / (count * len(grid))
    job = "`solve`'s replicates, over those of an equally precise grid in steps of 10"
    yield Row(job, f"{ratio:.3f} ({np.mean(spent):,.0f})", "≤ 0.2", bool(ratio <= 0.2))


def _goals(folder: Path) -> Iterator[Row]:
    cases = [("rare", 0.04, 0.01, 0.88), ("lognormal", np.exp(1.125), 0.15, 0.88)]
    for function, true, goal, least in [*cases, ("normal", 0, 0.015, 0.94)]:
        config = {
            "experiment": "sweep",
            "function": f"{folder / 'study.py'}:{function}",
            "vectorised": True,
            "block": 100,
            "grid": {"cell": list(range(2000))},
            "replicates": {"mcse": goal},
        }
        summary = simlab.run(config, cache=False, jobs=1, quiet=True).tables["summary"]
        error = summary["mean"] - true
        ratio, share = (
            np.sqrt((error**2).mean()) / goal,
            (error.abs() <= 1.96 * summary["mcse"]).mean(),
        )
        yield Row(
            f"Stopping at a precision, {function} outcomes, 2,000 cells",
            f"error {ratio:.2f} × the goal; coverage {share:.1%}",
            f"≤ 1.2; ≥ {least:.0%}",
            bool(ratio <= 1.2 and share >= least),
        )
