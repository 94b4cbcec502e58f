"""Reads a user's .mplstyle file.

matplotlib's own reader passes over a line that it cannot use, trips on the byte-order mark that
Notepad writes, and in some versions hands `axes.prop_cycle` to `eval`.
"""

import ast
import re
from pathlib import Path
from typing import Any

import matplotlib as mpl

from simlab.errors import InputError, suggest

_BEFORE_COMMENT = re.compile(r'(?:[^#"]|"[^"]*")*')
_CYCLER_SYNTAX = (
    *(ast.Expression, ast.Call, ast.Name, ast.Load, ast.keyword),
    *(ast.Constant, ast.List, ast.Tuple, ast.BinOp, ast.Add, ast.Mult),
)


def read_style(path: Path) -> dict[str, Any]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(
            f"Cannot read the style {path}: {error.strerror}. Check its path."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"The style {path} is not UTF-8 text. Save it as UTF-8.") from None
    style = {}
    for number, line in enumerate(lines, start=1):
        key, _, value = (part.strip() for part in _BEFORE_COMMENT.findall(line)[0].partition(":"))
        if not key or key == "backend":
            continue
        place = f"{path}, line {number}"
        if key not in mpl.rcParams.validate:
            hint = suggest(key, mpl.rcParams.validate)
            raise InputError(f"{place}: matplotlib has no setting '{key}'. {hint}")
        try:
            if key == "axes.prop_cycle":
                _check_cycler(value)
            style[key] = mpl.rcParams.validate[key](re.sub(r'^"(.*)"$', r"\1", value))
        except (ValueError, SyntaxError) as error:
            raise InputError(f"{place}: {key}: {error}. Correct or remove the line.") from None
    return style


def _check_cycler(value: str) -> None:
    for node in ast.walk(ast.parse(value, mode="eval")):
        if not isinstance(node, _CYCLER_SYNTAX) or getattr(node, "id", "cycler") != "cycler":
            raise ValueError("it may only add and multiply calls such as cycler(color=['k', 'r'])")
