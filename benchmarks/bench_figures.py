"""Small commands, where drawing is most of the work, beside the imports that they need."""

import compileall
import sys
import tempfile
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import simlab
from benchmarks.harness import SIMLAB, Row, no_slower, process, seconds

IMPORTS = "import numpy, pandas, matplotlib.figure, scipy.special"
COMMANDS = {"score table.csv": 3, "mds table.csv": 3, "reproduce conformity screening": 5}


def measure() -> Iterator[Row]:
    compileall.compile_dir(Path(simlab.__file__).parent, quiet=1)  # As pip has done for the peers.
    with tempfile.TemporaryDirectory() as folder:
        traits = np.random.default_rng(0).normal(50, 5, (50, 6)).round(2)
        table = pd.DataFrame(traits, [f"V{row}" for row in range(50)], list("abcdef"))
        table.to_csv(Path(folder, "table.csv"), index_label="variety")

        def run(command: str) -> None:
            places = ("--cache", uuid.uuid4().hex, "--out", uuid.uuid4().hex)
            process(*SIMLAB, *command.split(), "--jobs", 1, *places, cwd=folder)

        for command, limit in COMMANDS.items():
            imports = seconds(partial(process, sys.executable, "-c", IMPORTS), repeats=5)
            job = f"`simlab {command.replace('table.csv', 'FILE')}` with its figures, on one core"
            job += ", 50 rows" * ("table.csv" in command)
            ours = seconds(partial(run, command))
            yield no_slower(job, ours, "importing its libraries", imports, limit=limit)
