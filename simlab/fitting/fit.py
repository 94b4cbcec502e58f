"""Least-squares fitting that needs no starting values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Seed
from simlab.errors import InputError, check_choice
from simlab.fitting.formula.model import TreeModel
from simlab.fitting.formula.parser import Formula
from simlab.fitting.inference import Errors, corrected_aic, uncertainty
from simlab.fitting.labels import labelled, with_codes
from simlab.fitting.optimize.search import Method
from simlab.fitting.problem import Problem, in_group
from simlab.fitting.request import Limits, Request, read_request
from simlab.fitting.result import Fit
from simlab.fitting.reweighting import reweight
from simlab.fitting.rows import Locate, Rows, column_names, index_place, too_few_rows, usable_rows
from simlab.fitting.solver.diagnosis import diagnose
from simlab.fitting.solver.solve import Solved
from simlab.fitting.variance import Variance, constant_variance, power_variance
from simlab.frames import Labels, row_labels


def fit(
    formula: str | Formula | Callable[..., Any],
    data: Any,
    *,
    rng: Seed = None,
    group: str | None = None,
    shared: Sequence[str] = (),
    weights: ArrayLike | str | None = None,
    bounds: Limits | None = None,
    fixed: Mapping[str, float] | None = None,
    start: Mapping[str, float] | None = None,
    parameters: Sequence[str] | None = None,
    response: str | None = None,
    errors: Errors = "auto",
    level: float = 0.95,
    method: Method = "auto",
    exact: bool = False,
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
    group : str, optional
        A column of labels. Each group gets its own parameters, named as in "b[control]".
    shared : list of str
        The parameters that all groups have in common.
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
    errors : {"auto", "reweighted", "ordinary", "sandwich"}
        "auto" keeps the least-squares estimates. Where the residuals clearly show that the variance
        is a power of the mean, the errors and bands follow it. "reweighted" estimates that power
        and weights the fit by it. "ordinary" assumes a constant variance. "sandwich" is HC1.
    level : float
        The level of intervals and bands.
    method : {"auto", "contraction-expansion", "plain"}
        The search: descents from many starts; those with the published lattice cycles in every
        round; or the cycles alone.
    exact : bool
        Allow as many parameters as rows, for a curve that passes through every point.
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
    check_choice("errors", errors, Errors)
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
            group=group,
            shared=[shared] if isinstance(shared, str) else shared,
        )
        rows = usable_rows(data, request, weights, locate)
        problem, rng = _problem(request, rows, method), np.random.default_rng(rng)
        sample = rows.sample
        if not exact and np.ptp(sample.y) == 0 and len(sample.y) > 1:
            raise InputError(
                f"The response {request.response_text} is constant: it is {sample.y[0]:g} in all "
                f"{len(sample.y)} usable rows, so there is no curve to fit."
            )
        solved = problem.solve(sample, rng)
        if not exact and not solved.solution.dof:
            raise too_few_rows(len(solved.model.parameters), len(sample.y))
        if errors == "reweighted" and request.is_logged:
            raise InputError("A logarithm cannot be reweighted by its mean. Use one or the other.")
        if errors == "reweighted":
            solved, variance = reweight(problem, replace(solved, sample=sample), rng)
        elif errors == "ordinary" or request.is_logged:
            variance = constant_variance(solved.solution)
        else:
            variance = power_variance(solved.solution, sample.y, if_clear=True)
        return _describe(request, rows, problem, solved, variance, errors, level, row_labels(data))


def _problem(request: Request, rows: Rows, method: Method) -> Problem:
    model = request.model
    if model.tree:
        model = TreeModel(with_codes(model.tree, rows.levels), model.parameters)
    groups = tuple(rows.levels[request.group]) if request.group else ("",)
    return Problem(
        model, request.bounds, request.start, method, request.group, groups, request.shared
    )


def _describe(
    request: Request,
    rows: Rows,
    problem: Problem,
    solved: Solved,
    variance: Variance,
    errors: Errors,
    level: float,
    index: Labels,
) -> Fit:
    solution, y = solved.solution, rows.sample.y
    warnings, unreliable = diagnose(solved)
    errors_of = uncertainty(solution, variance, errors)
    roles = [(label, group) for label in request.names for group in problem.groups_of(label)]
    names, free = [in_group(*role) for role in roles], solved.model.parameters
    estimates = dict(zip(free, solution.values, strict=True)) | request.fixed
    values = np.array([estimates[label] for label in names])
    is_free = np.array([label not in request.fixed for label in names])
    directions = np.zeros((len(names), solution.root_inverse.shape[1]))
    directions[is_free] = np.where(unreliable[:, None], np.nan, solution.root_inverse)
    spread = errors_of.of(directions)
    known = is_free.copy()
    known[is_free] = ~unreliable
    spread = spread._replace(std_error=np.where(known, spread.std_error, np.nan))
    reach, root = spread.reach(level), directions @ errors_of.root
    weights = solved.sample.weights
    total = weights @ (y - np.average(y, weights=weights)) ** 2

    def by_name(array: Floats) -> dict[str, float]:
        return dict(zip(names, array.tolist(), strict=True))

    return Fit(
        parameters=by_name(values),
        std_errors=by_name(spread.std_error),
        rss=solution.rss,
        r_squared=float(1 - solution.rss / total),
        n=len(y),
        dropped=rows.dropped,
        warnings=warnings,
        formula=request.formula,
        response=request.response_text,
        predictors=tuple(rows.sample.columns),
        fixed=tuple(request.fixed),
        group=request.group,
        t=by_name(values / np.where(spread.std_error > 0, spread.std_error, np.nan)),
        p_values=by_name(spread.p_value(values)),
        low=by_name(values - reach),
        high=by_name(values + reach),
        level=level,
        errors=errors,
        variance=variance,
        covariance=root @ root.T,
        dof=solution.dof,
        rmse=float(np.sqrt(constant_variance(solution).scale)),
        aicc=corrected_aic(solved, variance.estimated * (errors == "reweighted")),
        used=rows.used,
        index=np.flatnonzero(rows.used) if index is None else index[rows.used],
        columns=labelled(rows.sample.columns, rows.levels),
        weights=weights,
        observed=y,
        fitted=solution.predicted,
        residuals=y - solution.predicted,
        restarts=sum(len(search.values) for search in solved.searches),
        agreed=sum(search.agreed for search in solved.searches),
        evaluations=sum(search.objective.evaluations for search in solved.searches) or 1,
        trace=tuple(solved.search.trace) if solved.search else (),
        _roles=roles,
        _rows=rows,
        _problem=problem,
        _solution=solution,
        _unreliable=unreliable & ~solution.held,
        _uncertainty=errors_of,
        _may_follow_mean=errors != "ordinary" and not request.is_logged,
    )
