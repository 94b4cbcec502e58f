"""PLS cross-validation, CARS and SPXY beside ikpls and astartes, and whole calibrations."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from astartes.samplers.interpolation import SPXY
from ikpls.numpy import PLS

from benchmarks.harness import Row, faster, no_slower, peak_memory, seconds
from simlab import spectra

COMPONENTS = 10
SPXY_LARGE = """
from simlab import spectra
wheat = spectra.simulate_wheat(samples=50_000, points=200, errors=0, rng=0)
spectra.spxy(wheat.spectra, wheat.hardness, 40_000)
"""


def measure() -> Iterator[Row]:
    yield from speed()
    yield from whole_runs()


def made(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    wheat = spectra.simulate_wheat(samples=n, points=p, errors=0, rng=0)
    return wheat.spectra, wheat.hardness


def ikpls_fit(X: np.ndarray, y: np.ndarray, algorithm: int) -> PLS:
    model = PLS(algorithm=algorithm, scale_X=False, scale_Y=False)
    return model.fit(X, y, min(COMPONENTS, X.shape[1]))


def ikpls_mccv(X: np.ndarray, y: np.ndarray, algorithm: int) -> tuple[np.ndarray, np.ndarray]:
    rng, residuals = np.random.default_rng(0), np.full((1000, len(y)), np.nan)
    for row in residuals:
        train, held = np.split(rng.permutation(len(y)), [round(0.8 * len(y))])
        model = ikpls_fit(X[train], y[train], algorithm)
        row[held] = model.predict(X[held], COMPONENTS)[:, 0] - y[held]
    return np.abs(np.nanmean(residuals, axis=0)), np.nanstd(residuals, axis=0, ddof=1)


def ikpls_rmsecv(X: np.ndarray, y: np.ndarray, folds: int, algorithm: int) -> np.ndarray:
    squares = 0
    for held in (np.argsort(y)[fold::folds] for fold in range(folds)):
        model = ikpls_fit(np.delete(X, held, axis=0), np.delete(y, held), algorithm)
        squares += ((model.predict(X[held])[..., 0] - y[held]) ** 2).sum(axis=1)
    return np.sqrt(squares / len(y))


def ikpls_cars(X: np.ndarray, y: np.ndarray, algorithm: int) -> np.ndarray:
    rng, (n, p) = np.random.default_rng(0), X.shape
    columns, runs = np.arange(p), []
    for keep in [*spectra.cars_schedule(p, 50)[1:], 2]:
        table = X[:, columns]
        runs.append((ikpls_rmsecv(table, y, 10, algorithm).min(), columns))
        rows = rng.permutation(n)[: int(0.9 * n)]
        weights = np.abs(ikpls_fit(table[rows], y[rows], algorithm).B[-1, :, 0])
        weights[np.argsort(-weights)[keep:]] = 0
        columns = columns[rng.multinomial(p, weights / weights.sum()) > 0]
    return min(runs, key=lambda run: run[0])[1]


def against_ikpls(name, ours, theirs, n, p, target) -> Row:
    """The peer gets the better of its two algorithms. The second is for tall tables only."""
    X, y = made(n, p)
    own = seconds(partial(ours, X, y, components=COMPONENTS), repeats=15)
    with warnings.catch_warnings(action="ignore"):
        peer = min(seconds(partial(theirs, X, y, algorithm=a)) for a in ((1, 2) if n > p else (1,)))
    return faster(f"{name}, {n} × {p}", own, "ikpls loop", peer, target=target)


def speed() -> Iterator[Row]:
    mccv, cars = partial(spectra.mccv, rng=0), partial(spectra.cars, rng=0)
    yield against_ikpls("MCCV, 1000 models", mccv, ikpls_mccv, 65, 1401, 50)
    yield against_ikpls("MCCV, 1000 models", mccv, ikpls_mccv, 2000, 200, 4)
    yield against_ikpls("CARS, 50 runs", cars, ikpls_cars, 65, 1401, 12)
    yield against_ikpls("CARS, 50 runs", cars, ikpls_cars, 2000, 200, 3)
    loo = partial(spectra.cross_validate, folds="loo")
    yield against_ikpls("Leave-one-out", loo, partial(ikpls_rmsecv, folds=300), 300, 700, 2)

    noise = np.random.default_rng(0).normal(size=(5000, 201))
    for kind, (X, y) in {"spectra": made(5000, 200), "noise": (noise[:, 1:], noise[:, 0])}.items():
        own = seconds(partial(spectra.spxy, X, y, len(y)))
        peer = seconds(partial(SPXY, X, y, None, {}), repeats=2)
        yield faster(f"SPXY, whole order of 5000 × 200 {kind}", own, "astartes", peer, target=5)
    yield peak_memory("SPXY, 40,000 of 50,000 × 200", SPXY_LARGE, limit_mb=2000)


def whole_runs() -> Iterator[Row]:
    """The default average beside the CARS pipeline, which also validates VIP and MC-UVE."""
    for n, p in ((100, 700), (1000, 200), (5000, 100)):
        run = partial(spectra.calibrate, *made(n, p), rng=0)
        own = seconds(run, repeats=1)
        cars = seconds(partial(run, recipe=spectra.Recipe(select="cars")), repeats=1)
        yield no_slower(f"The default calibration, {n} × {p}", own, "CARS-PLS", cars, limit=1.5)
