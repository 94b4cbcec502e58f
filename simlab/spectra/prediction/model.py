"""A finished calibration: its members, its intervals, and the limits of its use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Readable, as_floats
from simlab.errors import InputError
from simlab.frames import Frame, Labels, Tabular, column_labels, frame, row_labels
from simlab.spectra.folds import row_blocks
from simlab.spectra.prediction.interval import Interval
from simlab.spectra.prediction.limits import Limits
from simlab.spectra.prediction.members import Equation, Kernel, Member, weighted_prediction
from simlab.spectra.prediction.standardisation import Standardisation
from simlab.spectra.prediction.wavelengths import regrid
from simlab.spectra.preprocessing import Preprocessing, as_axis


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Tabular):
    values: Floats
    low: Floats
    high: Floats
    """The 95% interval of each sample's reference value. NaN if the model was never validated."""
    outside_model: Booleans
    """T² or Q is above its limit, or the members disagree, so the interval may not hold."""
    t2: Floats
    q: Floats
    note: str = ""
    """What was done to bring the spectra onto the model's wavelengths, if anything."""
    index: Labels = None

    def to_frame(self) -> Frame:
        """A row for each spectrum."""
        columns = {"prediction": self.values, "outside_model": self.outside_model}
        columns |= {"low": self.low, "high": self.high, "t2": self.t2, "q": self.q}
        return frame(columns, self.index)

    def _heading(self) -> str:
        intervals = " with 95% intervals" if np.isfinite(self.low).any() else ""
        return f"Predictions{intervals}. {self.note}".strip()


@dataclass(frozen=True, eq=False, repr=False)
class Model(Readable):
    """A finished calibration. Its prediction is the weighted sum of its members'."""

    response: str
    members: tuple[tuple[float, Member], ...] = field(repr=False)
    """Each weight and member. The weights sum to 1."""
    preprocessing: Preprocessing = field(repr=False)
    """That of the PLS plane behind `limits`."""
    limits: Limits = field(repr=False)
    about: Mapping[str, Any]
    """How it was made and how well it did. No prediction depends on this."""
    interval: Interval | None = field(default=None, repr=False)
    standardisations: tuple[Standardisation, ...] = field(default=(), repr=False)
    """Applied in order to raw spectra, if the model was transferred to another instrument."""

    @property
    def axis(self) -> Floats:
        """The wavelengths of a raw spectrum."""
        return self.preprocessing.axis

    @property
    def rmse(self) -> float | None:
        """The error to expect, if it was measured."""
        error: float | None = self.about.get("transfer_rmse", self.about.get("nested_rmse"))
        return error

    @property
    def equation(self) -> Equation | None:
        """The linear equation, if the model is no more than one."""
        (weight, first), *others = self.members
        plain = weight == 1 and not others and not self.standardisations
        return first if plain and isinstance(first, Equation) else None

    @property
    def spectra(self) -> Floats:
        """(m, p): the calibration spectra that the model holds. Only kernel members need any."""
        held = (member.spectra for _, member in self.members if isinstance(member, Kernel))
        return next(held, np.empty((0, len(self.axis))))

    def predict(self, X: ArrayLike, *, axis: ArrayLike | None = None) -> Prediction:
        """Predict from raw spectra.

        Parameters
        ----------
        X : array_like, shape (n, p) or (p,)
        axis : array_like, shape (p,), optional
            The columns' wavelengths, as for `regrid`. By default, they are the model's, in
            the order of a data frame's headers if those name them.

        Returns
        -------
        Prediction
            `values`, their 95% intervals from `low` to `high`, and `outside_model` for spectra
            unlike the calibration's.
        """
        spectra, note = self.regrid(X, axis=axis)
        spectra = self.standardise(spectra)
        t2, q = np.empty((2, len(spectra)))
        for rows in row_blocks(spectra):
            t2[rows], q[rows] = self.limits.distances(self.preprocessing.apply(spectra[rows])[0])
        values, spread = weighted_prediction(self.members, spectra)
        low, high = self.interval.around(values, t2) if self.interval else (values * np.nan,) * 2
        # A fault that one preprocessing removes can escape T² and Q, yet spoil other members.
        outside = (t2 > self.limits.t2) | (q > self.limits.q) | (spread > high - values)
        index = row_labels(X) if np.ndim(X) == 2 else None
        return Prediction(values, low, high, outside, t2, q, note, index)

    def regrid(self, X: ArrayLike, *, axis: ArrayLike | None = None) -> tuple[Floats, str]:
        """Bring raw spectra onto the model's wavelengths.

        Parameters
        ----------
        X : array_like, shape (n, p) or (p,)
        axis : array_like, shape (p,), optional
            The columns' wavelengths, in any order. They must cover those that the model uses, to
            within half a step. Others are ignored, and a shifted grid is interpolated.

        Returns
        -------
        spectra : ndarray, shape (n, len(self.axis))
        note : str
            What was interpolated or ignored, if anything.
        """
        spectra = np.atleast_2d(as_floats(X, "X", ndim=(1, 2)))
        if axis is None:
            axis = self._reordered_headers(X)
        if axis is not None:
            return regrid(spectra, as_axis(axis, spectra.shape[1]), self.axis, self._needs)
        if spectra.shape[1] != len(self.axis):
            raise InputError(
                f"X has {spectra.shape[1]} columns, and the model {len(self.axis)} wavelengths. "
                "Give one column for each, or give the columns' axis."
            )
        return spectra, ""

    def standardise(self, spectra: Floats) -> Floats:
        """Make spectra look like those of the instrument that the model was calibrated on.

        Parameters
        ----------
        spectra : ndarray, shape (n, len(self.axis))

        Returns
        -------
        ndarray
            The same spectra, unless the model was transferred with master spectra.
        """
        for standardisation in self.standardisations:
            spectra = standardisation.apply(spectra)
        return spectra

    def _reordered_headers(self, X: ArrayLike) -> Floats | None:
        """A data frame's headers, if they are the model's wavelengths in any order."""
        if np.array_equal(self.axis, np.arange(len(self.axis))):
            return None  # Calibrated without an axis, so columns go by position.
        try:
            headers = np.asarray(column_labels(X), dtype=np.float64).ravel()
        except TypeError, ValueError:
            return None
        return headers if np.array_equal(np.sort(headers), np.sort(self.axis)) else None

    def _needs(self, gaps: Booleans) -> bool:
        if any(one.rotations[:, gaps].any() for one in self.standardisations):
            return True
        steps = {self.preprocessing, *(member.preprocessing for _, member in self.members)}
        return any(preprocessing.spreads(gaps) for preprocessing in steps)
