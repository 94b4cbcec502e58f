"""From matrices of any kind, or rows of variables, to checked dissimilarities."""

from simlab.mds.inputs.checks import AsymmetryError, Correction, Level, Ties, check_capacity
from simlab.mds.inputs.communities import cut_off, looks_like_community
from simlab.mds.inputs.conversions import Metric, Standardising
from simlab.mds.inputs.kinds import Kind, UnclearKindError

__all__ = [
    "AsymmetryError",
    "Correction",
    "Kind",
    "Level",
    "Metric",
    "Standardising",
    "Ties",
    "UnclearKindError",
    "check_capacity",
    "cut_off",
    "looks_like_community",
]
