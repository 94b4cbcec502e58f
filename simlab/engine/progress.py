"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_BAR_EVERY_SECONDS = 0.2
_LOG_AFTER_SECONDS, _LOG_EVERY_SECONDS = 1.5, 5.0


@dataclass
class _Count:
    name: str
    done: int = 0
    total: int = 0
    step: _Count | None = None
    """The part of the work that is under way."""

    def __call__(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    @property
    def share(self) -> str:
        return f"{self.done / self.total:.0%}" if self.total else ""

    @property
    def detail(self) -> str:
        return f"{step.name} {step.share}".strip() if (step := self.step) else ""

    def __str__(self) -> str:
        if not self.total:
            return str(self.step or f"{self.name}: working")
        return f"{self.name}: {self.done:,} of {self.total:,} ({self.detail or self.share})"


class Progress:
    def __init__(self, *, quiet: bool = False) -> None:
        self.quiet = quiet
        self._shown: _Count | None = None
        self._many_runs = False

    def say(self, text: str) -> None:
        if not self.quiet:
            print(text, file=sys.stderr, flush=True)

    def detail(self, text: str) -> None:
        """As `say`, for what is too much to read of each of many runs."""
        if not self._many_runs:
            self.say(text)

    @contextmanager
    def watch(self, name: str) -> Iterator[_Count]:
        """Yields `show(done, total)`. Quick work shows nothing, and work inside other work is a
        step of it. A thread does the showing, so the work need not report often."""
        count, finished = _Count(name), threading.Event()
        if shown := self._shown:
            outer, shown.step = shown.step, count
            try:
                yield count
            finally:
                shown.step = outer
            return
        show = self._draw if not self.quiet and sys.stderr.isatty() else self._log
        thread = threading.Thread(target=show, args=(count, finished), daemon=True)
        thread.start()
        self._shown = count
        try:
            yield count
        finally:
            self._shown = None
            finished.set()
            thread.join()

    @contextmanager
    def over_runs(self, name: str, total: int) -> Iterator[Callable[[], None]]:
        """One bar in place of each run's bars and details. Yields a call for each finished run."""
        before, self._many_runs = self._many_runs, True
        try:
            with self.watch(name) as count:
                count(0, total)
                yield lambda: count(count.done + 1, total)
        finally:
            self._many_runs = before

    def _log(self, count: _Count, finished: threading.Event) -> None:
        pause = _LOG_AFTER_SECONDS
        while not finished.wait(pause):
            self.say(str(count))
            pause = _LOG_EVERY_SECONDS

    def _draw(self, count: _Count, finished: threading.Event) -> None:
        if finished.wait(_BAR_EVERY_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=24),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[step]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(count.name, total=None, step="")
            while not finished.is_set():
                bar.update(task, completed=count.done, total=count.total or None, step=count.detail)
                finished.wait(_BAR_EVERY_SECONDS)
