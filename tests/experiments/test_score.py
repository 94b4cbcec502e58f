import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import simlab
from simlab.conformity import Population, Surface, score

TRAITS = ["yield", "height", "protein"]


@pytest.fixture
def trial(tmp_path):
    """12 varieties x 3 replicates, saved as trial.csv."""
    rng = np.random.default_rng(0)
    means = Population(3, correlation=0.5, spread=20).draw(rng, 12).repeat(3, axis=0)
    rows = pd.DataFrame(50 + means + 0.1 * rng.normal(size=(36, 3)), columns=TRAITS).round(2)
    rows.insert(0, "variety", np.repeat([f"V{k}" for k in range(12)], 3))
    rows.insert(1, "rep", np.tile([1, 2, 3], 12))
    rows.to_csv(tmp_path / "trial.csv", index=False)
    return rows


@pytest.fixture
def scored(cli, tmp_path):
    def run(*options, file="trial.csv"):
        cli("score", file, "--out", "out", "--no-figures", *options)
        return simlab.load(tmp_path / "out")

    return run


def test_pairs_of_groups_have_the_fixed_columns_and_scipys_distances(trial, scored):
    result = scored("--group", "variety")
    pairs = result.tables["pairs"]
    assert list(pairs)[:6] == ["a", "b", "distance", "conformity", "low", "high"]
    means = trial.groupby("variety", sort=False)[TRAITS].mean()
    peer = pdist(means, "mahalanobis", VI=np.linalg.inv(means.cov()))
    np.testing.assert_allclose(pairs["distance"], peer**2, rtol=1e-10)
    assert pairs.loc[11, ["a", "b"]].tolist() == ["V1", "V2"]
    assert "Traits used (3): yield, height, protein." in result.findings
    by_pair = result.tables["drivers"].groupby(["a", "b"], sort=False)["contribution"].sum()
    np.testing.assert_allclose(by_pair, pairs["distance"])


def test_a_named_standard_is_ranked_against_on_unclipped_values(trial, scored):
    tables = scored("--group", "variety", "--target", "v3").tables
    scores = tables["scores"].set_index("id")
    assert list(scores)[:4] == ["distance", "conformity", "low", "high"]
    assert scores.loc["V3", ["distance", "conformity", "rank"]].tolist() == [0, 1, 0]
    assert (scores["conformity"] == 0).sum() > 1
    expected = scores.drop("V3").sort_values("unclipped", ascending=False).index
    assert tables["ranking"]["id"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "Protein,yield,height\n55,50,51\n",
        "trait,value\nheight,51\nprotein,55\nyield,50\n",
        "id,yield,height,protein\nideal,49,51,54\nideal,51,51,56\n",
    ],
)
def test_a_standard_is_read_from_a_file_by_its_traits_names(trial, scored, tmp_path, text):
    (tmp_path / "ideal.csv").write_text(text, encoding="utf-8")
    scores = scored("--group", "variety", "--target", "ideal.csv").tables["scores"]
    expected = score(trial[TRAITS], [50, 51, 55], groups=trial["variety"], blocks=trial["rep"])
    np.testing.assert_allclose(scores["unclipped"], expected.unclipped)


def test_a_standard_may_lack_a_derived_trait_but_no_other(trial, scored, cli, tmp_path):
    trial.assign(total=trial["yield"] + trial["height"]).to_csv(tmp_path / "trial.csv", index=False)
    (tmp_path / "ideal.csv").write_text("yield,height,protein\n50,51,55\n", encoding="utf-8")
    assert scored("--target", "ideal.csv").summary["traits"] == 3
    (tmp_path / "ideal.csv").write_text("yield,height\n50,51\n", encoding="utf-8")
    assert (
        "no column 'protein'" in cli("score", "trial.csv", "--target", "ideal.csv", status=2).output
    )


def test_a_config_finds_its_standard_beside_itself(trial, tmp_path):
    trial.head(1).to_csv(tmp_path / "ideal.csv", index=False)
    config = tmp_path / "study.yaml"
    config.write_text("experiment: score\ndata: trial.csv\ntarget: ideal.csv\n", encoding="utf-8")
    assert simlab.run(config, quiet=True).tables["scores"]["distance"][0] == 0


