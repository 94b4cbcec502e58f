import numpy as np
import pandas as pd

import simlab
from simlab import datasets


def simulated_rva_trial():
    """The recipe of rva_simulated.csv: plausible wheat values, with a small replicate error."""
    rng = np.random.default_rng(2016)
    traits = ["peak", "trough", "final", "peak_time", "pasting_temp"]
    mean, sd = np.array([2600, 1800, 3200, 6.2, 67]), np.array([300, 220, 300, 0.15, 1.5])
    correlations = np.full((5, 5), 0.2)
    correlations[:3, :3] = 0.7
    np.fill_diagonal(correlations, 1)
    mixing = np.linalg.cholesky(correlations).T * sd
    varieties, errors = rng.standard_normal((11, 1, 5)), 0.15 * rng.standard_normal((11, 3, 5))
    rows = pd.DataFrame((mean + (varieties + errors) @ mixing).reshape(33, 5), columns=traits)
    rows.insert(3, "breakdown", rows["peak"] - rows["trough"])
    rows.insert(4, "setback", rows["final"] - rows["trough"])
    rows.insert(0, "variety", np.repeat([f"Sim{k:02d}" for k in range(1, 12)], 3))
    rows.insert(1, "rep", np.tile([1, 2, 3], 11))
    viscosities = dict.fromkeys(["peak", "trough", "final", "breakdown", "setback"], int)
    return rows.round(2).round(dict.fromkeys(viscosities, 0)).astype(viscosities)


def simulated_field_trial():
    """The recipe of field_trial_simulated.csv."""
    rng = np.random.default_rng(1)
    traits = ["yield", "height", "seed_size", "protein", "oil"]
    mean, sd = np.array([2.8, 90, 15, 40, 20]), np.array([0.35, 12, 2, 1.6, 1.1])
    loadings = np.array([0.7, -0.9, 0.9, -0.7, 0.95])
    lines = np.outer(rng.normal(size=30), loadings)
    lines += rng.normal(size=(30, 5)) * np.sqrt(1 - loadings**2)
    line = np.arange(30).repeat(4)
    site = np.sort(rng.random((30, 6)).argsort()[:, :4]).ravel()
    plots = lines[line] + rng.normal(size=(6, 5))[site] + 0.3 * rng.normal(size=(120, 5))
    labels = {"line": [f"Sim{k + 1:02d}" for k in line], "site": np.array(list("ABCDEF"))[site]}
    return pd.DataFrame(labels | dict(zip(traits, (mean + sd * plots).T.round(2), strict=True)))


def test_the_bundled_trials_are_what_their_recipes_give():
    bundled = pd.read_csv(datasets.FOLDER / "field_trial_simulated.csv")
    pd.testing.assert_frame_equal(bundled, simulated_field_trial(), check_dtype=False)
    bundled = pd.read_csv(datasets.FOLDER / "rva_simulated.csv")
    pd.testing.assert_frame_equal(bundled, simulated_rva_trial(), check_dtype=False)


def test_the_study_labels_its_data_and_does_not_judge_the_papers_tables():
    study = simlab.run("varieties", jobs=1, quiet=True)
    assert "Simulated" in study.runs["rva"].label and not study.runs["wine"].label
    assert study.summary["rva.traits"] == 5 and len(study.tables["rva/pairs"]) == 55
    tables = study.claims[study.claims["claim"].str.contains("Yangmai")]
    assert set(tables["verdict"]) == {"not checkable"}


def test_wines_nearest_to_a_wine_are_of_its_cultivar():
    wine = pd.read_csv(datasets.FOLDER / "wine.csv", index_col="id")
    ranking = simlab.run("varieties", jobs=1, quiet=True).tables["wine/ranking"]
    assert (wine.loc[ranking["id"][:10], "cultivar"] == wine.loc["W001", "cultivar"]).mean() >= 0.8
