import numpy as np
import pandas as pd
import pytest

from simlab import evaluation
from simlab.errors import InputError

OFFERS = pd.DataFrame({"size": [5, 9, 6, 2], "price": [30, 10, 25, 40]}, index=list("abcd"))
QUICK = {"starts": 2, "effort": 0.1, "refits": 2, "shuffles": 19, "rng": 0}


def test_a_frames_names_reach_every_result():
    assessed = evaluation.assess(OFFERS, cost=["price"], **QUICK)
    assert assessed.to_frame()["rank"].to_dict() == {"a": 3, "b": 1, "c": 2, "d": 4}
    assert "price" in repr(assessed)
    standard = evaluation.Standard.from_intervals([[0], [5.5]], [[5.5], [10]], grades="SL")
    graded = evaluation.grade(OFFERS[["size"]], standard, draws=2, rng=0)
    assert graded.to_frame()["class"].to_dict() == {"a": "S", "b": "L", "c": "L", "d": "S"}
    for result in (assessed.fit, assessed.ranges, evaluation.compare(OFFERS, cost="price")):
        assert result.to_frame().index.equals(OFFERS.index)


def test_a_cost_is_named_or_numbered():
    by_name, by_number = (evaluation.topsis(OFFERS, cost=cost) for cost in (["price"], [1]))
    np.testing.assert_array_equal(by_name, by_number)
    with pytest.raises(InputError, match="Did you mean 'price'"):
        evaluation.topsis(OFFERS, cost=["prise"])
