"""A grading standard, with its grades down the rows, across the columns, or in a long list."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simlab.arrays import Floats
from simlab.errors import InputError, listed
from simlab.tables.read.names import folded, names_an_id
from simlab.tables.read.numerals import tidy
from simlab.tables.shapes.intervals import Interval, parse_interval
from simlab.tables.table import Table

__all__ = ["Intervals", "read_standard"]

GRADE_NAME = re.compile("grades?|class|level|category|等级|级别|类别|класс")
LOW_ENDS, HIGH_ENDS = ("low", "lower", "min", "from"), ("high", "upper", "max", "to")
END = re.compile(rf"(?:(.+?)[\s_.-]+)?({'|'.join(LOW_ENDS + HIGH_ENDS)})", re.IGNORECASE)
SIGN = re.compile(r"\s*([<>]=?|[≤≥⩽⩾≦≧])\s*")
UNIT = re.compile(r"\s*(?:[(\[（].*[)\]）]|, .*)$")
STATES_A_UNIT = re.compile(
    r"[/%°℃℉µμ]|[^\W\d][-−–⁻][123¹²³]|\b(?:per|pp[mbt]|[kmucdn]?(?:[gmM]|mol)|mS|ft)\b"
)
NUMBERED = re.compile(rf"(?:{GRADE_NAME.pattern})?(\d+(?:\.0*)?|[ivx]+)[类级]?")
ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
VALUE = re.compile(r"[-+<>≤≥\[( =.]*\d(?!/)")
NOTE = re.compile(r"[:：*`]|\S+ \S+ \S")
UNIT_NAMES = ("unit", "units", "单位")
OTHER_LABELS = ("", *UNIT_NAMES)  # R and pandas leave the row numbers unnamed.
NO_END = ("", "-", "—", "/", "inf", "-inf", "+inf", "∞", "-∞", "+∞")


@dataclass(frozen=True, eq=False)
class Intervals:
    """Each array is (grades, indicators), and holds that field of an `Interval`."""

    grades: list[str]
    indicators: list[str]
    """As the cases' file spells them."""
    low: Floats
    high: Floats
    has_low: Floats
    has_high: Floats


class Cell(NamedTuple):
    text: str
    place: str


def read_standard(table: Table, cases: Table) -> Intervals:
    """Take a grading standard from a table.

    Parameters
    ----------
    table : Table
        The standard, with its grades down the rows, across the columns, or in a long list.
    cases : Table
        The cases to grade, whose columns name the indicators.

    Returns
    -------
    Intervals
        Grades keep their order, unless they are numbered.
    """
    return _Reader(table, cases).read()


