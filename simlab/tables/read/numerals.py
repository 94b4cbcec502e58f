"""From the text of a cell to a number, a missing value or a word.

Arrays here hold all three: a number as itself, a missing value as NaN and a word as `WORD`.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.arrays import Booleans, Floats
from simlab.tables.options import ReadOptions

type Texts = NDArray[np.object_]

WORD = math.inf
MISSING_MARKS = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "null", "none", "missing", "\\n"}
    | {"-", "--", "---", ".", "..", "...", "?", "*", "/", "缺失", "缺", "无", "未测", "缺测"}
    | {"н/д", "н.д.", "нд", "нет данных"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"}
    | {"#н/д", "#дел/0!", "#знач!", "#число!", "#пусто!", "#ссылка!", "#имя?"}
)
INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\u200e\u200f\u2060\ufeff"))
# Raised and lowered digits are kept from the compatibility form, in which 10² would be 102.
TYPOGRAPHY = {
    **INVISIBLE,
    **dict.fromkeys(map(ord, "−–—‐‑‒"), "-"),
    **dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000'’"), " "),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)},
    ord("…"): "...",
}
TWO_READINGS = re.compile(r"[+-]?%?[1-9][0-9]{0,2}([.,])[0-9]{3}(?: ?%)?")
# A number with an exponent has no groups of thousands: 5.397e-06 is never 5397e-06.
_NUMBER = (
    r"([+-]?)%? ?((?:(?!.*e)[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?: [0-9]{{3}})+)|[0-9]+)"
    r"(?:{mark}[0-9]*)?|{mark}[0-9]+)(e[+-]?[0-9]+)?(?: ?%)?"
)
NUMBER = {
    ".": re.compile(_NUMBER.format(mark=r"\.", group=",")),
    ",": re.compile(_NUMBER.format(mark=",", group=r"\.")),
}
SAMPLE = 200
"""So many rows show how a file writes its numbers."""
OTHER = {".": ",", ",": "."}
PLAIN = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]+)?(?:e-[0-9]+)?")


def tidy(cell: str) -> str:
    """A cell in lower case, with full-width and typographic signs in their ASCII form."""
    return cell.translate(TYPOGRAPHY).strip().lower()


def is_number(cell: str) -> bool:
    """Whether it is one with either decimal mark."""
    if PLAIN.fullmatch(cell):
        return True
    text = tidy(cell)
    return not text.endswith(",") and any(number.fullmatch(text) for number in NUMBER.values())


def is_value(cell: str) -> bool:
    """Whether it is a number, or a mark for a missing one."""
    return is_number(cell) or tidy(cell) in MISSING_MARKS


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers."""

    mark: str = "."
    """The decimal mark."""
    settled: bool = False
    """Whether the other mark is known to group thousands, so that `1,234` has one reading."""
    missing_marks: tuple[str, ...] = ()
    stored_numbers: bool = False
    """A workbook's own numbers are shown with a point, whatever mark its text cells use."""

    def value(self, cell: str) -> float:
        """What one cell holds."""
        if (self.mark == "." or self.stored_numbers) and PLAIN.fullmatch(cell):
            number = float(cell)
        elif self.opens_a_word(cell[:2]):
            return WORD
        else:
            number = math.nan if (text := tidy(cell)) in self._missing else self._number(text)
        return math.nan if number in self._missing_numbers else number

    def opens_a_word(self, opening: str) -> bool:
        """Whether no number and no mark for a missing value starts with these two signs."""
        return opening[:1].isalpha() and tidy(opening) not in self._openings

    def values(self, cells: list[str]) -> tuple[Floats, Booleans]:
        """What each cell holds, and which are typed as per cent. `amend` completes it."""
        values, percent = np.empty(len(cells)), np.zeros(len(cells), dtype=bool)
        for start in range(0, len(cells), 500):
            block = cells[span := slice(start, start + 500)]
            joined = "".join(block)
            # Python's `float` would also take 1_0, inf and other scripts' digits.
            if self.mark == "." and not joined.encode().translate(None, b"0123456789.+-eE"):
                with suppress(ValueError):
                    values[span] = list(map(float, block))
                    continue
            known = {cell: self.value(cell) for cell in set(block)}
            values[span] = list(map(known.__getitem__, block))
            percent[span] = "%" in joined and ["%" in cell for cell in block]
        return values, percent

    def amend(self, values: Floats) -> None:
        """After a conversion in bulk, make -inf a word and a mark such as -999 a gap."""
        values[values == -WORD] = WORD
        for mark in self._missing_numbers:
            values[values == mark] = np.nan

    def _number(self, text: str) -> float:
        mark = self.mark
        if not self.settled:
            if (unclear := TWO_READINGS.fullmatch(text)) and unclear[1] != mark:
                return WORD
            if not NUMBER[mark].fullmatch(text):
                mark = OTHER[mark]
        if not (match := NUMBER[mark].fullmatch(text)):
            return WORD
        digits = match[2].replace(OTHER[mark], "").replace(" ", "").replace(mark, ".")
        number = float(match[1] + digits + (match[3] or ""))
        return number if math.isfinite(number) else WORD

    @cached_property
    def _missing(self) -> frozenset[str]:
        return MISSING_MARKS | set(map(tidy, self.missing_marks))

    @cached_property
    def _missing_numbers(self) -> list[float]:
        numbers = (self._number(tidy(mark)) for mark in self.missing_marks)
        return [number for number in numbers if number != WORD]

    @cached_property
    def _openings(self) -> set[str]:
        return {mark[:length] for mark in self._missing for length in (1, 2)}


