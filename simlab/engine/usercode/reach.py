"""The code and values that a function can reach, and a digest of each.

The walk is over live objects, so it does not matter how a value came to be: from a constant, a
file or an environment variable. It stops at libraries, for which a name stands.
"""

import copyreg
import dis
import hashlib
import pickle
import random
import re
import sys
import types
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, TypeAliasType

import numpy as np

from simlab.engine.usercode.tracking import is_local, is_users

type Namespace = dict[str, Any]
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
MEMO: Any = type(cache(abs))
_ATOMS = {type(None), type(...), bool, int, float, complex, str, bytes}
_WRAPPERS = (staticmethod, classmethod, property, cached_property)
_LAZY_IMPORT = getattr(types, "LazyImportType", None)  # From Python 3.15.
_LOOK_UP_BY_TEXT = {"globals", "eval", "exec", "__import__"}


class Reach:
    """What some functions can reach.

    Attributes
    ----------
    parts : dict
        The digest of each top-level name, by a label such as "SIGMA in study.py".
    namespaces : dict
        By its id, each of the user's namespaces, and the names reached in it.
    imported : set of str
        The user's modules that a function imports as it runs.
    libraries : set of str
        Top-level names, of Python's own modules too.
    attributes : set of str
        Every name that the code holds.
    generators : list
        The random generators, but for the global ones of NumPy and `random`.
    memos : list
        The user's functions that are under `functools.cache`.
    dynamic : bool
        Whether the code looks names up by their text, so that it may reach more.
    complete : bool
        Whether the digests cover all that the functions can reach.
    """

    def __init__(self) -> None:
        self.parts: dict[str, str] = {}
        self.namespaces: dict[int, tuple[Namespace, set[str]]] = {}
        self.imported: set[str] = set()
        self.libraries: set[str] = set()
        self.attributes: set[str] = {"__getattr__"}
        self.generators: list[Any] = []
        self.memos: list[Any] = []
        self.dynamic, self.complete = False, True
        self._modules: dict[int, Namespace] = {}
        self._in_formulas: set[str] = set()
        self._in_library: dict[str, dict[int, str]] = {}
        self._waiting: deque[tuple[str, Any]] = deque()
        self._digests: dict[int, tuple[bytes, Any]] = {}

    def add(self, label: str, value: Any) -> None:
        """Take in a value, and all that it leads to."""
        self._waiting.append((label, value))
        while self._waiting:
            label, value = self._waiting.popleft()
            self.parts[label] = self.parts.get(label, "") + self._digest(value).hex()
            if not self._waiting:
                self._follow_attributes()

    def place_in_library(self, value: Any) -> tuple[str, str] | None:
        """The module and name of a library's own object, such as `os.environ`."""
        if (module := type(value).__module__) not in self._in_library:
            home = _home(type(value))
            own = {} if module == "builtins" or is_users(home) else home
            self._in_library[module] = {id(each): name for name, each in own.items()}
        name = self._in_library[module].get(id(value))
        return (module, name) if name else None

    def _follow_attributes(self) -> None:
        # A formula such as "y ~ np.log(x)" and a query such as "x > @CUT" see the caller's names.
        for namespace, _ in list(self.namespaces.values()):
            for name in sorted(self._in_formulas & namespace.keys()):
                self._follow(namespace, name)
        everything = self.dynamic or {"getattr", "vars", "__dict__"} & self.attributes
        for namespace in self._modules.values():
            for name in sorted(namespace):
                if name in self.attributes or (everything and not name.startswith("__")):
                    self._follow(namespace, name)

    def _follow(self, namespace: Namespace, name: str) -> None:
        names = self._names_in(namespace)
        if name in namespace and name not in names:
            names.add(name)
            if type(namespace[name]) is _LAZY_IMPORT:
                with suppress(Exception, SystemExit):  # The function will meet the same error.
                    namespace[name] = namespace[name].resolve()
            self._waiting.append((label_of(namespace, name), namespace[name]))

    def _names_in(self, namespace: Namespace) -> set[str]:
        return self.namespaces.setdefault(id(namespace), (namespace, set()))[1]

    def _digest(self, value: Any) -> bytes:
        """The same for equal values, whichever of their members are one and the same object."""
        if type(value) in _ATOMS:
            # Text in paragraphs is no formula. SciPy's objects hold their documentation.
            if isinstance(value, str) and ("~" in value or "@" in value) and "\n\n" not in value:
                self._in_formulas.update(re.findall(r"\w+" if "~" in value else r"@(\w+)", value))
            return hashlib.sha256(pickle.dumps(value, 4)).digest()[:16]
        if id(value) not in self._digests:
            self._digests[id(value)] = b"a cycle", value  # Holding the value keeps its id unique.
            total = hashlib.sha256(type(value).__qualname__.encode())
            try:
                for piece in self._pieces(value):
                    total.update(piece)
            except Exception:  # A lock, a connection or the like.
                self.complete = False
            self._digests[id(value)] = total.digest()[:16], value
        return self._digests[id(value)][0]

    def _pieces(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        if kind in (list, tuple) and set(map(type, value)) <= {bool, int, float}:
            yield pickle.dumps(value, 4)
        elif kind in (set, frozenset):  # Their order changes from process to process.
            yield from sorted(map(self._digest, value))
        elif kind in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            yield f"{value.dtype.descr}{value.shape}".encode()
            yield np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        else:
            yield from map(self._digest, self._members(value))

    def _members(self, value: Any) -> Any:
        kind = type(value)
        if kind in (list, tuple):
            return value
        if kind in (dict, MappingProxyType):
            return list(value), list(value.values())
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, type):
            return self._class(value)
        if kind is FunctionType:
            return self._function(value)
        if kind is CodeType:
            return _instructions(value)
        if kind is CellType:
            return [value.cell_contents] if value != CellType() else []
        if kind is TypeAliasType:
            return [value.evaluate_value]
        if place := self.place_in_library(value):
            self._note_library(place[0])
            return place
        if isinstance(value, GENERATORS):
            self.generators.append(value)
            return [type(getattr(value, "bit_generator", None))]  # Each replicate reseeds it.
        if isinstance(value, _WRAPPERS):
            return [getattr(value, name, None) for name in ("__func__", "fget", "fset", "func")]
        wrapped = callable(value) and getattr(value, "__dict__", {}).get("__wrapped__")
        if wrapped and not is_users(_home(kind)):  # By `functools.cache`, Numba or the like.
            if isinstance(value, MEMO) and is_users(getattr(wrapped, "__globals__", {})):
                self.memos.append(value)
            return kind, wrapped
        reducer = copyreg.dispatch_table.get(kind)
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            self._note_library(getattr(value, "__module__", None))
            return [reduced]
        return [list(each) if isinstance(each, Iterator) else each for each in reduced]

    def _module(self, module: ModuleType) -> list[Any]:
        if is_users(vars(module)):
            self._modules[id(module)] = vars(module)
            self._names_in(vars(module))
            return []
        self._note_library(module.__name__)
        return [module.__name__]

    def _class(self, kind: type) -> list[Any]:
        if not is_users(home := _home(kind)):
            self._note_library(kind.__module__)
            return [kind.__module__, kind.__qualname__]
        self._names_in(home)
        # What Python and libraries note on a class holds line numbers, addresses and caches.
        members = {
            name: member
            for name, member in sorted(vars(kind).items())
            if name == "__pydantic_fields__"  # It alone holds a model's defaults.
            or (isinstance(member, (FunctionType, *_WRAPPERS)) and "__annotate" not in name)
            or not (name.startswith(("__", "_abc_")) or hasattr(member, "__objclass__"))
        }
        return [kind.__qualname__, kind.__bases__, members]

    def _function(self, function: FunctionType) -> list[Any]:
        closure = [function.__closure__, function.__defaults__, function.__kwdefaults__]
        if is_users(function.__globals__):
            self._names_in(function.__globals__)
            self._read(function.__code__, function.__globals__)
            return [function.__code__, *closure, vars(function)]
        self._note_library(library := function.__globals__.get("__name__"))
        if function.__globals__.get(function.__qualname__) is function:
            return [library, function.__qualname__]
        # A library's decorator or factory made it, perhaps from the user's functions and values.
        return [library, function.__code__.co_qualname, *closure]

    def _note_library(self, module: str | None) -> None:
        self.libraries.add((module or "builtins").partition(".")[0])

    def _read(self, code: CodeType, namespace: Namespace) -> None:
        """Follow the global names that the code loads, and the modules that it imports."""
        self.attributes.update(code.co_names)
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        texts = [text for text in code.co_consts if isinstance(text, str)]
        for name in sorted(loaded):
            self._follow(namespace, name)
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                self._import("." * level.argval + step.argval, names.argval, namespace)
        used = set(code.co_names)
        by_text = used & {"import_module", "__subclasses__"} or {"sys", "modules"} <= used
        if by_text or (loaded & _LOOK_UP_BY_TEXT) - namespace.keys():
            self.dynamic, self.complete = True, False
            for name, value in sorted(namespace.items()):
                if name in texts or (isinstance(value, FunctionType) and name[0] != "_"):
                    self._follow(namespace, name)
            self._waiting += [(text, sys.modules[text]) for text in texts if text in sys.modules]
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                self._read(inner, namespace)

    def _import(self, name: str, names: tuple[str, ...] | None, namespace: Namespace) -> None:
        """Import a module of the user's ahead of the function. A library's name is enough."""
        with suppress(Exception, SystemExit):  # The function will meet the same error.
            name = resolve_name(name, namespace.get("__package__"))
            spec = find_spec(package := name.partition(".")[0])
            places = spec and (spec.submodule_search_locations or [str(spec.origin)])
            if not (places and any(is_local(place) for place in places)):
                self._note_library(package)
                return
            __import__(name, fromlist=names or ())
            while name:
                self.imported.add(name)
                self._module(sys.modules[name])
                name = name.rpartition(".")[0]


