import numpy as np
import pandas as pd
import pytest

from simlab.errors import InputError
from simlab.tables import read_table
from simlab.tables.shapes.blocks import read_blocks

VARIETY, SITE, REP = np.indices((12, 3, 2)).reshape(3, -1)
PLACES = np.array(["Ayr", "Ely", "Rye"])[SITE]


@pytest.fixture
def blocks(tmp_path):
    def read(named=(), **columns):
        rows = pd.DataFrame({"variety": [f"V{k}" for k in VARIETY], "fat": np.sqrt(range(72))})
        rows.assign(**columns).to_csv(tmp_path / "trial.csv", index=False)
        table = read_table(tmp_path / "trial.csv")
        found, warnings = read_blocks(
            table, table.groups("variety"), named=named, taken=["variety"]
        )
        return list(found), " ".join(warnings)

    return read


def test_columns_that_cross_the_groups_are_blocks_under_any_name(blocks):
    assert blocks(Ort=PLACES, rep=REP + 1, year=2020 + SITE) == (["Ort", "rep", "year"], "")


def test_families_with_a_slip_plot_names_and_notes_are_not(blocks):
    family = np.where((VARIETY < 6) | (np.arange(72) == 70), "early", "late")
    plots = [f"P{k}" for k in range(72)]
    notes = np.where(np.arange(72) % 7, "", "lodged")
    assert blocks(family=family, stake=plots, notes=notes) == ([], "")


def test_a_trait_in_words_is_no_block_but_sites_that_varieties_keep_to_are(blocks):
    stand = np.where(np.random.default_rng(0).random(72) < VARIETY / 11, "lodged", "upright")
    found, said = blocks(Ort=PLACES, rep=REP + 1, stand=stand)
    assert found == ["Ort", "rep"] and "'stand' varies as a trait" in said
    regional = np.array(list("ABCDEF"))[VARIETY // 3 + SITE]
    assert blocks(Ort=regional, rep=REP + 1) == (["Ort", "rep"], "")


def test_a_plots_place_in_its_block_is_mentioned_and_left(blocks):
    found, said = blocks(Ort=PLACES, rep=REP + 1, plot=(VARIETY + SITE + 3 * REP) % 12 + 1)
    assert found == ["Ort", "rep"] and "'plot' would cut the blocks" in said


def test_a_blank_site_is_an_error_and_names_override(blocks):
    with pytest.raises(InputError, match="line 7, column 'site' is empty"):
        blocks(site=np.where(np.arange(72) == 5, "", PLACES))
    assert blocks(["REP"], site=PLACES, rep=REP)[0] == ["rep"]
    assert blocks(["None"], site=PLACES)[0] == []


HOME = np.where(VARIETY < 6, "Ayr", "Ely")
FAT = np.random.default_rng(0).normal(size=12)[VARIETY] + 0.1 * REP


def test_sites_that_share_no_variety_are_refused_if_they_differ(blocks):
    with pytest.raises(InputError, match="Each group lies in one 'Site', and 'fat' differs"):
        blocks(Site=HOME, rep=REP + 1, fat=FAT + 9 * (HOME == "Ely"))
    found, said = blocks(Site=HOME, rep=REP + 1, fat=FAT)
    assert found == ["rep"] and "Each group lies in one 'Site'" in said


def test_a_site_of_origin_and_a_single_site_are_no_blocks(blocks):
    assert blocks(site=HOME, env=PLACES, fat=FAT + 9 * (HOME == "Ely")) == (["env"], "")
    assert blocks(released=1990 + VARIETY // 4, site="Ayr") == ([], "")


@pytest.mark.parametrize("name", ["Year", "season", "Trial"])
def test_cohorts_at_the_same_sites_are_not_connected(blocks, name):
    cohort = 2022 + (VARIETY >= 6)
    cells = {name: cohort, "site": PLACES, "rep": REP + 1, "fat": FAT + 9 * (cohort - 2022)}
    with pytest.raises(InputError, match=f"one '{name}'.*add --block 'site' --block 'rep'"):
        blocks(**cells)
    assert blocks(["site", "rep"], **cells)[0] == ["site", "rep"]


def test_sites_may_be_numbers_under_any_name(blocks):
    codes = np.array([101, 104, 210])[SITE]
    assert blocks(Standort=codes, rep=REP + 1) == (["rep", "Standort"], "")
    assert blocks(Ort=PLACES, rainfall=codes) == (["Ort"], "")


def test_a_score_that_follows_the_sites_is_no_block(blocks):
    rng = np.random.default_rng(0)
    for _ in range(50):
        rust = np.rint(3 * SITE + rng.normal(0, rng.uniform(0.4, 2), 72))
        assert blocks(rust=rust) == ([], "")
        assert blocks(Ort=PLACES, rust=rust) == (["Ort"], "")


def test_a_heading_date_is_no_block_but_incomplete_blocks_are(blocks):
    rng = np.random.default_rng(0)
    days = np.rint(10 + 3 * SITE + rng.normal(0, 1.5, 72)).astype(int)
    dates = [f"2023-05-{day:02}" for day in days]
    assert blocks(site=PLACES, rep=REP + 1, heading=dates)[0] == ["site", "rep"]
    thirds = rng.permuted(np.tile(np.repeat(list("abc"), 4), (6, 1)), axis=1).T.ravel()
    assert blocks(site=PLACES, rep=REP + 1, Teilblock=thirds)[0] == ["site", "rep", "Teilblock"]


def test_two_checks_link_the_farms_of_an_augmented_design(tmp_path):
    rows = [
        (name, farm) for farm in "NESW" for name in ("A", "B", *(f"{farm}{k}" for k in range(50)))
    ]
    frame = pd.DataFrame(rows, columns=["variety", "Hof"]).assign(fat=np.sqrt(range(len(rows))))
    frame.to_csv(tmp_path / "trial.csv", index=False)
    table = read_table(tmp_path / "trial.csv")
    assert list(read_blocks(table, table.groups("variety"), named=(), taken=["variety"])[0]) == [
        "Hof"
    ]
