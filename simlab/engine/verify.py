"""Recomputing a result folder, and comparing it with what is stored."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.engine.compute import compute
from simlab.engine.config.resolve import load_config
from simlab.engine.output.folder import load
from simlab.engine.session import Session
from simlab.results import Result

# Another processor or BLAS rounds differently. Real changes are far larger than this.
ROUNDING = 1e-9


def verify(folder: Path, session: Session) -> tuple[list[str], bool]:
    """Recompute the folder. Gives a line on each table, and whether all agree."""
    stored = load(folder)
    fresh = compute(load_config(folder / "config.yaml"), session)
    # The other columns follow from these, or may name folders, which can move.
    judged = ["claim", "published", "computed", "input"]
    if stored.manifest["versions"]["simlab"] == fresh.manifest["versions"]["simlab"]:
        judged += ["std_error", "verdict"]
    else:  # A later release may judge by another rule, and write more.
        fresh = _without_additions(fresh, stored)
    pairs = {
        f"{stem}.csv": (stored.tables.get(stem), fresh.tables.get(stem))
        for stem in {**stored.tables, **fresh.tables}
    }
    pairs["claims.csv"] = stored.claims[judged], fresh.claims[judged]
    pairs["summary.json"] = pd.DataFrame([stored.summary]), pd.DataFrame([fresh.summary])
    for name in stored.files.keys() & fresh.files.keys():
        pairs[name] = _as_table(stored.files[name]), _as_table(fresh.files[name])
    findings = {name: _compare(old, new) for name, (old, new) in pairs.items()}
    lines = [f"{name}: {finding}" for name, (finding, _) in findings.items()]
    return [*lines, *_changes(stored, fresh)], all(same for _, same in findings.values())


def _without_additions(fresh: Result, stored: Result) -> Result:
    """Only the tables, columns and keys that the stored result has too."""
    tables = {
        stem: fresh.tables[stem].filter(items=old.columns)
        for stem, old in stored.tables.items()
        if stem in fresh.tables
    }
    files = dict(fresh.files)
    for name in files.keys() & stored.files.keys():
        if name.endswith(".json"):
            shared = _shared_keys(json.loads(files[name]), json.loads(stored.files[name]))
            files[name] = json.dumps(shared, ensure_ascii=False)
    summary = _shared_keys(fresh.summary, stored.summary)
    return replace(fresh, tables=tables, summary=summary, files=files)


def _shared_keys(new: Any, old: Any) -> Any:
    if not (isinstance(new, dict) and isinstance(old, dict)):
        return new
    return {key: _shared_keys(new[key], old[key]) for key in old if key in new}


def _as_table(text: str) -> pd.DataFrame:
    """A text's numbers, each with the words before it."""
    parts = re.split(r"(-?[0-9]+\.?[0-9]*(?:e[-+]?[0-9]+)?)", f"{text} 0")
    parts[::2] = ["".join(words.split()) for words in parts[::2]]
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
