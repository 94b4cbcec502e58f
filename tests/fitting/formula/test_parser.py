import math
import pickle

import numpy as np
import pytest

from simlab.errors import InputError
from simlab.fitting import Formula
from simlab.fitting.formula.expression import evaluate, gradient
from simlab.fitting.formula.parser import FUNCTIONS


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-x^2", -9),
        ("2^x^2", 512),
        ("2**-x", 0.125),
        ("12/x/2 - 1 - 1", 0),
        ("1e-1*x + .5", 0.8),
        ("log10(x)", math.log10(3)),
        ("erfc(x/3)", math.erfc(1)),
        ("max(x, 5, 4) + min(x, 1)", 6),
        ("ifelse(x >= 3, 1, 2) + (x > 3) + (x < 4)", 2),
        ("2×（x − 1）", 4),
        ("cos(pi*x)", -1),
    ],
)
def test_arithmetic(text, value):
    assert Formula(text).evaluate({"x": 3}) == pytest.approx(value, abs=1e-14)


def test_names_come_in_order_of_appearance():
    formula = Formula("log(r) ~ 1 - a*d^b*p^(-c)")
    assert formula.names == ("a", "d", "b", "p", "c")
    assert (formula.response, formula.response_names) == ("log(r)", ("r",))


@pytest.mark.parametrize(
    ("text", "columns", "names"),
    [
        ("y ~ a*tree age^b", ["tree age"], ("a", "tree age", "b")),
        ("y ~ a*`x-1`", [], ("a", "x-1")),
        ("y ~ a*x-1", ["x", "x-1"], ("a", "x")),
        ("y ~ a*log(x)", ["x", "log(x)"], ("a", "x")),
        ("y ~ a*dbh (cm)", ["dbh (cm)", "dbh"], ("a", "dbh (cm)")),
        ("树高 ~ a*胸径", ["树高", "胸径"], ("a", "胸径")),
        ("y ~ a*tree_age", ["Tree Age", "A"], ("a", "Tree Age")),
        ("y ~ a*x", ["X", "Y"], ("a", "X")),
        ("y ~ sin(t/T)", ["t"], ("t", "T")),
        ("y ~ a*e^(-b*x)", ["x"], ("a", "b", "x")),
        ("y ~ x^n/(e^n + x^n)", ["x"], ("x", "n", "e")),
    ],
)
def test_how_names_are_read(text, columns, names):
    assert Formula(text, columns=columns).names == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ a*epx(x)", "'epx' is not a known function.*Did you mean 'exp'"),
        ("y ~ open('f')", "'open' is not a known function"),
        ("y ~ x.real", r"character 6: '\.' is not allowed"),
        ("y ~ x[0]", r"'\[' is not allowed"),
        ("y ~ 2x", "operator is missing before 'x'"),
        ("y ~ (x", r"'\)' is missing"),
        ("y ~ x +", "before the end"),
        ("y ~ exp(x, 2)", "takes one argument, not 2"),
        ("y ~ " + "(" * 100 + "x", "nested"),
        ("y ~ x" + "+x" * 1000, "over 600 symbols"),
    ],
)
def test_anything_but_arithmetic_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Formula(text)


def test_a_missing_value_is_named():
    with pytest.raises(InputError, match="needs a value for 'b'"):
        Formula("a*b").evaluate({"a": 1})


@pytest.mark.parametrize("function", FUNCTIONS)
def test_derivatives_agree_with_differences(function):
    arguments = ["a*x", "b/x", "a^b"][: FUNCTIONS[function][0] or 2]
    tree = Formula(f"b*{function}({', '.join(arguments)})^2 - a/(b + x)").right
    point = {"x": np.linspace(0.5, 1.5, 6), "a": 0.6, "b": 0.7}
    for name, derivative in gradient(tree, {"a", "b"}).items():
        up, down = (evaluate(tree, point | {name: point[name] + h}) for h in (1e-6, -1e-6))
        assert evaluate(derivative, point) == pytest.approx((up - down) / 2e-6, rel=1e-6, abs=1e-8)


def test_a_formula_can_be_sent_to_a_worker():
    formula = Formula("a*exp(-x)")
    assert pickle.loads(pickle.dumps(formula)).right == formula.right


def test_equality_picks_out_a_group():
    assert Formula("3*(g == 2) + (g != 1)").evaluate({"g": [1, 2, 3]}).tolist() == [0, 4, 1]
