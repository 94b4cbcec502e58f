"""model.json. Every later version of simlab must read every format that was ever written.

Keys may be added within a version only if a reader that ignores them predicts the same. The names
here are the file's, and stay as they are when the classes change.
"""

import json
from operator import index
from typing import Any

import numpy as np

from simlab.arrays import Floats, as_floats
from simlab.errors import InputError
from simlab.spectra.prediction.limits import Limits
from simlab.spectra.prediction.model import Model
from simlab.spectra.preprocessing import (
    Autoscale,
    Msc,
    Preprocessing,
    Ranges,
    SavitzkyGolay,
    Snv,
    Step,
    as_axis,
)

FORMAT = "simlab-pls-model"
FORMAT_VERSION = 1


def model_to_json(model: Model) -> str:
    """Write a model as the text of model.json.

    Parameters
    ----------
    model : Model

    Returns
    -------
    str
        JSON at full precision, one key a line.
    """
    limits = model.limits
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "response": model.response,
        "about": dict(model.about),
        "axis": model.preprocessing.axis,
        "preprocessing": [_write_step(step) for step in model.preprocessing.steps],
        "equation": {
            "intercept": model.intercept,
            "wavelengths": model.wavelengths,
            "coefficients": model.coefficients,
        },
        "limits": {
            "t2": limits.t2,
            "q": limits.q,
            "mean": limits.mean,
            "rotations": limits.rotations,
            "loadings": limits.loadings,
        },
    }
    return _layout(document, "") + "\n"


def _layout(value: Any, indent: str) -> str:
    if isinstance(value, dict):
        inner = indent + "  "
        lines = (f"{inner}{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return json.dumps(value, default=lambda x: x.tolist(), ensure_ascii=False, allow_nan=False)


def _write_step(step: Step) -> dict[str, Any]:
    match step:
        case SavitzkyGolay(window, order, derivative):
            sizes = {"window": window, "order": order, "derivative": derivative}
            return {"step": "savitzky_golay", **sizes}
        case Ranges(spans):
            return {"step": "ranges", "spans": spans}
        case Snv():
            return {"step": "snv"}
        case Msc(reference):
            return {"step": "msc", "reference": reference}
        case Autoscale(mean, scale):
            return {"step": "autoscale", "mean": mean, "scale": scale}


def model_from_json(text: str | bytes) -> Model:
    """Read a model, or raise an error that says what is wrong with the text.

    Parameters
    ----------
    text : str or bytes
        What `model_to_json` wrote.

    Returns
    -------
    Model
    """
    remedy = "Give the model.json that `simlab pls` wrote."
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not JSON ({error}). {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"this is not a simlab calibration model. {remedy}")
    if (version := document.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"the model has format version {version}, and this simlab reads version "
            f"{FORMAT_VERSION}. Upgrade simlab."
        )
    try:
        return _read_version_1(document)
    except KeyError as error:
        raise InputError(f"the model lacks the key {error}. {remedy}") from None
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"the model is damaged: {str(error).rstrip('.')}. {remedy}") from None


def _read_version_1(document: dict[str, Any]) -> Model:
    axis = as_axis(document["axis"], len(document["axis"]))
    # Following the axis through the steps shows how long each later list must be.
    steps, wavelengths = [], np.sort(axis)
    for entry in document["preprocessing"]:
        steps.append(_read_step(entry, len(wavelengths)))
        wavelengths = steps[-1].apply(np.zeros((1, len(wavelengths))), wavelengths)[1]
    equation, limits, p = document["equation"], document["limits"], len(wavelengths)
    used = _numbers(equation, "wavelengths", len(equation["coefficients"]))
    if not np.isin(used, wavelengths).all():
        raise InputError("the equation uses a wavelength that the preprocessed axis lacks")
    components, about = len(limits["rotations"]), dict(document.get("about", {}))
    for key in about.keys() & {"nested_rmse", "lowest_reference", "highest_reference"}:
        about[key] = float(_numbers(about, key))
    return Model(
        response=str(document["response"]),
        preprocessing=Preprocessing(axis, tuple(steps)),
        intercept=float(_numbers(equation, "intercept")),
        wavelengths=used,
        coefficients=_numbers(equation, "coefficients", len(used)),
        limits=Limits(
            mean=_numbers(limits, "mean", p),
            rotations=_numbers(limits, "rotations", components, p),
            loadings=_numbers(limits, "loadings", components, p),
            t2=float(_numbers(limits, "t2")),
            q=float(_numbers(limits, "q")),
        ),
        about=about,
    )


def _read_step(entry: dict[str, Any], points: int) -> Step:
    match entry["step"]:
        case "savitzky_golay":
            return SavitzkyGolay(*(index(entry[key]) for key in ("window", "order", "derivative")))
        case "ranges":
            return Ranges(_numbers(entry, "spans", len(entry["spans"]), 2))
        case "snv":
            return Snv()
        case "msc":
            return Msc(_numbers(entry, "reference", points))
        case "autoscale":
            if not (scale := _numbers(entry, "scale", points)).all():
                raise InputError("autoscale has a scale of zero")
            return Autoscale(_numbers(entry, "mean", points), scale)
    raise InputError(f"there is no preprocessing step {entry['step']!r}")


def _numbers(section: dict[str, Any], key: str, *shape: int) -> Floats:
    values = as_floats(section[key], key, ndim=len(shape))
    if values.shape != shape:
        raise InputError(f"'{key}' has shape {values.shape}, where {shape} is needed")
    return values
