"""Rank items by projection pursuit and its rivals, with rank ranges.

FILE has a row for each item and a column for each indicator. More is better, unless a column is
named with --cost; if indicators oppose each other and none is, the run asks. TOPSIS, grey
relational analysis, principal component scores and conformity to the ideal rank the same table.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from simlab import evaluation
from simlab.arrays import Floats
from simlab.conformity.scoring import fit_groups
from simlab.engine import Context, Output, Result, TableInput
from simlab.errors import InputError, listed
from simlab.evaluation import report
from simlab.evaluation.pursuit import RADIUS_RULES, Assessment, Radius, Ties, check_size
from simlab.evaluation.scaling import shorten_tails, varying
from simlab.figures import Plot
from simlab.tables.shapes.blocks import read_blocks
from simlab.tables.shapes.indicators import Items, Missing, read_items

METHODS = {
    "pursuit": "Projection pursuit",
    "other_radius": "Other radius",
    "topsis": "TOPSIS",
    "grey": "Grey relational",
    "pca": "PCA",
    "conformity": "Conformity",
}
SEARCH_OPTIONS = {
    "radius",
    "signed",
    "ties",
    "classes",
    "starts",
    "effort",
    "near_best",
    "refits",
    "shuffles",
}


class Parameters(TableInput):
    cost: list[str] = Field(
        [], description="An indicator where less is better, or none if more is better for all."
    )
    indicators: list[str] = Field([], description="A column to rank on. Default: all numbers.")
    exclude: list[str] = Field([], description="A column of numbers that is not an indicator.")
    group: str | None = Field(None, description="The column that ties a variety's plots together.")
    block: list[str] = Field(
        [],
        description="With a group, a column of sites, years or blocks whose effects are removed, "
        "or none. By default, the columns of labels that cross the groups.",
    )
    missing: Missing = Field(
        "stop", description="At an empty cell: stop, drop the item, or use the column's median."
    )
    radius: Radius = Field(
        "sd",
        description="The density's window: a tenth of the scores' SD, or a fifth of their range.",
    )
    signed: bool = Field(False, description="Allow negative weights in the direction.")
    ties: Ties = Field(
        "auto",
        description="Whether the ties of yes/no and scored indicators count as tight groups "
        "(exact) or not (smooth). Auto smooths them only if they would decide the ranking.",
    )
    tails: Literal["auto", "exact"] = Field(
        "auto",
        description="Auto makes an indicator's tails logarithmic if a few extreme items would "
        "squeeze the rest into a tenth of its scale. Exact keeps every value.",
    )
    classes: PositiveInt | Literal["auto"] = Field(
        "auto", description="How many classes; auto takes the best separated of 2 to 7."
    )
    starts: int = Field(10, ge=2, le=1000, description="Independent searches for the direction.")
    effort: float = Field(
        1.0, ge=0.1, le=100, description="Multiplies each start's and refit's length."
    )
    near_best: float = Field(
        0.05, ge=0, le=0.5, description="How far below the best index a near-best direction may be."
    )
    refits: int = Field(200, ge=0, le=20_000, description="The most leave-one-out fits.")
    shuffles: int = Field(
        99, ge=19, le=99_999, description="Shuffled tables in the test for noise."
    )
    weights: Literal["equal", "entropy"] = Field(
        "equal", description="Weights for TOPSIS, grey relational analysis and PCA."
    )
    weight: dict[str, NonNegativeFloat] = Field(
        {}, description="Your own weight for those methods. Give one for every indicator."
    )
    topsis_scaling: Literal["min-max", "vector"] = Field(
        "min-max", description="How TOPSIS scales the columns; vector divides by their length."
    )
    resolution: float = Field(0.5, gt=0, le=1, description="Grey relational analysis's ρ.")
    components: int = Field(1, ge=1, description="Principal components in the PCA score.")

    @model_validator(mode="after")
    def _one_weighting(self) -> Self:
        if self.weight and self.weights == "entropy":
            raise ValueError("Give your own weights or ask for entropy weights, not both.")
        return self


def run(parameters: Parameters, context: Context) -> Output:
    with context.progress("reading"):
        items, averaged = _read(parameters, context)
        sides = _opposed(parameters, items)
        values, shortened = _shortened(parameters, items)
    with context.progress("the other methods"):
        rivals = evaluation.compare(
            pd.DataFrame(values, columns=items.names),
            cost=items.is_cost,
            weights=items.weights or parameters.weights,
            scaling=parameters.topsis_scaling,
            resolution=parameters.resolution,
            components=parameters.components,
        )
    assessed = evaluation.assess(
        values,
        cost=items.is_cost,
        **parameters.model_dump(include=SEARCH_OPTIONS),
        rng=context.rng("near-best"),
        mapper=context.map,
    )
    fit, ranges, test = assessed.fit, assessed.ranges, assessed.test
    columns = report.ranking_tables(assessed, rivals, items.ids, items.names, items.is_cost)
    tables = {stem: pd.DataFrame(own) for stem, own in columns.items()}
    if averaged:
        tables["means"] = pd.DataFrame(
            {"id": items.ids} | dict(zip(items.names, items.values.T, strict=True))
        )
    agreement = tables["correlations"].set_index("method")["pursuit"].drop("pursuit")
    others = ", ".join(f"{METHODS[name]} {rho:.2f}" for name, rho in agreement.dropna().items())
    first_by_topsis = listed(tables["methods"].query("topsis_rank == 1")["id"])
    withheld = (
        [f"Conformity to the ideal is left out. {rivals.withheld}"] if rivals.withheld else []
    )
    return Output(
        tables=tables,
        summary={
            "items": len(items.ids),
            "indicators": len(items.names),
            "index": fit.index,
            "ties_smoothed": fit.smooth,
            "classes": int(assessed.classes.max()),
            "starts": parameters.starts,
            "starts_agreed": fit.starts_agreed,
            "median_rank_range": float(np.median(ranges.high - ranges.low)),
            "structured": test.structured,
            "p_value": test.p_value,
            **{f"{name}_correlation": rho for name, rho in agreement.items()},
        },
        findings=[
            *averaged,
            report.directions(items.names, items.is_cost),
            *(f"{sentence} --tails exact keeps the values." for sentence in shortened),
            *report.ranking_findings(assessed, items.ids, items.names),
            *([f"First by TOPSIS: {first_by_topsis}."] if sides else []),
            f"Rank correlation with projection pursuit: {others}.",
        ],
        warnings=[
            *report.ranking_cautions(assessed, items.names, sides),
            *withheld,
            *items.warnings,
        ],
        captions={
            "ranking": "Scores, ranks and classes. rank_low and rank_high are the best and worst "
            "rank over near-best directions and leave-one-out fits.",
            "weights": "Indicators in order of influence. rival_weight is for the other methods.",
            "methods": "Each item's rank by every method.",
            "correlations": "Spearman rank correlations between the methods.",
            "starts": "Where each independent search ended.",
        },
        methods=" ".join([*averaged, *shortened, _methods(parameters, items, assessed)]),
    )


def figures(result: Result) -> Iterator[Plot]:
    tables, module = result.tables, "simlab.figures.plots.evaluation"
    other = "range/5" if result.config["radius"] == "sd" else "SD/10"
    names = METHODS | {"other_radius": f"Pursuit, R = {other}"}
    yield Plot(
        "scores",
        "Projection scores by class, and the leading items' ranges of ranks over near-best "
        "directions and leave-one-out fits.",
        f"{module}:scores_and_ranks",
        tables["ranking"],
    )
    yield Plot(
        "weights",
        "The indicators' weights in the best direction, in order of influence.",
        f"{module}:indicator_weights",
        tables["weights"],
    )
    yield Plot(
        "methods",
        "The leading items' ranks by projection pursuit, by its other radius rule and by the other "
        "methods.",
        f"{module}:method_comparison",
        tables["methods"],
        names,
    )
    yield Plot(
        "correlations",
        "Rank correlations between the methods.",
        f"{module}:rank_correlations",
        tables["correlations"],
        names,
    )
    yield Plot(
        "shuffles",
        "The index of the real table and of tables with shuffled columns, after the same brief "
        f"search (p = {result.summary['p_value']:.2g}).",
        f"{module}:shuffle_test",
        tables["shuffles"],
    )


def _read(parameters: Parameters, context: Context) -> tuple[Items, list[str]]:
    """The items, and a sentence on how they were averaged if they are groups."""
    table = context.read(parameters)
    groups = table.groups(parameters.group) if parameters.group else None
    others = [table.find(name) for name in (parameters.group, *parameters.exclude) if name]
    chosen = list(map(table.find, parameters.indicators))
    blocks, doubts = read_blocks(
        table, groups, named=parameters.block, taken=[*others, *chosen], traits=chosen
    )

    def average(values: Floats, names: Sequence[str]) -> tuple[list[str], Floats]:
        fitted = fit_groups(values, groups or [], blocks, names)
        return fitted.labels, fitted.means

    items = read_items(
        table,
        indicators=parameters.indicators,
        exclude=[*others, *blocks],
        cost=parameters.cost,
        weights=parameters.weight,
        missing=parameters.missing,
        average=average if groups else None,
    )
    items.warnings.extend(doubts)
    if (count := len(items.ids)) < 3:
        raise InputError(f"{table.path}: ranking needs 3 or more complete items, not {count}.")
    if len(varied := np.array(items.names)[varying(items.values)]) < 2:
        raise InputError(
            f"{table.path}: ranking combines 2 or more columns of numbers that vary between the "
            f"items. Those that do: {listed(varied) or 'none'}."
        )
    if parameters.classes != "auto" and parameters.classes > count:
        raise context.fault("classes", f"there are only {count} items. Ask for fewer.")
    check_size(items.values)
    removed = f", less the effects of {listed(blocks)}" if blocks else ""
    return items, [f"Each {parameters.group} is ranked on its means{removed}."] if groups else []


def _opposed(parameters: Parameters, items: Items) -> list[list[str]]:
    """The two sides of indicators that oppose each other. With no direction given, it asks."""
    columns = evaluation.opposed(items.values, cost=items.is_cost)
    sides = [[items.names[j] for j in side] for side in columns]
    if sides and "cost" not in parameters.model_fields_set:
        raise InputError(
            f"{parameters.data}: which indicators are costs? {report.opposition(sides)} Taking "
            "more as better for all could put the worst item first. Name each indicator where "
            "less is better with --cost NAME, or give --cost none if there is none."
        )
    return sides


def _shortened(parameters: Parameters, items: Items) -> tuple[Floats, list[str]]:
    """The values to rank, and a sentence if they are not the file's."""
    values, long = shorten_tails(items.values)
    if parameters.tails == "exact" or not long.any():
        return items.values, []
    farthest = np.abs(items.values - np.median(items.values, axis=0)).argmax(axis=0)
    named = listed(f"{items.names[j]} ({items.ids[farthest[j]]})" for j in np.flatnonzero(long))
    return values, [
        f"Extreme items would flatten the scale of {named}, so the tails were made logarithmic, "
        "by asinh around the median in half interquartile ranges."
    ]


