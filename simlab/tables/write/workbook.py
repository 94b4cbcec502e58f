"""Result tables as one Excel workbook, rounded for reading."""

import io
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from simlab.tables.write.rounding import is_printed, rounded_columns

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_NAME = 31
MAX_TEXT = 32_767
CONTENTS = "Contents"
_NOT_NUMBERS = {"", "inf", "-inf", "<0.0000"}
_ZEROS = str.maketrans("123456789", "000000000")


def write_workbook(
    tables: Mapping[str, pd.DataFrame], captions: Mapping[str, str], path: Path, *, most_cells: int
) -> None:
    """Write a rounded sheet for each table, and a last sheet that lists them.

    Parameters
    ----------
    tables : mapping of str to DataFrame
        The tables, by the stems of their CSV files.
    captions : mapping of str to str
        The captions of those tables that have one.
    path : Path
        The xlsx file to create or replace.
    most_cells : int
        A table with more cells is listed, but gets no sheet.
    """
    import xlsxwriter

    file = io.BytesIO()  # XlsxWriter would turn a full disk into errors of its own.
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same bytes on every run.
        style = cache(lambda **properties: book.add_format(properties))
        contents = []
        for (stem, frame), name in zip(tables.items(), _sheet_names(tables), strict=True):
            if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS:
                name, note = "", f"Too large for Excel. It is in {stem}.csv."
            elif frame.size > most_cells:
                remedy = f"run with --set workbook_cells={frame.size}"
                name, note = "", f"Too large for this workbook: open {stem}.csv, or {remedy}."
            else:
                _write_sheet(book.add_worksheet(name), frame, style)
                note = f"Rounded. The exact values are in {stem}.csv."
            contents.append((stem, name, len(frame), captions.get(stem, ""), note))
        listing = pd.DataFrame(contents, columns=["table", "sheet", "rows", "caption", "note"])
        _write_sheet(book.add_worksheet(CONTENTS), listing, style)
    path.write_bytes(file.getvalue())


def _sheet_names(stems: Iterable[str]) -> Iterable[str]:
    taken = {CONTENTS.casefold(), "history"}  # Excel keeps the second name for itself.
    for stem in stems:
        name = base = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", stem)[:MAX_NAME].strip() or "table"
        copies = 1
        while name.casefold() in taken:
            copies += 1
            name = f"{base[: MAX_NAME - 1 - len(str(copies))]} {copies}"
        taken.add(name.casefold())
        yield name


def _write_sheet(sheet: Any, frame: pd.DataFrame, style: Any) -> None:
    # The text format keeps `007` and `=1+1` as text even when the cell is edited.
    text = {align: style(num_format="@", align=align) for align in ("left", "right")}
    number = cache(lambda shape: style(num_format=_pattern(shape)))
    sheet.freeze_panes(1, 0)
    for index, cells in enumerate(rounded_columns(frame)):
        column = frame.iloc[:, index]
        numeric = column.dtype.kind in "fiu"
        align = "right" if numeric or is_printed(column) else "left"
        heading = style(bold=True, bottom=1, align=align, num_format="@")
        _write_text(sheet, 0, index, str(column.name), heading)
        # All digits as 0, so that a column has few shapes, and each a format.
        shapes = "\n".join(cells).translate(_ZEROS).split("\n") if numeric and cells else cells
        for row, (cell, shape) in enumerate(zip(cells, shapes, strict=True), start=1):
            if numeric and shape not in _NOT_NUMBERS:
                sheet.write_number(row, index, float(cell), number(shape))
            elif cell:
                _write_text(sheet, row, index, cell, text[align])
        longest = max(len(cell.encode("utf-8")) for cell in {str(column.name), *shapes})
        sheet.set_column(index, index, min(max(longest + 2, 8), 60))


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:MAX_TEXT], style)
    else:
        sheet.write_string(row, column, text[:MAX_TEXT], style)


def _pattern(cell: str) -> str:
    """The Excel format that shows a number with the digits of `cell`."""
    mantissa, exponent, _ = cell.partition("e")
    decimals = len(mantissa.partition(".")[2])
    return ("0." + "0" * decimals if decimals else "0") + ("E+00" if exponent else "")
