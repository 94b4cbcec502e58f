import datetime
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from simlab.errors import InputError
from simlab.tables import ReadOptions, read_cells, read_table

ROWS = [["Сорт", "产量", "x"], ["007", 1.234, 1e-20], ["NA", "2,5", 0.1 + 0.2], [12, "−3", 4]]
NOTES = [["Sown in May"], ["Ask the lab"]]


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.ods"])
def test_formats(save_workbook, name):
    path = save_workbook({"Notes": NOTES, "Данные": [["Trial"], [], *ROWS]}, name)
    renamed = path.rename(path.with_name("no extension"))
    for sheet in [None, "данные", "2"]:
        table = read_table(renamed, ReadOptions(sheet=sheet))
        assert (table.ids(), table.notes) == (["007", "NA", "12"], [])
        expected = [[1.234, 1e-20], [2.5, 0.3], [-3, 4]]
        np.testing.assert_allclose(table.matrix(table.variables()), expected, rtol=1e-15)
        assert (table.reading["sheet"], table.reading["header_row"]) == ("Данные", 3)


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.ods"])
def test_empty_sheets_are_passed_over(save_workbook, name):
    table = read_table(save_workbook({"Sheet1": [], "S": ROWS, "Sheet3": []}, name))
    assert (table.ids(), table.notes) == (["007", "NA", "12"], [])
    with pytest.raises(InputError, match="no rows of data"):
        read_table(save_workbook({"Sheet1": []}, name))


def test_text_saved_under_a_workbooks_name(tmp_path):
    (tmp_path / "export.xls").write_text("x\ty\n1\t2\n", encoding="utf-8")
    assert read_table(tmp_path / "export.xls").numbers("y") == [2]


def test_the_choice_of_sheet_is_not_silent(save_workbook):
    path = save_workbook({"2019": ROWS, "2020": ROWS})
    assert read_table(path).notes == [
        "trial.xlsx, sheet '2019' was read. To read '2020', give --sheet."
    ]
    with pytest.raises(InputError, match=r"no sheet '2021'. Did you mean"):
        read_table(path, ReadOptions(sheet="2021"))


def test_a_number_that_excel_made_a_date_is_named_by_its_cell(save_workbook):
    rows = [["id", "x"], ["a", 1.7], ["b", datetime.date(2024, 5, 1)], ["c", 2.9]]
    path = save_workbook({"S": [[], *([None, *row] for row in rows)]})
    with pytest.raises(InputError, match=r"sheet 'S', row 4 \(cell C4\), column 'x': '2024-05-01'"):
        read_table(path).variables()


def test_a_number_typed_as_text_is_not_guessed(save_workbook):
    path = save_workbook({"S": [["x", "y"], ["2.152", 1.234], ["987,5", 2.5]]})
    assert read_table(path).numbers("y")[0] == 1.234
    with pytest.raises(InputError, match=r"cell A2.*'2.152'.*--decimal"):
        read_table(path).numbers("x")
    table = read_table(path, ReadOptions(decimal="comma"))
    assert table.matrix(["x", "y"]).tolist() == [[2152, 1.234], [987.5, 2.5]]


def test_merged_names_and_hidden_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in [["old", "x"], [1, 2], [3, 4]]:
        book.active.append(row)
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet("S")
    for row in [["variety", "x", "y"], ["A", 1, 5], [None, 2, None], ["B", 3, 6]]:
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("C2:C3")
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx")
    assert table.groups("variety") == ["A", "A", "B"]
    # One measurement must not become two replicates that agree perfectly.
    np.testing.assert_equal(table.numbers("y", allow_missing=True), [5, np.nan, 6])


def test_merged_names_in_ods(tmp_path):
    sheets = {"Other": [[1, 2], [1, 3]], "S": [["A", 1], ["B", 1], ["B", 2], ["B", 3], ["C", 1]]}
    with pd.ExcelWriter(tmp_path / "a.ods", engine="odf") as book:
        for name, keys in sheets.items():
            index = pd.MultiIndex.from_tuples(keys, names=["variety", "rep"])
            pd.DataFrame({"x": 1.5}, index).to_excel(book, sheet_name=name, startrow=2, startcol=1)
    table = read_table(tmp_path / "a.ods", ReadOptions(sheet="S"))
    assert table.groups("variety") == list("ABBBC")


def test_a_header_of_two_merged_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["variety", "Yield", None, "height"], [None, "wet", "dry"], *[["A", 1, 2, 3]] * 3]:
        book.active.append(row)
    for cells in ["A1:A2", "B1:C1", "D1:D2"]:
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx")
    assert (table.columns, len(table)) == (["variety", "wet", "dry", "height"], 3)


