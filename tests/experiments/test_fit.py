import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import simlab
import simlab.datasets
from simlab.fitting import fit

FORMULA = "树高 ~ 1.3 + a*(1-exp(-b*stem diameter))^c"


def height(x, a, b, c):
    return 1.3 + a * (1 - np.exp(-b * x)) ** c


@pytest.fixture
def trees(tmp_path):
    rng = np.random.default_rng(0)
    x = np.linspace(2, 60, 30)
    frame = pd.DataFrame({"tree": [f"T{k}" for k in range(30)], "stem diameter": x})
    frame["树高"] = height(x, 28, 0.05, 1.4) + rng.normal(0, 0.4, 30)
    frame["fitted"], frame["rain"] = rng.uniform(1, 2, (2, 30))
    frame.loc[4, "树高"] = np.nan
    frame.to_csv(tmp_path / "trees.csv", index=False, encoding="utf-8")
    return frame.dropna()


def fitted(cli, *options):
    printed = cli("fit", "trees.csv", "--out", "out", "--jobs", 1, *options).output
    return simlab.load("out"), " ".join(printed.split())


def test_a_formula_end_to_end(cli, trees, tmp_path):
    (tmp_path / "new.csv").write_text("id,Stem Diameter\nA,25\nB,\n", encoding="utf-8")
    result, printed = fitted(cli, "--formula", FORMULA, "--predict", "new.csv")
    x, y = trees["stem diameter"], trees["树高"]
    values, covariance = curve_fit(height, x, y, [28, 0.05, 1.4], ftol=1e-14)
    table = result.tables["parameters"]
    assert list(table)[:5] == ["parameter", "estimate", "std_error", "t", "p_value"]
    assert table["estimate"].to_numpy() == pytest.approx(values, rel=1e-6)
    assert table["std_error"].to_numpy() == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)
    assert result.summary["rss"] == pytest.approx(np.sum((y - height(x, *values)) ** 2))
    assert (result.summary["n"], result.summary["dropped"], result.summary["ok"]) == (29, 1, True)
    assert "Dropped 1 of 30 rows for a missing value: T4." in printed
    predictions = result.tables["predictions"]["prediction"].to_numpy()
    assert predictions == pytest.approx([height(25, *values), np.nan], nan_ok=True)
    assert {path.stem for path in tmp_path.glob("out/figures/*")} == {
        "curve",
        "residuals",
        "search",
    }


def test_a_transformed_response_is_predicted_on_both_scales(cli, trees):
    formula = "log(树高) ~ a + b*log(stem diameter)"
    result, _ = fitted(cli, "--formula", formula, "--predict", "trees.csv", "--no-figures")
    table = result.tables["predictions"]
    for column in ("prediction", "low", "prediction_high"):
        assert table[f"untransformed_{column}"].to_numpy() == pytest.approx(np.exp(table[column]))


def test_models_are_compared(cli, trees):
    columns = ("--response", "树高", "--predictor", "stem diameter", "--no-figures")
    result, printed = fitted(cli, "--model", "all", "--formula", FORMULA, *columns)
    models = result.tables["models"]
    assert len(models) == 14
    assert models["aicc"].is_monotonic_increasing
    assert models["model"][0] in (FORMULA, "chapman-richards")
    assert result.summary["rss"] == models["rss"][0]
    assert "Lowest AICc of 14 models" in printed


@pytest.mark.parametrize(
    ("extra", "figures"), [("", {"surface", "contours"}), (" + d*rain", {"fitted"})]
)
def test_more_predictors(cli, trees, tmp_path, extra, figures):
    fitted(
        cli,
        "--formula",
        f"log(树高) ~ a + b*log(stem diameter) + c*fitted{extra}",
        "--format",
        "png",
    )
    assert {path.stem for path in tmp_path.glob("out/figures/*")} == {*figures, "residuals"}


def test_a_doubtful_fit_is_not_shown_as_a_success(cli, trees):
    options = ("--bounds", "a=0:20", "--fixed", "c=1", "--weights", "1/rain", "--no-figures")
    result, printed = fitted(cli, "--formula", FORMULA, *options)
    assert result.summary["ok"] is False
    assert "Not a clean fit" in printed
    assert "a sits on its bound, 20" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Give a formula"),
        (["--model", "line"], "--response and --predictor"),
        (["--formula", "树高 ~ a*epx(rain)"], "Did you mean 'exp'?"),
        (["--formula", "树高 ~ a*rain + b*fited"], "Did you mean 'fitted'?"),
        (["--formula", "树高 ~ a*tree"], "line 2, column 'tree'"),
        (["--formula", "log(树高 - 5) ~ a*rain"], "line 2, column '树高'"),
        (["--formula", FORMULA, "--bounds", "a=5"], "LOW:HIGH"),
        (["--formula", FORMULA, "--through", "T1,T2"], "no model has 2 parameters"),
        (["--formula", FORMULA, "--through", "T1,T2,T99"], "'T99'"),
    ],
)
def test_bad_input(cli, trees, options, message):
    assert message in " ".join(cli("fit", "trees.csv", *options, status=2).output.split())


