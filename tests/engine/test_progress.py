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
