"""On the user's machine: the files that Dask workers may ask for.

A task reports what it read. If a worker's copy of that was still empty, the file is added and the
task is done again. So only what the code really opens ever leaves this machine.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from simlab.engine.backends.remote import COPY, NAMES, name_in_copy, original_path
from simlab.engine.usercode.loading import UserCode
from simlab.engine.usercode.tracking import state_of
from simlab.errors import RunError

MAX_NAMES = 5000
MAX_FILE_BYTES = 1_000_000_000


class Outbox:
    def __init__(self) -> None:
        self.files: dict[str, Path | bytes] = {}
        self._state_of = cache(state_of)

    def add_code(self, code: UserCode) -> None:
        """What the code read as it loaded here, and the names around it."""
        for folder in {Path.cwd(), *(path.parent for path in code.paths)}:
            self._add_names(f"{NAMES}{name_in_copy(folder)}.all", folder, _nearest_first(folder))
        for dependency in list(code.load().recorder.states):
            self._add(*dependency.split(":", 1))

    def accept(self, states: dict[str, str], sent: Collection[str]) -> dict[str, str] | None:
        """A task's dependencies as this machine names them. None if it must be done again."""
        accepted, again = {}, False
        for remote, theirs in states.items():
            kind, _, subject = remote.partition(":")
            if in_copy := subject.startswith(COPY):
                subject = str(original_path(subject))
            ours = accepted[f"{kind}:{subject}"] = self._state_of(f"{kind}:{subject}")
            if theirs == ours or kind == "directory":
                continue
            if in_copy and (name := self._add(kind, subject)) and name not in sent:
                again = True
            elif not (in_copy and kind == "listing"):  # The code may have written there.
                raise RunError(
                    f"The code reads {subject}, which changed during the run or is different on a "
                    "worker. A file is sent if it is opened by a relative path or from `__file__`, "
                    f"and has at most {MAX_FILE_BYTES:,} bytes. Any other must be on every worker."
                )
        return None if again else accepted

    def _add(self, kind: str, subject: str) -> str | None:
        path = Path(subject)
        if kind != "directory" and path.is_dir():
            return self._add_names(f"{NAMES}{name_in_copy(path)}.own", path, path.iterdir())
        if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            self.files[name_in_copy(path)] = path
            return name_in_copy(path)
        return None

    def _add_names(self, name: str, folder: Path, paths: Iterable[Path]) -> str:
        if name not in self.files:
            names = [name_in_copy(p) + ("/" if p.is_dir() else "") for p in (folder, *paths)]
            self.files[name] = json.dumps(names).encode()
        return name


def _nearest_first(folder: Path) -> Iterator[Path]:
    """So that `exists` and `glob` answer on a worker as they do here."""

    def walk(folders: list[Path]) -> Iterator[Path]:
        for parent in folders:
            for path in sorted(parent.glob("[!.]*")):
                if path.name != "__pycache__" and not (path / "pyvenv.cfg").exists():
                    folders += [path] if path.is_dir() and not path.is_symlink() else []
                    yield path

    return islice(walk([folder]), MAX_NAMES)
