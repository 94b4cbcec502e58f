from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import simlab
from simlab import mds
from simlab.engine import find_file
from simlab.mds import torgerson

CITIES = find_file("bundled:us_cities.csv")
SUBJECTS = find_file("bundled:school_subjects.csv")
WINE = find_file("bundled:wine.csv")
BRIEF = ("--elbow", 0, "--no-jackknife")


@pytest.fixture
def run(cli):
    def run_and_load(*arguments, out="out"):
        cli("mds", *arguments, "--out", out, "--no-figures", "--jobs", 1)
        return simlab.load(out)

    return run_and_load


@pytest.fixture
def refusal(cli):
    return lambda *arguments: " ".join(cli("mds", *arguments, status=2).output.split())


@pytest.fixture
def cities():
    return pd.read_csv(CITIES, index_col=0).astype(float)


def points(result):
    return result.tables["coordinates"].filter(like="dim").to_numpy()


def test_the_default_run_maps_the_cities_and_says_how(run, cities):
    result = run(CITIES)
    assert list(result.tables["coordinates"]) == ["id", "dim1", "dim2"]
    np.testing.assert_allclose(pdist(points(result)), squareform(cities), atol=15)
    text = " ".join(result.findings)
    for words in (
        "square matrix",
        "stress-1",
        "S-stress",
        "RSQ",
        "of 64 starts agreed",
        "Jackknife",
    ):
        assert words in text
    assert result.tables["dimensions"]["stress1"][1] == pytest.approx(result.summary["stress1"])
    assert result.tables["points"]["stress_percent"].sum() == pytest.approx(100)


def test_level_and_ties_reach_the_fit(run, cities):
    rounded = (cities / 500).round()
    rounded.to_csv("ties.csv")
    result = run("ties.csv", "--level", "ordinal", "--ties", "secondary", *BRIEF)
    expected = mds.embed(rounded, level="ordinal", ties="secondary", rng=0)
    assert result.summary["stress1"] == pytest.approx(expected.stress1, abs=1e-6)


def test_correlations_are_asked_about_and_then_converted(run, refusal):
    assert "or --values correlations" in refusal(SUBJECTS)
    result = run(SUBJECTS, "--values", "correlations", "--method", "classical")
    correlations, centring = pd.read_csv(SUBJECTS, index_col=0).to_numpy(), np.eye(6) - 1 / 6
    expected = np.linalg.eigvalsh(centring @ correlations @ centring)[::-1]
    np.testing.assert_allclose(result.tables["eigenvalues"]["eigenvalue"], expected, atol=1e-12)


def test_asymmetry_is_asked_about_and_then_averaged(run, refusal, cities):
    cities.iloc[0, 1] += 100
    cities.to_csv("skew.csv")
    assert "'Atlanta' and 'Chicago' have 687 one way and 587" in refusal("skew.csv")
    assert run("skew.csv", "--symmetrise", *BRIEF).tables["pairs"]["dissimilarity"][0] == 637


def test_variables_are_standardised_and_gaps_are_reported(run):
    wine = pd.read_csv(WINE)[::10].reset_index(drop=True)
    wine.loc[0, "ash"] = np.nan
    wine.to_csv("wine.csv", index=False)
    result = run("wine.csv", "--group", "cultivar", *BRIEF)
    X = wine.iloc[1:, 2:]
    np.testing.assert_allclose(result.tables["pairs"]["dissimilarity"], pdist(X / X.std()))
    assert "W001" in result.warnings[0]
    assert result.tables["coordinates"]["group"].tolist() == wine["cultivar"][1:].tolist()
    assert run("wine.csv", "--incomplete", "keep", *BRIEF, out="all").summary["objects"] == len(
        wine
    )


def test_the_squared_distances_of_score_are_rooted(cli, run):
    pd.read_csv(WINE).iloc[::8, [0, 2, 3, 4]].to_csv("wine.csv", index=False)
    cli("score", "wine.csv", "--out", "scored", "--no-figures", "--jobs", 1)
    scored = pd.read_csv("scored/tables/pairs.csv")
    mapped = run("scored/tables/pairs.csv", "--dims", 3, *BRIEF)
    np.testing.assert_allclose(
        np.sort(mapped.tables["pairs"]["dissimilarity"]), np.sort(np.sqrt(scored["distance"]))
    )
    assert mapped.summary["stress1"] < 1e-6


