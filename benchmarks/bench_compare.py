"""`experiment: compare` beside R's SimDesign, and its memory."""

import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import SIMLAB, Row, faster, peak_memory, process, seconds

STUDY = """
import numpy as np
from scipy.special import stdtr

def generate(rng, n, sd, shift):
    return rng.normal(shift, 1, n), rng.normal(0, sd, n)

def generate_many(rng, size, n, sd, shift):
    return rng.normal(shift, 1, (size, n)), rng.normal(0, sd, (size, n))

def student(data):
    x, y = data
    n = x.shape[-1]
    t = (x.mean(-1) - y.mean(-1)) / np.sqrt((x.var(-1, ddof=1) + y.var(-1, ddof=1)) / n)
    return {"p_value": 2 * stdtr(2 * n - 2, -abs(t))}

def welch(data):
    x, y = data
    n = x.shape[-1]
    a, b = x.var(-1, ddof=1) / n, y.var(-1, ddof=1) / n
    t = (x.mean(-1) - y.mean(-1)) / np.sqrt(a + b)
    return {"p_value": 2 * stdtr((n - 1) * (a + b) ** 2 / (a * a + b * b), -abs(t))}
"""
CONFIG = """
experiment: compare
generate: study.py:generate
methods: {Student: study.py:student, Welch: study.py:welch}
grid: {n: [10, 30, 100], sd: [1, 3], shift: [0, 0.5]}
replicates: 5000
"""
SIMDESIGN = """
suppressMessages(library(SimDesign))
design <- createDesign(n = c(10, 30, 100), sd = c(1, 3), shift = c(0, 0.5))
generate <- function(condition, fixed_objects) {
  list(x = rnorm(condition$n, condition$shift), y = rnorm(condition$n, 0, condition$sd))
}
analyse <- function(condition, dat, fixed_objects) {
  c(Student = t.test(dat$x, dat$y, var.equal = TRUE)$p.value, Welch = t.test(dat$x, dat$y)$p.value)
}
summarise <- function(condition, results, fixed_objects) EDR(results)
found <- runSimulation(design, 5000, generate, analyse, summarise, verbose = FALSE, save = FALSE)
write.csv(as.data.frame(found), "simdesign.csv")
"""
VECTORISED = ("--set=vectorised=true", "--set=generate=study.py:generate_many")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.py").write_text(STUDY, encoding="utf-8")
        (folder / "study.yaml").write_text(CONFIG, encoding="utf-8")
        yield from _speed(folder)
        yield from _memory(folder)


def _speed(folder: Path) -> Iterator[Row]:
    def compare(*options: str) -> None:
        place = ("--cache", uuid.uuid4().hex, "--out", uuid.uuid4().hex)
        process(*SIMLAB, "run", "study.yaml", "--no-figures", "-j1", *place, *options, cwd=folder)

    (folder / "study.R").write_text(SIMDESIGN, encoding="utf-8")
    if not shutil.which("Rscript"):
        print("Rscript with SimDesign is needed for the speed ratios.", file=sys.stderr)
        return
    theirs = seconds(lambda: process("Rscript", "study.R", cwd=folder), repeats=1)
    for how, options, target in (("plain functions", (), 3), ("vectorised", VECTORISED, 15)):
        job = f"Student's and Welch's tests, 12 cells × 5000, {how}"
        yield faster(job, seconds(partial(compare, *options)), "SimDesign", theirs, target=target)


def vectorised_config(folder: Path, **keys: Any) -> dict[str, Any]:
    return {
        "experiment": "compare",
        "generate": f"{folder / 'study.py'}:generate_many",
        "methods": {"Student": f"{folder / 'study.py'}:student"},
        "vectorised": True,
        **keys,
    }


def _memory(folder: Path) -> Iterator[Row]:
    for count in (10**6, 2 * 10**7):
        config = vectorised_config(folder, fixed={"n": 2, "sd": 1, "shift": 0}, replicates=count)
        call = f"simlab.run({config}, jobs=1, cache={str(folder / 'cache')!r}, quiet=True)"
        job = f"Memory of a comparison at {count:,} replicates"
        yield peak_memory(job, f"import simlab; {call}", limit_mb=None)
