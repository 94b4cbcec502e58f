"""Success and speed of `fit`, on NIST's 27 problems and on simulated ones, beside SciPy."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
from scipy.optimize import differential_evolution, dual_annealing, least_squares

from benchmarks.fitting_problems import DEVELOPMENT, HELD_OUT, MINIMA, SECOND_SET
from benchmarks.harness import REFERENCE_DATA, Row, faster, no_slower, peak_memory, seconds
from simlab.errors import InputError
from simlab.fitting import fit, minimize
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
LONG_TABLE = """
import numpy as np
from simlab.fitting import fit
x = np.linspace(1, 80, {rows})
y = 1.3 + 30 * (1 - np.exp(-0.04 * x)) ** 1.4 + np.random.default_rng(0).normal(0, 1, {rows})
def work():
    return fit("y ~ 1.3 + a*(1 - exp(-b*x))^c", dict(x=x, y=y), rng=0)
work()
"""


class Nist:
    def __init__(self, name, facts):
        table = np.genfromtxt(REFERENCE_DATA / "nist" / f"{name}.csv", delimiter=",", names=True)
        self.name, self.facts = name, facts
        self.data = {column: table[column] for column in table.dtype.names}
        self.formula = f"{facts['response']} ~ {facts['formula']}"
        self.goal = max(facts["certified_rss"] * (1 + 1e-6), 1e-20)
        self.size = len(facts["start1"])
        # The peers get the formula as a compiled Python function, as their users would write it.
        scope = vars(np) | self.data
        names = ", ".join(f"b{k + 1}" for k in range(self.size))
        self.model = eval(f"lambda {names}: {facts['formula']}", scope)
        self.y = eval(facts["response"], scope)

    def residuals(self, values):
        return self.model(*values) - self.y

    def from_first_start(self, method):
        tolerances = dict.fromkeys(("ftol", "xtol", "gtol"), 1e-14)
        found = least_squares(self.residuals, self.facts["start1"], method=method, **tolerances)
        return 2 * found.cost

    def restarted_minpack(self, seed, starts=30):
        rng, best = np.random.default_rng(seed), np.inf
        shape = (starts, self.size)
        for start in rng.choice([1, 1, 1, -1], shape) * 10 ** rng.uniform(-4, 4, shape):
            if np.isfinite(self.residuals(start)).all():
                found = least_squares(self.residuals, start, method="lm", ftol=1e-12, x_scale="jac")
                best = np.fmin(best, 2 * found.cost)
        return best

    def evolution(self, seed):
        """In a signed logarithmic box that holds every answer, then polished by MINPACK."""

        def values(point):
            return 1e-9 * np.sinh(point)

        def rss(points):
            residuals = self.model(*values(points)[..., None]) - self.y
            return np.fmin(np.sum(residuals**2, axis=-1), 1e150)

        box = [(-32, 32)] * self.size
        options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 1e-6}
        start = values(differential_evolution(rss, box, seed=seed, **options).x)
        return 2 * least_squares(self.residuals, start, method="lm", ftol=1e-12, x_scale="jac").cost

    def digits(self, result):
        """Correct digits of the worst parameter and standard error, up to sign and order."""
        pairs = ((result.parameters, "certified_values"), (result.std_errors, "certified_sd"))
        for ours, key in pairs:
            ratio = np.sort(np.abs(list(ours.values()))) / np.sort(np.abs(self.facts[key]))
            yield -np.log10(np.abs(ratio - 1).max())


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


def speed_and_peers(problems):
    def suite(seed):
        return seconds(lambda: [fit(p.formula, p.data, rng=seed) for p in problems], repeats=2)

    ours = np.mean([suite(seed) for seed in range(5)])
    theirs = seconds(lambda: [p.from_first_start("trf") for p in problems], repeats=5)
    peer = "`least_squares` from NIST's first start"
    yield no_slower("NIST suite, no starts", ours, peer, theirs, limit=3)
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
    tides = next(problem for problem in DEVELOPMENT if problem.name == "three tides")
    for rows in times:
        data, _ = replace(tides, columns={"x": np.linspace(0, 720, rows)}).draw(0)
        times[rows] = seconds(lambda data=data: fit(f"y ~ {tides.expression}", data, rng=0))
    yield no_slower(
        "Three tides, 100,000 rows", times[100_000], "10,000 rows", times[10_000], limit=15
    )
    yield peak_memory("Peak memory, 100,000 rows", LONG_TABLE.format(rows=100_000), limit_mb=200)


def measure() -> Iterator[Row]:
    with np.errstate(all="ignore"):
        if REFERENCE_DATA:
            facts = json.loads((REFERENCE_DATA / "nist/problems.json").read_text(encoding="utf-8"))
            problems = [Nist(*item) for item in facts.items()]
            for part in (accuracy, speed_and_peers, ablation):
                yield from part(problems)
        else:
            yield Row("NIST problems", "not run: SIMLAB_DATA does not point to the reference data")
        job = f"{len(HELD_OUT)} simulated problems held out from tuning: solved"
        yield share(job, list(simulated(HELD_OUT, range(SEEDS))), 0.98)
        job = f"{len(SECOND_SET)} more, from five applied fields: solved"
        yield share(job, list(simulated(SECOND_SET, range(2))), 0.98)
        job = f"{len(DEVELOPMENT)} simulated problems used in tuning: solved"
        yield share(job, list(simulated(DEVELOPMENT, range(5))))
        for label in ("without redrawing", "without projection", "with blind starts"):
            outcomes = list(simulated(DEVELOPMENT, range(1), label))
            yield share(f"Ablation on those: {label}", outcomes)
        yield from long_tables()
        yield from minima()
