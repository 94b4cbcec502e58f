import numpy as np
import pandas as pd
import pytest

from simlab.conformity import Population, score, score_pairs
from simlab.conformity.scoring.traits import screen_traits


def with_derived(n, digits, seed=0):
    """Columns 2 and 5 are derived before rounding, and column 4 is constant."""
    a, b, c, d = (Population(4, correlation=0.7).draw(np.random.default_rng(seed), n) * 40 + 200).T
    return np.column_stack([a, b, a - b, c, np.full(n, 0.1), (a + c) / 2 + 3, d]).round(digits)


@pytest.mark.parametrize("digits", [0, 1, 2, 14])
@pytest.mark.parametrize("n", [15, 200, 5000])
@pytest.mark.parametrize("unit", [1, 1e9, 1 / 12])
def test_derived_traits_are_found_through_rounding_in_any_unit(n, digits, unit):
    traits = screen_traits(with_derived(n, digits) * unit)
    assert traits.kept.tolist() == [0, 1, 3, 6]
    assert traits.constant == (4,)
    assert [found.weights for found in traits.derived] == [
        pytest.approx({0: 1, 1: -1}, abs=0.02),
        pytest.approx({0: 0.5, 3: 0.5}, abs=0.02),
    ]


@pytest.mark.parametrize("missing", [0, 0.1])
def test_the_result_is_the_same_as_without_them(missing):
    x = with_derived(40, 1)
    x[1:][np.random.default_rng(1).random((39, 7)) < missing] = np.nan
    plain = x[:, [0, 1, 3, 6]]
    np.testing.assert_allclose(
        score(x, x[0]).unclipped, score(plain, plain[0]).unclipped, atol=1e-12
    )
    np.testing.assert_allclose(score_pairs(x).distance, score_pairs(plain).distance, rtol=1e-12)


def test_a_mistyped_row_does_not_hide_the_rule_and_is_named():
    x = with_derived(60, 2)
    x[17, 2] += 30
    assert [(d.column, d.exceptions) for d in screen_traits(x).derived] == [(2, (17,)), (5, ())]


@pytest.mark.parametrize("seed", range(10))
def test_real_traits_are_kept_however_coarse_or_correlated(seed):
    rng = np.random.default_rng(seed)
    scores = np.rint(Population(8, correlation=0.8).draw(rng, 30) + 3)
    twins = Population(5, correlation=0.99999).draw(rng, 30).round(6)
    gapped = np.where(rng.random((40, 20)) < 0.1, np.nan, rng.normal(size=(40, 20)).round(1))
    for x in (scores, twins, gapped, rng.normal(size=(24, 20)).round(1)):
        assert len(screen_traits(x).kept) == x.shape[1]


@pytest.mark.reference
@pytest.mark.parametrize(("name", "exceptions"), [("varieties", ()), ("blends", (244, 245))])
def test_breakdown_and_setback_are_found_in_real_rva_data(reference_data, name, exceptions):
    x = pd.read_csv(reference_data / f"rva/rva_rice_{name}.csv").loc[:, "peak":"pasting_temp"]
    derived = screen_traits(x.to_numpy(), names=list(x.columns)).derived
    assert [x.columns[found.column] for found in derived] == ["breakdown", "setback"]
    assert derived[0].weights == pytest.approx({0: 1, 1: -1}, abs=1e-3)
    assert derived[0].exceptions == exceptions
