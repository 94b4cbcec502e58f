import numpy as np
import pytest

from simlab.errors import InputError


def test_names_are_found_loosely(read):
    table = read(" Plant  Height ,Ｆａｔ,Белок,1.5,15\n1,2,3,4,5\n")
    found = [table.find(name) for name in ["plant_height", "fat", "БЕЛОК", "15"]]
    assert found == ["Plant Height", "Ｆａｔ", "Белок", "15"]
    with pytest.raises(InputError, match="Did you mean 'Plant Height'"):
        table.find("plant hieght")


def test_a_name_that_fits_two_columns_is_refused(read):
    table = read("d,D,x,x,Ab,AB\n1,2,3,4,5,6\n")
    assert table.matrix(["D", "d"]).tolist() == [[2, 1]]
    for name in ["x", "ab"]:
        with pytest.raises(InputError, match="more than one column"):
            table.find(name)


def test_identifiers_stay_as_typed(read):
    ids = ["007", "NA", "1e5", "1.10", "=1+1", "<b>", "Blé", "-"]
    typed = [*ids[:-2], "Ble\u0301\u200b ", "'-"]
    assert read("id,x\n" + "".join(f"{name},1\n" for name in typed)).ids() == ids


@pytest.mark.parametrize(
    ("text", "chosen", "variables"),
    [
        ("site,Sample ID,x\na,1,5\nb,2,6\n", "Sample ID", ["x"]),
        ("site,tray,x\na,p,5\na,q,6\n", "tray", ["x"]),
        ("No.,Variety,Rep,x\n1,a,1,5\n2,b,1,6\n", "Variety", ["x"]),
        ("序号,重复,产量\n1,1,5\n2,2,6\n", "序号", ["产量"]),
        ("№ п/п,Повторность,масса\n1,1,5\n2,2,6\n", "№ п/п", ["масса"]),
        ("tag,x\n007,5\n012,6\n", "tag", ["x"]),
        ("variety,x\n9311,5\n9522,6\nKoshi,7\n", "variety", ["x"]),
        ("NO,acid,grain number\n0.5,1,20\n0.7,2,30\n", None, ["NO", "acid", "grain number"]),
        ("x,empty,date,ok\n1,,2020-01-02,TRUE\n2,,2020-01-02,TRUE\n", None, ["x"]),
    ],
)
def test_codes_are_told_from_measurements(read, text, chosen, variables):
    table = read(text)
    assert (table.id_column(), table.variables()) == (chosen, variables)


def test_a_column_without_values_is_not_left_out_in_silence(read):
    table = read("x,ratio\n1,#DIV/0!\n2,#DIV/0!\n")
    table.matrix(table.variables())
    assert table.usage == "trial.csv: used 2 rows and 1 column: x. Left out: ratio (empty)."


def test_sodium_is_a_name(read):
    assert read("soil,Na\nclay,1\nsand,2\n").variables() == ["Na"]
    assert read(spectra(["Na", "950", "952"])).spectrum()[1] == ["950", "952"]


def test_rows_without_a_name_are_numbered(read):
    assert read("x,y\n1,2\n3,4\n").ids() == ["1", "2"]
    assert read("id,y\na,2\n,4\n").ids() == ["a", "row 2"]


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", "2.5", "approx 3", "4.5"],
        ["1", "lost"],
        ["ND", "ND", "ND", "ND", "0.4"],
        ["<0.1", "<0.2", "<0.3", "5"],
        ["12 kg", "13 kg", "14 kg"],
        ["3.1a", "2.5ab", "1.9b"],
        ["4.1±0.2", "3.9±0.1"],
        ["1.5", "2.5", "dead", "lodged", "eaten", "flooded"],
        ["1", "2", "inf"],
        ["2024-05-01", "1.7", "2.9"],
    ],
)
def test_stray_words_never_turn_numbers_into_labels(read, cells):
    text = "x,mass\n" + "".join(f"{row}.5,{cell}\n" for row, cell in enumerate(cells))
    table = read(text)
    assert table.id_column() is None
    with pytest.raises(InputError, match=r"line \d, column 'mass'.*--text-columns 'mass'"):
        table.variables()
    assert read(text, text_columns=["Mass"]).variables() == ["x"]


