"""Finds the table in a sheet: its header, and the title and units around it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from simlab.arrays import Booleans, Integers
from simlab.errors import InputError
from simlab.tables.read.evidence import share_outside
from simlab.tables.read.names import AXIS_NAME, names_an_id
from simlab.tables.read.numerals import MISSING_MARKS, WORD, tidy
from simlab.tables.read.sheet import Sheet

HEADER_WITHIN = 200
UNIT = re.compile(
    r"[(\[]\D.*[)\]]|:?-{3,}:?|(?![<>≤≥~≈\d]).{0,8}[/%°℃‰·²³$€£¥₽].{0,8}|[kmµμcdn]?[glms]|t|ha|h|d"
    r"|min|days?|ppm|cp|rvu|units?|единиц\w*|[кмс]?[глм]|т|ц|шт\.?|单位|[千毫厘]?[克米]|公斤|天|个"
)


@dataclass(frozen=True)
class Layout:
    """Row numbers within a sheet."""

    header: int | None
    start: int
    """The first row below the header."""
    top: int
    """The first row below the title. A triangular matrix starts above its first full row."""
    doubt: str = ""
    """Why the columns cannot be told by name, if so."""
    names: Sequence[str] = ()
    """The columns' names, if they take two rows."""


def find_layout(sheet: Sheet, header_row: int | None) -> Layout:
    if sheet.turned is not None or sheet.reading["format"] in ("spss", "scans"):
        return Layout(0, 1, 0)
    if header_row == 0:
        return Layout(None, 0, 0)
    if header_row is not None:
        (rows,) = np.nonzero(sheet.cells.lines[sheet.rows] == header_row)
        if not rows.size:
            raise InputError(
                f"{sheet.title} has nothing on line {header_row}. Give --header-row the line "
                "that names the columns, counted from 1."
            )
        return replace(_with_header(sheet, row := int(rows[0]), row), doubt="")
    header, certain = _find_header(sheet)
    top = _top_of_triangle(sheet, header)
    if certain:
        return _with_header(sheet, header, top)
    doubt = (
        f"{sheet.place(header)} holds numbers where the columns' names should be. If they are "
        f"names, give --header-row {sheet.line(header)}. If the table has no header, give "
        "--header-row 0, and its columns are V1, V2 and so on."
    )
    return Layout(None, header, top, doubt)


def _with_header(sheet: Sheet, header: int, top: int) -> Layout:
    start, own = header + 1, sheet.row(header)
    heads = _heads_columns(sheet, start)
    if heads is None and _joined_names(sheet, header):
        doubt = (
            f"{sheet.place(start)} has no name, and may be the header's second row. Give "
            f"{sheet.option_to_skip(start)} if it is, or --header-row {sheet.line(header)} if it "
            "is a sample."
        )
        return Layout(header, start, top, doubt)
    if heads and (names := _joined_names(sheet, header)):
        start += 1
    else:  # The row above only completes the names that repeat, and bare years.
        repeated = {name for name, count in Counter(own).items() if name and count > 1}
        joined = _joined_names(sheet, header - 1) if header and repeated else []
        pairs = zip(own, joined, strict=False)
        names = [b if not a or a in repeated or a.isdigit() else a for a, b in pairs]
    if names and not names[0] and not any(sheet.row(start)[1:]):
        names[0], start = sheet.cell(start, 0), start + 1  # pandas gives its index a third row.
    return Layout(header, start, top, names=names)


def _heads_columns(sheet: Sheet, row: int) -> bool | None:
    """Whether a row has no sample's name, and cells unlike a sample's. None if that is unclear."""
    if row + 3 > len(sheet):
        return False
    values, below = sheet.values[row], sheet.values[row + 1 : row + 21]
    first = int(np.isnan(below[:2]).all(axis=0).argmin())
    above, name = sheet.cell(row - 1, first), sheet.cell(row, first)
    if name not in ("", above) and (above or not names_an_id(name)):
        return False
    numbers, words = np.isfinite(values), values == WORD
    own, over = values[numbers], _headings(sheet, row - 1)
    if (words & np.isfinite(below).any(axis=0)).sum() >= len(own):
        return True
    shared = (np.bincount(over)[over] > 1)[numbers]
    with np.errstate(all="ignore"):
        years = own.min() > 1900 and set(np.diff(own)[np.diff(over[numbers]) == 0]) == {1}
        counted = years or (shared.all() and not words[first + 1 :].any())
        if counted and not (own % 1).any():
            return True
        far = share_outside(own, np.where(below == WORD, np.nan, below)[:, numbers], 3) > 0.5
    repeats = np.unique_counts(own[shared]).counts
    if not far and not (len(repeats) > 1 and repeats.min() > 1):
        return False
    # A heading of one column needs no subheading, so a number there may be an odd sample's.
    return True if np.isin(own, own[shared]).all() else None


def _headings(sheet: Sheet, row: int) -> Integers:
    """For each column, the one where its heading starts. A blank or a repeat continues one."""
    cells = _padded(sheet, row)
    starts = [j if cell and cell != cells[j - 1] else 0 for j, cell in enumerate(cells)]
    return np.maximum.accumulate(starts)


