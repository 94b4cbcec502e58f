"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

_BAR_AFTER_SECONDS = 0.2
_LOG_AFTER_SECONDS, _LOG_EVERY_SECONDS = 1.5, 5.0


@dataclass
class _Count:
    name: str
    done: int = 0
    total: int = 0
    part: str = ""
    """How far the step that is under way has come."""

    def __call__(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    def __str__(self) -> str:
        if not self.total:
            return f"{self.name}: working"
        share = self.part or f"{self.done / self.total:.0%}"
        return f"{self.name}: {self.done:,} of {self.total:,} ({share})"


class Progress:
    def __init__(self, *, quiet: bool = False) -> None:
        self.quiet = quiet
        self._overall: _Count | None = None

    def say(self, text: str) -> None:
        if not self.quiet:
            print(text, file=sys.stderr, flush=True)

    def detail(self, text: str) -> None:
        """As `say`, for what is too much to read of each of many runs."""
        if not self._overall:
            self.say(text)

    @contextmanager
    def bar(self, name: str) -> Iterator[Callable[[int, int], None]]:
        """Yields `show(done, total)`. Work that ends quickly shows nothing."""
        count, overall = _Count(name), self._overall

        def show(done: int, total: int) -> None:
            count(done, total)
            if overall:
                overall.part = f"{name} {done / total:.0%}" if total else name
            else:
                refresh()

        with self._display(count) as refresh:
            yield show

    @contextmanager
    def watch(self, name: str) -> Iterator[Callable[[int, int], None]]:
        """As `bar`, for work with long calls between its reports: a thread does the showing."""
        with self.bar(name) if self._overall else self._refreshed(_Count(name)) as show:
            show(0, 0)
            yield show

    @contextmanager
    def over_runs(self, name: str, total: int) -> Iterator[Callable[[], None]]:
        """One bar in place of each run's bars and details. Yields a call for each finished run."""
        if self._overall:
            yield lambda: None
            return
        self._overall = count = _Count(name, total=total)
        try:
            with self._refreshed(count):
                yield lambda: count(count.done + 1, total)
        finally:
            self._overall = None

    @contextmanager
    def _refreshed(self, count: _Count) -> Iterator[_Count]:
        finished = threading.Event()

        def repeat() -> None:
            with self._display(count) as refresh:
                while not finished.wait(_BAR_AFTER_SECONDS):
                    refresh()

        thread = threading.Thread(target=repeat, daemon=True)
        thread.start()
        try:
            yield count
        finally:
            finished.set()
            thread.join()

    @contextmanager
    def _display(self, count: _Count) -> Iterator[Callable[[], None]]:
        terminal = not self.quiet and sys.stderr.isatty()
        due = time.monotonic() + (_BAR_AFTER_SECONDS if terminal else _LOG_AFTER_SECONDS)
        bar: Any = None

        def refresh() -> None:
            nonlocal due, bar
            if time.monotonic() < due:
                return
            if terminal:
                bar = bar or stack.enter_context(_rich_bar(count.name))
                total = count.total or None
                bar.update(bar.task_ids[0], completed=count.done, total=total, part=count.part)
            else:
                due = time.monotonic() + _LOG_EVERY_SECONDS
                self.say(str(count))

        with ExitStack() as stack:
            yield refresh


def _rich_bar(name: str) -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[part]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(name, part="")
    return bar
