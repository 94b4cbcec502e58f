import re

import numpy as np
import pytest

from simlab.errors import InputError

HEADER = "variety,height,mass\n"
ROWS = "A,1.5,20\nB,2.5,30\nC,5,70\n"
VALUES = [[1.5, 20], [2.5, 30], [5, 70]]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Trial 7\n\n" + HEADER + ROWS, ""),
        ("Trial 7,,\n,,\n" + HEADER + ROWS + ",,\n,,\n", ""),
        ("Exported:,2024-01-02\nRows:,3\n" + HEADER + ROWS, ""),
        ("Operator,Li\nRows,3\nSite,North\n\n" + HEADER + ROWS, ""),
        ("Rows,3\nOperator,Li\n" + HEADER + ROWS, ""),
        ("Wheat, north field, irrigated\n\n" + HEADER + ROWS, ""),
        (",Traits,Traits\n" + HEADER + ROWS, ""),
        ("# made by a script, version 2\n" + HEADER + ROWS, ""),
        ("".join(f",{line},,\n" for line in (HEADER + ROWS).split()), ""),
        (HEADER + "\n  \n" + ROWS.replace("\n", "\n\n"), ""),
        (HEADER + ROWS + "\f\n\u200b\n", ""),
        (HEADER + ",-,-\n" + ROWS, "line 2 holds units"),
        (HEADER + ",cm,g/m²\n" + ROWS, "line 2 holds units"),
        (HEADER + "name,(cm),[g]\n" + ROWS, "line 2 holds units"),
        (HEADER + ROWS + "Total,9,120\n", "line 5 was taken for a statistic"),
        (HEADER + ROWS + "Итого:,,120\n", "line 5 was taken for a statistic"),
        (HEADER + ROWS + "Mean,3,40\nSD,1.8,26\n", "line 5 was taken for a statistic.*1 more"),
        (
            HEADER + ROWS + "Mean,3,40\nLSD 0.05,1,2\nCV (%),6,7\n",
            "line 5 was taken for a statistic.*2 more",
        ),
        (HEADER + ROWS + "Среднее,3,40\nНСР05,1,2\n", "line 5 was taken for a statistic.*1 more"),
        (HEADER + ROWS + "S.D.,1.8,26.5\n", "line 5 was taken for a statistic"),
        (HEADER + ROWS + "\n,3,40\n", "line 6 was taken for a statistic"),
        (HEADER + ROWS.replace("C", "Mean,2,25\nC"), "line 4 was taken for a statistic"),
        (HEADER + "品种,株高,重量\n" + ROWS, "line 2 holds units or further names"),
        ("variety,height,mass,,\nA,1.5,20,,\nB,2.5,30,,7\nC,5,70,,\n", "column 5 has no name"),
        ("Wheat, north field, irrigated\n" + HEADER + ROWS, ""),
        ("Table 1. Height, mass, by variety, 2020 trial\n" + HEADER + ROWS, ""),
        (HEADER + ROWS + "\nSource: the 2020 trial,,\n", "line 6 is a note"),
        (HEADER + ROWS.replace("B", HEADER + "B"), "line 3 repeats the header"),
        (HEADER + ROWS.replace("B", "# second day\nB"), "line 3 is a comment"),
    ],
)
def test_the_table_is_found_among_other_rows(read, text, note):
    table = read(text)
    assert (table.columns, table.ids()) == (["variety", "height", "mass"], ["A", "B", "C"])
    assert table.matrix(table.variables()).tolist() == VALUES
    assert re.search(note, " ".join(table.notes))
    assert len(table.notes) == bool(note)


@pytest.mark.parametrize("row", ["Mean,4,21", "Max,4,50", "D,,", "#4,1,2", "SD,4,50", "N,3,40"])
def test_a_sample_is_not_taken_for_a_note_or_a_total(read, row):
    assert read(HEADER + ROWS + row).ids()[-1] == row.split(",")[0]


@pytest.mark.parametrize(
    "first", ["Z,dead,dead", "Z,low,high", "Z,low,3", "Z,<5%,<1%", "Z,(1),(3)"]
)
def test_a_first_row_of_words_is_not_taken_for_the_header(read, first):
    with pytest.raises(InputError, match="line 2, column 'height'"):
        read(f"{HEADER}{first}\n{ROWS}").variables()


def test_a_gap_does_not_make_a_sample_the_header(read):
    with pytest.raises(InputError, match=r"line 3, column 'height'.*--header-row 3"):
        read(f"{HEADER}\nZ,n.d.,lost\n{ROWS}").variables()


def test_a_first_row_with_gaps_is_kept(read):
    assert len(read(f"{HEADER}Z,/,/\n{ROWS}")) == 4
    assert len(read("id,a,b,c,d\nZ,,,,\nY,NA,-,NA,NA\n" + "A,1,2,3,4\n" * 5)) == 7


@pytest.mark.parametrize("text", [ROWS, "1,12,16\n2,16,18\n3,20,21\n", "0.5,3\n0.7,4\n0.9,1\n"])
def test_a_table_without_a_header_does_not_lose_its_first_row(read, text):
    with pytest.raises(InputError, match=r"line 1 holds numbers.*--header-row 0"):
        read(text).variables()
    table = read(text, header_row=0)
    assert (len(table), table.columns[:2]) == (3, ["V1", "V2"])


@pytest.mark.parametrize("header", ["variety,2019,2021", ",10,20", "site,2018,2019,2020"])
def test_a_header_of_years_or_doses(read, header):
    row = "A" + ",1.5" * header.count(",")
    assert read(f"{header}\n{row}\n{row}\n").variables() == header.split(",")[1:]


def test_lines_can_be_named(read):
    table = read("a,b,c\n" + HEADER + "x,y,z\n" + ROWS, header_row=2, skip_lines=[3])
    assert table.matrix(["height", "mass"]).tolist() == VALUES
    assert table.reading["header_row"] == 2
    with pytest.raises(InputError, match="nothing on line 9"):
        read(HEADER + ROWS, header_row=9)


def triangles(size):
    names = [f"c{i}" for i in range(size)]
    full = [[str(abs(i * i - j * j)) for j in range(size)] for i in range(size)]
    for lower in (True, False):
        for diagonal in (0, 1):
            rows = [
                row[: i + diagonal]
                if lower
                else [""] * (i + 1 - diagonal) + row[i + 1 - diagonal :]
                for i, row in enumerate(full)
            ]
            labelled = [[name, *row] for name, row in zip(names, rows, strict=True)]
            yield [row for row in rows if any(row)]
            yield labelled
            yield [["", *names], *labelled]
            yield [names, *labelled]


@pytest.mark.parametrize("size", [4, 9, 230])
@pytest.mark.parametrize("title", ["", "Road distances\n\n"])
def test_a_triangle_keeps_every_row(read, size, title):
    for rows in triangles(size):
        table = read(title + "".join(",".join(row) + "\n" for row in rows))
        grid = table.grid
        assert list(map(grid.row, range(len(grid)))) == rows
        words = np.isinf(grid.values)
        assert np.nansum(grid.values[~words]) == sum(
            int(c) for row in rows for c in row if c.isdecimal()
        )
        assert words.sum() == sum(c.startswith("c") for row in rows for c in row)