def test_a_panel_gets_indscal_from_a_list_or_from_several_files(run, refusal):
    truth, labels = mds.simulate_judgements(8, 3, noise=0, rng=0), list("ABCDEFGH")
    rows = []
    for judge, values in zip("xyz", truth.dissimilarities, strict=True):
        rows += [(judge, *ends, v) for ends, v in zip(combinations(labels, 2), values, strict=True)]
        matrix = pd.DataFrame(squareform(values), labels, labels)
        (matrix.iloc[::-1, ::-1] if judge == "z" else matrix).to_csv(f"{judge}.csv")
    pd.DataFrame(rows, columns=["judge", "a", "b", "distance"]).to_csv("long.csv", index=False)
    one = run("long.csv", *BRIEF).tables["subjects"]
    files = run("x.csv", "--also", "y.csv", "--also", "z.csv", *BRIEF, out="files").tables[
        "subjects"
    ]
    pd.testing.assert_frame_equal(one, files, atol=1e-6)
    shares = one["weight1"] / (one["weight1"] + one["weight2"])
    assert abs(truth.shares - shares.to_numpy()[:, None]).max(axis=0).min() < 1e-6
    assert "Use replicated or indscal" in refusal("long.csv", "--method", "classical")
    assert run("long.csv", "--method", "replicated", out="same").summary["stress1"] > 0.01


def test_a_file_of_weights_is_matched_by_label(run, cities):
    cities.iloc[0, 1] = cities.iloc[1, 0] = 5000
    cities.to_csv("wrong.csv")
    (cities < 5000).astype(int).iloc[::-1, ::-1].to_csv("weights.csv")
    assert run("wrong.csv", "--weights", "weights.csv", *BRIEF).summary["stress1"] < 0.002


def test_a_map_can_be_flipped_and_another_aligned_to_it(run, cities):
    plain, flipped = run(CITIES, *BRIEF), run(CITIES, "--flip", 2, *BRIEF, out="flipped")
    np.testing.assert_allclose(points(flipped), points(plain) * [1, -1])
    cities.iloc[3:, 3:].to_csv("fewer.csv")
    fewer = run("fewer.csv", "--align", "flipped/tables/coordinates.csv", *BRIEF, out="fewer")
    np.testing.assert_allclose(points(fewer), points(flipped)[3:], atol=10)


def test_a_collapsed_map_says_so_on_the_figure(cli):
    X = np.random.default_rng(0).normal(size=(16, 6)) + np.repeat([0, 20], 8)[:, None]
    np.savetxt("groups.csv", squareform(pdist(X)), delimiter=",")
    cli("mds", "groups.csv", "--level", "ordinal", "--format", "svg", "--out", "out", "--jobs", 1)
    result = simlab.load("out")
    assert result.summary["collapsed"]
    assert "collapsed" in result.warnings[0]
    assert "Collapsed solution" in Path("out/figures/map.svg").read_text(encoding="utf-8")


def test_disconnected_pairs_give_no_map(refusal, cities):
    cities.iloc[:4, 4:] = cities.iloc[4:, :4] = np.nan
    cities.to_csv("split.csv")
    assert "disconnected" in refusal("split.csv", "--out", "out")
    assert not Path("out/tables").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--method", "classical", "--level", "ordinal"), "classical MDS is at ratio level"),
        (("--correction", "lingoes"), "--method classical"),
        (("--method", "indscal"), "holds one matrix"),
        (("--dims", 10), "1 to 9 dimensions"),
        (("--flip", 3), "the map has 2"),
        (("--together", "west=Seatle"), "Did you mean 'Seattle'"),
        (("--pair", "city"), "two different columns"),
    ],
)
def test_options_that_do_not_fit_are_refused(refusal, options, message):
    assert message in refusal(CITIES, *options)


def test_the_study_differs_from_the_chapter_only_where_it_errs(cli, monkeypatch):
    monkeypatch.delenv("SIMLAB_DATA", raising=False)
    cli("reproduce", "mds", "--out", "out", "--no-figures", "--jobs", 1)
    claims = pd.read_csv("out/claims.csv").set_index("claim")["verdict"]
    world95 = claims.index.str.startswith("World95")
    assert set(claims[world95]) == {"not checkable"}
    assert claims.index[claims == "differs"].tolist() == [
        "School subjects, geometry of the distances",
        "NewYork, dim1",
    ]
    assert (claims == "reproduced").sum() == 20
    assert set(claims[claims.index.str.startswith("Cities, ALSCAL")]) == {"consistent"}


