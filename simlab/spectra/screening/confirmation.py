"""A second opinion: a reference value is accused only if no reasonable model explains it."""

from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.spectra.folds import fold_masks, number_groups
from simlab.spectra.metrics import scatter_by_level
from simlab.spectra.preprocessing import usual_preprocessings
from simlab.spectra.ridge import choose_landmarks, held_out_errors, kernel_scores, principal_scores
from simlab.spectra.screening.scale import ResidualScale

_DECAYS = (0.03, 0.3)  # A gently and a strongly curved kernel.
_LOG_ORIGINS = (0.1, 0.3, 1.0, 3.0)  # Below the least value, in its distances from the mean.
_STEEPNESS = 6  # A model's weight is its SD to the power of minus this.
_CURVED = 0.8  # The averaged model's SD, as a share of the linear models'.
_LOG_GAIN = 0.97  # The same for a log scale, against the plain one.
_MOST_LEVERAGE = 1.5  # In the linear models' SDs. More would excuse real errors.
_BEND = 0.3  # A model that departs from the linear prediction may be out by this share of it.
_WIDEST = 1.5  # In cut-offs: beyond this, a value is accused even if MCCV passed it.
_MANY = 0.12  # Of the samples.
_MOST_ROUNDS = 3
_MOST_ROWS = 5000  # Of a part.


@dataclass(frozen=True, eq=False)
class Confirmation:
    accused: Booleans
    deviations: Floats
    """Each value's distance from its prediction, in the SDs of the kindest reasonable model."""
    errors: Floats
    """The averaged model's held-out errors, predicted minus reference."""
    linear_sd: float
    best_sd: float
    """The robust SDs of the linear models' errors, and of the best model's."""
    scatter_ratio: float
    """The errors' SD at the highest level, over that at the lowest."""

    @property
    def curved(self) -> bool:
        return bool(self.best_sd < _CURVED * self.linear_sd)


