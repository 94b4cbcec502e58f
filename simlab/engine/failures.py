"""Telling the reader of the replicates that failed or warned."""

from dataclasses import replace

import pandas as pd

from simlab.engine.session import RunState
from simlab.results import Output

_MOST_KINDS = 10
_CAPTIONS = {
    "failures": "Cells with failed replicates. `simlab replay FOLDER ROW` calls a row's first "
    "again.",
    "warnings": "The replicates that gave each kind of warning, and the first message. A warning "
    "in a vectorised call counts for its whole block.",
}


def with_failures(output: Output, state: RunState) -> Output:
    """Add the tables `failures` and `warnings`, where there were any, and say so in words."""
    tables, texts = {}, []
    if state.failures:
        rows = [{"row": n, **row} for n, row in enumerate(state.failures.values(), start=1)]
        tables["failures"] = pd.DataFrame(rows)
        for _, own in tables["failures"].groupby("method", sort=False):
            row = own["row"].iloc[0]
            texts.append(
                f"{_extent(own, 'failures')} failed, and the estimates leave them out. "
                f"{_first(own, 'cause')} To call it again, run `simlab replay` on the result folder"
                + (f", with row {row}." if row > 1 else ".")
            )
    if state.warned:
        tables["warnings"] = pd.DataFrame(list(state.warned.values()))
        kinds = list(tables["warnings"].groupby(["method", "kind"], sort=False))
        texts += [
            f"{_extent(own, 'warnings')} gave a warning ({kind}), which alone is no failure. "
            + _first(own, "message")
            for (_, kind), own in kinds[:_MOST_KINDS]
        ]
        if len(kinds) > _MOST_KINDS:
            texts.append(f"warnings.csv lists {len(kinds) - _MOST_KINDS:,} more kinds.")
    tables = {k: t if any(t["method"]) else t.drop(columns="method") for k, t in tables.items()}
    return replace(
        output,
        tables={**output.tables, **tables},
        captions={**output.captions, **{stem: _CAPTIONS[stem] for stem in tables}},
        warnings=[*texts, *output.warnings],
    )


def _extent(rows: pd.DataFrame, column: str) -> str:
    of = f" of {method}" if (method := rows["method"].iloc[0]) else ""
    cells = "1 cell" if len(rows) == 1 else f"{len(rows):,} cells"
    return f"{rows[column].sum():,} of {rows['replicates'].sum():,} replicates{of} in {cells}"


def _first(rows: pd.DataFrame, column: str) -> str:
    replicate, cell, text = rows.iloc[0][["first_replicate", "cell", column]]
    return f"The first was replicate {replicate} of {cell}: {text.rstrip('.')}."
