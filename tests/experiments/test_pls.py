from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import simlab
from simlab.figures.plots.spectra import calibration_comparison
from simlab.spectra import simulate_wheat, spxy

QUICK = ["--cars-runs", 8, "--seeds", 3, "--max-components", 10, "--jobs", 1]


@pytest.fixture
def table():
    wheat = simulate_wheat(samples=50, points=36, errors=0, rng=0)
    frame = pd.DataFrame(wheat.spectra, columns=[f"{nm:g}" for nm in wheat.axis])
    frame.insert(0, "hardness", wheat.hardness)
    frame.insert(0, "id", [f"W{row}" for row in range(50)])
    return frame


@pytest.fixture
def pls(cli):
    def run(frame, *options, status=0, figures=False):
        frame.to_csv("wheat.csv", index=False)
        words = ["wheat.csv", "--response", "hardness", "--out", "out", *QUICK, *options]
        done = cli("pls", *words, *([] if figures else ["--no-figures"]), status=status)
        return " ".join(done.output.split()) if status else simlab.load("out")

    return run


def rmse(rows, column="prediction"):
    return np.sqrt(np.mean((rows[column] - rows["reference"]) ** 2))


def test_the_report_follows_from_its_predictions(pls, table):
    table.loc[3, "hardness"] += 6
    result = pls(table, "--preprocess", "d1:5", figures=True)
    rows, summary = result.tables["predictions"], result.summary
    picked = spxy(table.iloc[:, 2:], table["hardness"], 40)
    assert set(rows.index[rows["set"] == "calibration"]) == set(picked)
    test = rows[rows["set"] == "test"]
    assert summary["rmsep"] == pytest.approx(rmse(test))
    assert summary["rpd"] == pytest.approx(test["reference"].std() / rmse(test))
    assert summary["bias"] == pytest.approx((test["prediction"] - test["reference"]).mean())
    assert summary["r_test"] == pytest.approx(test["prediction"].corr(test["reference"]))
    assert summary["nested_rmse"] == pytest.approx(rmse(rows, "nested_prediction"))
    assert summary["full_nested_rmse"] == pytest.approx(rmse(rows, "full_nested_prediction"))
    assert ("did not help" in " ".join(result.findings)) != summary["selection_helped"]
    assert "W3" in set(result.tables["flagged"]["id"])
    errors = result.tables["flagged_errors"]
    assert (errors["tested_on_unflagged"] < errors["tested_on_all"]).all()
    assert len(result.tables["errors"]) == 4
    drawn = {path.stem for path in (result.folder / "figures").glob("*.pdf")}
    assert drawn == {"predicted", "spectra", "components", "pls", "cars", "selection"}


def test_selection_that_helps_is_credited(pls, table):
    rng = np.random.default_rng(0)
    table.iloc[:, 2:] = rng.normal(size=(50, 36))
    table["hardness"] = table["950"] - table["1050"] + rng.normal(0, 0.1, 50)
    assert "CARS helped" in " ".join(pls(table, "--select", "cars", "--no-compare").findings)


def test_a_column_and_a_second_file_give_the_same_split(pls, table):
    by_column = pls(table.assign(use=["Train"] * 38 + ["Test"] * 12), "--split-column", "use")
    labelled = table.assign(year=[2020] * 38 + [2021] * 12)
    by_label = pls(labelled, "--split-column", "year", "--test-label", 2021)
    table.iloc[38:, ::-1].to_csv("test.csv", index=False)
    by_file = pls(table[:38], "--test-file", "test.csv")
    assert by_column.summary == by_label.summary == by_file.summary
    assert by_file.summary["test_samples"] == 12


def test_groups_stay_together_and_no_split_uses_every_sample(pls, table):
    lots = np.arange(50) // 2
    sets = pls(table.assign(lot=lots), "--group", "lot", "--split", "spxy").tables["predictions"][
        "set"
    ]
    assert (sets.groupby(lots).nunique() == 1).all()
    summary = pls(table, "--split", "none", "--select", "none", "--no-compare").summary
    assert (summary["calibration_samples"], summary["rmsep"]) == (50, None)


@pytest.mark.parametrize("layout", ["same id", "adjacent", "coded"])
def test_repeated_scans_stay_together_without_being_told(layout, pls, table):
    scans = table.iloc[np.tile(np.arange(50), 2)].reset_index(names="sample_row")
    scans.iloc[:, 3:] += np.random.default_rng(0).normal(0, 1e-6, (100, 36))
    if layout == "adjacent":
        scans = scans.sort_values("sample_row").assign(id=[f"S{row}" for row in range(100)])
    if layout == "coded":
        scans.iloc[:, 3:] += np.random.default_rng(0).normal(0, 0.01, (100, 36))
        scans = scans.sample(frac=1, random_state=0).assign(id=[f"S{row}" for row in range(100)])
    told = pls(scans, "--group", "sample_row", "--no-compare").summary
    assert pls(scans, "--no-compare").summary["nested_rmse"] == told["nested_rmse"]


def test_sorted_coarse_references_are_not_taken_for_repeats(pls, table):
    coarse = table.assign(hardness=(2 * table["hardness"]).round()).sort_values("hardness")
    told = pls(coarse, "--group", "id", "--no-compare").summary
    assert pls(coarse, "--no-compare").summary["nested_rmse"] == told["nested_rmse"]


