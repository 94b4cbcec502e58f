import numpy as np
import pandas as pd
import pytest

from simlab.conformity import score, score_pairs
from simlab.conformity.scoring import fit_groups
from simlab.errors import InputError


def trial(seed, missing=0.0):
    """15 varieties in 3 sites x 2 years, with a third of the plots lost."""
    rng = np.random.default_rng(seed)
    plots = np.indices((15, 3, 2)).reshape(3, -1).T
    variety, site, year = plots[rng.random(90) < 0.7].T
    rows = rng.normal(size=(15, 3))[variety] + 0.3 * rng.normal(size=(len(site), 3))
    rows[rng.random(rows.shape) < missing] = np.nan
    return rows, variety, {"site": site, "year": year}


def dummies(codes):
    return pd.get_dummies(codes).to_numpy(float)


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("seed", range(3))
def test_means_variances_and_dof_are_those_of_a_regression_on_dummies(seed, missing):
    rows, variety, blocks = trial(seed, missing)
    found = fit_groups(rows, variety, blocks)
    for trait, values in enumerate(rows.T):
        seen = ~np.isnan(values)
        design = np.hstack([dummies(variety), dummies(2 * blocks["site"] + blocks["year"])])[seen]
        in_the_average_block = np.hstack([np.eye(15), np.full((15, 6), 1 / 6)])
        weights = in_the_average_block @ np.linalg.pinv(design)
        np.testing.assert_allclose(found.means[:, trait], weights @ values[seen], atol=1e-10)
        assert found.error_dof[trait] == seen.sum() - np.linalg.matrix_rank(design)
        of_differences = [np.sum((weights[0] - other) ** 2) for other in weights[1:]]
        ours = found.variances[0, trait] + found.variances[1:, trait]
        assert ours.mean() == pytest.approx(np.mean(of_differences), rel=0.05)


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("seed", range(3))
def test_any_effect_of_an_environment_changes_no_score(seed, missing):
    rows, variety, blocks = trial(seed, missing)
    effects = 100 * np.random.default_rng(seed).normal(size=(3, 2, 3))
    results = []
    for x in (rows, rows + effects[blocks["site"], blocks["year"]]):
        pairs = score_pairs(x, groups=variety, blocks=pd.DataFrame(blocks))
        against = score(x, pairs.means.iloc[4], groups=variety, blocks=blocks)
        results.append(np.append(pairs.to_frame(), against.to_frame()))
    np.testing.assert_allclose(*results, atol=1e-6)


def test_rows_and_columns_of_a_latin_square_are_removed_together():
    row, column = np.indices((6, 6)).reshape(2, -1)
    variety = (row + column) % 6
    values = (10.0 * variety + row**2 - 3 * column)[:, None]
    found = fit_groups(values, variety, {"row": row, "column": column})
    np.testing.assert_allclose(found.residuals, 0, atol=1e-10)
    assert found.error_dof.tolist() == [20]


def test_a_property_of_the_sites_is_no_trait():
    rows, variety, blocks = trial(0)
    rainfall = np.array([410.5, 630.2, 515.0])[blocks["site"]]
    scores = score_pairs(np.column_stack([rows, rainfall]), groups=variety, blocks=blocks)
    assert scores.traits.constant == (3,)


def test_parts_that_share_no_block_are_refused_and_one_check_links_them():
    rows, variety, blocks = trial(0)
    site = blocks["site"] + 3 * (variety >= 12)
    with pytest.raises(InputError, match="2 parts that share no block, one of them 12, 13, 14"):
        fit_groups(rows, variety, site)
    site[0] = 3
    assert np.isfinite(fit_groups(rows, variety, site).means).all()
    rows[0, 1] = np.nan
    with pytest.raises(InputError, match="The gaps in 'ash' leave its design not connected"):
        fit_groups(rows, variety, site, ["fat", "ash", "oil"])
