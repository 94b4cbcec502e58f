"""Simulated wheat spectra, in the shape of a data set that is not public."""

from dataclasses import dataclass

import numpy as np

from simlab.arrays import Floats, Readable, Seed
from simlab.spectra.checks import check_count

# Each constituent's absorption bands, as (centre nm, width nm, height). The first band of each
# sits near a real overtone; the numbers are plausible, and are fitted to nothing.
_BANDS = (
    ((1450, 42, 1.0), (970, 28, 0.12), (1160, 35, 0.15)),  # water
    ((1510, 30, 0.7), (1190, 22, 0.30), (1020, 25, 0.12)),  # protein
    ((1200, 30, 0.5), (1440, 35, 0.60), (1570, 55, 0.65), (990, 30, 0.10)),  # starch
    ((1212, 16, 0.5), (1392, 14, 0.30), (1415, 16, 0.25)),  # lipid
    ((1365, 18, 0.3), (1490, 28, 0.45), (1275, 45, 0.12)),  # fibre
)
_AMOUNTS = np.array([0.20, 0.09, 0.28, 0.03, 0.04])
_AMOUNT_SDS = np.array([0.010, 0.010, 0.012, 0.005, 0.005])
_HARDNESS_WEIGHTS = np.array([-0.3, 0.8, -0.4, 0.0, 0.0, 0.5])  # The last is particle size's.
_HARDNESS_MEAN, _HARDNESS_SD = 65.0, 2.0
_REFERENCE_SD = 0.4
_NOISE_SD = 2e-5


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedWheat(Readable):
    axis: Floats
    """950 to 1650 nm."""
    spectra: Floats
    hardness: Floats
    """Reference values, with laboratory noise of SD 0.4 and the planted errors."""
    planted: Floats
    """The error planted in each reference value; zero for most."""


def simulate_wheat(
    *,
    samples: int = 65,
    points: int = 1401,
    errors: int = 7,
    error_size: float = 3.0,
    rng: Seed = None,
) -> SimulatedWheat:
    """Simulate mixtures of five constituents under scatter, drift and noise, with a hardness.

    Hardness is linear in three constituents and in particle size, which also drives the scatter.

    Parameters
    ----------
    samples, points : int
        The number of spectra, and of wavelengths from 950 to 1650 nm.
    errors : int
        How many reference values to make wrong.
    error_size : float
        How far each of those is moved, up or down at random.
    rng : int or Generator, optional
        The seed. By default, fresh entropy.

    Returns
    -------
    SimulatedWheat
        `axis` (points,), `spectra` (samples, points), `hardness` and `planted` (samples,).
    """
    check_count(samples, "samples", 1)
    check_count(points, "points", 2)
    check_count(errors, "errors", 0, samples)
    generator = np.random.default_rng(rng)
    axis = np.linspace(950, 1650, points)
    pure = np.array(
        [sum(h * np.exp(-0.5 * ((axis - c) / w) ** 2) for c, w, h in bands) for bands in _BANDS]
    )
    causes = generator.standard_normal((samples, len(_HARDNESS_WEIGHTS)))
    amounts, particle_size = _AMOUNTS + _AMOUNT_SDS * causes[:, :-1], causes[:, -1:]
    ramp = np.linspace(0, 1, points)
    offset, tilt = generator.normal(0, [[[0.008]], [[0.003]]], (2, samples, 1))
    # The curved background lets a model tell scatter from concentration.
    background = 0.1 + 0.25 * ramp**2
    spectra = (1 + 0.03 * particle_size) * (background + amounts @ pure) + offset
    spectra += tilt * ramp + generator.normal(0, _NOISE_SD, spectra.shape)

    signal = causes @ _HARDNESS_WEIGHTS / np.linalg.norm(_HARDNESS_WEIGHTS)
    hardness = _HARDNESS_MEAN + _HARDNESS_SD * signal + generator.normal(0, _REFERENCE_SD, samples)
    planted = np.zeros(samples)
    wrong = generator.choice(samples, errors, replace=False)
    planted[wrong] = error_size * generator.choice([-1, 1], errors)
    return SimulatedWheat(axis, spectra, hardness + planted, planted)
