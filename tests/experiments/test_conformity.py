import numpy as np
import pytest

import simlab
from simlab.conformity import Surface

SMALL = {
    "experiment": "conformity",
    "rivals": [],
    "calibration": {"p": [3, 10], "lambda": {"from": 0, "to": 1, "step": 0.05}},
    "validation": {"p": 5, "lambda": [0.3, 0.5, 1], "replicates": 1000},
}


@pytest.fixture(scope="module")
def study():
    return simlab.run("conformity", jobs=1, quiet=True)


def small(**changes):
    return simlab.run(SMALL | changes, jobs=1, quiet=True)


def test_the_fixed_columns_come_first(study):
    fixed = {
        "calibration": "p lambda mean_distance mcse replicates",
        "surface": "parameter estimate std_error t p_value",
        "validation": "p lambda mean variance sd mcse replicates",
    }
    for stem, columns in fixed.items():
        assert list(study.tables[stem])[: len(columns.split())] == columns.split()
    assert len(study.tables["calibration"]) == 707


def test_validation_returns_lambda(study):
    rows = study.tables["validation"].set_index("lambda")
    assert rows.loc[0.5, "mean"] == pytest.approx(0.5, abs=0.015)
    assert (rows.loc[0.3:, "mean"] - rows.loc[0.3:].index).abs().max() < 0.02


def test_validation_and_its_histograms_agree_with_the_exact_law(study):
    rows, bars = study.tables["validation"], study.tables["histograms"]
    assert (abs(rows["mean"] - rows["exact_mean"]) < 4 * rows["mcse"]).all()
    assert (abs(rows["sd"] - rows["exact_sd"]) < 4 * rows["sd_se"]).all()
    np.testing.assert_allclose(bars.groupby("lambda")[["count", "expected"]].sum(), 5000)
    full = bars[bars["expected"] > 20]
    chi_square = ((full["count"] - full["expected"]) ** 2 / full["expected"]).mean()
    assert chi_square == pytest.approx(1, abs=0.25)


def test_every_claim_with_a_published_value_is_judged(study):
    assert (study.claims["verdict"] == "not checkable").sum() == 1
    assert study.tables["rivals"]["surface"].tolist() == ["power", "exponential", "hyperbolic"]


def test_the_stated_error_is_the_scatter_over_whole_reruns():
    rows = [small(seed=seed).tables["validation"].iloc[1] for seed in range(25)]
    means, errors, mcse = np.transpose([row[["mean", "bias_se", "mcse"]] for row in rows])
    assert np.std(means, ddof=1) == pytest.approx(errors.mean(), rel=0.35)
    assert errors.mean() > 1.3 * mcse.mean()


@pytest.mark.parametrize(
    "design",
    [
        {"n": "known"},
        {"standard": "centre"},
        {"n": 40, "distribution": "uniform"},
        {"sample": "own"},
    ],
)
def test_each_reading_calibrates_to_its_own_design(design):
    result = small(**design)
    assert result.tables["validation"]["bias"].abs().max() < 0.06
    assert (
        result.tables["calibration"]["mean_distance"][0]
        != small().tables["calibration"]["mean_distance"][0]
    )


def test_a_users_formula_is_fitted_and_saved():
    result = small(surface="1 - k*sqrt(d/p)", n="known")
    assert result.summary["parameter_k"] == pytest.approx(0.5**0.5, abs=0.03)
    assert Surface.from_json(result.files["surface.json"]).formula == "1 - k*sqrt(d/p)"


def test_validating_outside_the_calibrated_range_says_so():
    result = small(validation={"p": 40, "lambda": 0.5, "replicates": 100})
    assert "p = 40 is outside the calibrated range, 3 to 10" in result.warnings[0]
    assert not small().warnings


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("n: 25", "Raise n to 33"),
        ("surface: powr", "Did you mean 'power'"),
        ("validation: {lambda: [0.5, 1.5]}", "1.5 is not allowed"),
        ("calibration: {p: 0}", "p counts traits"),
        ("calibration: {lambda: 0.5}", "five values"),
    ],
)
def test_bad_settings_name_their_line(cli, tmp_path, line, message):
    (tmp_path / "bad.yaml").write_text(f"experiment: conformity\n{line}\n", encoding="utf-8")
    output = " ".join(cli("run", "bad.yaml", status=2).output.split())
    assert "line 2" in output and message in output


def test_another_surface_recomputes_nothing_and_is_not_judged(cli, tmp_path):
    options = ["--no-figures", "--jobs", 1, "--set", "validation.replicates=100"]
    cli("run", "conformity", *options)
    again = cli("run", "conformity", *options, "--set", "surface=exponential", "--out", "again")
    assert "21,210 from the cache" in again.output and "1,900 from the cache" in again.output
    assert set(simlab.load(tmp_path / "again").claims["verdict"]) == {"not checkable"}


def test_varied_runs_are_drawn_against_their_settings():
    result = small(vary={"n": [15, 200], "distribution": ["normal", "uniform"]})
    a = result.tables["surface"].query("parameter == 'a' and distribution == 'normal'")
    lines = result.figure("parameters").axes[0].lines
    assert any(list(line.get_ydata()) == a["estimate"].tolist() for line in lines)
    middle = result.tables["validation"].query("`lambda` == 0.5 and distribution == 'uniform'")
    for name in ("bias", "sd"):
        lines = result.figure(name).axes[0].lines
        assert any(list(line.get_ydata()) == middle[name].tolist() for line in lines)


def test_the_distance_falls_along_a_curve_and_grows_with_p_as_the_law_says(study):
    assert study.summary["distance_falls"] and study.summary["distance_is_curved"]
    assert study.summary["traits_ratio"] == pytest.approx((30 / 168) / (3 / 195), rel=0.08)