def _padded(sheet: Sheet, row: int) -> list[str]:
    width = sheet.values.shape[1]
    return (sheet.row(row) + [""] * width)[:width]


def _joined_names(sheet: Sheet, row: int) -> list[str]:
    """The names in this row and the next, if one spans several, as Yield does 2019 and 2020."""
    if row + 3 > len(sheet):
        return []
    filled = (~np.isnan(sheet.values[row + 2 : row + 12])).mean(axis=0) > 0.5
    upper, lower, over = _padded(sheet, row), _padded(sheet, row + 1), _headings(sheet, row)
    spans = filled & (np.bincount(over, filled)[over] > 1) & (over > filled.argmax())
    names = [
        f"{upper[start]} {lower[j]}" if spans[j] else upper[j] or lower[j]
        for j, start in enumerate(over)
    ]
    used = list(compress(names, filled))
    fits = spans.any() and all(compress(lower, spans)) and len(set(used)) == len(used)
    return names if fits else []


def _find_header(sheet: Sheet) -> tuple[int, bool]:
    """Of the rows down to the first full one of numbers, that with the most names.

    A tie goes to the earlier row, so that a sample full of words is refused and not swallowed.
    """
    sample = sheet.values[sheet.spread(60)]
    sample = sample[(len(sample) + 1) // 3 :]
    numeric = np.isfinite(sample).sum(axis=0) > (sample == WORD).sum(axis=0)
    width = np.median((~np.isnan(sample)).sum(axis=1))
    used = np.atleast_1d(~np.isnan(sample).all(axis=0)).tolist()
    count = sum(used)
    wide: list[int] = []
    ranks: dict[int, tuple[int, bool, bool, int]] = {}
    for row in range(min(len(sheet), HEADER_WITHIN)):
        cells, values = sheet.row(row), sheet.values[row, numeric]
        filled = list(filter(None, compress(cells, used)))
        corner = not cells[0] and len(filled) == count - 1
        if not filled or len(filled) + corner <= width / 2 or filled[0].endswith((":", "：")):
            continue
        wide.append(row)
        words, numbers = (values == WORD).sum(), np.isfinite(values).sum()
        full = len(filled) + corner >= width
        named = words > numbers or (not ranks and not numbers)
        if named or (full and not (ranks and max(ranks.values())[0] > width / 2)):
            after_gap = row > 0 and sheet.line(row) > sheet.line(row - 1) + 1
            names = len(set(filled)) + corner
            if named and ranks and not after_gap and is_units(filled):
                continue
            if named or words >= numbers or _numbers_are_names(sheet, row, numeric):
                ranks[row] = (names, any(map(names_an_id, cells[:2])), after_gap, -row)
        if full and (not named or (not numeric.any() and len(ranks) > 1)):
            break
    if ranks:
        return max(ranks, key=ranks.__getitem__), True
    first = min(wide, default=0)
    return first, len(sheet) == 1 or _numbers_are_names(sheet, first, numeric)


@np.errstate(all="ignore")  # Some instruments write 1e308 for "no reading".
def _numbers_are_names(sheet: Sheet, row: int, numeric: Booleans) -> bool:
    """Whether a row's numbers head their columns, as years, doses and wavelengths do."""
    values = sheet.values[row : row + 21]
    corner = sheet.cell(row, int(np.argmax(~np.isnan(values).all(axis=0))))
    if not corner or names_an_id(corner) or AXIS_NAME.match(corner):
        return True
    columns = numeric & np.isfinite(values[0])
    own, below = values[0, columns], np.where(values == WORD, np.nan, values)[1:, columns]
    steps = np.diff(own)
    even = len(own) > 2 and steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.01, atol=0)
    among = (below <= own).any(axis=0) & (below >= own).any(axis=0)
    # Wavelengths run in order, unlike the spectra below them.
    ordered = len(own) > 4 and abs(np.sign(steps).mean()) > 0.8
    unlike = 2 * ((np.sign(np.diff(below)) == np.sign(steps)).all(axis=1)).sum() < len(below)
    named = (values[0, numeric] == WORD).any() or (ordered and (even or unlike))
    return bool((even and own[0] >= 100) or (named and among.sum() < 0.1 * len(own)))


def is_units(cells: list[str]) -> bool:
    filled = [tidy(cell) for cell in cells if cell not in ("", "-")]
    units = [c for c in filled if UNIT.fullmatch(c) and (c == "---" or c not in MISSING_MARKS)]
    return 2 * len(units) >= len(filled) > 0


def _top_of_triangle(sheet: Sheet, header: int) -> int:
    """Where the rows start that each hold one cell more, if the first full row is among them."""

    def grows(row: int) -> bool:
        return sum(map(bool, sheet.row(row + 1))) == sum(map(bool, sheet.row(row))) + 1

    top = header
    if top + 1 < len(sheet) and all(map(grows, range(top, min(top + 50, len(sheet) - 1)))):
        while top and grows(top - 1) and sheet.line(top) == sheet.line(top - 1) + 1:
            top -= 1
    return top
