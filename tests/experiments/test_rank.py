import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pymcdm.methods import TOPSIS
from scipy.stats import spearmanr

import simlab
from simlab.errors import InputError
from simlab.figures.plots.evaluation import scores_and_ranks

QUICK = {"--starts": 2, "--effort": 0.1, "--shuffles": 19, "--jobs": 1}


@pytest.fixture
def wines():
    return pd.read_csv(files("simlab.datasets") / "wine.csv").iloc[::9, :7].reset_index(drop=True)


@pytest.fixture
def rank(cli):
    def run(frame, *options, status=0, figures=False, directed=True):
        frame.to_csv("items.csv", index=False)
        drawing = ("--format", "svg") if figures else ("--no-figures",)
        given = [word for pair in QUICK.items() if pair[0] not in options for word in pair]
        given += ["--cost", "none"] * directed
        done = cli("rank", "items.csv", "--out", "out", *given, *drawing, *options, status=status)
        return " ".join(done.output.split())

    return run


def table(stem):
    return pd.read_csv(f"out/tables/{stem}.csv", index_col=0)


def test_scores_follow_from_the_written_weights(rank, wines):
    rank(wines, "--cost", "Malic_Acid", "--exclude", "ash", "--classes", 3, figures=True)
    ranking, weights = table("ranking"), table("weights")
    assert list(ranking.columns[:4]) == ["score", "rank", "rank_low", "rank_high"]
    X = wines.set_index("id").loc[ranking.index, weights.index]
    assert set(X) == {"alcohol", "malic_acid", "alcalinity_of_ash", "magnesium"}
    X["malic_acid"] *= -1
    scaled = (X - X.min()) / (X.max() - X.min())
    np.testing.assert_allclose(ranking["score"], scaled @ weights["weight"])
    assert ranking["rank"].between(ranking["rank_low"], ranking["rank_high"]).all()
    assert ranking["rank"].is_monotonic_increasing
    assert ranking["class"].drop_duplicates().tolist() == [1, 2, 3]
    assert weights["weight"].is_monotonic_decreasing
    drawn = {path.stem for path in Path("out/figures").glob("*.svg")}
    assert drawn == {"scores", "weights", "methods", "correlations", "shuffles"}


def test_rivals_use_the_given_weights(rank, wines):
    given = ("--weight", "ash=1", "--weight", "alcohol=3")
    rank(wines, "--indicators", "alcohol", "--indicators", "ash", "--cost", "ash", *given)
    scores = table("method_scores").loc[wines["id"]]
    expected = TOPSIS()(wines[["alcohol", "ash"]].to_numpy(), np.r_[0.75, 0.25], np.r_[1, -1])
    np.testing.assert_allclose(scores["topsis"], expected)
    assert table("weights")["rival_weight"].to_dict() == {"alcohol": 0.75, "ash": 0.25}
    np.testing.assert_allclose(table("correlations"), table("methods").corr("spearman"))


def test_the_other_radius_is_the_run_with_that_radius(rank, wines):
    rank(wines)
    other = table("method_scores")["other_radius"]
    rank(wines, "--radius", "range")
    assert table("ranking")["score"].to_dict() == other.to_dict()


def test_noise_with_more_indicators_than_items_is_doubted(rank):
    noise = pd.DataFrame(np.random.default_rng(0).random((8, 10))).add_prefix("trait_")
    printed = rank(noise, "--effort", 0.5)
    assert json.loads(Path("out/summary.json").read_bytes())["structured"] is False
    for words in ("no better than noise", "almost exactly as an unlike item", "is left out"):
        assert words in printed


def test_constant_empty_and_dominant_indicators_are_named(rank, wines):
    printed = rank(wines.assign(zeros=0, year=2020, blank=np.nan, irrigated=np.arange(20) % 2))
    assert "no weight: zeros" in printed
    left_out = printed.partition("Left out:")[2].partition("More is better")[0]
    assert "blank" in left_out
    assert "year" in left_out
    assert "ties of irrigated were smoothed" in printed
    assert table("ranking")["rank"].is_unique
    assert table("weights").loc["zeros", ["weight", "rival_weight"]].tolist() == [0, 0]


def test_the_plain_index_can_be_kept_though_it_rests_on_ties(rank, wines):
    printed = rank(wines.assign(irrigated=np.arange(20) % 2), "--ties", "exact")
    assert "rests on the ties of 'irrigated'" in printed
    assert set(table("ranking")["rank"]) == {1, 11}


def test_a_missing_cell_stops_the_run_unless_told_what_to_do(rank, wines):
    wines.loc[2, "ash"] = np.nan
    assert "line 4, column 'ash': the value is missing" in rank(wines, status=2)
    for rule, same in (("drop", wines.dropna()), ("median", wines.fillna(wines["ash"].median()))):
        assert "missing values" in rank(wines, "--missing", rule)
        ranking = table("ranking")
        rank(same)
        pd.testing.assert_frame_equal(ranking, table("ranking"))


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (20, ["--cost", "alcohl"], "Did you mean 'alcohol'?"),
        (20, ["--cost", "cultivar"], "not among the indicators"),
        (20, ["--weight", "ash=1"], "none for alcohol"),
        (20, ["--weight", "ash=1", "--weights", "entropy"], "not both"),
        (20, ["--indicators", "ash"], "2 or more columns"),
        (20, ["--classes", 21], "20 items"),
        (2, [], "3 or more"),
    ],
)
def test_bad_input_is_named(rank, wines, rows, options, cause):
    assert cause in rank(wines[:rows], *options, status=2)


