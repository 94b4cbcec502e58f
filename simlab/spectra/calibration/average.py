"""The default model: an average of PLS, ridge, kernel ridge and CARS over several preprocessings.

Cross-validation is too noisy to pick the best of so many, but good enough to weight them.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.errors import InputError
from simlab.spectra.calibration.recipe import Recipe, Training
from simlab.spectra.metrics import rms
from simlab.spectra.prediction.members import Equation, Kernel, Member
from simlab.spectra.preprocessing import USUAL_STEPS, Ranges, parse_step
from simlab.spectra.ridge import (
    choose_landmarks,
    fit_ridge,
    kernel_scores,
    principal_scores,
)
from simlab.spectra.selection.cars import validated_cars

_DECAY, _OTHER_DECAYS = 0.03, (0.003, 0.3)
_LEAST_WEIGHT = 0.05  # Of the largest. A lighter member would only lengthen the model's file.
_STEEPEST = 16.0


@dataclass(frozen=True, eq=False)
class Candidate:
    kind: str
    member: Member
    steps: Sequence[str]
    rmsecv: float
    weight: float = 0.0


def fit_average(
    X: Floats, y: Floats, axis: Floats, groups: Integers, recipe: Recipe
) -> tuple[Training, list[Candidate]]:
    """The training that suits PLS best, and every candidate with its weight, the heaviest first.

    Each training is a copy of the spectra, so only the best for PLS and for a kernel are kept.
    """
    found: list[Candidate] = []
    straight = curved = None
    least = np.inf
    for training in _trainings(X, y, axis, groups, recipe):
        full = training.full
        found.append(
            Candidate("PLS", training.equation(full), training.recipe.preprocess, full.error)
        )
        if straight is None or full.error < straight.full.error:
            straight = training
        if recipe.components is None:  # Whoever fixes the components wants PLS.
            kernel = _kernel(training, _DECAY)
            found += [_ridge(training), kernel]
            if kernel.rmsecv < least:
                curved, least = training, kernel.rmsecv
    assert straight is not None
    found.append(_cars(straight))
    if curved is not None:
        found += [_kernel(curved, decay) for decay in _OTHER_DECAYS]
    return straight, _weighted(found, y, int(straight.groups.max()) + 1)


def _trainings(
    X: Floats, y: Floats, axis: Floats, groups: Integers, recipe: Recipe
) -> Iterator[Training]:
    """One for each preprocessing that the recipe leaves open."""
    yield Training(X, y, axis, groups, recipe)
    if all(isinstance(parse_step(step), Ranges) for step in recipe.preprocess):
        for steps in USUAL_STEPS[1:]:
            with suppress(InputError):  # Too few wavelengths for the step.
                longer = replace(recipe, preprocess=(*recipe.preprocess, *steps))
                yield Training(X, y, axis, groups, longer)


def _weighted(found: Sequence[Candidate], y: Floats, samples: int) -> list[Candidate]:
    """The logarithm of a mean squared error has a standard error of about √(2/n). A weight falls
    by a factor of e for each two of those by which its candidate trails the best."""
    errors = np.array([one.rmsecv for one in found]) + 1e-12 * y.std()
    weights = (errors.min() / errors) ** min(np.sqrt(samples / 2), _STEEPEST)
    weights[weights < _LEAST_WEIGHT] = 0
    shares = weights / weights.sum()
    best_first = np.argsort(errors, kind="stable").tolist()
    return [replace(found[i], weight=float(shares[i])) for i in best_first]


def _cars(training: Training) -> Candidate:
    X, y = training.X, training.y
    columns, slopes, error = validated_cars(X, y, training.full.components, training.fold)
    intercept = float(y.mean() - X[:, columns].mean(axis=0) @ slopes)
    equation = Equation(training.preprocessing, intercept, slopes, training.axis[columns])
    return Candidate("CARS-PLS", equation, training.recipe.preprocess, error)


def _ridge(training: Training) -> Candidate:
    scores, axes = principal_scores(training.X)
    ridge = fit_ridge(scores, training.y[None], training.groups)
    slopes = axes @ ridge.slopes[0]
    intercept = float(training.y.mean() - training.X.mean(axis=0) @ slopes)
    equation = Equation(training.preprocessing, intercept, slopes, training.axis)
    return Candidate("Ridge", equation, training.recipe.preprocess, rms(ridge.residuals))


def _kernel(training: Training, decay: float) -> Candidate:
    X, y, rows = training.X, training.y, choose_landmarks(training.y)
    scores, axes, gamma, means = kernel_scores(X, rows, decay)
    ridge = fit_ridge(scores, y[None], training.groups)
    slopes = axes @ ridge.slopes[0]
    intercept = float(y.mean() - means @ slopes)
    kernel = Kernel(training.preprocessing, intercept, slopes, training.raw[rows], gamma)
    return Candidate(
        f"Kernel ridge, decay {decay:g}", kernel, training.recipe.preprocess, rms(ridge.residuals)
    )
