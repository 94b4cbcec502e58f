import numpy as np
import pandas as pd
import pytest
from simlab.experiments import grade, rank

import simlab


def test_a_few_items_are_named_in_a_narrow_column(drawn, tmp_path):
    names = [f"Experimental station number {n} of the north" for n in range(6)]
    values = np.random.default_rng(0).random((6, 3))
    table = pd.DataFrame(values, index=pd.Index(names, name="id"), columns=["$ spent", "a", "b"])
    table.to_csv(tmp_path / "items.csv")
    config = {"experiment": "rank", "data": str(tmp_path / "items.csv"), "cost": ["$ spent"]}
    quick = {"starts": 2, "effort": 0.1, "shuffles": 19, "signed": True}
    result = simlab.run(config | quick, jobs=1, quiet=True)
    pages = {plot.name: drawn(plot, style="single-column") for plot in rank.figures(result)}
    assert {name: page.faults for name, page in pages.items() if page.faults} == {}
    assert "$ spent (cost)" in pages["weights"].texts
    ranks = result.tables["methods"].drop(columns="id")
    np.testing.assert_array_equal(pages["methods"].axes[0].images[0].get_array(), ranks)


def test_the_curve_shows_named_grades_and_each_case_at_its_grade(drawn, tmp_path):
    (tmp_path / "standard.csv").write_text("grade,depth\nlow,<2\nhigh,>2\n", encoding="utf-8")
    (tmp_path / "cases.csv").write_text("id,depth\nford,1.5\nweir,9\n", encoding="utf-8")
    files = {"data": str(tmp_path / "cases.csv"), "standard": str(tmp_path / "standard.csv")}
    result = simlab.run({"experiment": "grade", **files}, jobs=1, quiet=True)
    page = drawn(next(grade.figures(result)), style="single-column")
    assert page.faults == []
    assert {"low (1)", "high (2)", "ford", "weir"} <= set(page.texts)
    lines = {line.get_label(): line.get_ydata() for line in page.axes[0].lines}
    shown = [*lines["Case"], *lines["Case off the scale"]]
    assert shown == pytest.approx(result.tables["grades"]["grade"].tolist())
