"""Fit curves and surfaces, with no starting values.

Give a --formula such as "height ~ 1.3 + a*(1-exp(-b*diameter))^c": names that are not columns of
FILE are the parameters. Or name a --model, with --response and --predictor. Repeat either option to
compare several models by AICc. --group fits a curve for each treatment, and --derive ED50 gives the
dose of half the effect.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import pandas as pd
from pydantic import Field, field_validator, model_validator

from simlab import fitting
from simlab.engine import Context, DataFile, Output, Result, TableInput
from simlab.errors import InputError, suggest
from simlab.figures import Plot
from simlab.fitting import Comparison, Formula, report
from simlab.fitting.report import Curve
from simlab.tables import Table


class Parameters(TableInput):
    formula: list[str] = Field([], description="RESPONSE ~ expression. ^ is a power.")
    model: list[str] = Field(
        [], description=f"A named curve: {', '.join(fitting.MODELS)}; or all of them with `all`."
    )
    response: str | None = Field(None, description="The column that a named model predicts.")
    predictor: str | None = Field(None, description="The column that it predicts from.")
    degree: int = Field(2, ge=1, le=10, description="The degree of the model `polynomial`.")
    group: str | None = Field(
        None, description="A column of labels: fit a curve for each, and test whether they differ."
    )
    shared: list[str] = Field([], description="A parameter that all the groups have in common.")
    derive: list[str] = Field(
        [],
        description="NAME=expression in the parameters, or a point on the curve: ED50, x_at(2.5), "
        "y_at(30). Each gets an interval, and ratios between groups.",
    )
    weights: str | None = Field(
        None, description="A column or an expression such as 1/sd^2, proportional to 1/variance."
    )
    bounds: dict[str, str] = Field({}, description="A parameter's range, as a=0:10, a=0: or a=:10.")
    fixed: dict[str, float] = Field({}, description="Hold a parameter at a value.")
    start: dict[str, float] = Field({}, description="A value to try beside the search's own.")
    parameters: list[str] = Field(
        [], description="A parameter's name. If any is given, all other names must be columns."
    )
    errors: fitting.Errors = Field(
        "auto",
        description="auto: errors follow scatter that clearly changes with the mean. reweighted: "
        "the estimates do too. ordinary: constant scatter. sandwich: HC1 errors.",
    )
    level: float = Field(0.95, ge=0.5, lt=1, description="The level of intervals and bands.")
    method: fitting.Method = Field(
        "auto",
        description="contraction-expansion adds the published lattice cycles to every round; "
        "plain runs them alone, as published.",
    )
    through: list[str] = Field(
        [],
        description="Rows' ids, as 2,6. Each model with that many parameters is also fitted "
        "exactly through them.",
    )
    predict: DataFile | None = Field(None, description="A table of new rows to predict.")

    @field_validator("derive", mode="before")
    @classmethod
    def _named_quantities(cls, given: Any) -> Any:
        return [f"{k}={v}" for k, v in given.items()] if isinstance(given, dict) else given

    @field_validator("shared")
    @classmethod
    def _one_name_each(cls, given: list[str]) -> list[str]:
        return [name for text in given for name in text.replace(",", " ").split()]

    @field_validator("bounds")
    @classmethod
    def _ranges(cls, bounds: dict[str, str]) -> dict[str, str]:
        for text in bounds.values():
            _range(text)
        return bounds

    @model_validator(mode="after")
    def _something_to_fit(self) -> Self:
        if not self.formula and not self.model:
            raise ValueError('Give a formula, such as --formula "y ~ a*exp(-b*x)", or a --model.')
        if self.model and not (self.response and self.predictor):
            raise ValueError("A named model needs its columns: give --response and --predictor.")
        if not self.model and (self.response or self.predictor):
            raise ValueError("--response and --predictor go with --model. A formula names its own.")
        if self.through and self.group:
            raise ValueError("--through draws one curve, so it cannot go with --group.")
        return self


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = (side.strip() for side in text.split(":"))
        return float(low or "-inf"), float(high or "inf")
    except ValueError:
        raise ValueError(f"'{text}' must be LOW:HIGH, as in 0:10. Either may be left out") from None


class Numbers(Mapping[str, Any]):
    """A table's columns, converted only when a formula asks for them."""

    def __init__(self, table: Table, text: Iterable[str]) -> None:
        self.table, self.text = table, set(text)

    def __getitem__(self, name: str) -> Any:
        if name in self.text:
            return self.table.groups(name)
        return self.table.numbers(name, allow_missing=True)

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.columns)

    def __len__(self) -> int:
        return len(self.table.columns)


def run(parameters: Parameters, context: Context) -> Output:
    table = context.read(parameters)
    new_rows = context.read(parameters, parameters.predict) if parameters.predict else None
    with context.progress("fitting"):
        return _fit(parameters, table, new_rows, context)


