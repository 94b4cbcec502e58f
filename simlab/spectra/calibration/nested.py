"""Nested cross-validation: the whole recipe is repeated inside each outer fold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers
from simlab.mapping import Mapper
from simlab.spectra.calibration.fitted import Fitted
from simlab.spectra.calibration.recipe import Recipe, Selector
from simlab.spectra.folds import interleave, number_groups
from simlab.spectra.preprocessing import fit_preprocessing
from simlab.spectra.screening.screen import screen
from simlab.spectra.splits import SplitMethod, choose_test_rows

_RESCREEN_MODELS = 200
_LEAVE_ONE_OUT, _SMALL, _LARGE = 40, 80, 300


def outer_folds(groups: Integers, recipe: Recipe) -> int:
    """Ten, but a small set cannot spare a tenth of its samples, so it leaves one out at a time.

    With no test set to draw on, the average's folds train on fewer samples than it has. That
    overstates a smallish set's error, so it gets more folds. A large one can do with fewer.
    """
    if (count := len(np.unique(groups))) <= _LEAVE_ONE_OUT:
        return count
    if recipe.select != "auto":
        return 10
    return 20 if count <= _SMALL else 10 if count <= _LARGE else 5


def scatter_rows(rows: Booleans, values: ArrayLike, elsewhere: float) -> Any:
    """`values` at the true `rows`, and `elsewhere` at the others."""
    every = np.full(len(rows), elsewhere)
    every[rows] = values
    return every


def nested_predictions(
    mapper: Mapper,
    X: Floats,
    y: Floats,
    axis: Floats,
    groups: Integers,
    pool: Booleans,
    recipe: Recipe,
    stage: str,
    selectors: list[Selector],
    **treatment: Any,
) -> dict[str, Floats]:
    """Each row of `pool` predicted by models that learnt nothing from it, and NaN elsewhere.

    The keys are the selectors, and "t2" for the row's distance from those models' samples.
    """
    numbers = number_groups(groups[pool], int(pool.sum()))
    fold = interleave(y[pool], outer_folds(numbers, recipe), numbers)
    data = {"X": X[pool], "y": y[pool], "axis": axis, "groups": numbers, "fold": fold}
    fixed = {**data, "recipe": recipe, "selectors": selectors, **treatment}
    folds = mapper(stage, outer_fold, list(range(fold.max() + 1)), fixed=fixed)
    back = np.argsort(np.argsort(fold, kind="stable"))
    return {
        selector: scatter_rows(
            pool, np.concatenate([part[selector] for part in folds])[back], np.nan
        )
        for selector in (*selectors, "t2")
    }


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
    fitted = Fitted(X[rows], y[rows], axis, groups[rows], recipe, selectors, rng)
    return {**fitted.predict(X[held]), "t2": fitted.t2(X[held])}