def confirm(
    X: Floats,
    y: Floats,
    groups: Integers,
    candidates: Booleans,
    cutoff: float,
    scale: ResidualScale,
) -> Confirmation:
    """Judge MCCV's `candidates` by Gaussian processes that were fitted without them.

    A large set is judged in like parts. Each is ample for these models, whose features for the
    whole would take many times the spectra's memory.
    """
    count = -(-len(y) // _MOST_ROWS)
    part = np.argsort(np.argsort(y, kind="stable")) % count
    found = [
        _confirm_part(X[rows], y[rows], groups[rows], candidates[rows], cutoff, scale)
        for rows in fold_masks(part)
    ]
    back = np.argsort(np.argsort(part, kind="stable"))
    return Confirmation(
        accused=np.concatenate([one.accused for one in found])[back],
        deviations=np.concatenate([one.deviations for one in found])[back],
        errors=np.concatenate([one.errors for one in found])[back],
        linear_sd=fmean(one.linear_sd for one in found),
        best_sd=fmean(one.best_sd for one in found),
        scatter_ratio=fmean(one.scatter_ratio for one in found),
    )


def _confirm_part(
    X: Floats,
    y: Floats,
    groups: Integers,
    candidates: Booleans,
    cutoff: float,
    scale: ResidualScale,
) -> Confirmation:
    """Cleared samples rejoin the training set, as they are often each other's only neighbours."""
    groups = number_groups(groups, len(y))
    # Candidates are landmarks too, or a low-rank kernel would not see how unusual they are.
    landmarks = np.union1d(choose_landmarks(y), np.flatnonzero(candidates)[:100])
    linear, kernels = [], []
    for view in usual_preprocessings(X):
        linear.append(principal_scores(view)[0])
        kernels += [kernel_scores(view, landmarks, decay)[0] for decay in _DECAYS]
    judge = partial(_judge, linear + kernels, len(linear), y, groups, candidates, cutoff, scale)
    barred = candidates
    # Without both its ends a curve looks straight, so many candidates are first left in.
    if candidates.mean() > _MANY and (whole := judge(np.ones_like(candidates))).curved:
        barred = whole.accused
    for _ in range(_MOST_ROUNDS):
        found = judge(_outside_groups(barred, groups))
        if (found.accused == barred).all():
            break
        barred = found.accused
    return found


def _judge(
    features: list[Floats],
    linear: int,
    y: Floats,
    groups: Integers,
    candidates: Booleans,
    cutoff: float,
    scale: ResidualScale,
    trained: Booleans,
) -> Confirmation:
    """The first `linear` of the `features` give linear models, and the others kernel models."""
    responses = _scales(y, trained)
    fits = [held_out_errors(one, responses, groups, trained) for one in features]
    errors, leverages = (np.stack(part, axis=1) for part in zip(*fits, strict=True))
    sds = scale.sd(np.abs(errors[..., trained]))  # (responses, features)

    def average(response: int, models: slice) -> tuple[Floats, Floats, float]:
        weights = (sds[response].min() / sds[response, models]) ** _STEEPNESS
        weights /= weights.sum()
        mean, own = weights @ errors[response, models], leverages[response, models]
        leverage = weights @ (own / np.median(own[:, trained], axis=1, keepdims=True))
        return mean, np.maximum(leverage, 1), float(scale.sd(np.abs(mean[trained])))

    straight, _, linear_sd = average(0, slice(linear))
    averages = {r: average(r, slice(None)) for r in (0, int(sds.min(axis=1).argmin()))}
    plain, _, plain_sd = averages[0]
    best_sd, deviations = min(sd for *_, sd in averages.values()), []
    for response, (mean, leverage, sd) in averages.items():
        if response and sd > _LOG_GAIN * plain_sd:
            continue
        level, sizes = responses[response] + mean, np.abs(mean)
        if sd < _CURVED * linear_sd:
            # A curve may level off beyond the values that it was fitted to.
            seen = responses[response, trained]
            sizes = np.minimum(sizes, abs(level.clip(seen.min(), seen.max()) - responses[response]))
        leverage = np.minimum(leverage, _MOST_LEVERAGE * max(linear_sd / sd, 1))
        expected = leverage * _scatter(level, mean / leverage, trained, scale)
        if not response:
            expected = np.hypot(expected, _BEND * (mean - straight))
        deviations.append(sizes / expected)
    least = np.min(deviations, axis=0)
    # A curve's errors are smaller but longer-tailed, so part of its gain goes to a wider limit.
    widening = np.clip(_CURVED * linear_sd / best_sd, 1, _WIDEST)
    limits = cutoff * np.where(candidates, widening, _WIDEST)
    low, high = scatter_by_level((y + plain)[trained], plain[trained]).factors
    return Confirmation(least > limits, least, plain, linear_sd, best_sd, high / low)


def _scales(y: Floats, trained: Booleans) -> Floats:
    """(scales, n): `y` itself, then its logarithms and logits from several origins.

    As in Box and Cox (1964), each has a geometric mean slope of 1, so that their SDs compare.
    """
    scales = [y]
    for share in _LOG_ORIGINS:
        (up, rise), (down, fall) = _logarithm(y, trained, share), _logarithm(-y, trained, share)
        for values, slopes in ((up, rise), (-down, fall), (up - down, rise + fall)):
            scales.append(values / np.exp(np.log(slopes[trained]).mean()))
    return np.array(scales)


def _logarithm(y: Floats, trained: Booleans, share: float) -> tuple[Floats, Floats]:
    """Its values and slopes. Below the trained values, it continues as a straight line."""
    low = y[trained].min()
    origin = share * ((y[trained].mean() - low) or 1)
    above = np.maximum(y, low) - low + origin
    return np.log(above) + np.minimum(y - low, 0) / origin, 1 / above


def _scatter(level: Floats, errors: Floats, trained: Booleans, scale: ResidualScale) -> Floats:
    """Each row's SD: the usual one, or more where the errors clearly grow with the level."""
    factors = scatter_by_level(level[trained], errors[trained]).at(level)
    sizes = np.abs(errors[trained])
    sds: Floats = np.maximum(scale.sd(sizes), factors * scale.sd(sizes / factors[trained]))
    return sds


def _outside_groups(barred: Booleans, groups: Integers) -> Booleans:
    """The rows of groups with no barred row, or else all unbarred rows if that leaves too few."""
    rows = ~np.isin(groups, groups[barred])
    return rows if 2 * len(np.unique(groups[rows])) > groups.max() else ~barred