class _Reader:
    """Brings every layout to lines: a name, then a cell for each grade."""

    def __init__(self, table: Table, cases: Table) -> None:
        self.table, self.cases = table, cases

    def read(self) -> Intervals:
        lines = self.lines()
        grades = self.grade_names(lines)
        ends: dict[str, dict[str, list[Interval]]] = {}
        for head, *cells in lines:
            name, side = self.indicator(head.text)
            if self.is_label([head, *cells]) or not (name or any(map(self.is_value, cells))):
                continue
            name = name or self.cases.find(END.sub(r"\1", head.text) if side else head.text)
            sides = ends.setdefault(name, {})
            if (sides and {*sides, side} != {"low", "high"}) or side in sides:
                raise InputError(f"{head.place}: '{name}' is given twice. Delete one.")
            sides[side] = [self.interval(cell, head.text, side) for cell in cells]
        if not ends:
            raise InputError(
                f"{self.table.path} gives intervals for none of the columns of {self.cases.path}: "
                f"{listed(self.cases.columns)}. Name the indicators alike in both files."
            )
        # Of an indicator's two columns of ends, each is NaN where the other has its values.
        merged = [np.fmax.reduce(list(sides.values())) for sides in ends.values()]
        order = _numbered_order(grades)
        return Intervals([grades[k] for k in order], list(ends), *np.transpose(merged)[:, order])

    def lines(self) -> list[list[Cell]]:
        """The table's columns, or its rows if it has a column of indicators."""
        grid = self.table.grid
        cells = list(map(grid.row, range(len(grid))))
        width = max(map(len, cells))
        rows = [
            [Cell(grid.cell(r, c), grid.cell_place(r, c)) for c in range(width)]
            for r, row in enumerate(cells)
            if any(row) and not (NOTE.search(row[0]) and not any(row[1:]))
        ]
        if len(rows) > 1 and rows[1][0].text in ("", "-") and not any(map(self.is_value, rows[1])):
            self.check_units(rows[0], rows.pop(1))
        columns = [
            list(column) for column in zip(*rows, strict=True) if any(c.text for c in column)
        ]
        names = max(columns, key=lambda column: self.known(column[1:]))
        if self.known(names[1:]) <= self.known(rows[0]):
            return columns
        others = [column for column in columns if column is not names]
        for column in others:
            if folded(column[0].text) in UNIT_NAMES:
                self.check_units(names, column)
        labels = next((column for column in others if _names_grades(column[0])), None)
        if labels and len({cell.text for cell in names}) < len(names):
            return self.widened(names, labels, others)
        # A column of signs belongs with the names. One of units or serial numbers is no grade.
        kept = []
        for column in others:
            if all(SIGN.fullmatch(cell.text) for cell in column[1:]):
                names = [Cell(a.text + b.text, a.place) for a, b in zip(names, column, strict=True)]
            elif not self.is_label(column) and any(map(self.is_value, column[1:])):
                kept.append(column)
        names = [Cell("grade", names[0].place), *names[1:]]
        return [list(row) for row in zip(names, *kept, strict=True)]

    def check_units(self, names: Sequence[Cell], units: Sequence[Cell]) -> None:
        """Refuse a unit that is not the one in the name of the cases' column."""
        for name, unit in zip(names, units, strict=True):
            column = self.indicator(name.text)[0] or ""
            stated = bracket[0] if (bracket := UNIT.search(column)) else ""
            ours, theirs = _unit_words(unit.text), _unit_words(stated)
            # A bracket may say "as N", and a unit "mg O2/L".
            if STATES_A_UNIT.search(stated) and not (ours <= theirs or theirs <= ours):
                raise InputError(
                    f"{unit.place}: the standard is in {unit.text}, but the cases have '{column}'. "
                    "Convert one of them or, if the units are the same, write them alike."
                )

    def widened(
        self, names: list[Cell], labels: list[Cell], others: list[list[Cell]]
    ) -> list[list[Cell]]:
        """Lines from a list that has a row for each indicator and grade."""
        grades = {cell.text: cell for cell in labels[1:]}
        lines = [[labels[0], *grades.values()]]
        for name in dict.fromkeys(cell.text for cell in names[1:]):
            rows = [r for r, cell in enumerate(names) if r and cell.text == name]
            if sorted(labels[r].text for r in rows) != sorted(grades):
                raise InputError(
                    f"{names[rows[0]].place}: '{name}' needs one row for each grade: "
                    f"{listed(grades)}."
                )
            rows.sort(key=lambda r: list(grades).index(labels[r].text))
            for column in others:
                cells, is_end = [column[r] for r in rows], END.fullmatch(column[0].text)
                if is_end or self.has_intervals(cells):
                    head = f"{name}_{is_end[2]}" if is_end else name
                    lines.append([Cell(head, names[rows[0]].place), *cells])
        return lines

    def grade_names(self, lines: list[list[Cell]]) -> list[str]:
        """Takes the line that names the grades out of `lines`."""
        named = (line for line in lines if _names_grades(line[0]) and self.is_label(line))
        head, *cells = line = next(named, lines[0])
        name, side = self.indicator(head.text)
        if not self.is_label(line) and (name or side or self.has_intervals(cells)):
            raise InputError(
                f"{self.table.path}: the standard needs a column 'grade' that names each row."
            )
        grades = [cell.text for cell in cells]
        for k, cell in enumerate(cells):
            if not cell.text or cell.text in grades[:k]:
                raise InputError(f"{cell.place}: each grade needs its own name.")
        lines.remove(line)
        return grades

    def indicator(self, heading: str) -> tuple[str | None, str]:
        """The cases' column that a heading means, and "low" or "high" if it holds one end."""
        heading = SIGN.sub(" ", heading).strip()
        end = END.fullmatch(UNIT.sub("", heading))
        if (name := self.column(heading)) or not (end and end[1]):
            return name, ""
        return self.column(end[1]), "low" if end[2].lower() in LOW_ENDS else "high"

    def column(self, name: str) -> str | None:
        """One file may state a unit that the other leaves out, but two units must be the same."""
        columns = self.cases.columns
        found = [c for c in columns if folded(c) == folded(name)] or [
            c
            for c in columns
            if folded(UNIT.sub("", c)) == folded(name) or folded(UNIT.sub("", name)) == folded(c)
        ]
        if not name or not found:
            return None
        return found[0] if len(found) == 1 else self.cases.find(name)

    def known(self, cells: Sequence[Cell]) -> int:
        """How many indicators these cells name."""
        names = {self.indicator(cell.text)[0] for cell in cells if not _names_grades(cell)}
        names.discard(None)
        return len(names)

    def has_intervals(self, cells: Sequence[Cell]) -> bool:
        return any(parse_interval(cell.text, self.table.parse) for cell in cells)

    def is_label(self, line: Sequence[Cell]) -> bool:
        """Whether a line holds grades, serial numbers or units. NO and level can be indicators."""
        head, *cells = line
        named = _names_grades(head) or names_an_id(head.text) or folded(head.text) in OTHER_LABELS
        return named and not self.has_intervals(cells)

    def is_value(self, cell: Cell) -> bool:
        """Whether a cell is an interval or begins like one: a typing slip is never skipped."""
        return bool(VALUE.match(tidy(cell.text)) or self.has_intervals([cell]))

    def interval(self, cell: Cell, heading: str, side: str) -> Interval:
        """A bare number is the end that its heading names, or a limit with its heading's sign."""
        is_blank = tidy(cell.text) in NO_END
        number, sign = math.nan if is_blank else self.table.parse(cell.text), SIGN.search(heading)
        if number is not None and side:
            return Interval(number, math.nan) if side == "low" else Interval(math.nan, number)
        if number is not None and math.isnan(number):
            return Interval(math.nan, math.nan)
        text = sign[1] + cell.text if sign and number is not None else cell.text
        if not side and (interval := parse_interval(text, self.table.parse)):
            return interval
        if side:
            raise InputError(f"{cell.place}: '{cell.text}' is not a number. Give one, or nothing.")
        if number is not None:
            raise InputError(
                f"{cell.place}: '{cell.text}' could be the grade's upper or lower limit. Write "
                f"<={cell.text} or >={cell.text}, or put the sign once in the name: '{heading} <='."
            )
        raise InputError(
            f"{cell.place}: '{cell.text}' is not an interval of '{heading}'. Write it like "
            "46.7-136.7, <46.7 or >=283.3, without units or thousands separators, or give the "
            "ends in two columns, NAME_low and NAME_high."
        )


def _unit_words(text: str) -> set[str]:
    """The same for µg/L and ug l-1, but not for /mL and /100 mL."""
    plain = re.sub(r"(?<=00) ", "", re.sub("[µμ]", "u", tidy(text)))
    return set(re.findall(r"(?:\d+00)?[^\W\d_¹]+|%", plain))


def _names_grades(head: Cell) -> bool:
    return bool(GRADE_NAME.fullmatch(folded(head.text)))


def _numbered_order(grades: Sequence[str]) -> list[int]:
    """Grades that all have Arabic or Roman numbers go by them."""
    numbers = []
    for grade in grades:
        match = NUMBERED.fullmatch(folded(grade))
        if not match or (match[1].isalpha() and match[1] not in ROMAN):
            return list(range(len(grades)))
        numbers.append(ROMAN.index(match[1]) + 1 if match[1] in ROMAN else float(match[1]))
    return sorted(range(len(grades)), key=numbers.__getitem__)
