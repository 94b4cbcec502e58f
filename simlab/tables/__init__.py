"""The one reader and the one writer of tabular files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simlab.tables.options import ReadOptions
    from simlab.tables.read.reader import read_table
    from simlab.tables.table import Table
    from simlab.tables.write.exact_csv import plain, read_csv, write_csv
    from simlab.tables.write.latex import write_latex
    from simlab.tables.write.rounding import format_number, rounded
    from simlab.tables.write.workbook import write_workbook

__all__ = [
    "ReadOptions",
    "Table",
    "format_number",
    "plain",
    "read_csv",
    "read_table",
    "rounded",
    "write_csv",
    "write_latex",
    "write_workbook",
]

# Imported on first use: a command's help needs the options, but neither NumPy nor pandas.
_MODULES = {
    "ReadOptions": "options",
    "Table": "table",
    "format_number": "write.rounding",
    "plain": "write.exact_csv",
    "read_csv": "write.exact_csv",
    "read_table": "read.reader",
    "rounded": "write.rounding",
    "write_csv": "write.exact_csv",
    "write_latex": "write.latex",
    "write_workbook": "write.workbook",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
