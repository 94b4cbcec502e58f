"""Projection pursuit, its trust measures, TOPSIS and grading."""

import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
from pymcdm.methods import TOPSIS
from scipy.optimize import curve_fit, differential_evolution

from benchmarks.harness import SIMLAB, Row, faster, process, seconds
from simlab import evaluation
from simlab.arrays import Floats
from simlab.evaluation.grading import generate_samples
from simlab.evaluation.scaling import min_max

WINE = files("simlab.datasets") / "wine.csv"


def measure() -> Iterator[Row]:
    wine = np.loadtxt(str(WINE), delimiter=",", skiprows=1, usecols=range(2, 15), encoding="utf-8")
    yield from index()
    yield from search(wine)
    yield from topsis()
    yield grading()
    yield from commands()


def broadcast_index(z: Floats) -> float:
    spread = z.std(ddof=1)
    return float(spread * np.maximum(0.1 * spread - np.abs(z[:, None] - z), 0).sum())


def index() -> Iterator[Row]:
    rows = np.random.default_rng(0).normal(size=(100, 1000))
    ours = seconds(lambda: [evaluation.density_index(z) for z in rows], repeats=9) / len(rows)
    theirs = seconds(lambda: [broadcast_index(z) for z in rows]) / len(rows)
    yield faster("Projection index, n = 1000, a call each", ours, "broadcast", theirs, target=60)


def search(wine: Floats) -> Iterator[Row]:
    scaled = min_max(wine)
    found: list[float] = []
    evolved: list[float] = []

    def evolve(seed: int) -> float:
        best = differential_evolution(
            lambda a: -broadcast_index(scaled @ a / np.linalg.norm(a)), [(0, 1)] * 13, seed=seed
        )
        return float(-best.fun)

    ours = seconds(
        lambda: found.extend(evaluation.pursue(wine, rng=seed).index for seed in range(10)),
        repeats=1,
    )
    theirs = seconds(lambda: evolved.extend(map(evolve, range(10))), repeats=1)
    reached = sum(index >= 23.5 for index in found)
    yield Row(
        "Wine: seeds that reach Q ≥ 23.5",
        f"{reached} of 10 (Q {min(found):.3f} to {max(found):.3f}; differential evolution "
        f"{min(evolved):.2f} to {max(evolved):.2f})",
        "10 of 10",
        reached == 10,
    )
    peer = "one SciPy differential evolution on the double sum"
    yield faster("Wine: one pursuit of ten starts", ours / 10, peer, theirs / 10, target=2)


def topsis() -> Iterator[Row]:
    for items in (178, 100_000):
        X, weights = np.random.default_rng(0).random((items, 13)), np.full(13, 1 / 13)
        repeats = 200 if items < 1000 else 5
        ours = seconds(lambda X=X, w=weights: evaluation.topsis(X, weights=w), repeats=repeats)
        theirs = seconds(lambda X=X, w=weights: TOPSIS()(X, w, np.ones(13)), repeats=repeats)
        yield faster(f"TOPSIS, {items:,} × 13", ours, "pymcdm", theirs, target=2)


def grading() -> Row:
    path = files("simlab.datasets") / "flood_standard_reconstructed.csv"
    ends = np.loadtxt(str(path), delimiter=",", skiprows=1, encoding="utf-8")
    standard = evaluation.Standard.from_intervals(ends[:, 1::2], ends[:, 2::2])

    def loop() -> None:
        positions = np.random.default_rng(0).random((1000, 4, 5))
        draws, grades = generate_samples(standard, positions)
        for x in draws:
            z_scores = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
            direction = grades @ z_scores
            z = z_scores @ direction / np.linalg.norm(direction)
            curve_fit(lambda z, c1, c2: 4 / (1 + np.exp(c1 + c2 * z)), z, grades, p0=(-1, -1))

    ours = seconds(lambda: evaluation.grade(standard.edges, standard, rng=0))
    return faster("Grading with 1000 draws", ours, "a curve_fit loop", seconds(loop), target=2)


def commands() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    large = rng.normal(size=(2000, 2)) @ rng.random((2, 20)) + rng.normal(size=(2000, 20))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.csv"
        header = ",".join(f"trait_{j}" for j in range(20))
        np.savetxt(path, large, delimiter=",", header=header, comments="", encoding="utf-8")
        for name, file, limit in (("wine", WINE, 10), ("2,000 × 20", path, None)):
            command = (*SIMLAB, "rank", "--cost", "none", file, "--no-cache")
            took = seconds(lambda command=command: process(*command, cwd=folder), repeats=1)
            job = f"`simlab rank`, {name}, with every trust measure and figure"
            yield Row(job, f"{took:.1f} s", f"< {limit} s" if limit else "", limit and took < limit)
