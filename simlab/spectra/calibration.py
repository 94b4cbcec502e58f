"""The whole calibration: screening, split, selection, PLS and nested cross-validation."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, Readable, Seed
from simlab.errors import InputError
from simlab.spectra.checks import (
    as_samples,
    check_components,
    check_count,
    check_fraction,
    check_independent,
    check_varies,
)
from simlab.spectra.folds import interleave, link_repeats, number_groups
from simlab.spectra.metrics import rms
from simlab.spectra.model import Model
from simlab.spectra.preprocessing import as_axis, fit_preprocessing
from simlab.spectra.recipe import Fit, Recipe, Selector, Training
from simlab.spectra.repeats import Spread, cars_repeat, in_turn, outer_fold
from simlab.spectra.screening import Screening, screen
from simlab.spectra.splits import SplitMethod, choose_test_rows

_OUTER_FOLDS = 10
_LEAVE_ONE_OUT = 40
_FEWEST_SAMPLES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Readable):
    """Arrays have an entry for each row given. Mappings are keyed by selector, "none" included."""

    model: Model
    nested_rmse: float
    """The error to expect on new samples."""
    full_nested_rmse: float
    fits: dict[Selector, Fit] = field(repr=False)
    predicted: dict[Selector, Floats] = field(repr=False)
    nested: dict[Selector, Floats] = field(repr=False)
    """Predictions from models that learnt nothing from the row. NaN outside `pool`."""
    nested_other: Floats | None = field(repr=False)
    """The same with the other treatment of flagged samples, if there are any."""
    trained: Booleans
    test: Booleans
    flagged: Booleans
    pool: Booleans = field(repr=False)
    """The rows that were screened and cross-validated: all, unless the test set was given."""
    screening: Screening = field(repr=False)
    selections: Booleans = field(repr=False)
    """(seeds, preprocessed variables): what CARS selects with other random draws."""
    X: Floats = field(repr=False)
    y: Floats = field(repr=False)
    groups: Integers = field(repr=False)
    recipe: Recipe = field(repr=False)
    split: str
    drop_flagged: bool


def calibrate(
    X: ArrayLike,
    y: ArrayLike,
    *,
    axis: ArrayLike | None = None,
    recipe: Recipe | None = None,
    split: SplitMethod = "spxy",
    test_fraction: float = 0.2,
    test: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    drop_flagged: bool = False,
    mean_limit: float | None = None,
    std_limit: float | None = None,
    compare: bool = True,
    seeds: int = 20,
    response: str = "y",
    rng: Seed = None,
    spread: Spread | None = None,
) -> Calibration:
    """Build a model for `y` (n,) from raw spectra `X` (n, p), and measure its error.

    `test`, a boolean for each row, overrules `split`; those rows then take part in nothing but
    the test. Identical spectra, and rows that share a label in `groups`, stay on one side of every
    split. `drop_flagged` keeps flagged samples out of training, but never out of a test.
    `compare` adds the other selectors, and `seeds` repeats CARS to show how stable it is.
    """
    X, y = as_samples(X, y, at_least=_FEWEST_SAMPLES)
    check_varies(X, y)
    check_fraction(test_fraction, "test_fraction")
    check_count(seeds, "seeds", 0)
    recipe, wavelengths = recipe or Recipe(), as_axis(axis, X.shape[1])
    numbers, generator = link_repeats(X, groups), np.random.default_rng(rng)
    spread = spread or in_turn(generator)

    pool = np.ones(len(y), dtype=np.bool_) if test is None else _outside(test, numbers)
    check_independent(
        numbers[pool],
        _FEWEST_SAMPLES + 2 * drop_flagged,
        "to calibrate on, apart from any given test set",
    )
    preprocessed = fit_preprocessing(X[pool], recipe.preprocess, axis=wavelengths)[1]
    limits: dict[str, Any] = {"mean_limit": mean_limit, "std_limit": std_limit}
    screening = screen(preprocessed, y[pool], groups=numbers[pool], rng=generator, **limits)
    flagged = _among(pool, screening.flagged, False)
    if test is None:
        tested = choose_test_rows(X, y, numbers, split, test_fraction, generator)
    else:
        tested = np.asarray(test, dtype=np.bool_)
    trained = pool & ~tested & ~(flagged & drop_flagged)

    training = Training(X[trained], y[trained], wavelengths, numbers[trained], recipe)
    if recipe.components:
        check_components(recipe.components, int(0.9 * trained.sum()), preprocessed.shape[1])
    wanted = [recipe.select, "none", *(get_args(Selector) if compare else ())]
    fits = {selector: training.fit(selector, generator) for selector in dict.fromkeys(wanted)}
    everything = training.preprocessing.apply(X)[0]

    nest = partial(_nested, spread, X, y, wavelengths, numbers, pool, recipe)
    nest = partial(nest, split=split if test is None else "none", test_fraction=test_fraction)
    nested = nest("nested", list(fits), rescreen=limits if drop_flagged else None)
    other = None
    if flagged.any() and len(np.unique(numbers[pool & ~flagged])) >= _FEWEST_SAMPLES:
        barred = None if drop_flagged else screening.flagged
        other = nest("nested, other samples", [recipe.select], barred=barred)[recipe.select]
    nested_rmse = rms((nested[recipe.select] - y)[pool])
    about = {"selection": recipe.select, "nested_rmse": nested_rmse}
    repeats = seeds if recipe.select == "cars" and recipe.resample else 0
    return Calibration(
        model=Model.of(training, fits[recipe.select], response, **about),
        nested_rmse=nested_rmse,
        full_nested_rmse=rms((nested["none"] - y)[pool]),
        fits=fits,
        predicted={selector: fit.predict(everything) for selector, fit in fits.items()},
        nested=nested,
        nested_other=other,
        trained=trained,
        test=tested,
        flagged=flagged,
        pool=pool,
        screening=screening,
        selections=_selections(spread, training, repeats),
        X=X,
        y=y,
        groups=numbers,
        recipe=recipe,
        split=split if test is None else "given",
        drop_flagged=drop_flagged,
    )


def outer_folds(groups: Integers) -> int:
    """Ten, but a small set cannot spare a tenth of its samples, so it leaves one out at a time."""
    count = len(np.unique(groups))
    return count if count <= _LEAVE_ONE_OUT else _OUTER_FOLDS


def _outside(test: ArrayLike, groups: Integers) -> Booleans:
    """The rows that are neither in a given test set nor repeats of one that is."""
    mask = np.asarray(test)
    if mask.shape != groups.shape or mask.dtype != np.bool_:
        raise InputError(f"test must hold True or False for each of the {len(groups)} rows.")
    return ~np.isin(groups, groups[mask])


def _among(rows: Booleans, values: ArrayLike, elsewhere: float) -> Any:
    spread_out = np.full(len(rows), elsewhere)
    spread_out[rows] = values
    return spread_out


def _nested(
    spread: Spread,
    X: Floats,
    y: Floats,
    axis: Floats,
    groups: Integers,
    pool: Booleans,
    recipe: Recipe,
    stage: str,
    selectors: list[Selector],
    **treatment: Any,
) -> dict[Selector, Floats]:
    numbers = number_groups(groups[pool], int(pool.sum()))
    fold = interleave(y[pool], outer_folds(numbers), numbers)
    data = {"X": X[pool], "y": y[pool], "axis": axis, "groups": numbers, "fold": fold}
    fixed = {**data, "recipe": recipe, "selectors": selectors, **treatment}
    folds = spread(stage, outer_fold, list(range(fold.max() + 1)), fixed=fixed)
    back = np.argsort(np.argsort(fold, kind="stable"))
    return {
        selector: _among(pool, np.concatenate([part[selector] for part in folds])[back], np.nan)
        for selector in selectors
    }


def _selections(spread: Spread, training: Training, seeds: int) -> Booleans:
    chosen = np.zeros((seeds, len(training.axis)), dtype=np.bool_)
    if seeds:
        repeats = spread(
            "CARS seeds", cars_repeat, list(range(seeds)), fixed=training.cars_arguments
        )
        for row, repeat in zip(chosen, repeats, strict=True):
            row[repeat["selected"]] = True
    return chosen
