import pytest

from simlab.errors import InputError
from simlab.fitting import Formula
from simlab.fitting.formula.names import split_names

COLUMNS = ["height", "diameter", "rainfall", "x1", "x2", "dbh (cm)", "胸径", "dose"]


def split(text, **options):
    return split_names(Formula(text, columns=COLUMNS, **options), COLUMNS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hieght ~ a*x1", "'hieght'.*Did you mean 'height'"),
        ("height ~ a*exp(-b*diamter)", "'diamter' is not a column. Did you mean 'diameter'"),
        ("height ~ a*x1 + rianfall", "'rianfall' is not a column"),
        ("height ~ a*x1^b*x3^c", "'x3' is not a column"),
        ("height ~ a*x1*exp(b*dbh)", "'dbh' is not a column"),
        ("height ~ a*x1*exp(b*胸经)", "'胸经' is not a column"),
        ("height ~ a*x1 + b*precipitation", "'precipitation' is not a column"),
        ("height ~ a*x1*`tree age`", "'tree age' is not a column"),
        ("height ~ a*exp(-b*t)", "names no column"),
        ("height ~ x1*x2", "no parameter"),
        ("height ~ a*height", "both sides"),
        ("a*x1", "no response"),
    ],
)
def test_a_misspelt_column_does_not_become_a_parameter(text, message):
    with pytest.raises(InputError, match=message):
        split(text)


@pytest.mark.parametrize(
    ("text", "parameters"),
    [
        ("height ~ top/(1 + (dose/dose50)^slope)", ("top", "dose50", "slope")),
        ("height ~ height_max*(1 - exp(-rate*diameter))", ("height_max", "rate")),
        ("height ~ b1*exp(-(x1 - x0)^2/b2)", ("b1", "x0", "b2")),
        ("height ~ a*b*x1", ("a", "b")),
    ],
)
def test_ordinary_parameter_names_pass(text, parameters):
    assert split(text)[1] == parameters


def test_listed_parameters_override_every_guess():
    assert split("height ~ dose*x1 + diamter", parameters=["dose", "diamter"]) == (
        ("x1",),
        ("dose", "diamter"),
    )
    with pytest.raises(InputError, match="'b' is neither"):
        split("height ~ a*x1 + b", parameters=["a"])
