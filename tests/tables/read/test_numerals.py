import math

import numpy as np
import pytest

from simlab.errors import InputError
from simlab.tables.read.numerals import WORD, Notation


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("−1.5", -1.5), ("–2", -2), (" 3.25\u00a0", 3.25), ("１２．５", 12.5), ("+.5", 0.5)],
        *[("5.", 5), ("1E−3", 0.001), ("007", 7), ("12.5%", 12.5), ("1 234.5", 1234.5)],
        *[("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1,234,567", 1234567), ("12,5", 12.5)],
        *[("0,125", 0.125), ("1'234.5", 1234.5)],
        *[(word, WORD) for word in ["1_000", "10²", "inf", "1e999", "0x10", "1.2.3", "1 2", "½"]],
        *[(word, WORD) for word in ["1,234", "<0.5", "12 kg", "2020-01-02", "TRUE", "n.d.", "1e"]],
        *[(mark, math.nan) for mark in ["", " ", "NA", " n/a ", "NaN", "—", ".", "#DIV/0!", "Н/Д"]],
    ],
)
def test_a_cell_reads_alike_alone_and_among_others(cell, value):
    notation = Notation()
    np.testing.assert_equal(notation.value(cell), value)
    for other, its_value in [("word", WORD), ("2.5", 2.5)]:
        notation.amend(values := notation.values([other, cell])[0])
        np.testing.assert_equal(values, [its_value, value])


@pytest.mark.parametrize("mark", ".,")
def test_a_number_with_an_exponent_has_no_thousands(mark):
    for cell in ("-5.397e-06", "-5,397E-06"):
        assert Notation(mark).value(cell) == -5.397e-06
        assert Notation(mark, settled=True).value(cell) == (-5.397e-06 if mark in cell else WORD)


def test_a_file_of_four_digit_exponents_needs_no_option(read):
    table = read("id;1,102E+03;1104;1106\na;1,234E-03;2,500E+00;1\nb;9,870E-01;1,000E+01;2\n")
    axis, names = table.spectrum()
    assert axis.tolist() == [1102, 1104, 1106]
    assert table.matrix(names).tolist() == [[0.001234, 2.5, 1], [0.987, 10, 2]]


@pytest.mark.parametrize("mark", ".,")
def test_numbers_are_read_to_the_last_bit(read, mark):
    rng = np.random.default_rng(1)
    values = rng.normal(size=(600, 2)) * 10.0 ** rng.integers(-300, 45, (600, 2))
    text = "x;y\n" + "".join(f"{x!r};{y:.25e}\n" for x, y in values.tolist())
    assert (read(text.replace(".", mark)).matrix(["x", "y"]) == values).all()


@pytest.mark.parametrize(
    "text",
    [
        'id,x\na,"1,234"\nb,987\n',
        "id\tx\na\t1,234\nb\t2,500\n",
        "id;x;y\na;1.234;0,5\nb;987;1,5\n",
        "id;x\na;1.234\nb;987\n",
    ],
)
def test_a_number_with_two_readings_is_not_guessed(read, text):
    with pytest.raises(InputError, match=r"line 2, column 'x': '1.234'.*--decimal comma"):
        read(text).variables()
    readings = {read(text, decimal=mark).numbers("x")[0] for mark in ("point", "comma")}
    assert readings == {1.234, 1234}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("id;x\na;1,234\nb;2,345\n", 1.234),
        ("id;x\na;1.234\nb;2.345\n", 1.234),
        ("id\tx\na\t1,234\nb\t0,5\n", 1.234),
        ('id,x\na,"1,234"\nb,"2,345.5"\n', 1234),
        ("id;x\na;1.234\nb;2.345,5\n", 1234),
    ],
)
def test_the_rest_of_the_file_settles_the_reading(read, text, first):
    assert read(text).numbers("x")[0] == first


def test_a_decimal_comma_far_down_the_file_is_still_a_decimal_mark(read):
    rows = ["1\t2"] * 5000
    rows[2501] = "1\t2,5"
    assert read("x\ty\n" + "\n".join(rows)).numbers("y").sum() == 10_000.5


def test_the_users_own_missing_marks(read):
    table = read("id,x\n-999,-999.0\nb,Lost\nc,3\n", missing_marks=["-999", "lost"])
    np.testing.assert_equal(table.numbers("x", allow_missing=True), [np.nan, np.nan, 3])
    assert table.ids() == ["-999", "b", "c"]
