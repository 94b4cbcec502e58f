import numpy as np
import pytest

from simlab.errors import InputError
from simlab.tables import read_table
from simlab.tables.shapes.intervals import parse_interval
from simlab.tables.shapes.standards import read_standard

OPEN = np.nan


@pytest.fixture
def read(tmp_path):
    def run(standard, cases="site,DO,COD (mg/L),grade\na,7,12,I\nb,5,18,II\n"):
        for name, text in (("standard.csv", standard), ("cases.csv", cases)):
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read_standard(*(read_table(tmp_path / n) for n in ("standard.csv", "cases.csv")))

    return run


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("46.7-136.7", (46.7, 136.7, 0, 0)),
        ("7.5 ～ 6", (6, 7.5, 0, 0)),
        ("-5 – -1", (-5, -1, 0, 0)),
        ("1e-3 to 2E-3", (0.001, 0.002, 0, 0)),
        ("[10, 20.5)", (10, 20.5, 1, -1)),
        ("(-∞, 5]", (OPEN, 5, -1, 1)),
        ("10 ≤ x < 20", (10, 20, 1, -1)),
        (">10-20", (10, 20, -1, 0)),
        ("over 10 up to 20", (10, 20, -1, 1)),
        ("от 10 до 20", (10, 20, 1, 1)),
        ("＜ 46.7", (OPEN, 46.7, 0, -1)),
        ("Less than 5", (OPEN, 5, 0, -1)),
        ("not less than 5", (5, OPEN, 1, 0)),
        ("no more than 5", (OPEN, 5, 0, 1)),
        ("≥283.3", (283.3, OPEN, 1, 0)),
        (">=−2", (-2, OPEN, 1, 0)),
        ("20+", (20, OPEN, 1, 0)),
        ("5 and under", (OPEN, 5, 0, 1)),
    ],
)
def test_intervals_are_read_from_text(text, expected):
    np.testing.assert_array_equal(parse_interval(text, float), expected)


@pytest.mark.parametrize("text", ["15", "1e-3", "1-2-3", "low", "", "<5 or >9", "never above 5"])
def test_other_text_is_no_interval(text):
    assert parse_interval(text, float) is None


@pytest.mark.parametrize(
    "standard",
    [
        "grade,DO,COD\nI,≥7.5,≤15\nII,≥6,≤20\nIII,≥5,≤30\n",
        "No,Class,Use,DO (mg/L),COD\n1,III,zone 3,≥5,≤30\n2,II,fish,≥6,≤20\n3,I,source,≥7.5,≤15\n",
        "grade,DO_min,COD max\nI,7.5,15\nII,6,20\nIII,5,30\n",
        ",grade,DO,COD\n0,I,≥7.5,≤15\n1,II,≥6,≤20\n2,III,≥5,≤30\n",
        "grade,DO,COD\n,mg/L,mg/L\nI,≥7.5,≤15\nII,≥6,≤20\nIII,≥5,≤30\nSource: a handbook\n",
        "grade;DO >=;COD <=\nI;7,5;15\nII;6;20\nIII;5;30\n",
        "No.,Indicator,Unit,I,II,III\n1,DO,10^-3 g/L,≥7.5,≥6,≥5\n2,COD,mg/L,≤15,≤20,≤30\n",
        "Category,Item,Sign,I,II,III\ngas,DO,≥,7.5,6,5\norganic,COD,≤,15,20,30\n",
        "indicator,grade,low,high\nDO,I,7.5,\nDO,II,6,\nDO,III,5,\n"
        "COD,III,,30\nCOD,II,,20\nCOD,I,-inf,15\n",
        "grade,indicator,range\nI,DO,>7.5\nI,COD,<15\nII,DO,>6\nII,COD,<20\nIII,DO,>5\nIII,COD,<30\n",
    ],
)
def test_every_layout_gives_the_same_intervals(read, standard):
    found = read(standard)
    assert (found.grades, found.indicators) == (["I", "II", "III"], ["DO", "COD (mg/L)"])
    np.testing.assert_array_equal(found.low, [[7.5, OPEN], [6, OPEN], [5, OPEN]])
    np.testing.assert_array_equal(found.high, [[OPEN, 15], [OPEN, 20], [OPEN, 30]])


