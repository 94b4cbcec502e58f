"""From the text of a cell to a number, a missing value or a word.

Arrays here hold all three: a number as itself, a missing value as NaN and a word as `WORD`.
"""

import math
import re
import struct
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from pydantic_core import SchemaValidator, core_schema

from simlab.arrays import Floats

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
PERHAPS_A_NUMBER = re.compile(r"\W*\d")
TWO_READINGS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}(?: ?%)?")
# A number with an exponent has no groups of thousands: 5.397e-06 is never 5397e-06.
_NUMBER = (
    r"([+-]?) ?((?:(?!.*e)[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?: [0-9]{{3}})+)|[0-9]+)"
    r"(?:{mark}[0-9]*)?|{mark}[0-9]+)(e[+-]?[0-9]+)?(?: ?%)?"
)
NUMBER = {
    ".": re.compile(_NUMBER.format(mark=r"\.", group=",")),
    ",": re.compile(_NUMBER.format(mark=",", group=r"\.")),
}
OTHER = {".": ",", ",": "."}

# One call into compiled code, correctly rounded, and about as fast as pandas' C parser.
_FLOATS = SchemaValidator(
    core_schema.list_schema(
        core_schema.with_default_schema(
            core_schema.float_schema(), default=math.nan, on_error="default"
        )
    )
)


def plain_floats(cells: Sequence[str]) -> Floats:
    """Numbers written as a program writes them. Any other cell gives NaN."""
    values = np.empty(len(cells))
    struct.pack_into(f"{len(cells)}d", values.data, 0, *_FLOATS.validate_python(cells))
    return values


def tidy(cell: str) -> str:
    """A cell in lower case, with full-width and typographic signs in their ASCII form."""
    return cell.translate(TYPOGRAPHY).strip().lower()


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers."""

    mark: str = "."
    """The decimal mark."""
    settled: bool = False
    """Whether the other mark is known to group thousands, so that `1,234` has one reading."""
    missing_marks: tuple[str, ...] = ()
    stored_numbers: bool = False
    """A workbook's own numbers arrive with a point, whatever mark its text cells use."""

    def value(self, cell: str) -> float:
        """What one cell holds."""
        text = tidy(cell)
        if text in self._missing:
            return math.nan
        number = self._number(text)
        return math.nan if number in self._missing_numbers else number

    def values(self, text: str, separator: str) -> Floats:
        """What each cell of `text` holds. Only the cells that are not plain are read singly."""
        readable = text.replace("_", "\0").replace("−", "-")  # 1_2 is not twelve.
        if self.mark == "," and not self.stored_numbers and separator != ",":
            readable = readable.replace(".", "\0").replace(",", ".")
        cells = readable.split(separator)
        values = plain_floats(cells)
        odd = np.flatnonzero(~np.isfinite(values))
        if odd.size:
            values[odd] = WORD
            words = list(map(cells.__getitem__, odd.tolist()))
            if any(map(self._perhaps_no_word.match, words)):
                if readable is not text:
                    words = list(map(text.split(separator).__getitem__, odd.tolist()))
                known = {w: self.value(w) for w in filter(self._perhaps_no_word.match, set(words))}
                values[odd] = list(map(known.get, words, repeat(WORD)))
        if self._missing_numbers:
            values[np.isin(values, self._missing_numbers)] = math.nan
        return values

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
    def _perhaps_no_word(self) -> re.Pattern[str]:
        """A quick test that spares a column of names the full one."""
        marks = "|".join(re.escape(mark) for mark in self._missing if mark[:1].isalpha())
        return re.compile(rf"[\W\d]|$|(?i:{marks})\W*$")


def find_mark(cells: Iterable[str], *, default: str) -> tuple[str, bool]:
    """The decimal mark that most cells with only one reading use, and whether it is settled."""
    votes: Counter[str] = Counter()
    grouped: set[str] = set()
    for text in map(tidy, filter(PERHAPS_A_NUMBER.match, cells)):
        marks = [mark for mark, number in NUMBER.items() if number.fullmatch(text)]
        if len(marks) == 1:
            votes[marks[0]] += 1
            if "." in text and "," in text:
                grouped.add(marks[0])
    if not votes:
        return default, False
    mark = max(votes, key=lambda mark: (votes[mark], mark))
    return mark, mark in grouped and len(votes) == 1
