"""The exact copy of a result table: a CSV file that reads back to the last bit."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic_core import to_json

from simlab.errors import InputError
from simlab.tables.formulas import escape, unescape
from simlab.tables.read.numerals import plain_floats

BLOCK_CELLS = 60_000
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
    """`frame` with the dtypes, names and index that `read_csv` will give back."""
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError(f"A table has two columns of one name. Rename one of: {names}.")
    columns = (_as_type(column, _type_of(column)) for _, column in frame.items())
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def write_csv(frame: pd.DataFrame, path: Path) -> dict[str, str]:
    """Write UTF-8 at full precision, and return the column types that `read_csv` needs."""
    frame = plain(frame)
    types = {name: _type_of(column) for name, column in frame.items()}
    step = _block_rows(len(types))
    columns = [_written(frame[name], kind, step) for name, kind in types.items()]
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(_quoted(escape(name)) or '""' for name in types) + "\n")
        for block in zip(*columns, strict=True):
            if len(block) == 1:  # Other programs skip a blank line.
                block = ([cell or '""' for cell in block[0]],)
            file.write("\n".join(map(",".join, zip(*block, strict=True))) + "\n")
    return types


def read_csv(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    """Read what `write_csv` wrote."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            names = [unescape(name) for name in next(csv.reader(file), [])]
            if sorted(names) != sorted(types):
                raise ValueError(f"its columns should be {', '.join(types)}")
            parts = {name: [_parsed([], types[name])] for name in names}
            for cells in _blocks(file, len(names)):
                for index, name in enumerate(names):
                    parts[name].append(_parsed(cells[index :: len(names)], types[name]))
    except (OSError, ValueError, OverflowError, csv.Error) as error:
        raise InputError(
            f"{path} is not as simlab wrote it: {error}. Repeat the run to restore it."
        ) from None
    columns = {name: pd.Series(np.concatenate(parts.pop(name)), copy=False) for name in names}
    return pd.DataFrame({n: _as_type(c, types[n]) for n, c in columns.items()}, copy=False)


def _block_rows(width: int) -> int:
    """Few enough for the processor's cache, but enough to repay a call for each column."""
    return max(BLOCK_CELLS // max(width, 1), 100)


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


def _blocks(file: TextIO, width: int) -> Iterator[list[str]]:
    """Runs of whole rows, each as one flat list of cells."""
    while text := "".join(islice(file, _block_rows(width))):
        inside_quotes = text.count('"') % 2
        while inside_quotes and (line := file.readline()):
            text += line
            inside_quotes ^= line.count('"') % 2
        if '"' in text or "\r" in text:
            cells = list(chain.from_iterable(csv.reader(io.StringIO(text, newline=""))))
        else:
            cells = text.removesuffix("\n").replace("\n", ",").split(",")
        if not width or len(cells) % width:
            raise ValueError("a row has too few or too many cells")
        yield cells


def _parsed(cells: list[str], kind: str) -> NDArray[Any]:
    if kind == "float":
        values = plain_floats(cells)
        if (gaps := np.isnan(values).sum()) and gaps != cells.count(""):
            raise ValueError("a number column holds text")
        return values
    if kind == "int":
        return np.array(cells, dtype=np.int64)
    meanings = {cell: _meaning(cell, kind) for cell in set(cells)}
    return np.fromiter(map(meanings.__getitem__, cells), dtype=object, count=len(cells))


def _meaning(cell: str, kind: str) -> str | int | bool | None:
    if not cell and kind.endswith("or missing"):
        return None
    if kind.startswith("text"):
        return unescape(cell)
    if kind.startswith("int"):
        return int(cell)
    if cell not in ("True", "False"):
        raise ValueError(f"'{cell}' is neither True nor False")
    return cell == "True"
