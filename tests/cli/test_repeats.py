"""No option ignores a repeat."""

from pathlib import Path

import click
import pandas as pd
import pytest

import simlab
from simlab.cli.commands import simlab as group

CONTEXT = click.Context(group)


@pytest.mark.parametrize("name", group.list_commands(CONTEXT))
def test_every_option_sees_all_its_values(name):
    options = [p for p in group.get_command(CONTEXT, name).params if isinstance(p, click.Option)]
    assert [o.name for o in options if not o.multiple and (o.secondary_opts or not o.is_flag)] == []


def test_a_repeated_option_of_a_method_makes_a_run_for_each(cli):
    table = simlab.datasets.load("tecator").head(40).rename(columns={"fat": "Fat, g/kg"})
    table.to_csv("meat.csv", index=False)
    responses = ["--response", "Fat, g/kg", "--response", "water", "--response", "water"]
    cli("screen", "meat.csv", *responses, "--no-figures", "--out", "both")
    cli("screen", "meat.csv", "--response", "water", "--no-figures", "--out", "one")
    assert list(simlab.load("both").runs) == ["Fat, g-kg", "water"]
    for table in Path("one/tables").glob("*.csv"):
        assert table.read_bytes() == Path("both/water/tables", table.name).read_bytes()
    assert pd.read_csv("both/tables/runs.csv")["response"].tolist() == ["Fat, g/kg", "water"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run t_interval --seed 1 --seed 2", "--seed is given as 1, 2"),
        ("run t_interval --out a --out b", "--out is given as a, b"),
        ("run t_interval --set replicates=5 --set replicates=6", "set to both 5 and 6"),
        ("run t_interval --seed 1 --set seed=2", "set to both"),
        ("fit bundled:wine.csv --formula y~a*x --start a=1 --start a=2", "'a' is given twice"),
    ],
)
def test_any_other_repeat_is_refused(cli, arguments, message):
    assert message in cli(*arguments.split(), status=2).stderr
