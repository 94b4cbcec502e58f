"""Results as tables and sentences, for whichever experiment reports them."""

from simlab.spectra.report.calibration import (
    calibration_doubts,
    calibration_findings,
    calibration_methods,
    calibration_summary,
)
from simlab.spectra.report.prediction import (
    held_spectra,
    prediction_methods,
    transfer_doubts,
    transfer_findings,
    transfer_methods,
    transfer_summary,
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
from simlab.spectra.report.tables import calibration_captions, calibration_tables

__all__ = [
    "calibration_captions",
    "calibration_doubts",
    "calibration_findings",
    "calibration_methods",
    "calibration_summary",
    "calibration_tables",
    "held_spectra",
    "odd_spectra_columns",
    "prediction_methods",
    "screening_columns",
    "screening_doubts",
    "screening_findings",
    "screening_methods",
    "screening_reasons",
    "screening_summary",
    "transfer_doubts",
    "transfer_findings",
    "transfer_methods",
    "transfer_summary",
]
