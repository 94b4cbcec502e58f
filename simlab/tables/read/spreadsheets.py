"""Workbooks (xlsx, xls, ods) and SPSS files, as sheets of text."""

import datetime
import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError, iterparse

import numpy as np

from simlab.errors import InputError, suggest
from simlab.tables.read.names import folded
from simlab.tables.read.numerals import TWO_READINGS
from simlab.tables.read.sheet import SEPARATOR, Sheet, check_size

MAX_UNPACKED_BYTES = 2**30
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def sheet_names(path: Path) -> tuple[list[str], list[str]]:
    """The names of all of a workbook's sheets, and of those that the user can see."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    with _workbook(path) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    return [sheet.name for sheet in sheets], visible


def find_sheet(path: Path, wanted: str) -> str:
    """The sheet of that name, else of that number."""
    names, visible = sheet_names(path)
    for name in sorted(names, key=lambda name: name != wanted):
        if folded(name) == folded(wanted):
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(visible):
        return visible[int(wanted) - 1]
    raise InputError(f"{path} has no sheet '{wanted}'. {suggest(wanted, names)}")


def read_sheet(path: Path, name: str) -> Sheet:
    from python_calamine import MergedCellsNotSupported

    with _workbook(path) as book:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # An ods file.
            sheet, merged = (
                book.get_sheet_by_name(name, load_merged_cells=False),
                _ods_merges(path, name),
            )
        (top, left), (bottom, right) = sheet.start or (0, 0), sheet.end or (0, 0)
        check_size(str(path), bottom - top + 1, right + 1)
        rows = sheet.to_python()
        # A name merged down over its replicates belongs to each. A measurement does not.
        for (first, column), (last, _) in merged:
            inside = top <= first <= bottom and left <= column <= right
            if inside and (column == left or isinstance(rows[first - top][column - left], str)):
                for row in rows[first - top + 1 : last - top + 1]:
                    if row[column - left] != "":  # pandas overstates the spans in an ods file.
                        break
                    row[column - left] = rows[first - top][column - left]
    records = [SEPARATOR * left + _record(row) for row in rows]
    lines = np.arange(len(rows)) + top + 1
    return Sheet(path, records, lines, reading={"format": "workbook", "sheet": name})


def _ods_merges(path: Path, name: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and the last cell of each range that is merged down. Calamine skips them."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"number-rows-spanned" not in content:
        return []
    merged, row = [], 0
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag == f"{ODS}table-row":
            column = 0
            for cell in element:
                if (span := int(cell.get(f"{ODS}number-rows-spanned", 1))) > 1:
                    merged.append(((row, column), (row + span - 1, column)))
                column += int(cell.get(f"{ODS}number-columns-repeated", 1))
            row += int(element.get(f"{ODS}number-rows-repeated", 1))
            element.clear()
        elif element.tag == f"{ODS}table":
            if element.get(f"{ODS}name") == name:
                break
            merged, row = [], 0
    return merged


def read_spss(path: Path) -> Sheet:
    """The variables of a .sav file. Those that have a label for each value are read as text."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f'{path} is an SPSS file. To read it, run: pip install "simlab[spss]"'
        ) from None
    try:
        frame, meta = pyreadstat.read_sav(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{path} cannot be read: {error}. Save it again from SPSS.") from None
    for name, labels in meta.variable_value_labels.items():
        measured = meta.variable_measure.get(name) in ("scale", "ordinal")
        if not measured and frame[name].dropna().isin(labels).all():
            frame[name] = frame[name].map(labels)
    rows = frame.to_numpy(dtype=object, na_value="").tolist()
    records = list(map(_record, [list(frame.columns), *rows]))
    return Sheet(path, records, np.arange(len(records)), reading={"format": "spss"})


def check_unpacked_size(path: Path) -> None:
    """Refuse a small archive that would unpack to more than memory holds."""
    with _unreadable(path), zipfile.ZipFile(path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} unpacks to {size / 2**30:.1f} GB, and the limit is "
                f"{MAX_UNPACKED_BYTES / 2**30:g} GB. Save the table as CSV."
            )


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from python_calamine import CalamineWorkbook

    # From a stream, the format is taken from the content and not from the file's name.
    with _unreadable(path), path.open("rb") as file:
        yield CalamineWorkbook.from_filelike(file)


@contextmanager
def _unreadable(path: Path) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it again as xlsx, with no "
            "password and no stray cells far from the table."
        ) from None


def _record(row: Sequence[object]) -> str:
    cells = [repr(cell).removesuffix(".0") if type(cell) is float else _text(cell) for cell in row]
    return SEPARATOR.join(cells)


def _text(cell: object) -> str:
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    text = str(cell).replace(SEPARATOR, " ")
    # Typed as text, 1.234 may mean thousands. A zero-width space tells it from a stored number.
    return f"{text}\u200b" if TWO_READINGS.fullmatch(text.strip()) else text
