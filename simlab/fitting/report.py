"""Compared fits as tidy columns, headline numbers and words."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from simlab.arrays import Floats
from simlab.errors import listed
from simlab.fitting.adequacy import ADEQUATE_ALIGNMENT, adequacy
from simlab.fitting.comparison import Comparison
from simlab.fitting.inference import Errors
from simlab.fitting.optimize.search import Method, Step
from simlab.fitting.result import Fit

__all__ = [
    "Curve",
    "fit_captions",
    "fit_findings",
    "fit_methods",
    "fit_summary",
    "fit_tables",
    "fit_warnings",
    "prediction_table",
]

Columns: TypeAlias = dict[str, Any]
LEAST_SQUARES = "least squares"


@dataclass(frozen=True, eq=False)
class Curve:
    """One of a comparison's models, and how it was fitted."""

    model: str
    method: str
    fit: Fit


def fit_tables(
    ranking: Comparison, ids: Sequence[str], through: Sequence[Curve] = ()
) -> dict[str, Columns]:
    """Tables by file stem. `through` holds curves through chosen points."""
    curves = [*(Curve(name, LEAST_SQUARES, fit) for name, fit in ranking.fits.items()), *through]
    best = curves[0].fit
    tables = {
        "parameters": best.estimates(),
        "models": _stack([_judge(curve, ranking) for curve in curves]),
    }
    if len(curves) > 1:
        tables["all_parameters"] = _stack([_labels(c) | c.fit.estimates() for c in curves])
    tables["residuals"] = {"id": np.array(ids)[best.used]} | _residuals(best)
    if len(best.predictors) <= 2:
        tables["curve"] = _on_a_grid(curves)
    if best.trace:
        tables["search"] = dict(zip(Step._fields, zip(*best.trace, strict=True), strict=True))
    return tables


def prediction_table(fit: Fit, data: Mapping[str, Floats], ids: Sequence[str]) -> Columns:
    """Predictions with both intervals; for a transformed response, on its own scale too."""
    columns = {name: data[name] for name in fit.predictors}
    bands = fit.bands(columns)
    scales = {"": bands}
    if fit.formula and (original := bands.untransformed(fit.formula, columns)):
        scales["untransformed_"] = original
    own = {
        prefix + key.replace("fitted", "prediction"): values
        for prefix, scale in scales.items()
        for key, values in scale.columns().items()
    }
    return {"id": ids} | _beside(columns, own)


def fit_summary(ranking: Comparison, models: Columns) -> dict[str, Any]:
    best = ranking.fits[ranking.best]
    keys = ("rss", "r_squared", "aicc", "rmse", "n", "dropped", "ok", "restarts", "agreed")
    return {key: getattr(best, key) for key in keys} | {
        "model": ranking.best,
        "response": best.response,
        "lowest_r1": float(np.fmin.reduce(models["r1"])),
        "highest_r1": float(np.fmax.reduce(models["r1"])),
        "all_adequate": bool((models["r1"] > ADEQUATE_ALIGNMENT).all()),
        "all_signs_pass": bool(models["signs_pass"].all()),
    }


def _stack(parts: Sequence[Columns]) -> Columns:
    """The parts' rows, one below another. A single value fills its part's column."""
    filled = [np.broadcast_arrays(*map(np.atleast_1d, part.values())) for part in parts]
    return dict(zip(parts[0], map(np.concatenate, zip(*filled, strict=True)), strict=True))


def _labels(curve: Curve) -> Columns:
    return {"model": curve.model, "method": curve.method}


def _judge(curve: Curve, ranking: Comparison) -> Columns:
    """A row of the models table. A curve through chosen points is judged on all the rows."""
    fit, optimal = ranking.fits[curve.model], curve.method == LEAST_SQUARES
    check = adequacy(fit, curve.fit)
    return _labels(curve) | {
        "k": fit.n - fit.dof,
        "rss": fit.rss if optimal else check.sse,
        "m": check.m,
        "r1": check.r1,
        "r_squared": fit.r_squared if optimal else math.nan,
        "f": check.f if optimal else math.nan,
        "aicc": ranking.aicc[curve.model] if optimal else math.nan,
        "akaike_weight": ranking.weights[curve.model] if optimal else math.nan,
        "sign_runs": check.runs,
        "runs_p": check.runs_p,
        "signs_pass": check.signs_pass,
        "ok": fit.ok or not optimal,
    }


def _beside(predictors: Mapping[str, Floats], own: Columns) -> Columns:
    """The predictors, first and under their own names unless ours have taken those."""
    taken = {*own, "id", "model", "method"}
    return {name + "_" * (name in taken): x for name, x in predictors.items()} | own


def _residuals(fit: Fit) -> Columns:
    own = {
        "observed": fit.observed,
        "fitted": fit.fitted,
        "residual": fit.residuals,
        "scaled_residual": fit.scaled_residuals,
        "normal_quantile": fit.normal_quantiles,
    }
    return _beside(fit.columns, own)


