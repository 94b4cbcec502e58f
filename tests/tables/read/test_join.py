import numpy as np
import pytest

from simlab.errors import InputError
from simlab.tables import ReadOptions, read_table


@pytest.fixture
def join(read, tmp_path):
    def join(first, second, **options):
        (tmp_path / "lab.csv").write_text(second, encoding="utf-8")
        return read(first, join=tmp_path / "lab.csv", **options)

    return join


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("id,x\na,1\nb,2\n", "ID;fat\nb;6,5\na;5,5\n"),
        ("id,x\n007,1\n012,2\n", "sample,fat\n12,6.5\n7,5.5\n"),
        ("id,x,site\na,1,N\nb,2,S\n", "id,site,fat\nB,S,6.5\nA,N,5.5\n"),
        ("no,tag,x\n1,p,1\n2,q,2\n", "no,tag,fat\n1,q,6.5\n2,p,5.5\n"),
    ],
)
def test_rows_are_matched_by_id_and_not_by_order(join, first, second):
    table = join(first, second)
    assert table.matrix(["x", "fat"]).tolist() == [[1, 5.5], [2, 6.5]]
    assert [path.name for path in table.sources] == ["trial.csv", "lab.csv"]
    assert table.reading["joined"]["file"] == "lab.csv"
    assert table.variables() == ["x", "fat"]


def test_repeated_scans_share_their_samples_response(join):
    table = join("id,sample,x\n1,a,1\n2,a,2\n3,b,3\n", "sample,fat\nb,6\na,5\n")
    assert table.numbers("fat").tolist() == [5, 5, 6]


def test_rows_without_a_match_are_reported(join):
    table = join("id,x\na,1\nb,2\n", "id,fat\na,5\nz,6\n")
    np.testing.assert_equal(table.numbers("fat", allow_missing=True), [5, np.nan])
    assert "1 of 2 rows have no match in lab.csv. The first is 'b'" in table.notes[0]
    with pytest.raises(InputError, match=r"trial.csv, line 3, which has no match in .*lab.csv"):
        table.numbers("fat")


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("id,x\na,1\nb,2\n", "id,fat\na,5\na,6\n", "line 3, column 'id': 'a' occurs twice"),
        ("id,x\na,1\nb,2\n", "id,fat\ny,5\nz,6\n", "neither 'a' nor any other id"),
        ("x,y\n1,1\n2,2\n", "fat\n5\n6\n7\n", "2 and 3 rows"),
        ("id,x\na,1\nb,2\n", "id,fat\nb,oops\na,6\n", r"lab.csv, line 2, column 'fat'"),
        ("id,fat\na,1\nb,2\n", "id,fat\na,5\nb,6\n", "more than one column named 'fat'"),
    ],
)
def test_a_doubtful_join_is_refused(join, first, second, message):
    with pytest.raises(InputError, match=message):
        join(first, second).numbers("fat")


@pytest.mark.parametrize("options", [{}, {"sheet": "X"}, {"join_sheet": "y"}])
@pytest.mark.parametrize("order", ["XY", "YX"])
def test_bare_spectra_are_joined_to_the_sheet_of_responses(save_workbook, options, order):
    sheets = {
        "X": [list(range(900, 910)), *np.random.default_rng(0).random((3, 10)).tolist()],
        "Y": [["fat"], [5], [6], [7]],
    }
    path = save_workbook({name: sheets[name] for name in order})
    table = read_table(path, ReadOptions(**options), spectra=True)
    assert (table.numbers("fat").tolist(), len(table.spectrum()[0])) == ([5, 6, 7], 10)
    assert "matched by their order" in table.notes[0]


@pytest.mark.parametrize("serial", ["", "No.,"])
def test_shared_codes_outrank_the_order_and_serial_numbers(read, tmp_path, serial):
    def text(header, *rows):
        numbered = (f"{i}," * bool(serial) + row for i, row in enumerate(rows, start=1))
        return "\n".join([serial + header, *numbered])

    lab = tmp_path / "lab.csv"
    lab.write_text(text("bag,fat", "103,3.5", "101,1.5", "102,2.5"), encoding="utf-8")
    table = read(text("bag,x", "101,0.1", "102,0.2", "103,0.3"), join=lab)
    assert table.numbers("fat").tolist() == [1.5, 2.5, 3.5]
    assert table.reading["joined"]["matched_by"] == "bag"