def test_groups_end_to_end(cli, tmp_path):
    weeds = simlab.datasets.load("herbicide_simulated")
    (tmp_path / "new.csv").write_text(
        "Biotype,dose\nresistant,0\nresistant,640\n", encoding="utf-8"
    )
    model = ("--model", "log-logistic", "--response", "dry_matter", "--predictor", "dose")
    groups = ("--group", "Biotype", "--shared", "c,d", "--derive", "ED50", "--derive", "top=d")
    rest = ("--predict", "new.csv", "--no-figures", "--out", "out")
    printed = cli("fit", "bundled:herbicide_simulated.csv", *model, *groups, *rest).output
    result = simlab.load("out")
    expected = fit(
        "dry_matter ~ c + (d - c)/(1 + (dose/e)^b)",
        weeds,
        group="biotype",
        shared=["c", "d"],
        rng=0,
    )
    parameters, derived = result.tables["parameters"], result.tables["derived"]
    assert list(parameters["group"].fillna(""))[1:4] == ["", "susceptible", "resistant"]
    assert list(parameters["high"]) == pytest.approx(list(expected.high.values()))
    assert list(derived["name"]) == ["ED50"] * 3 + ["top"]
    assert list(derived["low"][:2]) == pytest.approx(list(parameters["low"][2:4]))
    for words in ("The scatter grows with the mean", "The groups differ in e (p < 0.0001)."):
        assert words in " ".join(printed.split())
    new = result.tables["predictions"]
    widths = new["prediction_high"] - new["prediction_low"]
    assert widths[0] > 4 * widths[1]
    (axes,) = result.figure("curve").axes
    assert (axes.get_xscale(), axes.get_xticks()[0]) == ("symlog", 0)


@pytest.mark.parametrize(
    ("term", "names"),
    [("site", ["site = 1", "site = 2", "site = 3"]), ('(soil == "clay")', ["clay", "sand"])],
)
def test_a_predictor_of_few_levels_is_drawn_as_curves(cli, trees, tmp_path, term, names):
    rows = np.arange(len(trees))
    trees = trees.assign(site=1 + rows % 3, soil=np.where(rows % 2, "clay", "sand"))
    trees.to_csv(tmp_path / "trees.csv", index=False, encoding="utf-8")
    result, _ = fitted(cli, "--formula", f"{FORMULA} + d*{term}", "--no-figures")
    (legend,) = result.figure("curve").legends
    assert [text.get_text() for text in legend.get_texts()][:-1] == names


def test_the_lecture_agrees_with_polyfit():
    result = simlab.run("regression", quiet=True)
    x, y = result.tables["residuals"][["diameter_cm", "observed"]].to_numpy().T
    models = result.tables["models"].set_index(["model", "method"])
    for key, rows, degree in [
        (("line", "least squares"), range(9), 1),
        (("line", "through 2,6"), [1, 5], 1),
        (("parabola", "least squares"), range(9), 2),
        (("parabola", "through 1,3,8"), [0, 2, 7], 2),
    ]:
        sse = np.sum((y - np.polyval(np.polyfit(x[rows], y[rows], degree), x)) ** 2)
        assert models.loc[key, "m"] == pytest.approx(np.sqrt(sse / (8 - degree)))
        assert models.loc[key, "r1"] == pytest.approx(np.sqrt(1 - sse / (9 * y.var())))
    gains = result.tables["gains"].query("model == than_model == 'line'")
    line = models.loc["line", "m"]
    assert gains["m_reduction"].item() == pytest.approx(1 - line.min() / line.max())
    assert result.label == "Model-reconstructed data"
    assert result.claims["verdict"].value_counts().to_dict() == {
        "consistent": 10,
        "differs": 1,
        "not checkable": 1,
    }


def test_dropped_rows_are_not_named_by_a_label_that_repeats(cli, trees, tmp_path):
    rows = trees.reindex(range(30)).drop(columns="tree").assign(variety="oak")
    rows.to_csv(tmp_path / "trees.csv", index=False)
    _, printed = fitted(cli, "--formula", FORMULA, "--no-figures")
    assert "Dropped 1 of 30 rows for a missing value." in printed


def test_rows_of_zero_weight_are_not_called_missing(cli, trees):
    frame = pd.read_csv("trees.csv", encoding="utf-8")
    frame.loc[7, "rain"] = 0
    frame.to_csv("trees.csv", index=False, encoding="utf-8")
    _, printed = fitted(cli, "--formula", FORMULA, "--weights", "rain", "--no-figures")
    assert "lines 6, 9 (missing values or zero weight)" in printed
