"""A number as a paper prints it: `0.049 (0.003)`, `96.0%`, `.303`, `<0.001`."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?"
_PRINTED = re.compile(
    rf"""(?:(?P<bound>[<>])\ ?)? (?P<value>[-+]?\ ?{_NUMBER}) (?P<percent>\ ?%)? [*†‡]*
    (?: (?P<space>\ ?) (?:\(\ ?|±\ ?|\+/-\ ?) (?P<error><?\ ?{_NUMBER}) (?P<too>\ ?%)? \ ?\)? )?
    (?P<last>\ ?%)? [*†‡]*""",
    re.VERBOSE,
)
_PLAIN = str.maketrans("−–—·（）％≤≥", "---.()%<>")


@dataclass(frozen=True)
class Printed:
    value: float
    unit: float
    """One unit of the last printed digit."""
    error: float | None = None
    is_percent: bool = False

    def scaled(self, factor: float) -> Printed:
        error = None if self.error is None else self.error * factor
        return replace(self, value=self.value * factor, unit=self.unit * factor, error=error)


def parse(text: str) -> Printed | None:
    """None if the text is no number. Its decimal mark must be a point."""
    if not (found := _PRINTED.fullmatch(" ".join(text.translate(_PLAIN).lower().split()))):
        return None
    number = Decimal(found["value"].replace(" ", ""))
    value, unit = float(number), 10.0 ** int(number.as_tuple().exponent)
    is_percent = any(found[key] for key in ("percent", "too", "last"))
    if found["bound"] == "<":  # Anywhere from 0 to the bound.
        value = unit = value / 2
    elif found["bound"] == ">":  # A rate, anywhere from the bound to all.
        whole = 100 if is_percent or value > 1 else 1
        if not whole / 2 < value < whole:
            return None
        value, unit = (whole + value) / 2, (whole - value) / 2
    error = None
    if found["error"] and found["error"].isdigit() and not found["space"] and "(" in text:
        error = int(found["error"]) * unit  # As in 0.049(3), which counts in last digits.
    elif found["error"]:
        error = as_error(found["error"])
    return Printed(value, unit, error, is_percent)


def as_error(text: str) -> float | None:
    """A printed standard error. One that was rounded to 0 is taken as half its last digit."""
    printed = parse(text)
    if printed is None or printed.value < 0:
        return None
    return printed.value or printed.unit / 2
