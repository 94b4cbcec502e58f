"""Measure how far CARS's own RMSECV falls below the true error."""

from collections.abc import Iterator

from pydantic import Field

from simlab import spectra
from simlab.engine import Context, Output, Result, Settings
from simlab.figures import Plot
from simlab.spectra.calibration.optimism import optimism_trial


class Parameters(Settings):
    samples: int = Field(46, ge=15, le=5000, description="Calibration samples in each set.")
    points: int = Field(1401, ge=20, le=10_000, description="Wavelengths from 950 to 1650 nm.")
    preprocess: list[str] = Field(["d1"], description="Preprocessing steps, as for `pls`.")
    cars_runs: int = Field(50, ge=2, le=1000, description="CARS's sampling runs.")
    folds: int = Field(10, ge=2, le=100, description="CARS's cross-validation folds.")
    resample: bool = Field(True, description="CARS's original form, or else the deterministic one.")
    replicates: int = Field(20, ge=2, le=10**5, description="Simulated sets for each case.")


def run(parameters: Parameters, context: Context) -> Output:
    recipe = spectra.Recipe(
        preprocess=parameters.preprocess,
        select="cars",
        runs=parameters.cars_runs,
        folds=parameters.folds,
        resample=parameters.resample,
    )
    simulation = context.simulate(
        "optimism",
        optimism_trial,
        grid={"shuffled": [False, True]},
        replicates=parameters.replicates,
        fixed={"samples": parameters.samples, "points": parameters.points, "recipe": recipe},
        vectorised=False,
        keep=True,
    )
    rows = simulation.summary.set_index(["shuffled", "outcome"])
    real, shuffled = rows.loc[False, "mean"], rows.loc[True, "mean"]
    error = float(rows.loc[(False, "ratio"), "mcse"])
    return Output(
        tables={"summary": simulation.summary, "trials": simulation.draws},
        summary={
            **real.to_dict(),
            "ratio_mcse": error,
            **shuffled.add_prefix("shuffled_").to_dict(),
            "rmsecv_holds": real["ratio"] >= 0.9,
            "rmsecv_to_full": real["cars_rmsecv"] / real["full_rmsecv"],
            "rmsecv_falls": real["cars_rmsecv"] <= 0.9 * real["full_rmsecv"],
            "true_to_full": real["cars_true"] / real["full_true"],
            "beats_full": real["cars_true"] < real["full_true"],
        },
        findings=[
            f"CARS's own RMSECV averages {real['cars_rmsecv']:.3g}, and its models' error on new "
            f"samples {real['cars_true']:.3g}: a ratio of {real['ratio']:.2f} (Monte Carlo error "
            f"{error:.2f}). For full-spectrum PLS the figures are {real['full_rmsecv']:.3g} and "
            f"{real['full_true']:.3g}.",
            "With hardness shuffled, so that nothing can be predicted, CARS reports "
            f"{shuffled['cars_rmsecv']:.3g} for a true error of {shuffled['cars_true']:.3g}.",
        ],
        captions={"summary": "Own and true errors, and CARS's ratio of the two, over the sets."},
        methods=f"For each case, {parameters.replicates} sets of {parameters.samples} wheat "
        f"spectra of {parameters.points} points were simulated. After preprocessing "
        f"({', '.join(recipe.preprocess) or 'none'}), CARS (Li et al. 2009) made {recipe.runs} "
        f"runs with {recipe.folds}-fold validation. Its least RMSECV was compared with the error "
        "of its PLS model on new samples from the same population.",
        label="Simulated data",
    )


def figures(result: Result) -> Iterator[Plot]:
    yield Plot(
        "optimism",
        "Each simulated set's own RMSECV against its model's error on new samples. A point below "
        "the line promises more than the model gives.",
        "simlab.figures.plots.calibration:optimism",
        result.tables["trials"],
    )
