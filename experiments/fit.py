"""Fit curves and surfaces, with no starting values.

Give a --formula such as "height ~ 1.3 + a*(1-exp(-b*diameter))^c": names that are not columns of
FILE are the parameters. Or name a --model, with --response and --predictor. Repeat either option to
compare several models by AICc.
"""

from collections.abc import Iterator, Mapping
from typing import Literal, Self

import pandas as pd
from pydantic import Field, field_validator, model_validator

from simlab import fitting
from simlab.arrays import Floats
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
    weights: str | None = Field(
        None, description="A column or an expression such as 1/sd^2, proportional to 1/variance."
    )
    bounds: dict[str, str] = Field({}, description="A parameter's range, as a=0:10, a=0: or a=:10.")
    fixed: dict[str, float] = Field({}, description="Hold a parameter at a value.")
    start: dict[str, float] = Field({}, description="A value to try beside the search's own.")
    parameters: list[str] = Field(
        [], description="A parameter's name. If any is given, all other names must be columns."
    )
    errors: Literal["ordinary", "sandwich"] = Field(
        "ordinary", description="Standard errors; sandwich ones allow the variance to change."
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
        return self


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = (side.strip() for side in text.split(":"))
        return float(low or "-inf"), float(high or "inf")
    except ValueError:
        raise ValueError(f"'{text}' must be LOW:HIGH, as in 0:10. Either may be left out") from None


class Numbers(Mapping[str, Floats]):
    """A table's columns, converted only when a formula asks for them."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __getitem__(self, name: str) -> Floats:
        return self.table.numbers(name, allow_missing=True)

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.columns)

    def __len__(self) -> int:
        return len(self.table.columns)


def run(parameters: Parameters, context: Context) -> Output:
    table = context.read(parameters)
    new_rows = context.read(parameters, parameters.predict) if parameters.predict else None
    data, ids = Numbers(table), table.ids(parameters.id)
    chosen = [_chosen_rows(text, ids) for text in parameters.through]
    ranking = fitting.compare(
        _formulas(parameters, table),
        data,
        rng=context.rng("search"),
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
    if new_rows:
        tables["predictions"] = report.prediction_table(best, Numbers(new_rows), new_rows.ids())
    return Output(
        tables={stem: pd.DataFrame(columns) for stem, columns in tables.items()},
        summary=report.fit_summary(ranking, tables["models"]),
        findings=list(report.fit_findings(ranking, tables["models"])),
        warnings=list(report.fit_warnings(ranking, ids)),
        captions=report.fit_captions(best, tables),
        methods=report.fit_methods(
            best, method=parameters.method, weights=parameters.weights, errors=parameters.errors
        ),
    )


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
    if len(predictors) == 1:
        weighted = " of median weight" if result.config["weights"] else ""
        yield Plot(
            "curve",
            f"Least-squares fit of {subject}, with pointwise {level} bands for the curve and for "
            f"a new observation{weighted}.{doubt}",
            f"{module}:curve",
            rows,
            tables["curve"],
            response=response,
            level=level,
        )
        if len(tables["curve"].groupby(["model", "method"])) > 1:
            caption = "The fitted curves, lowest AICc first; at most six are shown."
            yield Plot("models", caption, f"{module}:rival_curves", rows, tables["curve"], response)
    elif len(predictors) == 2:
        for name in ("surface", "contours"):
            caption = f"The fitted {name} of {subject}, with the data as points.{doubt}"
            yield Plot(name, caption, f"{module}:{name}", rows, tables["curve"], response)
    else:
        caption = f"Observed against fitted values of {subject}.{doubt}"
        yield Plot("fitted", caption, f"{module}:observed_and_fitted", rows, response)
    if rows["scaled_residual"].notna().any():
        caption = "Residuals in units of their standard error m, and their normal quantile plot."
        along = predictors[0] if len(predictors) == 1 else "fitted"
        yield Plot("residuals", caption, f"{module}:residuals", rows, along)
    if "search" in tables:
        caption = "The lowest residual sum of squares found, after each phase of the search."
        yield Plot("search", caption, f"{module}:search_progress", tables["search"])