def test_bad_input_stops_with_its_remedy(pls, table):
    assert "Did you mean 'snv'" in pls(table, "--preprocess", "snvv", status=2)
    assert "--test-label" in pls(table.assign(use="A"), "--split-column", "use", status=2)
    assert "in one set" in pls(table.assign(use="train"), "--split-column", "use", status=2)
    few = table.iloc[np.arange(40) % 8].copy()
    few.iloc[:, 2:] += np.random.default_rng(0).normal(0, 1e-6, (40, 36))
    assert "scans of only 8 samples" in pls(few, status=2)
    assert "only one of" in pls(table, "--split", "random", "--split-column", "id", status=2)
    table.drop(columns="950").to_csv("test.csv", index=False)
    assert "does not match" in pls(table, "--test-file", "test.csv", status=2)


def test_predict_repeats_the_fit_marks_strangers_and_refuses_another_axis(pls, cli, table):
    fitted = pls(table, "--preprocess", "msc", "--no-compare").tables["predictions"]
    table.loc[7, "1250"] += 0.1
    table.iloc[:, ::-1].to_csv("new.csv", index=False)
    done = cli("predict", "new.csv", "--model", "out/model.json", "--out", "new")
    found = simlab.load("new").tables["predictions"]
    assert list(found.columns[:3]) == ["id", "prediction", "outside_model"]
    assert_allclose(found["prediction"].drop(7), fitted["prediction"].drop(7), rtol=0, atol=1e-10)
    assert found.loc[7, "outside_model"]
    assert found["outside_model"].sum() <= 2
    assert "reference values, the RMSE" in " ".join(done.output.split())

    table.iloc[:1].drop(columns="hardness").to_csv("one.csv", index=False)
    cli("predict", "one.csv", "--model", "out/model.json", "--out", "one", "--no-figures")
    assert simlab.load("one").tables["predictions"]["prediction"][0] == found["prediction"][0]

    table.drop(columns="950").to_csv("new.csv", index=False)
    assert "950 would be" in cli("predict", "new.csv", "--model", "out/model.json", status=2).output
    assert "not JSON" in cli("predict", "new.csv", "--model", "new.csv", status=2).output


@pytest.mark.reference
def test_files_as_their_owners_saved_them(cli, reference_data):
    folder, options = (
        reference_data / "spectra" / "as_saved",
        [*QUICK, "--no-figures", "--out", "o"],
    )
    cli("pls", folder / "tecator_two_sheets.xlsx", "--response=fat", "--split-column=typ", *options)
    assert simlab.load("o").summary["nested_rmse"] < 4

    # This file has no response, so the contrast of two of its points stands in for one.
    scans = folder / "datspir_semicolon.csv"
    frame = pd.read_csv(scans, sep=";", decimal=",")
    pd.DataFrame({"ID": frame["ID"], "y": frame["1940"] - frame["1100"]}).to_csv(
        "y.csv", index=False
    )
    cli("pls", scans, "--join", "y.csv", "--response", "y", *options)
    cli("predict", scans, "--model", "o/model.json", "--out", "p", "--no-figures")
    fitted, found = (simlab.load(name).tables["predictions"]["prediction"] for name in "op")
    assert_allclose(found, fitted, rtol=0, atol=1e-10)


def test_the_default_is_an_average_with_plain_pls_beside_it(pls, table):
    result = pls(table)
    assert list(result.tables["errors"]["model"]) == ["Averaged model", "Full-spectrum PLS"]
    assert result.tables["candidates"]["weight"].sum() == pytest.approx(1)
    assert result.summary["spectra_in_model"] == 50
    assert "holds 50 of the calibration spectra" in " ".join(result.findings)
    assert result.tables["pls_scores"]["score_1"].std() == pytest.approx(1)
    plain = pls(table, "--save", "pls")
    assert plain.summary["nested_rmse"] == result.summary["full_nested_rmse"]
    assert "holds" not in " ".join(plain.findings)


def test_each_response_gets_its_own_model(cli, table):
    table.assign(twice=2 * table["hardness"]).to_csv("wheat.csv", index=False)
    responses = ["--response", "hardness", "--response", "twice"]
    cli("pls", "wheat.csv", *responses, "--out", "out", "--no-figures", *QUICK)
    first, second = (simlab.load(f"out/{name}").summary for name in ("hardness", "twice"))
    assert len(simlab.load("out").figure("predicted").axes) == 2
    assert second["nested_rmse"] == pytest.approx(2 * first["nested_rmse"], rel=1e-4)


@pytest.mark.parametrize(("runs", "told"), [(2, "of each run"), (13, "of the first 12 runs")])
def test_the_caption_says_which_runs_are_drawn(runs, told):
    rows = pd.DataFrame({"k": np.repeat(range(runs), 3), "reference": [1.0, 2, 4] * runs})
    tables = {"predictions": rows.assign(nested_prediction=rows["reference"] + 0.1)}
    (plot,) = calibration_comparison(SimpleNamespace(tables=tables, varied=["k"]))
    assert told in plot.caption and len(plot.figure().axes) == min(runs, 12)
