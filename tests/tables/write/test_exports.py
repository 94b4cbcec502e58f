import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from simlab.tables import rounded, write_latex, write_workbook
from simlab.tables.write.latex import MATH, MAX_LATEX_ROWS

MOST_CELLS = 80_000

NAMES = ["=1+1", "{=A1}", "007", "<b>", "<r>&</r>", "https://example.org", r"\input{x} 5% $_#&~^"]
NAMES += ["[1]", "*a", "(b)", "a--b", '"é"|`', "two\nlines"]
FRAME = pd.DataFrame({"=name": NAMES, "estimate": -1.23456, "std_error": 0.0234, "p": 1.23456e-9})


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    write_workbook(
        {"fit": FRAME}, {"fit": "=Estimates"}, tmp_path / "a.xlsx", most_cells=MOST_CELLS
    )
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert [(c.value, c.data_type, c.hyperlink) for c in book["fit"]["A"]] == [
        (name, "s", None) for name in ["=name", *NAMES]
    ]
    assert [(cell.value, cell.number_format) for cell in book["fit"][2][1:]] == [
        (-1.235, "0.000"),
        (0.023, "0.000"),
        (1.235e-9, "0.000E+00"),
    ]
    assert (book["Contents"]["D2"].value, book["Contents"]["D2"].data_type) == ("=Estimates", "s")


def test_a_workbook_carries_no_time(tmp_path):
    for name in "ab":
        write_workbook({"fit": FRAME}, {}, tmp_path / f"{name}.xlsx", most_cells=MOST_CELLS)
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").properties.created.year == 2000


def test_a_long_table_is_in_the_workbook_cell_for_cell(tmp_path):
    rng = np.random.default_rng(0)
    names = rng.choice(["a\rb", "_x0041_", "\x01", " 水稻 ", "a&b"], 20_000)
    frame = pd.DataFrame({"name": names, "n": range(20_000), "mean": rng.normal(size=20_000)})
    frame["mcse"] = 10 ** rng.uniform(-7, 2, 20_000)
    write_workbook(
        {"a&b": frame, "none": pd.DataFrame()}, {}, tmp_path / "a.xlsx", most_cells=MOST_CELLS
    )
    with CalamineWorkbook.from_path(tmp_path / "a.xlsx") as book:
        _, *stored = book.get_sheet_by_name("a&b", load_merged_cells=False).to_python()
    assert stored == [[name, *map(float, numbers)] for name, *numbers in rounded(frame)]


def test_a_workbook_keeps_within_excels_limits(tmp_path):
    odd = pd.DataFrame({"x": [np.inf, np.nan], "long": ["a" * 40_000, ""]})
    stems = ["run/a:b", "x" * 40, "X" * 41, "contents"]
    large = pd.DataFrame({"x": np.zeros(MOST_CELLS + 1)})
    write_workbook(
        dict.fromkeys(stems, odd) | {"draws": large}, {}, tmp_path / "a.xlsx", most_cells=MOST_CELLS
    )
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["run a b", "x" * 31, "X" * 29 + " 2", "contents 2", "Contents"]
    assert [book.active[cell].value for cell in ["A2", "A3"]] == ["inf", None]
    assert book["Contents"]["E6"].value.startswith("Too large for this workbook: open draws.csv")


def test_latex_is_booktabs_with_text_escaped(tmp_path):
    assert write_latex(FRAME, "λ at 5%", tmp_path / "a.tex")
    text = (tmp_path / "a.tex").read_text(encoding="utf-8")
    assert r"\caption{$\lambda$ at 5\%}" in text
    assert r"\textless{}b\textgreater{} & $-1.235$ & 0.023 & $1.235 \times 10^{-9}$ \\" in text
    assert r"\textbackslash{}input\{x\} 5\% \$\_\#\&" in text
    assert [text.count(rule) for rule in [r"\toprule", r"\midrule", r"\bottomrule"]] == [1, 1, 1]


def test_a_wide_latex_table_is_split_with_every_column_kept(tmp_path):
    names = [f"a long name {letter}" for letter in "abcdefghijkl"]
    write_latex(pd.DataFrame([["S1", *range(12)]], columns=["id", *names]), "", tmp_path / "a.tex")
    text = (tmp_path / "a.tex").read_text(encoding="utf-8")
    assert [text.count(name) for name in names] == [1] * 12
    assert text.count("S1 & ") == text.count(r"\begin{tabular}") == 3


def test_latex_says_what_it_needs_and_skips_what_cannot_be_printed(tmp_path):
    write_latex(pd.DataFrame({"品种": ["水稻"]}), "", tmp_path / "a.tex")
    assert "XeLaTeX" in (tmp_path / "a.tex").read_text(encoding="utf-8").splitlines()[0]
    assert not write_latex(pd.DataFrame({"x": range(MAX_LATEX_ROWS + 1)}), "", tmp_path / "b.tex")
    assert not (tmp_path / "b.tex").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    symbols = pd.DataFrame({"R² of λ₁": list(MATH), "x": -np.inf, "note": "word " * 20})
    symbols["p_value"] = 0.0
    write_latex(FRAME, " ".join(NAMES), tmp_path / "short.tex")
    write_latex(symbols, "Ω", tmp_path / "long.tex")
    wide = pd.DataFrame(np.ones((3, 14)) / 3).add_prefix("a long name ")
    write_latex(wide, "Wide", tmp_path / "wide.tex")
    write_latex(pd.concat([wide] * 20), "Wide and long", tmp_path / "both.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}"
        r"\begin{document}\input{short}\input{long}\input{wide}\input{both}\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-1500:]
    log = (tmp_path / "paper.log").read_bytes()
    assert b"Missing character" not in log
    assert rb"Overfull \hbox" not in log
