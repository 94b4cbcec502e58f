"""Calling a failed replicate again."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from simlab.engine.compute import call_experiment
from simlab.engine.config.resolve import load_config
from simlab.engine.output.folder import load
from simlab.engine.session import Interrupt, RunState, Session
from simlab.errors import InputError


def failed_call(folder: Path, row: int, session: Session) -> tuple[str, Callable[[], Any]]:
    """A description of the first failure in a row of failures.csv, and the call that repeats it."""
    stored = load(folder)
    if "failures" not in stored.tables:
        runs = [str(run.folder) for run in stored.runs.values() if "failures" in run.tables]
        hint = f"Name the run's own folder: {', '.join(runs)}." if runs else "No replicate failed."
        raise InputError(f"{folder} has no failures.csv. {hint}")
    if row > len(table := stored.tables["failures"]):
        raise InputError(f"There is no row {row}: failures.csv ends at row {len(table)}.")
    stage, cell, replicate = table.iloc[row - 1][["stage", "cell", "first_replicate"]]
    config = load_config(folder / "config.yaml")
    state = RunState(
        session, config.name, config.header.seed, replay=(stage, cell, int(replicate) - 1)
    )
    try:
        call_experiment(config, state)
    except Interrupt as reached:
        return f"Replicate {replicate} of {cell}, in the stage '{stage}'", reached.args[0]
    raise InputError(f"The experiment no longer has a stage '{stage}'.")
