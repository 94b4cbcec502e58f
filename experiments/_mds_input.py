"""From the files that `mds` is given to dissimilarities."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simlab import mds
from simlab.arrays import Floats
from simlab.engine import Context
from simlab.errors import InputError, listed
from simlab.mds import inputs
from simlab.tables import Table
from simlab.tables.shapes import proximities

if TYPE_CHECKING:
    from .mds import Parameters

DISTANCE_METRICS = ("euclidean", "manhattan", "chebyshev")
SCALINGS = {
    "none": "as given",
    "range": "scaled to [0, 1]",
    "z-scores": "as z-scores",
    "sqrt": "as square roots",
    "total": "as shares of each row's total",
    "hellinger": "after the Hellinger transformation",
    "wisconsin": "after Wisconsin double standardisation",
    "sqrt-wisconsin": "as square roots, after Wisconsin double standardisation",
}
UNEVEN, MOST_DROPPED = 10, 0.8
KINDS = {
    "dissimilarities": "mapped as they are",
    "similarities": "ratings or counts, subtracted from the largest",
    "correlations": "also covariances; d² = cii + cjj − 2cij",
}


@dataclass(frozen=True, eq=False)
class Data:
    labels: list[str]
    matrices: Floats
    reading: str
    warnings: Sequence[str]
    subjects: list[str] = field(default_factory=list)
    weights: Floats | None = None
    variables: proximities.Variables | None = None
    abundances: bool = False
    """The variables are amounts, whose dissimilarities level off at 1."""


def read(parameters: Parameters, context: Context) -> Data:
    table = context.read(parameters)
    layout = parameters.layout
    if layout == "auto" and (parameters.metric or parameters.standardise):
        layout = "variables"
    options = parameters.model_copy(update={"layout": layout})
    found = proximities.read_proximities(table, options)
    if isinstance(found, proximities.Variables):
        data = _from_variables(table, found, parameters)
    else:
        others = [
            proximities.read_pairwise(context.read(parameters, p), options) for p in parameters.also
        ]
        names = [path.stem for path in (parameters.data, *parameters.also)]
        data = _from_proximities(proximities.stacked([found, *others], names), parameters)
    if parameters.weights is None:
        return data
    given = context.read(parameters, parameters.weights)
    weights = proximities.read_weights(given, data.labels, data.subjects)
    weights = weights if data.weights is None else weights * data.weights
    reading = f"{data.reading} The pairs were weighted as in {parameters.weights.name}."
    return replace(data, weights=weights, reading=reading)


def _from_variables(table: Table, found: proximities.Variables, parameters: Parameters) -> Data:
    if parameters.values != "auto" or parameters.also:
        raise InputError(
            f"{table.path} was read as variables, since it is no square matrix, triangle or list "
            "of pairs, but --values and --also are for those. Omit them, or give --layout."
        )
    warnings = []
    blank = np.isnan(found.values)
    if parameters.incomplete == "zero":
        found = replace(found, values=np.nan_to_num(found.values))
    elif parameters.incomplete == "drop":
        if blank.any(axis=1).mean() > MOST_DROPPED and not (found.values == 0).any():
            raise InputError(
                f"{table.path}: {blank.any(axis=1).sum()} of {len(blank)} rows have empty cells, "
                "and no cell holds 0. If an empty cell means none, as for a species that was not "
                "found, give --incomplete zero. If it was not measured, give --incomplete keep."
            )
        table.leave_out("missing values", rows=np.flatnonzero(blank.any(axis=1)))
        found, dropped = found.complete()
        if dropped:
            warnings.append(
                f"Left out for a missing value: {listed(dropped)}. To compare them on the "
                "variables that they have, use --incomplete keep."
            )
    metric, why = _metric(found.values, parameters)
    standardise = parameters.standardise or ("z-scores" if metric in DISTANCE_METRICS else "none")
    with about(table.path, *warnings, why.strip()):
        inputs.check_capacity(len(found.labels))
        matrix = mds.from_variables(
            found.values, metric=metric, standardise=standardise, labels=found.labels
        )
    reading = (
        f"Read as variables: {len(found.labels)} objects were compared by {metric.title()} "
        f"distance on {len(found.names)} variables, {SCALINGS[standardise]}.{why}"
    )
    if metric == "bray-curtis" and not parameters.standardise:
        warnings += _uneven_totals(found.values)
    abundances = metric in ("bray-curtis", "jaccard")
    if abundances and len(strays := inputs.cut_off(found.values)):
        warnings.append(
            f"These share no variable with the rest, so the map cannot say how far off they lie: "
            f"{listed(found.labels[row] for row in strays)}."
        )
    return Data(
        found.labels, matrix[None], reading, warnings, variables=found, abundances=abundances
    )


def _metric(values: Floats, parameters: Parameters) -> tuple[inputs.Metric, str]:
    """The metric, and the reason if the values chose it."""
    if parameters.metric:
        return parameters.metric, ""
    if parameters.standardise in ("sqrt", "total", "wisconsin", "sqrt-wisconsin"):
        return "bray-curtis", ""
    if parameters.standardise or not inputs.looks_like_community(values):
        return "euclidean", ""
    return "bray-curtis", (
        f" The values were taken for abundances, since {np.mean(values == 0):.0%} are 0. If they "
        "are measurements, give --metric euclidean."
    )


def _uneven_totals(values: Floats) -> Iterator[str]:
    totals = values.sum(axis=1)
    if values.max() > 1 and totals.max() > UNEVEN * totals.min():
        yield (
            f"The rows' totals run from {totals.min():g} to {totals.max():g}, which Bray-Curtis "
            "counts as a difference. If that is only sampling effort, give --standardise total."
        )


def _from_proximities(found: proximities.Proximities, parameters: Parameters) -> Data:
    subjects = f" and {len(found.values)} subjects" if len(found.values) > 1 else ""
    layout = f"Read as {found.layout}, with {len(found.labels)} objects{subjects}."
    with about(parameters.data, layout):
        inputs.check_capacity(len(found.labels), len(found.values))
        ready = mds.prepare(
            found.values,
            kind=found.kind if parameters.values == "auto" else parameters.values,
            level="ratio" if parameters.level == "auto" else parameters.level,
            maximum=parameters.maximum,
            average=parameters.symmetrise,
            labels=found.labels,
        )
    reading = f"{layout} {ready.account}"
    warnings = list(ready.warnings)
    if ready.behaves_like:
        warnings[-1] += f" If they are, give --values {ready.behaves_like}."
    return Data(found.labels, ready.matrices, reading, warnings, found.subjects, found.weights)


@contextmanager
def about(path: Path, *background: str) -> Iterator[None]:
    """Add the file to a method's complaint, and the option that answers it."""
    try:
        yield
    except InputError as error:
        words = [f"{path}:", *filter(None, background), str(error)]
        if isinstance(error, inputs.UnclearKindError):
            options = (f"--values {kind} ({KINDS[kind]})" for kind in error.kinds)
            words.append(f"Give {' or '.join(options)}.")
        elif isinstance(error, inputs.AsymmetryError):
            words.append("--symmetrise does that.")
        raise InputError(" ".join(words)) from None