def _on_a_grid(curves: Sequence[Curve]) -> Columns:
    """The best model and, if it is a curve, the others that share its axes."""
    best = curves[0].fit
    grid = best.grid()
    return _stack(
        [
            _beside(grid, curve.fit.bands(grid).columns()) | _labels(curve)
            for curve in (curves if len(grid) == 1 else curves[:1])
            if (curve.fit.predictors, curve.fit.response) == (best.predictors, best.response)
        ]
    )


def fit_findings(ranking: Comparison, models: Columns) -> Iterator[str]:
    best, first = ranking.fits[ranking.best], {key: column[0] for key, column in models.items()}
    assert best.formula
    if len(ranking.fits) > 1 and not math.isnan(first["aicc"]):
        others = (f"{name} {weight:.2f}" for name, weight in list(ranking.weights.items())[1:])
        yield (
            f"Lowest AICc of {len(ranking.fits)} models: {ranking.best}, with Akaike weight "
            f"{first['akaike_weight']:.2f}. Then {listed(others, 3)}."
        )
    values = ", ".join(f"{name} = {value:.6g}" for name, value in best.parameters.items())
    verdict = "" if best.ok else "Not a clean fit; read the warnings. "
    yield f"{verdict}{best.formula.text}, with {values}."
    yield (
        f"RSS = {best.rss:.6g}, R² = {best.r_squared:.4f} and residual standard error m = "
        f"{best.rmse:.4g}, from {best.n:,} rows of {listed([best.response, *best.predictors])}."
        + f" {best.agreed} of {best.restarts} restarts reached this fit."
        * bool(best.restarts)
    )
    for model, method, m in zip(models["model"], models["method"], models["m"], strict=True):
        if method != LEAST_SQUARES:
            yield (
                f"The {model} {method} has m = {m:.3g}, against "
                f"{ranking.fits[model].rmse:.3g} by least squares."
            )
    if first["runs_p"] < 0.01 or not (first["signs_pass"] or best.n < 6):
        yield (
            f"The residuals' signs form only {first['sign_runs']} runs, so the curve misses the "
            "data's shape or the errors are correlated. The standard errors may be too small."
        )


def fit_warnings(ranking: Comparison, ids: Sequence[str]) -> Iterator[str]:
    several = len(ranking.fits) + len(ranking.unfitted) > 1
    (name, best), *rivals = ranking.fits.items()
    yield from (f"{name}: " * several + warning for warning in best.warnings)
    for name, fit in rivals:
        if headlines := [warning.split(". ")[0].rstrip(".") for warning in fit.warnings]:
            yield f"{name} is not a clean fit. {'. '.join(headlines)}."
    yield from (f"{name} was not fitted. {cause}" for name, cause in ranking.unfitted.items())
    if several and (unranked := [name for name, aicc in ranking.aicc.items() if math.isnan(aicc)]):
        yield f"Too few rows for an AICc, and so ranked last by RSS: {listed(unranked)}."
    if lost := [label for label, used in zip(ids, best.used, strict=True) if not used]:
        cause = "a missing value" + " or a weight of zero" * (len(lost) > best.dropped)
        yield f"Dropped {len(lost):,} of {len(ids):,} rows for {cause}: {listed(lost)}."


def fit_captions(best: Fit, tables: Mapping[str, Columns]) -> dict[str, str]:
    level, several = f"{100 * best.level:g}%", "all_parameters" in tables
    captions = {
        "models": "The models, lowest AICc first. k counts the parameters; m is the error of the "
        "equation, r1 the measure of alignment and f the regression F. runs_p is the chance of so "
        "few runs of residual signs, and ok is false for a fit with warnings.",
        "parameters": f"Estimates{' of the best model' * several}, with {level} intervals.",
        "all_parameters": "Estimates of every model.",
        "predictions": f"Predictions with {level} intervals for the mean and for a new row."
        + " An untransformed prediction is the response's median, not its mean."
        * ("untransformed_prediction" in tables.get("predictions", ())),
    }
    order = list(captions) if several else ["parameters", "models", "predictions"]
    return {stem: captions[stem] for stem in order if stem in tables}


def fit_methods(best: Fit, *, method: Method, weights: str | None, errors: Errors) -> str:
    search = {
        "auto": "Marquardt descents from many starts, with the linear parameters projected out "
        "(Golub & Pereyra 1973) and expansion rounds, an extension of contraction-expansion",
        "contraction-expansion": "contraction-expansion with Marquardt steps between its rounds",
        "plain": "plain contraction-expansion",
    }[method]
    sentences = [
        f"Parameters were estimated by {'weighted ' * bool(weights)}least squares"
        + f" (weights {weights})" * bool(weights)
        + f", using {search} (Gu, Hui & Mo 1998; Gu et al. 2007)" * bool(best.restarts)
        + ".",
        f"Standard errors are {'HC1 sandwich' if errors == 'sandwich' else 'ordinary'} "
        "ones from the linearised model; intervals and pointwise bands use the t distribution with "
        f"{best.dof} degrees of freedom.",
        "After Smolyanov's forest biometry lecture, m = √(RSS/(n − k)) and r₁ = √(1 − RSS/SST); "
        "both formulas are inferred from its figures, and the regression F stands in for its "
        "efficiency index, which it does not define.",
    ]
    return " ".join(sentences)
