import csv
import io

import numpy as np
import pandas as pd
import pytest

from simlab.errors import InputError
from simlab.tables import ReadOptions, read_table

NAMES = {
    "gbk": ["品种", "产量", "扬麦", "郑单"],
    "cp1251": ["id", "yield", "Репа", "Омская"],
    "cp1252": ["variété", "poids", "Blé", "Épeautre"],
}


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("rows", [4, 400])
@pytest.mark.parametrize("legacy", NAMES)
@pytest.mark.parametrize("encoding", ["legacy", "utf-8", "utf-8-sig", "utf-16"])
def test_encodings(read, encoding, legacy, rows, delimiter):
    key, trait, *names = NAMES[legacy]
    ids = [f"{names[row % 2]}{row}" for row in range(rows)]
    lines = [f"{key},{trait},x", *(f"{name},{row}.25,0.5" for row, name in enumerate(ids))]
    text = "\r\n".join(lines).replace(",", delimiter)
    table = read(text, saved_as=legacy if encoding == "legacy" else encoding)
    assert (table.columns, table.ids()) == ([key, trait, "x"], ids)
    assert any("--encoding" in note for note in table.notes) == (encoding == "legacy")


def test_valid_utf8_is_never_taken_for_gbk(read):
    for header in ["id,t °C,µm", "№,Белок %,Влага", "id,y,x"]:
        for name in ["Blé", "Репа", "São Paulo", "S"]:
            text = header + "".join(f"\n{name}{row},{row}.5,2.5" for row in range(40))
            assert read(text).reading["encoding"] == "utf-8"


def test_the_encoding_can_be_overruled(read):
    assert read("id,x\nΑλφα,1\n", saved_as="cp1253", encoding="cp1253").ids() == ["Αλφα"]
    with pytest.raises(InputError, match=r"line 3: this is not utf-8 text.*--encoding"):
        read("id,x\na,1\nРепа,2\n", saved_as="cp1251", encoding="utf-8")
    with pytest.raises(InputError, match="look wrong as cp1251, give --encoding"):
        read("id,水分\na,1\n", saved_as="gbk", encoding="cp1251").find("水分")
    with pytest.raises(InputError, match="utf-16-le for UTF-16 without"):
        read("id,x\na,1\n", saved_as="utf-16-le")
    with pytest.raises(ValueError, match="no encoding"):
        ReadOptions(encoding="base64")


