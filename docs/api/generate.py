"""Writes the API reference from the docstrings. Run it after changing one."""

import ast
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
PACKAGES = [
    "simlab",
    *("simlab.conformity", "simlab.spectra", "simlab.fitting", "simlab.mds", "simlab.evaluation"),
    *("simlab.performance", "simlab.datasets", "simlab.tables", "simlab.figures"),
    *("simlab.figures.canvas", "simlab.engine"),
]
LISTS = ("Parameters", "Returns", "Yields", "Raises", "Attributes")


def pages() -> dict[str, str]:
    """The text of each page, by file name."""
    index = ["# Python API", "These pages are made from the docstrings, which `help()` also shows."]
    rows, found = ["| Package | For |", "|---|---|"], {}
    for package in PACKAGES:
        module = import_module(package)
        public = {
            name: value
            for kind in (inspect.isfunction, inspect.isclass)
            for name in module.__all__
            if kind(value := getattr(module, name)) and value.__module__.startswith("simlab.")
        }
        about = inspect.getdoc(module) or ""
        parts = [part for name, value in public.items() for part in _entry(name, value)]
        found[f"{package}.md"] = "\n\n".join([f"# `{package}`", about, *parts]) + "\n"
        rows.append(f"| [`{package}`]({package}.md) | {about.splitlines()[0]} |")
    return {"README.md": "\n\n".join([*index, "\n".join(rows)]) + "\n", **found}


def _entry(name: str, value: Any) -> Iterator[str]:
    if inspect.isfunction(value):
        yield f"{'###' if '.' in name else '##'} `{name}`"
        yield f"```text\n{name}({', '.join(_arguments(value))})\n```"
        yield from _sections(value.__doc__)
        return
    yield f"## class `{name}`"
    yield from _sections(value.__doc__)
    if attributes := dict(_attributes(value)):
        lines = [f"- `{key}`: {_line(about)}" for key, about in attributes.items() if about]
        if others := [f"`{key}`" for key, about in attributes.items() if not about]:
            lines.insert(0, f"- {', '.join(others)}")
        yield "\n".join(["Attributes:", "", *lines])
    for key, member in list(vars(value).items()):
        if inspect.isfunction(method := getattr(member, "__func__", member)) and key[0] != "_":
            yield from _entry(f"{name}.{key}", method)


def _arguments(function: Any) -> Iterator[str]:
    is_positional = True
    for name, each in inspect.signature(function).parameters.items():
        if is_positional and each.kind is each.KEYWORD_ONLY:
            yield "*"
        is_positional &= each.kind < each.VAR_POSITIONAL
        if name not in ("self", "cls"):
            default = getattr(each.default, "__name__", None) or repr(each.default)
            bare = str(each.replace(annotation=each.empty, default=each.empty))
            yield bare if each.default is each.empty else f"{bare}={default}"


def _attributes(kind: type) -> Iterator[tuple[str, str]]:
    """The public fields and properties, each with the string that follows or opens it."""
    for base in reversed([b for b in kind.__mro__ if b.__module__.startswith("simlab.")]):
        body = ast.parse(inspect.getsource(base)).body[0].body
        for node, after in pairwise([*body, None]):
            if isinstance(node, ast.AnnAssign) and (key := node.target.id)[0] != "_":
                yield key, after.value.value if isinstance(after, ast.Expr) else ""
            elif re.match(r"@\w*property\ndef [^_]", ast.unparse(node)):
                yield node.name, ast.get_docstring(node) or ""


def _sections(docstring: str | None) -> Iterator[str]:
    opening, *rest = re.split(r"\n\n(.+)\n-{3,}\n", inspect.cleandoc(docstring or ""))
    yield from filter(None, [opening])
    for title, text in zip(rest[::2], rest[1::2], strict=True):
        if title in LISTS:
            items = re.findall(r"^(\S.*?)(?: : (.*))?$((?:\n +.*)*)", text, re.MULTILINE)
            lines = [
                f"- `{name}`{f' ({kind})' * bool(kind)}: {_line(about)}".removesuffix(": ")
                for name, kind, about in items
            ]
            yield "\n".join([f"{title}:", "", *lines])
        else:
            yield f"```pycon\n{text}\n```" if title == "Examples" else f"{title}: {_line(text)}"


def _line(text: str) -> str:
    return " ".join(text.split())


if __name__ == "__main__":
    for file, page in pages().items():
        (FOLDER / file).write_text(page, encoding="utf-8", newline="\n")
