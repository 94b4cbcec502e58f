"""Which of a table's columns are its spectrum, with none of them lost or gained by a slip."""

import re
from collections.abc import Mapping

import numpy as np

from simlab.errors import InputError
from simlab.tables.read.columns import Column
from simlab.tables.read.names import SHORTEST_SERIES, axis_positions, is_monotonic, quoted
from simlab.tables.read.numerals import MISSING_MARKS, tidy

FIGURE = re.compile(r"[0-9]{3,}(?:\.[0-9]+)?|[0-9]+\.[0-9]+")
MISTYPED = re.compile(r"(?=.{3})[0-9]+[^0-9][0-9]*")  # 95O and 9S4, but not C18.
FAR = 20  # So many steps part two ranges, and are no gap in one.


def find_spectrum(title: str, columns: Mapping[str, Column], notes: list[str]) -> dict[str, float]:
    """The wavelength of each column of the spectrum, by name."""
    names, cells = list(columns), list(columns.values())
    axis = axis_positions([column.header for column in cells])
    if len(axis) < 2:
        raise InputError(
            f"{title} has no spectrum: that is the columns whose headers are numbers, such as "
            f"950, 950 nm or X950. Its header starts {', '.join(names[:6])}. If each sample is a "
            "column, give --samples-in columns."
        )
    neighbours = sorted({index + side for index in axis for side in (-1, 1)} - set(axis))
    for index in neighbours:
        if 0 <= index < len(cells) and _belongs(index, cells[index], axis):
            raise InputError(
                f"{title}: {cells[index].where} looks like part of the spectrum, but "
                f"its header '{cells[index].header}' is no wavelength like the others. Correct the "
                f"header, or leave the column out with --text-columns {quoted(names[index])}."
            )
    if (end := _stray_end(axis)) is not None:
        raise InputError(
            f"{title}: the header '{cells[end].header}' of {cells[end].where} is a "
            "number far from the wavelengths, and out of their order. Correct it, or leave the "
            f"column out with --text-columns {quoted(names[end])}."
        )
    seen: dict[float, int] = {}
    for index, wavelength in axis.items():
        if (first := seen.setdefault(wavelength, index)) != index:
            raise InputError(
                f"{title}: {cells[first].where} and {cells[index].where} are "
                f"both at {wavelength:g}. Delete one, or give the headers more digits."
            )
    rest = [name for index, name in enumerate(names) if index not in axis]
    if len(second := axis_positions(rest)) >= SHORTEST_SERIES:
        notes.append(
            f"{title}: {len(second)} columns from '{rest[min(second)]}' on are named unlike the "
            f"spectrum that starts at '{names[min(axis)]}', and were left out."
        )
    return {names[index]: wavelength for index, wavelength in axis.items()}


def _belongs(index: int, column: Column, axis: Mapping[int, float]) -> bool:
    """Whether a column beside a wavelength is another one, by its place or by its header."""
    if not column.holds_numbers:
        return False
    if MISTYPED.fullmatch(column.header) or _is_unnamed(column):
        return True
    indices, positions = np.array(list(axis)), np.array(list(axis.values()))
    step = np.median(np.abs(np.diff(positions)))
    if indices[0] < index < indices[-1]:
        after = np.searchsorted(indices, index)
        alone = indices[after] - indices[after - 1] == 2
        if alone or 1.5 * step < abs(positions[after] - positions[after - 1]) < FAR * step:
            return True
    near = positions[np.abs(indices - index).argmin()]
    figures = map(float, FIGURE.findall(column.header))
    return any(abs(figure - near) <= min(3 * step, near / 10) for figure in figures)


def _is_unnamed(column: Column) -> bool:
    blank = column.header != "Na" and tidy(column.header) in MISSING_MARKS  # Na is sodium.
    return blank and not (column.is_whole and column.is_unique)


def _stray_end(axis: Mapping[int, float]) -> int | None:
    """A first or last header, such as a year, that breaks the order of all the others."""
    indices, positions = list(axis), list(axis.values())
    if len(axis) <= SHORTEST_SERIES or is_monotonic(positions):
        return None
    for end, rest in ((0, positions[1:]), (-1, positions[:-1])):
        distance = np.abs(np.subtract(rest, positions[end])).min()
        if is_monotonic(rest) and distance > FAR * np.abs(np.diff(rest)).max():
            return indices[end]
    return None
