"""NIR spectra: screening, calibration, prediction, and transfer to another instrument."""

from simlab.spectra.calibration.calibrate import Calibration, calibrate
from simlab.spectra.calibration.recipe import Recipe
from simlab.spectra.folds import link_repeats
from simlab.spectra.metrics import agreement
from simlab.spectra.pls.cross_validation import cross_validate
from simlab.spectra.pls.monte_carlo import mccv
from simlab.spectra.prediction.model import Model
from simlab.spectra.prediction.model_json import model_from_json, model_to_json
from simlab.spectra.prediction.transfer import Transfer, transfer
from simlab.spectra.prediction.wavelengths import match_axis
from simlab.spectra.preprocessing import fit_preprocessing
from simlab.spectra.repeats import find_repeats
from simlab.spectra.screening.screen import Screening, screen
from simlab.spectra.selection.cars import cars, cars_schedule
from simlab.spectra.selection.importance import mc_uve, vip
from simlab.spectra.simulated import simulate_wheat
from simlab.spectra.splits import kennard_stone, spxy

__all__ = [
    "Calibration",
    "Model",
    "Recipe",
    "Screening",
    "Transfer",
    "agreement",
    "calibrate",
    "cars",
    "cars_schedule",
    "cross_validate",
    "find_repeats",
    "fit_preprocessing",
    "kennard_stone",
    "link_repeats",
    "match_axis",
    "mc_uve",
    "mccv",
    "model_from_json",
    "model_to_json",
    "screen",
    "simulate_wheat",
    "spxy",
    "transfer",
    "vip",
]