def test_small_files_that_would_fill_the_memory_are_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        read_table(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "far.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    monkeypatch.setattr("simlab.tables.read.spreadsheets.MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to"):
        read_table(tmp_path / "far.xlsx")


def test_spss(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame(
        {"id": ["007", "NA", "水稻"], "site": [1, 2, 1], "mass": [0.1, -9, 3], "taste": [1, 2, 1]}
    )
    pyreadstat.write_sav(
        frame,
        str(tmp_path / "a.sav"),
        variable_value_labels={"site": {1: "North", 2: "South"}, "taste": {1: "bad", 2: "good"}},
        variable_measure={"site": "nominal", "taste": "ordinal"},
        missing_ranges={"mass": [-9]},
    )
    table = read_table(tmp_path / "a.sav")
    assert (table.ids(), table.text("site")) == (["007", "NA", "水稻"], ["North", "South", "North"])
    values = table.matrix(table.variables(), allow_missing=True)
    np.testing.assert_equal(values, [[0.1, 1], [np.nan, 2], [3, 1]])


@pytest.mark.reference
def test_three_files_as_their_owners_saved_them(reference_data):
    folder = reference_data / "spectra"
    clean = pd.read_csv(folder / "wheat_perten.csv")
    wheat = read_table(folder / "as_saved/Wheat_sensAIfood_Perten.csv", spectra=True)
    assert wheat.ids() == clean["id"].tolist()
    np.testing.assert_allclose(wheat.numbers("protein"), clean["protein"], rtol=1e-5)
    np.testing.assert_allclose(wheat.matrix(wheat.spectrum()[1]), clean.iloc[:, 3:], rtol=1e-12)

    path = folder / "as_saved/datspir_semicolon.csv"
    table, peer = read_table(path, spectra=True), pd.read_csv(path, sep=";", decimal=",")
    np.testing.assert_allclose(table.matrix(table.spectrum()[1]), peer.iloc[:, 1:], rtol=1e-12)

    path = folder / "as_saved/tecator_two_sheets.xlsx"
    table, sheets = (
        read_table(path, spectra=True),
        pd.read_excel(path, sheet_name=None, engine="openpyxl"),
    )
    np.testing.assert_array_equal(table.matrix(table.spectrum()[1]), sheets["X"])
    np.testing.assert_array_equal(table.numbers("fat"), sheets["Y"]["fat"])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([0.125, "25%", 0.375], [0.125, 0.25, 0.375]),
        ([12.5, "25%", 37.5], [12.5, 25, 37.5]),
        ([0.5, "0.6%", 0.8], [0.5, 0.6, 0.8]),
        (["12.5%", "25%", "37.5%"], [12.5, 25, 37.5]),
    ],
)
def test_a_column_with_per_cent_cells_has_one_scale(save_workbook, cells, values):
    path = save_workbook({"S": [["id", "x"], *zip("abc", cells, strict=True)]})
    assert read_table(path).numbers("x").tolist() == values


@pytest.mark.parametrize(
    ("cells", "formatted", "code", "values"),
    [
        ([0.11, "0.5%", 0.8], "24", "0.0%", [0.11, 0.005, 0.8]),
        ([0.125, "1%", 0.375], "234", "0%", [0.125, 0.01, 0.375]),
        ([21.5, 0.25, 36.5], "3", "0%", [21.5, 25, 36.5]),
        ([0.2, 0.25, 0.3], "3", "0%", [0.2, 0.25, 0.3]),
        ([0.2, 0.25, 0.3], "234", "0%", [0.2, 0.25, 0.3]),
        ([21.5, 25, 36.5], "3", '0"%"', [21.5, 25, 36.5]),
        ([21.5, 25, 36.5], "3", r"0\%", [21.5, 25, 36.5]),
    ],
)
def test_a_cell_s_format_shows_its_scale(save_workbook, cells, formatted, code, values):
    path = save_workbook({"S": [["id", "x"], *zip("abc", cells, strict=True)]})
    book = openpyxl.load_workbook(path)
    for line in formatted:
        book["S"][f"B{line}"].number_format = code
    book.save(path)
    table = read_table(path)
    assert table.numbers("x").tolist() == values
    assert bool(table.notes) == (values != cells)


def test_per_cent_that_fits_neither_scale_is_not_guessed(save_workbook):
    path = save_workbook({"S": [["id", "x"], ["a", 0.125], ["b", "1%"], ["c", 0.375]]})
    with pytest.raises(InputError, match=r"cell B3.*fractions or per cent"):
        read_table(path).numbers("x")


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_a_formula_that_was_never_calculated_is_refused(tmp_path, engine):
    frame = pd.DataFrame({"x": [1.5, 2.5], "y": [6, "=A3*4"]})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine=engine)
    with pytest.raises(InputError, match=r"never calculated: B3. Open the file"):
        read_table(tmp_path / "a.xlsx")


def test_hidden_rows_are_read_and_named(save_workbook):
    book = openpyxl.load_workbook(path := save_workbook({"Notes": NOTES, "S": ROWS}))
    book["S"].row_dimensions[3].hidden = True
    book.save(path)
    table = read_table(path)
    assert len(table) == 3
    assert "hidden rows, which were read like the others: 3." in table.notes[0]
    assert read_table(path, ReadOptions(skip_lines=[3])).notes == []


def test_cells_come_as_typed_or_as_shown(tmp_path, save_workbook):
    typed = ["0.049 (0.003)", "96.0%", ".303", "0.50", "NA"]
    lines = ["# From Table 8", "n,published", *(f"20,{cell}" for cell in typed), "", "Total,"]
    (tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
    cells = read_cells(tmp_path / "a.csv")
    assert cells["published"].to_dict() == dict(zip([3, 4, 5, 6, 7, 9], [*typed, ""], strict=True))

    book = openpyxl.load_workbook(path := save_workbook({"S": [list("abc"), [0.96, 0.5, 0.25]]}))
    book["S"]["A2"].number_format, book["S"]["B2"].number_format = "0.0%", "0.00"
    book.save(path)
    assert read_cells(path).loc[2].tolist() == ["96.0%", "0.50", "0.25"]
