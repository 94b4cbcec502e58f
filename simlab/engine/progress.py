"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

_BAR_AFTER_SECONDS = 0.2
_LOG_AFTER_SECONDS, _LOG_EVERY_SECONDS = 1.5, 5.0


class Progress:
    def __init__(self, *, quiet: bool = False) -> None:
        self.quiet = quiet
        self._is_summed_up = False

    def say(self, text: str) -> None:
        if not self.quiet:
            print(text, file=sys.stderr, flush=True)

    def detail(self, text: str) -> None:
        """As `say`, for what is too much to read of each of many runs."""
        if not self._is_summed_up:
            self.say(text)

    @contextmanager
    def over_runs(self, name: str, total: int) -> Iterator[Callable[[], None]]:
        """One bar in place of each run's bars and details. Yields a call for each finished run."""
        finished, was_summed_up = count(1), self._is_summed_up
        with (self if was_summed_up else Progress(quiet=self.quiet)).watch(name) as report:
            report(0, total)
            self._is_summed_up = True
            try:
                yield lambda: report(next(finished), total)
            finally:
                self._is_summed_up = was_summed_up

    @contextmanager
    def bar(self, name: str) -> Iterator[Callable[[int, int], None]]:
        """Yields `show(done, total)`. Work that ends quickly shows nothing."""
        terminal = not self.quiet and sys.stderr.isatty()
        due = time.monotonic() + (_BAR_AFTER_SECONDS if terminal else _LOG_AFTER_SECONDS)
        display: Any = None

        def show(done: int, total: int) -> None:
            nonlocal due, display
            if self._is_summed_up or time.monotonic() < due:
                return
            if not terminal:
                due = time.monotonic() + _LOG_EVERY_SECONDS
                amount = f"{done:,} of {total:,} ({done / total:.0%})" if total else "working"
                self.say(f"{name}: {amount}")
                return
            display = display or stack.enter_context(_rich_bar(name))
            display.update(display.task_ids[0], completed=done, total=total or None)

        with ExitStack() as stack:
            yield show

    @contextmanager
    def watch(self, name: str) -> Iterator[Callable[[int, int], None]]:
        """As `bar`, for work with long calls between its reports: a thread does the showing."""
        latest, finished = [0, 0], threading.Event()

        def report(done: int, total: int) -> None:
            latest[:] = done, total

        def repeat() -> None:
            with self.bar(name) as show:
                while not finished.wait(_BAR_AFTER_SECONDS):
                    show(*latest)

        thread = threading.Thread(target=repeat, daemon=True)
        thread.start()
        try:
            yield report
        finally:
            finished.set()
            thread.join()


def _rich_bar(name: str) -> Any:
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.add_task(name)
    return display