def test_a_reference_lets_two_rows_be_scored(trial, scored, tmp_path):
    new = pd.DataFrame({"id": ["x", "y"], "protein": [55, 60], "height": [50, 52], "yield": 50.5})
    new.to_csv(tmp_path / "new.csv", index=False)
    scores = scored("--target", "x", "--reference", "trial.csv", file="new.csv").tables["scores"]
    expected = score(new[TRAITS], new[TRAITS].iloc[0], reference=trial[TRAITS])
    np.testing.assert_allclose(scores["high"], expected.high)


def test_a_saved_surface_is_put_to_use(trial, scored, tmp_path):
    surface = Surface("1 - a*sqrt(d/p)", {"a": 0.7}, (3, 30), n=36)
    (tmp_path / "surface.json").write_text(surface.to_json(), encoding="utf-8")
    result = scored("--group", "variety", "--surface", "surface.json")
    pairs = result.tables["pairs"]
    np.testing.assert_allclose(pairs["unclipped"], 1 - 0.7 * np.sqrt(pairs["distance"] / 3))
    result = scored("--group", "variety", "--surface", "surface.json", "--exclude", "height")
    assert "calibrated for 3 to 30 traits" in result.warnings[0]
    assert result.tables["pairs"][["conformity", "low", "high"]].isna().all(axis=None)


def test_codes_constants_and_derived_traits_are_named_and_change_nothing(trial, scored, tmp_path):
    plain = scored("--group", "variety").tables["pairs"]
    trial.assign(
        Feld=np.arange(1, 37),
        Mal=trial["rep"],
        Linie=np.repeat(np.arange(101, 113), 3),
        moisture=14,
        gap=(trial["protein"] - trial["height"] / 2).round(1),
    ).to_csv(tmp_path / "trial.csv", index=False)
    result = scored("--group", "variety")
    pd.testing.assert_frame_equal(result.tables["pairs"], plain)
    said = " ".join([*result.findings, *result.warnings])
    assert all(name in said for name in ("Feld", "Mal", "Linie", "moisture", "'gap'"))


def test_replicates_without_a_group_get_distinct_names_and_advice(trial, scored):
    result = scored()
    assert result.tables["clusters"]["id"].nunique() == 36
    assert "--group 'variety'" in result.warnings[0]


def test_a_typing_error_and_blank_cells_are_reported(trial, scored, tmp_path):
    trial.loc[7, "height"] *= 10
    trial.loc[[2, 20], "protein"] = np.nan
    trial.to_csv(tmp_path / "trial.csv", index=False)
    result = scored("--group", "variety")
    assert "data row 8 (V2)" in result.warnings[0] and "Missing values: 2" in result.warnings[1]
    assert result.tables["pairs"]["conformity"].notna().all()
    assert scored().tables["pairs"]["traits"].value_counts().to_dict() == {3: 561, 2: 69}


def test_too_few_groups_still_get_ranks_clusters_and_figures(trial, cli, tmp_path):
    trial.head(15).to_csv(tmp_path / "trial.csv", index=False)
    cli("score", "trial.csv", "--group", "variety", "--out", "out", "--format", "png", "--dpi", 72)
    result = simlab.load(tmp_path / "out")
    assert "5 groups are too few for 3 traits" in result.warnings[0]
    assert result.tables["pairs"]["conformity"].isna().all()
    assert result.tables["ranking"]["distance"].is_monotonic_increasing
    assert len(list((tmp_path / "out/figures").glob("*.png"))) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--group", "variety", "--target", "V33"], "Did you mean 'V3'"),
        (["--target", "V3"], "Add --group 'variety'"),
        (["--group", "variety", "--target", "trial.csv"], "a standard is one"),
        (["--covariance", "within"], "needs replicates"),
        (["--surface", "trial.csv"], "not a saved surface"),
        (["--traits", "hight"], "Did you mean 'height'"),
        (["--group", "variety", "--clusters", 13], "Ask for 1 to 12"),
    ],
)
def test_bad_input_names_the_remedy(trial, cli, options, message):
    assert message in " ".join(cli("score", "trial.csv", *options, status=2).output.split())


def test_too_few_rows_say_what_to_do(trial, cli, tmp_path):
    trial[::6].to_csv(tmp_path / "few.csv", index=False)
    output = " ".join(cli("score", "few.csv", status=2).output.split())
    assert "few.csv: 6 rows are too few for 3 traits" in output and "at most 2" in output


