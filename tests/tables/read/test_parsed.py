"""The quick way through a long file gives what reading it cell by cell gives."""

import csv
import io

import numpy as np
import pytest

from simlab.errors import InputError
from simlab.tables.read import delimited, parsed

ODD = ["", "NA", "n/a", "nan", "—", "TRUE", "inf", "-inf", "1e999", "1_0", " 2 ", "−3", "5%"]
ODD += ["1,5", "1.5", "1,234", "007", "-999", "9" * 25, "a very long remark " * 3, "Репа", "'=1"]
ODD += ["x;y", 'a "b"', "two\nlines", "\t4", "1e5", "+.5", "0x1f", "1d2"]


def long_file(rng):
    rows, delimiter, mark = 60, rng.choice(list(",;\t")), rng.choice([".", ","])
    kinds = [
        lambda: [repr(x).replace(".", mark) for x in rng.normal(size=rows).tolist()],
        lambda: [str(x) for x in rng.integers(0, 3, rows)],
        lambda: [str(x) for x in rng.integers(0, 10**6, rows)],
        lambda: [f"S{row}" for row in range(rows)],
        lambda: rng.choice(["north", "NA", "south, low"], rows).tolist(),
        lambda: rng.choice(["TRUE", "FALSE"], rows).tolist(),
    ]
    columns = [kinds[kind]() for kind in rng.permutation([0, *rng.integers(6, size=3)])]
    table = [list(row) for row in zip(*columns, strict=True)]
    for _ in range(rng.integers(3)):
        table[rng.integers(rows)][rng.integers(4)] = rng.choice(ODD)
    if rng.random() < 0.3:
        row = rng.integers(rows)
        table[row] = (table[row] * 2)[: rng.integers(6)]
    file = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item()
    ending = rng.choice(["\n", "\r\n"])
    writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerows([["A title"], [], ["a", "b", "c", "d"], *table])
    return file.getvalue()[: None if rng.random() < 0.5 else -len(ending)]


def seen(table):
    try:
        text = [table.text(name) for name in table.columns]
    except InputError as error:
        text = str(error)
    return (
        list(map(table.grid.row, range(len(table.grid)))),
        table.grid.values,
        table.notes,
        table.reading,
        text,
    )


def test_both_ways_agree(read, monkeypatch):
    quick = []

    def spy(*arguments):
        quick.append(sheet := parsed.parse_sheet(*arguments))
        return sheet

    monkeypatch.setattr(parsed, "EDGE_CELLS", 20)
    monkeypatch.setattr(parsed, "PIECE_BYTES", 100)
    for seed in range(150):
        monkeypatch.setattr(parsed, "PIECE_ROWS", 25 if seed % 2 else 100)
        text = long_file(np.random.default_rng(seed))
        monkeypatch.setattr(delimited, "parse_sheet", lambda *arguments: None)
        slow = seen(read(text, missing_marks=["-999"]))
        monkeypatch.setattr(delimited, "parse_sheet", spy)
        np.testing.assert_equal(seen(read(text, missing_marks=["-999"])), slow, f"seed {seed}")
    assert 120 < sum(sheet is not None for sheet in quick) < 150


@pytest.mark.parametrize("fault", ["s,1.5", "s,1,5,2", '"s,1.5,2'])
def test_a_broken_row_deep_in_a_file_is_refused(read, fault):
    rows = [f"s{row},{row}.5,2" for row in range(4000)]
    rows[1500] = fault
    with pytest.raises(InputError, match="line 1502"):
        read("\n".join(["id,x,y", *rows])).variables()


def test_a_faulty_byte_deep_in_a_file_is_refused(read):
    rows = [f"s{row},{row}.5" for row in range(4000)]
    rows[1500] = "Blé,2"
    with pytest.raises(InputError, match="line 1502: this is not utf-8"):
        read("\n".join(["id,x", *rows]), saved_as="cp1252", encoding="utf-8")


@pytest.mark.parametrize("typed", ["1501", "01501", "+1501", '" 01501"', "1501.0"])
def test_row_numbers_deep_in_a_file_stay_as_typed(read, typed):
    rows = [f"{row},{row}.5" for row in range(1, 4000)]
    rows[1500] = f"{typed},2"
    assert read("\n".join(["id,x", *rows])).ids()[1499:1502] == ["1500", typed.strip('" '), "1502"]


def test_a_wide_file_is_sampled_as_closely_as_a_narrow_one(read):
    rows = np.random.default_rng(0).integers(100, 1000, (190, 40)).astype(str).tolist()
    rows[49][3] = "1.234"
    with pytest.raises(InputError, match=r"line 51.*--decimal"):
        read("\n".join(map("\t".join, [[f"t{j}" for j in range(40)], *rows]))).variables()


def test_labels_come_as_categories(read):
    rows = [f"{row}.5,{['b', 'a ', '', 'a'][row % 4]},0{row % 2}" for row in range(4000)]
    table = read("\n".join(["x,method,n", *rows]))
    assert table.categories("method")[:4].codes.tolist() == [0, 1, -1, 1]
    assert table.categories("n").categories.tolist() == ["00", "01"]
