import io
import queue
import sys
import threading

import pytest

from simlab.engine import progress


def test_work_that_never_reports_is_still_shown(monkeypatch):
    monkeypatch.setattr(progress, "_LOG_AFTER_SECONDS", 0)
    monkeypatch.setattr(progress, "_LOG_EVERY_SECONDS", 0.01)
    shown, said = (
        progress.Progress(),
        {"fit: working": threading.Event(), "fit: 1 of 4 (25%)": threading.Event()},
    )
    shown.say = lambda text: said[text].set()
    with shown.watch("fit") as show:
        assert said["fit: working"].wait(30)
        show(1, 4)
        assert said["fit: 1 of 4 (25%)"].wait(30)


def test_many_runs_share_one_count_and_say_no_details(monkeypatch):
    monkeypatch.setattr(progress, "_LOG_AFTER_SECONDS", 0)
    monkeypatch.setattr(progress, "_LOG_EVERY_SECONDS", 0.01)
    shown, said = progress.Progress(), queue.Queue()
    shown.say = said.put
    with shown.over_runs("Runs", 3) as finished, shown.watch("stage") as show:
        finished()
        show(1, 2)
        shown.detail("10 replicates computed")
        while (line := said.get(timeout=30)) != "Runs: 1 of 3 (stage 50%)":
            assert line.startswith("Runs: ")


@pytest.mark.parametrize(("terminal", "text"), [(False, "stage: 5 of 20 (25%)"), (True, "5/20")])
def test_a_terminal_gets_a_bar_and_a_log_gets_lines(monkeypatch, eventually, terminal, text):
    for name in ("_BAR_EVERY_SECONDS", "_LOG_AFTER_SECONDS", "_LOG_EVERY_SECONDS"):
        monkeypatch.setattr(progress, name, 0.01)
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stderr)
    with progress.Progress().watch("stage") as show:
        show(5, 20)
        assert eventually(lambda: text in stderr.getvalue())
