"""model.json. Every later version of simlab must read every format that was ever written.

Keys may be added within a version only if a reader that ignores them predicts the same. The names
here are the file's, and stay as they are when the classes change.
"""

import json
from functools import cache
from operator import index
from typing import Any

import numpy as np

from simlab.arrays import Floats, as_floats
from simlab.errors import InputError
from simlab.spectra.metrics import Scatter
from simlab.spectra.prediction.interval import Interval, normal_interval
from simlab.spectra.prediction.limits import Limits
from simlab.spectra.prediction.members import Equation, Kernel, Member
from simlab.spectra.prediction.model import Model
from simlab.spectra.prediction.standardisation import Standardisation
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
FORMAT_VERSION = 2  # A model that is one equation is still written as version 1.
_NUMBERS_ABOUT = {"nested_rmse", "transfer_rmse", "lowest_reference", "highest_reference"}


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
    limits, equation = model.limits, model.equation
    document: dict[str, Any] = {
        "format": FORMAT,
        "format_version": 1,
        "response": model.response,
        "about": dict(model.about),
        "axis": model.axis,
        "preprocessing": [_write_step(step) for step in model.preprocessing.steps],
    }
    if equation and equation.preprocessing is model.preprocessing:
        document["equation"] = _write_member(equation)["equation"]
    else:
        document["format_version"] = FORMAT_VERSION
        document["standardisations"] = [
            {"mean": s.mean, "offset": s.offset, "rotations": s.rotations, "loadings": s.loadings}
            for s in model.standardisations
        ]
        document["members"] = [{"weight": w, **_write_member(one)} for w, one in model.members]
        document["spectra"] = model.spectra
    if interval := model.interval:
        document["interval"] = {
            "half_width": interval.half_width,
            "samples": interval.samples,
            "levels": interval.scatter.levels,
            "factors": interval.scatter.factors,
        }
    document["limits"] = {
        "t2": limits.t2,
        "q": limits.q,
        "mean": limits.mean,
        "rotations": limits.rotations,
        "loadings": limits.loadings,
    }
    return _layout(document, "") + "\n"


def _write_member(member: Member) -> dict[str, Any]:
    steps = {"preprocessing": [_write_step(step) for step in member.preprocessing.steps]}
    first, last = {"intercept": member.intercept}, {"coefficients": member.coefficients}
    if isinstance(member, Kernel):
        return {**steps, "kernel": {**first, "gamma": member.gamma, **last}}
    return {**steps, "equation": {**first, "wavelengths": member.wavelengths, **last}}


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
    if (version := document.get("format_version")) not in (1, FORMAT_VERSION):
        raise InputError(
            f"the model has format version {version}, and this simlab reads versions up to "
            f"{FORMAT_VERSION}. Upgrade simlab."
        )
    try:
        return _read_model(document)
    except KeyError as error:
        raise InputError(f"the model lacks the key {error}. {remedy}") from None
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise InputError(f"the model is damaged: {str(error).rstrip('.')}. {remedy}") from None


def _read_model(document: dict[str, Any]) -> Model:
    axis = as_axis(document["axis"], len(document["axis"]))

    @cache  # Members with the same steps then share them, and the work of applying them.
    def read_steps(text: str) -> tuple[Preprocessing, Floats]:
        # Following the axis through the steps shows how long each later list must be.
        steps, wavelengths = [], np.sort(axis)
        for entry in json.loads(text):
            steps.append(_read_step(entry, len(wavelengths)))
            wavelengths = steps[-1].apply(np.zeros((1, len(wavelengths))), wavelengths)[1]
        return Preprocessing(axis, tuple(steps)), wavelengths

    if document["format_version"] == 1:
        only = {key: document[key] for key in ("preprocessing", "equation")}
        document = document | {
            "members": [{"weight": 1, **only}],
            "standardisations": [],
            "spectra": [],
        }
    if not document["members"]:
        raise InputError("it has no members")
    spectra = _rows(document, "spectra", len(axis))
    members = tuple(
        (
            float(_numbers(entry, "weight")),
            _read_member(entry, *read_steps(json.dumps(entry["preprocessing"])), spectra),
        )
        for entry in document["members"]
    )
    preprocessing, wavelengths = read_steps(json.dumps(document["preprocessing"]))
    limits, about = document["limits"], dict(document.get("about", {}))
    for key in about.keys() & _NUMBERS_ABOUT:
        about[key] = float(_numbers(about, key))
    return Model(
        response=str(document["response"]),
        members=members,
        preprocessing=preprocessing,
        limits=Limits(
            _numbers(limits, "mean", len(wavelengths)),
            *_projection(limits, len(wavelengths)),
            t2=float(_numbers(limits, "t2")),
            q=float(_numbers(limits, "q")),
        ),
        about=about,
        interval=_read_interval(document.get("interval"), about),
        standardisations=tuple(
            Standardisation(
                _numbers(entry, "mean", len(axis)),
                _numbers(entry, "offset", len(axis)),
                *_projection(entry, len(axis)),
            )
            for entry in document["standardisations"]
        ),
    )


def _read_member(
    entry: dict[str, Any], preprocessing: Preprocessing, wavelengths: Floats, spectra: Floats
) -> Member:
    if kernel := entry.get("kernel"):
        intercept, gamma = (float(_numbers(kernel, key)) for key in ("intercept", "gamma"))
        if gamma <= 0 or not len(spectra):
            raise InputError("a kernel needs spectra and a positive gamma")
        slopes = _numbers(kernel, "coefficients", len(spectra))
        return Kernel(preprocessing, intercept, slopes, spectra, gamma)
    equation = entry["equation"]
    used = _numbers(equation, "wavelengths", len(equation["coefficients"]))
    if not np.isin(used, wavelengths).all():
        raise InputError("the equation uses a wavelength that the preprocessed axis lacks")
    slopes = _numbers(equation, "coefficients", len(used))
    return Equation(preprocessing, float(_numbers(equation, "intercept")), slopes, used)


def _read_interval(entry: dict[str, Any] | None, about: dict[str, Any]) -> Interval | None:
    if entry is None:
        if not about.keys() >= {"nested_rmse", "samples", "components"}:
            return None
        samples, components = (max(index(about[key]), 1) for key in ("samples", "components"))
        return normal_interval(about["nested_rmse"], samples, samples, components)
    (low, high), (first, last) = (_numbers(entry, key, 2).tolist() for key in ("levels", "factors"))
    width, samples = float(_numbers(entry, "half_width")), index(entry["samples"])
    if min(width, first, last, high - low, samples - 1) < 0:
        raise InputError("the interval has a negative size")
    return Interval(width, samples, Scatter((low, high), (first, last)))


def _projection(section: dict[str, Any], points: int) -> tuple[Floats, Floats]:
    rotations, loadings = _rows(section, "rotations", points), _rows(section, "loadings", points)
    if len(rotations) != len(loadings):
        raise InputError("'rotations' and 'loadings' differ in shape")
    return rotations, loadings


def _rows(section: dict[str, Any], key: str, points: int) -> Floats:
    count = len(section[key])
    return _numbers(section, key, count, points) if count else np.empty((0, points))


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