def find_notation(rows: list[list[Any]], delimiter: str | None, options: ReadOptions) -> Notation:
    """The notation that a sample of these rows shows. A workbook has no delimiter."""
    stored, rows = delimiter is None, [row[:50] for row in rows[:: len(rows) // SAMPLE + 1]]
    rows = [[cell if isinstance(cell, str) else "" for cell in row] for row in rows]
    cells = [cell for row in rows for cell in row if "," in cell or ("." in cell and not stored)]
    if options.decimal != "auto":
        mark, settled = "." if options.decimal == "point" else ",", True
    else:
        mark, settled = _shown_mark(cells) or (_usual_mark(rows[1:], delimiter), False)
    return Notation(mark, settled, tuple(options.missing_marks), stored)


def _shown_mark(cells: Iterable[str]) -> tuple[str, bool] | None:
    """The decimal mark of most cells that have only one reading, and whether it is settled."""
    votes: Counter[str] = Counter()
    grouped = False
    # Numbers of one shape are judged once.
    shapes = "\0".join(cells).translate(str.maketrans("23456789", "11111111")).split("\0")
    for shape, count in Counter(shapes).items():
        text = tidy(shape)
        marks = [mark for mark, number in NUMBER.items() if number.fullmatch(text)]
        if len(marks) == 1:
            votes[marks[0]] += count
            grouped |= "." in text and "," in text
    if not votes:
        return None
    return max(votes, key=lambda mark: (votes[mark], mark)), grouped and len(votes) == 1


def _usual_mark(rows: list[list[str]], delimiter: str | None) -> str:
    """The decimal mark where no number shows it. `1,234` with the other mark is then refused."""
    if delimiter in (",", None):
        return "."
    marks = set()
    for column in zip_longest(*rows, fillvalue=""):
        cells = [cell.strip() for cell in column]
        found = {match[1] for match in map(TWO_READINGS.fullmatch, cells) if match}
        if found and any(len(cell) == 3 and cell.isdecimal() for cell in cells):
            return OTHER[min(found)]  # Beside 987, 1.234 may well be thousands.
        marks |= found
    # Semicolons are what a spreadsheet falls back on where the comma is the decimal mark.
    return "," if delimiter == ";" and "." not in marks else "."