def _methods(parameters: Parameters, items: Items, assessed: Assessment) -> str:
    fit, ranges = assessed.fit, assessed.ranges
    weights = "given" if parameters.weight else parameters.weights
    margin = 100 * (1 - ranges.floor / fit.index)
    ties = "Ties in coarse indicators were smoothed over the step between their values. "
    return (
        f"{report.directions(items.names, items.is_cost)} "
        "Indicators were scaled to [0, 1], with costs reversed. The unit direction that maximises "
        f"Q = Sz·Dz was sought from {parameters.starts} starts, with "
        f"{'signed' if fit.signed else 'non-negative'} weights and a radius of "
        f"{RADIUS_RULES[fit.radius]} of the scores. {ties if fit.smooth else ''}"
        "Classes are Fisher's optimal grouping of the scores. "
        f"Rank ranges cover {len(ranges.left_out)} leave-one-out fits and "
        f"{ranges.directions} directions with Q within {margin:.2g}% of the best. Q was tested "
        f"against {parameters.shuffles} tables with independently shuffled columns, each searched "
        f"as long as the real one. TOPSIS ({parameters.topsis_scaling} scaling), grey relational "
        f"analysis (ρ = {parameters.resolution:g}) and PCA ({parameters.components} of the "
        f"components) used {weights} weights. Conformity (Zhang, Gu & Li 2016) is to the best "
        "value of every indicator."
    )
