from .options import ReadOptions
from .read.reader import read_cells, read_table
from .table import Table
from .write.exact_csv import plain, read_csv, write_csv
from .write.latex import write_latex
from .write.rounding import format_number, is_printed, rounded
from .write.workbook import write_workbook

__all__ = [
    "ReadOptions",
    "Table",
    "format_number",
    "is_printed",
    "plain",
    "read_cells",
    "read_csv",
    "read_table",
    "rounded",
    "write_csv",
    "write_latex",
    "write_workbook",
]