def test_a_missing_value_is_refused_unless_allowed(read):
    table = read("x,y\n1,2\n3,NA\n")
    np.testing.assert_equal(table.numbers("y", allow_missing=True), [2, np.nan])
    with pytest.raises(InputError, match="line 3, column 'y': the value is missing"):
        table.matrix(["x", "y"])


def test_a_caller_cannot_change_the_table(read):
    table = read("id,y\na,2\nb,3\n")
    table.numbers("y")[0], table.text("id")[0] = 9, "z"
    assert (table.numbers("y")[0], table.ids()[0]) == (2, "a")


def test_groups(read):
    table = read("g,x\nKoshi,1\nkoshi,2\n")
    assert table.groups("g") == ["Koshi", "koshi"]
    assert "line 3, column 'g': 'koshi' was taken for another group" in table.notes[0]
    signed = read("g,x\n-1,1\n1,2\n")
    assert (signed.groups("g"), signed.notes) == (["-1", "1"], [])
    with pytest.raises(InputError, match="line 3, column 'g' is empty"):
        read("g,x\nKoshi,1\n,2\n").groups("g")


def spectra(header):
    row = ";".join(["0.5"] * len(header))
    return "id;fat;rep1;" + ";".join(header) + f"\na;1;2;{row}\nb;3;4;{row}\n"


@pytest.mark.parametrize(
    "style",
    [
        "{}",
        "{} nm",
        "{}nm",
        "X{}",
        "x_{}",
        "nir.{}",
        "{} (nm)",
        "{} cm-1",
        "{} нм",
        "X{}.nm",
        "A{}",
    ],
)
@pytest.mark.parametrize("mark", ".,")
def test_wavelength_headers(read, style, mark):
    axis = np.arange(1000, 950, -2.5)
    header = [style.format(f"{wavelength:g}".replace(".", mark)) for wavelength in axis]
    found, names = read(spectra(header), spectra=True).spectrum(exclude=["fat"])
    assert (found.tolist(), names) == (axis.tolist(), header)


@pytest.mark.parametrize(
    ("header", "axis"),
    [
        (["995", "1 000", "1 002,5"], [995, 1000, 1002.5]),
        (["995", "1,000", "1,002.5"], [995, 1000, 1002.5]),
        (["995", "1.000", "1.005"], [995, 1000, 1005]),
        (["0,995", "1,000", "1,005"], [0.995, 1, 1.005]),
        (["1.095", "1.1", "1.105"], [1.095, 1.1, 1.105]),
        (["4000.125", "999.875", "9.5e2"], [4000.125, 999.875, 950]),
    ],
)
def test_thousands_in_wavelength_headers(read, header, axis):
    assert read(spectra(header)).spectrum()[0].tolist() == axis


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (["950", "952", "9S4", "956", "958"], "column 6 looks like part of the spectrum"),
        (["950", "95Z", "954", "956", "958"], "column 5 looks like part of the spectrum"),
        (["", "952", "954", "956", "958"], "column 4 looks like part of the spectrum"),
        (["#REF!", "952", "954", "956", "958"], "column 4 looks like part of the spectrum"),
        (["95O", "952", "954", "956", "958"], "column 4 looks like part of the spectrum"),
        (["about 950", "952", "954", "956"], "column 4 looks like part of the spectrum"),
        (["950", "952", "954", "956 (ref)"], "column 7 looks like part of the spectrum"),
        (["950", "952", "a", "b", "958", "960"], "column 6 looks like part of the spectrum"),
        (["2020", *map(str, range(950, 960))], "'2020' of column 4 is a number far from"),
        (["950", "952", "952", "956", "958"], "column 5 and column 6 are both at 952"),
        (["a", "b"], "has no spectrum"),
    ],
)
def test_a_faulty_axis_is_refused(read, header, message):
    with pytest.raises(InputError, match=message):
        read(spectra(header)).spectrum()


