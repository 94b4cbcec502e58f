"""Several models fitted to the same rows, and ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simlab.arrays import Seed
from simlab.errors import InputError, check_choice, suggest
from simlab.fitting.fit import fit
from simlab.fitting.formula.expression import evaluate, gradient
from simlab.fitting.formula.names import split_names
from simlab.fitting.formula.parser import Formula, as_formula
from simlab.fitting.labels import levels_of, read_column
from simlab.fitting.result import Fit
from simlab.fitting.rows import UnfittableError, column_names, require_equal_lengths, weight_formula
from simlab.frames import Frame, Tabular, frame, row_labels

_BY_PARAMETER = ("bounds", "fixed", "start")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Tabular):
    """Every dict is keyed by the model's name, and has the lowest AICc first."""

    fits: dict[str, Fit]
    aicc: dict[str, float]
    """On the scale of the response itself, so that y and log(y) models can be compared."""
    weights: dict[str, float]
    """Akaike weights: each model's share of the evidence."""
    unfitted: dict[str, str]
    """Why a model could not be fitted to these rows."""

    @property
    def best(self) -> str:
        return next(iter(self.fits))

    def to_frame(self) -> Frame:
        """A row for each model that could be fitted, lowest AICc first."""
        fits = self.fits.values()
        columns = {
            "k": [each.n - each.dof for each in fits],
            "rss": [each.rss for each in fits],
            "r_squared": [each.r_squared for each in fits],
            "aicc": list(self.aicc.values()),
            "akaike_weight": list(self.weights.values()),
            "ok": [each.ok for each in fits],
        }
        return frame(columns, list(self.fits)).rename_axis("model")


def compare(
    formulas: Mapping[str, str | Formula] | Sequence[str | Formula],
    data: Any,
    *,
    rng: Seed = None,
    parameters: Sequence[str] | None = None,
    **options: Any,
) -> Comparison:
    """Fit several formulas to the rows that all of them can use, and rank them by AICc.

    Parameters
    ----------
    formulas : list or dict of str or Formula
        A dict's keys name the models. All must have the same response column.
    data, rng, parameters, **options
        As in `fit`. A parameter's bound, start, fixed value or sharing applies in every formula
        that has that parameter.

    Returns
    -------
    Comparison
        It shows as a table of the models. `fits[name]` is each one's `Fit`.

    References
    ----------
    Hurvich & Tsai (1989), Biometrika 76:297, for AICc.

    Examples
    --------
    >>> data = {"x": [0, 1, 2, 3, 4, 5], "y": [9.9, 6.2, 3.6, 2.3, 1.3, 0.8]}
    >>> compare({"line": "y ~ a + b*x", "decay": "y ~ a*exp(-b*x)"}, data, rng=1).best
    'decay'
    """
    available = column_names(data)
    if not isinstance(formulas, Mapping):
        formulas = {getattr(formula, "text", str(formula)): formula for formula in formulas}
    parsed = {}
    for key, source in formulas.items():
        names = as_formula(source, available, parameters).names
        parsed[key] = as_formula(source, available, [k for k in parameters or () if k in names])
    if len({frozenset(formula.response_names) for formula in parsed.values()}) != 1:
        raise InputError("To be compared, the formulas must all have the same response column.")
    shared = options.pop("shared", ())
    shared = [shared] if isinstance(shared, str) else shared
    vouched = {label for option in _BY_PARAMETER for label in options.get(option) or ()} | {*shared}
    needed: dict[str, None] = {}
    own: dict[str, tuple[str, ...]] = {}
    for key, formula in parsed.items():
        predictors, own[key] = split_names(formula, available, vouched)
        needed |= dict.fromkeys(formula.response_names + predictors)
    known = [label for labels in own.values() for label in labels]
    for label in sorted({*vouched, *(parameters or ())} - set(known)):
        raise InputError(f"No formula has a parameter '{label}'. {suggest(label, known)}")

    written = list(parsed.values())
    if isinstance(weights := options.get("weights"), str):
        written.append(weight_formula(weights, available))
        needed |= dict.fromkeys(written[-1].names)
    text = [label for formula in written for label in formula.text_columns]
    if (group := options.get("group")) is not None:
        check_choice("group", group, available)
        text.append(group)
    levels = {label: levels_of(data[label]) for label in text}
    columns = {label: read_column(data[label], label, levels) for label in [*needed, *text]}
    require_equal_lengths(columns)
    incomplete = np.isnan(np.array(list(columns.values()))).any(axis=0)
    if len(parsed) > 1:
        columns = {label: np.where(incomplete, np.nan, x) for label, x in columns.items()}
    columns |= {label: data[label] for label in text}

    fits, unfitted, seed = {}, {}, np.random.default_rng(rng).integers(2**63)
    for key, formula in parsed.items():
        shares: dict[str, Any] = {
            option: {k: v for k, v in (options.get(option) or {}).items() if k in own[key]}
            for option in _BY_PARAMETER
        }
        shares["shared"] = [label for label in shared if label in own[key]]
        try:
            # Every model gets the same stream, so that adding one changes no other.
            fits[key] = fit(
                formula, columns, rng=int(seed), parameters=own[key], **options | shares
            )
        except UnfittableError as error:
            unfitted[key] = str(error)
    if not fits:
        raise UnfittableError(next(iter(unfitted.values())))
    if (index := row_labels(data)) is not None:
        fits = {key: replace(each, index=index[each.used]) for key, each in fits.items()}

    with np.errstate(all="ignore"):
        aicc = {key: _untransformed_aicc(fits[key], parsed[key], columns) for key in fits}
        order = sorted(fits, key=lambda key: (np.nan_to_num(aicc[key], nan=np.inf), fits[key].rss))
        scores = np.array([aicc[key] for key in order])
        evidence = np.exp(np.where(scores == scores[0], 0, scores[0] - scores) / 2)
        shares_of_evidence = evidence / np.nansum(evidence)
    return Comparison(
        {key: fits[key] for key in order},
        {key: aicc[key] for key in order},
        dict(zip(order, shares_of_evidence.tolist(), strict=True)),
        unfitted,
    )


def _untransformed_aicc(fitted: Fit, formula: Formula, columns: Mapping[str, Any]) -> float:
    """A density of g(y) becomes one of y when it is multiplied by |g'(y)|."""
    assert formula.left
    response = min(formula.response_names)
    slope = evaluate(gradient(formula.left, {response})[response], columns)
    stretch = np.log(np.abs(np.broadcast_to(slope, fitted.used.shape)[fitted.used])).sum()
    return fitted.aicc - 2 * float(stretch if np.isfinite(stretch) else np.nan)
