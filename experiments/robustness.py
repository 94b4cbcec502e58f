"""Test what the conformity paper claims in words, and our own scoring.

It strains the paper's surface with other units, correlations, sample sizes and distributions,
tries every reading of the paper against its three published numbers, and compares the surface
with the default scoring for bias and coverage.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import pandas as pd
from pydantic import Field, model_validator

from simlab.conformity import Surface, trials
from simlab.conformity.calibration import SMALL_BIAS, SURFACES, Distribution
from simlab.engine import Context, Output, Result, Settings
from simlab.figures import Plot

P, LAMBDA = 20, 0.5
DRAW = "simlab.figures.plots.robustness:"

READINGS: dict[str, dict[str, Any]] = {
    "e drawn, normal, n = 200": {},
    "e drawn, normal, n = 100": {"n": 100},
    "e drawn, normal, S known": {"n": "known"},
    "e drawn, uniform, S known": {"n": "known", "distribution": "uniform"},
    "e at the centre, normal, S known": {"n": "known", "standard": "centre"},
    "e drawn, normal, x among n = 200": {"sample": "own"},
    "e drawn, normal, x among n = 100": {"sample": "own", "n": 100},
}
OURS = next(iter(READINGS))
SERIES: dict[str, dict[str, Any]] = {
    "Mahalanobis": {},
    "Euclidean": {"metric": "euclidean"},
    "Mahalanobis, e uncorrelated": {"standard": "uncorrelated"},
}
# Each factor is an option of `simulate_distances`: its levels, and the series that it is tried on.
STRAINS: dict[str, tuple[tuple[Any, ...], list[str]]] = {
    "spread": ((1, 2, 10, 1e9), list(SERIES)[:2]),
    "correlation": ((0, 0.3, 0.6, 0.9, 0.99), list(SERIES)),
    "n": ((25, 40, 100, 200, 1000), list(SERIES)[:1]),
    "distribution": (("normal", "uniform", "skewed", "heavy-tailed"), list(SERIES)[:1]),
}
DRAWS = (1, 3, 10, 30, 100)
CASES = {"centre": "Standard at the centre", "far": "Standard far out", "pair": "Pair in the table"}


class Design(Settings):
    p: int = Field(ge=1, le=1000, description="Traits.")
    n: int = Field(le=10_000, description="Rows, or groups if there are replicates.")
    replicates: int = Field(default=1, ge=1, le=100, description="Rows in each group.")
    missing: float = Field(
        default=0, ge=0, le=0.3, description="The share of cells that are blank."
    )
    distribution: Distribution = Field(
        default="normal", description="How the traits are distributed."
    )
    tables: int = Field(
        default=200, ge=2, description="Tables to simulate for each kind of standard."
    )

    @model_validator(mode="after")
    def _enough_rows(self) -> Design:
        if self.n < self.p + 4:
            raise ValueError(f"{self.p} traits need an n of {self.p + 4} or more. Raise it")
        return self

    @property
    def name(self) -> str:
        name = f"p = {self.p}, n = {self.n}"
        if self.replicates > 1:
            name += f" × {self.replicates}"
        if self.missing:
            name += f", {self.missing:.0%} missing"
        if self.distribution != "normal":
            name += f", {self.distribution}"
        return name


class Point(Settings):
    d: float = Field(default=1.0, ge=0, description="A squared Mahalanobis distance.")
    p: int = Field(default=P, ge=1, description="Its number of traits.")


class Parameters(Settings):
    point: Point = Field(Point(), description="Where to report each reading's surface.")
    replicates: int = Field(1000, ge=100, description="Fresh samples for each strain.")
    designs: list[Design] = Field(
        [Design(p=5, n=33), Design(p=5, n=33, missing=0.1)],
        min_length=1,
        description="The tables on which the surface and the default scoring are compared.",
    )


def run(parameters: Parameters, context: Context) -> Output:
    point = parameters.point
    averaged: dict[str, Any] = {str(k): {"draws": k} for k in DRAWS} | {"exact": {"draws": None}}
    designs = READINGS | averaged | {"Euclidean": SERIES["Euclidean"]}
    fixed = {"designs": designs, "cell": (P, LAMBDA), "point": (point.d, point.p)}
    reruns = context.map("calibrations", trials.paper_trial, list(designs), fixed=fixed)
    fits = dict(zip(designs, reruns, strict=True))
    surface, euclidean = _surface(fits[OURS]), _surface(fits["Euclidean"])

    strains = pd.concat(_strains(parameters, context, surface, euclidean))
    scoring = pd.concat(_scoring(design, context, surface) for design in parameters.designs)
    draws = _figures_table("draws", averaged, fits)
    summary = _summary(strains, draws, scoring)
    return Output(
        tables={
            "strains": strains,
            "scoring": scoring,
            "readings": _figures_table("reading", READINGS, fits),
            "draws": draws,
        },
        summary=summary,
        findings=_findings(summary),
        captions={
            "strains": f"The conformity at λ = {LAMBDA} and p = {P}, by a surface calibrated on "
            "independent normal traits of equal SD with n = 200, when one of these changes. "
            "spread is the largest SD over the smallest.",
            "scoring": f"Bias, and coverage of the 95% interval, at λ = {LAMBDA}.",
            "readings": f"Each reading's mean and SD of r at λ = {LAMBDA} and p = {P}, and its r "
            f"at d = {point.d:g} and p = {point.p}. Errors include the calibration's noise.",
            "draws": "The same three figures, by the number of draws averaged in each cell of the "
            "calibration. `exact` fits the exact law's means.",
        },
        methods=(
            "Each surface was fitted to the paper's grid of 707 cells, and its three figures come "
            f"from 5,000 fresh samples. Each strain had {parameters.replicates:,} fresh samples; "
            "the Euclidean distance had a surface of its own. Skewed traits are exponential, and "
            "heavy-tailed ones Student's t on 5 degrees of freedom. To compare the scorings, "
            "traits had correlations of 0.5 and SDs from 1 to 10; a far standard lay 5 SDs out on "
            "each independent component; replicates differed by 15% of the SD between groups; and "
            f"cells were missing completely at random. The seed was {context.seed}."
        ),
        label="Simulated data",
    )


def _surface(fitted: dict[str, Any]) -> Surface:
    values = dict(zip("abc", fitted["parameters"].tolist(), strict=True))
    return Surface(SURFACES["power"], values, (3, 30))


def _figures_table(key: str, names: Iterable[str], fits: dict[str, Any]) -> pd.DataFrame:
    columns = "mean", "mean_se", "sd", "sd_se", "r_at_point", "r_at_point_se", "r_squared"
    return pd.DataFrame(
        [{key: name} | {c: float(fits[name][c]) for c in columns} for name in names]
    )


def _conformities(surface: Surface, cell: object, draws: dict[str, Any]) -> dict[str, Any]:
    return {"r": surface.conformity(draws["distance"], P)}


def _strains(
    parameters: Parameters, context: Context, surface: Surface, euclidean: Surface
) -> Iterator[pd.DataFrame]:
    for factor, (levels, names) in STRAINS.items():
        for name in names:
            scorer = euclidean if name == "Euclidean" else surface
            rows = context.simulate(
                f"{factor}, {name}",
                trials.draw_distances,
                grid={factor: levels},
                replicates=parameters.replicates,
                fixed={"p": P, "lam": LAMBDA, **SERIES[name]},
                derive=partial(_conformities, scorer),
            ).outcome("r")
            shown = [level if isinstance(level, str) else f"{level:g}" for level in levels]
            yield pd.DataFrame({"factor": factor, "level": shown, "distance": name}).assign(
                mean=rows["mean"], mcse=rows["mcse"], sd=rows["sd"], bias=rows["mean"] - LAMBDA
            )


def _scoring(design: Design, context: Context, surface: Surface) -> pd.DataFrame:
    simulation = context.simulate(
        design.name,
        trials.scoring_trial,
        grid={"case": list(CASES)},
        replicates=design.tables,
        fixed=design.model_dump(exclude={"tables"}) | {"lam": LAMBDA, "surface": surface},
        vectorised=False,
    )
    parts = []
    for method in ("default", "surface"):
        bias, coverage = (simulation.outcome(f"{method} {name}") for name in ("bias", "coverage"))
        parts.append(
            pd.DataFrame({"design": design.name, "case": bias["case"].map(CASES)}).assign(
                scoring=method,
                bias=bias["mean"],
                bias_mcse=bias["mcse"],
                coverage=coverage["mean"],
                coverage_mcse=coverage["mcse"],
                tables=bias["replicates"] - bias["failures"],
            )
        )
    return pd.concat(parts).sort_index(kind="stable")


def _summary(strains: pd.DataFrame, draws: pd.DataFrame, scoring: pd.DataFrame) -> dict[str, Any]:
    def largest(factor: str, series: str = "Mahalanobis", level: str = "") -> float:
        rows = strains[(strains["factor"] == factor) & (strains["distance"] == series)]
        return float(max(rows.loc[rows["level"].str.fullmatch(level or ".*"), "bias"], key=abs))

    means = draws.set_index("draws")["mean"]
    biases = {
        "spread": largest("spread"),
        "euclidean_plain": largest("spread", "Euclidean", "1"),
        "euclidean_spread": largest("spread", "Euclidean"),
        "euclidean_correlation": largest("correlation", "Euclidean"),
        "correlation": largest("correlation"),
        "uncorrelated_standard": largest("correlation", "Mahalanobis, e uncorrelated"),
        "sample_size": largest("n"),
        "uniform": largest("distribution", level="uniform"),
        "other_distributions": largest("distribution", level="skewed|heavy-tailed"),
        "thirty_draws": means["30"] - means["exact"],
        "one_draw": means["1"] - means["exact"],
    }
    summary: dict[str, Any] = {}
    for method, rows in scoring.groupby("scoring"):
        biases[f"{method}_scoring"] = max(rows["bias"], key=abs)
        summary[f"{method}_lowest_coverage"] = rows["coverage"].min()
        summary[f"{method}_highest_coverage"] = rows["coverage"].max()
    for name, bias in biases.items():
        small = bool(abs(bias) <= SMALL_BIAS)
        summary |= {
            f"{name}_bias": bias,
            f"{name}_is_harmless": small,
            f"{name}_distorts": not small,
        }
    return summary


def _findings(summary: dict[str, Any]) -> list[str]:
    bias = {key.removesuffix("_bias"): f"{v:+.3f}" for key, v in summary.items() if "_bias" in key}
    return [
        f"Units: the largest bias is {bias['spread']} by the Mahalanobis distance. By the "
        f"Euclidean it is {bias['euclidean_plain']} at equal SDs, and reaches "
        f"{bias['euclidean_spread']} at unequal ones.",
        f"Correlation: the largest bias is {bias['correlation']} when the standard shares it, and "
        f"{bias['uncorrelated_standard']} when the standard's traits are uncorrelated.",
        f"Sample size, which the surface ignores, gives a bias of up to {bias['sample_size']}. "
        f"Uniform traits give {bias['uniform']}, and skewed or heavy-tailed ones up to "
        f"{bias['other_distributions']}.",
        *(
            f"On tables like a user's, {name} has a bias of up to {bias[method + '_scoring']}, and "
            f"its 95% interval covers {summary[method + '_lowest_coverage']:.0%} to "
            f"{summary[method + '_highest_coverage']:.0%}."
            for method, name in (("surface", "the surface"), ("default", "the default scoring"))
        ),
    ]


def figures(result: Result) -> Iterator[Plot]:
    yield Plot(
        "strains",
        f"The mean conformity ± one SD, at a true λ of {LAMBDA} (grey line) and p = {P}. In (a) to "
        "(d) the data depart from the calibration in one respect; in (e) the calibration changes.",
        DRAW + "strains",
        result.tables["strains"],
        result.tables["draws"],
        truth=LAMBDA,
    )
    yield Plot(
        "scoring",
        f"(a) Bias and (b) coverage of the 95% interval at λ = {LAMBDA}, for the default scoring "
        "(filled) and the paper's surface (open). Bars are two Monte Carlo standard errors.",
        DRAW + "scoring",
        result.tables["scoring"],
    )
