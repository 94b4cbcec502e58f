"""The forest biometry lecture's fit through chosen points, and its measures of a curve.

Smolyanov, chapter 10. The formulas for m and r₁ are inferred from the figures that it prints.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simlab.arrays import Floats, Readable
from simlab.errors import InputError
from simlab.fitting.fit import fit
from simlab.fitting.formula.names import split_names
from simlab.fitting.formula.parser import Formula, as_formula
from simlab.fitting.result import Fit
from simlab.fitting.rows import column_names

ADEQUATE_ALIGNMENT = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class Adequacy(Readable):
    sse: float
    m: float
    """The error of the equation, √(SSE / (n - K))."""
    r1: float
    """Dvoretsky's measure of alignment, √(1 - SSE/SST); 0 for a curve worse than the mean."""
    f: float
    """The regression F statistic, standing in for the lecture's undefined efficiency index."""
    runs: int
    """Runs of residuals of one sign. Residuals of zero do not count."""
    runs_p: float
    """The chance of so few runs if the signs were in random order (Wald & Wolfowitz)."""
    signs_pass: bool
    """False if the residuals all have one sign, or one run of each."""
    signs: str = field(repr=False)


def adequacy(fitted: Fit, curve: Fit | None = None) -> Adequacy:
    """The lecture's measures of how well a curve follows the data.

    Signs are taken curve by curve, in order of the predictor or, where there are several, of
    the fitted values.

    Parameters
    ----------
    fitted : Fit
        Gives the rows, and the curve unless `curve` does.
    curve : Fit, optional
        Another curve to judge on those rows, such as one from `fit_through`.

    Returns
    -------
    Adequacy
        With `sse`, `m`, `r1`, `f`, `runs`, `runs_p` and `signs_pass`.

    References
    ----------
    Smolyanov, lectures on forest biometry, chapter 10.

    Examples
    --------
    >>> data = {"x": [1, 2, 3, 4, 5], "y": [1.1, 1.9, 3.2, 3.9, 5.1]}
    >>> adequacy(fit("y ~ a + b*x", data)).signs
    '+−+−+'
    """
    predicted = curve.predict(fitted.columns) if curve else fitted.fitted
    if not np.isfinite(predicted).all():
        raise InputError("The curve has no value at some of the rows. Choose other points.")
    along = fitted.columns[fitted.layout.along] if fitted.layout.along else predicted
    # Ties are shuffled, or replicates that were typed in order of size would look like runs.
    order = np.lexsort(
        [np.random.default_rng(0).random(fitted.n), along, fitted.layout.curve_of_row]
    )
    y, w = fitted.observed[order], fitted.weights[order]
    residuals, coefficients = y - predicted[order], fitted.n - fitted.dof
    sse, total = w @ residuals**2, w @ (y - np.average(y, weights=w)) ** 2
    signs = np.sign(residuals) * (np.abs(residuals) > 1e-9 * np.abs(y).max())
    nonzero = signs[signs != 0]
    runs = int(np.count_nonzero(np.diff(nonzero, prepend=0)))
    with np.errstate(all="ignore"):
        variance = sse / fitted.dof if fitted.dof else np.nan
        return Adequacy(
            sse=float(sse),
            m=float(np.sqrt(variance)),
            r1=float(np.sqrt(np.maximum(1 - sse / total, 0))) if total else np.nan,
            f=float((total - sse) / (coefficients - 1) / variance) if coefficients > 1 else np.nan,
            runs=runs,
            runs_p=_chance_of_so_few(runs, int(np.sum(nonzero > 0)), int(np.sum(nonzero < 0))),
            signs_pass=runs > 2 or runs == 0,
            signs="".join(np.array(["0", "+", "−"])[signs.astype(int)]),
        )


def _chance_of_so_few(runs: int, above: int, below: int) -> float:
    from scipy.special import gammaln

    if not above or not below:
        return np.nan

    def log_choose(n: int, k: Any) -> Floats:
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    # r runs cut one sign into ⌈r/2⌉ pieces and the other into ⌊r/2⌋, either way round.
    counts = np.arange(2, runs + 1)
    more, fewer = (counts + 1) // 2 - 1, counts // 2 - 1
    ways = [
        log_choose(first - 1, more) + log_choose(second - 1, fewer)
        for first, second in ((above, below), (below, above))
    ]
    return min(1.0, float(np.exp(np.array(ways) - log_choose(above + below, above)).sum()))


def fit_through(formula: str | Formula, data: Any, rows: Sequence[int], **options: Any) -> Fit:
    """The curve that passes exactly through chosen rows.

    Parameters
    ----------
    formula, data, **options
        As in `fit`.
    rows : sequence of int
        The rows' positions, counted from 0: one for each free parameter.

    Returns
    -------
    Fit
        It describes those rows alone. Use `adequacy` to judge it on the others.

    References
    ----------
    Smolyanov, lectures on forest biometry, chapter 10.
    """
    columns = column_names(data)
    formula = as_formula(formula, columns, options.get("parameters"))
    length = len(data[split_names(formula, columns)[0][0]])
    if len(set(rows)) < len(rows) or not all(0 <= row < length for row in rows):
        raise InputError(f"The chosen rows must all differ, and lie between 0 and {length - 1}.")
    curve = fit(
        formula, data, weights=np.isin(np.arange(length), rows) * 1.0, exact=True, **options
    )
    needed = len(curve.parameters) - len(curve.fixed)
    if curve.n != needed:
        raise InputError(
            f"A curve with {needed} parameters goes through {needed} points, not {curve.n}. "
            f"Choose {needed}."
        )
    if curve.dof or np.abs(curve.residuals).max() > 1e-8 * np.abs(curve.observed).max():
        raise InputError(
            "No single curve of this form passes through the chosen points. Choose others, with "
            "different values of the predictor."
        )
    return curve
