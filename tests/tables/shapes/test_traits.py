import numpy as np
import pytest

from simlab.tables.shapes.traits import looks_like_a_code

GROUPS = np.repeat(np.arange(12), 3)
SHUFFLED = np.random.default_rng(0).permutation(36)


@pytest.mark.parametrize("order", [np.arange(36), SHUFFLED])
@pytest.mark.parametrize("code", [GROUPS + 101, np.tile([1, 2, 3], 12)])
def test_group_and_replicate_numbers_are_codes_in_any_order(code, order):
    assert looks_like_a_code(code[order].astype(float), GROUPS[order])


def test_row_numbers_are_codes_in_any_order():
    assert looks_like_a_code(np.arange(36.0) + 7) and looks_like_a_code(SHUFFLED + 1.0)


@pytest.mark.parametrize("levels", [2, 3, 9, 100])
def test_whole_numbered_traits_are_not_codes_even_when_sorted(levels):
    for seed in range(20):
        values = np.random.default_rng(seed).integers(1, levels + 1, 37).astype(float)
        assert not looks_like_a_code(values[:36], GROUPS) and not looks_like_a_code(np.sort(values))
