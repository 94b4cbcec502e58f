"""The speed of `fit` and `minimize`, beside SciPy and R's drc."""

import shutil
import time
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution, dual_annealing

from benchmarks.fitting_nist import nist_problems
from benchmarks.fitting_problems import MINIMA
from benchmarks.harness import REFERENCE_DATA, Row, faster, no_slower, peak_memory, process, seconds
from simlab.fitting import fit, minimize

REPEATS = 40
DRC = """
suppressMessages(library(drc))
work <- function() for (i in 1:{repeats}) ED(drm(DryMatter ~ Dose, Herbicide, data = S.alba,
    fct = LL.4(){shared}), 50, interval = "delta", display = FALSE)
cat(min(replicate(3, system.time(work())[["elapsed"]])))
"""
LONG_TABLE = """
import numpy as np
from simlab.fitting import fit
x = np.linspace(1, 80, {rows})
y = 1.3 + 30 * (1 - np.exp(-0.04 * x)) ** 1.4 + np.random.default_rng(0).normal(0, 1, {rows})
def work():
    return fit("y ~ 1.3 + a*(1 - exp(-b*x))^c", dict(x=x, y=y), rng=0)
work()
"""


def nist():
    problems = nist_problems()

    def suite(seed):
        return seconds(lambda: [fit(p.formula, p.data, rng=seed) for p in problems], repeats=2)

    ours = np.mean([suite(seed) for seed in range(5)])
    theirs = seconds(lambda: [p.from_first_start("trf") for p in problems], repeats=5)
    peer = "`least_squares` from NIST's first start"
    yield no_slower("NIST's 27 problems, with no starts", ours, peer, theirs, limit=1.5)


def mustard():
    data = pd.read_csv(REFERENCE_DATA / "field/mustard_dose_response.csv")
    formula = "DryMatter ~ c + (d - c)/(1 + (Dose/e)^b)"
    for job, shared, in_drc, target in [
        ("Two dose-response curves with their ED50s", [], "", 1),
        (
            "The same with shared limits",
            ["c", "d"],
            ", pmodels = data.frame(Herbicide, 1, 1, Herbicide)",
            None,
        ),
    ]:

        def work(shared=shared):
            for seed in range(REPEATS):
                fit(formula, data, group="Herbicide", shared=shared, rng=seed).derive("ED50")

        if shutil.which("Rscript"):
            theirs = float(process("Rscript", "-e", DRC.format(repeats=REPEATS, shared=in_drc)))
            yield faster(job, seconds(work) / REPEATS, "drc", theirs / REPEATS, target=target)
        else:
            yield Row(job, "not measured: Rscript is not on PATH")


def minima():
    """Success and time on textbook functions, beside SciPy's two global optimisers as they come."""
    solvers = {
        "ours": lambda f, box, seed: minimize(f, box, rng=seed),
        "differential evolution": lambda f, box, seed: differential_evolution(f, box, seed=seed),
        "dual annealing": lambda f, box, seed: dual_annealing(f, box, seed=seed),
    }
    for kind, functions in MINIMA.items():
        results = {}
        for label, solve in solvers.items():
            start = time.perf_counter()
            found = [
                solve(function, box, seed).fun <= lowest + 1e-6 * max(1, abs(lowest))
                for (function, box, lowest), seed in product(functions, range(3))
            ]
            results[label] = (time.perf_counter() - start, f"{label}, {np.mean(found):.0%} solved")
        ours, solved = results.pop("ours")
        for theirs, peer in results.values():
            yield faster(f"`minimize`, {kind} functions ({solved})", ours, peer, theirs, target=2)


def long_tables():
    times = {}
    for rows in (10_000, 100_000):
        exec(LONG_TABLE.format(rows=rows), scope := {})
        times[rows] = seconds(scope["work"])
    yield no_slower(
        "Growth curve, 100,000 rows", times[100_000], "10,000 rows", times[10_000], limit=15
    )
    yield peak_memory("Peak memory, 100,000 rows", LONG_TABLE.format(rows=100_000), limit_mb=200)


def measure() -> Iterator[Row]:
    with np.errstate(all="ignore"):
        if REFERENCE_DATA:
            yield from nist()
            yield from mustard()
        else:
            yield Row("NIST and mustard", "not run: SIMLAB_DATA is not set")
        yield from long_tables()
        yield from minima()
