from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simlab
from simlab.evaluation import grading

FLOOD = files("simlab.datasets") / "flood_standard_reconstructed.csv"
CASES = "year,loss,area\na,6,30\nb,20,100\nc,50,200\nd,150,500\ne,400,600\n"


@pytest.fixture
def grade(cli):
    def run(standard, *options, cases=CASES, status=0):
        Path("cases.csv").write_text(cases, encoding="utf-8")
        Path("standard.csv").write_text(standard, encoding="utf-8")
        given = ("cases.csv", "--standard", "standard.csv", "--out", "out", "--no-figures")
        done = cli("grade", *given, *options, status=status)
        return " ".join(done.output.split()) if status else pd.read_csv("out/tables/grades.csv")

    return run


def test_grades_follow_from_the_written_model(grade):
    grades = grade(FLOOD.read_text(encoding="utf-8"))
    assert list(grades.columns[:5]) == ["id", "grade", "low", "high", "outside_standard"]
    assert grades["class"].tolist() == [1, 2, 3, 4, 4]
    assert grades["outside_standard"].tolist() == [False] * 4 + [True]
    assert grades["outside_indicators"][4] == "loss"
    *direction, c1, c2 = pd.read_csv("out/tables/model.csv")["estimate"]
    scaling = pd.read_csv("out/tables/scaling.csv", index_col=0)
    z = ((pd.read_csv("cases.csv")[scaling.index] - scaling["mean"]) / scaling["sd"]) @ direction
    np.testing.assert_allclose(grades["grade"], 4 / (1 + np.exp(c1 + c2 * z)))


@pytest.mark.parametrize(
    "standard",
    [
        "grade,area_low,area_high,loss_low,loss_high\n"
        "4.0,283.3,Inf,85,\n3.0,136.7,283.3,31,85\n2.0,46.7,136.7,9.5,31\n1.0,,46.7,-inf,9.5\n",
        "Level,Meaning,Area,Loss\n1,light,<46.7,<9.5\n2,large,46.7-136.7,9.5-31\n"
        "3,great,136.7~283.3,31~85\n4,extreme,≥283.3,≥85\n",
        "grade;area;loss\n1;<46,7;<9,5\n2;46,7-136,7;9,5-31\n3;136,7-283,3;31-85\n4;>283,3;>85\n",
        "indicator,1,2,3,4\narea,<46.7,46.7-136.7,136.7-283.3,>283.3\nloss,<9.5,9.5-31,31-85,>85\n",
    ],
    ids=["open ends, upside down", "intervals as text", "decimal commas", "turned"],
)
def test_every_way_to_write_a_standard_gives_the_same_grades(grade, standard):
    columns = ["grade", "low", "high", "class"]
    expected = grade(FLOOD.read_text(encoding="utf-8"))[columns]
    pd.testing.assert_frame_equal(grade(standard)[columns], expected, check_dtype=False)


def test_named_grades_with_a_falling_indicator(grade):
    standard = "grade,oxygen,COD\ngood,>=6,<=15\nfair,>=4,<=25\npoor,>=2,<=40\n"
    grades = grade(standard, cases="site,oxygen,COD\na,3,30\nb,8,10\nc,5,20\n")
    assert grades["class"].tolist() == ["poor", "good", "fair"]


def test_a_case_on_a_boundary_gets_the_class_that_includes_it(grade):
    grades = grade("grade,area\nI,<50\nII,50-99\nIII,>=99\n", cases="site,area\na,50\nb,99\n")
    assert grades["class"].tolist() == ["II", "III"]


def test_only_a_single_draw_depends_on_the_seed(grade):
    standard = FLOOD.read_text(encoding="utf-8")
    for options, same in (((), True), (("--single-draw",), False)):
        one, two = (grade(standard, "--seed", seed, *options)["grade"] for seed in (1, 2))
        assert one.equals(two) == same


@pytest.mark.parametrize(
    ("standard", "cause"),
    [
        ("grade,area_low,area_high\n1,0,50\n2,51,99\n", "standard.csv: 'area' has a gap"),
        ("grade,area\n1,0-60\n2,50-99\n", "an overlap between grades 1 and 2"),
        ("grade,area\n1,50\n2,99\n", "line 2, cell 2: '50' could be the grade's upper or lower"),
        ("grade,depth\n1,<5\n2,>5\n", "cases.csv has no column 'depth'"),
        ("grade,area\n1,<5\n1,>5\n", "its own name"),
        ("area,loss\n<5,<1\n>5,>1\n", "needs a column 'grade'"),
        ("area_low,area_high\n0,5\n5,9\n", "needs a column 'grade'"),
    ],
)
def test_a_faulty_standard_is_named(grade, standard, cause):
    assert cause in grade(standard, status=2)


