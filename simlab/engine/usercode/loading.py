"""Loading a user's Python files afresh, in this process or in a worker."""

import ast
import importlib
import inspect
import random
import sys
import threading
import traceback
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from simlab.engine.simulate.seeds import generator, stream
from simlab.engine.usercode.fingerprints import code_digest
from simlab.engine.usercode.generators import kept_as_they_are, reseed
from simlab.engine.usercode.objects import Contents, Objects
from simlab.engine.usercode.reach import GENERATORS, Reach
from simlab.engine.usercode.tracking import LOADED_FILE, Recorder, is_local, is_users
from simlab.errors import InputError, RunError, suggest


@dataclass(frozen=True)
class UserFunction:
    """A user's function by its place in a `UserCode`, which a worker can look it up by."""

    name: str
    file: str
    """Empty for one that was passed as an object."""
    index: int
    """Among the code's files, or its objects."""

    @property
    def label(self) -> str:
        return f"{self.name} in {Path(self.file).name}" if self.file else self.name


@dataclass(frozen=True)
class UserCode:
    """A user's files and function objects, as of one run. Each process loads them once."""

    paths: tuple[Path, ...] = ()
    seed: int = 0
    files: tuple[Path, ...] = ()
    """Files that the code reads in ways that Python cannot see."""
    objects: Objects | None = None
    run: str = field(default_factory=lambda: uuid.uuid4().hex)

    def load(self) -> LoadedCode:
        global _loaded
        if _loaded is None or _loaded.run != self.run:
            if _loaded is not None:
                _loaded.forget()
            _loaded = LoadedCode(self.run, self.seed)
        _loaded.extend(self)
        return _loaded

    def with_function(
        self, name: str, function: Callable[..., Any] | None, files: Sequence[Path]
    ) -> tuple[UserCode, UserFunction]:
        """The code with a function object added, or else the file of a `FILE.py:NAME`."""
        file, _, name = name.rpartition(":")
        code = replace(self, files=tuple(dict.fromkeys([*self.files, *files])))
        if function is not None:
            known = self.objects.functions if self.objects else ()
            objects = Objects((*known, function))
            return replace(code, objects=objects), UserFunction(name, "", len(known))
        if not file.endswith(".py"):
            raise InputError(
                f"The function {name} was passed as a Python object, so no file holds it. Call "
                "simlab.run again from Python, or move it to a file and name it as FILE.py:NAME."
            )
        paths = tuple(dict.fromkeys([*self.paths, Path(file)]))
        return replace(code, paths=paths), UserFunction(name, file, paths.index(Path(file)))

    def with_arguments(self, values: Iterable[Any]) -> UserCode:
        """So that workers also get what a formula among them names, as in "y ~ bend(x)"."""
        if self.objects is None:
            return self
        texts = {str(each) for each in values if isinstance(each, str | list | dict)}
        formulas = {text for text in texts if "~" in text or "@" in text}
        known = self.objects.functions, sorted({*self.objects.formulas, *formulas})
        return replace(self, objects=Objects(*known)) if formulas else self


_loaded: LoadedCode | None = None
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


@contextmanager
def loaded_again(code: UserCode) -> Iterator[UserCode]:
    """The code as another run would load it. Afterwards this run's own modules are back."""
    global _loaded
    first = code.load()
    modules = {name: sys.modules.pop(name) for name in first.modules & sys.modules.keys()}
    _loaded = None
    try:
        yield replace(code, run=uuid.uuid4().hex)
    finally:
        if _loaded is not None:
            _loaded.forget()
        _loaded = first
        sys.modules.update(modules)


def recorded_states() -> dict[str, str]:
    """The dependencies of the code that was loaded last, even if loading it failed."""
    return dict(_loaded.recorder.states) if _loaded else {}


