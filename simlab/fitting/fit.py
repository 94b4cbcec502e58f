"""Least-squares fitting that needs no starting values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Seed
from simlab.errors import InputError, check_choice
from simlab.fitting import inference
from simlab.fitting.formula.black_box import BlackBoxModel
from simlab.fitting.formula.parser import Formula
from simlab.fitting.optimize.search import Method
from simlab.fitting.projection import Sample
from simlab.fitting.request import Limits, Request, read_request
from simlab.fitting.result import Fit
from simlab.fitting.rows import Locate, column_names, index_place, usable_rows
from simlab.fitting.solver.diagnosis import diagnose
from simlab.fitting.solver.solve import Solved, solve
from simlab.frames import Labels, row_labels


def fit(
    formula: str | Formula | Callable[..., Any],
    data: Any,
    *,
    rng: Seed = None,
    weights: ArrayLike | str | None = None,
    bounds: Limits | None = None,
    fixed: Mapping[str, float] | None = None,
    start: Mapping[str, float] | None = None,
    parameters: Sequence[str] | None = None,
    response: str | None = None,
    errors: inference.Errors = "ordinary",
    level: float = 0.95,
    method: Method = "auto",
    locate: Locate = index_place,
) -> Fit:
    """Fit a curve or surface by least squares, with no starting values.

    Parameters
    ----------
    formula : str, Formula or callable
        Such as "y ~ a*exp(-b*x)", or a function f(x, a, b). Names that are not columns of `data`
        are the parameters.
    data : data frame, dict or structured array
        Columns of shape (n,). Rows with a NaN are dropped and counted.
    rng : int, Generator or None
        The source of the search's starts. None draws fresh entropy.
    weights : array of shape (n,) or str, optional
        Proportional to 1/variance: an array, a column's name, or an expression such as "1/sd^2".
    bounds : dict, optional
        A (low, high) pair by parameter. None leaves a side open.
    fixed : dict, optional
        Values to hold parameters at.
    start : dict, optional
        Values to try beside the search's own. The search stays global.
    parameters : list of str, optional
        The parameters' names. All other names must then be columns.
    response : str, optional
        The column that a function is fitted to; "y" by default.
    errors : {"ordinary", "sandwich"}
        The kind of standard errors. Sandwich ones (HC1) allow the variance to change.
    level : float
        The level of intervals and bands.
    method : {"auto", "contraction-expansion", "plain"}
        The search: descents from many starts; those with the published lattice cycles in every
        round; or the cycles alone.
    locate : callable, optional
        Turns a row number and a column's name into the place that an error message names.

    Returns
    -------
    Fit
        It shows as a table of the estimates. Check `ok` or `warnings` before you trust them.

    References
    ----------
    Golub & Pereyra (1973), SIAM Journal on Numerical Analysis 10:413, for variable projection.
    Gu, Hui & Mo (1998), Acta Agronomica Sinica 24:513, for contraction-expansion.

    Examples
    --------
    >>> data = {"x": [0, 1, 2, 3, 4, 5], "y": [9.9, 6.2, 3.6, 2.3, 1.3, 0.8]}
    >>> result = fit("y ~ a*exp(-b*x)", data, rng=1)
    >>> result.to_frame()[["estimate", "std_error"]].round(3)  # doctest: +NORMALIZE_WHITESPACE
               estimate  std_error
    parameter
    a             9.950      0.092
    b             0.496      0.009
    """
    check_choice("errors", errors, inference.Errors)
    check_choice("method", method, Method)
    if not 0 < level < 1:
        raise InputError(f"level is {level}. It must lie between 0 and 1, as 0.95 does.")
    # Overflow and NaN are everyday events in the search, where they only mark a bad point.
    with np.errstate(all="ignore"):
        request = read_request(
            formula,
            column_names(data),
            response=response,
            parameters=parameters,
            bounds=bounds or {},
            fixed=fixed or {},
            start=start or {},
        )
        sample, used, dropped = usable_rows(data, request, weights, locate)
        model, columns = request.model, sample.columns
        if isinstance(model, BlackBoxModel):
            model, columns = model.read_on(columns)
        solved = solve(
            model,
            replace(sample, columns=columns),
            bounds=request.bounds,
            start=request.start,
            method=method,
            rng=np.random.default_rng(rng),
        )
        return _describe(request, sample, solved, used, dropped, errors, level, row_labels(data))


def _describe(
    request: Request,
    sample: Sample,
    solved: Solved,
    used: Booleans,
    dropped: int,
    errors: inference.Errors,
    level: float,
    index: Labels,
) -> Fit:
    solution, search = solved.solution, solved.search
    names, free = request.names, request.model.parameters
    rows, rank = len(sample.y), solution.root_inverse.shape[1]
    dof = rows - rank
    warnings, unreliable = diagnose(solved)
    estimates = dict(zip(free, solution.values, strict=True)) | request.fixed
    values = np.array([estimates[label] for label in names])
    root = inference.covariance_root(solution, dof, errors)
    places = [names.index(label) for label in free]
    full_root = np.zeros((len(names), rank))
    full_root[places] = np.where(unreliable[:, None], np.nan, root)
    std_errors = np.full(len(names), np.nan)
    std_errors[places] = np.hypot.reduce(full_root[places], axis=1, initial=0 if rank else np.nan)
    reach = inference.t_quantile(level, dof) * std_errors
    weights = sample.weigh(sample.weigh(np.ones(rows)))
    total = weights @ (sample.y - np.average(sample.y, weights=weights)) ** 2
    likelihood = inference.log_likelihood(solution.rss, rows, sample.root_weights)

    def by_name(array: Floats) -> dict[str, float]:
        return dict(zip(names, array.tolist(), strict=True))

    return Fit(
        parameters=by_name(values),
        std_errors=by_name(std_errors),
        rss=solution.rss,
        r_squared=float(1 - solution.rss / total) if np.ptp(sample.y) else np.nan,
        n=rows,
        dropped=dropped,
        warnings=warnings,
        formula=request.formula,
        response=request.response_text,
        predictors=request.predictors,
        fixed=tuple(request.fixed),
        t=by_name(values / std_errors),
        p_values=by_name(inference.two_sided_p(values / std_errors, dof)),
        low=by_name(values - reach),
        high=by_name(values + reach),
        level=level,
        covariance=full_root @ full_root.T,
        dof=dof,
        rmse=float(np.sqrt(solution.rss / dof)) if dof else np.nan,
        aicc=inference.corrected_aic(likelihood, rows, rank),
        used=used,
        index=np.flatnonzero(used) if index is None else index[used],
        columns=dict(sample.columns),
        weights=weights,
        observed=sample.y,
        fitted=solution.predicted,
        residuals=sample.y - solution.predicted,
        restarts=len(search.values) if search else 0,
        agreed=search.agreed if search else 0,
        evaluations=search.objective.evaluations if search else 1,
        trace=tuple(search.trace) if search else (),
        _model=request.model,
        _covariance_root=root,
    )
