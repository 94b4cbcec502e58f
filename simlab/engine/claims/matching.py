"""Finding our own number for a claim, in the run that has the source's settings."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from simlab.engine.config.claims import TableCell, run_of
from simlab.engine.config.departures import differing, is_under, source_parameters
from simlab.engine.config.grids import loosely
from simlab.engine.config.resolve import Config
from simlab.engine.config.settings import Settings, plain
from simlab.errors import suggest
from simlab.results import Result


class Mistyped(LookupError):
    """The claim names something that the result does not have."""

    def __init__(self, message: str, name: str = "") -> None:
        self.message, self.name = message, name


class NotCheckable(Exception):
    """The claim is sound, but this run cannot judge it."""


@dataclass(frozen=True)
class Ours:
    value: float
    mcse: float | None = None
    replicates: float | None = None
    row: Mapping[str, Any] = field(default_factory=dict)
    """The values that picked the row, as our table spells them."""
    note: str = ""


class Matcher:
    """Looks claims up in one result. A table is indexed once, however many cells are claimed."""

    def __init__(self, config: Config, result: Result) -> None:
        self.config, self.result = config, result
        self._indexes: dict[Any, dict[tuple[Any, ...], list[int]]] = {}
        self._sources: dict[Any, Settings | None] = {}

    def find(self, reference: str | TableCell, settings: Mapping[str, Any]) -> Ours:
        """Our number. `settings` are the source's, by dotted key."""
        config, result, prefix = self.config, self.result, ""
        if config.is_study:
            name = run_of(reference)
            if (config := _pick(config.runs, name, "run")).absent:
                raise NotCheckable(config.absent)
            result, prefix = result.runs[name], f"{name}."
            reference = _inside(name, reference)
            settings = {k.removeprefix(prefix): v for k, v in settings.items() if is_under(k, name)}
        runs, reference = _candidates(config, result, reference, settings)
        tries = [self._try(run, its, reference, settings) for run, its in runs]
        ours, departures = min(tries, key=lambda found: len(found[1]))
        if ours is None or departures:
            keys = ", ".join(prefix + key for key in departures)
            raise NotCheckable(f"This run departs from the source in {keys}.")
        if not math.isfinite(ours.value):
            raise NotCheckable("The run gave no number for it.")
        return ours

    def _try(
        self, run: Config, result: Result, reference: str | TableCell, settings: Mapping[str, Any]
    ) -> tuple[Ours | None, list[str]]:
        """Our number in one run, and the settings that bear on it and are not the source's."""
        now = source = run.parameters
        if settings:
            if (key := (id(run), repr(settings))) not in self._sources:
                self._sources[key] = source_parameters(run, settings)
            source = self._sources[key]
        if source is None or now is None:
            return None, [key for key, value in settings.items() if run.value(key) != value]
        try:
            ours = self._look_up(reference, result)
        except Mistyped:
            if source is now or not (departures := differing(plain(source), plain(now))):
                raise
            return None, departures  # With other settings, it may rightly be gone.
        if source is now or source == now:
            return ours, []
        return ours, differing(source.of_row(ours.row), now.of_row(ours.row))

    def _look_up(self, reference: str | TableCell, result: Result) -> Ours:
        if isinstance(reference, str):
            return Ours(_number(_pick(result.summary, reference, "result"), reference))
        if reference.table == "runs" and "runs" not in result.tables:
            return self._look_up(reference.column, result)  # `vary`'s table of the summaries.
        table, column = _pick(result.tables, reference.table, "table"), reference.column
        if column == "value" and "value" not in table and "mean" in table:
            column = "mean"
        _pick(table, column, "column")
        row = table.iloc[[self._row(table, reference)]].to_dict("records")[0]
        mcse, note = _error(row, column)
        replicates = _number(row["replicates"], "replicates") if "replicates" in row else None
        picked = {name: row[name] for name in reference.where}
        return Ours(_number(row[column], column), mcse, replicates, picked, note)

    def _row(self, table: pd.DataFrame, reference: TableCell) -> int:
        where = reference.where
        if (key := (id(table), *where)) not in self._indexes:
            columns = [map(loosely, _pick(table, name, "column").tolist()) for name in where]
            index = self._indexes[key] = defaultdict(list)
            for row, *values in zip(range(len(table)), *columns, strict=True):
                index[tuple(values)].append(row)
        rows = self._indexes[key].get(tuple(map(loosely, where.values())), [])
        if len(rows) > 1:
            exact = [
                r for r in rows if all(str(table[c].iat[r]) == str(v) for c, v in where.items())
            ]
            rows = exact if len(exact) == 1 else rows
        if len(rows) == 1:
            return rows[0]
        raise Mistyped(_no_single_row(reference.table, table, where, rows))


