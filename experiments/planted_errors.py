"""Plant errors in simulated wheat, and see which the screening finds."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from simlab import spectra
from simlab.engine import Context, Output, Settings
from simlab.errors import listed
from simlab.figures.plots.spectra import screening_plots
from simlab.spectra import report


class Parameters(Settings):
    samples: int = Field(65, ge=10, le=5000, description="Simulated wheats.")
    points: int = Field(1401, ge=20, le=10_000, description="Wavelengths from 950 to 1650 nm.")
    errors: int = Field(7, ge=0, description="How many reference values are made wrong.")
    error_size: float = Field(
        3.0, gt=0, description="Each planted error, in hardness units. Ordinary noise has SD 0.4."
    )
    models: int = Field(1000, ge=20, le=10**6, description="How many PLS models to fit.")
    train_fraction: float = Field(
        0.8, ge=0.3, le=0.95, description="The share of the samples that each model is fitted to."
    )

    @model_validator(mode="after")
    def _errors_are_a_minority(self) -> Self:
        if 2 * self.errors >= self.samples:
            raise ValueError(f"errors must be fewer than half of the {self.samples} samples")
        return self


def run(parameters: Parameters, context: Context) -> Output:
    wheat = spectra.simulate_wheat(
        samples=parameters.samples,
        points=parameters.points,
        errors=parameters.errors,
        error_size=parameters.error_size,
        rng=context.rng("wheat"),
    )
    screening = spectra.screen(
        wheat.spectra,
        wheat.hardness,
        models=parameters.models,
        train_fraction=parameters.train_fraction,
        rng=context.rng("mccv"),
    )
    ids = np.arange(1, parameters.samples + 1).astype(str)
    planted, flagged = wheat.planted != 0, screening.flagged
    outcomes = {
        "found": planted & flagged,
        "missed": planted & ~flagged,
        "false alarm": ~planted & flagged,
    }
    samples = pd.DataFrame(report.screening_columns(screening, ids.tolist(), wheat.hardness))
    samples["planted_error"] = wheat.planted
    samples["outcome"] = np.select(list(outcomes.values()), list(outcomes), "clean")
    shown = samples.loc[planted | flagged, ["id", "planted_error", "outcome", "reason"]]
    found, missed, false_alarms = (int(rows.sum()) for rows in outcomes.values())
    return Output(
        tables={"samples": samples, "outcomes": shown.reset_index(drop=True)},
        summary={
            "response": "hardness",
            **report.screening_summary(screening),
            "planted": parameters.errors,
            "found": found,
            "missed": missed,
            "false_alarms": false_alarms,
            "all_found": not missed,
            "errors_stand_out": not missed and false_alarms <= 0.05 * int(np.sum(~planted)),
        },
        findings=[
            f"The screening found {found} of the {parameters.errors} errors planted in "
            f"{parameters.samples} simulated samples, and flagged {false_alarms} of the others.",
            " ".join(
                f"{name.capitalize()}: {listed(ids[rows].tolist()) if rows.any() else 'none'}."
                for name, rows in outcomes.items()
            ),
        ],
        captions={"outcomes": "The samples that were given an error, or flagged."},
        methods=f"{parameters.samples} spectra of {parameters.points} points were simulated as "
        "mixtures of five constituents with scatter, drift and noise. Of the hardness values, "
        f"{parameters.errors} were moved by {parameters.error_size:g} units. "
        + report.screening_methods(screening),
        label="Simulated data",
    )


figures = screening_plots
