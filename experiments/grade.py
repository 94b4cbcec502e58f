"""Grade cases against a standard by projection pursuit.

FILE has a row for each case and a column for each of the standard's indicators. The standard has
a row for each grade, in order: a column `grade`, then for each indicator either two columns,
NAME_low and NAME_high, or one column NAME of intervals such as <46.7, 46.7-136.7 and >=283.3.
It may also have a row for each indicator, or for each indicator and grade. Each case gets a
composite grade, and the class of its worst indicator, which a pass-or-fail standard uses.
"""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from simlab import evaluation
from simlab.arrays import Booleans
from simlab.engine import Context, DataFile, Output, Result, TableInput
from simlab.errors import InputError, listed
from simlab.evaluation import Standard, report
from simlab.figures import Plot
from simlab.tables import Table
from simlab.tables.shapes.indicators import Missing, Rows, read_rows
from simlab.tables.shapes.standards import read_standard

# Names of grades that say which end of a standard is the bad one.
BAD = re.compile(
    r"(very )?(poor|bad|worst|fail|unsuit|unfit|defici|inadequate|insuffic"
    r"|[很较极]?[差缺]|劣|плох)",
    re.I,
)
GOOD = re.compile(
    r"(very )?(excellent|good|best|adequate|suffic|optim|优|良|丰富|отлич|хорош)", re.I
)


class Parameters(TableInput):
    standard: DataFile = Field(description="The file with each grade's interval of each indicator.")
    standard_sheet: str | None = Field(None, description="The standard's sheet in a workbook.")
    missing: Missing = Field(
        "stop", description="At an empty cell: stop, drop the case, or use the column's median."
    )
    worst: Literal["auto", "first", "last"] = Field(
        "auto",
        description="Which of the standard's grades is the worst. Auto is the last, unless their "
        "names run from poor to good.",
    )
    samples: int = Field(5, ge=1, le=200, description="Samples from each grade in one draw.")
    draws: int = Field(
        1000, ge=100, le=10_000, description="Regenerated draws behind the interval."
    )
    single_draw: bool = Field(
        False, description="Grade with the model of one random draw, as the lecture does."
    )
    level: float = Field(0.95, ge=0.5, lt=1, description="The share of draws within the interval.")


def run(parameters: Parameters, context: Context) -> Output:
    table = context.read(parameters)
    intervals = read_standard(
        context.read(parameters, parameters.standard, sheet=parameters.standard_sheet), table
    )
    try:
        standard = Standard.from_intervals(**vars(intervals))
    except InputError as error:
        raise InputError(f"{parameters.standard}: {error}") from None
    cases = read_rows(table, standard.indicators, parameters.missing)
    worst, advice = _worst_end(parameters, standard)
    # Numbered classes run from best to worst by custom. Low, Medium and High may run either way.
    doubts = [] if re.search(r"\b[AI]\b|[\dⅠ一]", standard.grades[0]) else advice
    undecided = _undecided(table, cases, standard, worst)
    # A limit beyond the standard does not show that the value is.
    inside = cases.values.clip(standard.edges.min(axis=0), standard.edges.max(axis=0))
    with context.progress("grading"):
        graded = evaluation.grade(
            np.where(undecided, inside, cases.values),
            standard,
            worst=worst,
            measured=cases.measured,
            censored=undecided,
            samples=parameters.samples,
            draws=parameters.draws,
            single_draw=parameters.single_draw,
            level=parameters.level,
            rng=context.rng("samples"),
        )
    ids, warnings = cases.ids, cases.warnings
    if len(unsure := np.flatnonzero(undecided[np.arange(len(ids)), graded.worst_indicators])):
        named = (f"{ids[i]} ({standard.indicators[graded.worst_indicators[i]]})" for i in unsure)
        warnings.append(
            f"A coarse detection limit sets the worst class of {listed(named)}. No better class "
            "is shown, but the true one may be better."
        )
    columns = report.grading_tables(graded, ids)
    tables = {stem: pd.DataFrame(own) for stem, own in columns.items()}
    names, grades = standard.indicators, tables["grades"]
    if not table.id_column() or len(set(ids)) < len(ids):
        # Visits to a site are told apart by several columns, such as the site and the date.
        labels = [name for name in table.labels() if name not in (*grades, table.id_column())]
        for place, name in enumerate(labels, start=1):
            grades.insert(place, name, np.array(table.text(name, used=True))[cases.kept])
    model, top = graded.model, len(standard.grades)
    per_draw = top * parameters.samples + top - 1
    return Output(
        tables=tables,
        summary={
            "cases": len(grades),
            "outside_standard": int(grades["outside_standard"].sum()),
            "grades": top,
            "samples_per_draw": per_draw,
            "c1": float(model.c1),
            "c2": float(model.c2),
        },
        findings=[
            *report.grading_findings(graded),
            *([] if doubts else advice),
            f"grade = {top} / (1 + exp({model.c1:.4f} {'-' if model.c2 < 0 else '+'} "
            f"{abs(model.c2):.4f} z)), where z weighs the z-scores by "
            + listed([f"{name} {a:.4f}" for name, a in zip(names, model.direction, strict=True)])
            + ". It meets the boundaries only roughly, so read the class, not the rounded grade.",
            f"A typical {100 * parameters.level:g}% interval is "
            f"{np.median(graded.high - graded.low):.2f} grades wide.",
        ],
        warnings=[*doubts, *report.grading_cautions(graded, ids), *warnings],
        captions={
            "grades": "Each case's composite grade, with its interval, and the class in which its "
            "projection lies. worst_class is that of its worst measured indicator.",
            "indicator_classes": "Each measured value's own class.",
            "model": "The direction and the curve, and their spread over regenerated draws.",
            "standard": "The standard as used, with open ends filled in.",
        },
        methods=_methods(parameters, per_draw),
    )


