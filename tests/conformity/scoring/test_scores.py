import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from simlab.conformity import Population, Surface, cluster, score, score_pairs
from simlab.conformity.scoring import leave_one_out
from simlab.errors import InputError


def table(n, p, seed=0):
    return Population(p, correlation=0.6, spread=50).draw(np.random.default_rng(seed), n) + 100


def textbook(y, e, reference):
    """Refit the covariance without each row in turn."""
    q, d = [], []
    for i, row in enumerate(reference):
        inverse = np.linalg.inv(np.cov(np.delete(reference, i, axis=0).T))
        if (row != e).any():
            q.append((row - e) @ inverse @ (row - e))
            d.append((y - e) @ inverse @ (y - e))
    logs, n = np.log(np.divide(d, q)), len(q)
    reach = stats.t.ppf(0.975, n - 1) * logs.std(ddof=1) * np.sqrt(1 + 1 / n)
    bounds = 1 - np.exp((logs.mean() + np.array([reach, -reach])) / 2)
    return np.clip([1 - np.sqrt(d).mean() / np.sqrt(q).mean(), *bounds], 0, 1)


def stacked(scores):
    return np.column_stack([scores.conformity, scores.low, scores.high])


def test_the_distance_is_the_square_of_scipys():
    x, reference = table(50, 8), table(40, 8, seed=1)
    peer = cdist(x, x[:1] + 1, "mahalanobis", VI=np.linalg.inv(np.cov(reference.T)))[:, 0]
    np.testing.assert_allclose(score(x, x[0] + 1, reference=reference).distance, peer**2, 1e-10)


@pytest.mark.parametrize(("n", "tolerance"), [(25, 1e-10), (600, 0.5 / 600)])
def test_downdates_equal_refitting_for_new_rows(n, tolerance):
    reference, e = table(n, 4), table(1, 4, seed=1)[0]
    x = (table(3, 4, seed=2) + 2 * e) / 3
    expected = [textbook(y, e, reference) for y in x]
    np.testing.assert_allclose(stacked(score(x, e, reference=reference)), expected, atol=tolerance)


@pytest.mark.parametrize("offset", [0, 40])
def test_a_row_of_the_table_is_left_out_of_its_own_reference(offset):
    x = table(20, 4)
    e = x[19] + offset
    x[:5] = (x[:5] + e) / 2
    expected = [textbook(x[j], e, np.delete(x, j, axis=0)) for j in range(10)]
    np.testing.assert_allclose(stacked(score(x, e))[:10], expected, atol=1e-9)
    np.testing.assert_allclose(stacked(score(x[:10], e, reference=x)), expected, atol=1e-9)


def test_the_shortcut_for_large_tables_is_close(monkeypatch):
    x = table(1500, 5)
    e = x.mean(axis=0) + 30 * x.std(axis=0)
    x[7] = (x[7] + e) / 2
    exact = score(x, e).unclipped
    monkeypatch.setattr(leave_one_out, "_PAIRS_LEFT_OUT", 0)
    assert 0 < abs(score(x, e).unclipped - exact).max() < 5 / 1500


def test_the_standard_itself_scores_one_and_one_row_gives_scalars():
    x = table(20, 3)
    scores = score(x[4], x[4], reference=x)
    assert (scores.distance, scores.conformity, scores.low, scores.high) == (0, 1, 1, 1)
    assert np.ndim(scores.conformity) == 0


@pytest.mark.parametrize("missing", [0, 0.1])
def test_units_origins_and_order_change_nothing(missing):
    x, rng = table(40, 5), np.random.default_rng(3)
    x[1:][rng.random((39, 5)) < missing] = np.nan
    rows, columns = rng.permutation(40), rng.permutation(5)
    other = (x * [1e9, 1, 1e-9, -3, 1] + [0, 273, 0, 0, 1e4])[:, columns]
    before, after = score(x, x[0]), score(other[rows], other[0])
    for field in ("distance", "unclipped", "low", "high"):
        np.testing.assert_allclose(getattr(after, field), getattr(before, field)[rows], atol=1e-8)
    np.testing.assert_allclose(
        after.contributions(), before.contributions()[rows][:, columns], atol=1e-8
    )


