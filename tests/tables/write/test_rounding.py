import math

import numpy as np
import pandas as pd
import pytest

from simlab.tables import format_number, rounded


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        *[(0.502341, 0.00234, "0.5023"), (1234.567, 0.0996, "1234.57"), (123456, None, "123456")],
        *[(123456.7, 2345, "123500"), (-0.0001, 0.23, "0.00"), (1.23456e-9, 2e-11, "1.235e-9")],
        *[(3.2, 4000, "3"), (1 / 3, 1e-30, "0.3333333333"), (1 / 3, 0, "0.3333")],
        *[(1 / 3, math.nan, "0.3333"), (9.99996, None, "10.00"), (123456.7, None, "123457")],
        *[(1.23456e12, None, "1.235e12"), (9.99996e-7, None, "1.000e-6"), (0.0, None, "0")],
        *[(math.nan, 1, ""), (-math.inf, None, "-inf"), (1.7976e308, None, "1.798e308")],
    ],
)
def test_format_number(value, error, shown):
    assert format_number(value, error) == shown


def test_rounding_moves_no_value_by_more_than_a_twentieth_of_its_error():
    rng = np.random.default_rng(0)
    for _ in range(3000):
        value = rng.normal() * 10.0 ** rng.integers(-30, 30)
        error = abs(value) * 10 ** rng.uniform(-7, 1)
        assert abs(float(format_number(value, error)) - value) <= 0.0503 * error


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ({"estimate": 1.23456, "std_error": 0.123, "t": 10.03707}, ["1.23", "0.12", "10.04"]),
        ({"mean": 1.23456, "sd": 1.23456, "mcse": 0.123}, ["1.23", "1.235", "0.12"]),
        ({"bias_mcse": 0.0123, "x": 1.23456, "bias": 1.23456}, ["0.012", "1.235", "1.235"]),
        ({"grade": 1.23456, "low": 1.01234, "high": 1.51234}, ["1.23", "1.01", "1.51"]),
        ({"p_value": 0.0, "sign_p_value": 0.012345}, ["<0.0001", "0.0123"]),
        ({"area_low": 23.35, "area_high": 946.7}, ["23.35", "946.7"]),
        ({"id": "007", "n": 3, "flagged": True, "why": None}, ["007", "3", "yes", ""]),
    ],
)
def test_each_error_rounds_its_own_estimate(row, shown):
    assert rounded(pd.DataFrame([row])) == [shown]


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        (
            [0.909312, 0.068571, 0.5, 0.31, 7.584e-5],
            ["0.9093", "0.0686", "0.5000", "0.3100", "7.6e-5"],
        ),
        ([123456.789, 0.00123456], ["123457", "0.001235"]),
        ([-0.0, np.inf, np.nan], ["0", "inf", ""]),
    ],
)
def test_a_column_shares_its_last_place_where_it_can(values, shown):
    assert [row[0] for row in rounded(pd.DataFrame({"x": values}))] == shown


def test_settings_and_close_values_stay_apart():
    frame = pd.DataFrame(
        {"lambda": [0.05, 0.1], "nm": [1002.5, np.nan], "close": [1000.012345, 1000.023456]}
    )
    assert rounded(frame) == [["0.05", "1002.5", "1000.012"], ["0.10", "", "1000.023"]]


def test_a_column_is_rounded_as_its_values_are_singly():
    rng = np.random.default_rng(0)
    edges = [0, 0.0995, 0.0996, 0.99995, 9.95, 1e-4, 1, 99.5, 9999.5, 1e9, np.nan, np.inf]
    sizes = np.append(10 ** rng.uniform(-12, 12, 3000), edges * 100)
    values, errors = rng.choice(sizes, (2, 20_000)) * [rng.choice([-1, 1], 20_000), [1] * 20_000]
    cells = [row[0] for row in rounded(pd.DataFrame({"mean": values, "mcse": errors}))]
    assert cells == list(map(format_number, values.tolist(), errors.tolist(), strict=True))


def test_an_interval_against_a_bound_does_not_widen_its_column():
    grades = {"grade": [1.174, 2.5, 4.999999972], "low": [1.1, 2.3, 4.9999997]}
    rows = rounded(pd.DataFrame(grades | {"high": [1.3, 2.7, 4.999999997]}))
    assert [row[0] for row in rows] == ["1.174", "2.50", "5.0000"]
