"""Finds the table in a sheet: its header, and the title and units around it."""

import re
from dataclasses import dataclass

import numpy as np

from simlab.arrays import Booleans, Floats
from simlab.errors import InputError
from simlab.tables.read.names import AXIS_NAME, is_monotonic, names_an_id
from simlab.tables.read.numerals import MISSING_MARKS, WORD, tidy
from simlab.tables.read.sheet import Sheet

HEADER_WITHIN = 200
UNIT = re.compile(
    r"[(\[].*[)\]]|:?-{3,}:?|.{0,8}[/%°℃‰·²³$€£¥₽].{0,8}|[kmµμcdn]?[glms]|t|ha|h|d|min|days?|ppm|cp|rvu"
    r"|units?|единиц\w*|[кмс]?[глм]|т|ц|шт\.?|单位|[千毫厘]?[克米]|公斤|天|个"
)
BOUND = re.compile(r"[<>≤≥~≈]|[(\[][\d.,]+[)\]]|[\d.,]+ ?%")
TITLE = re.compile(r"(?:table|таблица|表) ?s?[0-9]", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Row numbers within a sheet."""

    header: int | None
    start: int
    """The first sample."""
    top: int
    """The first row below the title. A triangular matrix starts above its first full row."""
    doubt: str = ""
    """Why the columns cannot be told by name, if so."""


def find_layout(sheet: Sheet, values: Floats, header_row: int | None) -> Layout:
    if header_row == 0:
        return Layout(None, 0, 0)
    if header_row is not None:
        (rows,) = np.nonzero(sheet.lines == header_row)
        if not rows.size:
            raise InputError(
                f"{sheet.title} has nothing on line {header_row}. Give --header-row the line "
                "that names the columns, counted from 1."
            )
        return Layout(int(rows[0]), _below_units(sheet, values, int(rows[0])), int(rows[0]))

    sample = values[sheet.spread(20_000)]
    sample = sample[(len(sample) + 1) // 3 :]
    numeric = np.isfinite(sample).sum(axis=0) > (sample == WORD).sum(axis=0)
    header = _likeliest_header(sheet, values, numeric, np.median((~np.isnan(sample)).sum(axis=1)))
    top = _top_of_triangle(sheet, header)
    if sheet.reading["format"] == "spss" or _is_header(sheet, values, header, numeric):
        return Layout(header, _below_units(sheet, values, header), top)
    doubt = (
        f"{sheet.place(header)} holds numbers where the columns' names should be. If they are "
        f"names, give --header-row {sheet.lines[header]}. If the table has no header, give "
        "--header-row 0, and its columns are V1, V2 and so on."
    )
    return Layout(None, header, top, doubt)


def _likeliest_header(sheet: Sheet, values: Floats, numeric: Booleans, width: float) -> int:
    """Of the rows above the first sample, the one with the most names.

    A tie goes to the earlier row, so that a sample full of words is refused and not swallowed.
    """
    best, most = 0, 0
    for row in range(min(len(sheet), HEADER_WITHIN)):
        cells = sheet.row(row)
        filled = [cell for cell in cells if cell]
        corner = not cells[0] and len(filled) == len(cells) - 1
        detail = 0 < len(filled) <= 2 and filled[0].endswith((":", "："))
        if detail or len(filled) + corner <= width / 2:
            continue
        words = (values[row, numeric] == WORD).sum()
        named = words > np.isfinite(values[row, numeric]).sum()
        wavelengths = 2 * most < width and _is_axis(values, row, numeric)
        if most and 2 * words <= numeric.sum() and not wavelengths:
            if max(most, len(filled)) >= width:
                break
            continue  # A detail of the export, such as "Samples,28".
        names = len(set(filled)) + corner
        if not most or _outranks(sheet, values, row, best, names - most, named):
            best, most = row, names
        if not named and names >= width:
            break
    return best


def _outranks(sheet: Sheet, values: Floats, row: int, best: int, more: int, named: bool) -> bool:
    """Whether a row is a likelier header than an earlier one, beside which it has `more` names."""
    cells, earlier = sheet.row(row), sheet.row(best)
    after_gap = named and sheet.lines[row] > sheet.lines[row - 1] + 1
    if not after_gap and _is_units(cells, values[row]):
        return False
    if named and TITLE.match(earlier[0]):
        return True
    own_id, earlier_id = (any(map(names_an_id, names[:2])) for names in (cells, earlier))
    if named and own_id and not earlier_id:
        return True
    if earlier_id and not own_id and sum(map(bool, earlier)) >= sum(map(bool, cells)):
        return False
    return bool(more + after_gap > 0)


def _is_axis(values: Floats, row: int, numeric: Booleans) -> bool:
    """Whether a row's numbers run in order, as wavelengths do and the rows below don't."""
    columns = numeric & np.isfinite(values[row])
    axis, below = values[row, columns], values[row + 1 : row + 21, columns]
    if len(axis) < 5 or not len(below):
        return False
    steps = np.sign(np.diff(axis))
    if max((steps > 0).mean(), (steps < 0).mean()) < (0.9 if len(axis) > 20 else 1):
        return False
    alike = (np.sign(np.diff(np.where(below == WORD, np.nan, below))) == steps).mean(axis=1) > 0.9
    return _stands_apart(values, row, columns) and (alike.mean() < 0.5 or _evenly_spaced(axis))


def _stands_apart(values: Floats, row: int, columns: Booleans) -> bool:
    """Whether a row's numbers lie outside the range of those below them."""
    own, below = values[row, columns], values[row + 1 : row + 21, columns]
    known = np.isfinite(below)
    inside = (known & (below <= own)).any(axis=0) & (known & (below >= own)).any(axis=0)
    return bool(inside.sum() < 0.1 * len(own))


def _evenly_spaced(axis: Floats) -> bool:
    steps = np.diff(axis)
    return len(axis) > 2 and steps[0] != 0 and bool(np.allclose(steps, steps[0], rtol=0.01, atol=0))


def _is_header(sheet: Sheet, values: Floats, row: int, numeric: Booleans) -> bool:
    cells = sheet.row(row)
    words, figures = (values[row, numeric] == WORD).sum(), numeric & np.isfinite(values[row])
    if not numeric.any() or len(sheet) == 1 or words >= figures.sum():
        return True
    first = int(np.argmax(~np.isnan(values[row : row + 20]).all(axis=0)))
    corner = "".join(cells[first : first + 1])
    numbers = values[row, np.isfinite(values[row])]
    return (
        not corner
        or names_an_id(corner)
        or bool(AXIS_NAME.match(corner))
        or bool(words and _stands_apart(values, row, figures))
        or _is_axis(values, row, numeric)
        or (_evenly_spaced(numbers) and numbers[0] >= 100 and is_monotonic(numbers.tolist()))
    )


def _is_units(cells: list[str], values: Floats) -> bool:
    filled = [tidy(cell) for cell in cells if cell not in ("", "-")]
    words = [cell for cell in filled if cell == "---" or cell not in MISSING_MARKS]
    units = sum(bool(UNIT.fullmatch(word)) and not BOUND.match(word) for word in words)
    return not np.isfinite(values).any() and 2 * units >= len(filled) > 0


def _below_units(sheet: Sheet, values: Floats, header: int) -> int:
    below = header + 1
    if below + 1 < len(sheet) and np.isfinite(values[below + 1]).any():
        cells = sheet.row(below)
        over_numbers = np.isfinite(values[below + 1, : len(cells)])
        own = [cell for cell, number in zip(cells, over_numbers, strict=True) if number]
        if _is_units(own, values[below]) or set(cells) <= {"", "-"}:
            return below + 1
        # The names once more, in another language.
        twice = all(any(map(names_an_id, sheet.row(row)[:2])) for row in (header, below))
        if (
            twice
            and over_numbers.any()
            and (values[below, : len(cells)][over_numbers] == WORD).all()
        ):
            return below + 1
    return below


def _top_of_triangle(sheet: Sheet, header: int) -> int:
    """Where the rows start that each hold one cell more, if the first full row is among them."""
    rows = range(min(len(sheet), max(header + 3, HEADER_WITHIN // 2)))
    counts = [sum(map(bool, sheet.row(row))) for row in rows]
    if header + 1 >= len(counts) or counts[header + 1] != counts[header] + 1:
        return header if header or len(counts) < 3 else 0
    top = header
    while (
        top and counts[top - 1] + 1 == counts[top] and np.ptp(sheet.lines[top - 1 : top + 1]) == 1
    ):
        top -= 1
    return top if counts[-1] - counts[header] == len(counts) - 1 - header else header