def test_a_list_of_traits_that_lacks_one_names_it(trial, cli, tmp_path):
    (tmp_path / "ideal.csv").write_text("trait,value\nyield,50\nheight,51\n", encoding="utf-8")
    output = cli("score", "trial.csv", "--target", "ideal.csv", status=2).output
    assert "does not list the trait 'protein'" in " ".join(output.split())


def test_a_rare_flag_is_no_trait_but_a_common_yes_or_no_is(trial, scored, tmp_path):
    awns = np.random.default_rng(1).integers(2, size=36)
    flagged = trial.assign(checked=(np.arange(36) == 7).astype(int), awns=awns)
    flagged.to_csv(tmp_path / "trial.csv", index=False)
    result = scored("--group", "variety")
    assert "Traits used (4): yield, height, protein, awns." in result.findings
    assert "'checked' only flags 1 of the 36 rows" in result.warnings[0]


@pytest.mark.reference
@pytest.mark.parametrize(("name", "group"), [("varieties", "variety"), ("blends", "sample")])
def test_real_rva_tables_score_as_their_five_measured_traits_in_any_order(
    reference_data, scored, tmp_path, name, group
):
    rows = pd.read_csv(reference_data / f"rva/rva_rice_{name}.csv")
    measured = [group, "rep", "peak", "trough", "final", "peak_time", "pasting_temp"]
    results = []
    for columns in (measured, rows.columns, rows.columns[::-1]):
        rows[columns].to_csv(tmp_path / "trial.csv", index=False)
        results.append(scored("--group", group).tables["pairs"])
    for pairs in results[1:]:
        pd.testing.assert_frame_equal(pairs, results[0], rtol=1e-8)


def test_the_standard_may_be_a_group_of_the_reference(trial, scored, tmp_path):
    trial[:6].assign(variety=list("xxxyyy")).to_csv(tmp_path / "new.csv", index=False)
    options = "--group", "variety", "--target", "V1", "--reference", "trial.csv"
    scores = scored(*options, file="new.csv").tables["scores"]
    assert scores["rank"].tolist() == [2, 1] and scores["conformity"].tolist()[1] == 1


@pytest.fixture
def sites(tmp_path):
    """20 varieties, each at three of five sites. `save` adds an effect to each site."""
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(
        [(f"V{k}", site) for k in range(20) for site in rng.choice(list("ABCDE"), 3, False)],
        columns=["variety", "site"],
    )
    rows[TRAITS] = 50 + rng.normal(size=(20, 3)).repeat(3, axis=0) + 0.1 * rng.normal(size=(60, 3))

    def save(size=0.0, **columns):
        effects = size * rng.normal(size=(5, 3))[pd.factorize(rows["site"])[0]]
        shifted = rows.assign(**columns)
        shifted[TRAITS] += effects
        shifted.to_csv(tmp_path / "trial.csv", index=False)
        return shifted

    return save


def test_sites_are_removed_by_default_so_that_their_effects_change_no_rank(sites, scored):
    sites()
    before = scored("--group", "variety", "--target", "V3")
    rows = sites(30, family=np.repeat(list("xyzw"), 15))
    after = scored("--group", "variety", "--target", "V3")
    assert any("Removed the effects of site;" in line for line in after.findings)
    for stem in ("scores", "pairs", "clusters"):
        pd.testing.assert_frame_equal(after.tables[stem], before.tables[stem], atol=1e-6)
    means = after.tables["means"].set_index("id")
    effects = (rows[TRAITS] - means.loc[rows["variety"]].to_numpy()).groupby(rows["site"]).mean()
    np.testing.assert_allclose(effects.mean(), 0, atol=1e-9)
    assert after.summary["error_dof"] == 60 - 20 - 4
    plain = scored("--group", "variety", "--block", "none").tables["means"].set_index("id")
    np.testing.assert_allclose(plain, rows.groupby("variety", sort=False)[TRAITS].mean())


def test_a_named_block_may_hold_any_numbers_and_is_no_trait(sites, scored):
    rows = sites(5)
    expected = scored("--group", "variety").tables["pairs"]
    rows["altitude"] = rows.pop("site").map({"A": 12.5, "B": 40, "C": 7, "D": 310, "E": 95})
    rows.to_csv("trial.csv", index=False)
    result = scored("--group", "variety", "--block", "altitude")
    pd.testing.assert_frame_equal(result.tables["pairs"], expected)


