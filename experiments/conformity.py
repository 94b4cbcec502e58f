"""Calibrate conformity on distance, then validate it on fresh draws.

The Monte Carlo experiment of Zhang, Gu & Li (2016). It simulates the Mahalanobis distance over
traits p and conformities λ, fits the surface r = f(d, p) by contraction-expansion, and checks that
the surface returns λ. `simlab score --surface` can use the surface.json that it writes.
"""

from collections.abc import Iterator
from typing import Any, Literal

import pandas as pd
from pydantic import Field, ValidationInfo, field_validator

from simlab.conformity import Surface, report
from simlab.conformity.calibration import (
    PAPER_LAMBDA,
    PAPER_P,
    SMALL_BIAS,
    SURFACES,
    Distribution,
    check_sample_size,
    surface_formula,
)
from simlab.conformity.trials import draw_distances
from simlab.engine import (
    Context,
    IntegerAxis,
    Output,
    Replicates,
    Result,
    Settings,
    UnitAxis,
)
from simlab.errors import listed
from simlab.figures import Plot
from simlab.figures.plots.conformity_runs import across_runs
from simlab.fitting import Fit

MAX_TRAITS = 1000
MAX_VALIDATION_CELLS = 5000
HISTOGRAMS = (0.45, 0.5, 0.55, 0.05, 0.15, 0.95)
DRAW = "simlab.figures.plots.conformity:"
CAPTIONS = {
    "validation": "The conformity r of fresh samples at each true λ (the paper's Table 2). mcse is "
    "the Monte Carlo error of the mean; bias_se and sd_se add the calibration's own noise.",
    "surface": "The surface's parameters, with sandwich standard errors (the paper's Table 1).",
    "rivals": "Each surface's fit to the calibration, best first, and its bias in validation.",
    "evaluations": "The surface at chosen points, with the calibration's standard error.",
}


class Grid(Settings):
    @field_validator("p", check_fields=False)
    @classmethod
    def _counts_traits(cls, p: tuple[int, ...]) -> tuple[int, ...]:
        if min(p) < 1 or max(p) > MAX_TRAITS:
            raise ValueError(f"p counts traits. Give whole numbers from 1 to {MAX_TRAITS}")
        return p


class Calibration(Grid):
    p: IntegerAxis = Field(default=PAPER_P, description="The numbers of traits.")
    lam: UnitAxis = Field(
        default=PAPER_LAMBDA, alias="lambda", description="The true conformities."
    )
    replicates: Replicates = Field(default=30, description="Distances averaged in each cell.")


class Validation(Grid):
    p: IntegerAxis = Field(default=(20,), description="The numbers of traits.")
    lam: UnitAxis = Field(
        default=tuple(k / 20 for k in range(1, 20)),
        alias="lambda",
        description="The true conformities.",
    )
    replicates: Replicates = Field(
        default=5000, description="Fresh samples a cell, or {mcse, max}."
    )


class Point(Settings):
    d: float = Field(ge=0, description="A squared Mahalanobis distance.")
    p: int = Field(ge=1, description="Its number of traits.")


class Parameters(Settings):
    distribution: Distribution = Field("normal", description="How the traits are distributed.")
    standard: Literal["drawn", "centre"] = Field(
        "drawn", description="The standard e: drawn like x each time, or the population's centre."
    )
    sample: Literal["separate", "own"] = Field(
        "separate",
        description="The sample behind the covariance: apart from x, or the one that holds x.",
    )
    surface: str = Field(
        "power", description="power, exponential, hyperbolic, or a formula in d and p."
    )
    rivals: list[str] = Field(list(SURFACES), description="Further surfaces to fit and compare.")
    calibration: Calibration = Field(Calibration(), description="The grid that is fitted.")
    validation: Validation = Field(Validation(), description="The grid that tests the fit.")
    n: int | Literal["known"] = Field(
        200, validate_default=True, description="The rows behind the covariance, or `known`."
    )
    evaluate: list[Point] = Field([], description="Points at which to report the surface.")

    @field_validator("surface", "rivals")
    @classmethod
    def _are_surfaces(cls, given: str | list[str]) -> str | list[str]:
        for surface in [given] if isinstance(given, str) else given:
            surface_formula(surface)
        return given

    @field_validator("calibration")
    @classmethod
    def _can_be_fitted(cls, grid: Calibration) -> Calibration:
        if len(grid.lam) < 5:
            raise ValueError("a surface needs at least five values of lambda. Add some")
        return grid

    @field_validator("validation")
    @classmethod
    def _within_limits(cls, grid: Validation) -> Validation:
        if (cells := len(grid.p) * len(grid.lam)) > MAX_VALIDATION_CELLS:
            raise ValueError(f"{cells:,} cells exceed {MAX_VALIDATION_CELLS:,}. Use fewer values")
        if grid.replicates == 1:
            raise ValueError("an SD needs at least 2 replicates. Add some")
        return grid

    @field_validator("n")
    @classmethod
    def _enough_rows(cls, n: Any, info: ValidationInfo) -> Any:
        grids = [info.data[key] for key in ("calibration", "validation") if key in info.data]
        check_sample_size(max((max(grid.p) for grid in grids), default=1), n)
        return n


