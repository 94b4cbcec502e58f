import json
from dataclasses import replace
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import simlab

KEYS = {"grid": {"n": [2, 3]}, "replicates": 20}


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


@pytest.fixture
def out(project):
    project.run(out=project.folder / "results/out", **KEYS)
    return project.folder / "results/out"


@pytest.mark.parametrize("more", [{}, {"runs": {"a": {}, "b": {"seed": 2}}}])
def test_load_gives_what_run_gave_and_the_stored_config_repeats_it(project, more):
    project.write("study.py", "def simulate(rng, n, name): return {'=x': rng.random()}")
    grid = {"n": [1.5, 2], "name": ["007", "NA", "=1+1"]}
    first, second = project.folder / "a/out", project.folder / "b/out"
    result = project.run(grid=grid, replicates=3, out=first, **more)
    (project.folder / "study.py").rename(project.folder / "gone")
    loaded = simlab.load(first)
    assert (loaded.summary, loaded.config, loaded.folder) == (result.summary, result.config, first)
    assert list(loaded.tables) == (["a/summary", "b/summary"] if more else ["summary"])
    for stem, table in result.tables.items():
        assert_frame_equal(loaded.tables[stem], table, check_exact=True)
    (project.folder / "gone").rename(project.folder / "study.py")
    project.run(grid=grid, replicates=3, out=first.with_name("study"), **more)
    simlab.run(first.with_name("study") / "config.yaml", out=second, figures=False, quiet=True)
    old, new = contents(first.with_name("study")), contents(second)
    assert old.keys() == new.keys()
    assert {Path(name).name for name in old if old[name] != new[name]} == {"manifest.json"}


def test_the_same_config_replaces_its_results_and_spares_other_files(project, out):
    mine = [
        project.write(f"results/out/{name}", "mine") for name in ("notes.txt", "tables/mine.csv")
    ]
    project.run(out=out, **KEYS)
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert not list(out.glob(".*"))


def test_a_different_config_moves_the_results_aside(project, out, cli):
    before = contents(out)
    project.write("results/out/notes.txt", "mine")
    done = cli("run", project.config(**KEYS, seed=2), "--out", out, "--no-figures")
    assert f"moved to {out}.earlier-1" in done.stderr
    assert contents(out.with_name("out.earlier-1")) == before
    assert (out / "notes.txt").exists()


def test_an_edited_result_is_kept(project, out):
    (out / "tables/summary.csv").write_text("my edits")
    project.run(out=out, **KEYS)
    assert (out.with_name("out.earlier-1") / "tables/summary.csv").read_text() == "my edits"


@pytest.mark.parametrize("name", ["config.yaml", "manifest.json", "report.html"])
def test_a_folder_with_someone_elses_file_is_refused_before_any_work(project, name):
    mine = project.write(f"mine/{name}", "{}")
    with pytest.raises(simlab.InputError, match="was not written by simlab"):
        project.run(out=mine.parent, **KEYS)
    assert contents(mine.parent) == {name: b"{}"}
    assert not project.cache.exists()


def test_a_clash_found_late_loses_neither_side(project):
    mine = project.write("mine/tables/summary.csv", "mine")
    result = project.run(out=project.folder / "mine", **KEYS)
    assert mine.read_text() == "mine"
    assert result.folder.name == "mine.new-1"
    assert len(simlab.load(result.folder).tables["summary"]) == 2


def test_a_manifest_cannot_claim_files_outside_its_folder(project, out):
    from simlab.engine.usercode.fingerprints import file_digest

    mine = project.write("results/mine.txt", "mine")
    manifest = json.loads((out / "manifest.json").read_bytes())
    manifest["files"] |= dict.fromkeys(["../mine.txt", str(mine)], file_digest(mine))
    (out / "manifest.json").write_text(json.dumps(manifest))
    project.run(out=out, **KEYS)
    assert mine.exists()


