"""Short digests of everything that a stored result depends on."""

import ast
import hashlib
import io
import pickle
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import simlab

ABSENT = "absent"
FOLDER = "folder"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_dir():
            return FOLDER
        if path.is_file():  # Not a device or a pipe, which may never end.
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ABSENT


def code_digest(tree: ast.Module) -> str:
    """The same for sources that differ only in comments, docstrings and layout. Empties `tree` of
    its docstrings."""
    for node in ast.walk(tree):
        documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        if isinstance(node, documented) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    return digest(ast.dump(tree).encode())


def value_digest(value: object) -> str:
    """Short values stand for themselves, so that a message can show what changed."""
    if isinstance(value, str | int | float | None) and len(text := repr(value)) < 40:
        return text
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, protocol=5)
    pickler.fast = True  # Otherwise the bytes depend on which equal objects are the same object.
    pickler.dump(value)
    return digest(buffer.getvalue())


@cache
def simlab_folders() -> tuple[Path, ...]:
    """An editable install keeps the experiments outside the package."""
    experiments = Path(str(import_module("simlab.experiments").__file__)).parent
    return Path(simlab.__file__).parent, experiments


@cache
def library_version(module: str) -> str:
    """The installed version of the library behind a top-level module, without importing it."""
    try:
        spec = find_spec(module)
    except ImportError, ValueError:
        spec = None
    if spec is None:
        return ABSENT
    places = spec.submodule_search_locations or [str(spec.origin)]
    folder = Path(next(iter(places))).parent
    # importlib.metadata would look at every installed file, and take several times as long.
    found = sorted(folder.glob(f"{module}-*.dist-info"))[-1:] or [
        listing.parent
        for name in ("top_level.txt", "RECORD")
        for listing in folder.glob(f"*-info/{name}")
        if re.search(rb"\n%b[/.\r\n]" % module.encode(), b"\n%b\n" % listing.read_bytes())
    ]
    return ", ".join(sorted({each.stem.partition("-")[2] for each in found}))


@cache
def environment() -> dict[str, str]:
    """What every computation depends on."""
    package, experiments = simlab_folders()
    sources = {*package.rglob("*.py"), *package.rglob("*.mplstyle"), *experiments.glob("*.py")}
    sources -= {*package.glob("configs/*.py")}  # These are loaded as a user's files are.
    # Sorted by content and with one kind of line end, so that any install of this code agrees.
    code = sorted(path.read_bytes().replace(b"\r\n", b"\n") for path in sources)
    return {
        "simlab's code": digest(b"".join(code)),
        "Python": f"{sys.version_info.major}.{sys.version_info.minor} on {platform.machine()}",
        **{name: library_version(name) for name in ("numpy", "scipy", "pandas")},
    }
