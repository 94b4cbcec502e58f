"""Measures, conditions and numbers as a reader sees them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from simlab.errors import listed
from simlab.performance.measures import MEASURES

MOST_NAMED = 8


def measure_name(measure: str) -> str:
    own = f"Mean of {measure[5:]}" if measure.startswith("mean_") else measure
    return MEASURES.get(measure, own)


def in_sentence(measure: str) -> str:
    """The measure's name without its capital, unless that is an acronym's or the user's."""
    name = measure_name(measure)
    return name if name[:2].isupper() or name == measure else name[0].lower() + name[1:]


def condition_name(values: Mapping[str, Any]) -> str:
    """As "Cox, n = 100, scenario = rising". A method's name stands for itself."""
    texts = {key: level_text(value) for key, value in values.items()}
    return ", ".join(text if key == "method" else f"{key} = {text}" for key, text in texts.items())


def level_text(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def joined(words: Sequence[str], last: str = "and") -> str:
    if len(words) > MOST_NAMED:
        return listed(words, MOST_NAMED)
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else words[0]


def first_digit(error: float) -> int:
    """The decimal place of the error's first digit."""
    return -int(f"{error:.0e}".partition("e")[2]) if 0 < error < math.inf else 3


def printed(value: float, mcse: float, decimals: int | None = None) -> str:
    """As "0.049 (0.003)". By default an error that starts with 1 has a second digit."""
    decimals = first_digit(mcse / 2) if decimals is None else decimals
    if not math.isfinite(value):
        return ""
    if decimals > 7 or abs(value) >= 1e9:
        digits = min(max(decimals - first_digit(abs(value)), 0), 9)
        text, error = f"{value:.{digits}e}", f"{mcse:.0e}"
    else:
        text, error = (f"{each:z.{max(decimals, 0)}f}" for each in (value, mcse))
    # A spreadsheet would take a leading hyphen for a formula.
    text = f"−{text[1:]}" if text.startswith("-") else text
    return text if math.isnan(mcse) else f"{text} ({error})"
