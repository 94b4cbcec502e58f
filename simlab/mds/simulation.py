"""Simulated judgements with known INDSCAL weights, and how well a fit finds them again."""

from dataclasses import dataclass

import numpy as np

from simlab.arrays import Floats, Readable, Seed
from simlab.errors import InputError
from simlab.mds.geometry import distances
from simlab.mds.stress.embedding import Embedding

__all__ = ["Judgements", "Recovery", "recovery", "simulate_judgements"]


@dataclass(frozen=True, eq=False, repr=False)
class Judgements(Readable):
    """Simulated data and the truth behind them."""

    dissimilarities: Floats
    """(subjects, pairs)."""
    coordinates: Floats
    """(objects, dims), each axis with mean 0 and mean square 1."""
    shares: Floats
    """(subjects, dims): each subject's weights as shares of their sum, all that data can show."""


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Readable):
    """A fit beside the truth, with its axes matched to the true ones."""

    shares: Floats
    weight_rmse: float
    weight_correlation: float
    axis_correlation: float
    """The mean over axes of |r| between true and fitted coordinates, with no rotation."""


def simulate_judgements(
    objects: int, subjects: int, *, dims: int = 2, noise: float = 0.1, rng: Seed = None
) -> Judgements:
    """Simulate a panel's dissimilarities under the INDSCAL model.

    Coordinates are standard normal, and the subjects' weights are uniform on 0.1 to 1.

    Parameters
    ----------
    objects, subjects, dims : int
        How many there are of each.
    noise : float
        Each distance is multiplied by exp(`noise` times a standard normal draw).
    rng : int or numpy.random.Generator, optional
        By default, fresh entropy.

    Returns
    -------
    Judgements
        `dissimilarities` of shape (subjects, pairs), and the truth behind them.
    """
    if not (2 <= dims < objects and subjects >= 2 and noise >= 0):
        raise InputError(
            "A simulation needs 2 or more subjects, 2 or more dimensions, more objects than "
            f"dimensions and noise of 0 or more, not {subjects}, {dims}, {objects} and {noise}."
        )
    stream = np.random.default_rng(rng)
    points = stream.standard_normal((objects, dims))
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    weights = stream.uniform(0.1, 1, (subjects, dims))
    exact = distances(points.T * np.sqrt(weights)[..., None])[0]
    judged = exact * np.exp(noise * stream.standard_normal(exact.shape))
    return Judgements(judged, points, weights / weights.sum(axis=1, keepdims=True))


def recovery(truth: Judgements, fit: Embedding) -> Recovery:
    """Compare an INDSCAL fit with the truth, matching the axes by order and sign alone.

    Parameters
    ----------
    truth : Judgements
        From `simulate_judgements`.
    fit : Embedding
        From `indscal`, on those dissimilarities.

    Returns
    -------
    Recovery
        The fitted `shares` of weight, of shape (subjects, dims), and their `weight_rmse`.
    """
    from scipy.optimize import linear_sum_assignment

    likeness = np.abs(truth.coordinates.T @ fit.coordinates) / len(fit.coordinates)
    axes, order = linear_sum_assignment(likeness, maximize=True)
    shares = fit.subject_weights[:, order] / fit.subject_weights.sum(axis=1, keepdims=True)
    return Recovery(
        shares=shares,
        weight_rmse=float(np.sqrt(np.mean((shares - truth.shares) ** 2))),
        weight_correlation=float(np.corrcoef(shares.ravel(), truth.shares.ravel())[0, 1]),
        axis_correlation=float(likeness[axes, order].mean()),
    )