def test_contributions_add_up_to_the_distance_and_find_the_trait_that_differs():
    reference = table(200, 5)
    e = reference.mean(axis=0)
    scores = score([e + 4 * reference.std(axis=0) * np.eye(5)[2]], e, reference=reference)
    assert scores.contributions().sum() == pytest.approx(scores.distance[0])
    assert scores.contributions().argmax() == 2


@pytest.mark.parametrize("fault", ["typing error", "trait seen once"])
def test_one_wild_row_does_not_stretch_the_reference(fault):
    x = table(40, 4)
    clean = score(x, x[0]).unclipped
    if fault == "typing error":
        x[9, 1] *= 1000
    else:
        x = np.column_stack([x, np.arange(40) == 9])
    scores = score(x, x[0])
    assert scores.conformity[9] == 0
    assert np.median(scores.unclipped) == pytest.approx(np.median(clean), abs=0.1)


def test_groups_have_one_covariance_for_the_distance_its_parts_and_the_rank():
    x, groups = table(45, 3), np.tile(np.arange(15), 3)
    means = x.reshape(3, 15, 3).mean(axis=0)
    scores, plain = score(x, means[2] + 1, groups=groups), score(means, means[2] + 1)
    np.testing.assert_allclose(scores.means, means)
    np.testing.assert_allclose(scores.distance, plain.distance)
    np.testing.assert_allclose(scores.contributions(), plain.contributions())
    np.testing.assert_allclose(scores.dissimilarity**2, scores.distance)


def test_the_plain_distance_is_scipys_standardised_one():
    x = table(30, 4)
    peer = cdist(x, x[:1], "seuclidean", V=x.var(axis=0, ddof=1))[:, 0]
    np.testing.assert_allclose(score(x, x[0]).plain_distance, peer**2)


def test_too_few_groups_keep_their_distances_but_get_no_conformity():
    x = table(28, 5)
    scores = score(x, x[0], groups=np.repeat(list("abcdefg"), 4))
    assert "7 groups are too few for 5 traits" in scores.withheld
    assert np.isnan(scores.conformity).all() and np.isfinite(scores.dissimilarity).all()


def test_the_papers_way_uses_the_pooled_within_group_covariance_and_the_surface():
    x, groups = table(33, 4), np.repeat(np.arange(11), 3)
    pooled = np.mean([np.cov(part.T) for part in x.reshape(11, 3, 4)], axis=0)
    means = x.reshape(11, 3, 4).mean(axis=1)
    d = cdist(means, x[:1], "mahalanobis", VI=np.linalg.inv(pooled))[:, 0] ** 2
    surface = Surface("1 - a*sqrt(d/p)", {"a": 0.67}, (3, 30), n=23)
    scores = score(x, x[0], groups=groups, covariance="within", surface=surface)
    np.testing.assert_allclose(scores.distance, d, rtol=1e-10)
    np.testing.assert_allclose(scores.unclipped, 1 - 0.67 * np.sqrt(d / 4))


