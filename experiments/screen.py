"""Screen spectra for wrong reference values and odd scans.

FILE has a row for each sample. The columns whose headers are numbers are the spectrum. Samples
are flagged with a reason; none is deleted.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import Field

from simlab import spectra
from simlab.engine import Context, Output, TableInput
from simlab.errors import listed
from simlab.figures.plots.spectra import screening_plots
from simlab.tables.shapes.spectra import read_samples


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
    steps = f"Preprocessing was {', then '.join(map(str, fitted.steps))}. " if fitted.steps else ""
    screening = spectra.screen(
        X,
        data.reference,
        components=parameters.components,
        models=parameters.models,
        train_fraction=parameters.train_fraction,
        groups=data.groups,
        mean_limit=parameters.mean_limit,
        std_limit=parameters.std_limit,
        rng=context.rng("mccv"),
    )
    samples = pd.DataFrame(spectra.screening_columns(screening, data.ids, data.reference))
    flagged = samples.loc[screening.flagged, ["id", "reference", "predicted", "reason"]]
    tables = {"samples": samples}
    captions = {"samples": "Every sample's held-out residuals and spectral distances."}
    if len(flagged):
        tables = {"flagged": flagged.reset_index(drop=True), **tables}
        captions = {"flagged": "The flagged samples, and why.", **captions}
    if screening.spectral_outliers.any() and not screening.fixed_limits:
        tables["odd_spectra"] = pd.DataFrame(
            spectra.odd_spectra_columns(screening, data.ids, axis, X)
        )
    return Output(
        tables=tables,
        summary={"response": data.response, **spectra.screening_summary(screening)},
        findings=[*_findings(screening, np.array(data.ids), data.response), str(data)],
        warnings=[*data.notes, *_doubts(screening, float(np.std(data.reference)))],
        captions=captions,
        methods=steps + spectra.screening_methods(screening),
    )


def _findings(screening: spectra.Screening, ids: np.ndarray, response: str) -> Iterator[str]:
    yield (
        f"{screening.flagged.sum()} of {len(ids)} samples are flagged. With {screening.components} "
        f"PLS components, the robust residual SD of {response} is {screening.residual_sd:.3g}."
    )
    if screening.reference_outliers.any():
        yield f"Check the reference value of {listed(ids[screening.reference_outliers].tolist())}."
    if screening.spectral_outliers.any():
        yield f"Check the spectrum of {listed(ids[screening.spectral_outliers].tolist())}."


def _doubts(screening: spectra.Screening, response_sd: float) -> Iterator[str]:
    if screening.residual_sd > 0.8 * response_sd:
        yield "The spectra hardly predict the response, so only a gross error can stand out."
    if screening.fixed_limits and screening.flagged.mean() > 0.2:
        yield "The fixed limits flag over a fifth of the samples. Check that they suit these units."
    elif screening.spectral_outliers.mean() > 0.1:
        yield "Over a tenth of the spectra are odd. They may be another kind of sample."


figures = screening_plots
