"""Running a user's code on a worker that does not share their disk.

The worker keeps a mirror of the user's folder in which every file starts empty. A task reports
what it read. If any of that differs from the real file, the file is sent and the task is done
again, so only what the code really opens ever leaves the user's machine.
"""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from simlab.engine.simulate.outcomes import Failure
from simlab.engine.simulate.worker import Task, TaskResult, compute
from simlab.engine.usercode.fingerprints import environment
from simlab.engine.usercode.loading import UserCode, recorded_states
from simlab.engine.usercode.tracking import state_of
from simlab.errors import RunError

MAX_NAMES = 5000
MAX_FILE_BYTES = 1_000_000_000
_IN_MIRROR = "@"


class Item(NamedTuple):
    """A file to write in the mirror: a folder if `name` ends in /, empty if `content` is None."""

    name: str
    content: bytes | None = None


@dataclass(frozen=True)
class Parcel:
    """What a task takes along."""

    environment: dict[str, str]
    items: list[Item]
    version: int = 0
    directory: str = ""
    paths: tuple[str, ...] = ()
    """The user's file, then the files that the config declares."""


class Answer(NamedTuple):
    outcome: TaskResult | Exception
    dependencies: dict[str, str]


def _portable(path: Path) -> str:
    return path.as_posix().replace(":", "%3A").lstrip("/")


def _local(name: str) -> Path:
    return Path("/" * (os.name != "nt") + name.replace("%3A", ":"))


class Outbox:
    """On the user's machine: all that workers have been found to need for one file of code."""

    def __init__(self, code: UserCode) -> None:
        self.code = code
        self.items: list[Item] = []
        self._added: dict[str, int] = {}
        self._states: dict[str, str] = {}
        for folder in {code.paths[0].parent, Path.cwd()}:
            self.items += [Item(f"{_portable(folder)}/"), *islice(_names_in(folder), MAX_NAMES)]
        for dependency in list(code.load().recorder.states):
            self._add(dependency)

    def parcel(self, delivered: int) -> Parcel:
        paths = tuple(map(_portable, (*self.code.paths, *self.code.files)))
        cwd = _portable(Path.cwd())
        return Parcel(environment(), self.items[delivered:], len(self.items), cwd, paths)

    def accept(self, states: dict[str, str], version: int) -> dict[str, str] | None:
        """A task's dependencies as this machine names them. None if it must be done again."""
        accepted, again = {}, False
        for remote, state in states.items():
            kind, _, subject = remote.partition(":")
            mirrored = subject.startswith(_IN_MIRROR)
            dependency = f"{kind}:{_local(subject[1:])}" if mirrored else remote
            if dependency not in self._states:
                self._states[dependency] = state_of(dependency)
            accepted[dependency] = self._states[dependency]
            if state == accepted[dependency] or kind == "directory":
                continue
            if mirrored and self._add(dependency) > version:
                again = True
            elif not (mirrored and kind == "listing"):
                raise _mismatch(dependency, state, accepted[dependency], mirrored=mirrored)
        return None if again else accepted

    def _add(self, dependency: str) -> int:
        """Queue what a dependency names. Gives the first version that has it."""
        kind, _, subject = dependency.partition(":")
        if dependency not in self._added and kind in ("code", "file", "listing"):
            path = Path(subject)
            if path.is_dir():
                self.items += [Item(f"{_portable(path)}/"), *map(_empty, path.iterdir())]
            elif path.is_file():
                if path.stat().st_size > MAX_FILE_BYTES:
                    raise RunError(
                        f"{path} is over {MAX_FILE_BYTES:,} bytes, too large to send. Put it on "
                        "every worker, and open it by the same absolute path."
                    )
                self.items.append(Item(_portable(path), path.read_bytes()))
        return self._added.setdefault(dependency, len(self.items))


def _empty(path: Path) -> Item:
    return Item(_portable(path) + "/" * path.is_dir())


def _names_in(folder: Path) -> Iterator[Item]:
    """Nearest first, so that `exists` and `glob` answer on a worker as they do here."""
    folders = [folder]
    for parent in folders:
        for path in sorted(parent.glob("[!.]*")):
            if path.name != "__pycache__" and not (path / "pyvenv.cfg").exists():
                folders += [path] if path.is_dir() and not path.is_symlink() else []
                yield _empty(path)


def _mismatch(dependency: str, theirs: str, ours: str, *, mirrored: bool) -> RunError:
    kind, _, subject = dependency.partition(":")
    if kind == "library":
        return RunError(
            f"A worker has {subject} {theirs}, and this machine {ours}. Install the same."
        )
    if mirrored:
        return RunError(f"{subject} changed during the run. Run again, and leave it as it is.")
    return RunError(
        f"The code reads {subject}, which is absent or different on a worker. Open it relative to "
        "the code's own file, as in Path(__file__).parent / 'data.csv', and simlab will send it."
    )


# A task changes the working directory and NumPy's global generator, which threads share.
_ONE_AT_A_TIME = threading.Lock()
_mirrors: dict[str, tempfile.TemporaryDirectory[str]] = {}


def compute_remotely(task: Task, parcel: Parcel) -> Answer:
    with _ONE_AT_A_TIME:
        if differing := [
            name for name, ours in environment().items() if ours != parcel.environment[name]
        ]:
            raise RunError(
                f"A worker differs from this machine in {' and '.join(differing)}, so it could "
                "give other numbers. Install the same on both, and restart the workers."
            )
        if task.code is None:
            return Answer(compute(task), {})
        root = _unpack(task.code.run, parcel)
        path, *files = (root / name for name in parcel.paths)
        code = UserCode(
            (path,), task.code.seed, tuple(files), None, f"{task.code.run} {parcel.version}"
        )
        outcome: TaskResult | Exception
        try:
            with chdir(root / parcel.directory):
                outcome = _with_real_paths(compute(replace(task, code=code)), root)
        except Exception as error:  # It may come of a file that is still empty.
            outcome = error
        states = {}
        for dependency, state in recorded_states().items():
            kind, _, subject = dependency.partition(":")
            if Path(subject).is_relative_to(root):
                subject = _IN_MIRROR + Path(subject).relative_to(root).as_posix()
            states[f"{kind}:{subject}"] = state
        return Answer(outcome, states)


def _unpack(run: str, parcel: Parcel) -> Path:
    if run not in _mirrors:
        _mirrors[run] = tempfile.TemporaryDirectory(prefix="simlab-", ignore_cleanup_errors=True)
    root = Path(_mirrors[run].name).resolve()
    for name, content in parcel.items:
        path = root / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not path.exists() or (content is not None and path.read_bytes() != content):
            path.write_bytes(content or b"")
    return root


def _with_real_paths(report: TaskResult, root: Path) -> TaskResult:
    def real(failure: Failure) -> Failure:
        return Failure(failure.replicate, *(text.replace(str(root), "") for text in failure[1:]))

    results = [
        batch._replace(failures=tuple(map(real, batch.failures))) for batch in report.results
    ]
    return report._replace(results=results)


def remove_mirrors(runs: list[str]) -> None:
    for run in runs:
        if run in _mirrors:
            _mirrors.pop(run).cleanup()
