"""Numbers as a reader should see them: with no more digits than their errors support."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from simlab.arrays import Floats

_PRINTED = re.compile(r"−?\d[\d.e+-]* \(\d[\d.e+-]*\)")
_PRINTED_WITHIN = 100
ERROR_DIGITS = 2
DEFAULT_DIGITS = 4
MOST_DIGITS = 10
ERROR_NAMES = ("std_error", "mcse", "se")
ESTIMATE_NAMES = ("estimate", "mean", "computed", "conformity", "prediction", "value")


def format_number(value: float, error: float | None = None) -> str:
    """Show a number with no more digits than its error supports.

    Parameters
    ----------
    value : float
        The number. NaN gives empty text.
    error : float, optional
        Its standard error.

    Returns
    -------
    str
        `value` to the place of the error's second digit, or else to four significant digits.

    Examples
    --------
    >>> format_number(3.14159, 0.012), format_number(3.14159e-7)
    ('3.142', '3.142e-7')
    """
    if math.isnan(value):
        return ""
    if math.isinf(value) or isinstance(value, int | np.integer):
        return str(value)
    if error is not None and 0 < error < math.inf:
        decimals = _decimals(error, ERROR_DIGITS)
        if value:
            # At least one digit of the value, since 0 ± 3000 would hide its sign and size.
            decimals = min(decimals, _decimals(value, MOST_DIGITS))
            decimals = max(decimals, min(_decimals(value, 1), 0))
        return _to_place(value, decimals)
    if value == 0:
        return "0"
    decimals = _decimals(value, DEFAULT_DIGITS)
    return _to_place(value, max(decimals, 0) if abs(value) < 1e9 else decimals)


def is_printed(column: pd.Series) -> bool:
    """Whether a column of text holds numbers with their errors, such as "0.049 (0.003)".

    Such columns make a paper's table: they align as numbers do, and its rows come in groups.

    Parameters
    ----------
    column : Series
        Of a result table.
    """
    return column.dtype.kind == "O" and any(
        isinstance(cell, str) and _PRINTED.fullmatch(cell) for cell in column.head(_PRINTED_WITHIN)
    )


def rounded(frame: pd.DataFrame) -> list[list[str]]:
    """Round a table for display.

    Parameters
    ----------
    frame : DataFrame
        A column `x_mcse`, `x_se` or `x_std_error` sets the digits of `x`, and so do `x_low` and
        `x_high`. Without the prefix they belong to the estimate that stands before them.

    Returns
    -------
    list of list of str
        The rows, without the header. A missing value is empty.

    Examples
    --------
    >>> rounded(pd.DataFrame({"mean": [0.04987], "mcse": [0.00218]}))
    [['0.0499', '0.0022']]
    """
    return list(map(list, zip(*rounded_columns(frame), strict=True)))


def rounded_columns(frame: pd.DataFrame) -> list[list[str]]:
    """The columns of `rounded`."""
    floats = {
        str(name): column.to_numpy(dtype=np.float64, na_value=np.nan)
        for name, column in frame.items()
        if column.dtype.kind == "f"
    }
    errors = _errors(floats)
    columns = []
    for name, column in frame.items():
        if name in errors:
            pairs = floats[name].tolist(), errors[name].tolist()
            columns.append(list(map(format_number, *pairs, strict=True)))
        elif name in floats and name.endswith("p_value"):
            columns.append(list(map(_p_value, floats[name].tolist())))
        elif name in floats:
            columns.append(_without_errors(floats[name]))
        elif column.dtype.kind in "iu" and not column.hasnans:
            columns.append(list(map(str, column.tolist())))
        else:
            columns.append(list(map(_text, column.to_numpy(dtype=object, na_value=None))))
    return columns


def _text(item: object) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, bool | np.bool_):
        return "yes" if item else "no"
    if isinstance(item, float):
        return format_number(item)
    return "" if item is None else str(item)


def _decimals(value: float, digits: int) -> int:
    """The decimal place of the last of `digits` significant digits, after rounding."""
    return digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2])


def _to_place(value: float, decimals: int) -> str:
    short = round(float(value), decimals) if abs(value) < 1e300 else value
    if short == 0:
        return f"{0:.{decimals}f}" if 0 < decimals <= 7 else "0"
    if 1e-4 <= abs(short) < 1e9:
        return f"{short:.{max(decimals, 0)}f}"
    digits = max(decimals - _decimals(short, 16) + 15, 0)
    mantissa, _, exponent = f"{short:.{digits}e}".partition("e")
    return f"{mantissa}e{int(exponent)}"


def _without_errors(values: Floats) -> list[str]:
    decimals = _common_decimals(values[np.isfinite(values)])
    if decimals is None:
        return list(map(format_number, values.tolist()))
    # A value too small for the column's last place keeps two digits of its own.
    cells = list(map(f"%.{decimals}f".__mod__, (values + 0).tolist()))
    usual = (values == 0) | (np.isfinite(values) & (np.abs(values) >= 0.99 / 10**decimals))
    for row, value in zip(np.flatnonzero(~usual).tolist(), values[~usual].tolist(), strict=True):
        cells[row] = format_number(value, abs(value))
    return cells


def _common_decimals(values: Floats) -> int | None:
    """One decimal place for a whole column, unless its values differ too much in size."""
    sizes = np.sort(np.abs(values[values != 0]))
    if not sizes.size:
        return 0
    small, largest = sizes[len(sizes) // 5], sizes[-1]
    if largest >= 1e9:
        return None
    # Settings and typed data, such as 0.05 or 1002.5, are short already and stay whole.
    for decimals in range(5):
        if np.allclose(values.round(decimals), values, rtol=1e-13, atol=0):
            return decimals
    if small < max(1e-4, largest / 1000):
        return None
    decimals = max(_decimals(largest, DEFAULT_DIGITS), _decimals(small, DEFAULT_DIGITS - 1), 0)
    # Values that differ little, such as 1000.01 and 1000.02, keep digits enough to tell apart.
    if (spread := np.ptp(values)) > 1e-9 * largest:
        decimals = max(decimals, _decimals(spread, ERROR_DIGITS))
    return decimals


def _p_value(value: float) -> str:
    return "<0.0001" if value < 1e-4 else "" if math.isnan(value) else f"{value:.4f}"


def _errors(floats: dict[str, Floats]) -> dict[str, Floats]:
    """The standard error that sets the digits of each column that has one."""
    names = list(floats)
    errors: dict[str, Floats] = {}
    for index, name in enumerate(names):
        for suffix in ERROR_NAMES:
            if name == suffix or name.endswith(f"_{suffix}"):
                errors[name] = floats[name]
                if owner := _owner(name.removesuffix(suffix), names[:index], names):
                    errors[owner] = floats[name]
    for index, name in enumerate(names):
        prefix = name.removesuffix("low")
        if name != prefix and prefix[-1:] in ("", "_") and f"{prefix}high" in floats:
            owner = _owner(prefix, names[:index], names)
            if owner:
                with np.errstate(invalid="ignore"):
                    quarter_width = floats[f"{prefix}high"] / 4 - floats[name] / 4
                error = errors.setdefault(owner, _not_too_fine(quarter_width, floats[owner]))
                errors[name] = errors[f"{prefix}high"] = error
    return errors


def _not_too_fine(errors: Floats, values: Floats) -> Floats:
    """An interval that is pressed against a bound earns at most two digits more than the rest."""
    with np.errstate(all="ignore"):
        shares = errors / np.abs(values)
        known = shares[np.isfinite(shares)]
        return np.maximum(errors, np.abs(values) * np.median(known) / 100) if len(known) else errors


def _owner(prefix: str, before: Sequence[str], names: Sequence[str]) -> str | None:
    if prefix:
        return prefix[:-1] if prefix[:-1] in names else None
    named = [name for name in before if name in ESTIMATE_NAMES or name.startswith("mean_")]
    return (named or before)[-1] if before else None
