"""Workbooks (xlsx, xls, ods) and SPSS files, as sheets of text."""

import datetime
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from simlab.errors import InputError, listed, suggest
from simlab.tables.options import ReadOptions
from simlab.tables.read.cells import Rows
from simlab.tables.read.markup import read_markup
from simlab.tables.read.names import folded
from simlab.tables.read.numerals import TWO_READINGS, find_notation
from simlab.tables.read.sheet import STORED, Sheet, check_size, letters

MAX_UNPACKED_BYTES = 2**30
FIXED_FORMAT = re.compile(r"[#,]*0?(?:\.(0+))?(%?)(?:[_;].*)?")


def read_workbook(path: Path, options: ReadOptions, *, shown: bool = False) -> Iterator[Sheet]:
    """The chosen sheet, or each visible one. `shown` gives numbers as their formats show them."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_unpacked_size(path)
        # From a stream, the format is taken from the content and not from the file's name.
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if options.sheet is not None:
            names = [_find_sheet(path, options.sheet, [sheet.name for sheet in sheets], names)]
        for name in names:
            yield _read_sheet(path, book, name, options, shown)
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it again as xlsx, with no "
            "password and no stray cells far from the table."
        ) from None


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} unpacks to {size / 2**30:.1f} GB, and the limit is "
                f"{MAX_UNPACKED_BYTES / 2**30:g} GB. Save the table as CSV."
            )


def _find_sheet(path: Path, wanted: str, names: list[str], visible: list[str]) -> str:
    """The sheet of that name, else of that number."""
    for name in sorted(names, key=lambda name: name != wanted):
        if folded(name) == folded(wanted):
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(visible):
        return visible[int(wanted) - 1]
    raise InputError(f"{path} has no sheet '{wanted}'. {suggest(wanted, names)}")


def _read_sheet(path: Path, book: Any, name: str, options: ReadOptions, shown: bool) -> Sheet:
    from python_calamine import MergedCellsNotSupported

    markup = read_markup(path, name, formats=shown)
    try:
        source = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = source.merged_cell_ranges
    except MergedCellsNotSupported:
        source, merged = book.get_sheet_by_name(name, load_merged_cells=False), markup.merged
    (_, left), (bottom, right) = source.start or (0, 0), source.end or (0, 0)
    check_size(path, bottom + 1, right + 1)
    rows = source.to_python(skip_empty_area=False)
    # A name merged down over its replicates belongs to each. A measurement does not.
    for (first, column), (last, _) in merged:
        inside = first < len(rows) and column <= right
        if inside and (column == left or isinstance(rows[first][column], str)):
            for row in rows[first + 1 : last + 1]:
                if row[column] != "":  # pandas overstates the spans in an ods file.
                    break
                row[column] = rows[first][column]
    for line, row in enumerate(rows if shown and markup.formats else [], start=1):
        row[:] = [_shown(c, markup.formats.get(f"{letters(j)}{line}")) for j, c in enumerate(row)]
    sheet = _sheet(path, rows, 1, {"format": "workbook", "sheet": name}, options)
    if markup.formats and not shown:
        _mark_per_cent(sheet, rows, markup.formats)
    if hidden := [n for n in markup.hidden if n <= len(rows) and set(rows[n - 1]) != {""}]:
        note = (
            f"{sheet.title} has hidden rows, which were read like the others: {listed(hidden)}. "
            "--skip-lines leaves a row out."
        )
        sheet = replace(sheet, notes=(note,) if set(hidden) - set(options.skip_lines) else ())
    if markup.uncalculated:
        doubt = (
            f"{sheet.title} has formulas that were never calculated: {listed(markup.uncalculated)}"
            ". Open the file in Excel or LibreOffice, recalculate, and save it."
        )
        sheet = replace(sheet, doubt=doubt)
    return sheet


def _mark_per_cent(sheet: Sheet, rows: list[list[Any]], cells: Iterable[str]) -> None:
    """Mark the stored numbers among `cells`, such as B7. A format may lie beyond the table."""
    columns = {letters(column): column for column in range(sheet.values.shape[1])}
    for cell in cells:
        name = cell.rstrip("0123456789")
        row, column = int(cell[len(name) :]) - 1, columns.get(name)
        if row < len(rows) and column is not None and type(rows[row][column]) is float:
            sheet.percent[row, column] = STORED


def read_spss(path: Path, options: ReadOptions) -> Sheet:
    """The variables of a .sav file. Those that have a label for each value are read as text."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(f"{path} is an SPSS file. To read it: pip install pyreadstat") from None
    try:
        frame, meta = pyreadstat.read_sav(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{path} cannot be read: {error}. Save it again from SPSS.") from None
    for name, labels in meta.variable_value_labels.items():
        measured = meta.variable_measure.get(name) in ("scale", "ordinal")
        if not measured and frame[name].dropna().isin(labels).all():
            frame[name] = frame[name].map(labels)
    rows = [list(frame.columns), *frame.to_numpy(dtype=object, na_value="").tolist()]
    return _sheet(path, rows, 0, {"format": "spss"}, options)


def _sheet(
    path: Path, stored: list[list[Any]], first: int, reading: dict[str, str], options: ReadOptions
) -> Sheet:
    rows = [[cell if type(cell) is float else _text(cell) for cell in row] for row in stored]
    notation = find_notation(rows, None, options)
    return Sheet.of(Rows(rows, np.arange(len(rows)) + first), path, reading, notation)


def _text(cell: object) -> str:
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    # Typed as text, 1.234 may mean thousands. A zero-width space tells it from a stored number.
    return f"{cell}\u200b" if TWO_READINGS.fullmatch(str(cell).strip()) else str(cell)


def _shown(cell: object, code: str | None) -> object:
    if isinstance(cell, float) and code and (fixed := FIXED_FORMAT.fullmatch(code)):
        return format(cell, f".{len(fixed[1] or '')}{fixed[2] or 'f'}")
    return cell
