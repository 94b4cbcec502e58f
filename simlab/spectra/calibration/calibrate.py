"""The whole calibration: screening, split, selection, PLS and nested cross-validation."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.arrays import Booleans, Floats, Integers, Seed
from simlab.errors import InputError, check_choice
from simlab.frames import Frame, Labels, Tabular, frame, row_labels
from simlab.mapping import Mapper, serial_mapper
from simlab.spectra.calibration.fitted import Fitted
from simlab.spectra.calibration.nested import nested_predictions, scatter_rows
from simlab.spectra.calibration.recipe import Fit, Recipe, Selector, Training
from simlab.spectra.checks import (
    as_samples,
    check_components,
    check_count,
    check_fraction,
    check_independent,
    check_varies,
)
from simlab.spectra.metrics import rms
from simlab.spectra.prediction.interval import fit_interval
from simlab.spectra.prediction.model import Model
from simlab.spectra.preprocessing import as_axis, fit_preprocessing
from simlab.spectra.repeats import sample_groups
from simlab.spectra.screening.screen import Screening, screen
from simlab.spectra.selection.cars import cars
from simlab.spectra.splits import SplitMethod, choose_test_rows

_FEWEST_SAMPLES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Tabular):
    """Arrays have an entry for each row given. Mappings are keyed by selector, "none" included."""

    model: Model
    nested_rmse: float
    """The error to expect on new samples."""
    full_nested_rmse: float
    saved: Selector
    """Which of the fitted models `model` is."""
    fitted: Fitted
    predicted: dict[str, Floats]
    nested: dict[str, Floats]
    """Predictions from models that learnt nothing from the row. NaN outside `pool`."""
    nested_by_dropping: dict[bool, Floats]
    """The same with flagged samples kept (False) and dropped (True), if there are any."""
    trained: Booleans
    test: Booleans
    flagged: Booleans
    pool: Booleans
    """The rows that were screened and cross-validated: all, unless the test set was given."""
    screening: Screening
    selections: Booleans
    """(seeds, preprocessed variables): what CARS selects with other random draws."""
    X: Floats
    y: Floats
    groups: Integers
    recipe: Recipe
    split: str
    drop_flagged: bool
    index: Labels = None

    @property
    def fits(self) -> dict[Selector, Fit]:
        """The single PLS equations, which leaves out the average."""
        return self.fitted.fits

    @property
    def sets(self) -> NDArray[np.str_]:
        """Each row's set: calibration, test or left out."""
        return np.select([self.test, self.trained], ["test", "calibration"], "left out")

    def to_frame(self) -> Frame:
        """A row for each sample: its set, reference value and predictions."""
        columns = {
            "set": self.sets,
            "reference": self.y,
            "prediction": self.predicted[self.saved],
            "nested_prediction": self.nested[self.saved],
            "flagged": self.flagged,
        }
        return frame(columns, self.index)

    def _heading(self) -> str:
        return f"Calibration of {self.model.response}: nested RMSE {self.nested_rmse:.3g}"


