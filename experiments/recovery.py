"""Recover known effects by screen regression, and score the estimates.

The second application in Zhang, Gu & Li (2016). Each run simulates markers and a trait, and
iterative screen regression searches all main effects and products of two. `simlab estimates`
scores any other simulation's estimates in the same way.
"""

from collections.abc import Iterator

from pydantic import Field, ValidationInfo, field_validator

from simlab import conformity
from simlab.conformity import report, trials
from simlab.conformity.calibration import PAPER_LAMBDA, PAPER_P
from simlab.conformity.recovery import parse_term
from simlab.engine import Context, Output, Result, Settings
from simlab.figures import Plot


class Parameters(Settings):
    markers: int = Field(360, ge=2, le=5000, description="Unlinked markers, coded ±1.")
    individuals: int = Field(400, ge=10, le=20_000, description="Rows of each data set.")
    noise: float = Field(2.5, gt=0, description="The SD of the trait's normal error.")
    effects: dict[str, float] = Field(
        min_length=1, description="True effects by term: intercept, X20 or X35*X280."
    )
    replicates: int = Field(
        100, le=100_000, validate_default=True, description="Data sets to simulate and fit."
    )
    loose: float = Field(0.01, gt=0, lt=1, description="The significance level to add a term.")
    strict: float = Field(
        0.01, gt=0, lt=1, description="The level to keep one, shared among all terms of its kind."
    )

    @field_validator("effects")
    @classmethod
    def _are_terms(cls, effects: dict[str, float], info: ValidationInfo) -> dict[str, float]:
        terms = {parse_term(name, info.data.get("markers", 5000)) for name in effects}
        if len(terms) < len(effects):
            raise ValueError("two names stand for the same term. Keep one")
        return effects

    @field_validator("replicates")
    @classmethod
    def _enough(cls, replicates: int, info: ValidationInfo) -> int:
        if replicates < (needed := len(info.data.get("effects", ())) + 5):
            raise ValueError(f"the covariance of these effects needs {needed} or more. Add some")
        return replicates


def run(parameters: Parameters, context: Context) -> Output:
    regressions = context.plan(
        "regressions",
        trials.recovery_trial,
        replicates=parameters.replicates,
        fixed=parameters.model_dump(exclude={"replicates"}),
        vectorised=False,
        keep=True,
    )
    # The same stage as the conformity study's, so the same seed gives the same surface.
    calibration = context.simulate(
        "calibration",
        trials.draw_distances,
        grid={"p": PAPER_P, "lambda": PAPER_LAMBDA},
        replicates=30,
        fixed={"n": 200, "distribution": "normal", "standard": "drawn"},
    ).outcome("distance")
    surface, _ = conformity.fit_surface(
        calibration["mean"], calibration["p"], calibration["lambda"], rng=context.rng("surface")
    )

    runs, names = regressions.run().draws, list(parameters.effects)
    recovery = conformity.score_estimates(
        runs[names], list(parameters.effects.values()), surface=surface, names=names
    )
    found = runs[names] != 0
    oracle_share = (runs.pop("oracle_gap") <= 0.5).mean()
    complete = int(found.all(axis=1).sum())
    effects = recovery.to_frame().assign(found=found.mean()).reset_index()
    candidates = parameters.markers * (parameters.markers + 1) // 2
    false_terms = runs["false_terms"].mean()
    warnings = report.estimate_cautions(recovery)
    if not surface.covers(len(recovery.traits.kept)):
        warnings.append("The surface was calibrated for 3 to 30 effects, and is extrapolated here.")
    return Output(
        tables={"effects": effects, "runs": runs.astype({"false_terms": int})},
        summary=report.estimate_summary(recovery)
        | {
            "complete_runs": complete,
            "false_terms": false_terms,
            "no_bias_found": recovery.p_value >= 0.05,
            "oracle_share": oracle_share,
            "as_if_terms_were_known": oracle_share >= 0.9 and recovery.p_value >= 0.01,
        },
        findings=[
            f"All {len(names)} effects were found in {complete:,} of {len(runs):,} runs, among "
            f"{candidates:,} candidate terms, with {false_terms:.2f} false terms a run.",
            *report.estimate_findings(recovery),
        ],
        warnings=warnings,
        captions={
            "effects": "True effects and their mean estimates (the paper's Table 5). found is the "
            "share of runs that kept the term; a missed term counts as an estimate of 0."
        },
        methods=(
            f"Each of {parameters.replicates:,} data sets had {parameters.individuals:,} "
            f"individuals, {parameters.markers:,} unlinked markers coded ±1 and normal noise of SD "
            f"{parameters.noise:g} (seed {context.seed}). The paper gives no design, so this is "
            "ours. Iterative screen regression (after Luo & Gu, doi:10.1101/2020.10.16.336180) "
            f"added terms at the {parameters.loose:g} level and pruned them at "
            f"{parameters.strict:g} divided by the number of terms of their kind, over main "
            "effects and then all products of two. "
            "d is the squared Mahalanobis distance from the mean estimates to the true "
            "values, under the covariance of the estimates over the runs. r is read from our "
            "reconstruction of the surface of Zhang, Gu & Li (2016)."
        ),
        label="Simulated data",
    )


def figures(result: Result) -> Iterator[Plot]:
    yield Plot(
        "effects",
        "(a) True effects against their mean estimates, without the intercept (the paper's "
        "Fig. 7). (b) Each mean's error, with two Monte Carlo standard errors.",
        "simlab.figures.plots.recovery:true_and_estimated",
        result.tables["effects"],
        off_scale="intercept",
    )
