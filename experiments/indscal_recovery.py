"""Simulate judges with known INDSCAL weights, and see how well a fit finds them under noise."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat

from simlab import mds
from simlab.engine import Context, Output, Result, Settings
from simlab.figures import Plot
from simlab.mds.inputs import Level
from simlab.mds.simulation import Judgements

EXAMPLE_PANELS = 2


class Parameters(Settings):
    objects: int = Field(12, ge=6, le=200, description="Objects that every subject judges.")
    subjects: int = Field(8, ge=2, le=500, description="Subjects, each with their own weights.")
    dims: int = Field(2, ge=2, le=5, description="Dimensions, both true and fitted.")
    noise: list[NonNegativeFloat] = Field(
        [0, 0.05, 0.1, 0.2, 0.4],
        min_length=1,
        description="Standard deviations of the logarithm of the factor on each judgement.",
    )
    level: Level = Field("ratio", description="The level of the fit.")
    starts: int = Field(1, ge=1, le=1000, description="Starts of each fit.")
    replicates: int = Field(40, ge=2, le=10**6, description="Simulated panels at each noise.")


def _panel(
    rng: np.random.Generator,
    noise: float,
    *,
    objects: int,
    subjects: int,
    dims: int,
    level: Level,
    starts: int,
) -> tuple[Judgements, mds.Embedding]:
    truth = mds.simulate_judgements(objects, subjects, dims=dims, noise=noise, rng=rng)
    return truth, mds.indscal(truth.dissimilarities, level=level, dims=dims, starts=starts, rng=rng)


def recover(rng: np.random.Generator, noise: float, design: dict[str, Any]) -> dict[str, float]:
    truth, fit = _panel(rng, noise, **design)
    found = mds.recovery(truth, fit)
    return {
        "weight_rmse": found.weight_rmse,
        "weight_correlation": found.weight_correlation,
        "axis_correlation": found.axis_correlation,
        "stress1": fit.stress1,
    }


def run(parameters: Parameters, context: Context) -> Output:
    design = parameters.model_dump(exclude={"noise", "replicates"})
    levels = sorted(set(parameters.noise))
    simulation = context.simulate(
        "recovery",
        recover,
        grid={"noise": levels},
        replicates=parameters.replicates,
        fixed={"design": design},
        vectorised=False,
    )
    table = pd.DataFrame({"noise": levels})
    for outcome in simulation.summary["outcome"].unique():
        rows = simulation.outcome(outcome)
        table[outcome], table[f"{outcome}_mcse"] = rows[["mean", "mcse"]].to_numpy().T
    examples, rng = [], context.rng("example")
    for noise in levels * EXAMPLE_PANELS:
        truth, fit = _panel(rng, noise, **design)
        shares = {"true": truth.shares[:, 0], "fitted": mds.recovery(truth, fit).shares[:, 0]}
        examples.append(pd.DataFrame({"noise": noise, **shares}))
    least, most = table.iloc[0], table.iloc[-1]
    return Output(
        tables={"recovery": table, "example": pd.concat(examples, ignore_index=True)},
        summary={
            "rmse_at_least_noise": least["weight_rmse"],
            "rmse_at_most_noise": most["weight_rmse"],
            "exact_without_noise": bool(least["noise"] == 0 and least["weight_rmse"] < 1e-4),
        },
        findings=[
            f"At noise {row['noise']:g} the fitted shares of weight missed the true ones by "
            f"{row['weight_rmse']:.3f} (RMS), and the unrotated axes correlated "
            f"{row['axis_correlation']:.3f} with the true ones."
            for _, row in table.iloc[sorted({0, len(table) - 1})].iterrows()
        ],
        captions={"recovery": "Means over the simulated panels, with their Monte Carlo errors."},
        methods=f"At each level of noise, {parameters.replicates} panels of {parameters.subjects} "
        f"subjects judged {parameters.objects} objects with standard normal coordinates in "
        f"{parameters.dims} dimensions. Weights were uniform on 0.1 to 1, and each weighted "
        "distance was multiplied by exp(noise × a standard normal draw). INDSCAL (Carroll and "
        f"Chang 1970) was fitted at {parameters.level} level, and its axes were matched to the "
        "true ones by order and sign alone. Weights are compared as shares of a subject's total.",
        label="Simulated data",
    )


def figures(result: Result) -> Iterator[Plot]:
    yield Plot(
        "recovery",
        "Recovery of known INDSCAL weights: the RMS error of their shares, with 95% Monte Carlo "
        "intervals, and fitted against true shares of dimension 1 in a few panels.",
        "simlab.figures.plots.mds:recovery",
        result.tables["recovery"],
        result.tables["example"],
    )
