"""What the reader says of a cell or a name that it cannot use."""

from collections.abc import Callable, Sequence

import numpy as np

from simlab.arrays import Floats
from simlab.errors import InputError, suggest
from simlab.tables.read.block import Block
from simlab.tables.read.names import SHORTEST_SERIES, axis_positions, folded, quoted
from simlab.tables.read.numerals import NUMBER, TWO_READINGS, tidy

LONGEST_QUOTE = 60
NOT_DETECTED = "a limit in its place, such as <0.05, if it means not detected"
LARGEST = 1e50
"""Methods take squares of sums of squares, which must neither overflow nor vanish."""
CODES_FROM, DWARFING = 1e15, 1e12
"""Beside an instrument's code such as 3.4e38, the usual values are lost to rounding."""


def not_a_number(
    place: str, word: str, *, more: int = 0, remedies: Sequence[str] = ()
) -> InputError:
    """The error for a word in a number's place, with `more` like it in its column."""
    if TWO_READINGS.fullmatch(tidy(word)):
        return InputError(
            f"{place}: '{word}' may have a decimal mark or a thousands separator. Say which is "
            "the decimal mark: --decimal comma or --decimal point."
        )
    if word.endswith("%") and NUMBER["."].fullmatch(tidy(word).replace(",", ".")):
        return InputError(
            f"{place}: '{word}' stands among numbers without %, which may be fractions or per "
            "cent. Type it as they are typed."
        )
    if len(word) > LONGEST_QUOTE:
        word = f"{word[:LONGEST_QUOTE]}…"
    others = f", like {more} more in the column" if more else ""
    options = ", or ".join([f"--missing-marks {quoted(word)} if it means missing", *remedies])
    return InputError(f"{place}: '{word}' is not a number{others}. Correct it, or give {options}.")


def refuse_extremes(values: Floats, place: Callable[[int, int], str]) -> None:
    """Refuse a huge number, and a column that has only tiny ones. NaN passes."""
    highest, lowest = (f.reduce(values, axis=0, initial=0) for f in (np.fmax, np.fmin))
    sizes = np.maximum(highest, -lowest)
    limits = np.full(len(sizes), LARGEST)
    for column in np.flatnonzero(sizes > CODES_FROM):
        own = np.sort(np.abs(values[:, column]))
        reach = np.maximum(DWARFING * own[:-1].clip(max=LARGEST), CODES_FROM)
        limits[column] = reach.min(where=(own[1:] > reach) & (own[:-1] > 0), initial=LARGEST)
    for column in np.flatnonzero((sizes > limits) | ((sizes > 0) & (sizes < 1 / LARGEST)))[:1]:
        row = int(np.nanargmax(np.abs(values[:, column])))
        value = repr(float(values[row, column]))
        cause = (
            f"is too large to compute with: the limit in its column is {limits[column]:.2g}. "
            f"Correct it, {'change the units, ' * int(limits[column] == LARGEST)}or give "
            f"--missing-marks {quoted(value)} if it means missing"
            if sizes[column] > 1
            else "is the largest in its column, and too small to compute with: the limit is "
            f"{1 / LARGEST:g}. Change the units"
        )
        raise InputError(f"{place(row, int(column))}: {value} {cause}.")


def no_column(title: str, name: str, columns: Sequence[str], block: Block) -> InputError:
    """The error for an unknown column, with the options that could bring it in."""
    if "," in name and {folded(part) for part in name.split(",")} <= set(map(folded, columns)):
        return InputError(f"{title} has no column '{name}'. Repeat the option for each column.")
    axis = axis_positions(columns)
    has_spectrum = len(axis) >= SHORTEST_SERIES
    choices = [column for i, column in enumerate(columns) if not (has_spectrum and i in axis)]
    sentences = [f"{title} has no column '{name}'."]
    sentences.append(suggest(name, choices) if choices else "It holds only a spectrum.")
    if not sentences[-1].endswith("?"):
        sheet, header = block.sheet, block.layout.header
        if header and sheet.turned is None:
            line = sheet.line(header)
            sentences.append(f"The names were taken from line {line}; --header-row gives another.")
        if not (encoding := sheet.reading.get("encoding", "utf")).startswith("utf"):
            sentences.append(f"If the names look wrong as {encoding}, give --encoding.")
        if "sheet" in sheet.reading:
            sentences.append("If it is on another sheet, give --sheet, or --join-sheet for both.")
        if has_spectrum and len(block.sheets) == 1:
            sentences.append("If it is in another file, give --join FILE.")
    return InputError(" ".join(sentences))
