"""What the spectral commands read besides spectra: a saved model, and which rows are repeats."""

from pathlib import Path

import numpy as np

from simlab import spectra
from simlab.arrays import Integers
from simlab.engine import Context
from simlab.errors import InputError
from simlab.tables.shapes.spectra import Samples

MAX_MODEL_MB = 500


def read_model(path: Path, context: Context) -> spectra.Model:
    try:
        if path.is_dir():
            raise InputError("this is a folder. Give the model.json in it.")
        if path.stat().st_size > MAX_MODEL_MB * 2**20:
            raise InputError(f"this is over {MAX_MODEL_MB} MB, so no model. Give a model.json.")
        return spectra.model_from_json(context.track(path).read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def repeats(data: Samples, *, fewest: int = 10) -> tuple[Integers, list[str]]:
    """A number for each sample, which its scans share, and a note if that had to be guessed."""
    certain = spectra.link_repeats(data.spectra, data.labels)
    if data.labels is not None or np.isnan(data.reference).any():
        return certain, []
    groups = spectra.find_repeats(data.spectra, data.reference, codes=list(data.codes.values()))
    if groups.max() == certain.max():
        return groups, []
    seem, count = f"The {len(groups)} rows look like repeated scans of", groups.max() + 1
    remedy = "To say which rows belong together, give --group."
    if count < fewest:
        raise InputError(f"{seem} only {count} samples, and {fewest} are needed. {remedy}")
    return groups, [f"{seem} {count} samples, so each one's scans are held out together. {remedy}"]
