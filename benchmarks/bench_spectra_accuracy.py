"""How accurate the defaults are: the averaged model, its intervals, transfer and screening."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from ikpls.numpy import PLS
from scipy.signal import savgol_filter

from benchmarks.harness import REFERENCE_DATA, Row
from simlab import datasets, spectra
from simlab.spectra.metrics import rms

REAL = {
    "wheat_perten": ["protein", "moisture"],
    "barley_perten": ["protein", "moisture"],
    "wheat_kalivas": ["protein", "moisture"],
    "gasoline": ["octane"],
    "octane": ["octane"],
    "corn_instrument_1": ["oil"],
    "corn_instrument_2": ["oil"],
    "sugarcane_micronir": ["sugar", "protein"],
}
RESPONSES = {
    "linear": lambda z, noise: z + 0.1 * noise,
    "quadratic": lambda z, noise: z + 0.3 * z**2 + 0.1 * noise,
    "exponential": lambda z, noise: np.exp(0.6 * z) * (1 + 0.05 * noise),
    "saturating": lambda z, noise: np.tanh(z) + 0.03 * noise,
    "proportional noise": lambda z, noise: (z - z.min() + 0.3) * (1 + 0.08 * noise),
}
SETS = 40
Data = tuple[np.ndarray, np.ndarray]


def measure() -> Iterator[Row]:
    yield from models()
    yield from screening()
    if REFERENCE_DATA is None:
        yield Row("Transfer, and real spectra other than Tecator", "needs SIMLAB_DATA")
    else:
        yield from small_sets()
        yield from transfers()


def real_sets() -> dict[str, Data]:
    files = {datasets.FOLDER / "tecator.csv": ["fat", "water", "protein"]}
    if REFERENCE_DATA:
        files |= {REFERENCE_DATA / "spectra" / f"{name}.csv": y for name, y in REAL.items()}
    sets = {}
    for path, responses in files.items():
        for response in responses:
            table = pd.read_csv(path).dropna(subset=response)
            X, y = table.filter(regex=r"^\d").to_numpy(), table[response].to_numpy()
            sets[f"{path.stem}, {response}"] = X, y
    return sets


def expert(X: np.ndarray, y: np.ndarray, groups: np.ndarray, held: np.ndarray) -> np.ndarray:
    """ikpls with the best of six preprocessings and up to 20 components, by 8-fold CV."""
    snv = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    views = [savgol_filter(A, 11, 2, d) if d else A for A in (X, snv) for d in (0, 1, 2)]

    def predict(view: np.ndarray, rows: np.ndarray) -> np.ndarray:
        train = ~held & ~rows
        with warnings.catch_warnings(action="ignore"):
            model = PLS(algorithm=1, scale_X=False, scale_Y=False).fit(view[train], y[train], 20)
        return model.predict(view[rows])[..., 0]

    fold = np.full(len(y), -1)
    fold[~held] = np.unique(groups[~held], return_inverse=True)[1] % 8
    squares = [
        sum(((predict(view, fold == k) - y[fold == k]) ** 2).sum(axis=1) for k in range(8))
        for view in views
    ]
    view, components = np.unravel_index(np.argmin(squares), np.shape(squares))
    return predict(views[view], held)[components]


def models() -> Iterator[Row]:
    """An outer 5-fold cross-validation, whose samples are kept out of the whole run."""
    rng, ratios, covered = np.random.default_rng(2), {}, []
    for name, (X, y) in real_sets().items():
        groups = spectra.link_repeats(X)
        fold = (rng.permutation(groups.max() + 1) % 5)[groups]
        (ours, theirs, inside), promised = np.empty((3, len(y))), []
        for held in fold == np.arange(5)[:, None]:
            run = spectra.calibrate(X[~held], y[~held], rng=rng)
            new = run.model.predict(X[held])
            ours[held], theirs[held] = new.values, expert(X, y, groups, held)
            inside[held] = (new.low <= y[held]) & (y[held] <= new.high)
            promised.append(run.nested_rmse)
        ratios[name], honesty = rms(ours - y) / rms(theirs - y), np.mean(promised) / rms(ours - y)
        shuffled = spectra.calibrate(X, rng.permutation(y), rng=rng).nested_rmse / y.std(ddof=1)
        covered.extend(inside)
        limit = 0.3 if name == "tecator, fat" else 1.05
        yield Row(
            f"{name}: error / expert's, nested / true, coverage, shuffled nested / SD",
            f"{ratios[name]:.2f}, {honesty:.2f}, {inside.mean():.0%}, {shuffled:.2f}",
            f"≤ {limit}, 0.8 to 1.2, (pooled below), ≥ 0.95",
            ratios[name] <= limit and 0.8 <= honesty <= 1.2 and shuffled >= 0.95,
        )
    if others := [ratio for name, ratio in ratios.items() if "tecator" not in name]:
        mean = np.exp(np.mean(np.log(others)))
        yield Row(
            "Geometric mean of the ratio, without Tecator", f"{mean:.2f}", "≤ 0.92", mean <= 0.92
        )
    share = np.mean(covered)
    yield Row("Coverage of the 95% intervals", f"{share:.1%}", "92% to 98%", 0.92 <= share <= 0.98)


def small_sets() -> Iterator[Row]:
    """Where one outer split is too noisy to judge the nested error by, twenty are pooled."""
    rng, sets = np.random.default_rng(5), real_sets()
    for name in (
        "corn_instrument_1, oil",
        "sugarcane_micronir, sugar",
        "sugarcane_micronir, protein",
    ):
        X, y = sets[name]
        promised, true = np.empty((20, 5)), np.empty((20, len(y)))
        for nested, errors in zip(promised, true, strict=True):
            for k, held in enumerate(rng.permutation(len(y)) % 5 == np.arange(5)[:, None]):
                run = spectra.calibrate(X[~held], y[~held], rng=rng)
                errors[held] = run.model.predict(X[held]).values - y[held]
                nested[k] = run.nested_rmse
        each, ratio = promised.mean(axis=1) / list(map(rms, true)), promised.mean() / rms(true)
        yield Row(
            f"{name}: nested / true over 20 outer splits",
            f"{ratio:.2f}; one split gives {each.min():.2f} to {each.max():.2f}",
            "0.8 to 1.2",
            0.8 <= ratio <= 1.2,
        )


def transfers() -> Iterator[Row]:
    """60 samples calibrate, 30 of them are the standards, and 20 others test."""
    rng, sets = np.random.default_rng(3), real_sets()
    (first, y), (second, _) = (sets[f"corn_instrument_{number}, oil"] for number in (1, 2))
    own, raw, results = [], [], {"master spectra": [], "reference values": []}
    for _ in range(8):
        test, rows = np.split(rng.permutation(80), [20])
        model, rival = (spectra.calibrate(X[rows], y[rows], rng=rng).model for X in (first, second))
        own.append(rival.predict(second[test]).values - y[test])
        raw.append(model.predict(second[test]).values - y[test])
        given = {"master": first[rows[:30]]}, {"reference": y[rows[:30]]}
        for found, known in zip(results.values(), given, strict=True):
            moved = spectra.transfer(model, second[rows[:30]], **known)
            new = moved.model.predict(second[test])
            inside = (new.low <= y[test]) & (y[test] <= new.high)
            found.append([new.values - y[test], np.full(20, moved.rmse), inside])
    best = rms(np.array(own))
    yield Row(
        "Corn, no transfer: error / the second instrument's own", f"{rms(np.array(raw)) / best:.2f}"
    )
    for name, found in results.items():
        errors, promised, inside = np.swapaxes(found, 0, 1)
        yield Row(
            f"Corn, by {name}: the same, promised / true, coverage",
            f"{rms(errors) / best:.2f}, {rms(promised) / rms(errors):.2f}, {inside.mean():.0%}",
            "≤ 1.3",
            rms(errors) <= 1.3 * best,
        )


def screening() -> Iterator[Row]:
    rng, axis = np.random.default_rng(4), np.linspace(0, 1, 100)

    def simulated(response: Callable[..., np.ndarray]) -> Data:
        bands = np.exp(-0.5 * ((axis - rng.random((5, 1))) / rng.uniform(0.03, 0.12, (5, 1))) ** 2)
        amounts, offsets = rng.normal(size=(65, 5)), rng.normal(0, 0.02, (65, 1))
        X = (0.5 + 0.2 * amounts) @ bands + offsets + rng.normal(0, 1e-3, (65, 100))
        return X, response(amounts[:, 0], rng.normal(size=65))

    for name, response in RESPONSES.items():
        yield planted(f"simulated, {name}", [simulated(response) for _ in range(SETS)], rng)
    for name, (X, y) in real_sets().items():
        if name.endswith(("fat", "octane", "perten, protein", "kalivas, protein")):
            subsets = [rng.permutation(len(y))[:65] for _ in range(SETS)]
            yield planted(name, [(X[rows], y[rows]) for rows in subsets], rng)


def planted(name: str, sets: list[Data], rng: np.random.Generator) -> Row:
    """Each set is screened as it is, and with errors in a twentieth of its values."""
    flags, found = [], {6: [], 8: []}
    for X, y in sets:
        flags.append(spectra.screen(X, y, rng=rng).reference_outliers.sum())
        sd = spectra.cross_validate(X, y, components=15, folds="loo").rmse.min()
        for size, hits in found.items():
            rows, spoilt = rng.choice(len(y), round(len(y) / 20), replace=False), y.copy()
            spoilt[rows] += size * sd * rng.choice([-1, 1], len(rows))
            hits.extend(spectra.screen(X, spoilt, rng=rng).reference_outliers[rows])
    return Row(
        f"{name}: reference flags a set, errors of 6 and of 8 SD found",
        f"{np.mean(flags):.2f}, {np.mean(found[6]):.0%}, {np.mean(found[8]):.0%}",
        "≤ 0.5, ≥ 85%, ≥ 95%",
        np.mean(flags) <= 0.5 and np.mean(found[6]) >= 0.85 and np.mean(found[8]) >= 0.95,
    )