def calibrate(
    X: ArrayLike,
    y: ArrayLike,
    *,
    axis: ArrayLike | None = None,
    recipe: Recipe | None = None,
    split: SplitMethod | None = None,
    test_fraction: float | None = None,
    test: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    drop_flagged: bool = False,
    mean_limit: float | None = None,
    std_limit: float | None = None,
    compare: bool | None = None,
    save: Literal["best", "pls"] = "best",
    seeds: int = 20,
    response: str = "y",
    rng: Seed = None,
    mapper: Mapper | None = None,
) -> Calibration:
    """Build a model from raw spectra, and measure its error by nested cross-validation.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    axis : array_like, shape (p,), optional
        The columns' wavelengths, in any order. By default, their positions.
    recipe : Recipe, optional
        The preprocessing, variable selection and components. By default, an average of PLS,
        ridge, kernel ridge and CARS models over six preprocessings.
    split : {"spxy", "kennard-stone", "random", "none"}, optional
        How to choose the test set. By default SPXY, but an average learns from every sample
        unless `test_fraction` is given.
    test_fraction : float, optional
        The test set's share of the samples, by default 0.2.
    test : array_like of bool, shape (n,), optional
        A test set that replaces `split`. Its rows take part in nothing but the test.
    groups : array_like, shape (n,), optional
        Rows that share a label are held out together. By default, those of `find_repeats`.
    drop_flagged : bool
        Keep the samples that the screening flags out of training, but never out of a test.
    mean_limit, std_limit : float, optional
        Fixed cut-offs on plain MCCV, in y's units. They replace the default screening rule.
    compare : bool, optional
        Validate CARS, VIP and MC-UVE too. By default, yes unless the model is an average.
    save : {"best", "pls"}
        With "pls", `model` is the full-spectrum PLS equation, whatever the recipe selects.
    seeds : int
        How often to repeat CARS, to show how stable its selection is.
    response : str
        The name of what is predicted.
    rng : int or Generator, optional
        The seed. By default, fresh entropy.
    mapper : Mapper, optional
        Runs the folds, as an experiment's `context.map` does. By default they run in turn.

    Returns
    -------
    Calibration
        `model` predicts new spectra, and `nested_rmse` is the error to expect of it.

    References
    ----------
    Dayal and MacGregor (1997), Improved PLS algorithms, J. Chemometrics 11, 73-85.

    Examples
    --------
    >>> from simlab import spectra
    >>> wheat = spectra.simulate_wheat(points=71, errors=0, rng=1)
    >>> run = spectra.calibrate(wheat.spectra, wheat.hardness, rng=1)
    >>> run.nested_rmse < 0.3 * float(wheat.hardness.std())
    True
    """
    index = row_labels(X)
    X, y = as_samples(X, y, at_least=_FEWEST_SAMPLES)
    check_varies(X, y)
    check_choice("save", save, ("best", "pls"))
    check_count(seeds, "seeds", 0)
    recipe, wavelengths = recipe or Recipe(), as_axis(axis, X.shape[1])
    averaged = recipe.select == "auto"
    split = split or ("none" if averaged and test_fraction is None else "spxy")
    test_fraction = 0.2 if test_fraction is None else test_fraction
    check_fraction(test_fraction, "test_fraction")
    numbers, generator = sample_groups(X, y, groups), np.random.default_rng(rng)
    mapper = mapper or serial_mapper(generator)

    pool = np.ones(len(y), dtype=np.bool_) if test is None else _outside(test, numbers)
    check_independent(
        numbers[pool],
        _FEWEST_SAMPLES + 2 * drop_flagged,
        "to calibrate on, apart from any given test set",
    )
    preprocessed = fit_preprocessing(X[pool], recipe.preprocess, axis=wavelengths)[1]
    limits: dict[str, Any] = {"mean_limit": mean_limit, "std_limit": std_limit}
    screening = screen(preprocessed, y[pool], groups=numbers[pool], rng=generator, **limits)
    flagged = scatter_rows(pool, screening.flagged, False)
    if test is None:
        tested = choose_test_rows(X, y, numbers, split, test_fraction, generator)
    else:
        tested = np.asarray(test, dtype=np.bool_)
    trained = pool & ~tested & ~(flagged & drop_flagged)

    if recipe.components:
        check_components(recipe.components, int(0.9 * trained.sum()), preprocessed.shape[1])
    del preprocessed  # As large as the spectra.
    wanted: list[Selector] = [recipe.selector, "none"]
    if compare or (compare is None and not averaged):
        wanted += ["cars", "vip", "uve"]
    wanted = list(dict.fromkeys(wanted))
    saved: Selector = "none" if save == "pls" else recipe.selector
    fitted = Fitted(
        X[trained], y[trained], wavelengths, numbers[trained], recipe, wanted, generator
    )

    nest = partial(nested_predictions, mapper, X, y, wavelengths, numbers, pool)
    nest = partial(nest, split=split if test is None else "none", test_fraction=test_fraction)
    nested = nest(recipe, "nested", wanted, rescreen=limits if drop_flagged else None)
    t2, errors = nested.pop("t2")[pool], (nested[saved] - y)[pool]
    interval = fit_interval(
        nested[saved][pool], errors, t2, int(trained.sum()), len(np.unique(numbers[pool]))
    )

    treatments: dict[bool, Floats] = {}
    if flagged.any() and len(np.unique(numbers[pool & ~flagged])) >= _FEWEST_SAMPLES:
        # Plain PLS shows the flagged samples' effect, at a small part of the average's cost.
        judge = replace(fitted.training.recipe, select="none" if averaged else saved)
        treatments = {} if averaged else {drop_flagged: nested[saved]}
        for drop in sorted({False, True} - set(treatments)):
            stage = "nested, other samples" if drop != drop_flagged else "nested, plain PLS"
            barred = screening.flagged if drop else None
            treatments[drop] = nest(judge, stage, [judge.selector], barred=barred)[judge.selector]
    shows_cars = "cars" in wanted if averaged else saved == "cars"
    repeats = seeds if recipe.resample and shows_cars else 0
    return Calibration(
        model=fitted.model(saved, response, interval, nested_rmse=rms(errors)),
        nested_rmse=rms(errors),
        full_nested_rmse=rms((nested["none"] - y)[pool]),
        saved=saved,
        fitted=fitted,
        predicted=fitted.predict(X),
        nested=nested,
        nested_by_dropping=treatments,
        trained=trained,
        test=tested,
        flagged=flagged,
        pool=pool,
        screening=screening,
        selections=_selections(mapper, fitted.training, repeats),
        X=X,
        y=y,
        groups=numbers,
        recipe=recipe,
        split=split if test is None else "given",
        drop_flagged=drop_flagged,
        index=index,
    )


def _outside(test: ArrayLike, groups: Integers) -> Booleans:
    """The rows that are neither in a given test set nor repeats of one that is."""
    mask = np.asarray(test)
    if mask.shape != groups.shape or mask.dtype != np.bool_:
        raise InputError(f"test must hold True or False for each of the {len(groups)} rows.")
    return ~np.isin(groups, groups[mask])


def _selections(mapper: Mapper, training: Training, seeds: int) -> Booleans:
    chosen = np.zeros((seeds, len(training.axis)), dtype=np.bool_)
    if seeds:
        repeats = mapper(
            "CARS seeds", _cars_repeat, list(range(seeds)), fixed=training.cars_arguments
        )
        for row, repeat in zip(chosen, repeats, strict=True):
            row[repeat["selected"]] = True
    return chosen


def _cars_repeat(rng: np.random.Generator, number: int, **arguments: Any) -> dict[str, Integers]:
    return {"selected": cars(**arguments, rng=rng).selected}
