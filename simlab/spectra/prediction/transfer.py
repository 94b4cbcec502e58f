"""Adapt a model to a second instrument, and cross-validate the adaptation."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, as_floats
from simlab.errors import InputError
from simlab.frames import Frame, Labels, Tabular, frame, row_labels
from simlab.spectra.checks import check_independent
from simlab.spectra.folds import fold_masks, interleave, link_repeats
from simlab.spectra.metrics import rms
from simlab.spectra.prediction.interval import normal_interval
from simlab.spectra.prediction.limits import box_limit
from simlab.spectra.prediction.members import Member, weighted_prediction
from simlab.spectra.prediction.model import Model
from simlab.spectra.prediction.standardisation import fit_standardisation

_FEWEST_STANDARDS, _FEWEST_FOR_A_SLOPE = 3, 8
_NARROWEST_FOR_A_SLOPE = 1 / 3  # Of the calibration's range of reference values.
_MOST_FOLDS = 40
_MOST_VALUES = 10_000_000  # Each penalty keeps a copy of the standards.
_PENALTIES = np.array([np.inf, *np.logspace(0, -8, 9)])


@dataclass(frozen=True, eq=False, repr=False)
class Transfer(Tabular):
    """Arrays have an entry for each standard."""

    model: Model
    """For the second instrument's spectra."""
    method: Literal["direct standardisation", "slope and bias", "bias"]
    rmse: float
    """The error to expect on the second instrument."""
    before: Floats
    """The old model's predictions from the second instrument's spectra."""
    after: Floats
    """Predictions from a transfer that was fitted without the standard."""
    reference: Floats
    """NaN where it is not known."""
    master: Floats | None = None
    """The old model's predictions from the first instrument's spectra."""
    slope: float = 1.0
    bias: float = 0.0
    """Without master spectra, a new prediction is bias + slope × the old one."""
    note: str = ""
    """What was done to bring the second instrument's spectra onto the model's wavelengths."""
    index: Labels = None

    @property
    def target(self) -> Floats:
        """What the predictions are judged by: the reference values if all are known."""
        unknown = np.isnan(self.reference).any()
        return self.master if unknown and self.master is not None else self.reference

    def to_frame(self) -> Frame:
        """A row for each standard."""
        columns = {"before": self.before, "after": self.after, "reference": self.reference}
        return frame(columns | ({} if self.master is None else {"master": self.master}), self.index)

    def _heading(self) -> str:
        return f"Transfer by {self.method}: cross-validated RMSE {self.rmse:.3g}"


