import random

import pytest
from pandas.testing import assert_frame_equal

import simlab
from simlab.engine.simulate.cache_folder import read_files, write_files


def test_only_what_is_missing_is_computed(project, kind):
    assert project.work(grid={"n": [2, 3]}, replicates=200, **kind) == (400, "nothing was cached")
    assert project.work(grid={"n": [2, 3]}, replicates=200, **kind) == (0, "")
    assert project.work(grid={"n": [4, 3, 2]}, replicates=200, **kind) == (200, "cells were new")
    keys = {"grid": {"n": [2, 3, 4]}, "replicates": 500, **kind}
    assert project.work(**keys) == (900, "more replicates were needed")
    assert_frame_equal(
        project.summary(**keys), project.summary(cache=False, **keys), check_exact=True
    )


def test_any_history_of_runs_gives_a_fresh_runs_table(project, kind):
    choose = random.Random(0)
    for _ in range(12):
        keys = {
            "grid": {"n": choose.sample(range(1, 5), 2)},
            "replicates": choose.choice(
                [choose.randint(1, 450), {"mcse": choose.uniform(0.03, 0.1)}]
            ),
            **kind,
        }
        fresh = project.summary(cache=False, **keys)
        assert_frame_equal(project.summary(**keys), fresh, check_exact=True)
        assert project.work(**keys)[0] == 0


@pytest.mark.parametrize(
    ("change", "why"),
    [({"seed": 5}, "the seed changed"), ({"fixed": {"shift": 2}}, "'shift' changed")],
)
def test_settings_are_in_the_key(project, change, why):
    keys = {"grid": {"n": 2}, "replicates": 5, "fixed": {"shift": 1}}
    project.run(**keys)
    assert project.work(**{**keys, **change}) == (5, why)


def test_library_versions_and_simlabs_code_are_in_the_key(project, monkeypatch):
    from simlab.engine.usercode.fingerprints import environment

    project.run(grid={"n": 2}, replicates=5)
    for name in ("numpy", "simlab's code"):
        with monkeypatch.context() as patch:
            patch.setitem(environment(), name, "another")
            assert project.work(grid={"n": 2}, replicates=5) == (5, f"{name} changed")


def test_damage_anywhere_is_recomputed(project, kind):
    keys = {"grid": {"n": [2, 3]}, "replicates": 300, **kind}
    expected, choose = project.summary(**keys), random.Random(1)
    [frames] = project.cache.rglob("*.frames")
    whole = frames.read_bytes()
    for trial in range(16):
        for other in project.cache.rglob("*.frames"):
            other.unlink()
        at = choose.randrange(len(whole))
        flipped = whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]
        frames.write_bytes(flipped if trial % 2 else whole[:at])
        result = project.run(**keys)
        assert_frame_equal(result.tables["summary"], expected, check_exact=True)
        assert result.manifest["stages"][0]["computed"] > 0
        assert project.work(**keys)[0] == 0


def test_two_runs_can_share_a_cache(project):
    keys = {"grid": {"n": [2, 3, 4]}, "replicates": 5000}
    project.config(**keys)
    runs = [project.start("--out", name, "--jobs", 1) for name in "ab"]
    assert [run.communicate() and run.returncode for run in runs] == [0, 0]
    a, b = ((project.folder / name / "tables/summary.csv").read_bytes() for name in "ab")
    assert a == b
    assert project.work(**keys)[0] == 0


def test_a_cache_that_cannot_be_written_costs_no_result(project):
    project.cache = project.write("a file", "") / "cache"
    assert len(project.summary(grid={"n": [2, 3]}, replicates=5)) == 2


def test_dry_run_and_the_cache_command(project, cli):
    config = project.config(grid={"n": [2, 3]}, replicates=50)
    run = ("run", config, "--cache", project.cache, "--no-figures")
    assert "0 replicates cached, 100 to compute" in cli(*run, "--dry-run").stdout
    assert not project.cache.exists()
    cli(*run)
    wider = cli(*run, "--dry-run", "--set", "grid.n=[2, 3, 4]").stdout
    assert "3 cells, 100 replicates cached, 50 to compute (cells were new)" in wider
    (project.cache / "mine.txt").write_text("keep")
    assert ": 0.0 kB" not in cli("cache", "--cache", project.cache).stdout
    cli("cache", "clear", "--cache", project.cache)
    assert [path.name for path in project.cache.iterdir()] == ["mine.txt"]


def test_an_outcome_that_is_seldom_returned_does_not_depend_on_history(project):
    source = "def simulate(rng): return {'x': 1} if rng.random() > 0.002 else {'rare': 1, 'x': 2}"
    project.write("study.py", source)
    assert len(project.summary(replicates=5000)) == 2
    for replicates in range(50, 2000, 150):
        cached, fresh = (project.run(replicates=replicates, cache=c) for c in (True, False))
        assert cached.tables.keys() == fresh.tables.keys()
        for stem, table in fresh.tables.items():
            assert_frame_equal(cached.tables[stem], table, check_exact=True)


def test_many_blocks_of_a_cell_serve_any_count(project):
    keys = {"function": "study.py:many", "vectorised": True, "block": 2, "grid": {"n": [2, 3]}}
    project.run(replicates=1000, **keys)
    for replicates, missing in ((333, 2), (1000, 0), (1100, 200)):
        result = project.run(replicates=replicates, **keys)
        assert result.manifest["stages"][0]["computed"] == missing
        fresh = project.summary(replicates=replicates, cache=False, **keys)
        assert_frame_equal(result.tables["summary"], fresh, check_exact=True)


def test_a_torn_figure_is_a_miss(tmp_path):
    place, files = tmp_path / "figures" / "one", {"png": b"picture", "preview": b""}
    assert read_files(place) == {}
    write_files(place, files)
    whole = place.read_bytes()
    assert read_files(place) == files
    for damaged in (whole[:-9], whole.replace(b"picture", b"pasture")):
        place.write_bytes(damaged)
        assert read_files(place) == {}


def test_methods_with_different_histories_give_a_fresh_runs_table(project, kind):
    project.write(
        "study.py",
        """
        def generate(rng, size=None): return rng.normal(size=size)
        def method(x, rng, noise): return {"estimate": x + noise * rng.normal()}
        """,
    )
    keys = {"experiment": "compare", "generate": f"{project.folder / 'study.py'}:generate"}
    keys |= {"vectorised": bool(kind), "block": 30, "truth": 0}
    function, choose = f"{project.folder / 'study.py'}:method", random.Random(2)
    for _ in range(8):
        names = choose.sample(range(3), choose.randint(1, 3))
        methods = {f"m{n}": {"function": function, "fixed": {"noise": n}} for n in names}
        config = {**keys, "methods": methods, "replicates": choose.randint(2, 400)}
        cached, fresh = (simlab.run(config, cache=c, quiet=True) for c in (project.cache, False))
        assert_frame_equal(cached.tables["estimates"], fresh.tables["estimates"], check_exact=True)
