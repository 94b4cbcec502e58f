"""What a column is for: measurements, codes or the names of the rows."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, filterfalse

import numpy as np
import pandas as pd

from simlab.arrays import Floats, Integers
from simlab.tables.read.cells import Coded
from simlab.tables.read.names import (
    CALENDAR_NAME,
    CODE_NAME,
    NUMBER_NAME,
    SERIAL_NAME,
    folded,
    names_an_id,
    names_the_design,
)
from simlab.tables.read.numerals import TWO_READINGS, WORD, Texts, tidy
from simlab.tables.read.sheet import Sheet

# Such as <0.5, 12 kg, 3.1a, 4±1 and (2.5): no numbers, but no labels either.
MEASUREMENT = re.compile(
    r"(?:[<>≤≥~≈(]|\w{0,2}[$£¥₠-₿]) ?=? ?-?[\d.,]+.*"
    r"|[+-]?\d+[.,]\d+[^\d.,/-].*|[+-]?\d+(?: ?±.*| [^\W\d].{0,5})"
    r"|[\d.,]+-|[+-]?inf(?:inity)?|\d+(?:[kmµ]g|[cmk]m|ml|ppm|°c?|℃|days?|[ксм][гм]|[天克米]|厘米)"
)
DATE = re.compile(r"\d{4}[-./]\d\d?[-./]\d|\d\d?(?:[./]\d\d?[./]|-\d\d?-\d\d|:)\d\d")
DATE_OR_NAME = re.compile(r"\d+\W\d+|\d\d-\d\d-\d\d")  # Or a range, as in 80-90.
ZERO_PADDED = re.compile(r"0[0-9]+")
# What pandas and R call a column without a header, once they have read and saved it again.
NO_HEADER = re.compile(r"|Unnamed: \d+|\.\.\.\d+|row\.?names")
R_ROWS = re.compile(r"X(?:\.[1-9])?")  # So does R's read.csv, but X may be a coordinate.
MOST_CLASSES = 8


@dataclass(frozen=True, eq=False)
class Column:
    body: Sheet
    position: int
    header: str

    @property
    def values(self) -> Floats:
        return self.body.values[:, self.position]

    @property
    def where(self) -> str:
        """As in "column 7", or "line 7" if it is a row in the file."""
        if self.body.turned is None:
            return f"column {self.position + 1}"
        return f"line {self.body.cells.lines[self.body.turned[self.position]]}"

    @cached_property
    def coded(self) -> Coded:
        return self.body.coded(self.position)

    @property
    def text(self) -> Texts:
        codes, texts = self.coded
        return texts[codes]

    @property
    def words(self) -> int:
        return self.body.word_counts[self.position]

    @cached_property
    def numbers(self) -> Floats:
        values, count = self.values, self.body.number_counts[self.position]
        return values if count == len(values) else values[np.isfinite(values)]

    @cached_property
    def is_whole(self) -> bool:
        numbers = self.numbers
        return not (len(numbers) and numbers[0] % 1) and bool((numbers == np.rint(numbers)).all())

    @cached_property
    def is_unique(self) -> bool:
        if len(self.numbers) == len(self.values):
            return bool(np.diff(np.sort(self.numbers)).all())
        # Sorting hashes takes half the time of filling a set.
        few = len(self.coded[1]) < len(self.values)
        return not few and bool(np.diff(np.sort(np.fromiter(map(hash, self.text), int))).all())

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether it is meant as numbers, whatever stray words it holds."""
        numbers = self.numbers
        if len(numbers) >= self.words:
            return len(numbers) > 0
        cells = self.text[self.values == WORD] if len(numbers) else self._sample()
        words = [tidy(cell) for cell in set(cells) if self.body.notation.value(cell) == WORD]
        classes = not len(numbers) and len(words) <= min(MOST_CLASSES, len(cells) / 3)
        if classes and not any(map(TWO_READINGS.fullmatch, words)):  # As in <25, 25-35 and >35.
            return False
        near = sum(bool(MEASUREMENT.fullmatch(c) or TWO_READINGS.fullmatch(c)) for c in words)
        fractions = np.unique(numbers[numbers % 1 != 0]).size
        return fractions > 1 or np.unique(numbers).size + near >= max(len(words) - near, 1)

    @cached_property
    def holds_text(self) -> bool:
        if not self.holds_numbers:
            return self.words > 0
        return self.is_whole and any(map(ZERO_PADDED.fullmatch, self._sample()))

    @property
    def may_name_rows(self) -> bool:
        """Dates and odd remarks do not."""
        cells = self._sample()
        return sum(bool(cell) and not DATE.match(cell) for cell in cells) > 0.75 * len(cells)

    @property
    def is_empty(self) -> bool:
        return not self.words and not len(self.numbers)

    def _sample(self) -> list[str]:
        if self.body.turned is not None:
            return list(self.text[:100])
        return [row[self.position] for row in self.body.sample if len(row) > self.position]