def transfer(
    model: Model,
    X: ArrayLike,
    *,
    master: ArrayLike | None = None,
    reference: ArrayLike | None = None,
    axis: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Transfer:
    """Adapt a model to a second instrument, from standards that were scanned on it.

    Parameters
    ----------
    model : Model
        Calibrated on the first instrument.
    X : array_like, shape (n, p)
        The standards' spectra on the second instrument.
    master : array_like, shape (n, len(model.axis)), optional
        The same samples on the first instrument. With them the spectra are standardised; without
        them only the predictions' slope and bias are corrected.
    reference : array_like, shape (n,), optional
        The standards' reference values. With `master` they only measure the error, and may be NaN.
    axis : array_like, shape (p,), optional
        The wavelengths of `X`, as for `Model.regrid`.
    groups : array_like, shape (n,), optional
        Rows that share a label are held out together.

    Returns
    -------
    Transfer
        `model` predicts from the second instrument's spectra, with the error `rmse`.

    References
    ----------
    Wang, Veltkamp and Kowalski (1991), Anal. Chem. 63, 2750-2756.

    Examples
    --------
    >>> from simlab import spectra
    >>> wheat = spectra.simulate_wheat(points=71, errors=0, rng=1)
    >>> model = spectra.calibrate(wheat.spectra, wheat.hardness, rng=1).model
    >>> first = wheat.spectra[:20]
    >>> moved = spectra.transfer(model, 1.05 * first + 0.02, master=first)
    >>> moved.rmse < 1.1 * model.about["nested_rmse"]
    True
    """
    index, (X, note) = row_labels(X), model.regrid(X, axis=axis)
    if X.size > _MOST_VALUES:
        raise InputError(
            f"There are {len(X):,} standards of {X.shape[1]:,} points, and the limit is "
            f"{_MOST_VALUES:,} values. Use fewer standards: 30 are usually enough."
        )
    numbers = link_repeats(X, groups)
    check_independent(numbers, _FEWEST_STANDARDS, "among the standards")
    y = np.full(len(X), np.nan) if reference is None else np.asarray(reference, dtype=np.float64)
    if y.shape != (len(X),) or np.isinf(y).any():
        raise InputError(f"reference must hold a number for each of the {len(X)} standards.")
    before = model.predict(X).values
    fold = interleave(before, min(int(numbers.max()) + 1, _MOST_FOLDS), numbers)
    start = Transfer(model, "bias", np.nan, before, before, y, note=note, index=index)
    if master is not None:
        moved = _standardise(start, X, model.regrid(master)[0], fold)
    elif reference is None:
        raise InputError(
            "A transfer needs the standards' spectra on the first instrument, or their reference "
            "values. Give either."
        )
    else:
        moved = _correct(start, X, as_floats(y, "reference", ndim=1), fold)

    count = int(numbers.max()) + 1
    about = {"transfer": moved.method, "transfer_rmse": moved.rmse, "standards": count}
    about, t2 = {**model.about, **about}, float(moved.model.predict(X).t2.mean())
    interval = normal_interval(moved.rmse, count, model.about.get("samples", count), t2)
    return replace(moved, model=replace(moved.model, about=about, interval=interval))


def _standardise(start: Transfer, X: Floats, master: Floats, fold: Integers) -> Transfer:
    """Penalties are weighted by how well they repeat the master's predictions, held out."""
    model = start.model
    if len(master) != len(X):
        raise InputError(
            f"There are {len(X)} standards, but {len(master)} master spectra. Give one for each."
        )
    wanted, folds = model.predict(master).values, fold_masks(fold)
    spectra = np.empty((len(_PENALTIES), *X.shape))
    for held in folds:
        path = fit_standardisation(X[~held], master[~held], _PENALTIES)
        spectra[:, held] = [path(weights).apply(X[held]) for weights in np.eye(len(_PENALTIES))]
    squares = np.array([(model.predict(one).values - wanted) ** 2 for one in spectra])

    def weigh(rows: Booleans) -> Floats:
        errors = squares[:, rows].mean(axis=1)
        weights = (errors.min() / errors) ** 2 if errors.all() else 1.0 * (errors == 0)
        return np.asarray(weights / weights.sum())

    standardised = np.empty(X.shape)
    for held in folds:
        standardised[held] = np.tensordot(weigh(~held), spectra[:, held], 1)
    after = model.predict(standardised)
    final = fit_standardisation(X, master, _PENALTIES)(weigh(fold >= 0))
    model = replace(model, standardisations=(final, *model.standardisations))
    return replace(
        start,
        model=_widened(model, after.t2, after.q),
        method="direct standardisation",
        rmse=_expected_error(model.rmse or 0.0, after.values, wanted, start.reference),
        after=after.values,
        master=wanted,
    )


def _expected_error(own: float, after: Floats, master: Floats, reference: Floats) -> float:
    """The model's `own` error and what the transfer adds to its square.

    The standards' error alone would be too low if they also calibrated the model. Without
    reference values, the transfer's error is taken to be independent of the model's.
    """
    if np.isnan(reference).any():
        return float(np.hypot(own, rms(after - master)))
    missed = max(own**2 - rms(master - reference) ** 2, 0)
    return float(np.sqrt(rms(after - reference) ** 2 + missed))


def _correct(start: Transfer, X: Floats, y: Floats, fold: Integers) -> Transfer:
    """A slope from few or similar standards would do more harm than good, so they give a bias."""
    model, before, about = start.model, start.before, start.model.about
    span = about.get("highest_reference", 0) - about.get("lowest_reference", 0)
    sloped = fold.max() + 1 >= _FEWEST_FOR_A_SLOPE and np.ptp(y) > _NARROWEST_FOR_A_SLOPE * span

    def line(rows: Booleans) -> tuple[float, float]:
        old, new = before[rows] - before[rows].mean(), y[rows]
        slope = float(old @ new / (old @ old)) if sloped and old.any() else 1.0
        return slope, float(new.mean() - slope * before[rows].mean())

    X = model.standardise(X)
    spectra = model.preprocessing.apply(X)[0]
    after, t2, q = np.empty((3, len(y)))
    for held in fold_masks(fold):
        slope, bias = line(~held)
        after[held] = bias + slope * before[held]
        centred = replace(model.limits, mean=spectra[~held].mean(axis=0))
        t2[held], q[held] = centred.distances(spectra[held])
    slope, bias = line(fold >= 0)

    def corrected(member: Member) -> Member:
        """Each member takes its own bias. Their average is the same, and they still agree."""
        mean = weighted_prediction([(1.0, member)], X)[0].mean()
        intercept = float(y.mean() + slope * (member.intercept - mean))
        return replace(member, intercept=intercept, coefficients=slope * member.coefficients)

    members = tuple((weight, corrected(member)) for weight, member in model.members)
    # The limits move to the second instrument's spectra, which would otherwise all lie outside.
    model = replace(model, members=members, limits=replace(model.limits, mean=spectra.mean(axis=0)))
    return replace(
        start,
        model=_widened(model, t2, q),
        method="slope and bias" if sloped else "bias",
        # The standards may have calibrated the model, and a line cannot remove its own error.
        rmse=max(rms(after - y), abs(slope) * (model.rmse or 0)),
        after=after,
        slope=slope,
        bias=bias,
    )


def _widened(model: Model, t2: Floats, q: Floats) -> Model:
    """`model` with limits that also admit the standards' held-out distances."""
    old = model.limits
    limits = replace(old, t2=max(old.t2, box_limit(t2)), q=max(old.q, box_limit(q)))
    return replace(model, limits=limits)