class LoadedCode:
    """The user's modules, and the import finder that follows the local modules behind them."""

    def __init__(self, run: str, seed: int) -> None:
        self.run, self._seed = run, seed
        self.recorder = Recorder()
        self.uses_random = False
        self.modules: set[str] = set()
        self.libraries: dict[str, str] = {}
        """The version of each that a stage was found to reach."""
        self.keyed: dict[str, str] = {}
        """The source files that were loaded by the time a stage was keyed."""
        self.errors: dict[str, Any] = {"all": "warn", "under": "ignore"}
        """The code's `np.seterr`, which is the same in every process."""
        self._files: list[ModuleType] = []
        self._folders: list[str] = []
        self._objects = Contents((), [], {}, {})
        self._displaced: dict[str, ModuleType] = {}
        self._generators: list[Any] = []
        self._without_generators: set[object] = set()
        self._directory = Path.cwd()
        self._executing = False

    @property
    def module(self) -> Any:
        """That of the first file."""
        return self._files[0]

    def function(self, wanted: UserFunction) -> Callable[..., Any]:
        if not wanted.file:
            return self._objects.functions[wanted.index]
        module = self._files[wanted.index]
        found: Callable[..., Any] | None = getattr(module, wanted.name, None)
        if not callable(found):
            own = [name for name, value in vars(module).items() if inspect.isfunction(value)]
            hint = suggest(wanted.name, own)
            raise InputError(f"{wanted.file} has no function '{wanted.name}'. {hint}")
        return found

    def extend(self, code: UserCode) -> None:
        """Load what the code has gained since it was last asked for."""
        for file in code.files:
            self.recorder.add(f"file:{file}")
        for path in code.paths[len(self._files) :]:
            self._files.append(self._execute(path))
            self._generators = [
                value
                for own in sorted(self.modules & sys.modules.keys())
                for value in vars(sys.modules[own]).values()
                if isinstance(value, GENERATORS)
            ]
        if code.objects and code.objects.count > len(self._objects.functions):
            self._objects = code.objects.contents()
            self.errors = self._objects.errors
            sys.modules.update(self._objects.modules)
            self.modules.update(self._objects.modules)

    def _execute(self, path: Path) -> ModuleType:
        name = f"{LOADED_FILE}{path.stem.replace('.', '_')}"
        while any(name == module.__name__ for module in self._files):
            name += "_"
        loader: Any = _FromSource(name, str(path), self)
        spec = spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        module = sys.modules[name] = module_from_spec(spec)
        importlib.invalidate_caches()
        self._folders.append(str(path.parent))
        for neighbour in iter_modules([str(path.parent)]):
            self._displace(neighbour.name)
        self._executing = True
        try:
            with self.importing(), self.recorder.watching(), self._seeded("import"):
                loader.exec_module(module)
                self._directory, self.errors = Path.cwd(), dict(np.geterr())
        except SyntaxError as error:
            raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
        except (Exception, SystemExit) as error:
            raise RunError(f"{path} failed while loading.\n{user_traceback(error)}") from None
        finally:
            self._executing = False
        return module

    @contextmanager
    def _seeded(self, name: str) -> Iterator[None]:
        """A design drawn at import must be the same in every run and worker."""
        with kept_as_they_are([random]), ExitStack() as undo:
            undo.callback(set_bit_generator, get_bit_generator())
            rng = generator(stream(self._seed, name))
            set_bit_generator(rng.bit_generator)
            random.seed(rng.bytes(16))
            yield

    def draws_of(self, module: str) -> AbstractContextManager[None]:
        """A module that is imported late, by a function or lazily, has a stream of its own."""
        return nullcontext() if self._executing else self._seeded(f"import {module}")

    def forget(self) -> None:
        for name in self.modules:
            sys.modules.pop(name, None)
        sys.modules.update(self._displaced)

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Let the code import the modules beside it, and undo what it does to the process."""
        with ExitStack() as undo:
            undo.callback(set_bit_generator, get_bit_generator())
            undo.enter_context(np.errstate(**self.errors))
            undo.enter_context(kept_as_they_are([random, *self._named_generators]))
            for folder in self._folders:
                sys.path.insert(0, folder)
                undo.callback(sys.path.remove, folder)
            if self._folders:  # A function object imports as its caller would.
                sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
                undo.callback(sys.meta_path.remove, self)
            with chdir(self._directory):
                yield

    @property
    def _named_generators(self) -> list[Any]:
        return [*self._generators, *self._objects.generators]

    def inner_generators(self, key: object, *roots: Any) -> list[Any]:
        """Those inside other values, such as a model's `self.rng`. `key` stands for the roots."""
        if key in self._without_generators:
            return []
        reach = Reach()
        for root in roots:
            reach.add("", root)
        if not (found := [own for own in reach.generators if own not in self._named_generators]):
            self._without_generators.add(key)
        return found

    def seed_globals(self, rng: np.random.Generator, inner: Sequence[Any]) -> None:
        """Tie `np.random`, `random` and the code's own generators to the replicate."""
        set_bit_generator(rng.bit_generator)
        others = [*self._named_generators, random if self.uses_random else None, *inner]
        for number, other in enumerate(others, start=1):
            if other is not None:
                reseed(other, rng, number)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if self is not _loaded:
            return None
        # The finders after this one include those of editable installs.
        later = [f for f in sys.meta_path[sys.meta_path.index(self) :] if f is not self]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or spec.origin is None:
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
        if package not in (*sys.stdlib_module_names, *self.modules, "simlab"):
            self._displace(package)

    def _displace(self, package: str) -> None:
        """Set aside a notebook's copy of a local module, which may be older than the file."""
        if package != "__main__" and _is_local_module(sys.modules.get(package)):
            for name in [name for name in sys.modules if name.partition(".")[0] == package]:
                if name not in self.modules and _is_local_module(sys.modules[name]):
                    self._displaced[name] = sys.modules.pop(name)


def _is_local_module(module: object) -> bool:
    namespace = getattr(module, "__dict__", {})
    return bool(namespace.keys() & {"__file__", "__path__"}) and is_users(namespace)


class _FromSource(SourceFileLoader):
    """Skips bytecode files, which miss an edit that keeps the size within the same second."""

    def __init__(self, name: str, path: str, owner: LoadedCode) -> None:
        super().__init__(name, path)
        self.owner = owner

    def exec_module(self, module: ModuleType) -> None:
        with self.owner.draws_of(self.name):
            super().exec_module(module)

    def get_code(self, fullname: str) -> CodeType:
        self.owner.modules.add(fullname)
        tree = ast.parse(self.get_data(self.path), self.path)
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