@pytest.mark.parametrize(
    ("corner", "samples"),
    [("nm", "1,2,3"), ("", "S1,S2,S3"), ("id", "1,2,3"), ("波长", "007,NA,x")],
)
@pytest.mark.parametrize("above", ["", "Scans of May\n"])
def test_spectra_in_columns(read, corner, samples, above):
    rows = "".join(f"{950 + row},0.{row}1,0.{row}2,0.{row}3\n" for row in range(10))
    text = f"{above}{corner},{samples}\nfat,5,6,7\n{rows}"
    table = read(text, spectra=True)
    axis, names = table.spectrum()
    assert (table.ids(), table.numbers("fat").tolist()) == (samples.split(","), [5, 6, 7])
    assert (axis[-1], table.matrix(names)[1, -1]) == (959, 0.92)
    assert len(read(text)) == 11
    line = 12 + bool(above)
    with pytest.raises(InputError, match=f"line {line}, cell 3, variable '959': 'oops'"):
        read(text.replace("0.92", "oops"), samples_in="columns").matrix(names)


def test_numbered_samples_in_rows_are_not_turned(read):
    header = ",".join(str(900 + j) for j in range(10))
    rows = "".join(f"{101 + row},5" + ",0.5" * 10 + "\n" for row in range(12))
    assert len(read(f"id,fat,{header}\n{rows}", spectra=True)) == 12


@pytest.mark.parametrize("name", ["C18", "B12", "protein 2020"])
def test_a_response_with_digits_is_no_wavelength(read, name):
    assert read(f"id,{name},950,952\na,1,2,3\nb,4,5,6\n").spectrum()[1] == ["950", "952"]


def test_a_second_spectrum_is_not_left_out_in_silence(read):
    header = [f"nir{950 + j}" for j in range(9)] + [f"vis{400 + j}" for j in range(8)]
    table = read(",".join(header) + "\n" + ",".join(["0.5"] * 17))
    assert len(table.spectrum()[1]) == 9
    assert "8 columns from 'vis400' on" in table.notes[0]


@pytest.mark.parametrize(
    "cells", ["12a 14b 15ab", "12-14 14-15 15-17", "05 14 15", "1 1 bad lost dead", "<25 >35 " * 3]
)
def test_labels_that_may_be_measurements_are_not_left_out_in_silence(read, cells):
    table = read("id,x,y\n" + "".join(f"s{i},{cell},1.5\n" for i, cell in enumerate(cells.split())))
    table.ids(), table.matrix(table.variables())
    assert "named by id, and 1 column: y. Left out: x (" in table.usage


@pytest.mark.parametrize("cells", ["12cm 14cm 15cm", "12天 14天 15"])
def test_units_typed_into_the_cells_are_refused(read, cells):
    with pytest.raises(InputError, match="line 2, column 'x'"):
        read("x,y\n" + "".join(f"{cell},1.5\n" for cell in cells.split())).variables()


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("delimiter", ";\t")
def test_what_may_be_thousands_beside_hundreds_is_not_guessed(read, mark, delimiter):
    text = f"id|x\na|1{mark}234\nb|987\nc|2{mark}500\n".replace("|", delimiter)
    with pytest.raises(InputError, match="--decimal"):
        read(text).variables()
    other = "comma" if mark == "." else "point"
    assert read(text, decimal=other).numbers("x").tolist() == [1234, 987, 2500]


def test_years_name_the_rows_where_nothing_else_does(read):
    assert read("year,area\n1954,2.5\n1991,3.5\n").ids() == ["1954", "1991"]
    assert read("year,area\n1954,2.5\n1954,3.5\n").ids() == ["1", "2"]


def test_a_list_with_commas_is_told_to_repeat_the_option(read):
    with pytest.raises(InputError, match="Repeat the option"):
        read("fat,salt\n1.5,2\n2.5,3\n").find("fat, Salt")