def test_the_study_notices_a_classical_map_of_unsquared_distances(monkeypatch):
    monkeypatch.delenv("SIMLAB_DATA", raising=False)
    centre = torgerson._double_centre
    monkeypatch.setattr(torgerson, "_double_centre", lambda squares: centre(np.sqrt(squares)))
    study = {"extends": "mds", "runs": {"recovery": {"replicates": 2}}}
    claims = simlab.run(study, jobs=1, quiet=True, cache=False).claims
    assert set(claims["verdict"][claims["claim"].str.contains("dim1")]) == {"differs"}


def test_a_tie_rule_without_the_ordinal_level_is_reported(cli, tmp_path):
    done = cli(
        "mds",
        "bundled:us_cities.csv",
        "--ties",
        "secondary",
        "--no-figures",
        "-o",
        tmp_path / "out",
    )
    assert "--ties had no effect" in done.output


@pytest.mark.parametrize("method", ["stress", "classical"])
def test_too_many_rows_are_refused_before_any_distance_is_computed(refusal, monkeypatch, method):
    monkeypatch.delattr(mds, "from_variables")
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(10_001, 2)), columns=["u", "v"])
    rows.to_csv("many.csv", index=False)
    assert "10,001 objects give" in refusal("many.csv", "--method", method)


def transect(sites=24, seed=0):
    """Simulated counts of 30 species that replace each other along one gradient."""
    means = 30 * np.exp(-((np.linspace(0, 1, sites)[:, None] - np.linspace(0, 1, 30)) ** 2) / 0.03)
    counts = pd.DataFrame(np.random.default_rng(seed).poisson(means))
    counts.columns = [f"sp{chr(97 + k // 6)}{chr(97 + k % 6)}" for k in counts]
    return counts.rename(index="site {}".format).rename_axis("site")


def test_species_counts_get_a_non_metric_map_of_bray_curtis_distances(run):
    counts = transect()
    counts.to_csv("counts.csv")
    result = run("counts.csv", *BRIEF)
    assert result.summary["level"] == "ordinal"
    np.testing.assert_allclose(result.tables["pairs"]["dissimilarity"], pdist(counts, "braycurtis"))
    first = result.tables["coordinates"]["dim1"].to_numpy()
    assert abs(np.corrcoef(first, np.arange(24))[0, 1]) > 0.97

    species = result.tables["variables"].set_index("variable").loc[counts.columns]
    np.testing.assert_allclose(species["dim1"], first @ counts / counts.sum())
    np.testing.assert_allclose(species["r_dim1"], np.corrcoef(first, counts.T)[0, 1:])
    np.testing.assert_allclose(species["r2"], species["r_dim1"] ** 2 + species["r_dim2"] ** 2)
    assert result.figure("variables").axes

    plain = run("counts.csv", "--metric", "euclidean", *BRIEF)
    assert plain.summary["level"] == "ratio"
    assert "z-scores" in plain.methods
    assert plain.figure("variables").axes


def test_empty_cells_may_mean_absence(run, refusal):
    counts = transect()
    counts.replace(0, np.nan).to_csv("blanks.csv")
    assert "--incomplete zero" in refusal("blanks.csv")
    pairs = run("blanks.csv", "--incomplete", "zero", *BRIEF).tables["pairs"]
    np.testing.assert_allclose(pairs["dissimilarity"], pdist(counts, "braycurtis"))


def test_a_site_that_shares_no_species_does_not_collapse_the_default_map(run):
    counts = transect()
    pd.concat([counts.iloc[:14, :20], counts.iloc[-1:, -9:]]).fillna(0).to_csv("apart.csv")
    result = run("apart.csv", *BRIEF)
    assert (result.summary["level"], result.summary["collapsed"]) == ("ratio", False)
    assert "non-metric map collapsed" in " ".join(result.warnings)
    assert "how far off they lie: site 23." in " ".join(result.warnings)


def test_uneven_sampling_and_a_poor_fit_are_pointed_out(run):
    counts = transect()
    counts.iloc[0] *= 50
    counts.to_csv("deep.csv")
    assert "--standardise total" in " ".join(run("deep.csv", *BRIEF).warnings)
    pairs = run("deep.csv", "--standardise", "total", *BRIEF).tables["pairs"]
    shares = counts.div(counts.sum(axis=1), axis=0)
    np.testing.assert_allclose(pairs["dissimilarity"], pdist(shares, "braycurtis"))
    pd.DataFrame(np.random.default_rng(0).normal(size=(30, 9))).add_prefix("v").to_csv("noise.csv")
    assert "poor fit" in " ".join(run("noise.csv", *BRIEF).warnings)
