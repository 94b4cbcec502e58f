"""Conformity: the speed and memory of the simulation and of scoring."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, mahalanobis, pdist

from benchmarks.harness import SIMLAB, Row, faster, peak_memory, process, seconds
from simlab import conformity

P, N, SIZE = 20, 200, 5000


def measure() -> Iterator[Row]:
    yield from simulation()
    yield from scoring()
    yield from wide()
    yield trial()


def loop(draw):
    for _ in range(SIZE):
        x, e, sample = draw(P), draw(P), draw((N, P))
        mahalanobis(0.5 * x + 0.5 * e, e, np.linalg.inv(np.cov(sample, rowvar=False)))


def simulation() -> Iterator[Row]:
    rng = np.random.default_rng(0)

    for name, draw, target in [("normal", rng.standard_normal, 25), ("uniform", rng.random, 3)]:
        job = f"Simulate {SIZE} distances, {name}, p = {P}"
        ours = seconds(
            lambda name=name: conformity.simulate_distances(P, 0.5, SIZE, distribution=name, rng=1),
            repeats=7,
        )
        theirs = seconds(lambda draw=draw: loop(draw))
        yield faster(job, ours, "a NumPy/SciPy loop", theirs, target=target)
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


def wide() -> Iterator[Row]:
    x = np.random.default_rng(0).standard_normal((1000, 800)).round(3)
    with TemporaryDirectory() as folder:
        for p, limit in ((400, 2), (800, 3)):
            pd.DataFrame(x[:, :p]).add_prefix("t").to_csv(f"{folder}/wide.csv", index=False)
            words = "score", "wide.csv", "--target", 1, "--no-figures"
            ours = seconds(lambda words=words: process(*SIMLAB, *words, cwd=folder), repeats=2)
            job = f"`score --target`, 1000 rows x {p} traits, without figures"
            yield Row(job, f"{ours:.2f} s", f"< {limit} s", ours < limit)


def trial() -> Row:
    rng = np.random.default_rng(0)
    variety, site = np.nonzero(rng.random((500, 20)) < 0.5)
    x = rng.normal(size=(500, 10))[variety] + rng.normal(size=(len(site), 10))

    def by_dummies():
        design = np.hstack([np.eye(500)[variety], np.eye(20)[site][:, 1:]])
        means = np.linalg.lstsq(design, x)[0][:500]
        cdist(means, means[:1], "mahalanobis")

    ours = seconds(lambda: conformity.score(x, x[0], groups=variety, blocks=site))
    job = "Score an unbalanced trial of 500 varieties at 20 sites, with intervals"
    return faster(job, ours, "lstsq and cdist, distances only", seconds(by_dummies), target=2)
