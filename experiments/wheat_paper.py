"""Follow the wheat hardness paper step by step, on simulated wheat.

Unlike `pls`, this deletes flagged samples before the split, as the paper does. Because the data
are simulated, the model's error on new samples can be measured beside the reported ones.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pydantic import Field

from simlab import spectra
from simlab.engine import Context, Output, Result, Settings
from simlab.errors import listed
from simlab.figures import Plot
from simlab.figures.plots.spectra import calibration_plots, screening_plots
from simlab.spectra import report

NEW_SAMPLES = 500


class Parameters(Settings):
    samples: int = Field(65, ge=20, le=5000, description="Simulated wheats.")
    points: int = Field(1401, ge=20, le=10_000, description="Wavelengths from 950 to 1650 nm.")
    errors: int = Field(7, ge=0, le=10, description="How many reference values are made wrong.")
    models: int = Field(1000, ge=20, le=10**6, description="PLS models in the screening.")
    mean_limit: float = Field(1.0, gt=0, description="A MEAN above this deletes the sample.")
    std_limit: float = Field(0.4, gt=0, description="A STD above this deletes the sample.")
    test_fraction: float = Field(0.2, gt=0, le=0.5, description="The share that SPXY leaves over.")
    preprocess: list[str] = Field(["d1"], description="Preprocessing steps, as for `pls`.")
    cars_runs: int = Field(50, ge=20, le=1000, description="CARS's sampling runs.")
    folds: int = Field(10, ge=2, le=100, description="CARS's cross-validation folds.")
    seeds: int = Field(20, ge=0, le=10_000, description="CARS repeats for selection frequencies.")


def run(parameters: Parameters, context: Context) -> Output:
    recipe = spectra.Recipe(
        preprocess=parameters.preprocess,
        select="cars",
        runs=parameters.cars_runs,
        folds=parameters.folds,
        leave_one_out=True,
    )
    wheat = spectra.simulate_wheat(
        samples=parameters.samples,
        points=parameters.points,
        errors=parameters.errors,
        rng=context.rng("wheat"),
    )
    screening = spectra.screen(
        wheat.spectra,
        wheat.hardness,
        models=parameters.models,
        mean_limit=parameters.mean_limit,
        std_limit=parameters.std_limit,
        rng=context.rng("mccv"),
    )
    ids, kept = np.arange(1, parameters.samples + 1).astype(str), ~screening.flagged
    calibration = spectra.calibrate(
        wheat.spectra[kept],
        wheat.hardness[kept],
        axis=wheat.axis,
        recipe=recipe,
        test_fraction=parameters.test_fraction,
        compare=False,
        seeds=parameters.seeds,
        response="hardness",
        rng=context.rng("calibration"),
        mapper=context.map,
    )
    new = spectra.simulate_wheat(
        samples=NEW_SAMPLES, points=parameters.points, errors=0, rng=context.rng("new")
    )
    true_error = spectra.agreement(calibration.model.predict(new.spectra).values, new.hardness).rmse

    tables = report.calibration_tables(calibration, ids[kept].tolist())
    tables["samples"] = report.screening_columns(screening, ids.tolist(), wheat.hardness)
    tables["samples"]["planted_error"] = wheat.planted
    summary = report.calibration_summary(calibration)
    scheduled = int(spectra.cars_schedule(summary["full_variables"], parameters.cars_runs)[19])
    found = int(np.count_nonzero(wheat.planted[~kept]))
    return Output(
        tables={stem: pd.DataFrame(columns) for stem, columns in tables.items()},
        summary={
            **summary,
            "deleted": int(screening.flagged.sum()),
            "planted_deleted": found,
            "std_limit": parameters.std_limit,
            "true_rmse": true_error,
            "scheduled_at_run_20": scheduled,
            "percent_at_run_20": 100 * scheduled / summary["full_variables"],
        },
        findings=[
            f"The fixed limits delete {screening.flagged.sum()} samples ({listed(ids[~kept], 15)})"
            f", among them {found} of the {parameters.errors} planted errors.",
            *report.calibration_findings(calibration, summary),
            f"On {NEW_SAMPLES} new simulated samples, the model's error is {true_error:.3g}.",
        ],
        warnings=[
            "Samples were deleted for their residuals before the split, as in the paper. That "
            "makes RMSEP and the nested error too low. `simlab pls` never does it."
        ],
        captions=report.calibration_captions(tables),
        methods=f"{parameters.samples} wheat spectra were simulated, with {parameters.errors} "
        f"wrong hardness values. {report.screening_methods(screening)} Flagged samples were "
        "deleted, and the rest went through the usual calibration. "
        + report.calibration_methods(calibration),
        label="Simulated data",
        files={"model.json": spectra.model_to_json(calibration.model)},
    )


def figures(result: Result) -> Iterator[Plot]:
    yield from screening_plots(result)
    yield from calibration_plots(result)
