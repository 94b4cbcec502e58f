"""Whole processes, as a user starts them, each with an empty cache."""

import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import SIMLAB, Row, faster, no_slower, process, seconds
from simlab import datasets, spectra


def measure() -> Iterator[Row]:
    ours = seconds(lambda: process(*SIMLAB, "--help"), repeats=15)
    numpy = seconds(lambda: process(sys.executable, "-c", "import numpy"), repeats=15)
    yield no_slower("`simlab --help`", ours, "`import numpy`", numpy, limit=1.5)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def reproduce(*studies: str, cache: str = "") -> None:
            places = ("--cache", cache or uuid.uuid4().hex, "--out", uuid.uuid4().hex)
            process(*SIMLAB, "reproduce", *studies, *places, cwd=folder)

        wheat = spectra.simulate_wheat(rng=0)
        table = pd.DataFrame(wheat.spectra, columns=wheat.axis).assign(hardness=wheat.hardness)
        table.to_csv(folder / "wheat.csv", index=False)
        script = Path(__file__).with_name("plain_script.py")
        inputs = (datasets.FOLDER / "tecator.csv", "wheat.csv", "plain")
        plain = seconds(lambda: process(sys.executable, script, *inputs, cwd=folder), repeats=2)
        cold = seconds(lambda: reproduce("conformity", "screening"))
        job = "`simlab reproduce conformity screening`"
        yield faster(job, cold, "a plain script", plain, target=4)
        warm = seconds(lambda: reproduce("conformity", "screening", cache="warm"))
        yield faster("The same with a warm cache", warm, "a plain script", plain, target=None)

        reruns = seconds(lambda: reproduce("morris", "brown_forsythe", "lilliefors"), repeats=1)
        yield Row("The three blind reruns", f"{reruns:.1f} s", "≤ 15 s", reruns <= 15)
        everything = seconds(reproduce, repeats=1)
        yield Row(
            "`simlab reproduce`, every study", f"{everything:.1f} s", "≤ 60 s", everything <= 60
        )
