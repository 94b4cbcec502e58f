"""Map objects from their distances, similarities or variables (multidimensional scaling).

FILE is a square matrix, either triangle, a list of pairs (also the pairs.csv of `simlab score`),
or a row of variables for each object. The run says how it was read, and asks where it cannot
tell. Several matrices, as from a panel of judges, get one map with weights for each subject.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, model_validator

from simlab import mds
from simlab.arrays import Floats
from simlab.engine import Context, DataFile, Output, Result, TableInput
from simlab.errors import InputError, listed, suggest
from simlab.figures import Plot
from simlab.mds import inputs, report
from simlab.tables.shapes import proximities

from ._mds_input import Data, about, read

# Up to this many dissimilarities, stress by dimension and the jackknife take a moment.
QUICK = 2000
MOST_EIGENVALUES = 2000
CAPTIONS = {
    "coordinates": "The map.",
    "points": "Each object's percentage of the squared stress.",
    "variables": "Each variable's R² on the map's axes, and its correlation with each. For "
    "abundances, also its place: the mean of the objects, weighted by its amounts.",
    "subjects": "Each subject's fit and, under INDSCAL, their weight on each dimension.",
    "eigenvalues": "Eigenvalues of the double-centred squared dissimilarities.",
    "dimensions": "Stress-1 in each number of dimensions.",
    "iterations": "S-stress at each iteration of ALSCAL.",
}

type Show = Callable[[int, int], None]


class Parameters(proximities.LayoutOptions, TableInput):
    method: Literal["auto", "classical", "stress", "replicated", "indscal", "alscal"] = Field(
        "auto", description="Auto is stress for one matrix and indscal for several."
    )
    level: Literal["auto"] | inputs.Level = Field(
        "auto",
        description="What the map keeps: ratios, differences, or order (non-metric). Auto is "
        "ratio, but ordinal for the bray-curtis and jaccard metrics.",
    )
    ties: inputs.Ties | None = Field(
        None,
        description="At ordinal level, primary ties may split and secondary ties stay equal. "
        "By default primary, but secondary for alscal, as in SPSS.",
    )
    dims: int = Field(2, ge=1, le=20, description="Dimensions of the map.")
    values: Literal["auto"] | inputs.Kind = Field("auto", description="What the numbers are.")
    maximum: float | None = Field(
        None, description="What similarities are subtracted from. By default, the largest."
    )
    symmetrise: bool = Field(False, description="Average the two directions of each pair.")
    weights: DataFile | None = Field(None, description="A matrix or list of weights for the pairs.")
    also: list[DataFile] = Field([], description="The file of a further subject or replication.")
    metric: inputs.Metric | None = Field(
        None,
        description="The distance between rows of variables. By default euclidean, but "
        "bray-curtis for amounts with many zeros, as of species.",
    )
    standardise: inputs.Standardising | None = Field(
        None,
        description="How variables are scaled. By default z-scores for the euclidean, manhattan "
        "and chebyshev metrics, and none for the others. The last five choices are for abundances.",
    )
    incomplete: Literal["drop", "keep", "zero"] = Field(
        "drop",
        description="Rows with an empty cell: drop them, compare on the rest, or read it as 0.",
    )
    correction: inputs.Correction = Field(
        "none", description="For classical MDS, the constant that makes the data Euclidean."
    )
    starts: int | None = Field(
        None, ge=1, le=10_000, description="Starts of the search. By default 4 to 64, by size."
    )
    iterations: int | None = Field(
        None, ge=1, description="The most for one start. By default 2000, and 30 for alscal."
    )
    elbow: int | None = Field(
        None,
        ge=0,
        le=20,
        description="Give stress in 1 to this many dimensions. By default 5, up to 2000 values.",
    )
    jackknife: bool | None = Field(
        None, description="Refit without each object in turn. Default: up to 2000 values."
    )
    align: DataFile | None = Field(
        None, description="An earlier coordinates.csv to turn and mirror the map to."
    )
    flip: list[PositiveInt] = Field([], description="A dimension to mirror.")
    together: dict[str, str] = Field(
        {}, description="Test whether objects stand apart as a group: a name, and A,B,C."
    )

    @model_validator(mode="after")
    def _options_fit_the_method(self) -> Self:
        if self.method == "classical" and self.level not in ("auto", "ratio"):
            raise ValueError("classical MDS is at ratio level. For another, use the stress method")
        if self.method != "classical" and self.correction != "none":
            raise ValueError("a correction is for classical MDS. Add --method classical")
        if max(self.flip, default=0) > self.dims:
            raise ValueError(f"flip names dimension {max(self.flip)}, but the map has {self.dims}")
        return self


def run(parameters: Parameters, context: Context) -> Output:
    with context.progress("reading"):
        data = read(parameters, context)
    with context.progress(f"mapping {len(data.labels):,} objects") as show:
        return _map(data, parameters, context, show)


def _map(data: Data, parameters: Parameters, context: Context, show: Show) -> Output:
    method = _method(parameters, data)
    groups = {name: _rows(data, text) for name, text in parameters.together.items()}
    target = _target(parameters, context, data) if parameters.align else None
    with about(parameters.data, data.reading):
        fit, classical = _fit(method, parameters, context, data, show)
    points = fit.coordinates if target is None else mds.align(fit.coordinates, target)
    points = points * [-1 if k + 1 in parameters.flip else 1 for k in range(parameters.dims)]
    fit = replace(fit, coordinates=points)
    own = replace(classical, coordinates=points) if classical else fit

    tables = report.fit_tables(fit, data.labels, data.subjects)
    summary: dict[str, Any] = {"method": method, "level": fit.level, "objects": len(points)}
    summary |= _fields(fit, "stress1 sstress rsq collapsed converged starts agreed")
    findings = [data.reading, *report.findings(fit, classical)]
    if found := data.variables:
        tables["coordinates"] |= {"group": found.groups} if found.groups else {}
        tables["variables"] = report.variable_table(
            found.values, found.names, points, abundances=data.abundances
        )
        findings += report.axes(tables["variables"]) if not fit.collapsed else []
    if classical:
        tables["eigenvalues"] = report.numbered("dimension", "eigenvalue", classical.eigenvalues)
        summary |= _fields(classical, "explained explained_positive constant")
        if classical.explained is not None:
            above = classical.eigenvalues > classical.eigenvalues.mean()
            summary["eigenvalues_above_mean"] = int(above.sum())
        summary["non_euclidean"] = not classical.euclidean

    quick = fit.weights.size <= QUICK and not fit.collapsed and parameters.dims + 2 < len(points)
    usual = max(5, parameters.dims + 1) if quick and not classical else 0
    if elbow := usual if parameters.elbow is None else parameters.elbow:
        curve = mds.stress_by_dimension(
            data.matrices[0], own, up_to=elbow, rng=context.rng("elbow")
        )
        tables["dimensions"] = report.numbered("dimensions", "stress1", curve)
    if quick if parameters.jackknife is None else parameters.jackknife:
        refits = mds.jackknife(data.matrices[0], own)
        tables["points"]["jackknife_shift"] = refits.shifts
        tables["jackknife"] = report.refit_table(refits, data.labels)
        summary |= _fields(refits, "stability cross_validity")
        findings.append(report.stability(refits, data.labels))
    for name, rows in groups.items():
        summary[f"{name}_apart"] = apart = report.stands_apart(points, rows)
        summary[f"{name}_close"] = report.lie_close(points, rows)
        members = listed(data.labels[row] for row in rows)
        findings.append(f"Apart from the rest ({members}): {'yes' if apart else 'no'}.")
    warnings = [*own.warnings, *data.warnings, *([] if classical else report.cautions(fit))]
    if parameters.ties and fit.level != "ordinal":
        warnings.append("--ties had no effect. For a non-metric map, add --level ordinal.")
    if fit.level != _level(method, parameters, data):
        warnings.append(
            "A non-metric map collapsed, as it does when some rows share next to nothing with the "
            "rest. So this one is at ratio level. For more detail, map each group by itself."
        )
    return Output(
        tables={stem: pd.DataFrame(table) for stem, table in tables.items()},
        summary=summary,
        findings=findings,
        warnings=warnings,
        captions={stem: text for stem, text in CAPTIONS.items() if stem in tables},
        methods=f"{data.reading} {report.methods(fit, classical)}",
    )


def figures(result: Result) -> Iterator[Plot]:
    tables, summary, module = result.tables, result.summary, "simlab.figures.plots.mds"
    coordinates, collapsed = tables["coordinates"], bool(summary["collapsed"])
    dims = coordinates.columns.str.fullmatch(r"dim\d+").sum()
    caption = f"The map (Kruskal's stress-1 = {summary['stress1']:.3f})."
    if collapsed:
        caption += " It has collapsed, and must not be interpreted."
    shares = []
    if summary.get("explained") is not None:
        eigenvalues = tables["eigenvalues"]["eigenvalue"]
        shares = list(eigenvalues[:dims] / eigenvalues.abs().sum())
        caption += " The axes give their shares of the absolute eigenvalues."
    yield Plot(
        "map", caption, f"{module}:object_map", coordinates, collapsed=collapsed, shares=shares
    )
    if "variables" in tables and dims > 1:
        caption = "The variables that the map explains best."
        plot = Plot("variables", caption, f"{module}:variables", coordinates, tables["variables"])
        yield plot if "dim1" in tables["variables"] else plot.on_request()
    caption = "Shepard diagram: distances in the map, and disparities, against dissimilarities."
    if len(tables["pairs"]) == report.MOST_PAIRS:
        caption += " The pairs are a random sample."
    yield Plot("shepard", caption, f"{module}:shepard", tables["pairs"])
    caption = "The objects that fit worst, by their share of the squared stress."
    yield Plot("point_stress", caption, f"{module}:point_stress", tables["points"])
    if "eigenvalues" in tables:
        caption = "Eigenvalues. Negative ones show that the dissimilarities are not Euclidean."
        yield Plot("eigenvalues", caption, f"{module}:eigenvalues", tables["eigenvalues"], dims)
    if "dimensions" in tables:
        caption = "Stress-1 by the number of dimensions. Choose the number at the elbow."
        yield Plot("elbow", caption, f"{module}:elbow", tables["dimensions"], dims)
    if summary["method"] == "indscal" and dims > 1:
        caption = "Subject weights. On the dashed line a subject weighs both dimensions equally."
        yield Plot("subject_weights", caption, f"{module}:subject_weights", tables["subjects"])
    if "jackknife" in tables:
        caption = "Jackknife: lines join each object to its places when others are left out."
        yield Plot("jackknife", caption, f"{module}:jackknife", coordinates, tables["jackknife"])


def _method(parameters: Parameters, data: Data) -> str:
    count, method = len(data.matrices), parameters.method
    if method == "auto":
        method = "indscal" if count > 1 else "stress"
    if (count > 1) != (method in ("replicated", "indscal")):
        remedy = "Use replicated or indscal" if count > 1 else "Add some with --subject or --also"
        held = f"{count} matrices" if count > 1 else "one matrix"
        raise InputError(f"{parameters.data} holds {held}, which {method} cannot take. {remedy}.")
    if data.weights is not None and method in ("classical", "alscal"):
        raise InputError(f"The {method} method takes no weights. Use the stress method.")
    if parameters.align and method == "indscal":
        raise InputError(
            "INDSCAL's axes must not be turned, so --align does not apply. Use --flip."
        )
    return method


def _level(method: str, parameters: Parameters, data: Data) -> str:
    """Kept in ratio, dissimilarities that level off bend a gradient into a ring. Their order
    does not, but it fixes a map only with over four objects to a dimension."""
    if parameters.level != "auto":
        return parameters.level
    enough = len(data.labels) > 4 * parameters.dims + 1
    return "ordinal" if method == "stress" and data.abundances and enough else "ratio"


def _rows(data: Data, text: str) -> list[int]:
    names = [name.strip() for name in text.split(",")]
    if strangers := [name for name in names if name not in data.labels]:
        raise InputError(
            f"There is no object '{strangers[0]}'. {suggest(strangers[0], data.labels)}"
        )
    return [data.labels.index(name) for name in names]


def _target(parameters: Parameters, context: Context, data: Data) -> Floats:
    table = context.read(parameters, parameters.align)
    axes = [f"dim{k + 1}" for k in range(parameters.dims)]
    earlier = dict(zip(table.ids(), table.matrix(axes), strict=True))
    return np.array([earlier.get(label, [np.nan] * parameters.dims) for label in data.labels])


def _fit(
    method: str, parameters: Parameters, context: Context, data: Data, show: Show
) -> tuple[mds.Embedding, mds.Classical | None]:
    first, labels = data.matrices[0], data.labels
    if method == "classical":
        classical = mds.classical(
            first,
            dims=parameters.dims,
            correction=parameters.correction,
            all_eigenvalues=len(labels) <= MOST_EIGENVALUES,
            labels=labels,
        )
        return mds.assess(first, classical.coordinates, level="ratio"), classical
    options = parameters.model_dump(include={"ties", "dims", "iterations"}, exclude_none=True)
    options["level"] = _level(method, parameters, data)
    if method == "alscal":
        return mds.alscal(first, labels=labels, **options), None
    options |= {"labels": labels, "starts": parameters.starts, "rng": context.rng("starts")}
    options["progress"] = show
    if method == "stress":
        weights = None if data.weights is None else data.weights[0]
        fit = mds.embed(first, weights=weights, **options)
        if fit.collapsed and parameters.level == "auto":
            options["level"] = "ratio"
            fit = mds.embed(first, weights=weights, **options)
        return fit, None
    several = mds.indscal if method == "indscal" else mds.replicated
    return several(data.matrices, weights=data.weights, subjects=data.subjects, **options), None


def _fields(result: object, names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names.split()}
