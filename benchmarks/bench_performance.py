"""`performance` on a million simulated estimates, beside pandas reading them."""

import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import simlab
from benchmarks.harness import SIMLAB, Row, no_slower, process, seconds

DESIGN = {
    "n": [20, 50, 100, 200, 500],
    "missing": ["MCAR", "MAR"],
    "replicate": range(1, 25_001),
    "method": ["Complete cases", "Imputation", "Weighting", "Last value"],
}


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product(list(DESIGN.values()), names=list(DESIGN)).to_frame(False)
    rows["estimate"] = rng.normal(0.5, rows["n"] ** -0.5)
    rows["se"] = np.sqrt(rng.chisquare(rows["n"])) / rows["n"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "estimates.csv")
        rows.to_csv(path, index=False)
        read = f"import pandas; pandas.read_csv({str(path)!r})"
        command = ("performance", path, "--by", "n", "--by", "missing", "--truth", 0.5)
        theirs = seconds(lambda: process(sys.executable, "-c", read), repeats=5)
        ours = seconds(
            lambda: process(*SIMLAB, *command, "--no-figures", "-o", uuid.uuid4().hex, cwd=folder),
            repeats=5,
        )
        job = "`simlab performance`, a million rows, whole process, without figures"
        yield no_slower(job, ours, "pandas reading them", theirs, limit=3)

        theirs = seconds(lambda: pd.read_csv(path))
        ours = seconds(
            lambda: simlab.performance(pd.read_csv(path), by=["n", "missing"], truth=0.5)
        )
        job = "`simlab.performance`, a million rows, with their reading"
        yield no_slower(job, ours, "pandas reading them", theirs, limit=3)
