import csv

import numpy as np
import pandas as pd
import pytest

from simlab.errors import InputError
from simlab.tables import plain, read_csv, read_table, write_csv

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1", "＝1"]
TEXT = [*FORMULAS, "007", "NA", "nan", "", " ", "'", "''", "'=x", "'x", "a\nb", "a\r\nb", "a\rb"]
TEXT += ['"', 'a,"b"', "-1.5", "True", "水稻", "a\0b", "a\0c", "\u2028", "\ufeffx", "a;=1"]


def round_trip(frame, path):
    back = read_csv(path, write_csv(frame, path))
    pd.testing.assert_frame_equal(back, plain(frame), check_exact=True)
    return back


def test_floats_come_back_to_the_last_bit(tmp_path):
    values = np.frombuffer(np.random.default_rng(0).bytes(8 * 70_000))
    values = np.append(values[~np.isnan(values)], [0.0, -0.0, np.inf, -np.inf, 5e-324, 1e22, 3.0])
    assert round_trip(pd.DataFrame({"x": values}), tmp_path / "a.csv")["x"].values.tobytes() == (
        values.tobytes()
    )
    lines = (tmp_path / "a.csv").read_text(encoding="utf-8").split()[1:]
    assert list(map(float, lines)) == values.tolist()


@pytest.mark.parametrize("extra", [[], [None]])
@pytest.mark.parametrize("block", [3, 60_000])
def test_text_comes_back_unchanged(tmp_path, monkeypatch, extra, block):
    monkeypatch.setattr("simlab.tables.write.exact_csv.BLOCK_CELLS", block)
    back = round_trip(pd.DataFrame({"text": TEXT + extra}), tmp_path / "a.csv")["text"]
    assert (back[: len(TEXT)].tolist(), back.isna().sum()) == (TEXT, len(extra))
    assert (
        list(round_trip(pd.DataFrame([range(len(TEXT))], columns=TEXT), tmp_path / "b.csv")) == TEXT
    )


def test_every_kind_of_column(tmp_path):
    frame = pd.DataFrame(
        {
            "int": np.array([1, -2, 3], dtype=np.int8),
            "large": pd.array([2**62 + 1, None, 0]),
            "bool": [True, False, True],
            "unsure": [True, None, False],
            "single": np.array([0.1, np.nan, 2], dtype=np.float32),
            "boxed": np.array([1, 2.5, None], dtype=object),
            "mixed": [200, "known", 1.5],
            "category": pd.Categorical(["a", "b", "a"]),
            "nothing": [None] * 3,
            7: pd.Categorical([1, 2, 1]),
        }
    ).set_axis([5, 5, 1])
    back = round_trip(frame, tmp_path / "a.csv")
    assert back.loc[0, "large"] == 2**62 + 1
    assert back["mixed"].tolist() == ["200", "known", "1.5"]
    assert "".join(back[name].dtype.kind for name in ["int", "bool", "boxed", "7"]) == "ibfi"
    round_trip(frame.head(0), tmp_path / "a.csv")
    round_trip(pd.DataFrame(), tmp_path / "a.csv")


def test_the_file_is_plain_utf8_that_runs_nothing(tmp_path):
    path = tmp_path / "a.csv"
    write_csv(pd.DataFrame({"=id": ["é", "-1"], "x": [-0.5, np.nan]}), path)
    assert path.read_bytes() == "'=id,x\né,-0.5\n-1,\n".encode()
    write_csv(pd.DataFrame({"id": FORMULAS, "x": 1}), path)
    with path.open(encoding="utf-8", newline="") as file:
        assert [row[0] for row in csv.reader(file)][1:] == [f"'{text}" for text in FORMULAS]
    assert read_table(path).ids()[:4] == FORMULAS[:4]


@pytest.mark.parametrize("text", ["x,z\n1,2\n", "x,y\n1\n", "x,y\nabc,2\n", "x,y\n1,2.5\n", ""])
def test_an_edited_file_is_refused(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match="not as simlab wrote it"):
        read_csv(tmp_path / "a.csv", {"x": "float", "y": "int"})
