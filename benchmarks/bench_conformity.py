"""Conformity: the simulation, the refit, scoring, and the coverage of its intervals."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist, mahalanobis, pdist

from benchmarks.harness import Row, faster, peak_memory, seconds
from simlab import conformity
from simlab.conformity.calibration import PAPER_LAMBDA, PAPER_P
from simlab.conformity.trials import scoring_trial

P, N, SIZE = 20, 200, 5000
# p, n, further options, and the tables for each standard and for the pair.
DESIGNS = [
    (5, 33, {}, 1000, 4000),
    (20, 40, {}, 1000, 4000),
    (100, 1000, {}, 150, 300),
    (5, 11, {"replicates": 3}, 4000, 4000),
    (5, 11, {"replicates": 3, "lam": 0.95}, 4000, 4000),
    (5, 33, {"missing": 0.1}, 1000, 3000),
    (20, 40, {"missing": 0.1}, 400, 1200),
    (20, 200, {"missing": 0.1}, 300, 1000),
    (100, 1000, {"missing": 0.1}, 100, 100),
]


def measure() -> Iterator[Row]:
    yield from simulation()
    yield refit()
    yield from scoring()
    yield from coverage()


def loop(draw):
    for _ in range(SIZE):
        x, e, sample = draw(P), draw(P), draw((N, P))
        mahalanobis(0.5 * x + 0.5 * e, e, np.linalg.inv(np.cov(sample, rowvar=False)))


def simulation() -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def normal_numbers():
        rng.standard_normal((SIZE, 3 * P))
        rng.chisquare(N - 1.0 - np.arange(P), (SIZE, P))

    def uniform_numbers():
        for _ in range(SIZE // 25):
            conformity.Population(P, "uniform").draw(rng, 25, N + 2)

    for name, draw, numbers, target in [
        ("normal", rng.standard_normal, normal_numbers, 25),
        ("uniform", rng.random, uniform_numbers, 3),
    ]:
        job = f"Simulate {SIZE} distances, {name}, p = {P}"
        ours = seconds(
            lambda name=name: conformity.simulate_distances(P, 0.5, SIZE, distribution=name, rng=1),
            repeats=7,
        )
        theirs = seconds(lambda draw=draw: loop(draw))
        yield faster(job, ours, "a NumPy/SciPy loop", theirs, target=target)
        alone = seconds(numbers, repeats=7)
        yield Row(f"{job}: its random numbers alone", f"{alone:.3g} s ({alone / ours:.0%} of it)")
    for stage in ("validation", "calibration"):
        grids = {
            "calibration": {"p": [3, 20], "lambda": [0, 0.25, 0.5, 0.75, 1]},
            "validation": {"lambda": 0.5},
        }
        grids[stage]["replicates"] = 1_000_000
        yield peak_memory(
            f"Conformity experiment, a million replicates in each {stage} cell",
            "import os, tempfile\n"
            "cache = tempfile.TemporaryDirectory()\n"
            "os.environ['SIMLAB_CACHE'] = cache.name\n"
            "import simlab\n"
            f"simlab.run({ {'experiment': 'conformity', **grids} }, jobs=1, quiet=True)",
            limit_mb=500,
        )


def refit() -> Row:
    lam = np.tile(PAPER_LAMBDA, len(PAPER_P))
    p = np.repeat(PAPER_P, len(PAPER_LAMBDA))
    same = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        cells = zip(p, lam, strict=True)
        d = np.array([conformity.simulate_distances(*cell, 30, rng=rng).mean() for cell in cells])
        ours = conformity.fit_surface(d, p, lam, rng=rng)[1].rss
        peer = least_squares(lambda b, d=d: 1 - b[0] * d ** b[1] / p ** b[2] - lam, [0.7, 0.5, 0.5])
        same += abs(ours / (2 * peer.cost) - 1) < 1e-7
    job = "Surface refit with no start reaches the optimum of least_squares started near it"
    return Row(job, f"{same} of 20 seeds", "20 of 20", bool(same == 20))


def scoring() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x = conformity.Population(30, correlation=0.5, spread=100).draw(rng, 3000)
    theirs = seconds(lambda: pdist(x, "mahalanobis"), repeats=2)
    job = "All distances of 3000 x 30"
    yield faster(job, seconds(lambda: conformity.pair_distances(x)), "pdist", theirs, target=10)
    ours = seconds(lambda: conformity.score_pairs(x))
    yield faster(f"{job}, with conformities and intervals", ours, "pdist", theirs, target=4)

    rows = rng.standard_normal((1_000_000, 30))
    ours = seconds(lambda: conformity.score(rows, rows[0]), repeats=2)
    theirs = seconds(lambda: cdist(rows, rows[:1], "mahalanobis"), repeats=2)
    job = "A million rows x 30 against one standard"
    yield faster(f"{job}, with intervals", ours, "cdist, distances only", theirs, target=None)
    yield peak_memory(
        job,
        "import numpy as np\nfrom simlab.conformity import score\n"
        "x = np.random.default_rng(0).standard_normal((1_000_000, 30))\n"
        "score(x, x[0], reference=x)",
        limit_mb=1000,
    )


def coverage() -> Iterator[Row]:
    """Without replicates, a scored row's λ only scales its distance. So 0.5 is the worst case for
    bias, and the coverage is the same up to 0.95; the tests check that scaling."""
    for p, n, options, against_standard, as_pairs in DESIGNS:
        rng, biases, covered = np.random.default_rng(0), [], []
        design = {"p": p, "n": n, "lam": 0.5} | options
        for case, tables in [
            ("centre", against_standard),
            ("far", against_standard),
            ("pair", as_pairs),
        ]:
            trials = [scoring_trial(rng, case=case, **design) for _ in range(tables)]
            biases.append(np.nanmean([trial["default bias"] for trial in trials]))
            covered.append(np.nanmean([trial["default coverage"] for trial in trials]))
        name = ", ".join(f"{k} = {v}" for k, v in design.items()).replace("lam", "λ")
        met = all(0.93 <= share <= 0.97 for share in covered)
        yield Row(
            f"Scoring at {name}: centre / far standard / pair",
            f"coverage {' / '.join(f'{share:.1%}' for share in covered)}; "
            f"bias {' / '.join(f'{bias:+.3f}' for bias in biases)}",
            "93% to 97%" + "; bias within 0.02" * (not options),
            met and (bool(options) or all(abs(bias) <= 0.02 for bias in biases)),
        )