@pytest.mark.parametrize("seed", range(150))
def test_any_dialect_gives_back_the_table_that_was_saved(read, seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.integers(2, 30), rng.integers(1, 8)
    delimiter, mark = rng.choice(list(",;\t|")), rng.choice([".", ","])
    values = (rng.normal(size=(rows, width)) * 10 ** rng.integers(0, 4)).round(2)
    labels = ["Plot 1 2 3", "A:50;B:50", "Smith, J.", '5" pot', "two\nlines", "007", "NA", "x|y"]
    ids = [f"{rng.choice(labels)}{'' if seed % 2 else ' '}{row}" for row in range(rows)]
    header = ["id", *(f"trait {j}, cm" if seed % 3 else f"t{j}" for j in range(width))]
    file = io.StringIO()
    ending = rng.choice(["\n", "\r\n"])
    quoting = csv.QUOTE_ALL if seed % 5 == 0 else csv.QUOTE_MINIMAL
    writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerows([["Trial of 2020, second site"], []] * (seed % 4 == 0) + [header])
    for name, row in zip(ids, values.tolist(), strict=True):
        writer.writerow([name, *(repr(value).replace(".", mark) for value in row)])
    table = read(file.getvalue())
    assert (table.columns, table.ids()) == (header, ids)
    assert (table.matrix(table.variables()) == values).all()


@pytest.mark.parametrize(
    "text",
    [
        "x y\n1.5 2\n3 4.5\n",
        "   x     y\n 1.5   2\n   3\t4.5  \n",
        "x y\n1,5 2\n3,0 4,5\n",
        "x，y\n1.5，2\n3，4.5\n",
        "x, y\n1.5, 2\n3, 4.5\n",
        "x,y\r1.5,2\r3,4.5",
        "id,x,y\n\x1b[1ma\x1b[0m,1.5,2\nb,3,4.5\n\0\0",
        "sep=;\nx;y\n1,5;2\n3;4,5\n",
        "# x y\n1.5e0 2.0e0\n3.0e0 4.5e0\n",
        '"x" "y"\n"1" 1.5 2\n"2" 3 4.5\n',
        '"x","y"\n"1",1.5,2\n"2",3,4.5\n',
        ",x,y\n0,1.5,2\n1,3,4.5\n",
        "```csv\nx,y\n1.5,2\n3,4.5\n```\n",
        "| x | y |\n|---|---|\n| 1.5 | 2 |\n| 3 | 4.5 |\n",
        "x,y\n1.5,2\n3,4.5" + "0" * 100 + "\n\x1a",
    ],
)
def test_as_programs_and_people_write_text(read, text):
    table = read(text)
    assert table.variables() == ["x", "y"]
    assert table.matrix(["x", "y"]).tolist() == [[1.5, 2], [3, 4.5]]


def test_a_table_of_intervals_holds_no_plain_number(read):
    table = read("grade;oxygen;ammonia\nI;≥7,5;≤0,15\nII;6–7,5;0,15–0,5\nIII;<6;>0,5\n")
    assert (table.columns, table.text("oxygen")[1]) == (["grade", "oxygen", "ammonia"], "6–7,5")
    assert table.reading["decimal"] == "comma"


def test_a_single_column_with_decimal_commas(read):
    assert read("height\n1,5\n2,25\nNA\n").numbers("height", True)[:2].tolist() == [1.5, 2.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x\na,1,5\nb,2,5\n", "line 2 has 3 cells, but the table has 2 columns"),
        ("id,x,y\na,1,2\nb,3\nc,4,5\n", "line 3 has 2 cells.*--skip-lines 3"),
        ('id,x,y\na,1,2\n"b,3,4\nc,4,5\nd,6,7\n', "line 3: a quotation mark"),
        ('id,x,y\na,1,2\n"b,3,4\nc,4,5\nd",6,7\n', "line 3: a quotation mark"),
        ('id,site,x\na,N,2\n"b,S,4\nc,N,5\nd",S,7\n', "line 3: a quotation mark"),
        ('id,site,x\na,N,2\nb,",4\nc,",5\nd,S,7\n', "line 3: a quotation mark"),  # Ditto marks.
        ('id,site,x\nb,",4\nc,",5\nd,S,7\n', "line 2: a quotation mark"),
        ('id,site,x,y\na,N,2,3\nb,",NA,\nc,",5,6\n', "line 3: a quotation mark"),
        ('x,y,note\n1,2,a\n3,4,"b\n5,6,c\n', "line 3: a quotation mark"),
        ('id,x\n"two\nlines",1\n\nb,oops\nc,2\n', "line 5, column 'x': 'oops'"),
        ("", "no rows of data"),
        ("id,x\n", "no rows of data"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).variables()


@pytest.mark.parametrize(
    "remark",
    ["lodged\n\n", "wet\nhail cost 4,800,000, or more, in all, by May\nresown", "\n", "a\n5"],
)
@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("row", range(3))
def test_a_remark_may_have_several_lines(read, remark, place, row):
    frame = pd.DataFrame({"id": ["a", "b", "c"], "site": "N", "x": [1.5, 2.5, 3.5]})
    frame.insert(place, "remark", np.where(frame.index == row, remark, "dry"))
    table = read(frame.to_csv(index=False))
    assert (table.ids(), table.numbers("x").tolist()) == (["a", "b", "c"], [1.5, 2.5, 3.5])
    assert table.text("remark")[row] == remark.strip()


def test_a_row_may_end_before_a_column_of_remarks(read):
    assert read("x,y,note\n1,2\n3,4,lodged\n").text("note") == ["", "lodged"]


def test_files_that_are_no_tables(tmp_path):
    (tmp_path / "photo.csv").write_bytes(np.random.default_rng(0).bytes(3000))
    (tmp_path / "cut.xlsx").write_bytes(b"PK\3\4 and no more")
    for name, cause in [
        ("photo.csv", "nor text"),
        ("cut.xlsx", "cannot be read as a workbook"),
        ("absent.csv", "does not exist"),
        ("", "is a folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_table(tmp_path / name)


def test_input_past_the_limits_is_refused(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="100,000,000 cells"):
        read("x,y\n" + "1,2\n" * 2000 + "1," * 100_000)
    monkeypatch.setattr("simlab.tables.read.reader.MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="the limit is"):
        read("x,y\n1,2\n3,4\n")


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(("cp1252", name) for name in ["Temp (°C)", "Cd µg/kg", "mean ± sd", "Höhe", "densité"]),
        *(("cp1251", name) for name in ["Сорт", "Влага", "t °C воды"]),
        *(("gbk", name) for name in ["水分", "温度℃", "產量"]),
    ],
)
@pytest.mark.parametrize("rows", [4, 400])
def test_one_word_among_many_numbers_shows_the_encoding(read, encoding, name, rows):
    numbers = np.random.default_rng(0).normal(size=(rows, 2)).round(3)
    lines = [f"sample,{name},yield", *(f"S{i},{a},{b}" for i, (a, b) in enumerate(numbers))]
    assert read("\r\n".join(lines), saved_as=encoding).columns == ["sample", name, "yield"]
