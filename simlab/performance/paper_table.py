"""The table of a paper: methods across, conditions down, and cells such as "0.049 (0.003)"."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from simlab.errors import InputError, suggest
from simlab.frames import Frame, frame
from simlab.performance.measures import MEASURES, Measure
from simlab.performance.words import first_digit, measure_name, printed

_USUAL = (
    "mean_estimate",
    "bias",
    "empirical_se",
    "rmse",
    "model_se",
    "precision_gain",
    "coverage",
    "rejection",
    "failures",
)
_COUNTED = ("failures", "warnings")


def paper_table(rows: Frame, conditions: Sequence[str], measures: Sequence[str]) -> Frame:
    """From the `performance` table: `measure`, the conditions, and each method's cells."""
    present = list(rows["measure"].unique())
    for name in measures:
        if name not in present:
            raise InputError(f"The study has no measure '{name}'. {suggest(name, present)}")
    if not measures:
        measures = [name for name in _USUAL if name in present]
        measures += [name for name in present if name not in MEASURES]
        # The caption says so in one line.
        if len(measures) > 1 and not rows["value"][rows["measure"] == "failures"].any():
            measures.remove("failures")
    methods = list(rows["method"].unique())
    lines = []
    for name in measures:
        label = name.capitalize() if name in _COUNTED else measure_name(name)
        for condition, cells in _lines(name, rows[rows["measure"] == name], conditions):
            lines.append([label, *condition, *(cells.get(method, "") for method in methods)])
    names = ["measure", *conditions]
    names += [f"{each} (method)" if each in names else each for each in methods]
    return frame(dict(zip(names, map(list, zip(*lines, strict=True)), strict=True)))


def _lines(
    name: str, rows: Frame, conditions: Sequence[str]
) -> Iterator[tuple[tuple[Any, ...], dict[str, str]]]:
    """One measure's conditions, each with its methods' cells."""
    lines: dict[tuple[Any, ...], dict[str, Measure]] = {}
    columns = (rows[key].tolist() for key in (*conditions, "method", *Measure._fields))
    for *condition, method, value, mcse, size in zip(*columns, strict=True):
        # NaN equals nothing, not even itself, but may be a value of an axis.
        key = tuple(each if each == each else None for each in condition)
        lines.setdefault(key, {})[method] = Measure(value, mcse, size)
    usual = first_digit(rows["mcse"][rows["mcse"] > 0].median() / 2)
    for key, line in lines.items():
        errors = (each.mcse for each in line.values() if each.mcse > 0)
        needed = first_digit(1.4 * min(errors, default=math.nan))
        # One number of decimals for the measure, unless this line is on another scale.
        decimals = usual if needed <= usual <= needed + 2 else needed
        yield key, {method: _cell(name, each, decimals) for method, each in line.items()}


def _cell(name: str, measure: Measure, decimals: int) -> str:
    value, mcse, size = measure
    if name in _COUNTED:
        return f"{value * size:.0f} of {size}"
    return (
        "0" if name == "precision_gain" and value == mcse == 0 else printed(*measure[:2], decimals)
    )
