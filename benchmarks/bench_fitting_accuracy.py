"""How often `fit` finds the least-squares solution, and what each part of its search adds."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import product
from unittest.mock import patch

import numpy as np

from benchmarks.fitting_nist import Nist, nist_problems
from benchmarks.fitting_problems import DEVELOPMENT, HELD_OUT, SECOND_SET
from benchmarks.harness import REFERENCE_DATA, Row
from simlab.errors import InputError
from simlab.fitting import fit
from simlab.fitting.formula.model import TreeModel
from simlab.fitting.solver.sum_of_squares import SumOfSquares
from simlab.fitting.starts.draw import Starts

SEEDS = 20
NO_REDRAWING = (SumOfSquares, "redraw", lambda self, points, rng, _: self.draw(len(points), rng))
NO_PROJECTION = (TreeModel, "linear_parameters", lambda self, columns: ())
BLIND_STARTS = (
    Starts,
    "__init__",
    lambda self, problem, scaled, init=Starts.__init__: init(self, problem, scaled=False),
)
# The method, and the parts of the search that are switched off.
ABLATIONS = {
    "default": ("auto",),
    "with the lattice (`contraction-expansion`)": ("contraction-expansion",),
    "without redrawing": ("auto", NO_REDRAWING),
    "without projection": ("auto", NO_PROJECTION),
    "with blind starts": ("auto", BLIND_STARTS),
    "lattice and Marquardt only": (
        "contraction-expansion",
        NO_REDRAWING,
        NO_PROJECTION,
        BLIND_STARTS,
    ),
    "lattice only (`plain`)": ("plain",),
}


def share(job, outcomes, target=None, suffix=""):
    rate = np.mean(outcomes)
    measured = f"{100 * rate:.1f}% of {len(outcomes)} runs{suffix}"
    if target is None:
        return Row(job, measured)
    return Row(job, measured, f"≥ {100 * target:g}%", rate >= target)


def timed_share(job, problems, solve, seeds):
    start = time.perf_counter()
    outcomes = [solve(problem, seed) <= problem.goal for problem in problems for seed in seeds]
    return share(
        job, outcomes, suffix=f"; {(time.perf_counter() - start) / len(seeds):.3g} s a suite"
    )


def accuracy(problems):
    fits = [
        (p, fit(p.formula, p.data, errors="ordinary", rng=seed))
        for p in problems
        for seed in range(SEEDS)
    ]
    yield share("NIST, no starts or bounds: solved", [f.rss <= p.goal for p, f in fits], 0.99)
    solved = [(p.name, *p.digits(f)) for p, f in fits if f.rss <= p.goal]
    parameters = min(digits for _, digits, _ in solved)
    errors = min(digits for name, _, digits in solved if name != "Lanczos1")
    yield Row(
        "NIST: fewest correct digits of a parameter", f"{parameters:.1f}", "≥ 6", parameters >= 6
    )
    yield Row(
        "NIST: the same of a standard error, Lanczos1 aside", f"{errors:.1f}", "≥ 4", errors >= 4
    )

    outcomes = []
    for p, x, y, seed in product(problems, (1e-6, 1e6), (1e-6, 1e6), range(SEEDS // 4)):
        # ENSO's formula fixes the unit of x, and Roszman1's that of y.
        x, y = (1 if p.name == "ENSO" else x), (1 if p.name == "Roszman1" else y)
        data = {name: column * (y if name == "y" else x) for name, column in p.data.items()}
        goal = p.goal * (y**2 if p.facts["response"] == "y" else 1)
        outcomes.append(fit(p.formula, data, rng=seed).rss <= goal)
    yield share("NIST with x and y rescaled by 1e±6: solved", outcomes, 0.99)


def peers(problems):
    for method in ("trf", "lm"):
        job = f"Peer: `least_squares` ({method}) from NIST's first start"
        yield timed_share(job, problems, lambda p, _, m=method: p.from_first_start(m), range(1))
    yield timed_share(
        "Peer: MINPACK from 30 blind starts", problems, Nist.restarted_minpack, range(2)
    )
    yield timed_share("Peer: differential evolution, polished", problems, Nist.evolution, range(2))


def ablated_fit(label, formula, data, seed):
    method, *changes = ABLATIONS[label]
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(patch.object(*change))
        return fit(formula, data, rng=seed, method=method)


def ablation(problems):
    for label in ABLATIONS:

        def solve(problem, seed, label=label):
            try:
                return ablated_fit(label, problem.formula, problem.data, seed).rss
            except InputError:
                return np.inf

        seeds = range(1 if "only" in label else 3)
        yield timed_share(f"Ablation on NIST: {label}", problems, solve, seeds)


def simulated(problems, seeds, label="default"):
    for problem, seed in product(problems, seeds):
        data, goal = problem.draw(seed)
        yield ablated_fit(label, f"y ~ {problem.expression}", data, seed).rss <= goal * (1 + 1e-6)


def measure() -> Iterator[Row]:
    with np.errstate(all="ignore"):
        if REFERENCE_DATA:
            problems = nist_problems()
            for part in (accuracy, peers, ablation):
                yield from part(problems)
        else:
            yield Row("NIST problems", "not run: SIMLAB_DATA does not point to the reference data")
        job = f"{len(HELD_OUT)} simulated problems kept out of the main tuning: solved"
        yield share(job, list(simulated(HELD_OUT, range(SEEDS))), 0.98)
        job = f"{len(SECOND_SET)} more, from five applied fields: solved"
        yield share(job, list(simulated(SECOND_SET, range(2))), 0.98)
        job = f"{len(DEVELOPMENT)} simulated problems used in tuning: solved"
        yield share(job, list(simulated(DEVELOPMENT, range(5))))
        for label in ("without redrawing", "without projection", "with blind starts"):
            outcomes = list(simulated(DEVELOPMENT, range(1), label))
            yield share(f"Ablation on those: {label}", outcomes)
