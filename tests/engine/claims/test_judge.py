import re

import pytest

import simlab
from simlab.engine.config.catalogue import bundled_configs, bundled_studies
from simlab.engine.config.read import dump_yaml
from simlab.engine.config.resolve import load_config
from simlab.errors import InputError


def mean_claim(table="summary", **more):
    cell = {"table": table, "where": {"n": 4}}
    return {
        "claim": "The mean",
        "published": "5.00",
        "result": {**cell, "column": "mean"},
        "std_error": {**cell, "column": "mcse"},
        "source_error": {**cell, "column": "mcse"},
        "input": "simulated",
        **more,
    }


KEYS = {"grid": {"n": [4, 5]}, "fixed": {"shift": 5}, "replicates": 400}


def test_errors_combine_and_missing_input_is_not_checkable(project):
    claims = [
        mean_claim(),
        mean_claim(published="9.00", note="A slip."),
        {"claim": "c", "published": "1.5", "input": "stand-in", "missing": "No data."},
        {"claim": "d", "published": "Some fail", "input": "simulated", "holds": "failures"},
    ]
    result = project.run(claims=claims, **KEYS)
    table = result.claims
    assert table["verdict"].tolist() == [
        "reproduced",
        "differs",
        "not checkable",
        "differs",
    ]
    assert table["std_error"][0] == pytest.approx(result.tables["summary"]["mcse"][0] * 2**0.5)
    assert table["published"][0] == "5.00"
    assert table["note"][1:3].tolist() == ["A slip.", "No data."]


def test_a_mistyped_key_is_an_error_with_its_line(project):
    claims = [{"claim": "e", "published": "1", "input": "simulated", "result": "cels"}]
    with pytest.raises(InputError, match=r"study.yaml, line 4: .*Did you mean 'cells'"):
        project.run(claims=claims, **KEYS)


@pytest.mark.parametrize(
    ("input", "best"),
    [
        ("original", "reproduced"),
        ("simulated", "reproduced"),
        ("reconstructed", "consistent"),
        ("stand-in", "consistent"),
    ],
)
def test_only_independent_input_reproduces(project, input, best):
    holds = {"claim": "d", "published": "It runs", "input": input, "holds": "cells"}
    claims = [mean_claim(input=input), holds, mean_claim(input=input, published="9.00")]
    assert project.run(claims=claims, **KEYS).claims["verdict"].tolist() == [best, best, "differs"]


def test_a_changed_setting_withdraws_the_verdict_for_good(project):
    base = project.config(claims=[mean_claim()], **KEYS)

    def verdicts(config, **options):
        return simlab.run(config, quiet=True, figures=False, **options).claims

    assert verdicts(base, seed=3, overrides={"title": "x"})["verdict"][0] == "reproduced"
    assert verdicts(base, overrides={"grid.n": {"from": 4, "to": 5}})["verdict"][0] == "reproduced"
    child = project.write("child.yaml", "extends: study.yaml\nfixed: {shift: 5.1}")
    out = project.folder / "out"
    for table in (verdicts(child, out=out), verdicts(out / "config.yaml")):
        assert table["verdict"][0] == "not checkable"
        assert "fixed.shift" in table["note"][0]


def test_stated_settings_survive_a_copy_that_is_edited(project):
    claims = [mean_claim(settings={"grid.n": {"from": 4, "to": 5}, "fixed.shift": 5})]
    assert project.run(claims=claims, **KEYS).claims["verdict"][0] == "reproduced"
    edited = project.run(claims=claims, **{**KEYS, "fixed": {"shift": 5.01}})
    assert edited.claims["verdict"][0] == "not checkable"


def test_in_a_study_only_the_changed_runs_claims_are_withdrawn(project):
    claims = [mean_claim("a/summary"), mean_claim("b/summary"), mean_claim("c/summary")]
    runs = {"a": {}, "b": {}, "c": {"files": "supplied:absent.csv", "needs": "Ask its owner."}}
    path = project.config(claims=claims, runs=runs, **KEYS)
    result = simlab.run(path, overrides={"b.fixed.shift": 5.01}, quiet=True)
    assert result.claims["verdict"].tolist() == ["reproduced", "not checkable", "not checkable"]
    assert result.claims["note"][2].endswith("Ask its owner.")
    assert list(result.manifest["skipped"]) == ["c"]


@pytest.mark.parametrize("resolved", [False, True])
def test_an_edited_copy_of_a_bundled_study_inherits_no_verdict(project, resolved):
    original = bundled_configs()["conformity"]
    copy = dump_yaml(load_config(original).resolved()) if resolved else original.read_text("utf-8")

    def judged(text):
        config = load_config(project.write("copy.yaml", text))
        return ["distribution" not in claim.settings for claim in config.header.claims]

    assert all(judged(copy))
    assert not any(judged(copy.replace("distribution: normal", "distribution: uniform")))


@pytest.mark.parametrize("name", bundled_studies())
def test_a_faithful_copy_of_any_study_is_judged(project, name):
    original = bundled_configs()[name]
    for file in re.findall(r"supplied:([\w./-]+)", original.read_text("utf-8")):
        project.write(file, "")
    for data in (None, project.folder):
        config = load_config(original, data=data)
        copy = load_config(project.write("copy.yaml", dump_yaml(config.resolved())))
        assert copy.resolved() == config.resolved()


def test_a_long_list_of_verdicts_never_hides_one_that_differs(project, cli):
    claims = [*[mean_claim()] * 25, mean_claim(published="9.00")]
    printed = cli("run", project.config(claims=claims, **KEYS), "--no-figures").stdout
    assert "differs  9.00" in printed
    assert printed.splitlines()[-3].split() == ["simulated", "25", "0", "0", "1", "0"]
