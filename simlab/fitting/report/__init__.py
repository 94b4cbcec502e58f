"""Compared fits as tables and words."""

from simlab.fitting.report.tables import Curve, fit_summary, fit_tables, prediction_table
from simlab.fitting.report.words import fit_captions, fit_findings, fit_methods, fit_warnings

__all__ = [
    "Curve",
    "fit_captions",
    "fit_findings",
    "fit_methods",
    "fit_summary",
    "fit_tables",
    "fit_warnings",
    "prediction_table",
]
