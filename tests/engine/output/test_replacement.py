"""Kills, full disks, missing locks and Windows."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import simlab
from simlab.engine.output import replacement

KEYS = {"grid": {"n": [2, 3]}, "replicates": 20}
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="Only Windows does this.")


@pytest.fixture
def out(project):
    return project.run(out=project.folder / "results/out", **KEYS).folder


def everything(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_the_next_run_clears_what_a_kill_left_but_keeps_edited_results(project, out):
    before = everything(out)
    for name in (".partial-a/lock", ".partial-b/report.html", ".x1.replaced/report.html"):
        project.write(f"results/out/{name}", "")
    project.write("results/out/.partial-a/earlier/tables/summary.csv", "my edits")
    project.run(out=out, **KEYS)
    assert everything(out) == before
    assert (out.with_name("out.earlier-1") / "tables/summary.csv").read_text() == "my edits"


def test_a_run_that_is_still_writing_is_left_alone(project, out):
    with replacement.staging(out) as new:
        project.run(out=out, **KEYS)
        assert new.is_dir()


@pytest.mark.skipif(sys.platform == "win32", reason="It has other permissions.")
def test_files_are_staged_with_the_folders_usual_permissions(out):
    with replacement.staging(out) as new:
        modes = {stat.S_IMODE(path.stat().st_mode) for path in (new, new.parent, out)}
    assert len(modes) == 1


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_gets_its_results(project, out, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    before = everything(out.parent)
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    monkeypatch.setattr(replacement, "_LOCK_SECONDS", 0.01)
    assert project.run(out=out, **KEYS).folder == out
    assert everything(out.parent) == before


def test_a_folder_is_proved_writable_before_any_work(project, monkeypatch):
    def refuse(path, *_, **__):
        raise PermissionError(errno.EACCES, "Access is denied")

    project.config(**KEYS)
    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(simlab.InputError, match=r"cannot be written to \(Access is denied\)"):
        simlab.run(project.folder / "study.yaml", out=project.folder / "out", cache=project.cache)


@pytest.mark.parametrize("room", [100, 3000])
def test_a_full_disk_gives_one_message_and_costs_no_earlier_result(project, out, room):
    resource = pytest.importorskip("resource")
    before = everything(out.parent)
    project.config(seed=2, **KEYS)
    run = project.start(
        *("--out", out),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    [message] = [line for line in run.communicate()[1].splitlines() if "computed" not in line]
    assert run.returncode == 1 and "could not be written" in message
    assert everything(out.parent) == before


@on_windows
def test_an_open_workbook_leaves_no_copies(project, out):
    before = everything(out.parent)
    with (out / "tables.xlsx").open("rb"):
        for seed in (None, 2):
            with pytest.raises(simlab.RunError, match="open in another program"):
                project.run(out=out, **KEYS | ({"seed": seed} if seed else {}))
            assert everything(out.parent) == before
    project.run(out=out, **KEYS)
    assert everything(out.parent) == before


@on_windows
@pytest.mark.parametrize("text", ["*", "~", "%PATH%"])
def test_arguments_arrive_as_typed(project, text):
    command = [sys.executable, "-m", "simlab", text]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, encoding="utf-8")
    assert f"'{text}'" in done.stderr