def test_indicators_may_be_named_like_labels_or_ends(read):
    standard = "grade,level,NO,T_max\nlow,<2,<5,<30\nhigh,>2,>5,>30\n"
    found = read(standard, cases="site,level,NO,T_max\na,1,2,3\nb,4,5,6\n")
    assert found.indicators == ["level", "NO", "T_max"]


@pytest.mark.parametrize(
    ("standard", "cause"),
    [
        ("grade,COD (g/L)\nI,<1\nII,>1\n", r"no column 'COD \(g/L\)'"),
        ("grade,DO,pH_low\nI,>6,7\nII,<6,6\n", "no column 'pH'"),
        ("grade,DO,DO_low\nI,>6,6\nII,<6,0\n", "'DO' is given twice"),
        ("grade,DO\nI,>6\nII,4..6\n", "line 3, cell 2: '4..6' is not an interval"),
        ("grade,DO_low\nI,6\nII,some\n", "'some' is not a number"),
        ("grade,use\nI,drink\nII,wash\n", "none of the columns"),
        ("name,grade,low\nDO,I,6\nDO,II,4\nCOD,I,1\n", "'COD' needs one row for each grade"),
    ],
)
def test_a_faulty_standard_is_named(read, standard, cause):
    with pytest.raises(InputError, match=cause):
        read(standard)


@pytest.mark.parametrize(
    "standard",
    [
        "indicator,unit,I,II\nDO,mg/L,>=6,>=5\nCOD,{0},<=15,<=20\n",
        "grade,DO,COD\n,mg/L,{0}\nI,>=6,<=15\nII,>=5,<=20\n",
        "indicator,unit,grade,limit\nDO,,I,>=6\nDO,,II,>=5\nCOD,{0},I,<=15\nCOD,{0},II,<=20\n",
    ],
)
def test_a_row_or_column_of_units_must_agree_with_the_cases(read, standard):
    assert read(standard.format("mg l-1")).indicators == ["DO", "COD (mg/L)"]
    with pytest.raises(InputError, match=r"standard is in g/L, but the cases have 'COD \(mg/L\)'"):
        read(standard.format("g/L"))


def test_a_bracket_need_not_hold_a_unit_and_a_volume_counts(read):
    standard = "indicator,unit,I,II\nBOD,mg O2/L,<=3,<=5\ncoli,CFU/100 mL,<=15,<=20\n"
    for names in (["BOD (5-day)", "coli"], ["BOD (mg/L)", "coli (cfu/100ml)"]):
        assert read(standard, f"site,{','.join(names)}\na,2.5,7\nb,4.5,18\n").indicators == names
    with pytest.raises(InputError, match="standard is in CFU/100 mL"):
        read(standard, "site,BOD,coli (CFU/mL)\na,2.5,7\nb,4.5,18\n")


@pytest.mark.parametrize(
    ("unit", "same", "others"),
    [
        ("mg/m3", "mg m-3", ["µg m-3", "ug m⁻³", "ppb"]),
        ("mg/L", "mg per L", ["µM", "mM", "ug L–1", "ug per L", "ppt"]),
        ("°C", "℃", ["°F"]),
        ("m", "m", ["cm", "ft"]),
    ],
)
def test_a_unit_is_checked_however_it_is_written(read, unit, same, others):
    standard = f"indicator,unit,I,II\nx,{unit},<=3,<=5\ny,-,<=15,<=20\n"
    cases = "site,x ({}),y\na,2.5,7\nb,4.5,18\n"
    for bracket in (same, "as N", "total"):
        assert read(standard, cases.format(bracket)).indicators == [f"x ({bracket})", "y"]
    for other in others:
        with pytest.raises(InputError, match=f"standard is in {unit},"):
            read(standard, cases.format(other))
