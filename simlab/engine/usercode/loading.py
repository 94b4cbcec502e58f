"""Loading a user's Python file afresh, in this process or in a worker."""

import ast
import importlib
import random
import sys
import threading
import traceback
import uuid
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from simlab.engine.simulate.seeds import generator, stream
from simlab.engine.usercode.fingerprints import ABSENT, code_digest
from simlab.engine.usercode.tracking import Recorder, is_local
from simlab.errors import InputError, RunError


@dataclass(frozen=True)
class UserCode:
    """A user's file, as of one run. Each process loads it once."""

    path: Path
    seed: int = 0
    files: tuple[Path, ...] = ()
    """Files that the code reads in ways that Python cannot see."""
    run: str = field(default_factory=lambda: uuid.uuid4().hex)

    def load(self) -> "LoadedCode":
        global _loaded
        if _loaded is None or _loaded.code != self:
            if _loaded is not None:
                _loaded.forget()
            _loaded = LoadedCode(self)
        if _loaded.module is None:
            _loaded.execute()
        return _loaded


_loaded: "LoadedCode | None" = None
_IN_USE = threading.RLock()


@contextmanager
def borrowed_process() -> Iterator[None]:
    """A run's turn with the imports and random state that threads share. It leaves no module."""
    global _loaded
    with _IN_USE:
        outer = _loaded
        try:
            yield
        finally:
            if _loaded is not None and _loaded is not outer:
                _loaded.forget()
                _loaded = None


def recorded_states() -> dict[str, str]:
    """The dependencies of the code that was loaded last, even if loading it failed."""
    return dict(_loaded.recorder.states) if _loaded else {}


@dataclass(frozen=True)
class UserFunction:
    """A function by its name in a user's file. Unlike a closure, it can be sent to a worker."""

    name: str


class LoadedCode:
    """The user's module, and the import finder that follows the local modules behind it."""

    def __init__(self, code: UserCode) -> None:
        self.code = code
        self.recorder = Recorder()
        self.module: Any = None
        self.uses_random = False
        self.modules: set[str] = set()
        self._displaced: dict[str, ModuleType] = {}
        self._generators: list[Any] = []
        self._directory = Path.cwd()

    def execute(self) -> None:
        name, path = f"simlab_user_{self.code.path.stem.replace('.', '_')}", str(self.code.path)
        spec = spec_from_file_location(name, path, loader=_FromSource(name, path, self))
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = module_from_spec(spec)
        importlib.invalidate_caches()
        for neighbour in iter_modules([str(self.code.path.parent)]):
            self._displace(neighbour.name)
        for file in self.code.files:
            self.recorder.add(f"file:{file}")
        try:
            with self.importing(), self.recorder.watching():
                # A design drawn at import must be the same in every worker.
                rng = generator(stream(self.code.seed, "import"))
                set_bit_generator(rng.bit_generator)
                random.seed(rng.bytes(16))
                spec.loader.exec_module(module)
                self._directory = Path.cwd()
        except SyntaxError as error:
            raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
        except (Exception, SystemExit) as error:
            raise RunError(f"{path} failed while loading.\n{user_traceback(error)}") from None
        self.module = module
        self._generators = [
            value
            for own in sorted(self.modules & sys.modules.keys())
            for value in vars(sys.modules[own]).values()
            if isinstance(value, np.random.Generator | np.random.RandomState | random.Random)
        ]

    def forget(self) -> None:
        for name in self.modules:
            sys.modules.pop(name, None)
        sys.modules.update(self._displaced)

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Let the code import the modules beside it, and undo what it does to the process."""
        folder = str(self.code.path.parent)
        numpy_state, python_state = get_bit_generator(), random.getstate()
        sys.path.insert(0, folder)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        try:
            with chdir(self._directory):
                yield
        finally:
            sys.meta_path.remove(self)
            sys.path.remove(folder)
            set_bit_generator(numpy_state)
            random.setstate(python_state)

    def seed_globals(self, rng: np.random.Generator) -> None:
        """Tie `np.random`, `random` and the code's top-level generators to the replicate."""
        set_bit_generator(rng.bit_generator)
        others = [*self._generators, random] if self.uses_random else self._generators
        for number, other in enumerate(others, start=1):
            words = rng.bit_generator.seed_seq.generate_state(8 * number + 8)[-8:]
            if isinstance(other, np.random.Generator):
                other.bit_generator.state = type(other.bit_generator)(words).state
            else:
                other.seed(words if isinstance(other, np.random.RandomState) else words.tobytes())

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # The finders after this one include those of editable installs.
        later = [f for f in sys.meta_path[sys.meta_path.index(self) :] if f is not self]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or spec.origin is None:
            # A module that is missing now would change the result by appearing.
            for folder in filter(is_local, path or [str(self.code.path.parent)]):
                stem = Path(folder, name.rpartition(".")[2])
                for candidate in (stem, f"{stem}.py", stem / "__init__.py"):
                    self.recorder.add(f"code:{candidate}")
            if spec and any(map(is_local, spec.submodule_search_locations or ())):
                self.modules.add(name)
        elif is_local(spec.origin) and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FromSource(name, spec.origin, self)
        elif is_local(spec.origin) and spec.has_location:
            self.recorder.add(f"file:{spec.origin}")
        return spec

    def follow_imports(self, tree: ast.Module) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self._follow(alias.name.partition(".")[0])
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                self._follow(node.module.partition(".")[0])

    def _follow(self, package: str) -> None:
        self.uses_random |= package == "random"
        if package in (*sys.stdlib_module_names, *self.modules, "simlab", "__main__"):
            return
        self._displace(package)
        spec = PathFinder.find_spec(package)
        if spec and not any(map(is_local, spec.submodule_search_locations or [str(spec.origin)])):
            self.recorder.add(f"library:{package}")

    def _displace(self, package: str) -> None:
        """Set aside a notebook's copy of a local module, which may be older than the file."""
        if package != "__main__" and _is_local_module(sys.modules.get(package)):
            for name in [name for name in sys.modules if name.partition(".")[0] == package]:
                if name not in self.modules and _is_local_module(sys.modules[name]):
                    self._displaced[name] = sys.modules.pop(name)


def _is_local_module(module: object) -> bool:
    if isinstance(file := getattr(module, "__file__", None), str):
        return file.endswith(".py") and is_local(file)
    return any(map(is_local, getattr(module, "__path__", ())))  # A folder without __init__.py.


class _FromSource(SourceFileLoader):
    """Skips bytecode files, which miss an edit that keeps the size within the same second."""

    def __init__(self, name: str, path: str, owner: LoadedCode) -> None:
        super().__init__(name, path)
        self.owner = owner

    def get_code(self, fullname: str) -> CodeType:
        self.owner.modules.add(fullname)
        try:
            source = self.get_data(self.path)
        except FileNotFoundError:
            self.owner.recorder.add(f"code:{self.path}", ABSENT)
            raise
        tree = ast.parse(source, self.path)
        code = compile(tree, self.path, "exec", dont_inherit=True)
        self.owner.recorder.add(f"code:{self.path}", code_digest(tree))
        self.owner.follow_imports(tree)
        return code


def user_traceback(error: BaseException) -> str:
    """The traceback without the engine's own frames."""
    report = traceback.TracebackException.from_exception(error)
    hidden = (str(Path(__file__).parents[1]), "<frozen importlib")
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(hidden)]
    return "".join(report.format()).rstrip()
