"""A finished calibration: preprocessing, one linear equation, and the limits of its use."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, Readable, as_floats
from simlab.errors import InputError
from simlab.frames import Frame, Labels, Tabular, frame, row_labels
from simlab.spectra.prediction.limits import Limits
from simlab.spectra.preprocessing import Preprocessing, as_axis

_AXIS_TOLERANCE = 0.01  # Of the smallest step: headers may be rounded, but not shifted.


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Tabular):
    values: Floats
    outside_model: Booleans
    """T² or Q is above its limit, so the model's error does not hold for this spectrum."""
    t2: Floats
    q: Floats
    index: Labels = None

    def to_frame(self) -> Frame:
        """A row for each spectrum."""
        columns = {"prediction": self.values, "outside_model": self.outside_model}
        return frame({**columns, "t2": self.t2, "q": self.q}, self.index)


@dataclass(frozen=True, eq=False, repr=False)
class Model(Readable):
    """prediction = intercept + Σ coefficient × preprocessed spectrum at that wavelength."""

    response: str
    preprocessing: Preprocessing
    intercept: float
    wavelengths: Floats
    coefficients: Floats
    limits: Limits
    about: Mapping[str, Any]
    """How it was made and how well it did. No prediction depends on this."""

    def predict(self, X: ArrayLike, *, axis: ArrayLike | None = None) -> Prediction:
        """Predict from raw spectra.

        Parameters
        ----------
        X : array_like, shape (n, p) or (p,)
        axis : array_like, shape (p,), optional
            The columns' wavelengths. In any order, they must match the model's.

        Returns
        -------
        Prediction
            `values`, and `outside_model` for spectra unlike the calibration's.
        """
        spectra = np.atleast_2d(as_floats(X, "X", ndim=(1, 2)))
        if axis is not None:
            given = as_axis(axis, spectra.shape[1])
            spectra = spectra.take(match_axis(given, self.preprocessing.axis), axis=1)
        spectra, wavelengths = self.preprocessing.apply(spectra)
        columns = np.searchsorted(wavelengths, self.wavelengths)
        values = apply_equation(spectra, columns, self.intercept, self.coefficients)
        t2, q = self.limits.distances(spectra)
        outside = (t2 > self.limits.t2) | (q > self.limits.q)
        return Prediction(values, outside, t2, q, row_labels(X) if np.ndim(X) == 2 else None)


def apply_equation(X: Floats, columns: Integers, intercept: float, coefficients: Floats) -> Floats:
    # Row by row, so that a prediction does not depend on the rows around it.
    return np.asarray(intercept + np.vecdot(X.take(columns, axis=1), coefficients))


def match_axis(given: Floats, wanted: Floats) -> Integers:
    """Match two wavelength axes, or raise an error that shows their difference.

    Parameters
    ----------
    given, wanted : ndarray, shape (p,)

    Returns
    -------
    ndarray of int, shape (p,)
        The columns of `given`, in the order of `wanted`.
    """
    ours, theirs = np.sort(wanted), np.sort(given)
    if len(ours) != len(theirs):
        cause = (
            f"it has {len(theirs)} points from {theirs[0]:g} to {theirs[-1]:g}, and the "
            f"calibration has {len(ours)} from {ours[0]:g} to {ours[-1]:g}"
        )
    elif (off := np.abs(ours - theirs) > _AXIS_TOLERANCE * min(np.diff(ours), default=0)).any():
        cause = f"it has {theirs[off][0]:.8g} where the calibration has {ours[off][0]:.8g}"
    else:
        return np.argsort(given)[np.argsort(np.argsort(wanted))]
    raise InputError(
        f"The wavelength axis does not match: {cause}. Export the spectra on the calibration's "
        "wavelengths, or calibrate on these."
    )
