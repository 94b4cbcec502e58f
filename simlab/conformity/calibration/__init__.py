"""The paper's experiment: simulate distances at known λ, and fit the surface r = f(d, p)."""

from simlab.conformity.calibration.population import Distribution
from simlab.conformity.calibration.simulation import check_sample_size
from simlab.conformity.calibration.surface import (
    PAPER_LAMBDA,
    PAPER_P,
    SMALL_BIAS,
    SURFACES,
    surface_formula,
)

__all__ = [
    "PAPER_LAMBDA",
    "PAPER_P",
    "SMALL_BIAS",
    "SURFACES",
    "Distribution",
    "check_sample_size",
    "surface_formula",
]
