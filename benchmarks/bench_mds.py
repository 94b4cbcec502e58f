"""Multidimensional scaling against scikit-learn, R's monoMDS and smacof's best stresses."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn import manifold

from benchmarks.harness import REFERENCE_DATA, SIMLAB, Row, faster, no_slower, process, seconds
from simlab import mds
from simlab.arrays import Floats
from simlab.mds.inputs import Level
from simlab.mds.stress.problem import pose
from simlab.mds.stress.search import ROUGH
from simlab.tables import read_table
from simlab.tables.shapes.proximities import LayoutOptions, read_pairwise

# Prints the seconds of monoMDS alone, then the map. The classical start is not timed.
MONO_MDS = """
suppressMessages(library(vegan))
given <- commandArgs(TRUE)
n <- as.integer(given[2])
d <- structure(readBin(given[1], "double", n * (n - 1) / 2), Size = n, class = "dist")
set.seed(1)
start <- if (given[3] == "classical") cmdscale(d) else matrix(runif(2 * n), n)
cat(system.time(fit <- monoMDS(d, start))[["elapsed"]], format(t(fit$points), digits = 17))
"""
REFERENCE_FILES = {
    "eurodist": "eurodist",
    "ekman": "ekman_similarity",
    "morse": "morse",
    "wish": "wish_similarity",
    "helm": "helm_long",
    "perception": "perception_long",
}


def measure() -> Iterator[Row]:
    yield from _classical()
    D = _dissimilarities(1000)
    ours = {level: _ours(D, level) for level in ("ratio", "ordinal")}
    for level, init, target in (
        ("ratio", "random", 5),
        ("ratio", "classical_mds", 5),
        ("ordinal", "random", 30),
        ("ordinal", "classical_mds", 30),
    ):
        theirs = _scikit_learn(D, level, init)
        peer = f"scikit-learn from a {init.removesuffix('_mds')} start"
        yield _race(f"MDS, {level}, n = 1000", D, level, ours[level], peer, theirs, target)
    tied = np.ceil(D / D.max() * 20)
    with_ties = _ours(tied, "ordinal")
    job = "MDS, ordinal, n = 1000, 20 distinct values"
    yield no_slower(job, with_ties[0], "without ties", ours["ordinal"][0], limit=1.5)
    yield from _mono_mds("MDS, ordinal, n = 1000", D, ours["ordinal"])
    yield from _mono_mds(job, tied, with_ties)
    yield from _small()
    yield _against_scipy()
    yield _against_smacof()
    yield _against_a_longer_search()


def _dissimilarities(objects: int) -> Floats:
    """Distances in five dimensions of falling spread, each off by about 10%."""
    rng = np.random.default_rng(objects)
    exact = pdist(rng.normal(size=(objects, 5)) * [4, 3, 2, 1, 0.5])
    return squareform(exact * np.exp(0.1 * rng.normal(size=exact.shape)))


def _timed(work: Callable[[], Floats]) -> tuple[float, Floats]:
    start = time.perf_counter()
    points = work()
    return time.perf_counter() - start, points


def _ours(D: Floats, level: Level) -> tuple[float, Floats]:
    runs = [_timed(lambda: mds.embed(D, level=level, starts=1).coordinates) for _ in range(3)]
    return min(runs, key=lambda run: run[0])


def _scikit_learn(D: Floats, level: str, init: str) -> tuple[float, Floats]:
    options = {"metric": "precomputed", "n_init": 1, "random_state": 0}
    peer = manifold.MDS(metric_mds=level == "ratio", init=init, **options)
    return _timed(lambda: peer.fit_transform(D))


def _race(
    job: str,
    D: Floats,
    level: Level,
    ours: tuple[float, Floats],
    peer: str,
    theirs: tuple[float, Floats],
    target: float | None,
) -> Row:
    """A win counts only at equal or lower stress-1, to five decimals, by one formula for both."""
    own, other = (mds.assess(D, points, level=level).stress1 for _, points in (ours, theirs))
    row = faster(job, ours[0], peer, theirs[0], target=target)
    measured = f"{row.measured}; stress-1 {own:.5f} against {other:.5f}"
    return Row(job, measured, row.target, row.met and own <= other + 5e-6)


def _classical() -> Iterator[Row]:
    """Counts of 60 species: along two gradients, and with no structure, which is the hardest."""
    rng = np.random.default_rng(0)
    sites, optima = rng.uniform(size=(3000, 1, 2)) * [2, 1], rng.uniform(size=(60, 2)) * [2, 1]
    means = 20 * np.exp(-np.sum((sites - optima) ** 2, axis=2) / 0.15)
    for name, counts, target in (
        ("gradients", rng.poisson(means * rng.lognormal(size=means.shape)), 60),
        ("pure noise", rng.poisson(rng.gamma(0.5, 3, means.shape)), None),
    ):
        D = squareform(pdist(counts, "braycurtis"))
        peer = manifold.ClassicalMDS(metric="precomputed")
        theirs = _timed(lambda peer=peer, D=D: peer.fit_transform(D))
        ours = seconds(lambda D=D: mds.classical(D)), mds.classical(D).coordinates
        job = f"Classical MDS, 3000 Bray-Curtis distances, {name}"
        yield _race(job, D, "ratio", ours, "scikit-learn", theirs, target)


def _mono_mds(job: str, D: Floats, ours: tuple[float, Floats]) -> Iterator[Row]:
    if not (rscript := shutil.which("Rscript")):
        yield Row(f"{job}, against monoMDS", "not measured: Rscript is not on PATH", "≥ 2×")
        return
    with tempfile.TemporaryDirectory() as folder:
        script, pairs = Path(folder, "time.R"), Path(folder, "pairs.bin")
        script.write_text(MONO_MDS, encoding="utf-8")
        squareform(D).tofile(pairs)
        # The first is monoMDS's default. The second spares it the start that our time includes.
        for start, target in (("random", 2), ("classical", None)):
            printed = np.array(process(rscript, script, pairs, len(D), start).split(), dtype=float)
            theirs = printed[0], printed[1:].reshape(-1, 2)
            yield _race(job, D, "ordinal", ours, f"monoMDS from a {start} start", theirs, target)


def _small() -> Iterator[Row]:
    D = _dissimilarities(30)
    theirs = _scikit_learn(D, "ordinal", "classical_mds")
    peer = "scikit-learn from a classical start"
    yield _race("MDS, ordinal, n = 30", D, "ordinal", _ours(D, "ordinal"), peer, theirs, 2)
    whole = seconds(lambda: mds.embed(D, level="ordinal", rng=0))
    yield Row("MDS, ordinal, n = 30, the default search of 64 starts", f"{whole:.3g} s")
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "matrix.csv"), D, delimiter=",")
        command = [*SIMLAB, "mds", "matrix.csv", "--level", "ordinal", "--no-cache"]
        whole = seconds(lambda: process(*command, cwd=folder), repeats=1)
    yield Row("`simlab mds`, n = 30, with the elbow, jackknife and figures", f"{whole:.3g} s")


def _against_scipy() -> Row:
    """Why MDS has an L-BFGS of its own: the same function, starts and tolerance for both."""
    stress = pose("stress", [_dissimilarities(20)], None, level="ratio", ties="primary").stress
    starts = stress.pack(np.random.default_rng(0).normal(size=(64, 2, 20)))

    def objective(row: Floats) -> tuple[float, Floats]:
        values, gradients = stress(row[None])
        return np.log(values[0]), gradients[0] / values[0]

    options = {"jac": True, "method": "L-BFGS-B", "tol": ROUGH}
    theirs = seconds(lambda: [minimize(objective, row, **options) for row in starts])
    ours = seconds(lambda: stress.minimise(starts, tolerance=ROUGH, iterations=2000))
    job = "MDS, n = 20, 64 descents in step"
    return faster(job, ours, "SciPy's L-BFGS-B on each", theirs, target=2)


def _against_smacof() -> Row:
    job, target = "MDS by default: worst excess over smacof's best of 20 starts", "≤ 1e-4"
    if REFERENCE_DATA is None:
        return Row(job, "not measured: SIMLAB_DATA is not set", target)
    golden = json.loads((REFERENCE_DATA / "mds/golden.json").read_text(encoding="utf-8"))
    excess = []
    for name, stem in REFERENCE_FILES.items():
        found = read_pairwise(read_table(REFERENCE_DATA / f"mds/{stem}.csv"), LayoutOptions())
        stack = mds.prepare(found.values, kind=found.kind, level="ordinal").matrices
        if name in golden["indscal"]:
            for level, best in golden["indscal"][name].items():
                excess.append(mds.indscal(stack, level=level, rng=0).stress1 - best["stress"])
            continue
        for model in ("ratio", "interval", "ordinal_primary", "ordinal_secondary"):
            options = dict(zip(("level", "ties"), model.split("_"), strict=False))
            best = golden["mds"][name][model]
            excess.append(mds.embed(stack[0], **options, rng=0).stress1 - best["stress1"])
    return Row(job, f"{max(excess):.1e} over {len(excess)} fits", target, max(excess) <= 1e-4)


def _against_a_longer_search() -> Row:
    """Simulated matrices with little two-dimensional structure, and so many local minima."""
    rng = np.random.default_rng(7)
    excess = []
    for objects in (10, 15, 20, 30, 40):
        ratings = pdist(rng.normal(size=(objects, 3)))
        for D in (
            rng.random(ratings.shape),
            pdist(rng.normal(size=(objects, 8))),
            np.clip(np.round(1.5 * ratings + rng.normal(size=ratings.shape)), 1, 7),
            pdist(rng.poisson(rng.gamma(0.5, 3, (objects, 20))), "braycurtis"),
        ):
            for level in ("ratio", "interval", "ordinal"):
                longer = mds.embed(D, level=level, starts=320, rng=rng)
                excess.append(mds.embed(D, level=level, rng=0).stress1 - longer.stress1)
    close = np.sum(np.array(excess) <= 1e-4)
    measured = f"{close} of {len(excess)} within 1e-4; worst excess {max(excess):.1e}"
    return Row("MDS by default, against five times as many starts", measured)
