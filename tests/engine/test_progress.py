import queue
import threading

from simlab.engine import progress


def test_work_that_never_reports_is_still_shown(monkeypatch):
    monkeypatch.setattr(progress, "_LOG_AFTER_SECONDS", 0)
    monkeypatch.setattr(progress, "_LOG_EVERY_SECONDS", 0)
    monkeypatch.setattr(progress, "_BAR_AFTER_SECONDS", 0.01)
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
    monkeypatch.setattr(progress, "_LOG_EVERY_SECONDS", 0)
    monkeypatch.setattr(progress, "_BAR_AFTER_SECONDS", 0.01)
    shown, said = progress.Progress(), queue.Queue()
    shown.say = said.put
    with shown.over_runs("Runs", 3) as finished, shown.bar("stage") as show:
        finished()
        show(1, 2)
        shown.detail("10 replicates computed")
        while (line := said.get(timeout=30)) != "Runs: 1 of 3 (stage 50%)":
            assert line.startswith("Runs: ")
