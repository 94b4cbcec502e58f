"""Screen spectra for wrong reference values and odd scans.

FILE has a row for each sample. The columns whose headers are numbers are the spectrum. Samples
are flagged with a reason; none is deleted.
"""

import numpy as np
import pandas as pd
from pydantic import Field

from simlab import spectra
from simlab.engine import Context, Output, TableInput
from simlab.figures.plots.spectra import screening_plots
from simlab.spectra import report
from simlab.tables.shapes.spectra import read_samples

from ._spectra_input import repeats


class Parameters(TableInput):
    response: str = Field(description="The column of reference values.")
    group: str | None = Field(
        None, description="A column that names the sample, where it was scanned more than once."
    )
    preprocess: list[str] = Field(
        [], description="A step to apply first, such as snv, d1 or range:1100-1600, as for `pls`."
    )
    components: int | None = Field(
        None, ge=1, le=100, description="PLS components. By default, chosen from the data."
    )
    models: int = Field(1000, ge=10, le=10**6, description="How many PLS models to fit.")
    train_fraction: float = Field(
        0.8, ge=0.3, le=0.95, description="The share of the samples that each model is fitted to."
    )
    mean_limit: float | None = Field(
        None, gt=0, description="Replace the default rule: flag a MEAN above this, in y's units."
    )
    std_limit: float | None = Field(
        None, gt=0, description="Replace the default rule: flag a STD above this, in y's units."
    )


def run(parameters: Parameters, context: Context) -> Output:
    table = context.read(parameters, spectra=True)
    data = read_samples(table, parameters.response, id=parameters.id, group=parameters.group)
    fitted, X, axis = spectra.fit_preprocessing(data.spectra, parameters.preprocess, axis=data.axis)
    steps = f"Preprocessing was {fitted}. " if fitted.steps else ""
    groups, notes = repeats(data)
    with context.progress("screening"):
        screening = spectra.screen(
            X,
            data.reference,
            components=parameters.components,
            models=parameters.models,
            train_fraction=parameters.train_fraction,
            groups=groups,
            mean_limit=parameters.mean_limit,
            std_limit=parameters.std_limit,
            rng=context.rng("mccv"),
        )
    samples = pd.DataFrame(report.screening_columns(screening, data.ids, data.reference))
    best = samples.assign(predicted=samples.get("best_prediction", samples["predicted"]))
    flagged = best.loc[screening.flagged, ["id", "reference", "predicted", "reason"]]
    tables = {"samples": samples}
    captions = {"samples": "Every sample's held-out residuals and spectral distances."}
    if len(flagged):
        tables = {"flagged": flagged.reset_index(drop=True), **tables}
        captions = {"flagged": "The flagged samples, and why.", **captions}
    if screening.spectral_outliers.any() and not screening.fixed_limits:
        tables["odd_spectra"] = pd.DataFrame(
            report.odd_spectra_columns(screening, data.ids, axis, X)
        )
    return Output(
        tables=tables,
        summary={"response": data.response, **report.screening_summary(screening)},
        findings=list(report.screening_findings(screening, np.array(data.ids), str(data.response))),
        warnings=[*notes, *report.screening_doubts(screening, float(np.std(data.reference)))],
        captions=captions,
        methods=steps + report.screening_methods(screening),
    )


figures = screening_plots
