"""The exact copy of a result table: a CSV file that reads back to the last bit."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from simlab.errors import InputError
from simlab.tables.formula_escape import escape, unescape
from simlab.tables.parser import parse_csv

BLOCK_CELLS = 60_000  # Written at a time, which caps the memory.
NEEDS_QUOTES = re.compile(r'[",\r\n;\t]')  # Excel splits at ; or a tab in some locales.
DTYPES = {
    "float": "float64",
    "int": "int64",
    "bool": "bool",
    "text": "str",
    "int or missing": "Int64",
    "bool or missing": "boolean",
    "text or missing": "str",
}
KINDS = {"floating": "float", "mixed-integer-float": "float", "integer": "int", "boolean": "bool"}


def plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Give a table the form in which `read_csv` returns it.

    Parameters
    ----------
    frame : DataFrame
        Any table whose columns have distinct names.

    Returns
    -------
    DataFrame
        With names as text, rows numbered from 0, and only floats, integers, booleans or text.
    """
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError(f"A table has two columns of one name. Rename one of: {names}.")
    columns = (_as_type(column, _type_of(column)) for _, column in frame.items())
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def write_csv(frame: pd.DataFrame, path: Path) -> dict[str, str]:
    """Write a table as UTF-8, with every number exact to the last bit.

    Parameters
    ----------
    frame : DataFrame
        The table. Its index is not written.
    path : Path
        The file to create or replace.

    Returns
    -------
    dict of str to str
        The type of each column, for `read_csv`.
    """
    frame = plain(frame)
    types = {name: _type_of(column) for name, column in frame.items()}
    step = max(BLOCK_CELLS // max(len(types), 1), 100)
    columns = [_written(frame[name], kind, step) for name, kind in types.items()]
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(_quoted(escape(name)) or '""' for name in types) + "\n")
        for block in zip(*columns, strict=True):
            if len(block) == 1:  # Other programs skip a blank line.
                block = ([cell or '""' for cell in block[0]],)
            file.write("\n".join(map(",".join, zip(*block, strict=True))) + "\n")
    return types


def read_csv(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    """Read a file that `write_csv` wrote. For any other file, use `read_table`.

    Parameters
    ----------
    path : Path
        The file.
    types : mapping of str to str
        What `write_csv` returned.

    Returns
    -------
    DataFrame
        Equal to `plain` of the table that was written.
    """
    try:
        with path.open(encoding="utf-8", newline="") as file:
            names = [unescape(name) for name in next(csv.reader(file), [])]
        if sorted(names) != sorted(types):
            raise ValueError(f"its columns should be {', '.join(types)}")
        if not names:
            return plain(pd.DataFrame())
        data, kinds = path.read_bytes(), [types[name] for name in names]
        cells = parse_csv(
            io.BytesIO(data.replace(b"\0", b"\xff")),  # pandas would end a cell at a NUL.
            encoding_errors="surrogateescape",
            header=0,
            names=range(len(names)),
            dtype={j: object if "text" in kind else DTYPES[kind] for j, kind in enumerate(kinds)},
            na_values={j: [""] for j, kind in enumerate(kinds) if kind != "text"},
        )
        short = data.count(b",") < (len(cells) + 1) * (len(names) - 1)
        if short or not isinstance(cells.index, pd.RangeIndex):
            raise ValueError("a row has too few or too many cells")
    except (OSError, ValueError, TypeError, OverflowError, csv.Error) as error:
        raise InputError(
            f"{path} is not as simlab wrote it: {error}. Repeat the run to restore it."
        ) from None
    for j, kind in enumerate(kinds):
        if "text" in kind:
            cells[j] = _as_type(cells[j].map(cache(_text), na_action="ignore"), kind)
    return cells.set_axis(names, axis=1)


def _text(cell: str) -> str:
    return unescape(cell.replace("\udcff", "\0"))


def _type_of(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = KINDS.get(pd.api.types.infer_dtype(column, skipna=True), "text")
    return f"{kind} or missing" if kind != "float" and column.hasnans else kind


def _as_type(column: pd.Series, kind: str) -> Any:
    if kind == "float":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    converted = column.astype(DTYPES[kind])
    if kind == "text or missing":
        converted = converted.where(column.notna())
    return converted.reset_index(drop=True)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _written(column: pd.Series, kind: str, step: int) -> Iterator[list[str]]:
    """The column's cells, `step` rows at a time."""
    starts = range(0, len(column), step)
    if kind in ("float", "int"):
        values = column.to_numpy()
        for start in starts:
            # The JSON writer finds the shortest exact digits several times faster than repr.
            text = to_json(values[start : start + step].tolist()).decode()[1:-1]
            yield text.replace("NaN", "").replace("Infinity", "inf").split(",")
        return
    # Not pd.factorize: it takes texts that differ only after a NUL for the same.
    items = column.to_numpy(dtype=object, na_value=None)
    empty = "'" if kind == "text or missing" else ""
    for start in starts:
        block = items[start : start + step].tolist()
        cells = {item: _quoted(escape(str(item))) or empty for item in set(block)} | {None: ""}
        yield list(map(cells.__getitem__, block))
