"""Everything that a recipe learns from one set of training samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.spectra.calibration.average import Candidate, fit_average
from simlab.spectra.calibration.recipe import Fit, Recipe, Selector, Training
from simlab.spectra.prediction.interval import Interval
from simlab.spectra.prediction.limits import fit_limits, pls_plane
from simlab.spectra.prediction.members import Member, weighted_prediction
from simlab.spectra.prediction.model import Model


class Fitted:
    """A model for each of `selectors`. All but the average use `training`'s preprocessing."""

    def __init__(
        self,
        X: Floats,
        y: Floats,
        axis: Floats,
        groups: Integers,
        recipe: Recipe,
        selectors: Sequence[Selector],
        rng: np.random.Generator,
    ) -> None:
        self._selectors = selectors
        self.candidates: list[Candidate] = []
        if "auto" in selectors:
            self.training, self.candidates = fit_average(X, y, axis, groups, recipe)
        else:
            self.training = Training(X, y, axis, groups, recipe)
        self.fits: dict[Selector, Fit] = {
            name: self.training.fit(name, rng) for name in selectors if name != "auto"
        }

    def members(self, selector: Selector) -> tuple[tuple[float, Member], ...]:
        if selector == "auto":
            return tuple((one.weight, one.member) for one in self.candidates if one.weight)
        return ((1.0, self.training.equation(self.fits[selector])),)

    def predict(self, X: Floats) -> dict[str, Floats]:
        """Each selector's predictions from raw spectra."""
        return {name: weighted_prediction(self.members(name), X)[0] for name in self._selectors}

    def t2(self, X: Floats) -> Floats:
        """Raw spectra's T² in the plane of the full-spectrum PLS model."""
        training = self.training
        plane = pls_plane(training.X, training.y, training.full.components)
        return plane.distances(training.preprocessing.apply(X)[0])[0]

    def model(
        self, selector: Selector, response: str, interval: Interval | None = None, **about: Any
    ) -> Model:
        training = self.training
        return Model(
            response,
            self.members(selector),
            training.preprocessing,
            fit_limits(training.X, training.y, training.full.components, training.fold),
            {
                "samples": len(training.y),
                "components": self.fits.get(selector, training.full).components,
                "lowest_reference": float(training.y.min()),
                "highest_reference": float(training.y.max()),
                "selection": selector,
                **about,
            },
            interval,
        )
