"""Telling the reader of the replicates that failed or warned."""

from dataclasses import replace
from typing import Any

import pandas as pd

from simlab.engine.session import RunState
from simlab.results import Output

_MOST_KINDS = 10


def with_failures(output: Output, state: RunState) -> Output:
    """Add the tables `failures` and `warnings`, where there were any, and say so in words."""
    tables, captions, texts = dict(output.tables), dict(output.captions), []
    if failures := list(state.failures.values()):
        tables["failures"] = _table([{"row": n, **row} for n, row in enumerate(failures, start=1)])
        captions["failures"] = (
            "Cells with failed replicates. `simlab replay FOLDER ROW` calls a row's first again."
        )
        for method, rows in tables["failures"].groupby(_column(failures, "method"), sort=False):
            first = rows.iloc[0]
            texts.append(
                f"{rows['failures'].sum():,} of {rows['replicates'].sum():,} replicates"
                f"{_of(method)} in {_cells(rows)} failed, "
                f"and the estimates leave them out. The first was replicate "
                f"{first['first_replicate']} of {first['cell']}: {first['cause'].rstrip('.')}. "
                "To call it again, run `simlab replay` on the result folder"
                + (f", with row {first['row']}." if first["row"] > 1 else ".")
            )
    if warned := list(state.warned.values()):
        tables["warnings"] = _table(warned)
        captions["warnings"] = (
            "The replicates that gave each kind of warning, and the first message. A warning in a "
            "vectorised call counts for its whole block."
        )
        kinds = tables["warnings"].groupby([_column(warned, "method"), "kind"], sort=False)
        for (method, kind), rows in list(kinds)[:_MOST_KINDS]:
            first = rows.iloc[0]
            texts.append(
                f"{rows['warnings'].sum():,} of {rows['replicates'].sum():,} replicates"
                f"{_of(method)} in {_cells(rows)} gave a warning ({kind}), which alone is no "
                f"failure. The first was replicate {first['first_replicate']} of "
                f"{first['cell']}: {first['message'].rstrip('.')}."
            )
        if kinds.ngroups > _MOST_KINDS:
            texts.append(f"warnings.csv lists {kinds.ngroups - _MOST_KINDS:,} more kinds.")
    return replace(output, tables=tables, captions=captions, warnings=[*texts, *output.warnings])


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table if any(row["method"] for row in rows) else table.drop(columns="method")


def _column(rows: list[dict[str, Any]], name: str) -> pd.Series:
    return pd.Series([row[name] for row in rows])


def _of(method: object) -> str:
    return f" of {method}" if method else ""


def _cells(rows: pd.DataFrame) -> str:
    return "1 cell" if len(rows) == 1 else f"{len(rows):,} cells"
