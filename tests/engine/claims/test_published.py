"""A published table as a file of claims. The mean of n draws around `shift` is the truth."""

import pytest

import simlab
from simlab.errors import InputError

KEYS = {"grid": {"n": [4, 9], "shift": [0, 0.5]}, "replicates": 2500}
TABLE = {"file": "table.csv", "table": "summary", "column": "mean", "input": "simulated"}


@pytest.fixture
def judge(project):
    def run(text, *, keys=KEYS, out=None, **entry):
        project.write("table.csv", text)
        return project.run(claims=[{**TABLE, "source": "Table 1", **entry}], out=out, **keys)

    return run


def test_each_row_is_a_claim_and_our_error_is_found_unnamed(judge):
    result = judge("n,shift,published\n4,0.50,.501\n9,0.5,0.58\n4,0,0\n9,0,-\n")
    assert result.claims["claim"].tolist()[0] == "n = 4, shift = 0.50"
    assert result.claims["published"].tolist() == [".501", "0.58", "0"]
    assert result.claims["verdict"].tolist() == ["reproduced", "differs", "consistent"]
    assert result.claims["std_error"].tolist() == pytest.approx([0.01, 0.0067, 0.01], rel=0.05)
    assert "outside their bands: 1 of 3" in result.findings[-1]


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("n,shift,published\n4,0,0.004 (0.010)", {}),
        ("n,shift,Published,Published MCSE\n4,0,0.004,0.010", {}),
        ("n,shift,published\n4,0,0.004", {"source_replicates": 2500}),
        ("n,shift,published\n4,0,0.4% (1.0)", {}),
        ("n,shift,published\n4,0,0.4 (1.0)", {"percent": True}),
        ("n;shift;published\n4;0;0,004 (0,010)", {}),
        ("n,published\n4,0.004 (0.010)", {"where": {"shift": 0}}),
    ],
)
def test_a_figure_near_zero_is_reproduced_at_the_sources_precision(judge, text, entry):
    claim = judge(text, **entry).claims.iloc[0]
    assert claim["verdict"] == "reproduced"
    assert claim["std_error"] == pytest.approx(0.01 * 2**0.5, rel=0.05)


def test_a_bare_zero_has_the_digits_of_its_table(judge):
    verdicts = judge("n,shift,published\n4,0.5,0\n9,0.5,0.500\n").claims["verdict"]
    assert verdicts.tolist() == ["differs", "reproduced"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n,shift,publised\n4,0,0.1", "line 1: there is no column 'published'"),
        ("n,shfit,published\n4,0,0.1", "line 1: .* no column 'shfit'. Did you mean 'shift'"),
        ("n,shift,published\n4,0,0.1\n5,0,0.1", "line 3: the table 'summary' has no n '5'"),
        ("n,shift,published\n4,0,0.1\n9,0,O.1", "line 3: 'O.1' is no number"),
        ("n,shift,published\n4,0,0.1\n4,0,0.2", "line 3: this picks the same cell"),
        ("n,published\n4,0.1", "line 2: .* 2 rows with n = 4. Add 'shift'"),
    ],
)
def test_a_slip_in_the_file_is_an_error_with_its_line(judge, text, message):
    with pytest.raises(InputError, match=message):
        judge(text)


def test_a_mistyped_table_is_placed_in_the_config(judge):
    with pytest.raises(InputError, match=r"study.yaml, line \d+: .*no table 'sumary'"):
        judge("n,shift,published\n4,0,0.1", table="sumary")


def test_a_sweeps_column_is_its_mean_unless_named(project):
    project.write("table.csv", "n,shift,published\n4,0.5,0.50")
    entry = {key: value for key, value in TABLE.items() if key != "column"}
    assert project.run(claims=[entry], **KEYS).claims["verdict"].tolist() == ["reproduced"]


def test_an_sd_in_brackets_does_not_pass_a_wrong_mean(judge):
    text = "n,shift,published\n4,0.5,0.90 (0.50)\n9,0.5,0.50 (0.33)"
    claims = judge(text, source_replicates=2500).claims
    assert claims["verdict"].tolist() == ["differs", "reproduced"]
    assert claims["std_error"][0] == pytest.approx(0.01 * 2**0.5, rel=0.05)


def test_the_exact_sd_agrees_with_a_sweeps(judge):
    claims = judge("n,shift,published\n4,0,0.50000\n9,0,0.33333\n4,0.5,0.60", column="sd").claims
    assert claims["verdict"].tolist() == ["reproduced", "reproduced", "differs"]
    assert claims["std_error"][0] == pytest.approx(0.5 / (2 * 2500) ** 0.5, rel=0.05)


def test_a_rate_of_one_in_our_run_allows_for_the_sources_few_misses(project):
    project.write("always.py", "def power(rng, n):\n    return {'rejected': True}")
    project.write("table.csv", "n,published\n1,.998\n2,>.99\n3,.980")
    claims = [{**TABLE, "source_replicates": 1000}]
    result = project.run(function="always.py:power", grid={"n": [1, 2, 3]}, claims=claims)
    assert result.claims["verdict"].tolist() == ["reproduced", "reproduced", "close"]


def test_a_table_that_agrees_only_for_want_of_replicates_says_so(judge):
    text = "n,shift,published\n4,0.5,0.500\n9,0.5,0.500"
    assert "too wide" not in judge(text).findings[-1]
    assert "2 cells are too wide" in judge(text, keys={**KEYS, "replicates": 10}).findings[-1]


def test_per_cent_without_its_sign_is_pointed_out(judge):
    result = judge("n,shift,published\n4,0.5,50.1\n9,0.5,49.8")
    assert "add `percent: true`" in result.findings[-1]


def test_the_folder_keeps_the_verdicts_and_draws_the_gaps(judge, project):
    out = project.folder / "out"
    result = judge("n,shift,published\n4,0.5,0.50\n9,0.5,0.60\n", out=out)
    stored = simlab.load(out)
    assert stored.claims.equals(result.claims)
    drawn = stored.figure("published_gaps").axes[0].lines[0].get_ydata()
    assert drawn.tolist() == result.claims["gap"].tolist()[:1]
    assert "Table 1 does not agree" in (out / "report.html").read_text(encoding="utf-8")