def find_codes(columns: Sequence[Column]) -> tuple[list[Column], list[Column]]:
    """The columns of numbers that are codes, and those that may be codes or measurements."""
    first = next((c for c in columns if not NO_HEADER.fullmatch(c.header)), None)
    numeric = [column for column in columns if column.holds_numbers and not column.holds_text]
    codes = [column for column in numeric if _is_code(column, column is first)]
    unsure = []
    measured = list(filterfalse(set(codes).__contains__, numeric))
    for column in measured:  # Up to the first that is a measurement for certain.
        if column.is_whole and len(column.numbers) > 3 and not np.ptp(column.numbers):
            continue
        if not column.is_whole or not (names := _names_to_the_right(column, columns)):
            break
        between = columns[columns.index(column) : columns.index(names)]
        among_measurements = any(c.holds_numbers and not c.is_whole for c in between)
        if names is columns[-1] or among_measurements or not _is_their_code(column, names, codes):
            unsure.append(column)
            break
        codes.append(column)
    unsure += [c for c in measured if _is_unsure(c, c is first, c is measured[0])]
    if all(folded(column.header) != "y" for column in columns):
        unsure += [c for c in measured if R_ROWS.fullmatch(c.header) and c.is_whole and c.is_unique]
    return codes, [column for column in unsure if column not in codes]


def _names_to_the_right(column: Column, columns: Sequence[Column]) -> Column | None:
    """The rows' names, if the column stands left of them and has a number for each row or name."""
    rows, text = len(column.values), [c for c in columns if c.holds_text and not c.holds_numbers]
    for other in sorted(text, key=lambda c: not (names_an_id(c.header) or c.is_unique)):
        theirs = _levels(other)
        varied = theirs.max() + 1 > max(rows / 4, min(rows - 1, 4))
        if names_an_id(other.header) or (varied and other.may_name_rows):
            own = _levels(column)
            distinct = own.max() + 1 > 0.9 * len(column.numbers)
            is_left = columns.index(column) < columns.index(other)
            return other if is_left and (distinct or np.array_equal(own, theirs)) else None
    return None


def _is_their_code(column: Column, names: Column, codes: Sequence[Column]) -> bool:
    """False where the text may be a breeder, a day or a Tukey letter, and the numbers a yield."""
    if names_an_id(names.header):
        return True
    if all(map(DATE_OR_NAME.fullmatch, filter(None, names.text))):
        return False
    if (levels := _levels(names)).max() + 1 <= 0.9 * len(levels):
        return np.array_equal(_levels(column), levels)
    return not any(code.is_unique and code.position < column.position for code in codes)


def _levels(column: Column) -> Integers:
    """Each row's value as a number from 0, in order of appearance."""
    keys = pd.factorize(column.coded[1])[0][column.coded[0]] if column.holds_text else column.values
    return np.asarray(pd.factorize(keys)[0])


def _is_code(column: Column, is_first: bool) -> bool:
    name, numbers = column.header, column.numbers
    if not column.is_whole or not len(numbers):
        return bool(CODE_NAME.fullmatch(name)) and (not len(numbers) or _is_dotted(column))
    if not column.words and _is_a_counter(numbers):
        return True
    if NO_HEADER.fullmatch(name):
        return column.is_unique or _repeats_or_counts(numbers)
    if not (an_id := names_an_id(name)) and not names_the_design(name):
        return False
    if an_id and (column.words or ((is_first or CODE_NAME.fullmatch(name)) and column.is_unique)):
        return True
    if is_first and CODE_NAME.fullmatch(name):  # A few items may come twice, or all in runs.
        levels, runs = len(np.unique(numbers)), np.count_nonzero(np.diff(numbers)) + 1
        if levels > 0.9 * len(numbers) or levels == runs:
            return True
    is_a_year = CALENDAR_NAME.fullmatch(folded(name)) and np.median(numbers) >= 1500
    return bool(is_a_year) or _repeats_or_counts(numbers)