def run(parameters: Parameters, context: Context) -> Output:
    design = {key: getattr(parameters, key) for key in ("n", "distribution", "standard")}
    # Left unsaid by default, so that the calibration is the same stage as the recovery study's.
    design |= {"sample": "own"} if parameters.sample == "own" else {}
    shown_p = min(parameters.calibration.p, key=lambda p: abs(p - parameters.validation.p[0]))
    one_each = parameters.calibration.model_copy(update={"p": (shown_p,), "replicates": 1})
    grids: dict[str, Calibration | Validation] = {
        "calibration": parameters.calibration,
        "single draws": one_each,
        "validation": parameters.validation,
    }
    calibrating, drawing_once, validating = (
        context.plan(
            name,
            draw_distances,
            grid={"p": grid.p, "lambda": grid.lam},
            replicates=grid.replicates,
            fixed=design,
            raw=name == "validation",
        )
        for name, grid in grids.items()
    )

    means = calibrating.run().outcome("distance").rename(columns={"mean": "mean_distance"})
    calibration = means[["p", "lambda", "mean_distance", "mcse", "replicates"]]
    calibrated = report.Calibration.of(
        calibration,
        [parameters.surface, *parameters.rivals],
        rng=context.rng,
        n=parameters.n,
        standard=parameters.standard,
        sample=parameters.sample,
    )
    surface, fit = calibrated.surface, calibrated.fit
    fresh = validating.run(
        derive=calibrated.conformities, bins={"r": report.FINE_EDGES}, precise=["r"]
    )
    validated = calibrated.validation_tables(fresh.outcome, fresh.histograms["count"])
    draws = drawing_once.run().outcome("distance")
    columns: dict[str, Any] = {
        "validation": validated.pop("validation"),
        "surface": calibrated.parameter_table(),
        **validated,
        "calibration": calibration.assign(fitted=fit.fitted, residual=fit.residuals),
        "single_draws": draws[["p", "lambda"]].assign(
            distance=draws["mean"], **calibrated.exact_distances(shown_p, draws["lambda"])
        ),
        "surface_mesh": calibrated.mesh(parameters.calibration.p, parameters.calibration.lam),
        "trace": pd.DataFrame(fit.trace).rename(columns={"best": "rss"}),
    }
    if points := parameters.evaluate:
        columns["evaluations"] = calibrated.at([at.d for at in points], [at.p for at in points])
    tables = {stem: pd.DataFrame(table) for stem, table in columns.items()}
    validation = tables["validation"]
    summary = _summary(validation, surface, fit)
    summary |= report.distance_summary(calibration, tables["single_draws"])
    return Output(
        tables=tables,
        summary=summary,
        findings=_findings(validation, surface, fit, summary),
        warnings=[*fit.warnings, *_extrapolation(parameters, surface)],
        captions={stem: text for stem, text in CAPTIONS.items() if stem in tables},
        methods=_methods(parameters, surface, context.seed),
        label="Simulated data",
        files={"surface.json": surface.to_json()},
    )


def _summary(validation: pd.DataFrame, surface: Surface, fit: Fit) -> dict[str, Any]:
    """The validation's figures are for its first p."""
    rows = validation[validation["p"] == validation["p"].iloc[0]].sort_values("lambda")
    return {
        **{f"parameter_{name}": value for name, value in fit.parameters.items()},
        "rss": fit.rss,
        "r_squared": fit.r_squared,
        "search_evaluations": fit.evaluations,
        **report.validation_summary({name: rows[name].to_numpy() for name in rows}),
        "extrapolated": not all(map(surface.covers, validation["p"])),
    }


def _findings(
    validation: pd.DataFrame, surface: Surface, fit: Fit, summary: dict[str, Any]
) -> list[str]:
    worst = validation.iloc[validation["bias"].abs().argmax()]
    bias = (
        f"The largest bias is {worst['bias']:+.3f}, at λ = {worst['lambda']:g} and "
        f"p = {worst['p']:g}."
    )
    if (start := summary["small_bias_from"]) is not None:
        p = validation["p"].iloc[0]
        bias += f" At p = {p} it is within {SMALL_BIAS} from λ = {start:g} up."
    return [
        f"The fitted surface is r = {surface.formula}, with {surface.estimates_text} "
        f"(R² = {fit.r_squared:.4f} on {fit.n:,} points).",
        f"At λ = {summary['middle_lambda']:g} and p = {validation['p'].iloc[0]}, fresh samples "
        f"have a mean r of {summary['middle_mean']:.3f} and an SD of {summary['middle_sd']:.4f}.",
        bias,
    ]


