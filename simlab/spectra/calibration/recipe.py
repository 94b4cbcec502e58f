"""Everything that is learnt from the training samples, so that a validation can repeat it whole."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from simlab.arrays import Floats, Integers, Readable
from simlab.errors import InputError, check_choice
from simlab.spectra.checks import check_count, check_independent, check_varies
from simlab.spectra.folds import Folds, first_best, fold_masks, interleave, number_groups
from simlab.spectra.pls.cross_validation import fold_residuals
from simlab.spectra.pls.kernel import centre, fit_centred, narrow
from simlab.spectra.pls.monte_carlo import RandomSplits
from simlab.spectra.prediction.members import Equation
from simlab.spectra.preprocessing import fit_preprocessing, learns, parse_step
from simlab.spectra.selection.cars import Cars, cars
from simlab.spectra.selection.importance import UVE_FRACTION, UVE_MODELS, best_ranked, mc_uve, vip

type Selector = Literal["auto", "cars", "vip", "uve", "none"]
_FEWEST_SAMPLES = 5
_PARSIMONY = 0.01  # A further component must gain this share of the RMSECV.


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a calibration is built from training samples.

    Parameters
    ----------
    preprocess : sequence of str
        Steps such as "snv" or "d1:15", in order. See `fit_preprocessing`.
    select : {"auto", "cars", "vip", "uve", "none"}, optional
        How variables are selected. "auto" averages many models, and also chooses the
        preprocessing unless a step other than a range is given. The default is "auto" without
        `preprocess`, and "cars" with it.
    components : int, optional
        By default, the fewest whose RMSECV is within 1% of the least.
    max_components : int
        The most components to try.
    folds : int
        Folds for choosing variables and components.
    leave_one_out : bool
        Choose the components by leave-one-out. Selection still uses `folds`.
    runs, resample
        As in `cars`.
    """

    preprocess: Sequence[str] = ()
    select: Selector | None = None
    components: int | None = None
    max_components: int = 20
    folds: int = 10
    leave_one_out: bool = False
    runs: int = 50
    resample: bool = True

    def __post_init__(self) -> None:
        steps = [self.preprocess] if isinstance(self.preprocess, str) else self.preprocess
        object.__setattr__(self, "preprocess", tuple(steps))
        for step in steps:
            parse_step(step)
        object.__setattr__(self, "select", self.selector)
        check_choice("select", self.select, Selector)
        if self.components is not None:
            check_count(self.components, "components", 1)
        check_count(self.max_components, "max_components", 1)
        check_count(self.folds, "folds", 2)
        check_count(self.runs, "runs", 2, 10_000)

    @property
    def selector(self) -> Selector:
        """`select`, with its default filled in."""
        return self.select or ("cars" if self.preprocess else "auto")


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Readable):
    """A PLS equation on some columns of the preprocessed spectra."""

    columns: Integers
    components: int
    rmsecv: Floats
    """With 1, 2, ... components."""
    intercept: float
    coefficients: Floats
    cars: Cars | None = field(default=None, repr=False)
    importance: Floats | None = field(default=None, repr=False)
    """Each preprocessed variable's VIP or MC-UVE value, where that made the selection."""

    @property
    def error(self) -> float:
        """The RMSECV with the chosen number of components."""
        return float(self.rmsecv[self.components - 1])


class Training:
    """Training samples, preprocessed by steps fitted to them, and their full-spectrum model."""

    def __init__(self, X: Floats, y: Floats, axis: Floats, groups: Integers, recipe: Recipe):
        check_independent(groups, _FEWEST_SAMPLES, "left for training")
        if not np.ptp(y):
            raise InputError(
                f"Once the test samples or a fold are held out, every reference value is {y[0]:g}. "
                "The response must vary over more of the samples."
            )
        self.raw, self.y, self.recipe = X, y, recipe
        self.groups = number_groups(groups, len(y))
        self.preprocessing, self.X, self.axis = fit_preprocessing(X, recipe.preprocess, axis=axis)
        check_varies(self.X, y)
        self._folds = min(recipe.folds, int(self.groups.max()) + 1)
        self.fold = interleave(y, self._folds, self.groups)
        self.full = self._fit(np.arange(len(self.axis)))

    def fit(self, selector: Selector, rng: np.random.Generator) -> Fit:
        """Select variables with as many components as the full spectrum needs, then refit."""
        if selector == "none":
            return self.full
        if selector == "cars":
            search = cars(**self.cars_arguments, rng=rng)
            return replace(self._fit(search.selected), cars=search)
        if selector == "vip":
            importance = vip(self.X, self.y, components=self.full.components)
            columns = np.flatnonzero(importance >= min(importance.max(), 1) - 1e-9)
        else:
            fewest_rows = RandomSplits(self.groups, UVE_FRACTION, UVE_MODELS).fewest_rows
            count = min(self._selecting_components, fewest_rows - 1)
            importance = mc_uve(self.X, self.y, components=count, groups=self.groups, rng=rng)
            columns = best_ranked(self.X, self.y, np.abs(importance), count, self.fold)
        return replace(self._fit(columns), importance=importance)

    def equation(self, fit: Fit) -> Equation:
        return Equation(self.preprocessing, fit.intercept, fit.coefficients, self.axis[fit.columns])

    @property
    def cars_arguments(self) -> dict[str, Any]:
        return {
            "X": self.X,
            "y": self.y,
            "components": self._selecting_components,
            "runs": self.recipe.runs,
            "folds": self._folds,
            "resample": self.recipe.resample,
            "groups": self.groups,
        }

    @property
    def _selecting_components(self) -> int:
        return min(self.full.components, len(self.y) - int(np.bincount(self.fold).max()) - 1)

    def _fit(self, columns: Integers) -> Fit:
        recipe, X, y = self.recipe, self.X.take(columns, axis=1), self.y
        folds: Folds = "loo" if recipe.leave_one_out else self._folds
        fold = interleave(y, folds, self.groups)
        supported = min(len(y) - int(np.bincount(fold).max()) - 1, len(columns))
        most = min(max(recipe.max_components, recipe.components or 1), supported)
        rmsecv = np.sqrt(np.mean(self._residuals(X, columns, most, fold) ** 2, axis=1))
        components = min(recipe.components or first_best(rmsecv, _PARSIMONY) + 1, most)
        slopes = fit_centred(centre(X), centre(y), components).coefficients
        intercept = float(y.mean() - X.mean(axis=0) @ slopes)
        return Fit(columns, components, rmsecv, intercept, slopes)

    def _residuals(self, X: Floats, columns: Integers, components: int, fold: Integers) -> Floats:
        y, steps = self.y, self.recipe.preprocess
        if not learns(steps):
            return fold_residuals(narrow(centre(X)), centre(y), components, fold)
        # Each fold needs its own preprocessing, so the folds cannot share one table.
        residuals = np.empty((components, len(y)))
        for held in fold_masks(fold):
            fitted, X, _ = fit_preprocessing(self.raw[~held], steps, axis=self.preprocessing.axis)
            X, new = X.take(columns, axis=1), fitted.apply(self.raw[held])[0].take(columns, axis=1)
            rotations, _, slopes = fit_centred(centre(X), centre(y[~held]), components)
            parts = slopes[:, None] * (rotations @ (new - X.mean(axis=0)).T)
            residuals[:, held] = np.cumsum(parts, axis=0) + y[~held].mean() - y[held]
        return residuals
