from pathlib import Path

import pandas as pd

import simlab


def test_the_index_spans_the_studies_run_so_far(cli):
    cli("reproduce", "conformity", "--no-figures")
    done = cli("reproduce", "screening", "--no-figures")
    assert done.stdout.rstrip().endswith(str(Path("results/index.html")))
    claims = pd.read_csv("results/claims.csv")
    assert " ".join(claims).startswith(
        "study claim published computed std_error input verdict note"
    )
    assert list(claims["study"].unique()) == ["conformity", "screening"]
    assert len(claims) == sum(len(simlab.load(f"results/{s}").claims) for s in set(claims["study"]))
    index = Path("results/index.html").read_text(encoding="utf-8")
    assert "conformity/report.html" in index
    assert "screening/report.html" in index
    assert cli("verify", "results").stdout.count(": verified") == 2


def test_someone_elses_index_is_not_replaced(cli):
    Path("index.html").write_text("mine")
    assert "not written by simlab" in cli("reproduce", "conformity", "--out", ".", status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["index.html"]


def test_a_dry_run_lists_both_stages_and_another_surface_computes_nothing(cli):
    run = ("run", "conformity", "--cache", "cache", "--no-figures")
    plan = cli(*run, "--dry-run").stdout
    assert "calibration: 707 cells, 0 replicates cached, 21,210 to compute" in plan
    assert "validation: 19 cells, 0 replicates cached, 95,000 to compute" in plan
    cli(*run)
    cli(*run, "--set", "surface=1 - a*sqrt(d/p)", "--out", "other")
    assert {stage["computed"] for stage in simlab.load("other").manifest["stages"]} == {0}
