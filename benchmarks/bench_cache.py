"""What a rerun costs after an edit that the function cannot reach, as whole processes."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import SIMLAB, Row, no_slower, process, seconds

STUDY = """
LABEL = "{label}"

def simulate(rng, a):
    return {{"y": sum(rng.random() for _ in range(20_000))}}
"""
CONFIG = """
experiment: sweep
function: study.py:simulate
grid: {a: {from: 1, to: 10}}
replicates: 900
"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "study.yaml").write_text(CONFIG, encoding="utf-8")

        def run(label: str) -> float:
            Path(name, "study.py").write_text(STUDY.format(label=label), encoding="utf-8")
            command = "run", "study.yaml", "--no-figures", "--jobs=1", "--cache=cache"
            return seconds(lambda: process(*SIMLAB, *command, cwd=name), repeats=1)

        first, again = run("mean"), run("Mean")
        yield no_slower(
            "A long sweep again, after a label is edited", again, "at first", first, limit=0.1
        )
