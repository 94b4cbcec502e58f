import pytest

import simlab


@pytest.fixture(scope="module")
def result():
    config = {"experiment": "robustness", "replicates": 300, "point": {"d": 9, "p": 18}}
    return simlab.run(config | {"designs": [{"p": 5, "n": 33, "tables": 60}]}, jobs=1, quiet=True)


def test_what_theory_calls_harmless_is_and_what_it_does_not_is_not(result):
    for name in ("spread", "correlation", "euclidean_plain", "thirty_draws"):
        assert abs(result.summary[f"{name}_bias"]) < 0.03
    for name in ("euclidean_spread", "uncorrelated_standard", "sample_size"):
        assert result.summary[f"{name}_distorts"]


def test_a_small_sample_lowers_the_surface_by_the_exact_laws_ratio(result):
    strains = result.tables["strains"].set_index(["factor", "level"]).sort_index()
    # E d is 2pν/(ν - p - 1): 86.7 at n = 40 and 44.7 at n = 200.
    assert strains.loc[("n", "40"), "mean"].item() == pytest.approx(
        1 - 0.5 * (86.7 / 44.7) ** 0.5, abs=0.04
    )


def test_each_reading_has_its_own_surface(result):
    readings = result.tables["readings"].set_index("reading")["r_at_point"]
    assert readings["e drawn, normal, S known"] == pytest.approx(1 - (9 / 36) ** 0.5, abs=0.01)
    assert readings["e at the centre, normal, S known"] == pytest.approx(
        1 - (9 / 18) ** 0.5, abs=0.01
    )


def test_only_the_default_scoring_survives_a_far_standard(result):
    far = result.tables["scoring"].query("case == 'Standard far out'").set_index("scoring")
    assert far.loc["default", "coverage"] > 0.9 > 0.1 > far.loc["surface", "coverage"]
