"""Predict from new spectra with a model that `simlab pls` saved.

FILE has a row for each sample, or is a folder with a file for each scan. Each prediction gets a 95%
interval, and spectra that are unlike the calibration's are marked. If FILE also has the response,
the predictions are compared with it.
"""

import numpy as np
import pandas as pd
from pydantic import Field

from simlab import spectra
from simlab.engine import Context, DataFile, Output, TableInput
from simlab.errors import InputError, listed
from simlab.figures.plots.spectra import prediction_plots
from simlab.results import Scalar
from simlab.spectra import report
from simlab.tables.shapes.spectra import read_scans

from ._spectra_input import read_model

LOWEST_COVERAGE = 0.8


class Parameters(TableInput):
    model: DataFile = Field(description="The model.json that `simlab pls` or `transfer` wrote.")
    response: str | None = Field(
        None, description="A column to compare with. By default, one named like the model's."
    )


def run(parameters: Parameters, context: Context) -> Output:
    model = read_model(parameters.model, context)
    table = context.read(parameters, spectra=True)
    data = read_scans(table, parameters.response, id=parameters.id, usual=model.response)
    try:
        predicted = model.predict(data.spectra, axis=data.axis)
    except InputError as error:
        raise InputError(f"{table.path.name}: {error}") from None

    ids, values, about = np.array(data.ids), predicted.values, model.about
    beyond = (values < about.get("lowest_reference", -np.inf)) | (
        values > about.get("highest_reference", np.inf)
    )
    frame = pd.DataFrame(
        {
            "id": ids,
            "prediction": values,
            "outside_model": predicted.outside_model,
            "low": predicted.low,
            "high": predicted.high,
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
    noun = "spectrum" if len(ids) == 1 else "spectra"
    findings = [f"Predicted {model.response} for {len(ids)} {noun}."]
    warnings = [predicted.note] if predicted.note else []
    if model.rmse is not None:
        findings.append(f"Inside the model, expect an error of {model.rmse:.3g} (RMSE).")
    if data.response:
        frame["reference"] = data.reference
    if (known := ~np.isnan(data.reference)).any():
        reference, groups = data.reference[known], spectra.link_repeats(data.spectra[known])
        fit = spectra.agreement(values[known], reference, groups)
        summary |= {"rmse": fit.rmse, "bias": fit.bias}
        findings.append(
            f"Against the file's {known.sum()} reference values, the RMSE is {fit.rmse:.3g} "
            f"(95% interval {fit.low:.3g} to {fit.high:.3g}) and the bias {fit.bias:.2g}."
        )
        if model.interval:
            covered = (predicted.low[known] <= reference) & (reference <= predicted.high[known])
            summary["coverage"] = float(covered.mean())
            findings.append(f"The 95% intervals hold {covered.sum()} of them.")
            if covered.mean() < LOWEST_COVERAGE and np.sum(~covered) > 2:
                warnings.append(
                    "The model does worse on these samples than it promises. If they come from "
                    "another instrument, adapt it with `simlab transfer`."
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
        captions={"predictions": f"Predicted {model.response}, with its 95% interval, T² and Q."},
        methods=f"{report.prediction_methods(model)} {predicted.note}".strip(),
    )


figures = prediction_plots
