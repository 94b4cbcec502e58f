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
    if "failures" not in stored.tables or stored.runs:
        runs = [str(run.folder) for run in stored.runs.values() if "failures" in run.tables]
        if runs:
            raise InputError(f"{folder} holds several runs. Name one's folder: {', '.join(runs)}.")
        raise InputError(f"{folder} has no failures.csv. No replicate failed.")
    if row > len(table := stored.tables["failures"]):
        raise InputError(f"There is no row {row}: failures.csv ends at row {len(table)}.")
    found = table.iloc[row - 1]
    stage, cell, replicate = found["stage"], found["cell"], int(found["first_replicate"])
    method = str(found.get("method", ""))
    config = load_config(folder / "config.yaml")
    wanted = stage, cell, method, replicate - 1
    try:
        call_experiment(config, RunState(session, config.name, config.header.seed, replay=wanted))
    except Interrupt as reached:
        place = f"by {method}" if method else f"in the stage '{stage}'"
        return f"Replicate {replicate} of {cell}, {place}", reached.args[0]
    raise InputError(f"The experiment no longer has a stage '{stage}' with the cell {cell}.")