def test_a_failed_run_leaves_the_earlier_results_whole(project, out):
    before = contents(out.parent)
    project.write("study.py", "def simulate(rng, n): raise ValueError")
    with pytest.raises(simlab.RunError):
        project.run(out=out, **KEYS)
    assert contents(out.parent) == before


@pytest.mark.parametrize("failing_move", [2, 11])
def test_a_file_that_cannot_be_moved_undoes_the_swap(project, out, monkeypatch, failing_move):
    before, move, moves = contents(out.parent), Path.rename, []

    def locked(source, target):
        moves.append(source)
        if len(moves) == failing_move:
            raise PermissionError("open in Excel")
        return move(source, target)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(simlab.RunError, match="open in Excel"):
        project.run(out=out, **KEYS, seed=2)
    assert contents(out.parent) == before
    assert [path.name for path in out.parent.iterdir()] == ["out"]


def test_verify_finds_an_edited_table_and_changed_code(project, out, cli):
    before = contents(out)
    assert "summary.csv: identical" in cli("verify", out).stdout
    assert contents(out) == before
    table = out / "tables/summary.csv"
    table.write_text(table.read_text().replace(",20,", ",21,", 1))
    assert "row 1, column 'replicates': stored 21, now 20" in cli("verify", out, status=1).stdout
    table.write_bytes(before["tables/summary.csv"])
    project.write("study.py", "def simulate(rng, n): return {'average': 1}")
    assert "study.py has changed" in cli("verify", out, status=1).stdout


def test_figures_are_redrawn_from_the_tables_alone(project, cli):
    out = project.folder / "out"
    cli("run", project.config(**KEYS), "--out", out, "--no-cache", "--format", "png")
    before = contents(out)
    (project.folder / "study.py").unlink()
    cli("figures", out, "--no-cache")
    assert contents(out)["figures/average_lines.png"] == before["figures/average_lines.png"]
    title = "figures.edit.average_lines.title=Mine"
    assert "average_lines.svg" in cli("figures", out, "--format", "svg", "--set", title).stdout
    after = contents(out)
    assert "figures/average_lines.svg" in after
    assert all(after[name] == before[name] for name in before if name.startswith(("tab", "fig")))
    assert "only set keys under" in cli("figures", out, "--set", "seed=2", status=2).stderr


def test_unchanged_figures_are_not_drawn_again(project, cli, monkeypatch):
    run = ("run", project.config(**KEYS), "--cache", project.cache, "--jobs", 1, "--out")
    cli(*run, "first")
    monkeypatch.setattr("simlab.figures.render.render", None)
    cli(*run, "second")
    assert contents(Path("second/figures")) == contents(Path("first/figures"))
    assert "could not be drawn" in cli(*run, "third", "--seed", 2, status=1).stderr


def test_load_names_what_is_wrong(out):
    with pytest.raises(simlab.InputError, match="Name one of the results in it: out"):
        simlab.load(out.parent)
    (out / "tables/summary.csv").unlink()
    with pytest.raises(simlab.InputError, match=r"summary\.csv"):
        simlab.load(out)
    manifest = out / "manifest.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_bytes()), "format_version": 99}))
    with pytest.raises(simlab.InputError, match="Upgrade simlab"):
        simlab.load(out)


def test_a_project_that_has_moved_can_be_verified(project, out, cli, tmp_path):
    moved = project.folder.rename(tmp_path / "elsewhere")
    report = cli("verify", moved / "results/out").stdout
    assert "summary.csv: identical" in report
    assert "changed" not in report
    (moved / "study.py").write_text("def simulate(rng, n): return 0")
    assert "there is no file" in cli("verify", moved / "results/out", status=2).stderr


def test_a_study_with_a_skipped_run_can_be_verified(project, cli):
    claim = {"claim": "c", "published": "1", "result": "b.cells", "input": "original"}
    runs = {"a": {}, "b": {"files": "supplied:absent.csv"}}
    config = project.config(runs=runs, claims=[claim], **KEYS)
    cli("run", config, "--data", project.folder, "--out", "out", "--no-figures")
    assert "claims.csv: identical" in cli("verify", "out").stdout


