"""Likely frequencies, from the periodogram of what a fit has not yet explained."""

import numpy as np

from simlab.arrays import Floats

OVERSAMPLING = 4
MAX_CYCLES = 2**17


class Periodogram:
    """Frequencies count cycles over the range of `angle`, which may be unevenly spaced."""

    def __init__(self, angle: Floats, residuals: Floats) -> None:
        usable = np.isfinite(angle) & np.isfinite(residuals)
        angle, residuals = angle[usable], residuals[usable]
        distinct = np.unique(angle)
        self._highest, self._peaks = 1.0, np.ones(1)
        if len(distinct) < 3:
            return
        span = distinct[-1] - distinct[0]
        # The sampling limit of even spacing; uneven spacing resolves somewhat more.
        limit = span / (2 * np.quantile(np.diff(distinct), 0.25))
        self._highest = min(limit, 20 * len(distinct), MAX_CYCLES)
        position = (angle - distinct[0]) / span
        # A trend would swamp the spectrum, and the model's other terms can carry it.
        trend = np.vander(position - 0.5, 3)
        residuals = residuals - trend @ np.linalg.lstsq(trend.T @ trend, residuals @ trend)[0]
        cells = 2 ** int(np.ceil(np.log2(4 * self._highest + 8)))
        binned = np.bincount(np.rint(position * cells).astype(np.intp), residuals)
        power = np.abs(np.fft.rfft(binned, OVERSAMPLING * cells))
        power = power[: int(OVERSAMPLING * self._highest) + 2]
        peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
        if len(peaks):
            self._peaks = peaks[np.argsort(-power[peaks])] / OVERSAMPLING

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Mostly near the highest peaks, and otherwise anywhere up to the sampling limit."""
        ranks = np.minimum(rng.geometric(0.3, count) - 1, len(self._peaks) - 1)
        near = self._peaks[ranks] + rng.normal(0, 0.1, count)
        # The strongest peak may be a harmonic of the period that the formula names.
        near /= rng.choice([1, 2, 3], count, p=[0.85, 0.1, 0.05])
        blind = np.exp(rng.uniform(np.log(0.2), np.log(self._highest), count))
        return np.where(rng.random(count) < 0.75, near, blind)