def test_a_missing_value_is_named(grade):
    printed = grade(FLOOD.read_text(encoding="utf-8"), cases=CASES + "f,,80\n", status=2)
    assert "line 7, column 'loss'" in printed


def test_the_study_judges_the_flood_model_and_not_the_counties():
    result = simlab.run("pursuit", jobs=1, quiet=True)
    assert result.summary["wine.index"] >= 23.5
    assert result.summary["wine.structured"]
    checked = result.claims["verdict"] != "not checkable"
    assert checked.tolist() == (result.claims["input"] == "reconstructed").tolist()
    assert checked.sum() == 4


RIVER = "grade,DO,BOD\nI,>=7.5,<=3\nII,>=6,<=3\nIII,>=5,<=4\nIV,>=3,<=6\nV,>=2,<=10\n"


def test_the_worst_indicator_stands_beside_the_composite(grade):
    cases = "site,DO,BOD\na,2.5,0.2\nb,30,1.2\nc,7.5,3\nd,6,4\ne,2.1,11\nf,1.9,9.9\ng,5.1,3.1\n"
    grades = grade(RIVER, cases=cases).set_index("id")
    assert grades["worst_class"].tolist() == ["V", "I", "I", "III", "V", "V", "III"]
    assert grades["worst_indicator"][[*"adefg"]].tolist() == ["DO", "BOD", "BOD", "DO", "DO"]
    assert grades["class"]["a"] in ("I", "II")
    assert grades.index[grades["outside_standard"]].tolist() == ["e", "f"]
    result = simlab.load("out")
    assert "pass-or-fail" in " ".join(result.findings)
    assert "but DO is V" in " ".join(result.warnings)


def test_a_standard_may_run_from_bad_to_good(grade):
    cases = "site,N,P\na,0.5,30\nb,3,15\n"
    rows = "grade,N,P\n{},<1,<10\n{},1-2,10-20\n{},>2,>20\n"
    grades = grade(rows.format("poor", "fair", "rich"), cases=cases)
    assert grades["worst_class"].tolist() == ["poor", "fair"]
    assert grades["worst_indicator"].tolist() == ["N", "P"]
    assert grade(rows.format(*"ABC"), "--worst", "first", cases=cases)["worst_class"][0] == "A"


def test_gaps_are_dropped_or_filled_but_a_filled_value_is_never_the_worst(grade):
    cases = "site,DO,BOD\na,4,5\nb,,1\nc,,\nd,3.5,2\n"
    assert grade(RIVER, "--missing", "drop", cases=cases)["id"].tolist() == ["a", "d"]
    filled = grade(RIVER, "--missing", "median", cases=cases)
    assert filled["worst_class"].tolist() == ["IV", "I", "IV"]
    typed = grade(RIVER, cases="site,DO,BOD\na,4,5\nb,3.75,1\nd,3.5,2\n")
    assert filled["grade"].equals(typed["grade"])


def test_one_gross_case_leaves_the_curve_in_view(grade):
    grade(RIVER, cases="site,DO,BOD\na,7,2\nb,1,90000\n")
    result = simlab.load("out")
    span = np.ptp(result.figure("grade_curve").axes[0].get_xlim())
    assert np.ptp(result.tables["curve"]["projection"]) > 0.7 * span


@pytest.mark.reference
def test_the_rivers_worst_classes_are_those_of_the_limits(grade, reference_data):
    standard, cases = (reference_data / f"field/river_{k}.csv" for k in ("standard", "water"))
    grades = grade(standard.read_text("utf-8"), "--missing", "drop", cases=cases.read_text("utf-8"))
    water = pd.read_csv(cases).dropna()
    limits = [(7.5, 3, 200), (6, 3, 2000), (5, 4, 10000), (3, 6, 20000), (2, 10, 40000)]
    failed = sum((water["DO"] < a) | (water["BOD"] > b) | (water["FC"] > c) for a, b, c in limits)
    names = np.array(["I", "II", "III", "IV", "V", "V"])
    assert grades["worst_class"].tolist() == names[failed].tolist()
    assert grades["outside_standard"].tolist() == (failed == 5).tolist()


