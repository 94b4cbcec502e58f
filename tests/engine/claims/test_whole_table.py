import itertools

import numpy as np
import pytest

from simlab.engine.claims.verdicts import Comparison
from simlab.engine.claims.whole_table import allowed_outside, drifts, too_far

ROWS, COLUMNS = 18, 5
KEYS = [{"n": str(n), "alpha": str(a)} for n, a in itertools.product(range(ROWS), range(COLUMNS))]


def table(rng, *, correlation=0.0, shift=0.0):
    """Two right answers for each cell, but for `shift` in the last row. Rows share their draws."""
    noise = correlation**0.5 * rng.normal(size=(ROWS, 1))
    noise = noise + (1 - correlation) ** 0.5 * rng.normal(size=(ROWS, COLUMNS))
    noise[-1] += shift
    published = (0.5 + 0.01 * noise).round(3)
    return [Comparison(value, 0.001, 0.5, 0.0, 0.01) for value in published.flat]


@pytest.mark.parametrize("correlation", [0, 0.7])
def test_a_right_table_is_seldom_accused(correlation):
    rng = np.random.default_rng(1)
    tables = [table(rng, correlation=correlation) for _ in range(300)]
    too_many = [
        sum(cell.verdict() in ("close", "differs") for cell in cells) > allowed_outside(cells)
        for cells in tables
    ]
    assert np.mean(too_many) <= 0.03
    assert np.mean([bool(drifts(cells, KEYS)) for cells in tables]) <= 0.03


def test_a_row_is_found_whose_cells_mostly_pass_one_by_one():
    rng = np.random.default_rng(2)
    found = [drifts(table(rng, shift=2.5), KEYS) for _ in range(100)]
    assert np.mean([[(d.key, d.value) for d in each] == [("n", "17")] for each in found]) >= 0.85


def test_one_wild_cell_does_not_carry_its_row():
    cells = [Comparison(0.5, 0.001, 0.5, 0.0, 0.01)] * (len(KEYS) - 1)
    assert not drifts([*cells, Comparison(5.0, 0.001, 0.5, 0.0, 0.01)], KEYS)


def test_a_row_stands_out_of_a_table_whose_other_rows_lean_a_little():
    gaps = -0.6 + 0.5 * np.random.default_rng(3).normal(size=(ROWS, COLUMNS))
    gaps[-1] = 2.0
    cells = [Comparison(0.5 + 0.01 * gap, 1e-6, 0.5, 0.0, 0.01) for gap in gaps.flat]
    assert [(drift.key, drift.value) for drift in drifts(cells, KEYS)] == [("n", "17")]


def test_chance_explains_no_wild_cell_and_no_miss_without_an_error():
    cells = table(np.random.default_rng(4))
    assert too_far(cells) == 0
    assert too_far([*cells, Comparison(0.6, 0.001, 0.5, 0.0, 0.01)]) == 1
    assert allowed_outside([Comparison(0.5, 0.001, 0.5)] * 1000) == 0