def _is_a_counter(numbers: Floats) -> bool:
    """Whether they count without a slip, from 1 or as plots and years do: 1 2 3 1 2 3, 101 102."""
    if len(numbers) < 6 or not (numbers[0] == 1 or numbers[0] > 100) or numbers[1] > numbers[0] + 1:
        return False
    steps = numbers - numbers[0]
    run, top = max(int((steps != 0).argmax()), 1), int(steps.max()) + 1
    if top == 1 or len(steps) % (run * top):
        return False
    return bool((steps.reshape(-1, top, run) == np.arange(top)[:, None]).all())


def _is_dotted(column: Column) -> bool:
    """Whether they count after the point: 1.1 1.2 2.1 2.2, and 1.9 1.10."""
    cells = set(column.text) - {""}
    parts = (re.fullmatch(r"(\d+[.,])([1-9]\d{0,3})", cell) for cell in cells)
    return all(m and (m[2] == "1" or f"{m[1]}{int(m[2]) - 1}" in cells) for m in parts)


def _repeats_or_counts(numbers: Floats) -> bool:
    """Whether they are neighbours, each once; or come in runs, in rounds or equally often."""
    levels, counts = np.unique(numbers, return_counts=True)
    if len(levels) == len(numbers):
        return bool(3 * np.count_nonzero(np.diff(levels) == 1) >= 2 * (len(levels) - 1) > 0)
    steps = np.diff(numbers)
    few = 3 * len(levels) <= 2 * len(numbers)
    in_runs = few and np.count_nonzero(steps) < max(len(levels), len(numbers) / 3)
    in_rounds = levels[0] <= 1 and np.mean((steps == 1) | (numbers[1:] == levels[0])) > 0.85
    return bool(in_runs or in_rounds or counts.max() <= 1.5 * counts.min())


def _is_unsure(column: Column, is_first: bool, leads: bool) -> bool:
    """Whether a column is like a code by its name or its values, but not clearly enough."""
    name = column.header
    if not (is_first or column.is_whole):
        return False
    an_id = names_an_id(name) and not SERIAL_NAME.fullmatch(folded(name))
    if not column.is_whole:
        return an_id and (column.is_unique or bool(CODE_NAME.fullmatch(name)))
    if (an_id and leads) or CODE_NAME.fullmatch(name):
        return True
    if is_first and NUMBER_NAME.fullmatch(name) and column.is_unique:
        return True
    numbers = column.numbers
    if is_first and len(numbers) > 7 and (0 <= numbers[0] <= 1 or numbers[0] > 100):
        steps = np.diff(numbers)  # It may count from 0, or with slips: 101 102 103 201 202.
        if steps.min() == 1 and np.mean(steps == 1) > 2 / 3:
            return True
    levels = len(np.unique(numbers)) if an_id or names_the_design(name) else np.inf
    return 3 * levels <= len(numbers) and (leads or levels <= 12)


def default_id(
    columns: Mapping[str, Column], codes: Collection[str], labels: Collection[str]
) -> str | None:
    """A column named like an id, else the first of unique text, else the first of unique codes.

    A serial number such as `No.` yields to text, since it changes when the rows are sorted.
    """
    text = [name for name, column in columns.items() if name in labels or column.holds_text]
    coded = [name for name in columns if name in codes]
    named = sorted(filter(names_an_id, text + coded), key=lambda name: folded(name) != "id")
    own = [name for name in named if not SERIAL_NAME.fullmatch(folded(name))]
    if len(own) == 1 and folded(own[0]).endswith("id"):
        return own[0]  # It wins whether it is unique or not, which is slow to find out.

    def unique(names: list[str]) -> Iterator[str]:
        return (name for name in names if columns[name].is_unique)

    ids = (name for name in named if folded(name).endswith("id"))
    return next(chain(unique(own), ids, unique(text), unique(named), named, unique(coded)), None)
