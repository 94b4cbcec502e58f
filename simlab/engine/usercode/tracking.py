"""What a user's code reads while it runs: local modules, files and folders.

A dependency is named "kind:subject", and its state is a digest. A cached block is used only while
all of its dependencies are in the state that it recorded.
"""

import ast
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import urlsplit

from simlab.engine.usercode.fingerprints import (
    ABSENT,
    code_digest,
    digest,
    file_digest,
    simlab_folders,
)

LOADED_FILE = "simlab_user_"
"""Starts the module name of a file that a config names."""
_WATCHED_EVENTS = {
    "open": "file",
    "sqlite3.connect": "file",
    "os.listdir": "listing",
    "os.scandir": "listing",
    "tempfile.mkdtemp": "scratch",
}
_IMPORT_MACHINERY = re.compile(r"(_frozen_)?importlib(_external)?\b|(zipimport|tokenize)$")
_IN_LIBRARY = re.compile(r"[\\/](site|dist)-packages[\\/]")
_active: Recorder | None = None


def state_of(dependency: str) -> str:
    kind, _, subject = dependency.partition(":")
    if kind == "directory":
        return str(Path.cwd())
    path = Path(subject)
    try:
        if kind == "listing":
            names = sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__")
            return digest(ascii(names).encode())
        if kind == "code" and path.is_file():
            return code_digest(ast.parse(path.read_bytes()))
    except OSError, SyntaxError, ValueError:
        return ABSENT
    return file_digest(path)


def describe(dependency: str) -> str:
    kind, _, subject = dependency.partition(":")
    if kind == "directory":
        return "the working directory"
    name = Path(subject).name
    return f"the folder {name}" if kind == "listing" else name


@cache
def _installed_roots() -> tuple[str, ...]:
    python = [Path(os.__file__).parent, Path(sys.base_prefix, "DLLs")]
    system = ["/proc", "/sys", "/etc", "/usr/share"]
    return tuple(f"{root}{os.sep}" for root in [*python, *simlab_folders(), *system])


@cache
def _installed_in(folder: str) -> tuple[str, ...]:
    """What pip has put in a folder of any name, as `pip install --target` does."""
    if _IN_LIBRARY.search(f"{folder}{os.sep}"):
        return ()
    with _recording(None), suppress(OSError):
        records = [path.read_text("utf-8") for path in Path(folder).glob("*.dist-info/RECORD")]
        names = {name for record in records for name in re.findall(r"(?m)^\w[^/,]*", record)}
        return tuple(f"{Path(folder, name).absolute()}{os.sep}" for name in names)
    return ()


def is_local(path: str) -> bool:
    """Whether a file is the user's own, and not part of Python, a library or the system."""
    inside = f"{path}{os.sep}"
    if _IN_LIBRARY.search(inside) or inside.startswith(("<", *_installed_roots())):
        return False
    return not any(inside.startswith(_installed_in(folder)) for folder in sys.path)


def is_users(namespace: Mapping[str, Any]) -> bool:
    """Whether a module's namespace is that of a notebook, a script or a local Python file."""
    name = str(namespace.get("__name__"))
    if name == "__main__" or name.startswith(LOADED_FILE):
        return True
    if file := namespace.get("__file__"):
        return is_local(file) and file.endswith(".py")
    if "__path__" in namespace:  # A folder without __init__.py.
        return any(map(is_local, namespace["__path__"]))
    package = name.partition(".")[0]
    if package != name and package in sys.modules:
        return is_users(vars(sys.modules[package]))
    return package not in sys.stdlib_module_names


class Recorder:
    """Collects dependencies for as long as the code stays loaded.

    It never forgets, because data that was read once at import still shapes every later call.
    """

    def __init__(self) -> None:
        self.states: dict[str, str] = {}
        self._stamps: dict[str, object] = {}
        self._scratch: set[str] = set()
        self._directory = state_of("directory:")
        _install_hook()

    @contextmanager
    def watching(self) -> Iterator[None]:
        with _recording(self):
            yield

    def add(self, dependency: str, state: str | None = None) -> None:
        if dependency not in self.states:
            with _recording(None):
                self.states[dependency] = state or state_of(dependency)

    def saw(self, event: str, arguments: tuple[Any, ...]) -> None:
        kind, name = _WATCHED_EVENTS[event], _file_named(event, arguments[0])
        if name is None or f"code:{name}" in self.states:
            return
        path = os.path.normpath(Path(name).absolute())
        if not is_local(path) or self._scratch & {path, *map(str, Path(path).parents)}:
            return
        flags = arguments[2] if event == "open" else 0
        # NamedTemporaryFile reports its folder as the file that it opens.
        if kind == "scratch" or (flags & (os.O_TRUNC | os.O_EXCL) and not Path(path).is_dir()):
            self._scratch.add(path)  # What it reads back from here, it wrote itself.
        writes = kind == "scratch" or flags & (os.O_TRUNC | os.O_EXCL | os.O_WRONLY)
        if writes or f"code:{path}" in self.states:
            return
        dependency = f"{kind}:{path}"
        self.add(dependency)
        self.add("directory:", self._directory)  # From elsewhere, it may open other files.
        if kind == "file" and Path(path).is_file():
            status = Path(path).stat()
            stamp = status.st_mtime_ns, status.st_size
            if self._stamps.setdefault(path, stamp) != stamp:
                self.states[dependency] = "changed during the run"


def _file_named(event: str, subject: Any) -> str | None:
    if isinstance(subject, int):
        return None
    name = os.fsdecode(subject or ".")
    if event == "sqlite3.connect" and name.startswith("file:"):
        from urllib.request import url2pathname

        name = url2pathname(urlsplit(name).path)
    return None if name == ":memory:" else name


@contextmanager
def _recording(recorder: Recorder | None) -> Iterator[None]:
    global _active
    before, _active = _active, recorder
    try:
        yield
    finally:
        _active = before


@cache
def _install_hook() -> None:
    _installed_roots()  # It imports, which must not happen inside the hook or an import.
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _active is None or event not in _WATCHED_EVENTS:
        return
    # Imports are followed by the loader, which ignores comments. Searches for libraries' metadata
    # list every folder on sys.path, and a library that loads may read its own settings.
    frame: FrameType | None = sys._getframe(1)
    caller = frame.f_globals.get("__name__", "") if frame else ""
    if _IMPORT_MACHINERY.match(caller):
        return
    while frame and not is_users(frame.f_globals):
        # scikit-learn's `n_jobs` has joblib clear a folder with a random name.
        tidying = frame.f_globals.get("__name__") == "joblib._memmapping_reducer"
        if frame.f_code.co_name == "<module>" or tidying:
            return
        frame = frame.f_back
    _active.saw(event, arguments)
