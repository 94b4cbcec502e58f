import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import simlab
from simlab import spectra


@pytest.fixture(scope="module")
def calibrated():
    wheat = spectra.simulate_wheat(samples=70, points=36, errors=0, rng=0)
    X, y = wheat.spectra[:45], wheat.hardness[:45]
    model = spectra.calibrate(X, y, axis=wheat.axis, response="hardness", rng=0).model
    frame = pd.DataFrame(wheat.spectra, columns=wheat.axis, index=[f"W{i}" for i in range(70)])
    return model, frame.rename_axis("id")[45:], wheat.hardness[45:]


@pytest.fixture
def run(cli, calibrated, tmp_path):
    (tmp_path / "model.json").write_text(spectra.model_to_json(calibrated[0]), encoding="utf-8")

    def run(command, file, *options, model="model.json", status=0):
        done = cli(command, file, "--model", model, "--out", command, *options, status=status)
        return " ".join(done.output.split()) if status else simlab.load(command)

    return run


def test_standards_are_paired_by_id_and_the_new_model_predicts(run, calibrated):
    model, first, y = calibrated
    (1.05 * first + 0.02).to_csv("second.csv")
    first.assign(hardness=y)[:1:-1].to_csv("first.csv")
    result = run("transfer", "second.csv", "--master", "first.csv")
    assert (result.summary["standards"], result.summary["compared_with"]) == (23, "reference")
    assert (result.folder / "figures" / "transfer.pdf").exists()
    found = run("predict", "second.csv", "--no-figures", model="transfer/model.json")
    assert_allclose(
        found.tables["predictions"]["prediction"], model.predict(first).values, atol=0.1
    )


def test_reference_values_alone_give_a_slope_and_bias(run, calibrated):
    _, first, y = calibrated
    first.to_csv("bare.csv")
    assert "--master" in run("transfer", "bare.csv", status=2)
    first.assign(hardness=np.append(np.nan, 2 * y[1:])).to_csv("second.csv")
    summary = run("transfer", "second.csv", "--no-figures").summary
    assert (summary["standards"], summary["slope"]) == (24, pytest.approx(2, abs=0.2))


def test_wrongly_paired_standards_are_doubted(run, calibrated):
    first = calibrated[1]
    first.to_csv("first.csv", index=False)
    first[::-1].to_csv("second.csv", index=False)
    warnings = " ".join(
        run("transfer", "second.csv", "--master", "first.csv", "--no-figures").warnings
    )
    assert "paired in order" in warnings
    assert "no better than their mean" in warnings


def test_predict_reads_a_folder_of_scans_and_draws_against_references(run, calibrated, tmp_path):
    model, first, y = calibrated
    (tmp_path / "scans").mkdir()
    for name, scan in first.iterrows():
        scan.rename("Absorbance").rename_axis("Wavelength (nm)").to_csv(f"scans/{name}.csv")
    pd.DataFrame({"id": first.index, "hardness": y}).to_csv("lab.csv", index=False)
    result = run("predict", "scans", "--join", "lab.csv")
    found, expected = result.tables["predictions"].set_index("id"), model.predict(first).to_frame()
    columns = ["prediction", "low", "high"]
    assert_allclose(found.loc[first.index, columns], expected[columns])
    assert (result.folder / "figures" / "predicted.pdf").exists()


def test_differing_references_are_named_though_one_is_missing(run, calibrated):
    _, first, y = calibrated
    first.assign(hardness=np.append(np.nan, y[1:])).to_csv("first.csv")
    first.assign(hardness=np.append(y[:-1], y[-1] + 3)).to_csv("second.csv")
    warnings = run("transfer", "second.csv", "--master", "first.csv", "--no-figures").warnings
    assert any(warning.endswith("the same samples: W69.") for warning in warnings)


def test_row_order_is_refused_where_the_references_contradict_it(run, calibrated):
    both = calibrated[1].assign(hardness=calibrated[2])
    both.to_csv("first.csv", index=False)
    both[::-1].to_csv("second.csv", index=False)
    assert "same id in both" in run("transfer", "second.csv", "--master", "first.csv", status=2)
