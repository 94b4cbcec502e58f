"""Predict from new spectra with a model that `simlab pls` saved.

FILE has a row for each sample, on the wavelengths of the calibration. Spectra that are unlike the
calibration's are marked. If FILE also has the response, the predictions are compared with it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import Field

from simlab import spectra
from simlab.engine import Context, DataFile, Output, Result, TableInput
from simlab.errors import InputError, listed
from simlab.figures import Plot
from simlab.results import Scalar

MAX_MODEL_MB = 500


class Parameters(TableInput):
    model: DataFile = Field(description="The model.json that `simlab pls` wrote.")
    response: str | None = Field(
        None, description="A column to compare with. By default, one named like the model's."
    )


def run(parameters: Parameters, context: Context) -> Output:
    model = _read_model(parameters, context)
    table = context.read(parameters, spectra=True)
    namesakes = (name for name in table.columns if name.casefold() == model.response.casefold())
    response = parameters.response or next(namesakes, None)
    axis, names = table.spectrum(exclude=[response])
    X = table.matrix(names)
    try:
        predicted = model.predict(X, axis=axis)
    except InputError as error:
        raise InputError(f"{table.path.name}: {error}") from None

    ids, values, about = np.array(table.ids(parameters.id)), predicted.values, model.about
    beyond = (values < about.get("lowest_reference", -np.inf)) | (
        values > about.get("highest_reference", np.inf)
    )
    frame = pd.DataFrame(
        {
            "id": ids,
            "prediction": values,
            "outside_model": predicted.outside_model,
            "outside_range": beyond,
            "t2": predicted.t2,
            "q": predicted.q,
        }
    )
    summary: dict[str, Scalar] = {
        "response": model.response,
        "samples": len(ids),
        "outside_model": int(predicted.outside_model.sum()),
        "t2_limit": model.limits.t2,
        "q_limit": model.limits.q,
    }
    findings, warnings = [f"Predicted {model.response} for {len(ids)} spectra."], []
    if "nested_rmse" in about:
        findings.append(f"Inside the model, expect an error of {about['nested_rmse']:.3g} (RMSE).")
    if response:
        frame["reference"] = reference = table.numbers(response, allow_missing=True)
        if (known := ~np.isnan(reference)).any():
            fit = spectra.agreement(values[known], reference[known], spectra.link_repeats(X[known]))
            summary |= {"rmse": fit.rmse, "bias": fit.bias}
            findings.append(
                f"Against the file's {known.sum()} reference values, the RMSE is {fit.rmse:.3g} "
                f"(95% interval {fit.low:.3g} to {fit.high:.3g}) and the bias {fit.bias:.2g}."
            )
    for rows, doubt in (
        (predicted.outside_model, "Unlike the calibration's spectra, so not to be trusted"),
        (beyond, "Predicted beyond the calibration's reference values"),
    ):
        if rows.any():
            warnings.append(f"{doubt}: {listed(ids[rows])}.")
    return Output(
        tables={"predictions": frame},
        summary=summary,
        findings=findings,
        warnings=warnings,
        captions={"predictions": f"Predicted {model.response}, with each spectrum's T² and Q."},
        methods=f"{model.response} was predicted by a PLS equation on {len(model.wavelengths)} "
        f"wavelengths, after {listed(model.preprocessing.steps) or 'no preprocessing'}. A spectrum "
        f"was marked as outside the model if Hotelling's T² exceeded {model.limits.t2:.3g} or the "
        f"squared residual Q exceeded {model.limits.q:.3g}.",
    )


def _read_model(parameters: Parameters, context: Context) -> spectra.Model:
    path = parameters.model
    try:
        if path.stat().st_size > MAX_MODEL_MB * 2**20:
            raise InputError(f"this is over {MAX_MODEL_MB} MB, so no model. Give a model.json.")
        return spectra.model_from_json(context.track(path).read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def figures(result: Result) -> Iterator[Plot]:
    yield Plot(
        "limits",
        "Each spectrum's distance within (T²) and from (Q) the calibration's PLS plane.",
        "simlab.figures.plots.calibration:limits",
        result.tables["predictions"],
        t2_limit=result.summary["t2_limit"],
        q_limit=result.summary["q_limit"],
    )
