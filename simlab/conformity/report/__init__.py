"""Results as words and as named columns, with a module for each kind of result."""

from simlab.conformity.report.calibration import (
    FINE_EDGES,
    SMALL_BIAS,
    Calibration,
    validation_summary,
)
from simlab.conformity.report.estimates import (
    estimate_cautions,
    estimate_findings,
    estimate_summary,
)
from simlab.conformity.report.scores import (
    LINKAGES,
    cautions,
    cluster_tables,
    findings,
    matrix_tables,
    method_text,
    score_summary,
    score_tables,
    trait_uses,
)

__all__ = [
    "FINE_EDGES",
    "LINKAGES",
    "SMALL_BIAS",
    "Calibration",
    "cautions",
    "cluster_tables",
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