def test_the_study_notices_a_curve_that_runs_the_wrong_way(monkeypatch):
    fit = grading.fit_grades
    monkeypatch.setattr(grading, "fit_grades", lambda x, y, top: fit(x, top + 1 - y, top=top))
    study = {"extends": "pursuit", "runs": {"wine": {"starts": 2, "effort": 0.1, "refits": 0}}}
    verdicts = simlab.run(study, jobs=1, quiet=True, cache=False).claims["verdict"]
    assert "differs" in set(verdicts)


def test_detection_limits_are_read_on_their_own_side(grade):
    cases = "site,DO,BOD\na,8,<0.5\nb,8,>6\nc,< 2,1\nd,8,<=6\n"
    assert grade(RIVER, cases=cases)["worst_class"].tolist() == ["I", "V", "V", "IV"]
    assert "line 6, column 'BOD': '<LOD'" in grade(RIVER, cases=cases + "e,8,<LOD\n", status=2)


@pytest.mark.parametrize(
    "names", [("unpolluted", "extreme"), ("fine", "not good"), ("良好", "不良")]
)
def test_a_negated_word_does_not_turn_a_standard_round(grade, names):
    rows = "grade,Cd,Pb\n{},<1,<10\n{},>=1,>=10\n".format(*names)
    assert grade(rows, cases="site,Cd,Pb\na,0.5,30\nb,0.2,3\n")["worst_class"][0] == names[1]


AMMONIA = "grade,ammonia\nI,<=0.15\nII,<=0.5\nIII,<=1\n"
VISITS = "site,month,ammonia\nford,May,0.1\nford,June,-999\nweir,May,0.9\nweir,June,0.3\n"


def test_a_code_for_a_missing_value_is_not_graded_as_clean_water(grade):
    assert "--missing-marks -999" in grade(AMMONIA, cases=VISITS, status=2)
    beside_true_negatives = grade(AMMONIA, cases=VISITS.replace("0.1", "-700"))
    assert beside_true_negatives["worst_class"].tolist() == ["I", "I", "III", "II"]


def test_visits_keep_their_site_and_month_past_a_dropped_row(grade):
    grades = grade(AMMONIA, "--missing-marks", "-999", "--missing", "drop", cases=VISITS)
    assert grades[["site", "month", "worst_class"]].to_numpy().tolist() == [
        ["ford", "May", "I"],
        ["weir", "May", "III"],
        ["weir", "June", "II"],
    ]


def test_one_range_for_every_class_is_named_as_such(grade):
    standard = "grade,pH,ammonia\nI,6-9,<=0.15\nII,6-9,<=0.5\n"
    message = grade(standard, cases="site,pH,ammonia\nford,7,0.1\nweir,8,0.3\n", status=2)
    assert "'pH' is 6 to 9 in every grade" in message


@pytest.mark.parametrize(
    ("names", "worst", "warned"),
    [
        (["Deficient", "Marginal", "Adequate"], "Deficient", False),
        (["Low", "Medium", "High"], "High", True),
        (["I", "II", "III"], "III", False),
    ],
)
def test_the_classes_names_say_which_is_the_worst(grade, names, worst, warned):
    standard = "class,N,P\n{},<1,<10\n{},1-2,10-20\n{},>2,>20\n".format(*names)
    cases = "id,N,P\na,0.5,25\nb,1.5,\n"
    grades = grade(standard, "--missing", "median", cases=cases)
    assert grades["worst_class"].tolist() == [worst, names[1]]
    assert grades["unmeasured"].fillna("").tolist() == ["", "P"]
    assert any("--worst first" in text for text in simlab.load("out").warnings) == warned


def test_a_detection_limit_above_the_standard_fails_no_site(grade):
    grades = grade(RIVER, cases="site,DO,BOD\na,5.5,<50\nb,8,<0.5\nc,8,50\n")
    assert grades["worst_class"].tolist() == ["V", "I", "V"]
    assert grades["outside_standard"].tolist() == [False, False, True]
    warnings = " ".join(simlab.load("out").warnings)
    assert "detection limit sets the worst class of a (BOD)." in warnings
    assert "1 of 3 cases fail even" in warnings


def test_a_measured_value_in_the_worst_class_comes_before_a_limit(grade):
    grades = grade(RIVER, cases="site,DO,BOD\na,2.5,<50\nb,8,1\n")
    assert grades.loc[0, ["worst_class", "worst_indicator"]].tolist() == ["V", "DO"]
    assert "detection limit" not in " ".join(simlab.load("out").warnings)
