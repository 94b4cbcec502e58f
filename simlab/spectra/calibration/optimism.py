"""How far CARS's own RMSECV falls below the true error, on simulated wheat."""

import numpy as np

from simlab.spectra.calibration.recipe import Recipe, Training
from simlab.spectra.metrics import rms
from simlab.spectra.simulated import simulate_wheat

__all__ = ["optimism_trial"]

_NEW_SAMPLES = 300


def optimism_trial(
    rng: np.random.Generator, *, samples: int, points: int, shuffled: bool, recipe: Recipe
) -> dict[str, float]:
    """One replicate: `recipe` is fitted to `samples` wheats of `points` points, drawn by `rng`.

    `shuffled` cuts the link between spectra and hardness, so that nothing can be predicted.
    Returns the RMSECV and the error on new samples, with CARS and with the full spectrum.
    """
    wheat = simulate_wheat(samples=samples + _NEW_SAMPLES, points=points, errors=0, rng=rng)
    X, y = wheat.spectra, rng.permutation(wheat.hardness) if shuffled else wheat.hardness
    training = Training(X[:samples], y[:samples], wheat.axis, np.arange(samples), recipe)
    new, fit = training.preprocessing.apply(X[samples:]), training.fit("cars", rng)
    assert fit.cars is not None
    claimed = float(fit.cars.rmsecv.min())
    true, full = (
        rms(training.equation(f).predict(*new) - y[samples:]) for f in (fit, training.full)
    )
    return {
        "cars_rmsecv": claimed,
        "cars_true": true,
        "full_rmsecv": training.full.error,
        "full_true": full,
        "ratio": claimed / true,
    }