def test_what_a_later_release_adds_is_no_difference(cli, monkeypatch):
    from simlab.experiments import conformity

    config = ("run", "conformity", "--set", "validation.replicates=100", "--no-figures")
    cli(*config, "--out", "out")
    real = conformity.run

    def later(shift):
        def run(*given):
            output = real(*given)
            tables = {stem: table.assign(more=1) for stem, table in output.tables.items()}
            surface = {"more": 1, **json.loads(output.files["surface.json"])}
            summary = {"more": 1, **output.summary, "rss": output.summary["rss"] + shift}
            tables["more"], files = tables["validation"], {"surface.json": json.dumps(surface)}
            return replace(output, tables=tables, summary=summary, files=files)

        monkeypatch.setattr(conformity, "run", run)

    later(shift=0)
    cli("verify", "out", status=1)
    monkeypatch.setattr(simlab, "__version__", "99")
    cli("verify", "out")
    later(shift=1)
    assert "column 'rss'" in cli("verify", "out", status=1).stdout


def test_a_folder_in_format_1_still_opens():
    """Users keep their results, so this folder is never regenerated. Its claims are made up."""
    study = simlab.load(Path(__file__).with_name("format_1"))
    assert (study.name, study.title, study.config["seed"]) == ("stored", "A stored study", 5)
    assert (list(study.runs), list(study.manifest["skipped"])) == (["cities"], ["absent"])
    assert {stem: table.shape for stem, table in study.tables.items()} == {
        "cities/coordinates": (10, 3),
        "cities/points": (10, 3),
        "cities/pairs": (45, 5),
        "cities/starts": (64, 2),
        "cities/dimensions": (5, 2),
        "cities/jackknife": (90, 5),
    }
    first = study.tables["cities/jackknife"].iloc[0].tolist()
    assert first == [1, 2, "Chicago", -382.07072600161644, -342.23869262357096]
    assert [dtype.kind for dtype in study.tables["cities/jackknife"].dtypes] == list("iiOff")
    assert study.summary["cities.stress1"] == study.claims["computed"][0] == 0.001689301095654335
    assert study.summary["cities.converged"] is True
    assert study.claims[["published", "verdict"]].to_numpy().tolist() == [
        ["0.0020", "differs"],
        ["0.10", "not checkable"],
    ]
    cities = study.runs["cities"]
    assert cities.manifest["inputs"][0]["path"] == cities.config["data"] == "bundled:us_cities.csv"
    assert "53 of 64 starts" in " ".join(cities.findings)
    assert cities.methods
    assert "coordinates" in cities.captions


def test_the_workbooks_limit_is_a_key(project, out):
    from openpyxl import load_workbook

    assert load_workbook(out / "tables.xlsx").sheetnames == ["summary", "Contents"]
    project.run(out=out, workbook_cells=5, **KEYS)
    [contents] = load_workbook(out / "tables.xlsx")
    assert "--set workbook_cells=14" in contents["E2"].value


def test_a_result_shows_as_a_table_and_draws_its_figures(tmp_path):
    fresh = simlab.run("regression", out=tmp_path / "out", figures=False, quiet=True)
    in_memory = simlab.run({"runs": {"trees": {"extends": "regression"}}}, quiet=True)
    for result, prefix in [(fresh, ""), (simlab.load(fresh.folder), ""), (in_memory, "trees/")]:
        assert result.to_frame().equals(fresh.tables["parameters"])
        assert "<table" in result._repr_html_()
        assert "std_error" in repr(result)
        assert result.figure(f"{prefix}curve").axes[0].get_xlabel() == "Diameter (cm)"
    with pytest.raises(simlab.InputError, match="Did you mean 'curve'"):
        fresh.figure("curves")
