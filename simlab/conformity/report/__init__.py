"""Results as words and as named columns, with a module for each kind of result."""

from simlab.conformity.report.calibration import (
    FINE_EDGES,
    Calibration,
    distance_summary,
    validation_summary,
)
from simlab.conformity.report.estimates import (
    estimate_cautions,
    estimate_findings,
    estimate_summary,
)
from simlab.conformity.report.scores import (
    cluster_tables,
    matrix_tables,
    score_summary,
    score_tables,
)
from simlab.conformity.report.wording import (
    LINKAGES,
    PAPERS_WAY,
    cautions,
    findings,
    method_text,
    trait_uses,
)

__all__ = [
    "FINE_EDGES",
    "LINKAGES",
    "PAPERS_WAY",
    "Calibration",
    "cautions",
    "cluster_tables",
    "distance_summary",
    "estimate_cautions",
    "estimate_findings",
    "estimate_summary",
    "findings",
    "matrix_tables",
    "method_text",
    "score_summary",
    "score_tables",
    "trait_uses",
    "validation_summary",
]
