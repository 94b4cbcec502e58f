"""One repeat of each loop in a calibration. They share nothing, so a runner can spread them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.spectra.folds import number_groups
from simlab.spectra.metrics import rms
from simlab.spectra.preprocessing import fit_preprocessing
from simlab.spectra.recipe import Recipe, Selector, Training
from simlab.spectra.screening import screen
from simlab.spectra.selection import cars
from simlab.spectra.simulated import simulate_wheat
from simlab.spectra.splits import SplitMethod, choose_test_rows

_RESCREEN_MODELS = 200
_NEW_SAMPLES = 300


class Spread(Protocol):
    """Calls `function(rng, item, **fixed)` for each item. The engine's `Context.map` is one."""

    def __call__(
        self,
        name: str,
        function: Callable[..., Mapping[str, Any]],
        items: Sequence[Any],
        *,
        fixed: Mapping[str, Any],
    ) -> Sequence[Mapping[str, Any]]: ...


def in_turn(rng: np.random.Generator) -> Spread:
    def spread(
        name: str,
        function: Callable[..., Mapping[str, Any]],
        items: Sequence[Any],
        *,
        fixed: Mapping[str, Any],
    ) -> Sequence[Mapping[str, Any]]:
        return [function(rng, item, **fixed) for item in items]

    return spread


def outer_fold(
    rng: np.random.Generator,
    number: int,
    *,
    X: Floats,
    y: Floats,
    axis: Floats,
    groups: Integers,
    fold: Integers,
    recipe: Recipe,
    split: SplitMethod,
    test_fraction: float,
    selectors: Sequence[Selector],
    barred: Booleans | None = None,
    rescreen: Mapping[str, Any] | None = None,
) -> dict[str, Floats]:
    """Each selector's predictions of one fold, with the whole recipe fitted to the other folds.

    Those are split again, to leave as many as the saved model has: more would flatter it.
    `barred` rows are not trained on; nor, with `rescreen`, those that a new screening flags.
    """
    held = fold == number
    rows = np.flatnonzero(~held)
    numbers = number_groups(groups[rows], len(rows))
    spare = 1 - (1 - test_fraction) * (groups.max() + 1) / (numbers.max() + 1)
    unused = choose_test_rows(X[rows], y[rows], numbers, split if spare > 0 else "none", spare, rng)
    if barred is not None:
        unused |= barred[rows]
    if rescreen is not None:
        spectra = fit_preprocessing(X[rows], recipe.preprocess, axis=axis)[1]
        found = screen(
            spectra, y[rows], models=_RESCREEN_MODELS, groups=groups[rows], rng=rng, **rescreen
        )
        unused |= found.flagged
    rows = rows[~unused]
    training = Training(X[rows], y[rows], axis, groups[rows], recipe)
    new = training.preprocessing.apply(X[held])[0]
    return {selector: training.fit(selector, rng).predict(new) for selector in selectors}


def cars_repeat(rng: np.random.Generator, number: int, **arguments: Any) -> dict[str, Integers]:
    return {"selected": cars(**arguments, rng=rng).selected}


def optimism_trial(
    rng: np.random.Generator, *, samples: int, points: int, shuffled: bool, recipe: Recipe
) -> dict[str, float]:
    """CARS's own RMSECV on simulated wheat, and the error of its model on new samples.

    `shuffled` cuts the link between spectra and hardness, so that nothing can be predicted.
    """
    wheat = simulate_wheat(samples=samples + _NEW_SAMPLES, points=points, errors=0, rng=rng)
    X, y = wheat.spectra, rng.permutation(wheat.hardness) if shuffled else wheat.hardness
    training = Training(X[:samples], y[:samples], wheat.axis, np.arange(samples), recipe)
    new, fit = training.preprocessing.apply(X[samples:])[0], training.fit("cars", rng)
    assert fit.cars is not None
    claimed, true = float(fit.cars.rmsecv.min()), rms(fit.predict(new) - y[samples:])
    return {
        "cars_rmsecv": claimed,
        "cars_true": true,
        "full_rmsecv": float(training.full.rmsecv[training.full.components - 1]),
        "full_true": rms(training.full.predict(new) - y[samples:]),
        "ratio": claimed / true,
    }
