"""Multidimensional scaling against scikit-learn and R's monoMDS."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn import manifold

from benchmarks.harness import SIMLAB, Row, faster, no_slower, process, seconds
from simlab import mds
from simlab.arrays import Floats
from simlab.mds.inputs import Level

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


def measure() -> Iterator[Row]:
    yield from _classical()
    D = _dissimilarities(1000)
    ours = {level: _ours(D, level) for level in ("ratio", "ordinal")}
    for level, init, target in (
        ("ratio", "random", 5),
        ("ratio", "classical_mds", 5),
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
    for name, counts in (
        ("gradients", rng.poisson(means * rng.lognormal(size=means.shape))),
        ("pure noise", rng.poisson(rng.gamma(0.5, 3, means.shape))),
    ):
        D = squareform(pdist(counts, "braycurtis"))
        peer = manifold.ClassicalMDS(metric="precomputed")
        theirs = _timed(lambda peer=peer, D=D: peer.fit_transform(D))
        ours = seconds(lambda D=D: mds.classical(D)), mds.classical(D).coordinates
        job = f"Classical MDS, 3000 Bray-Curtis distances, {name}"
        yield _race(job, D, "ratio", ours, "scikit-learn", theirs, target=60)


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
