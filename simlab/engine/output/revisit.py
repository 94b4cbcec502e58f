"""Going back to a result folder: to redraw it, verify it or replay one of its failures."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.engine.compute import call_experiment, compute
from simlab.engine.config.catalogue import bundled_studies
from simlab.engine.config.config import header_of, load_config
from simlab.engine.config.experiment import find_experiment
from simlab.engine.config.layers import Override, read_layers, runs_of
from simlab.engine.output import ownership
from simlab.engine.output.figures import Drawing
from simlab.engine.output.folder import load
from simlab.engine.runner import present
from simlab.engine.session import Interrupt, RunState, Session
from simlab.errors import InputError
from simlab.results import Result

# Another processor or BLAS rounds differently. Real changes are far larger than this.
ROUNDING = 1e-9


def results_in(folder: Path) -> list[Path]:
    """The folder itself or, under an index, its studies."""
    if ownership.read_manifest(folder).get("identity") != "index":
        return [folder]
    return [folder / name for name in bundled_studies() if ownership.read_manifest(folder / name)]


def redraw(folder: Path, overrides: Sequence[Override], session: Session) -> Result:
    """Draw from the stored tables, with the `figures:` key of the folder's config."""
    result = load(folder)
    section = read_layers(folder / "config.yaml", overrides).section
    sections = runs_of(section) if result.runs else {result.name: section}
    drawings = {}
    for name, run in (result.runs or {result.name: result}).items():
        options = header_of(sections.get(name, section)).figures
        # From the config that the user can read, since a user's experiment file is run.
        experiment = find_experiment(sections.get(name, section).get("experiment"))
        drawings[name] = Drawing(experiment, run, options, session)
    with ownership.staging(folder) as new:
        return present(result, drawings, new, folder, session, only_these=True)[0]


def verify(folder: Path, session: Session) -> tuple[list[str], bool]:
    """Recompute the folder. Gives a line on each table, and whether all agree."""
    stored = load(folder)
    fresh = compute(load_config(folder / "config.yaml"), session)
    lines, agree = [], True
    pairs = {
        f"{stem}.csv": (stored.tables.get(stem), fresh.tables.get(stem))
        for stem in {**stored.tables, **fresh.tables}
    }
    words = ["study", "note"]  # These may name folders, which can move.
    pairs["claims.csv"] = stored.claims.drop(columns=words), fresh.claims.drop(columns=words)
    pairs["summary.json"] = pd.DataFrame([stored.summary]), pd.DataFrame([fresh.summary])
    for name in stored.files.keys() & fresh.files.keys():
        pairs[name] = _as_table(stored.files[name]), _as_table(fresh.files[name])
    for name, (old, new) in pairs.items():
        finding, same = _compare(old, new)
        lines.append(f"{name}: {finding}")
        agree &= same
    return [*lines, *_changes(stored, fresh)], agree


def _as_table(text: str) -> pd.DataFrame:
    """A text's numbers, each with the words before it."""
    parts = re.split(r"(-?[0-9]+\.?[0-9]*(?:e[-+]?[0-9]+)?)", f"{text} 0")
    return pd.DataFrame({"text": parts[:-1:2], "number": np.array(parts[1::2], dtype=float)})


def _compare(old: pd.DataFrame | None, new: pd.DataFrame | None) -> tuple[str, bool]:
    if old is None or new is None:
        return f"differs: it is only in the {'new' if old is None else 'stored'} result", False
    if list(old) != list(new) or len(old) != len(new):
        return "differs in its rows or columns", False
    exact = True
    for column in old:
        was, now = old[column], new[column]
        unequal = ~((was == now).fillna(False) | (was.isna() & now.isna())).to_numpy(bool)
        exact &= not unequal.any()
        if was.dtype == now.dtype == float:
            # A residual near zero carries the rounding of the typical value beside it.
            floor = ROUNDING * np.nan_to_num(was.abs().median(), posinf=0)
            unequal &= ~np.isclose(was, now, rtol=ROUNDING, atol=floor)
        if unequal.any():
            row = int(unequal.argmax())
            place = f"row {row + 1}, column '{column}'"
            return f"differs at {place}: stored {was.iloc[row]}, now {now.iloc[row]}", False
    return ("identical" if exact else f"equal to rounding ({ROUNDING:g})"), True


def _changes(stored: Result, fresh: Result) -> Iterator[str]:
    for name, version in fresh.manifest["versions"].items():
        if (before := stored.manifest["versions"].get(name)) != version:
            yield f"Note: {name} was {before} and is now {version}."
    earlier = {entry["sha256"] for entry in stored.manifest["inputs"]}
    for entry in fresh.manifest["inputs"]:
        if entry["sha256"] not in earlier:
            yield f"Note: {entry['path']} has changed since the stored run."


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
