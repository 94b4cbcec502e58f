"""Spectra in columns, as instruments export them: with other channels, or each on its own axis."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simlab.arrays import Floats
from simlab.errors import InputError
from simlab.tables.options import ReadOptions
from simlab.tables.read.block import Block, own_columns
from simlab.tables.read.cells import Rows
from simlab.tables.read.columns import Column
from simlab.tables.read.names import AXIS_NAME, SHORTEST_SERIES, axis_positions, is_monotonic
from simlab.tables.read.numerals import Notation
from simlab.tables.read.sheet import Sheet
from simlab.tables.table import Table

QUANTITY = re.compile(r"absor|refle|transm|吸光|反射|透射|поглощ|отраж|пропуск", re.IGNORECASE)


class Scan(NamedTuple):
    name: str
    axis: Floats
    values: Floats


def has_spectrum(block: Block) -> bool:
    return len(axis_positions(block.headers)) >= SHORTEST_SERIES


def has_spectra_in_columns(block: Block) -> bool:
    """Whether the wavelengths run down the first column. Sample numbers may run along the top."""
    if not block.columns or len(block.body) < SHORTEST_SERIES:
        return False
    first = own_columns(block)[0]
    down = list(axis_positions(first.text[:2000].tolist()).values())
    if len(down) < max(SHORTEST_SERIES, min(len(block.body), 2000) / 2) or not is_monotonic(down):
        return False
    across = list(axis_positions(block.headers).values())
    counts_across = len(across) < 2 or min(across) <= 1 or not is_monotonic(across)
    return bool(AXIS_NAME.match(first.header)) or (counts_across and min(down) > 1)


def other_channels(block: Block, as_data: Sequence[str]) -> list[str]:
    """The raw signals beside a spectrum: far larger, and whole or not named as the quantity."""
    first, *rest = own_columns(block)
    columns = [c for c in rest if len(c.numbers) and not _is_axis(c, first)]
    sizes = {column: np.median(np.abs(column.numbers)) for column in columns}
    if not (spectra := [c for c in columns if QUANTITY.search(c.header) or not c.is_whole]):
        return []
    spectrum = min(spectra, key=lambda c: (not QUANTITY.search(c.header), sizes[c]))
    named = QUANTITY.search(spectrum.header)
    return [
        column.header
        for column in columns
        if column.header not in as_data
        and sizes[column] > 100 * sizes[spectrum]
        and (not QUANTITY.search(column.header) if named else column.is_whole)
    ]


def has_own_axes(block: Block) -> bool:
    first, *rest = own_columns(block)
    return any(_is_axis(column, first) for column in rest)


def _is_axis(column: Column, first: Column) -> bool:
    """Whether a column runs in order, over much the same range as the first."""
    own, axis = column.numbers, first.numbers
    if min(len(own), len(axis)) < SHORTEST_SERIES:
        return False
    near = abs(own.min() - axis.min()) + abs(own.max() - axis.max()) < np.ptp(axis) / 4
    return bool((near or column.header == first.header != "") and is_monotonic(own.tolist()))


def scans_of(block: Block, options: ReadOptions) -> list[Scan]:
    """Each column of numbers, on the nearest axis to its left."""
    first, *rest = own_columns(block)
    skipped = [*options.text_columns, *other_channels(block, options.as_data)]
    # The columns are numbered, since their headers repeat. A lone scan needs no header.
    doubt = "" if block.doubt == block.layout.doubt else block.doubt
    table = Table(
        replace(block, columns=[replace(c, header="") for c in block.columns], doubt=doubt)
    )
    axis, scans = first, []
    for column in rest:
        if _is_axis(column, first):
            axis = column
        elif column.holds_numbers and column.header not in skipped:
            names = [axis.where, column.where]
            both = table.matrix(names, allow_missing=True)
            both = both[~np.isnan(both[:, 0])]  # This spectrum may be shorter than the others.
            if (gaps := np.isnan(both[:, 1])).any() or not is_monotonic(both[:, 0].tolist()):
                cause = f"no value at {both[gaps, 0][0]:g}" if gaps.any() else "no ordered axis"
                raise InputError(f"{block.sheet.title}: '{column.header}' has {cause}. Correct it.")
            scans.append(Scan(column.header, *both[np.argsort(both[:, 0])].T))
    if not scans:
        raise InputError(f"{block.sheet.title} has wavelengths, but no values beside them.")
    return scans


def on_one_axis(scans: Sequence[Scan], path: Path, reading: dict[str, str]) -> Sheet:
    """A row for each scan, at those wavelengths of the first that all reach to within a step."""
    axis, notes = scans[0].axis, []
    moved = [scan for scan in scans if not np.array_equal(scan.axis, axis)]
    for name, own, _ in moved:
        axis = axis[(axis >= 2 * own[0] - own[1]) & (axis <= 2 * own[-1] - own[-2])]
        if len(axis) < len(scans[0].axis) / 2:
            raise InputError(
                f"{path}: '{name}' spans {own[0]:g} to {own[-1]:g}, and so shares too little of "
                f"the range of '{scans[0].name}'. Keep the spectra of one instrument together."
            )
    rows = [["sample", *axis.tolist()]]
    for name, own, values in scans:
        if not np.array_equal(own, axis):
            from scipy.interpolate import CubicSpline

            values = CubicSpline(own, values, bc_type="natural")(axis)
        rows.append([name, *values.tolist()])
    if moved:
        notes.append(
            f"{path}: {len(moved)} of {len(scans)} spectra have wavelengths of their own, and were "
            f"interpolated to those of '{scans[0].name}', from {axis[0]:g} to {axis[-1]:g}."
        )
    cells = Rows(rows, np.arange(len(rows)))
    sheet = Sheet.of(cells, path, reading | {"format": "scans"}, Notation(stored_numbers=True))
    return replace(sheet, notes=tuple(notes))