def figures(result: Result) -> Iterator[Plot]:
    caption = (
        "Grade against projection: the fitted logistic, its range over regenerated samples, the "
        "standard's own steps, and the cases. Cases off the scale are drawn at its ends."
    )
    if "worst_class" in result.tables["grades"]:
        caption += " Below, each case is drawn at the class of its worst indicator."
    yield Plot(
        "grade_curve",
        caption,
        "simlab.figures.plots.evaluation:grade_curve",
        result.tables["curve"],
        result.tables["classes"],
        result.tables["grades"],
        result.config["level"],
    )


def _worst_end(
    parameters: Parameters, standard: Standard
) -> tuple[Literal["first", "last"], list[str]]:
    """Which end of the standard is the bad one, and a sentence if that is only assumed."""
    first, *_, last = standard.grades
    if parameters.worst != "auto":
        return parameters.worst, []
    if BAD.match(first) or GOOD.match(last):
        return "first", []
    if GOOD.match(first) or BAD.match(last):
        return "last", []
    return "last", [f"If {first} is the worst class, and not {last}, give --worst first."]


def _undecided(table: Table, cases: Rows, standard: Standard, worst: str) -> Booleans:
    """The values such as <0.25 that may truly be in a better class than their limit is."""
    signs = np.array([table.text(name) for name in standard.indicators], "U1").T[cases.kept]
    lowest, highest = np.sort(standard.edges[[0, -1]], axis=0)
    reach = np.where(np.isin(signs, [*"<＜≤"]), lowest, cases.values)
    reach = np.where(np.isin(signs, [*">＞≥"]), highest, reach)
    gain = standard.classes(cases.values) - standard.classes(reach)
    return gain < 0 if worst == "first" else gain > 0


def _methods(parameters: Parameters, per_draw: int) -> str:
    basis = "one draw" if parameters.single_draw else "evenly spaced samples in those proportions"
    return (
        f"A draw from the standard has {per_draw} samples: {parameters.samples} uniform ones in "
        "each grade, with one random number for all indicators, and each boundary with the mean of "
        "its two grades. Open intervals ended at 0.5 or 3 times their bound. The model was fitted "
        f"to {basis}. Its direction maximises Sz·|corr(z, grade)| over the z-scores, and the "
        "logistic was fitted by least squares. Intervals hold the middle "
        f"{100 * parameters.level:g}% of the grades from {parameters.draws} regenerated draws. "
        "Each measured value was also classed by its own intervals, and the worst class reported."
    )
