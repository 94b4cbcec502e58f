"""What an experiment hands back, and what a finished run holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd

Scalar: TypeAlias = float | int | bool | str | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Output:
    """What an experiment's `run` returns. The engine writes all of it to the result folder."""

    tables: Mapping[str, pd.DataFrame]
    """Tidy tables by file stem, the main one first. Columns hold floats, ints, bools or text."""
    summary: Mapping[str, Scalar] = field(default_factory=dict)
    """Headline numbers, flat. Claims refer to these."""
    findings: Sequence[str] = ()
    """The main result in a few sentences, printed and put at the top of the report."""
    warnings: Sequence[str] = ()
    """What the reader must know before trusting the result."""
    captions: Mapping[str, str] = field(default_factory=dict)
    """A caption for each table that readers should see. The report only links to the others."""
    methods: str = ""
    """A paragraph with the run's real settings and citations."""
    label: str = ""
    """Set where the input is simulated, reconstructed or a stand-in. It shows on every figure."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Further text files for the folder's root, such as `model.json`."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result(Output):
    """A finished run or study.

    A study keeps its runs in `runs`. Its `tables` are keyed `run/stem` and its `summary`
    `run.key`.
    """

    name: str
    title: str
    config: Mapping[str, Any]
    """The resolved config, as plain data."""
    claims: pd.DataFrame
    """study, claim, published, computed, std_error, input, verdict, note."""
    manifest: Mapping[str, Any]
    runs: Mapping[str, Result] = field(default_factory=dict)
    folder: Path | None = None

    def __repr__(self) -> str:
        tables = ", ".join(f"{stem} ({len(table)} rows)" for stem, table in self.tables.items())
        return f"Result({self.name!r}, tables: {tables}; summary: {dict(self.summary)})"


def spanning(runs: Mapping[str, Result]) -> dict[str, Any]:
    """A study's view of its runs' tables and summaries."""
    return {
        "tables": {f"{n}/{stem}": t for n, run in runs.items() for stem, t in run.tables.items()},
        "summary": {f"{n}.{key}": v for n, run in runs.items() for key, v in run.summary.items()},
    }
