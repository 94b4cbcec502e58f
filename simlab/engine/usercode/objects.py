"""Functions that were passed as objects, and the copy of them that a worker gets.

Here they run as they stand. A worker gets what they can reach, with its current values, and imports
none of the user's modules: the files may be newer, or know nothing of `study.SIGMA = 5`.
"""

import builtins
import functools
import importlib
import io
import marshal
import pickle
import pkgutil
import sys
from annotationlib import ForwardRef
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from simlab.engine.usercode.reach import Namespace, Reach
from simlab.engine.usercode.tracking import is_users

_OF_A_MODULE = ("__file__", "__package__", "__path__")
_OF_A_FUNCTION = ("__name__", "__qualname__", "__module__", "__doc__", "__defaults__")


class Contents(NamedTuple):
    functions: Sequence[Callable[..., Any]]
    generators: list[Any]
    modules: dict[str, ModuleType]
    """Copies of the modules that the functions import as they run."""
    errors: dict[str, Any]
    """The caller's `np.seterr`."""


class Objects:
    """Pickled, this holds the copy alone."""

    def __init__(
        self, functions: Sequence[Callable[..., Any]], formulas: Sequence[str] = ()
    ) -> None:
        """`formulas` are among the arguments that the functions will get."""
        self.functions, self.count, self.formulas = functions, len(functions), formulas

    @functools.cached_property
    def _reach(self) -> Reach:
        reach = Reach()
        reach.add("", (self.functions, self.formulas))
        return reach

    @functools.cached_property
    def _copy(self) -> bytes | str:
        if self._reach.dynamic:
            return "it looks names up by their text, as `globals` and `import_module` do"
        try:
            return _dumps(self.functions, self._reach)
        except Exception as error:
            return str(error)

    @property
    def obstacle(self) -> str:
        """Why the functions cannot be sent to a worker, if they cannot."""
        return self._copy if isinstance(self._copy, str) else ""

    def contents(self) -> Contents:
        if hasattr(self, "functions"):
            # As in a worker. What they remember may have come from values that have changed since.
            for memo in self._reach.memos:
                memo.cache_clear()
            return Contents(self.functions, self._reach.generators, {}, dict(np.geterr()))
        assert isinstance(self._copy, bytes)
        contents, values, libraries = pickle.loads(self._copy)
        for module, own in values:
            vars(module).update(own)
        for name in libraries:
            importlib.import_module(name)
        return Contents(*contents)

    def __getstate__(self) -> dict[str, Any]:
        return {"_copy": self._copy, "count": self.count}


def _dumps(functions: Sequence[Callable[..., Any]], reach: Reach) -> bytes:
    import cloudpickle

    copies: dict[int, ModuleType] = {}

    def copy_of(namespace: Namespace) -> ModuleType:
        """Functions and `module.name` share one namespace in the worker too."""
        return copies.setdefault(id(namespace), ModuleType(namespace.get("__name__", "")))

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, ModuleType) and value in copies.values():
                return ModuleType, (value.__name__,)
            if isinstance(value, ModuleType) and is_users(vars(value)):
                return _same, (copy_of(vars(value)),)
            if isinstance(value, FunctionType) and is_users(value.__globals__):
                parts = value.__code__, copy_of(value.__globals__), value.__closure__
                state = {name: getattr(value, name) for name in (*_OF_A_FUNCTION, "__kwdefaults__")}
                return _function, parts, state | vars(value), None, None, _set
            if isinstance(value, CodeType):  # cloudpickle drops the file that a traceback names.
                return marshal.loads, (marshal.dumps(value),)
            if isinstance(value, CellType) and value != CellType():
                return _cell, (), {"cell_contents": value.cell_contents}, None, None, _set
            if isinstance(value, ForwardRef):  # It holds the whole scope of its annotation.
                return ForwardRef, (value.__forward_arg__,)
            if any(value is memo for memo in reach.memos):
                return _cached, (value.__wrapped__, value.cache_parameters())
            # Such as NumPy's global generator, a copy of which would repeat in each worker.
            if not isinstance(value, type) and (place := reach.place_in_library(value)):
                return pkgutil.resolve_name, (":".join(place),)
            return super().reducer_override(value)

    values = []
    for namespace, names in reach.namespaces.values():
        wanted = {*_OF_A_MODULE, *names}
        values.append((copy_of(namespace), {k: v for k, v in namespace.items() if k in wanted}))
    modules = {name: sys.modules[name] for name in reach.imported}
    # `import scipy.stats` binds the name `scipy` alone.
    libraries = [
        name
        for name in list(sys.modules)
        for package, *inner in [name.split(".")]
        if inner and package in reach.libraries and reach.attributes.issuperset(inner)
    ]
    contents = Contents(functions, reach.generators, modules, dict(np.geterr()))
    file = io.BytesIO()
    with ExitStack() as stack:
        by_value = {*cloudpickle.list_registry_pickle_by_value(), "__main__"}
        for name in {module.__name__ for module, _ in values} & sys.modules.keys() - by_value:
            cloudpickle.register_pickle_by_value(sys.modules[name])  # For its classes.
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        Pickler(file).dump((contents, values, libraries))
    return file.getvalue()


def _same(value: Any) -> Any:
    return value


def _function(code: Any, module: ModuleType, closure: Any) -> FunctionType:
    vars(module)["__builtins__"] = builtins
    return FunctionType(code, vars(module), closure=closure)


def _cell() -> CellType:
    return CellType()


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _set(target: object, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)
