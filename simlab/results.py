"""What an experiment hands back, and what a finished run holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simlab.errors import InputError
from simlab.frames import Tabular, concatenated

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

__all__ = ["Output", "Result", "Scalar"]

type Scalar = float | int | bool | str | None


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
class Result(Tabular, Output):
    """A finished run or study.

    Several runs are kept in `runs`, and their `summary` is keyed `run.key`. A study's `tables`
    are keyed `run/stem`. With `vary` they are stacked over the runs.
    """

    name: str
    title: str
    config: Mapping[str, Any]
    """The resolved config, as plain data."""
    claims: pd.DataFrame
    """A row for each published figure, with its verdict."""
    manifest: Mapping[str, Any]
    runs: Mapping[str, Result] = field(default_factory=dict)
    folder: Path | None = None
    draw: Callable[[Result, str], Figure] | None = None
    """The engine's way from the tables to a figure."""

    @property
    def varied(self) -> list[str]:
        """The keys of `vary`."""
        return list(self.config.get("vary", ()))

    @property
    def own_tables(self) -> Mapping[str, pd.DataFrame]:
        """The tables in its own folder. A study's are in the folders of its runs."""
        return {} if "runs" in self.config else self.tables

    @property
    def shown_runs(self) -> Mapping[str, Result]:
        """The runs that are drawn and shown one by one."""
        return self.runs if are_shown(len(self.runs), varied=bool(self.varied)) else {}

    def to_frame(self) -> pd.DataFrame:
        """The main table: the first that has a caption. For a study, its claims if it has any."""
        if not self.tables or (not self.own_tables and len(self.claims)):
            return self.claims
        shown = [stem for stem in self.tables if stem in self.captions]
        return self.tables[next(iter(shown or self.tables))]

    def figure(self, name: str) -> Figure:
        """Draw one of the result's figures. If the experiment is your own file, this runs it.

        Parameters
        ----------
        name : str
            The figure's file stem, or `run/stem` in a study. A wrong name lists the right ones.

        Returns
        -------
        matplotlib.figure.Figure
            In the config's style, to show, change or save.
        """
        if self.draw is None:
            raise InputError("Only a result from `simlab.run` or `simlab.load` has figures.")
        return self.draw(self, name)

    def _heading(self) -> str:
        label = f" [{self.label}]" if self.label else ""
        return f"{self.title}{label}. Tables: {', '.join(self.tables)}"


def spanning(runs: Mapping[str, Result]) -> dict[str, Any]:
    """A study's view of its runs' tables and summaries."""
    return {
        "tables": {f"{n}/{stem}": t for n, run in runs.items() for stem, t in run.tables.items()},
        "summary": {f"{n}.{key}": v for n, run in runs.items() for key, v in run.summary.items()},
    }


def joint_claims(results: Sequence[Result]) -> pd.DataFrame:
    """The claims of several results in one table."""
    having = [result.claims for result in results if len(result.claims)]
    return concatenated(having or [results[0].claims])


def are_shown(runs: int, *, varied: bool) -> bool:
    """Past a few combinations, only the figures that compare them are worth a reader's time."""
    return not varied or runs <= 4
