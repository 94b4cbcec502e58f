import numpy as np
import pandas as pd
import pytest

from simlab.errors import InputError
from simlab.fitting import fit

FORMULA = "y ~ a*exp(-b*x)"


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        (
            "log(y - 1) ~ a + b*x",
            {},
            r"y\[\d+\]: .* outside the domain of the response's transform",
        ),
        ("y ~ a*log(x - 3)", {}, r"x\[0\]: 1 is outside the formula's domain"),
        ("y ~ a/(x - 1)", {}, "no finite value"),
        ("y ~ a*x*sqrt(-1 - b^2)", {}, "no finite value"),
        ("y*1e-200 ~ a*x", {}, "Change its unit"),
        (FORMULA, {"weights": "x - 3"}, r"x\[0\]: 1 makes a weight negative"),
        (FORMULA, {"weights": "w"}, "'w' is not a column"),
        (FORMULA, {"weights": [1, 2]}, "equal numbers of rows"),
        (FORMULA, {"bounds": {"c": (0, 1)}}, "'c' is not a parameter"),
        (FORMULA, {"bounds": {"a": (1, 0)}}, "low 1 above high 0"),
        (FORMULA, {"bounds": {"a": 1}}, r"\(low, high\) pair"),
        (FORMULA, {"bounds": {"a": (0, 1)}, "start": {"a": 2}}, "outside its bounds"),
        (FORMULA, {"fixed": {"a": 1, "b": 1}}, "0 free parameters"),
        (FORMULA, {"method": "plane"}, "Did you mean 'plain'"),
        (FORMULA, {"errors": "robust"}, "ordinary, sandwich"),
        (FORMULA, {"level": 95}, "between 0 and 1"),
        (lambda t, a: a * t, {}, "named after a column"),
        (lambda x, *p: p[0] * x, {}, "name each argument"),
        (lambda x, a: a * x[:3], {}, "one value for each of the 25 rows"),
        (lambda x, a: a * x, {"response": "z"}, "no response column 'z'"),
    ],
)
def test_bad_input(decay, formula, options, message):
    with pytest.raises(InputError, match=message):
        fit(formula, decay, rng=0, **options)


def test_fewer_rows_than_parameters():
    with pytest.raises(InputError, match=r"2 parameters but only 1 usable rows \(1 more"):
        fit(FORMULA, {"x": [1, 2], "y": [1, np.nan]})


def test_missing_values_are_dropped_and_counted(decay):
    frame = pd.DataFrame(decay).assign(note="text", unused=np.nan)
    frame.loc[3, "x"] = frame.loc[7, "y"] = np.nan
    result = fit(FORMULA, frame, rng=0)
    assert (result.n, result.dropped, list(np.flatnonzero(~result.used))) == (23, 2, [3, 7])
    assert result.parameters == fit(FORMULA, frame.drop([3, 7]), rng=0).parameters


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([2, 2, 2, 2], "y is constant: it is 2 in all 4"),
        ([0, 0, 0], "y is constant"),
        ([3, 2], "2 parameters but only 2 usable rows"),
    ],
)
def test_data_that_cannot_show_a_curve(y, message):
    with pytest.raises(InputError, match=message):
        fit(FORMULA, {"x": range(len(y)), "y": y}, rng=0)
