"""No table ends a command in a traceback, or in NaN or inf presented as a result."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import simlab
from simlab.cli.commands import simlab as command_line

ROWS = 16
AXIS = [str(wavelength) for wavelength in range(950, 1010, 5)]
# Each command's options, and the table of results that must be numbers.
COMMANDS = {
    "screen": ("--response y --models 100", None),
    "pls": ("--response y --select none --components 2", "predictions"),
    "predict": ("--model model.json", "predictions"),
    "score": ("--target S1", "scores"),
    "fit": ("--formula y~a+b*x", "parameters"),
    "mds": ("--method classical", "coordinates"),
    "rank": ("--cost z --starts 2 --effort 0.1 --shuffles 19 --refits 0", "ranking"),
    "grade": ("--standard standard.csv --draws 100 --single-draw", "grades"),
    "performance": ("--estimate y --se z --truth 0", "performance"),
    "transfer": ("--model model.json --response y", None),
    "estimates": ("--truth x=0 --truth y=0 --truth z=1.5", None),
}


def clean(rng, spectra):
    amounts = rng.normal(size=(ROWS, 2))
    if spectra:
        scans = amounts @ rng.random((2, len(AXIS))) + rng.normal(0, 0.02, (ROWS, len(AXIS)))
        return pd.DataFrame(np.column_stack([amounts[:, 0], scans]), columns=["y", *AXIS])
    x, y = amounts[:, 0], amounts.sum(axis=1)
    return pd.DataFrame({"x": x, "y": y, "z": 1 + rng.random(ROWS)})


def one_cell(value):
    def spoil(values, rng):
        values[rng.integers(len(values)), 1] = value
        return values

    return spoil


def one_column(change):
    def spoil(values, rng):
        column = rng.integers(min(values.shape[1], 3))
        values[:, column] = change(values[:, column])
        return values

    return spoil


FAULTS = {
    "a cell of 1e300": one_cell(1e300),
    "a cell of -1e49": one_cell(-1e49),
    "a cell of 1e-300": one_cell(1e-300),
    "a gap": one_cell(np.nan),
    "scaled by 1e300": lambda values, rng: values * 1e300,
    "scaled by 1e-300": lambda values, rng: values * 1e-300,
    "scaled by 1e49": lambda values, rng: values * 1e49,
    "scaled by 1e-49": lambda values, rng: values * 1e-49,
    "a huge column": one_column(lambda column: column * 1e49),
    "a tiny column": one_column(lambda column: column * 1e-49),
    "a far column": one_column(lambda column: column + 1e15),
    "a constant column": one_column(lambda column: 2.5),
    "an empty column": one_column(lambda column: np.nan),
    "all zero": lambda values, rng: values * 0,
    "rows all alike": lambda values, rng: values[[0] * len(values)],
    "one row varies": lambda values, rng: values[[0] * (len(values) - 1) + [-1]],
    "one far row": lambda values, rng: np.vstack([values[[0] * 15], values[-1] * 1e6]),
    "columns all alike": lambda values, rng: values[:, [0] * values.shape[1]],
    "few rows": lambda values, rng: values[: rng.integers(1, 5)],
    "coarse": lambda values, rng: np.sign(values),
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("pls") / "data.csv"
    clean(np.random.default_rng(0), spectra=True).to_csv(path, index=False)
    config = {"experiment": "pls", "data": str(path), "response": "y", "select": "none"}
    return simlab.run(config, jobs=1, quiet=True).files["model.json"]


def problem(command, faults, rng):
    """What is wrong with how a command meets a spoilt table, if anything is."""
    options, stem = COMMANDS[command]
    table = clean(rng, spectra=command in ("screen", "pls", "predict", "transfer"))
    values = table.to_numpy(copy=True)
    with np.errstate(all="ignore"):
        for fault in faults:
            values = FAULTS[fault](values, rng)
    names = pd.Index([f"S{row}" for row in range(len(values))], name="id")
    pd.DataFrame(values, names, table.columns).to_csv("data.csv")
    arguments = f"{command} data.csv {options} --no-figures --jobs 1 --out out".split()
    done = CliRunner().invoke(command_line, arguments)
    if done.exit_code != 0:
        refused = done.exit_code == 2 and "Traceback" not in done.output
        return None if refused else f"{done.exception!r} {done.output[-300:]}"
    # An estimate that diverged counts as its method's failure.
    if faults[-1].endswith("300") and len(faults) == 1 and command != "performance":
        return "it was accepted"
    if found := re.search(
        r".{0,60}\b(?:nan|inf|RuntimeWarning)\b.{0,60}", done.output, re.IGNORECASE
    ):
        return found[0]
    tables = {name: t.select_dtypes("float") for name, t in simlab.load("out").tables.items()}
    if infinite := [name for name, t in tables.items() if np.isinf(t.to_numpy()).any()]:
        return f"{infinite} hold inf"
    if stem and tables[stem].iloc[:, 0].isna().all():
        return f"{stem} is all NaN"
    return None


@pytest.mark.parametrize("command", COMMANDS)
def test_a_spoilt_table_gives_a_result_or_a_reason(cli, model, command):
    Path("model.json").write_text(model, encoding="utf-8")
    Path("standard.csv").write_text("grade,x,y\n1,<1,<2\n2,1-2,2-4\n3,>2,>4\n", encoding="utf-8")
    rng = np.random.default_rng(list(COMMANDS).index(command))
    always = ["a cell of 1e300", "scaled by 1e300", "scaled by 1e-300", "columns all alike"]
    cases = [[fault] for fault in (*always, "one far row")]
    for faults in cases + rng.choice(list(FAULTS), (3, 2)).tolist():
        assert problem(command, faults, rng) is None, faults


def test_a_huge_end_or_further_column_gives_no_infinite_error():
    rows = {"estimate": [1.0, 2, 3], "low": [-1e300, 0, 0], "high": [5.0] * 3, "m": [1, 3, 1e300]}
    table = simlab.performance(rows, truth=2, means="m").to_frame().set_index("measure")
    assert np.isfinite(table[["value", "mcse"]].to_numpy()).all()
    assert table.loc[["coverage", "mean_m"], "value"].tolist() == [1, 2]
    with pytest.raises(simlab.InputError, match=r"Row 3 .* too large"):
        simlab.performance(rows, truth="m")