def _extrapolation(parameters: Parameters, surface: Surface) -> list[str]:
    asked = sorted({*parameters.validation.p, *(point.p for point in parameters.evaluate)})
    if not (outside := [p for p in asked if not surface.covers(p)]):
        return []
    low, high = surface.p_range
    return [
        f"p = {listed(outside)} is outside the calibrated range, {low} to {high}, so the surface "
        "is extrapolated there. Add such values to calibration.p."
    ]


def _count(replicates: Any) -> str:
    if isinstance(replicates, int):
        return f"{replicates:,} draws"
    return f"draws enough for a Monte Carlo error of {replicates.mcse:g}"


def _methods(parameters: Parameters, surface: Surface, seed: int) -> str:
    fitted, tested = parameters.calibration, parameters.validation
    e = "drawn like x" if parameters.standard == "drawn" else "the population's centre"
    s = (
        "the population's known covariance"
        if parameters.n == "known"
        else f"the covariance of a fresh sample of {parameters.n}"
        + (" that includes x" if parameters.sample == "own" else " apart from x")
    )
    return (
        "After Zhang, Gu & Li (2016, doi:10.3724/SP.J.1006.2016.00141), an individual x with p "
        f"independent {parameters.distribution} traits was mixed with a standard e, {e}, as "
        f"y = (1 - λ)x + λe. d is the squared Mahalanobis distance from y to e under {s}. It was "
        f"averaged over {_count(fitted.replicates)} at each of {len(fitted.lam)} values of λ and "
        f"p = {listed(fitted.p)}. The surface r = {surface.formula} was fitted to these means by "
        "contraction-expansion with Marquardt steps and no starting values; its standard errors "
        f"are sandwich estimates. It was validated, clipped to [0, 1], on "
        f"{_count(tested.replicates)} at each of {len(tested.lam)} values of λ and "
        f"p = {listed(tested.p)}. Every cell has its own random stream (seed {seed}). The "
        "paper's equation (5) is missing from our copy. Its text takes x from the sample behind "
        "the covariance, and gives neither that sample's size nor how e was drawn. The default "
        "surface and design, with x apart from the sample, are our reconstruction, chosen with the "
        "published figures in view."
    )


def figures(result: Result) -> Iterator[Plot]:
    tables, config = result.tables, result.config
    validation, calibration = tables["validation"], tables["calibration"]
    law = "Exact law" if config["distribution"] == "normal" else "Exact law for normal traits"
    p, shown_p = validation["p"].iloc[0], tables["single_draws"]["p"].iloc[0]
    yield Plot(
        "surface",
        "(a) The fitted surface, with a black line at each calibrated p, and the calibration's "
        "points (the paper's Fig. 2). (b) The residuals. Their scatter changes with λ, hence the "
        "sandwich standard errors.",
        DRAW + "surface",
        calibration,
        tables["surface_mesh"],
    )
    yield Plot(
        "distance",
        f"Conformity against distance (the paper's Fig. 1). (a) One draw at each λ, for p = "
        f"{shown_p}. (b) The means that the surface is fitted to, for the same p. (c) Those means "
        "for several p, with the fitted surface as lines.",
        DRAW + "distance",
        tables["single_draws"],
        calibration,
        tables["surface_mesh"],
        law=law,
    )
    tested = validation[validation["p"] == p]
    yield Plot(
        "histograms",
        f"Conformities of fresh samples at p = {p} (the paper's Figs 3 to 5), against the counts "
        "expected from the exact law of the distance. Values below 0 are clipped into the first "
        "bar.",
        DRAW + "histograms",
        tables["histograms"],
        tested.iloc[
            list(dict.fromkeys((tested["lambda"] - lam).abs().argmin() for lam in HISTOGRAMS))
        ],
        law=law,
    )
    yield Plot(
        "bias_sd",
        "(a) Bias and (b) SD of the conformity against the true λ. Bars are two standard errors, "
        "calibration noise included, so neighbouring points share part of their error.",
        DRAW + "bias_and_sd",
        validation,
        law=law,
    )
    yield Plot(
        "search",
        "(a) The best residual sum of squares after each step of the contraction-expansion "
        f"search, which had no starting values. (b) Each surface's bias in validation at p = {p}.",
        DRAW + "search",
        tables["trace"],
        tables["rival_bias"][tables["rival_bias"]["p"] == p],
    )


def comparison(result: Result) -> Iterator[Plot]:
    return across_runs(result.tables["validation"], result.tables["surface"], result.varied)