@pytest.mark.parametrize(
    ("n", "p", "fault"),
    [(200, 20, ""), (170, 10, ""), (33, 20, "from 0.51 to 0.2"), (200, 31, "3 to 30 traits")],
)
def test_a_surface_gives_no_number_for_an_n_or_p_that_it_does_not_hold_for(n, p, fault):
    released = """{"formula": "1 - a*d^b*p^(-c)", "parameters": {"a": 0.727, "b": 0.491, "c": 0.52},
        "p_range": [3, 30], "n": 200, "standard": "drawn"}"""
    x, surface = table(n, p), Surface.from_json(released)
    for scored in score(x, x[0], surface=surface), score_pairs(x, surface=surface):
        assert fault in scored.withheld and np.isfinite(scored.dissimilarity).all()
        assert np.isnan([scored.conformity, scored.low, scored.high]).all() == bool(fault)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": table(8, 5)}, "8 rows are too few for 5 traits.*at most 4 of the traits"),
        ({"x": table(4, 5)}, "4 rows are too few for 5 traits"),
        ({"x": np.ones((9, 5))}, "No trait varies"),
        ({"target": np.zeros(4)}, "target has 4 traits"),
        ({"target": np.full(5, np.nan)}, "no value"),
        ({"reference": table(30, 4)}, "must match"),
        ({"covariance": "within"}, "needs replicates"),
        ({"covariance": "within", "groups": [0, *range(19)]}, "1 degrees of freedom"),
        ({"groups": [1, 2]}, "2 group labels for 20 rows"),
        ({"level": 95}, "such as 0.95"),
    ],
)
def test_bad_input_names_the_remedy(arguments, message):
    with pytest.raises(InputError, match=message):
        score(**{"x": table(20, 5), "target": np.zeros(5), **arguments})


def test_data_frames_are_matched_by_their_columns_names():
    x = pd.DataFrame(table(30, 3), columns=["fat", "ash", "water"])
    expected, backwards = score(x.to_numpy(), x.to_numpy()[0]), x.iloc[:, ::-1]
    for target in (backwards.iloc[0], backwards[:1], x.to_numpy()[:1]):
        scores = score(x, target, reference=backwards, names=x.columns)
        np.testing.assert_allclose(stacked(scores), stacked(expected), atol=1e-12)
    with pytest.raises(InputError, match="reference lacks ash"):
        score(x, x.iloc[0], reference=x.rename(columns={"ash": "fibre"}))


def test_results_keep_the_index_and_show_as_tables():
    x = pd.DataFrame(table(30, 3), index=[f"V{k}" for k in range(30)]).rename_axis("variety")
    scores, pairs = score(x, x.iloc[0]), score_pairs(x)
    pd.testing.assert_index_equal(scores.to_frame().index, x.index)
    assert "V29" in repr(scores) and "<table" in scores._repr_html_()
    assert pairs.to_frame().loc[("V0", "V7"), "distance"] == pytest.approx(scores.distance[7])
    pd.testing.assert_index_equal(cluster(pairs).to_frame().index, x.index)
    assert score(x.loc["V3"], x.iloc[0], reference=x).to_frame().index.tolist() == ["V3"]
    grouped = score(x, x.iloc[0], groups=np.repeat(list("jihgfedcba"), 3))
    assert grouped.to_frame().index.tolist() == list("jihgfedcba")


def test_the_one_row_that_differs_scores_zero_with_no_certainty():
    scores = score(np.append(np.ones(15), 9)[:, None], [1])
    np.testing.assert_allclose(stacked(scores), [[1, 1, 1]] * 15 + [[0, 0, 1]], atol=1e-9)


def test_too_few_groups_are_measured_by_the_covariance_within_them():
    x, groups = table(60, 4), np.repeat(np.arange(3), 20)
    x += np.array([[0, 0, 0, 0], [3, 0, 0, 0], [0, 30, 0, 0]])[groups] * x.std(axis=0)
    parts = x.reshape(3, 20, 4)
    means, pooled = parts.mean(axis=1), np.mean([np.cov(part.T) for part in parts], axis=0)
    peer = cdist(means, means[:1], "mahalanobis", VI=np.linalg.inv(pooled))[:, 0] ** 2
    np.testing.assert_allclose(score(x, means[0], groups=groups).distance, peer, atol=1e-9)


def test_too_few_groups_and_replicates_are_measured_by_the_plain_distance():
    x, groups = np.random.default_rng(0).normal(size=(12, 8)), np.repeat(np.arange(4), 3)
    x[:3] += 50
    means = x.reshape(4, 3, 8).mean(axis=1)
    peer = cdist(means, means[1:2], "seuclidean", V=x.var(axis=0, ddof=1))[:, 0] ** 2
    np.testing.assert_allclose(score(x, means[1], groups=groups).distance, peer, atol=1e-9)
