"""Multidimensional scaling: classical, metric, non-metric, replicated and weighted."""

from simlab.mds.inputs.conversions import (
    from_correlations,
    from_similarities,
    from_variables,
    symmetrise,
)
from simlab.mds.inputs.kinds import prepare
from simlab.mds.orientation import align
from simlab.mds.scaling import assess, embed, indscal, replicated
from simlab.mds.simulation import recovery, simulate_judgements
from simlab.mds.spss import alscal
from simlab.mds.stability import jackknife, stress_by_dimension
from simlab.mds.stress.embedding import Embedding
from simlab.mds.torgerson import Classical, classical

__all__ = [
    "Classical",
    "Embedding",
    "align",
    "alscal",
    "assess",
    "classical",
    "embed",
    "from_correlations",
    "from_similarities",
    "from_variables",
    "indscal",
    "jackknife",
    "prepare",
    "recovery",
    "replicated",
    "simulate_judgements",
    "stress_by_dimension",
    "symmetrise",
]
