"""Ranking and grading by projection pursuit, with measures of trust and the rival methods."""

from simlab.evaluation.directions import opposed
from simlab.evaluation.grading import grade
from simlab.evaluation.pursuit.assessment import assess
from simlab.evaluation.pursuit.classes import classify
from simlab.evaluation.pursuit.index import density_index
from simlab.evaluation.pursuit.search import pursue
from simlab.evaluation.pursuit.trust import rank_ranges, shuffle_test
from simlab.evaluation.rivals import (
    compare,
    component_scores,
    entropy_weights,
    grey_relational,
    topsis,
)
from simlab.evaluation.standard import Standard

__all__ = [
    "Standard",
    "assess",
    "classify",
    "compare",
    "component_scores",
    "density_index",
    "entropy_weights",
    "grade",
    "grey_relational",
    "opposed",
    "pursue",
    "rank_ranges",
    "shuffle_test",
    "topsis",
]
