"""Performance from a table of estimates, whatever software made it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simlab.arrays import Floats, Seed
from simlab.errors import InputError, check_choice
from simlab.frames import Frame, frame
from simlab.performance.accumulator import Accumulator
from simlab.performance.columns import find_columns, stacked
from simlab.performance.groups import Groups
from simlab.performance.measures import LARGEST
from simlab.performance.resampling import OwnMeasure
from simlab.performance.results import (
    MOST_ESTIMATES,
    Keys,
    Performance,
    sample_size,
    tabulate,
)

_GAPS = ("", ".", "NA", "NaN")


def performance(
    estimates: Frame | Mapping[str, Any],
    *,
    estimate: str | None = None,
    se: str | None = None,
    method: str | None = None,
    by: str | Sequence[str] = (),
    pool: str | Sequence[str] = (),
    replicate: str | None = None,
    truth: float | str | None = None,
    reference: object = None,
    estimand: str | None = None,
    df: str | None = None,
    low: str | None = None,
    high: str | None = None,
    p_value: str | None = None,
    reject: str | None = None,
    means: str | Sequence[str] = (),
    level: float | str = 0.95,
    alpha: float | str | None = None,
    null: float = 0.0,
    measures: Mapping[str, OwnMeasure] | None = None,
    rng: Seed = None,
) -> Performance:
    """Bias, precision, coverage and power of methods, each with its Monte Carlo error.

    A column that has an argument's own name, or its name in R's broom, need not be given. If
    `estimate` names another column, though, `df`, `low`, `high`, `p_value` and `reject` are used
    only when given. Where methods stand side by side, give patterns, such as "b_{method}".

    Parameters
    ----------
    estimates : DataFrame or dict of columns
        A row for each replicate, method and condition. A missing value marks a failure.
    estimate, se : str, optional
        The columns of the estimate and of its reported standard error.
    method : str, optional
        The column that names the method.
    by : str or list of str
        The columns that tell conditions apart. A further column that looks like one is refused.
    pool : str or list of str
        Columns that look like conditions, and are none.
    replicate : str, optional
        The column that names the data set. Without it, methods are paired by the rows' order.
    truth : float or str, optional
        The true value, or its column. Bias, MSE and coverage need it.
    reference : str, optional
        The method that the others are compared with. By default, the first.
    estimand : str, optional
        The column that names the estimand, if there are several.
    df : str, optional
        The column of degrees of freedom, for intervals from t rather than the normal.
    low, high : str, optional
        The columns of the interval's ends, in place of estimate ± z·se.
    p_value, reject : str, optional
        The column of a test's p-value, or of its decision as 0 or 1.
    means : str or list of str
        Further columns to average.
    level : float or str
        The intervals' nominal coverage, or the column in `by` that holds it.
    alpha : float or str, optional
        A p-value at or below this rejects. By default, 1 − `level`. It too may be in `by`.
    null : float
        With no test, an interval that misses this value rejects.
    measures : dict of callable, optional
        Further measures by name, such as `lambda estimate, truth: np.median(estimate) - truth`.
        Each takes what it names as arrays over the replicates. Its error is by the bootstrap.
    rng : int or Generator, optional
        For that bootstrap.

    Returns
    -------
    Performance
        `.to_frame()` has a row for each condition, method and measure, and `.differences` the
        same for each method less the reference. `.table()` lays them out as a paper does.

    References
    ----------
    Morris, White and Crowther (2019), Statistics in Medicine 38, 2074-2102.

    Examples
    --------
    >>> import simlab
    >>> rows = {"method": list("AAABBB"), "estimate": [0.8, 1.0, 1.2, 1.1, 1.5, 1.9]}
    >>> table = simlab.performance(rows, truth=1).to_frame()
    >>> print(table[table["measure"] == "bias"].round(3).to_string(index=False))
    method measure  value  mcse  replicates
         A    bias    0.0 0.115           3
         B    bias    0.5 0.231           3
    """
    table = frame(estimates) if isinstance(estimates, Mapping) else estimates
    if not hasattr(table, "columns"):
        raise InputError("The estimates must be a data frame, or a dict of columns.")
    by, means, pool = (
        [each] if isinstance(each, str) else list(each) for each in (by, means, pool)
    )
    if "estimand" in by and estimand is None:
        estimand = by.pop(by.index("estimand"))
    if "truth" in by and "truth" in table:  # The results have their own use for that name.
        table, by[by.index("truth")] = table.assign(true_value=table["truth"]), "true_value"
    given = {"estimate": estimate, "se": se, "df": df, "low": low, "high": high}
    given |= {"p_value": p_value, "reject": reject, "method": method, "estimand": estimand}
    given |= {"replicate": replicate}
    if truth is None or isinstance(truth, str):
        given["truth"] = truth
    table = stacked(table, [*given.values(), *by, *means])
    columns = find_columns(list(table.columns), given, by, means)
    unused = [name for name in table.columns if name not in {*columns.values(), *by, *means}]
    keys = {name: name for name in by} | {
        role: columns.pop(role) for role in ("method", "estimand") if role in columns
    }
    if not len(table):
        raise InputError("There are no estimates: the table has no rows.")
    if not (truth is None or isinstance(truth, str) or abs(truth) <= LARGEST):
        raise InputError(
            f"truth is {truth}. Give a finite number under {LARGEST:g}, or the name of a column."
        )
    levels: dict[str, Any] = {"level": level, "alpha": alpha}
    for role, value in levels.items():
        if isinstance(value, str) and not (value in by and table[value].dtype.kind == "f"):
            raise InputError(f"{role} is '{value}'. Give a fraction, or a column of them in `by`.")
    for name in pool:
        check_choice("pool", name, table.columns)
    doubtful = [n for n in (*unused, columns.get("truth")) if n is not None and n not in pool]
    groups = Groups(table, keys, columns.pop("replicate", None), doubtful)
    outputs = {
        role: _numbers(table, name, role)[groups.order]
        for role, name in (columns | {name: name for name in means}).items()
    }
    reference = groups.choose_reference(reference)
    small = len(table) <= MOST_ESTIMATES
    keep = None if small or measures else sample_size(len(groups.rows))

    def accumulators() -> Iterator[tuple[Keys, Accumulator]]:
        for key, rows in groups.rows.items():
            own = {role: values[rows] for role, values in outputs.items()}
            theirs = groups.paired(key, reference, own, outputs)
            true = None if truth is None or isinstance(truth, str) else float(truth)
            if "truth" in own and (true := _constant(own["truth"])) is not None:
                del own["truth"]
                (theirs or {}).pop("truth", None)
            named = dict(zip(groups.names, key, strict=True))
            nominal = {role: named.get(value, value) for role, value in levels.items()}
            accumulator = Accumulator(true, **nominal, null=null, keep=keep)
            accumulator.add(own, size=rows.stop - rows.start, reference=theirs)
            accumulator.labels = groups.labels(rows)
            yield named, accumulator

    result = tabulate(
        accumulators(), reference=reference, measures=measures, estimates=small, rng=rng
    )
    # A table of estimates does not say whether a method warned.
    rows = result.tables["performance"]
    known = {"performance": rows[rows["measure"] != "warnings"].reset_index(drop=True)}
    tables = {**result.tables, **known}
    return replace(result, tables=tables, warnings=tuple(groups.doubts()), unused=tuple(unused))


def _numbers(table: Frame, name: str, role: str) -> Floats:
    if table[name].dtype.kind in "biuf":
        values: Floats = table[name].to_numpy(dtype=float, na_value=np.nan)
    else:
        codes, cells = table[name].factorize()
        numbers = np.full(len(cells) + 1, np.nan)  # The last is for a missing cell's code, -1.
        for code, cell in enumerate(cells):
            try:
                numbers[code] = np.nan if cell in _GAPS else float(cell)
            except TypeError, ValueError:
                raise InputError(
                    f"Row {(codes == code).argmax() + 1} of the data has {name} = '{cell}'. "
                    "It must be a number, or missing where the method failed."
                ) from None
        values = numbers[codes]
    if role in ("p_value", "reject") and (wrong := (values < 0) | (values > 1 + 1e-9)).any():
        raise InputError(
            f"Row {wrong.argmax() + 1} of the data has {name} = {values[wrong][0]:g}. "
            "It must lie between 0 and 1."
        )
    if role == "reject" and (wrong := (values > 0) & (values != 1)).any():
        raise InputError(
            f"Row {wrong.argmax() + 1} of the data has {name} = {values[wrong][0]:g}. A decision "
            "is 0 or 1. If these are p-values, name the column as p_value."
        )
    if role == "truth" and (wrong := np.abs(values) > LARGEST).any():
        raise InputError(
            f"Row {wrong.argmax() + 1} of the data has {name} = {values[wrong][0]:g}, which is "
            "too large to compute with."
        )
    return values


def _constant(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    return float(known[0]) if len(known) and (known == known[0]).all() else None
