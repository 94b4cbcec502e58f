from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simlab

OPTIONS = ("--by", "n", "--replicate", "rep", "--truth", "-0.5", "--no-figures")


@pytest.fixture
def rows():
    keys = [range(1, 41), [10, 40], ["Cox", "Exp"]]
    table = pd.MultiIndex.from_product(keys, names=["rep", "n", "method"]).to_frame(index=False)
    estimates = np.random.default_rng(0).normal(-0.5, 0.3, 160).round(6)
    estimates[7] = np.nan
    return table.assign(estimate=estimates, se=0.25, low=-np.inf, high=estimates + 0.5).assign(
        reject=np.where(estimates < -0.5, "TRUE", "FALSE"), note="fine"
    )


@pytest.mark.parametrize(
    "saved",
    [
        {"na_rep": "NA"},  # R, with its row names.
        {"na_rep": "NA", "sep": ";", "decimal": ",", "index": False},
        {"na_rep": ".", "index": False},  # Stata.
    ],
)
def test_a_file_gives_what_python_gives(cli, rows, saved):
    Path("sim.csv").write_text(rows.to_csv(**saved).replace("-inf", "-Inf"), newline="")
    cli("performance", "sim.csv", *OPTIONS, "--out", "out")
    stored = simlab.load("out")
    rows["reject"] = rows["reject"] == "TRUE"
    expected = simlab.performance(rows, by="n", replicate="rep", truth=-0.5)
    for stem in ("performance", "differences"):
        pd.testing.assert_frame_equal(stored.tables[stem], expected.tables[stem], check_dtype=False)
    assert "note (not needed)" in stored.findings[0]


def test_the_papers_table_is_in_latex_the_workbook_and_the_report(cli, rows):
    rows.to_csv("sim.csv", index=False)
    cli("performance", "sim.csv", *OPTIONS, "--table", "coverage", "--out", "out")
    cell = simlab.load("out").tables["comparison"]["Exp"][0]
    assert cell in pd.read_excel("out/tables.xlsx", "comparison", engine="calamine")["Exp"].tolist()
    assert cell in Path("out/report.html").read_text(encoding="utf-8")
    latex = Path("out/tables/comparison.tex").read_text(encoding="utf-8")
    assert cell in latex
    assert "n & Cox & Exp" in latex
    assert r"\emph{Coverage}" in latex


def test_a_word_among_the_estimates_is_found_and_a_diverged_one_is_kept(cli, rows):
    text = rows.to_csv(index=False).replace(str(rows["estimate"][2]), "error")
    Path("word.csv").write_text(text, newline="")
    told = cli("performance", "word.csv", *OPTIONS, status=2).stderr
    assert "Row 3 of the data has estimate = 'error'" in told
    rows.replace({rows["estimate"][2]: 1e60}).to_csv("wild.csv", index=False)
    cli("performance", "wild.csv", *OPTIONS, "--out", "out")
    assert "extreme replicates dominate the results of Cox" in " ".join(simlab.load("out").warnings)


def test_the_estimates_of_a_comparison_give_its_tables_again(cli):
    cli("run", "trial", "--set", "replicates=30", "--no-figures")
    study = simlab.load("results/trial")
    by = ("--by", "n", "--by", "scenario", "--truth", "0.5", "--no-figures", "--out", "again")
    cli("performance", "results/trial/tables/estimates.csv", *by)
    for stem in ("comparison", "differences"):
        pd.testing.assert_frame_equal(simlab.load("again").tables[stem], study.tables[stem])


def test_a_forgotten_condition_names_the_options_that_settle_it(cli, rows):
    rows.drop(columns="rep").to_csv("sim.csv", index=False)
    told = cli("performance", "sim.csv", "--no-figures", status=2).stderr
    assert "differ in n would be pooled" in told
    assert "--by" in told
    cli("performance", "sim.csv", "--no-figures", "--pool", "n")
