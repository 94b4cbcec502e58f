"""A file as people save it gives the same result as a clean one, through each real command."""

import json
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import simlab

IDS = ["007", "NA", "=1+1", "<b>", *(f"S{row}" for row in range(20))]
AXIS = range(950, 1010, 5)


def traits():
    rng = np.random.default_rng(0)
    height = rng.normal(size=len(IDS))
    columns = np.column_stack(
        [height, 2 * height + rng.normal(size=len(IDS)), rng.random(len(IDS))]
    )
    return [["id", "height", "mass", "sugar"], *labelled(columns)]


def spectra():
    rng = np.random.default_rng(1)
    amounts = rng.normal(size=(len(IDS), 2))
    absorbance = amounts @ rng.random((2, len(AXIS))) + rng.normal(0, 0.02, (len(IDS), len(AXIS)))
    return [["id", "fat", *AXIS], *labelled(np.column_stack([amounts[:, 0], absorbance]))]


def distances():
    points = np.random.default_rng(2).normal(size=(7, 3))
    return [["id", *IDS[:7]], *labelled(np.linalg.norm(points[:, None] - points, axis=-1))]


def labelled(values):
    return [[name, *row] for name, row in zip(IDS, values.round(4).tolist(), strict=False)]


COMMANDS = {
    "screen": (spectra, "samples", "--response fat --models 100"),
    "pls": (spectra, "predictions", "--response fat --select none --components 2"),
    "predict": (spectra, "predictions", "--model model.json"),
    "score": (traits, "scores", "--target 007"),
    "fit": (traits, "parameters", "--formula mass~a+b*height"),
    "mds": (distances, "coordinates", "--method classical"),
    "rank": (traits, "ranking", "--cost sugar --starts 2 --effort 0.1 --shuffles 19 --refits 0"),
    "grade": (traits, "grades", "--standard standard.csv --draws 100 --single-draw"),
}


def save(rows, *, delimiter=",", newline="\n", encoding="utf-8", number=repr, cell=str):
    lines = [[cell(number(c) if isinstance(c, float) else c) for c in row] for row in rows]
    text = "".join(delimiter.join(line) + newline for line in lines)
    Path("data.csv").write_bytes(text.encode(encoding))
    return ["data.csv"]


def comma(number):
    return repr(number).replace(".", ",")


def with_remarks(rows, name="remark", remark="dry"):
    """A column of text among the numbers. A matrix has no room for one, so it gets a title."""
    if len(rows) == len(rows[0]):
        return [[f"{name} {remark}"], [], *rows]
    return [[*row[:3], remark if i else name, *row[3:]] for i, row in enumerate(rows)]


def shouted(rows):
    return [[c.upper() if c not in IDS and isinstance(c, str) else c for c in rows[0]], *rows[1:]]


