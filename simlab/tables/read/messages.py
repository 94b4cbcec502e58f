"""What the reader says of a cell or a name that it cannot use."""

from collections.abc import Sequence

from simlab.errors import InputError, suggest
from simlab.tables.read.block import Block
from simlab.tables.read.names import SHORTEST_SERIES, axis_positions
from simlab.tables.read.numerals import TWO_READINGS, tidy

LONGEST_QUOTE = 60


def not_a_number(
    place: str, word: str, *, more: int = 0, remedies: Sequence[str] = ()
) -> InputError:
    """The error for a word in a number's place, with `more` like it in its column."""
    if TWO_READINGS.fullmatch(tidy(word)):
        return InputError(
            f"{place}: '{word}' may have a decimal mark or a thousands separator. Say which is "
            "the decimal mark: --decimal comma or --decimal point."
        )
    if len(word) > LONGEST_QUOTE:
        word = f"{word[:LONGEST_QUOTE]}…"
    others = f", like {more} more in the column" if more else ""
    options = ", or ".join([f"--missing-marks '{word}' if it means missing", *remedies])
    return InputError(f"{place}: '{word}' is not a number{others}. Correct it, or give {options}.")


def no_column(title: str, name: str, columns: Sequence[str], blocks: Sequence[Block]) -> InputError:
    """The error for an unknown column, with the options that could bring it in."""
    axis = axis_positions(columns)
    has_spectrum = len(axis) >= SHORTEST_SERIES
    choices = [column for i, column in enumerate(columns) if not (has_spectrum and i in axis)]
    sentences = [f"{title} has no column '{name}'."]
    sentences.append(suggest(name, choices) if choices else "It holds only a spectrum.")
    if not sentences[-1].endswith("?"):
        sheet, header = blocks[0].sheet, blocks[0].layout.header
        if header and sheet.transposed_from is None:
            line = sheet.lines[header]
            sentences.append(f"The names were taken from line {line}; --header-row gives another.")
        if not (encoding := sheet.reading.get("encoding", "utf")).startswith("utf"):
            sentences.append(f"If the names look wrong as {encoding}, give --encoding.")
        if "sheet" in sheet.reading:
            sentences.append("If it is on another sheet, give --sheet, or --join-sheet for both.")
        if has_spectrum and len(blocks) == 1:
            sentences.append("If it is in another file, give --join FILE.")
    return InputError(" ".join(sentences))
