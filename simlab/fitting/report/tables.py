"""Compared fits as tidy columns and headline numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, takewhile
from typing import Any

import numpy as np

from simlab.fitting.adequacy import ADEQUATE_ALIGNMENT, adequacy
from simlab.fitting.comparison import Comparison
from simlab.fitting.optimize.search import Step
from simlab.fitting.result import Fit
from simlab.fitting.starts.roles import paths_to

type Columns = dict[str, Any]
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
    models = [_judge(curve, ranking) for curve in curves]
    tables = {"parameters": best.estimates(), "models": _stack(models)}
    if best.group:
        tables["group_tests"] = best.group_tests().columns()
    if len(curves) > 1:
        tables["all_parameters"] = _stack([_labels(c) | c.fit.estimates() for c in curves])
    if through:
        tables["gains"] = _gains(models)
    tables["residuals"] = {"id": np.array(ids)[best.used]} | _residuals(best)
    if best.layout.along or best.layout.is_surface:
        tables["curve"] = _on_a_grid(curves)
    if best.trace:
        tables["search"] = dict(zip(Step._fields, zip(*best.trace, strict=True), strict=True))
    return tables


def prediction_table(fit: Fit, data: Mapping[str, Any], ids: Sequence[str]) -> Columns:
    """Predictions with both intervals; for a transformed response, on its own scale too."""
    columns = {name: data[name] for name in fit.predictors}
    bands = fit.bands(data)
    scales = {"": bands}
    if fit.formula and (original := bands.untransformed(fit.formula, columns)):
        scales["untransformed_"] = original
    own = {
        prefix + key.replace("fitted", "prediction"): values
        for prefix, scale in scales.items()
        for key, values in scale.columns().items()
    }
    return {"id": ids} | _beside(columns, own)


def fit_summary(ranking: Comparison, tables: Mapping[str, Columns]) -> dict[str, Any]:
    best, models = ranking.fits[ranking.best], tables["models"]
    keys = ("rss", "r_squared", "aicc", "rmse", "n", "dropped", "ok", "restarts", "agreed")
    summary = {key: getattr(best, key) for key in keys} | {
        "model": ranking.best,
        "response": best.response,
        "along": best.layout.along or "",
        "dose_response": _is_dose_response(best),
        "variance_power": best.variance.power,
        "lowest_r1": float(np.fmin.reduce(models["r1"])),
        "highest_r1": float(np.fmax.reduce(models["r1"])),
        "all_adequate": bool((models["r1"] > ADEQUATE_ALIGNMENT).all()),
        "all_signs_pass": bool(models["signs_pass"].all()),
    }
    if best.group:
        summary["groups_p_value"] = tables["group_tests"]["p_value"][0]
    if (gains := tables.get("gains")) and (rivals := gains["model"] != gains["than_model"]).any():
        rss, m = (float(gains[key][rivals].min()) for key in ("rss_ratio", "m_ratio"))
        summary |= {"lowest_rss_ratio": rss, "rss_over_threefold": rss > 3}
        summary |= {"lowest_m_ratio": m, "m_almost_halved": 1.5 <= m < 2}
    return summary


def _is_dose_response(fit: Fit) -> bool:
    """Whether a power or logarithm of the predictor is squashed, as in 1/(1 + (x/e)^b)."""
    assert fit.formula
    for path in paths_to(fit.formula.right, fit.layout.along or ""):
        steps = [(node.op, side) for node, side in path]
        scaling = [*takewhile(lambda step: step[0] in ("*", "/"), steps)]
        first, *rest = steps[len(scaling) :] or [("", 0)]
        if first in (("^", 0), ("log", 0)) and {*rest} & {("/", 1), ("exp", 0), ("pnorm", 0)}:
            return True
    return False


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
    scatters = optimal and fit.rss > 0  # An exact fit has an infinite F and AICc.
    return _labels(curve) | {
        "k": fit.n - fit.dof,
        "rss": fit.rss if optimal else check.sse,
        "m": check.m,
        "r1": check.r1,
        "r_squared": fit.r_squared if optimal else math.nan,
        "f": check.f if scatters else math.nan,
        "aicc": ranking.aicc[curve.model] if scatters else math.nan,
        "akaike_weight": ranking.weights[curve.model] if optimal else math.nan,
        "sign_runs": check.runs,
        "runs_p": check.runs_p,
        "lack_of_fit_p": fit.lack_of_fit() if optimal else math.nan,
        "signs_pass": check.signs_pass,
        "ok": fit.ok or not optimal,
    }


def _gains(models: Sequence[Columns]) -> Columns:
    """Each curve against the worse ones of the same model, or fitted in the same way."""
    rows = []
    for one, other in permutations(models, 2):
        ways = [row["method"] == LEAST_SQUARES for row in (one, other)]
        if one["rss"] <= other["rss"] and (one["model"] == other["model"] or ways[0] == ways[1]):
            with np.errstate(all="ignore"):
                rss, m = (np.divide(other[key], one[key]) for key in ("rss", "m"))
            names = {key: one[key] for key in ("model", "method")}
            names |= {f"than_{key}": other[key] for key in names}
            rows.append(names | {"rss_ratio": rss, "m_ratio": m, "m_reduction": 1 - 1 / m})
    return _stack(rows)


def _beside(predictors: Mapping[str, Any], own: Columns) -> Columns:
    """The predictors, first and under their own names unless ours have taken those."""
    taken = {*own, "id", "model", "method", "curve"}
    return {f"{name}_" if name in taken else name: x for name, x in predictors.items()} | own


def _residuals(fit: Fit) -> Columns:
    own = {
        "observed": fit.observed,
        "fitted": fit.fitted,
        "residual": fit.residuals,
        "scaled_residual": fit.scaled_residuals,
        "normal_quantile": fit.normal_quantiles,
    }
    return _beside(fit.columns, own) | _curve_names(fit, fit.layout.curve_of_row)


def _curve_names(fit: Fit, curves: Any) -> Columns:
    return {"curve": np.array(fit.layout.labels)[curves]} if fit.layout.factors else {}


def _on_a_grid(curves: Sequence[Curve]) -> Columns:
    """The best model and, if it is a curve, the others that share its axes."""
    best = curves[0].fit
    grid, names = best.grid(), _curve_names(best, best.layout.grid()[1])
    return _stack(
        [
            _beside(grid, curve.fit.bands(grid).columns()) | _labels(curve) | names
            for curve in (curves if best.layout.along else curves[:1])
            if (curve.fit.predictors, curve.fit.response) == (best.predictors, best.response)
        ]
    )