FORMS = {
    "russian excel": lambda rows: save(
        with_remarks(rows, "примечание", "сухое зерно"),
        delimiter=";",
        newline="\r\n",
        encoding="cp1251",
        number=comma,
    ),
    "gbk": lambda rows: save(with_remarks(rows, "备注", "正常收获"), encoding="gbk"),
    "unicode text": lambda rows: save(rows, delimiter="\t", newline="\r\n", encoding="utf-16"),
    "byte-order mark and unicode minus": lambda rows: save(
        rows, encoding="utf-8-sig", number=lambda number: repr(number).replace("-", "−")
    ),
    "title, blank rows and empty columns": lambda rows: save(
        [[*row, "", ""] for row in [["Trial of 2020"], [], *rows[:4], [], *rows[4:], []]]
    ),
    "stray spaces and capitals": lambda rows: save(shouted(rows), cell=" {} ".format),
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pls")
    header, *rows = spectra()
    pd.DataFrame(rows, columns=header).to_csv(folder / "data.csv", index=False)
    config = {"experiment": "pls", "data": str(folder / "data.csv"), "response": "fat"}
    result = simlab.run(config | {"select": "none"}, jobs=1, quiet=True)
    (folder / "model.json").write_text(result.files["model.json"], encoding="utf-8")
    return folder / "model.json"


@pytest.fixture
def run(cli, model):
    """A command's main table, in lower case since it may quote a column's name."""

    def run(command, arguments):
        _, stem, options = COMMANDS[command]
        quick = ["--no-figures", "--jobs", 1, "--out", "out"]
        cli(command, *arguments, *options.split(), *quick)
        return Path("out/tables", f"{stem}.csv").read_bytes().lower()

    Path("standard.csv").write_text(
        "grade,height,mass\n1,<1,<2\n2,1-2,2-4\n3,>2,>4\n", encoding="utf-8"
    )
    shutil.copy(model, ".")
    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_text_as_people_save_it(run, command):
    rows = COMMANDS[command][0]()
    clean = run(command, save(rows))
    assert [name for name, form in FORMS.items() if run(command, form(rows)) != clean] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_workbooks(run, save_workbook, command):
    # openpyxl would store `=1+1` as a formula.
    rows = [["P" if cell == "=1+1" else cell for cell in row] for row in COMMANDS[command][0]()]
    clean = run(command, save(rows))
    for name in ["a.xlsx", "a.xls", "a.ods"]:
        path = save_workbook({"Old": rows[:4], "Данные": [["Trial"], [], *rows]}, name)
        assert run(command, [path, "--sheet", "данные"]) == clean, name


def test_spss(run):
    header, *rows = traits()
    pytest.importorskip("pyreadstat").write_sav(pd.DataFrame(rows, columns=header), "a.sav")
    assert run("score", ["a.sav"]) == run("score", save(traits()))


@pytest.mark.parametrize("command", ["screen", "pls", "predict"])
def test_spectra_as_people_arrange_them(run, save_workbook, command):
    header, *rows = spectra()
    rows[2][0] = "P"
    clean = run(command, save([header, *rows]))
    for style in ["{} nm", "X{}"]:
        assert run(command, save([["id", "fat", *map(style.format, AXIS)], *rows])) == clean
    assert run(command, save(zip(header, *rows, strict=True))) == clean

    scans = [[row[0], *row[2:]] for row in [header, *rows]]
    responses = [row[:2] for row in [header, *reversed(rows)]]
    assert run(command, [save_workbook({"Lab": responses, "NIR": scans})]) == clean
    lab = save_workbook({"Lab": responses}, "lab.xlsx")
    assert run(command, [*save(zip(*scans, strict=True)), "--join", lab]) == clean
    manifest = json.loads(Path("out/manifest.json").read_text(encoding="utf-8"))
    inputs = {Path(file["path"]).name: file for file in manifest["inputs"]}
    assert inputs["data.csv"]["reading"]["samples_in"] == "columns"
    assert len(inputs["lab.xlsx"]["sha256"]) == 64


@pytest.mark.parametrize("command", ["score", "fit"])
def test_the_marks_of_a_missing_value(run, command):
    rows = traits()
    whole, results = run(command, save(rows)), set()
    for mark in ["", "NA", "n/a", "—", "#N/A", "-999"]:
        rows[5][2] = mark
        results.add(run(command, [*save(rows), "--missing-marks", "-999"]))
    assert len(results) == 1
    assert whole not in results


@pytest.mark.parametrize("command", COMMANDS)
def test_a_stray_word_stops_the_command(cli, run, command):
    table, _, options = COMMANDS[command]
    rows = table()
    rows[5][2] = "approx 3"
    done = cli(command, *save(rows), *options.split(), "--out", "out", status=2)
    assert "data.csv, line 6" in done.output
    assert "'approx 3' is not a number" in " ".join(done.output.split())
    assert not Path("out").exists()


def test_the_manifest_records_the_reading(run):
    run("score", FORMS["russian excel"](traits()))
    reading = json.loads(Path("out/manifest.json").read_text(encoding="utf-8"))["inputs"][0][
        "reading"
    ]
    found = [reading[key] for key in ["encoding", "delimiter", "decimal", "header_row", "rows"]]
    assert found == ["cp1251", "semicolon", "comma", 1, len(IDS)]


def test_users_text_stays_text_in_every_output(run):
    assert b"\n'=1+1," in run("grade", save(traits()))
    assert simlab.load("out").tables["grades"]["id"].tolist() == IDS
    cells = openpyxl.load_workbook("out/tables.xlsx")["grades"]["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in IDS]
    latex = Path("out/tables/grades.tex").read_text(encoding="utf-8")
    assert r"\textless{}b\textgreater{} &" in latex


def test_an_error_says_which_sheet_was_read(cli, save_workbook):
    cover = [["Trial", "Soy"], ["Year", 2020], ["Latitude", 51.2], ["Plot size", 12]]
    data = [["variety", "a", "b"], ["A", 1.5, 2.5], ["B", 2.5, 1.5], ["C", 4.5, 3.5]]
    done = cli("rank", str(save_workbook({"Cover": cover, "Data": data})), status=2)
    assert "sheet 'Cover' was read. To read 'Data', give --sheet" in " ".join(done.output.split())
