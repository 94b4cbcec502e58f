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


def preprocessed_trainings(
    X: Floats, y: Floats, axis: Floats, groups: Integers, recipe: Recipe
) -> list[Training]:
    """A training for each preprocessing that the recipe leaves open, the best for PLS first."""
    trainings = [Training(X, y, axis, groups, recipe)]
    if recipe.select == "auto" and all(
        isinstance(parse_step(s), Ranges) for s in recipe.preprocess
    ):
        for steps in USUAL_STEPS[1:]:
            with suppress(InputError):  # Too few wavelengths for the step.
                longer = replace(recipe, preprocess=(*recipe.preprocess, *steps))
                trainings.append(Training(X, y, axis, groups, longer))
    return sorted(trainings, key=lambda training: training.full.error)


def weigh_candidates(trainings: Sequence[Training], recipe: Recipe) -> list[Candidate]:
    """Every candidate with its weight, the heaviest first.

    The logarithm of a mean squared error has a standard error of about √(2/n). A weight falls by
    a factor of e for each two of those by which its candidate trails the best.
    """
    found = [
        Candidate("PLS", one.equation(one.full), one.recipe.preprocess, one.full.error)
        for one in trainings
    ]
    found.append(_cars(trainings[0]))
    if recipe.components is None:  # Whoever fixes the components wants PLS.
        found += [*map(_ridge, trainings), *_kernels(trainings)]
    errors = np.array([one.rmsecv for one in found]) + 1e-12 * trainings[0].y.std()
    weights = (errors.min() / errors) ** min(
        np.sqrt((trainings[0].groups.max() + 1) / 2), _STEEPEST
    )
    weights[weights < _LEAST_WEIGHT] = 0
    shares = weights / weights.sum()
    return [replace(found[i], weight=float(shares[i])) for i in np.argsort(errors, kind="stable")]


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


def _kernels(trainings: Sequence[Training]) -> Iterator[Candidate]:
    """One width on every preprocessing, then a wider and a narrower on the best of them."""
    first = [_kernel(training, _DECAY) for training in trainings]
    yield from first
    best = trainings[int(np.argmin([one.rmsecv for one in first]))]
    yield from (_kernel(best, decay) for decay in _OTHER_DECAYS)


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