def label_of(namespace: Namespace, name: str) -> str:
    file = namespace.get("__file__")
    return f"{name} in {Path(file).name}" if file else name


def _home(kind: type) -> Namespace:
    """A class's module. One that is in no module on record was loaded by hand, by the user."""
    module = sys.modules.get(kind.__module__)
    return vars(module) if module else {"__name__": kind.__module__}


def _instructions(code: CodeType) -> list[Any]:
    """The same for sources that differ only in comments, docstrings and layout."""
    bytecode: Any = dis.Bytecode(code)
    steps: list[Any] = []
    places = {}
    for step in bytecode:
        places[step.offset] = len(steps)
        if step.opname not in ("NOP", "NOT_TAKEN", "EXTENDED_ARG"):
            steps.append(step)
    constants = [code.co_consts[step.arg] for step in steps if step.opcode in dis.hasconst]
    jumps = [places[step.argval] for step in steps if step.opcode in dis.hasjrel]
    indirect = {*dis.hasconst, *dis.hasjrel}
    text = " ".join(f"{s.opname}{s.arg if s.opcode not in indirect else ''}" for s in steps)
    handlers = [
        (index, places[entry.target])
        for entry in bytecode.exception_entries
        for index, step in enumerate(steps)
        if entry.start <= step.offset < entry.end
    ]
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    return [text, constants, jumps, handlers, names, counts]
