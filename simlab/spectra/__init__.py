"""NIR calibration: screening, splits, preprocessing, variable selection, PLS and prediction."""

from simlab.spectra.calibration import Calibration, calibrate
from simlab.spectra.calibration_report import (
    calibration_captions,
    calibration_summary,
    calibration_tables,
)
from simlab.spectra.calibration_text import (
    calibration_doubts,
    calibration_findings,
    calibration_methods,
)
from simlab.spectra.folds import link_repeats
from simlab.spectra.importance import mc_uve, vip
from simlab.spectra.metrics import Agreement, agreement
from simlab.spectra.model import Model, Prediction, match_axis
from simlab.spectra.model_format import model_from_json, model_to_json
from simlab.spectra.monte_carlo import Mccv, mccv
from simlab.spectra.preprocessing import Preprocessing, fit_preprocessing
from simlab.spectra.recipe import Recipe
from simlab.spectra.repeats import optimism_trial
from simlab.spectra.screening import Screening, screen
from simlab.spectra.screening_report import (
    odd_spectra_columns,
    screening_columns,
    screening_methods,
    screening_reasons,
    screening_summary,
)
from simlab.spectra.selection import Cars, cars, cars_schedule
from simlab.spectra.simulated import SimulatedWheat, simulate_wheat
from simlab.spectra.splits import kennard_stone, spxy
from simlab.spectra.validation import CrossValidation, cross_validate

__all__ = [
    "Agreement",
    "Calibration",
    "Cars",
    "CrossValidation",
    "Mccv",
    "Model",
    "Prediction",
    "Preprocessing",
    "Recipe",
    "Screening",
    "SimulatedWheat",
    "agreement",
    "calibrate",
    "calibration_captions",
    "calibration_doubts",
    "calibration_findings",
    "calibration_methods",
    "calibration_summary",
    "calibration_tables",
    "cars",
    "cars_schedule",
    "cross_validate",
    "fit_preprocessing",
    "kennard_stone",
    "link_repeats",
    "match_axis",
    "mc_uve",
    "mccv",
    "model_from_json",
    "model_to_json",
    "odd_spectra_columns",
    "optimism_trial",
    "screen",
    "screening_columns",
    "screening_methods",
    "screening_reasons",
    "screening_summary",
    "simulate_wheat",
    "spxy",
    "vip",
]