def test_opposed_indicators_stop_the_run_until_directions_are_given(rank):
    rng = np.random.default_rng(0)
    merit = rng.normal(size=30)
    values = merit[:, None] * [1, 1, -1, -1, -1] + rng.normal(scale=0.4, size=(30, 5))
    trial = pd.DataFrame(values, columns=["yield", "protein", "disease", "lodging", "price"])
    asked = rank(trial, status=2, directed=False)
    assert "well on yield, protein do badly on disease, lodging, price" in asked
    assert "--cost none" in asked

    printed = rank(trial, "--cost", "disease", "--cost", "lodging", "--cost", "price")
    assert "More is better: yield, protein. Less is better: disease, lodging, price." in printed
    assert "do badly" not in printed
    assert np.corrcoef(table("ranking")["score"].sort_index(), merit)[0, 1] > 0.9

    printed = rank(trial)
    assert "More is better: yield, protein, disease, lodging, price." in printed
    assert "Check their directions" in printed
    assert "More is better: yield, protein." in rank(trial.iloc[:, :2], directed=False)


def test_a_long_ranking_names_its_leaders():
    ranks = np.arange(1, 59)
    columns = {"rank": ranks, "rank_low": ranks, "rank_high": ranks + 1, "class": ranks // 20 + 1}
    ranking = pd.DataFrame({"id": [f"G{k}" for k in ranks], "score": -ranks, **columns})
    names = scores_and_ranks(ranking).axes[1].get_yticklabels()
    assert [name.get_text() for name in names] == ranking["id"][:20].tolist()


def test_a_trial_is_ranked_on_means_that_are_free_of_the_sites(rank):
    rng = np.random.default_rng(0)
    merit = np.arange(12.0)[:, None] + rng.normal(scale=0.2, size=(12, 2))
    plots = [
        {"site": site, "variety": f"V{k}", "grain": merit[k, 0] + lift, "oil": merit[k, 1] + lift}
        for site, lift, grown in (
            ("hill", 0, range(12)),
            ("dry", -20, range(5, 12)),
            ("wet", 30, range(7)),
        )
        for k in grown
    ]
    trial = pd.DataFrame(plots)
    trial.loc[3, "oil"] = np.nan
    assert "--group" in rank(trial.dropna())
    assert "less the effects of site" in rank(trial, "--group", "variety")
    assert table("ranking").index.tolist() == [f"V{k}" for k in range(11, -1, -1)]
    means = table("means").to_numpy()
    np.testing.assert_allclose(means - means[0], merit - merit[0], atol=1e-9)
    rank(trial, "--group", "variety", "--block", "none")
    assert table("ranking").index[0] != "V11"


@pytest.mark.parametrize("cost", [[], "none"])
def test_a_config_can_say_that_there_is_no_cost(cli, cost):
    pd.DataFrame({"grain": range(12), "oil": range(12, 0, -1)}).add(0.5).to_csv("items.csv")
    config = {"experiment": "rank", "data": "items.csv", "starts": 2, "effort": 0.1, "shuffles": 19}
    with pytest.raises(InputError, match="which indicators are costs"):
        simlab.run(config, jobs=1, quiet=True)
    result = simlab.run(config | {"cost": cost}, jobs=1, quiet=True)
    assert "More is better: grain, oil." in result.findings


def test_a_column_that_is_named_is_used_though_it_could_name_the_rows(cli):
    values = np.random.default_rng(0).normal(size=(12, 2)) + np.arange(12)[:, None]
    frame = pd.DataFrame({"year": range(2001, 2013), "a": values[:, 0], "b": values[:, 1]})
    frame.to_csv("years.csv", index=False)
    named = [word for name in frame for word in ("--indicators", name)]
    cli("rank", "years.csv", *named, "--shuffles", 19, "--refits", 0, "--no-figures", "--out", "o")
    assert set(simlab.load("o").tables["weights"]["indicator"]) == {"year", "a", "b"}


def test_one_polluted_site_does_not_flatten_the_ranking(rank):
    rng = np.random.default_rng(0)
    dirt = rng.normal(size=60)
    bod, germs = np.exp([[0.5], [2.5]] * (dirt + 0.2 * rng.normal(size=(2, 60))))
    sites = pd.DataFrame({"site": [f"S{k}" for k in range(60)], "BOD": bod, "germs": germs})
    sites.loc[dirt.argmax(), ["BOD", "germs"]] = 500, 3e8
    costs = "--cost", "BOD", "--cost", "germs"
    printed = rank(sites, *costs, directed=False)
    assert f"flatten the scale of BOD (S{dirt.argmax()}), germs" in printed
    scores = table("ranking")["score"][sites["site"]]
    assert spearmanr(scores, -dirt).statistic > 0.95
    assert np.ptp(scores.quantile([0.1, 0.9])) > 0.1 * np.ptp(scores)
    assert "flatten" not in rank(sites, *costs, "--tails", "exact", directed=False)
    scores = table("ranking")["score"]
    assert np.ptp(scores.quantile([0.1, 0.9])) < 0.01 * np.ptp(scores)


def test_a_long_table_shows_a_weaker_opposition(rank):
    a, b = np.random.default_rng(1).normal(size=(2, 250))
    sites = pd.DataFrame({"oxygen": a, "BOD": b - 0.47 * a})
    assert -0.38 < spearmanr(sites).statistic < -0.3
    assert "which indicators are costs" in rank(sites, status=2, directed=False)


def test_groups_are_not_said_to_be_named_by_the_plots(rank, wines):
    plots = wines.iloc[:, 2:].assign(id=[f"P{k}" for k in range(20)], line=list("abcde") * 4)
    assert "named by id" not in rank(plots, "--group", "line")
