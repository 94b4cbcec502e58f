"""The two forms that a model's members take: a linear equation, and a sum of kernels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simlab.arrays import Floats, Readable
from simlab.spectra.folds import row_blocks
from simlab.spectra.preprocessing import Preprocessing
from simlab.spectra.ridge import gaussian, squared_distances


@dataclass(frozen=True, eq=False, repr=False)
class Equation(Readable):
    """prediction = intercept + Σ coefficient × preprocessed spectrum at that wavelength."""

    preprocessing: Preprocessing
    intercept: float
    coefficients: Floats
    wavelengths: Floats

    def predict(self, preprocessed: Floats, axis: Floats) -> Floats:
        used = preprocessed.take(np.searchsorted(axis, self.wavelengths), axis=1)
        # Row by row, so that a prediction does not depend on the rows around it.
        return np.asarray(self.intercept + np.vecdot(used, self.coefficients))


@dataclass(frozen=True, eq=False, repr=False)
class Kernel(Readable):
    """prediction = intercept + Σ coefficient × (exp(-gamma × squared distance) - 1).

    The distances are to the calibration's `spectra`, which are kept raw and preprocessed alike.
    """

    preprocessing: Preprocessing
    intercept: float
    coefficients: Floats
    spectra: Floats
    gamma: float

    def predict(self, preprocessed: Floats, axis: Floats) -> Floats:
        squares = squared_distances(preprocessed, self.preprocessing.apply(self.spectra)[0])
        return np.asarray(self.intercept + gaussian(squares, self.gamma) @ self.coefficients)


type Member = Equation | Kernel


def weighted_prediction(
    members: Sequence[tuple[float, Member]], X: Floats
) -> tuple[Floats, Floats]:
    """The weighted mean and SD of the members' predictions from raw spectra."""
    each = np.empty((len(X), len(members)))
    for preprocessing in dict.fromkeys(member.preprocessing for _, member in members):
        for rows in row_blocks(X):
            spectra, axis = preprocessing.apply(X[rows])
            for column, (_, member) in enumerate(members):
                if member.preprocessing is preprocessing:
                    each[rows, column] = member.predict(spectra, axis)
    weights = np.array([weight for weight, _ in members])
    mean = np.vecdot(each, weights)
    return mean, np.sqrt(np.vecdot((each - mean[:, None]) ** 2, np.abs(weights)))
