"""One output from several runs: a study's side by side, and those of `vary` stacked."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from simlab import tables
from simlab.engine.config.resolve import Config
from simlab.errors import listed
from simlab.results import Output, Result, spanning


def combined(config: Config, runs: Mapping[str, Result]) -> Output:
    if config.is_study:
        return Output(**spanning(runs), label=config.header.label)
    values = {name: run.chosen for name, run in config.runs.items()}
    summaries = {name: pd.DataFrame([{"run": name, **run.summary}]) for name, run in runs.items()}
    stacked, captions = {}, {}
    for stem in dict.fromkeys(stem for run in runs.values() for stem in run.tables):
        having = {name: run for name, run in runs.items() if stem in run.tables}
        own = stem if stem != "runs" else "own_runs"
        stacked[own] = _stacked({n: run.tables[stem] for n, run in having.items()}, values, stem)
        if said := {run.captions[stem] for run in having.values() if stem in run.captions}:
            captions[own] = said.pop() if len(said) == 1 else f"The {stem} table of every run."
    stacked["runs"] = _stacked(summaries, values, "runs")
    captions["runs"] = "Each run's settings and headline numbers. `run` names its folder."
    methods = {run.methods for run in runs.values()}
    return Output(
        tables=stacked,
        summary=spanning(runs)["summary"],
        findings=[f"{len(runs):,} runs, over {listed(config.varied)}."],
        warnings=_warnings(runs),
        captions=captions,
        methods=methods.pop() if len(methods) == 1 else "",
        label="; ".join(dict.fromkeys(run.label for run in runs.values() if run.label)),
    )


def _stacked(
    parts: Mapping[str, pd.DataFrame], values: Mapping[str, Mapping[str, Any]], stem: str
) -> pd.DataFrame:
    """The runs' tables one under another, after a column for each varied key."""
    keys = pd.DataFrame([values[name] for name in parts], dtype=object).infer_objects()
    keys = keys.loc[keys.index.repeat([len(part) for part in parts.values()])]
    keys = keys.reset_index(drop=True)
    table = pd.concat([p for p in parts.values() if len(p)] or parts.values(), ignore_index=True)
    for key in keys.columns.intersection(table.columns):
        same = table[key].astype(str).equals(keys[key].astype(str))
        table = table.drop(columns=key) if same else table.rename(columns={key: f"{stem}_{key}"})
    return tables.plain(pd.concat([keys, table], axis=1))


def _warnings(runs: Mapping[str, Result]) -> list[str]:
    """Each warning once, after the names of its runs unless all have it."""
    names = defaultdict(list)
    for name, run in runs.items():
        for warning in run.warnings:
            names[warning].append(name)
    return [
        warning if len(having) == len(runs) else f"{listed(having, 4)}: {warning}"
        for warning, having in names.items()
    ]
