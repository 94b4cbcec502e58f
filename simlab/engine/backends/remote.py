"""What runs on a Dask worker.

A worker that shares the user's disk runs their code in place. Any other keeps a copy of the
user's folders, in which each file is empty until a task has been seen to open it.
"""

import json
import os
import pickle
import shutil
import threading
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from simlab.engine.backends.pool import WorkerDied
from simlab.engine.simulate.outcomes import Failure
from simlab.engine.simulate.worker import Task, TaskResult, compute, stored_task
from simlab.engine.usercode.fingerprints import environment, library_version
from simlab.engine.usercode.loading import recorded_states
from simlab.errors import RunError

COPY, NAMES = "copy/", "names/"
"""Where a worker keeps the user's files, and the lists of files that it is to create empty."""


class Parcel(NamedTuple):
    """What each task takes along. It is plain data, which any Python can read."""

    session: str
    key: str
    versions: tuple[dict[str, str], dict[str, str]]
    """Of what every computation depends on, and of the libraries that the user's code reaches."""
    stage: str
    """The name of the file that holds the task, less its chunks."""
    chunks: bytes
    directory: str
    stamps: dict[str, Any]
    files: list[str]
    """What a worker needs that does not share the disk."""


class Lacks(NamedTuple):
    """A worker's answer if it needs files first, or has just been given them."""

    worker: str
    names: list[str]


class Answer(NamedTuple):
    outcome: TaskResult | Exception
    dependencies: dict[str, str]
    """With a file of the copy under its name there."""


def name_in_copy(path: Path) -> str:
    return COPY + path.as_posix().replace(":", "%3A").lstrip("/")


def original_path(name: str) -> Path:
    path = name.removeprefix(COPY).replace("%3A", ":")
    return Path(path if os.name == "nt" else f"/{path}")


def stamp(path: str) -> tuple[int, int] | None:
    """The same on two machines only if they see one disk: a copy has another number and time."""
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_ino, status.st_mtime_ns if Path(path).is_file() else 0
    return None


# A task changes the working directory and NumPy's global generator, which threads share.
_ONE_AT_A_TIME = threading.Lock()
_held: dict[Path, set[str]] = {}


def compute_remotely(packed: bytes, pieces: dict[str, list[bytes]]) -> Lacks | Answer:
    from distributed import Event, get_worker

    parcel, worker = Parcel(*pickle.loads(packed)), get_worker()
    _check_versions(*parcel.versions)
    # Dask moves a task that killed its worker on to the next, and would lose that one too.
    started: Any = Event(parcel.key)  # type: ignore[no-untyped-call]
    if started.is_set():
        return Answer(WorkerDied(), {})
    root = Path(worker.local_directory, parcel.session).resolve()
    shares_disk = all(stamp(path) == theirs for path, theirs in parcel.stamps.items())
    with _ONE_AT_A_TIME:
        held = _held.setdefault(root, set())
        for name in pieces.keys() - held:
            _store(root, name, pieces[name])
            held.add(name)
        needed = [parcel.stage] if shares_disk else [parcel.stage, *parcel.files]
        # With the pieces in memory, there may be no room to read them.
        if pieces or not held.issuperset(needed):
            return Lacks(worker.address, [name for name in needed if name not in held])
        started.set()
        task = replace(stored_task(root / parcel.stage), chunks=pickle.loads(parcel.chunks))
        if not shares_disk and task.code:
            return _compute_in_copy(task, root, Path(parcel.directory), len(held))
        with chdir(parcel.directory if task.code else root):
            result = compute(task)
        return Answer(result, result.dependencies)


def _check_versions(general: dict[str, str], libraries: dict[str, str]) -> None:
    ours = {**environment(), **{name: library_version(name) for name in libraries}}
    differing = [
        f"{name} ({ours.get(name, '')[:20]} there, {theirs[:20]} here)"
        for name, theirs in (general | libraries).items()
        if ours.get(name) != theirs
    ]
    if differing:
        raise RunError(
            f"A worker differs from this machine in {' and '.join(differing)}, so it could give "
            "other numbers. Install the same on both, and restart the workers."
        )


def _store(root: Path, name: str, pieces: list[bytes]) -> None:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    with (root / name).open("wb") as file:
        file.writelines(pieces)
    for empty in json.loads(b"".join(pieces)) if name.startswith(NAMES) else ():
        (root / empty.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
        if not (root / empty).exists():
            (root / empty).touch()


def _compute_in_copy(task: Task, root: Path, directory: Path, files_held: int) -> Answer:
    code = task.code
    assert code is not None
    paths, files = (tuple(root / name_in_copy(p) for p in ps) for ps in (code.paths, code.files))
    # Code that has read a file while it was empty is loaded again.
    code = replace(code, paths=paths, files=files, run=f"{code.run} {files_held}")
    outcome: TaskResult | Exception
    try:
        with chdir(root / name_in_copy(directory)):
            outcome = _without(str(root / COPY), compute(replace(task, code=code)))
    except Exception as error:  # It may come of a file that is still empty.
        outcome = error
    states = {}
    for dependency, state in recorded_states().items():
        kind, _, subject = dependency.partition(":")
        if Path(subject).is_relative_to(root):
            subject = Path(subject).relative_to(root).as_posix()
        states[f"{kind}:{subject}"] = state
    return Answer(outcome, states)


def _without(folder: str, answer: TaskResult) -> TaskResult:
    """Failures that name the user's own paths, and so read the same from every worker."""
    for index, result in enumerate(answer.results):
        failures = [
            Failure(each.replicate, *(text.replace(folder, "") for text in each[1:]))
            for each in result.failures
        ]
        answer.results[index] = result._replace(failures=tuple(failures))
    return answer


def remove_files(session: str) -> None:
    stored_task.cache_clear()
    for root in [root for root in _held if root.name == session]:
        shutil.rmtree(root, ignore_errors=True)
        del _held[root]
