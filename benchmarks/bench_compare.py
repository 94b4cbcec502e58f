"""`experiment: compare` beside R's SimDesign, its memory, and how well `solve` and goals hold."""

import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, stats

import simlab
from benchmarks.harness import SIMLAB, Row, faster, peak_memory, process, seconds

STUDY = """
import numpy as np
from scipy.special import stdtr

def generate(rng, n, sd, shift):
    return rng.normal(shift, 1, n), rng.normal(0, sd, n)

def generate_many(rng, size, n, sd, shift):
    return rng.normal(shift, 1, (size, n)), rng.normal(0, sd, (size, n))

def student(data):
    x, y = data
    n = x.shape[-1]
    t = (x.mean(-1) - y.mean(-1)) / np.sqrt((x.var(-1, ddof=1) + y.var(-1, ddof=1)) / n)
    return {"p_value": 2 * stdtr(2 * n - 2, -abs(t))}

def welch(data):
    x, y = data
    n = x.shape[-1]
    a, b = x.var(-1, ddof=1) / n, y.var(-1, ddof=1) / n
    t = (x.mean(-1) - y.mean(-1)) / np.sqrt(a + b)
    return {"p_value": 2 * stdtr((n - 1) * (a + b) ** 2 / (a * a + b * b), -abs(t))}

def rare(rng, size, cell):
    return rng.normal(0, 0.1, size) + 10 * (rng.random(size) < 0.004)

def lognormal(rng, size, cell):
    return rng.lognormal(0, 1.5, size)

def normal(rng, size, cell):
    return rng.normal(size=size)
"""
CONFIG = """
experiment: compare
generate: study.py:generate
methods: {Student: study.py:student, Welch: study.py:welch}
grid: {n: [10, 30, 100], sd: [1, 3], shift: [0, 0.5]}
replicates: 5000
"""
SIMDESIGN = """
suppressMessages(library(SimDesign))
design <- createDesign(n = c(10, 30, 100), sd = c(1, 3), shift = c(0, 0.5))
generate <- function(condition, fixed_objects) {
  list(x = rnorm(condition$n, condition$shift), y = rnorm(condition$n, 0, condition$sd))
}
analyse <- function(condition, dat, fixed_objects) {
  c(Student = t.test(dat$x, dat$y, var.equal = TRUE)$p.value, Welch = t.test(dat$x, dat$y)$p.value)
}
summarise <- function(condition, results, fixed_objects) EDR(results)
found <- runSimulation(design, 5000, generate, analyse, summarise, verbose = FALSE, save = FALSE)
write.csv(as.data.frame(found), "simdesign.csv")
"""
VECTORISED = ("--set=vectorised=true", "--set=generate=study.py:generate_many")
SEEDS = 200


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.py").write_text(STUDY, encoding="utf-8")
        (folder / "study.yaml").write_text(CONFIG, encoding="utf-8")
        yield from _speed(folder)
        yield from _memory(folder)
        yield from _solve(folder)
        yield from _goals(folder)


def _speed(folder: Path) -> Iterator[Row]:
    def compare(*options: str) -> None:
        place = ("--cache", uuid.uuid4().hex, "--out", uuid.uuid4().hex)
        process(*SIMLAB, "run", "study.yaml", "--no-figures", "-j1", *place, *options, cwd=folder)

    (folder / "study.R").write_text(SIMDESIGN, encoding="utf-8")
    if not shutil.which("Rscript"):
        print("Rscript with SimDesign is needed for the speed ratios.", file=sys.stderr)
        return
    theirs = seconds(lambda: process("Rscript", "study.R", cwd=folder), repeats=1)
    for how, options, target in (("plain functions", (), 3), ("vectorised", VECTORISED, 15)):
        job = f"Student's and Welch's tests, 12 cells × 5000, {how}"
        yield faster(job, seconds(partial(compare, *options)), "SimDesign", theirs, target=target)


def _config(folder: Path, **keys: Any) -> dict[str, Any]:
    return {
        "experiment": "compare",
        "generate": f"{folder / 'study.py'}:generate_many",
        "methods": {"Student": f"{folder / 'study.py'}:student"},
        "vectorised": True,
        **keys,
    }


def _memory(folder: Path) -> Iterator[Row]:
    for count in (10**6, 2 * 10**7):
        config = _config(folder, fixed={"n": 2, "sd": 1, "shift": 0}, replicates=count)
        call = f"simlab.run({config}, jobs=1, cache={str(folder / 'cache')!r}, quiet=True)"
        job = f"Memory of a comparison at {count:,} replicates"
        yield peak_memory(job, f"import simlab; {call}", limit_mb=None)


def _power(n: Any) -> Any:
    df = 2 * n - 2
    return stats.nct.sf(stats.t.isf(0.025, df), df, 0.5 * np.sqrt(n / 2))


def _solve(folder: Path) -> Iterator[Row]:
    exact = optimize.brentq(lambda n: _power(n) - 0.8, 10, 500)
    solve = {"axis": "n", "between": [10, 500], "measure": "rejection", "target": 0.8}
    config = _config(folder, fixed={"sd": 1, "shift": 0.5}, solve=solve, replicates=2000)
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
    for step in (10, 25):
        grid, count = np.arange(10, 501, step), 100
        power = np.nan_to_num(_power(grid), nan=1).clip(0, 1)
        while True:
            rates = np.sort(rng.binomial(count, power, (2000, len(grid))) / count)
            read = np.array([np.interp(0.8, each, grid) for each in rates])
            if np.sqrt(np.mean((read - exact) ** 2)) <= rmse or count > 10**5:
                break
            count = round(count * 1.05)
        ratio = np.mean(spent) / (count * len(grid))
        job = f"`solve`'s replicates, over those of an equally precise grid in steps of {step}"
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