def _error(row: Mapping[Any, Any], column: str) -> tuple[float | None, str]:
    """The Monte Carlo error of one of a row's numbers, and a note if it rests on an assumption."""
    if (own := f"{column}_mcse") in row:
        return _number(row[own], own), ""
    if "mcse" not in row:
        return None, ""
    mcse = _number(row["mcse"], "mcse")
    if column == "sd" and "mean" in row:
        return mcse / math.sqrt(2), "Our error of this SD assumes normal draws."
    if column not in ("value", "mean") and row.keys() & {"value", "mean"}:
        return None, ""  # A bare `mcse` belongs to the table's main column.
    return mcse, ""


def _inside(run: str, reference: str | TableCell) -> str | TableCell:
    if isinstance(reference, str):
        return reference.removeprefix(f"{run}.")
    return reference.model_copy(update={"table": reference.table.removeprefix(f"{run}/")})


def _candidates(
    config: Config, result: Result, reference: str | TableCell, settings: Mapping[str, Any]
) -> tuple[list[tuple[Config, Result]], str | TableCell]:
    """The runs that a reference may mean, and the reference within one of them."""
    if not config.varied:
        return [(config, result)], reference
    where = {} if isinstance(reference, str) else reference.where
    picked = {key: value for key, value in where.items() if key in config.varied}
    for key in config.varied:
        settled = key in (*picked, "seed") or any(is_under(own, key) for own in settings)
        if not settled and len({run.chosen[key] for run in config.singles()}) > 1:
            raise Mistyped(f"there is a run for each '{key}'. Say which, under `where`.")
    runs = [
        (run, result.runs[name])
        for name, run in config.runs.items()
        if all(loosely(run.chosen[key]) == loosely(value) for key, value in picked.items())
    ]
    if not runs:
        raise Mistyped(f"no run has {_in_words(picked)}.")
    if isinstance(reference, TableCell):
        rest = {key: value for key, value in where.items() if key not in picked}
        reference = reference.model_copy(update={"where": rest})
    return runs, reference


def _no_single_row(
    name: str, table: pd.DataFrame, where: Mapping[str, Any], rows: Sequence[int]
) -> str:
    if rows:
        keys = [column for column in table if table[column].iloc[list(rows)].nunique() > 1]
        hint = f" Add '{keys[0]}', which tells them apart." if keys else ""
        return f"the table '{name}' has {len(rows)} rows with {_in_words(where)}.{hint}"
    for column, wanted in where.items():
        known = table[column].dropna().unique().tolist()
        if loosely(wanted) not in map(loosely, known):
            hint = suggest(str(wanted), map(str, known))
            return f"the table '{name}' has no {column} '{wanted}'. {hint}"
    return f"the table '{name}' has no row with {_in_words(where)}."


def _in_words(where: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in where.items()) or "nothing to pick them"


def _number(value: Any, name: str) -> float:
    if isinstance(value, str):
        raise Mistyped(f"'{name}' holds text, not a number.")
    return math.nan if pd.isna(value) else float(value)


def _pick(known: Any, name: str, kind: str) -> Any:
    if name not in known:
        raise Mistyped(f"the result has no {kind} '{name}'. {suggest(name, known)}", name)
    return known[name]
