"""simlab's PLS as a scikit-learn regressor. It needs scikit-learn."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from simlab.arrays import Floats, Seed
from simlab.spectra.calibration.fitted import Fitted
from simlab.spectra.calibration.recipe import Recipe, Selector
from simlab.spectra.folds import link_repeats
from simlab.spectra.preprocessing import as_axis


class SpectraRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Preprocessing, variable selection and the model, all learnt inside `fit`.

    The options are those of `Recipe`, and `axis` gives the columns' wavelengths. After fitting,
    `model_` is the `Model`, with its members and its limits.
    """

    def __init__(
        self,
        *,
        preprocess: Sequence[str] = (),
        select: Selector | None = None,
        components: int | None = None,
        max_components: int = 20,
        folds: int = 10,
        leave_one_out: bool = False,
        runs: int = 50,
        resample: bool = True,
        axis: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self.preprocess = preprocess
        self.select = select
        self.components = components
        self.max_components = max_components
        self.folds = folds
        self.leave_one_out = leave_one_out
        self.runs = runs
        self.resample = resample
        self.axis = axis
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=5)
        options = self.get_params()
        axis, rng = options.pop("axis"), np.random.default_rng(options.pop("random_state"))
        y, recipe = y.astype(float), Recipe(**options)
        data = X, y, as_axis(axis, X.shape[1]), link_repeats(X, groups)
        self.model_ = Fitted(*data, recipe, [recipe.selector], rng).model(recipe.selector, "y")
        self.n_components_ = self.model_.about["components"]
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, dtype=np.float64, reset=False)).values
