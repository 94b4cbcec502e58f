"""A saved model, and its transfer to another instrument, as headline numbers and sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from simlab.spectra.metrics import rms
from simlab.spectra.prediction.model import Model
from simlab.spectra.prediction.transfer import Transfer

_ENOUGH_STANDARDS = 10
_DEGRADED = 1.5


def held_spectra(model: Model) -> Iterator[str]:
    """A sentence for whoever passes `model` on, if it holds calibration spectra."""
    if count := len(model.spectra):
        yield (
            f"The saved model holds {count} of the calibration spectra, which its kernel members "
            "need. Whoever gets the file gets them too."
        )


def prediction_methods(model: Model) -> str:
    """A methods paragraph for predictions by `model`."""
    (_, first), count = model.members[0], len(model.members)
    if equation := model.equation:
        used = len(equation.wavelengths)
        how = f"a linear equation on {used} wavelengths, after {first.preprocessing}"
    elif count > 1:
        how = f"a weighted average of {count} models"
    else:
        how = f"one model, after {first.preprocessing}"
    if "transfer" in model.about:
        how += f", transferred to this instrument by {model.about['transfer']}"
    intervals = (
        "The 95% intervals were sized by cross-validated errors, and widened by each spectrum's "
        "leverage. "
    )
    return (
        f"{model.response} was predicted by {how}. {intervals if model.interval else ''}A spectrum "
        f"was marked as outside the model if Hotelling's T² exceeded {model.limits.t2:.3g} or the "
        f"squared residual Q exceeded {model.limits.q:.3g}"
        + (", or if the models' SD exceeded half the interval." if count > 1 else ".")
    )


def transfer_summary(moved: Transfer, old: Model) -> dict[str, Any]:
    """The headline numbers of `moved`, a transfer of the model `old`, for summary.json."""
    return {
        "response": old.response,
        "method": moved.method,
        "standards": moved.model.about["standards"],
        "rmse": moved.rmse,
        "master_rmse": old.rmse,
        "compared_with": "reference" if moved.target is moved.reference else "master",
        "rmse_before": rms(moved.before - moved.target),
        "rmsecv": rms(moved.after - moved.target),
        **({"slope": moved.slope, "bias": moved.bias} if moved.master is None else {}),
    }


def transfer_findings(moved: Transfer, summary: Mapping[str, Any]) -> Iterator[str]:
    """What `moved` shows, in sentences. `summary` is that of `transfer_summary`."""
    own = summary["master_rmse"]
    yield (
        f"Expect an error of {moved.rmse:.3g} in {summary['response']} on the second instrument "
        f"(cross-validated RMSE{'' if own is None else f'; on the first it is {own:.3g}'}). The "
        f"model was transferred by {moved.method}, from {summary['standards']} standards."
    )
    target = {"reference": "their reference values", "master": "the first instrument's predictions"}
    yield (
        f"Against {target[summary['compared_with']]}, the standards' RMSE was "
        f"{summary['rmse_before']:.3g} before the transfer, and is {summary['rmsecv']:.3g} with "
        "each held out of it."
    )
    if moved.master is None:
        yield f"A new prediction is {moved.bias:.4g} + {moved.slope:.4g} × the old one."
    yield from held_spectra(moved.model)


def transfer_doubts(moved: Transfer, summary: Mapping[str, Any]) -> Iterator[str]:
    """Reasons to distrust `moved`, whose `summary` is that of `transfer_summary`."""
    if summary["rmsecv"] > 0.9 * np.std(moved.target, ddof=1):
        yield (
            "The transferred model predicts the standards little or no better than their mean "
            "does. Check that each is paired with its own values, and that they span the range."
        )
    elif moved.master is None and moved.rmse > _DEGRADED * (summary["master_rmse"] or np.inf):
        yield (
            "The error is still well above the first instrument's. Scans of the standards on the "
            "first instrument would allow a fuller correction."
        )
    if summary["rmsecv"] > summary["rmse_before"]:
        yield "The old model did at least as well on these standards, so it may need no transfer."
    if moved.method == "bias":
        yield "The standards are too few or too alike to give a slope, so only the bias changed."
    if summary["standards"] < _ENOUGH_STANDARDS:
        yield f"An error measured on {summary['standards']} standards is rough. Use 20 to 30."


def transfer_methods(moved: Transfer) -> str:
    """A methods paragraph for `moved`."""
    how = (
        f"the {moved.method} of the predictions against the reference values, by least squares"
        if moved.master is None
        else "direct standardisation (Wang, Veltkamp and Kowalski 1991): the difference between "
        "the two instruments' spectra was ridge-regressed on the second's, with penalties weighted "
        "by how well they repeated the first instrument's predictions"
    )
    return (
        f"The model was transferred from {moved.model.about['standards']} standards by {how}. The "
        "error was cross-validated, with each standard held out of the transfer."
    )