def test_a_trial_in_two_parts_is_refused(sites, cli):
    rows = sites()
    sites(site=rows["site"] + np.repeat(["1", "2"], 30))
    output = " ".join(cli("score", "trial.csv", "--group", "variety", status=2).output.split())
    assert "not connected" in output and "2 parts" in output


def test_a_rank_that_correlation_overturns_is_named_with_its_reason(scored, tmp_path):
    rows = pd.DataFrame(Population(3, correlation=0.95).draw(np.random.default_rng(2), 60))
    rows.loc[0], rows.loc[1] = [1.2, 1.2, 1.2], [0.35, -0.35, 0]
    rows.columns = TRAITS
    rows.assign(id=["along", "across", *range(58)]).to_csv(tmp_path / "trial.csv", index=False)
    (tmp_path / "ideal.csv").write_text("yield,height,protein\n0,0,0\n", encoding="utf-8")
    result = scored("--target", "ideal.csv")
    found = result.tables["disagreements"].set_index("id")
    assert found.loc["across", "rank"] > 3 * found.loc["across", "plain_rank"]
    assert "in yield and -0.4 SD in height, against" in found.loc["across", "reason"]
    assert any("across" in line for line in result.findings)
    first = result.tables["ranking"]["id"][0]
    expected = (rows / rows.std()).loc[result.tables["scores"]["id"] == first].iloc[0]
    line = next(x for x in result.figure("profiles").axes[0].lines if "rank 1)" in x.get_label())
    np.testing.assert_allclose(line.get_ydata(), expected)


@pytest.mark.reference
def test_a_real_trial_in_eight_environments(reference_data, scored):
    file, options = reference_data / "field/soybean_trial.csv", ("--group", "gen", "--target")
    tables = scored(*options, "G57", file=file).tables
    size = tables["means"].set_index("id")["size"]
    alike = tables["scores"].query("high == 1 and rank > 0")["id"]
    assert 0 < len(alike) <= 8 and size[alike].min() > 0.7 * size["G57"]
    assert tables["ranking"]["distance"].is_monotonic_increasing
    tables = scored(*options, reference_data / "field/soybean_ideotype.csv", file=file).tables
    assert {"G32", "G48"} <= set(tables["disagreements"]["id"])


def test_the_heat_map_of_58_items_names_every_row_and_column(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(3).normal(size=(58, 3)), columns=TRAITS)
    rows.assign(id=[f"G{k:02d}" for k in range(58)]).to_csv(tmp_path / "trial.csv", index=False)
    config = {"experiment": "score", "data": str(tmp_path / "trial.csv")}
    axes = simlab.run(config, quiet=True).figure("heat_map").axes[0]
    assert len(axes.get_xticks()) == len(axes.get_yticks()) == 58


@pytest.mark.parametrize(("error", "warned"), [(0.1, False), (1.0, True)])
def test_twins_are_named_and_a_noisy_trial_says_to_go_by_the_intervals(
    scored, tmp_path, error, warned
):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 3)).repeat(3, axis=0) + error * rng.normal(size=(120, 3))
    values[3:6] = values[:3] + 0.01 * error
    rows = pd.DataFrame(values, columns=TRAITS).assign(variety=[f"V{k // 3}" for k in range(120)])
    rows.to_csv(tmp_path / "trial.csv", index=False)
    result = scored("--group", "variety", "--target", "V0")
    assert "may be identical" in result.findings[-1] and "(V1" in result.findings[-1]
    assert any("report the interval" in line for line in result.warnings) == warned


def test_a_variety_with_one_trait_outranks_none(trial, scored, tmp_path):
    own = trial["variety"] == "V5"
    trial.loc[own, TRAITS] = trial.loc[:2, "yield"].mean(), np.nan, np.nan
    trial.to_csv(tmp_path / "trial.csv", index=False)
    result = scored("--group", "variety", "--target", "V0")
    row = result.tables["scores"].set_index("id").loc["V5"]
    assert row["distance"] < 1e-3 and row["rank"] == row["plain_rank"] == 0
    assert "V5" not in set(result.tables["ranking"]["id"])
    assert "Scored but not ranked, for resting on under half the traits: V5." in result.warnings
    pairs = scored("--group", "variety").tables["ranking"]
    assert "V5" not in {*pairs["a"], *pairs["b"]} and len(pairs) == 55