def _fit(parameters: Parameters, table: Table, new_rows: Table | None, context: Context) -> Output:
    group = table.find(parameters.group) if parameters.group else None
    text = [*_text_columns(parameters, table), *filter(None, [group])]
    data, ids = Numbers(table, text), table.ids(parameters.id)
    chosen = [_chosen_rows(text, ids) for text in parameters.through]
    ranking = fitting.compare(
        _formulas(parameters, table),
        data,
        rng=context.rng("search"),
        group=group,
        shared=parameters.shared,
        weights=parameters.weights,
        bounds={name: _range(text) for name, text in parameters.bounds.items()},
        fixed=parameters.fixed,
        start=parameters.start,
        parameters=parameters.parameters,
        errors=parameters.errors,
        level=parameters.level,
        method=parameters.method,
        locate=table.place,
    )
    best = ranking.fits[ranking.best]
    through = [
        curve
        for text, rows in zip(parameters.through, chosen, strict=True)
        for curve in _through(text, rows, ranking, data, context)
    ]
    tables = report.fit_tables(ranking, ids, through)
    warnings = list(report.fit_warnings(ranking, ids))
    unused = (~best.used).nonzero()[0]
    reasons = {"missing values": best.dropped, "zero weight": len(unused) - best.dropped}
    table.leave_out(" or ".join(why for why, count in reasons.items() if count), rows=unused)
    if parameters.derive:
        derived = best.derive(*parameters.derive)
        tables["derived"] = derived.columns()
        warnings += derived.warnings
    if new_rows:
        new = Numbers(new_rows, text)
        tables["predictions"] = report.prediction_table(best, new, new_rows.ids())
    return Output(
        tables={stem: pd.DataFrame(columns) for stem, columns in tables.items()},
        summary=report.fit_summary(ranking, tables),
        findings=list(report.fit_findings(ranking, tables)),
        warnings=warnings,
        captions=report.fit_captions(best, tables),
        methods=report.fit_methods(best, method=parameters.method, weights=parameters.weights),
    )


def _text_columns(parameters: Parameters, table: Table) -> list[str]:
    written = [*parameters.formula]
    if parameters.weights and parameters.weights not in table.columns:
        written.append(parameters.weights)
    return [name for text in written for name in Formula(text, columns=table.columns).text_columns]


def _formulas(parameters: Parameters, table: Table) -> dict[str, str | Formula]:
    formulas: dict[str, str | Formula] = {}
    for name in parameters.model:
        every = [key for key in fitting.MODELS if key != "polynomial" or parameters.degree > 2]
        for model in every if name == "all" else [name]:
            formulas[model] = fitting.named_formula(
                model,
                response=table.find(parameters.response or ""),
                predictor=table.find(parameters.predictor or ""),
                degree=parameters.degree,
                values=table.numbers(parameters.predictor or "", allow_missing=True),
            )
    return formulas | {text: text for text in parameters.formula}


def _chosen_rows(text: str, ids: list[str]) -> list[int]:
    labels = [label.strip() for label in text.split(",")]
    for label in labels:
        if ids.count(label) != 1 or labels.count(label) > 1:
            hint = "It must name one row, once." if label in ids else suggest(label, ids)
            raise InputError(f"through: '{label}' in '{text}' does not pick out a row. {hint}")
    return [ids.index(label) for label in labels]


def _through(
    text: str, rows: list[int], ranking: Comparison, data: Numbers, context: Context
) -> list[Curve]:
    curves = []
    for name, fit in ranking.fits.items():
        if fit.formula and len(fit.parameters) - len(fit.fixed) == len(rows):
            exact = fitting.fit_through(
                fit.formula,
                data,
                rows,
                rng=context.rng("through"),
                parameters=list(fit.parameters),
                fixed={key: fit.parameters[key] for key in fit.fixed},
            )
            curves.append(Curve(name, f"through {text}", exact))
    if not curves:
        raise context.fault(
            "through", f"no model has {len(rows)} parameters. Choose one row for each parameter."
        )
    return curves


def figures(result: Result) -> Iterator[Plot]:
    tables, module = result.tables, "simlab.figures.plots.fitting"
    rows, response = tables["residuals"], str(result.summary["response"])
    predictors = list(rows.columns[1 : rows.columns.get_loc("observed")])
    level = f"{100 * result.config['level']:g}%"
    doubt = "" if result.summary["ok"] else " This fit has warnings."
    subject = result.summary["model"]
    # Folders of the first release do not say which predictor the curves run along.
    along = result.summary.get("along", predictors[0] if len(predictors) == 1 else "")
    doses = bool(result.summary.get("dose_response"))
    if along:
        along = along if along in predictors else f"{along}_"
        grid = tables["curve"]
        bands = "the curves" if "curve" in grid else "the curve and for a new observation"
        axis = {"along": along, "response": response, "doses": doses}
        caption = (
            f"Least-squares fit of {subject}, with pointwise {level} bands for {bands}.{doubt}"
        )
        plot = "curves" if "curve" in grid else "curve"
        yield Plot("curve", caption, f"{module}:{plot}", rows, grid, level=level, **axis)
        if len(grid.groupby(["model", "method"])) > 1:
            caption = "The fitted curves, lowest AICc first; at most six are shown."
            yield Plot("models", caption, f"{module}:rival_curves", rows, grid, **axis)
    elif "curve" in tables:
        for name in ("surface", "contours"):
            caption = f"The fitted {name} of {subject}, with the data as points.{doubt}"
            yield Plot(name, caption, f"{module}:{name}", rows, tables["curve"], response)
    else:
        caption = f"Observed against fitted values of {subject}.{doubt}"
        yield Plot("fitted", caption, f"{module}:observed_and_fitted", rows, response)
    if rows["scaled_residual"].notna().any():
        caption = "Residuals over their own standard deviations, and their normal quantile plot."
        yield Plot("residuals", caption, f"{module}:residuals", rows, along or "fitted", doses)
    if "search" in tables:
        caption = "The lowest residual sum of squares found, after each phase of the search."
        yield Plot("search", caption, f"{module}:search_progress", tables["search"])
