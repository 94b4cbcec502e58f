"""Recomputing a result folder, and comparing it with what is stored."""

import re
from collections.abc import Iterator
from pathlib import Path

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
    lines, agree = [], True
    pairs = {
        f"{stem}.csv": (stored.tables.get(stem), fresh.tables.get(stem))
        for stem in {**stored.tables, **fresh.tables}
    }
    # The other columns follow from these, or may name folders, which can move.
    judged = ["claim", "published", "computed", "input"]
    # Release 0.1.0 had another rule, and no column of gaps.
    judged += ["std_error", "verdict"] if "gap" in stored.claims else []
    pairs["claims.csv"] = stored.claims[judged], fresh.claims[judged]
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
