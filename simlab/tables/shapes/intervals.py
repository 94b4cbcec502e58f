"""An interval as people write it in a cell: 5-9, [5, 9), 5≤x<9, <5, above 9."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from simlab.tables.read.numerals import tidy

_SIGNS = str.maketrans(
    {"–": "-", "—": "-", "〜": "~", **dict.fromkeys("⩽≦", "≤"), **dict.fromkeys("⩾≧", "≥")}
)
_WORDS = {
    "≤": "<=|=<|upto|atmost|not?(?:morethan|greaterthan|above|over)|неболее|до",
    "≥": ">=|=>|atleast|not?(?:lessthan|below|under)|from|неменее|^от",
    "<": "lessthan|below|under|менее|小于",
    ">": "morethan|greaterthan|above|over|более|свыше|大于",
}
_NUMBER = r"[-+]?(?:[.,]?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?%?|∞|inf)"
_LOW, _HIGH, _NAME = f"(?P<low>{_NUMBER})", f"(?P<high>{_NUMBER})", r"(?:[^\W\d]{1,3})"
# The groups `after` and `before` hold the signs that say whether each end is included.
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<after>[>≥\[(])?{_LOW}(?:-|~|to|至|;|(?=[<≤]))(?P<sign>[<≤])?{_HIGH}(?P<before>[\])])?",
        rf"{_LOW}(?P<after>[<≤]){_NAME}(?P<before>[<≤]){_HIGH}",
        rf"{_NAME}?(?P<before>[<≤]){_HIGH}",
        rf"{_NAME}?(?P<after>[>≥]){_LOW}",
        rf"{_LOW}(?P<after>\+|(?:or|and)(?:more|>)|及?以上)",
        rf"{_HIGH}(?P<before>(?:or|and)(?:less|<)|及?以下)",
    )
]


class Interval(NamedTuple):
    """An open end is NaN. Each end is included (1), excluded (-1), or not said to be either (0)."""

    low: float
    high: float
    has_low: int = 0
    has_high: int = 0


def _plain_signs(text: str) -> str:
    """`text` in lower case without spaces, and with <, ≤, > or ≥ for every way to say them."""
    text = "".join(tidy(text).split()).translate(_SIGNS)
    for sign, words in _WORDS.items():
        text = re.sub(words, sign, text)
    return text


def parse_interval(text: str, number: Callable[[str], float | None]) -> Interval | None:
    """None if `text` is no interval. `number` reads a number in the file's notation."""
    text = _plain_signs(text)
    if re.fullmatch(r"[\[(][^,;~]*,[^,;~]*[\])]", text):
        text = text.replace(",", ";")
    parts = next((match.groupdict() for form in _FORMS if (match := form.fullmatch(text))), None)
    if parts is None:
        return None
    low, high = (
        math.nan if not end or end.endswith(("∞", "inf")) else number(end)
        for end in (parts.get("low"), parts.get("high"))
    )
    if low is None or high is None:
        return None
    has_low, has_high = map(
        _included, (parts.get("after"), parts.get("sign") or parts.get("before"))
    )
    if low > high:
        return Interval(high, low, has_high, has_low)
    return Interval(low, high, has_low, has_high)


def _included(sign: str | None) -> int:
    return 0 if not sign else -1 if sign in "<>()" else 1
