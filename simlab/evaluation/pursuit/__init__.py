"""Projection pursuit: the `index`, the `search` for its best direction, and the `trust` in it."""

from simlab.evaluation.pursuit.assessment import Assessment, Ties
from simlab.evaluation.pursuit.index import RADIUS_RULES, Radius
from simlab.evaluation.pursuit.search import check_size

__all__ = ["RADIUS_RULES", "Assessment", "Radius", "Ties", "check_size"]
