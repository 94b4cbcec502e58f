import pandas as pd
import pytest

import simlab
from simlab.spectra import simulate_wheat


@pytest.fixture
def table():
    wheat = simulate_wheat(points=51, errors=0, rng=0)
    frame = pd.DataFrame(wheat.spectra, columns=[f"{nm:g}" for nm in wheat.axis])
    frame.insert(0, "hardness", wheat.hardness)
    frame.insert(0, "sample", [f"W{row}" for row in range(65)])
    frame.loc[4, "hardness"] += 5
    frame.loc[9, "1230"] += 0.2
    return frame


@pytest.fixture
def screen(cli, tmp_path):
    def run(frame, *options, status=0):
        frame.to_csv(tmp_path / "wheat.csv", index=False)
        words = ["wheat.csv", "--response", "hardness", "--out", "out", "--jobs", 1]
        return cli("screen", *words, *options, status=status)

    return run


def test_each_flag_has_a_name_and_a_reason(screen, table, tmp_path):
    done = screen(table)
    samples = simlab.load("out").tables["samples"].set_index("id")
    assert list(samples.columns[:4]) == ["mean", "std", "flagged", "reason"]
    assert list(samples.index[samples["flagged"]]) == ["W4", "W9"]
    assert "above its prediction" in samples.loc["W4", "reason"]
    assert "unusual shape" in samples.loc["W9", "reason"]
    assert "Check the reference value of W4" in done.output
    drawn = {path.name for path in (tmp_path / "out" / "figures").glob("*.pdf")}
    assert drawn == {"mean_std.pdf", "odd_spectra.pdf"}


def test_fixed_limits_and_given_components_are_used(screen, table):
    screen(table, "--mean-limit", 1, "--std-limit", 0.4, "--components", 7, "--no-figures")
    result = simlab.load("out")
    samples = result.tables["samples"]
    assert samples["flagged"].equals((samples["mean"] > 1) | (samples["std"] > 0.4))
    assert result.summary["components"] == 7


def test_a_fault_outside_the_range_kept_is_not_flagged(screen, table):
    screen(table, "--preprocess", "range:1300-1650", "--no-figures")
    assert not simlab.load("out").tables["samples"]["spectral_outlier"][9]


def test_a_row_without_a_reference_value_is_named_and_left_out(screen, table):
    table.loc[20, "hardness"] = None
    assert "line 22 (no value of hardness)" in " ".join(
        screen(table, "--no-figures").output.split()
    )
    assert simlab.load("out").summary["samples"] == 64


def test_bad_tables_stop_with_the_place(screen, table, tmp_path):
    assert "do not vary" in screen(table.assign(hardness=1), status=2).output
    assert "no spectrum" in screen(table[["sample", "hardness"]], status=2).output
    table.loc[2, "964"] = None
    assert "line 4, column '964'" in screen(table, status=2).output
    assert not (tmp_path / "out").exists()


def test_the_study_counts_what_it_found_and_labels_the_simulation():
    study = simlab.run("screening", quiet=True, jobs=1)
    simulated = study.runs["simulated"]
    samples = simulated.tables["samples"]
    planted = samples["planted_error"] != 0
    assert (len(samples), planted.sum()) == (65, 7)
    assert simulated.summary["found"] == (planted & samples["flagged"]).sum() >= 6
    assert simulated.summary["missed"] == (planted & ~samples["flagged"]).sum()
    assert "Simulated" in simulated.label
    assert study.summary["tecator.samples"] == 215


@pytest.mark.reference
@pytest.mark.parametrize(
    ("name", "response", "count"),
    [("Wheat_sensAIfood_Perten.csv", "protein", 150), ("tecator_two_sheets.xlsx", "fat", 178)],
)
def test_files_as_their_owners_saved_them(name, response, count, cli, reference_data):
    path = reference_data / "spectra" / "as_saved" / name
    cli("screen", path, "--response", response, "--out", "out", "--no-figures")
    result = simlab.load("out")
    assert result.summary["samples"] == count
    assert result.summary["residual_sd"] < 0.2 * result.tables["samples"]["reference"].std()
