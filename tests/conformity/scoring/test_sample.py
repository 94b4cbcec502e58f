import numpy as np

from simlab.conformity.scoring.sample import outlying_rows


def test_only_a_wild_row_is_called_wild():
    rng = np.random.default_rng(1)
    assert not any(len(outlying_rows(rng.normal(size=(20, 5)))) for _ in range(100))
    rows = rng.normal(size=(50, 5))
    rows[0], rows[13, 2] = np.nan, 20
    assert outlying_rows(rows).tolist() == [13]
