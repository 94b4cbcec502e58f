from pathlib import Path

import pandas as pd
import pytest

import simlab
from simlab.engine.config.resolve import load_config
from simlab.errors import InputError

KEYS = {"grid": {"n": [4, 9]}, "replicates": 50}
VARY = {"fixed.shift": [0, 5], "seed": [1, 2]}


def test_the_stacked_table_holds_what_each_run_alone_gives(project):
    stacked = project.summary(vary=VARY, **KEYS)
    assert stacked.columns[:3].tolist() == ["fixed.shift", "seed", "n"]
    for (shift, seed), rows in stacked.groupby(list(VARY)):
        alone = project.summary(fixed={"shift": int(shift)}, seed=int(seed), cache=False, **KEYS)
        pd.testing.assert_frame_equal(rows[alone.columns].reset_index(drop=True), alone)


def test_a_further_value_computes_only_itself(project):
    project.run(vary={"fixed.shift": [0, 1]}, **KEYS)
    runs = project.run(vary={"fixed.shift": [0, 1, 2]}, **KEYS).runs
    computed = {name: run.manifest["stages"][0]["computed"] for name, run in runs.items()}
    assert computed == {"shift-0": 0, "shift-1": 0, "shift-2": 100}


def test_the_folder_opens_redraws_and_verifies(project, cli):
    cli("run", project.config(vary={"fixed.shift": {"from": 1, "to": 5}}, **KEYS), "--out", "out")
    stored = simlab.load("out")
    assert len(pd.read_csv("out/tables/summary.csv")) == len(stored.tables["summary"]) == 10
    assert len(simlab.load("out/shift-3").tables["summary"]) == 2
    assert not Path("out/shift-3/figures").exists()
    assert "shift-3/report.html" in Path("out/report.html").read_text(encoding="utf-8")
    cli("figures", "out", "--format", "svg")
    assert "verified" in cli("verify", "out").stdout


def test_setting_a_varied_key_later_fixes_it(project):
    config = project.config(vary=VARY, **KEYS)
    assert list(simlab.run(config, seed=7, quiet=True).runs) == ["shift-0", "shift-5"]


def test_a_claim_picks_its_run(project):
    cell = {"table": "summary", "column": "mean", "where": {"n": 9, "fixed.shift": 5}}
    claims = [{"claim": "c", "published": "5.0", "result": cell, "input": "simulated"}]
    result = project.run(vary={"fixed.shift": [0, 5]}, claims=claims, **KEYS)
    assert result.claims["verdict"].tolist() == ["reproduced"]


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("{nn: [250]}", "line 2: .*Did you mean 'n'"),
        ("{n: []}", "line 2: vary.n: give it a list"),
        ("{n: [250, 250]}", "250 is given twice"),
        ("{distribution: [normal, unifrom]}", "line 2: distribution"),
        ("{title: [a, b]}", "only the seed and the experiment's own settings"),
        ("{n: {from: 100, to: 5000}}", "the limit is 1,000"),
        ("{n: [250, 10]}", "mine.yaml"),
    ],
)
def test_errors_point_to_the_users_file(project, vary, message):
    config = project.write("mine.yaml", f"extends: conformity\nvary: {vary}")
    with pytest.raises(InputError, match=message) as error:
        simlab.run(config, quiet=True)
    assert "conformity.yaml" not in str(error.value)


def test_a_list_for_one_value_suggests_vary(project):
    config = project.write("mine.yaml", "extends: conformity\nn: [250, 500]")
    with pytest.raises(InputError, match=r"vary: \{n: \[250, 500\]\}"):
        simlab.run(config, quiet=True)


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        (
            "function",
            ["study.py:simulate", "b/study.py:many"],
            ["study.py:simulate", "study.py:many"],
        ),
        (
            "function",
            ["a/study.py:many", "b/study.py:many"],
            ["a/study.py:many", "b/study.py:many"],
        ),
        ("fixed", [{"shift": 1, "n": 2}, {"shift": 3, "n": 2}], ["shift 1", "shift 3"]),
        ("fixed", [{"n": 2}, {"shift": 3, "n": 2}], ["n", "shift, n"]),
        (
            "scenarios",
            [[{"name": "a", "n": 2}, {"name": "b", "n": 3}], [{"name": "c", "n": 4}]],
            ["[a, b]", "[c]"],
        ),
        ("grid.n", [list(range(1, 30)), [2]], ["n 1", "n 2"]),
    ],
)
def test_labels_are_short_and_hold_no_path(project, key, values, expected):
    for name in "ab":
        project.write(f"{name}/study.py", "def simulate(rng): ...")
    runs = load_config(project.config(vary={key: values})).runs.values()
    assert [run.chosen[key] for run in runs] == expected
