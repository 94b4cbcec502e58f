"""The robust SD of residuals, some of which come from wrong values."""

from statistics import NormalDist
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.spectra.pls.monte_carlo import Mccv
from simlab.spectra.screening.robust_pca import MAD_TO_SD


class ResidualScale:
    """How large a sample's MEAN should be if its reference value is sound."""

    def __init__(self, y: Floats, train_fraction: float) -> None:
        # An exact fit leaves only rounding. One huge typing error must not raise this floor much.
        deviations = np.abs(y - np.median(y))
        self._least_sd = float(1e-8 * np.median(deviations) + 1e-12 * deviations.max())
        # The delete-d jackknife turns the variance over splits into that of a prediction.
        self._jackknife = train_fraction / (1 - train_fraction)
        # A few errors can swamp a small set's SD. A large set can afford to count its own tails.
        largeness = float(np.interp(np.log(len(y)), np.log([40, 200]), [0, 1]))
        self._trim, self._most_allowance = 2.7 + largeness, 1.25 + 0.25 * largeness

    def sd(self, sizes: Floats, trim: float | None = None) -> Any:
        """Along the last axis: the RMS of the `sizes` within `trim` of it, scaled for normality."""
        trim, normal = trim or self._trim, NormalDist()
        kept_variance = 1 - 2 * trim * normal.pdf(trim) / (2 * normal.cdf(trim) - 1)
        sd = MAD_TO_SD * np.median(sizes, axis=-1)
        for _ in range(5):
            kept = sizes <= trim * sd[..., None]
            sd = np.sqrt(np.vecdot(sizes * kept, sizes) / kept.sum(axis=-1) / kept_variance)
        return np.maximum(sd, self._least_sd)

    def expected(self, run: Mccv, *, trim: float | None = None) -> Floats:
        """The robust SD, widened where the models disagree about a sample."""
        excess = self._jackknife * (run.std**2 - np.median(run.std**2)) / self.sd(run.mean) ** 2
        allowance = np.sqrt(np.clip(1 + excess, 1, self._most_allowance**2))
        return np.asarray(allowance * self.sd(run.mean / allowance, trim))
