"""Results as tables and sentences, for whichever experiment reports them."""

from simlab.spectra.report.calibration import (
    calibration_captions,
    calibration_doubts,
    calibration_findings,
    calibration_methods,
    calibration_summary,
    calibration_tables,
)
from simlab.spectra.report.screening import (
    odd_spectra_columns,
    screening_columns,
    screening_doubts,
    screening_findings,
    screening_methods,
    screening_reasons,
    screening_summary,
)

__all__ = [
    "calibration_captions",
    "calibration_doubts",
    "calibration_findings",
    "calibration_methods",
    "calibration_summary",
    "calibration_tables",
    "odd_spectra_columns",
    "screening_columns",
    "screening_doubts",
    "screening_findings",
    "screening_methods",
    "screening_reasons",
    "screening_summary",
]
