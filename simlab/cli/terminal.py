"""Paragraphs and tables that fit the terminal."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterator

import click
import pandas as pd
from rich.cells import cell_len, set_cell_size

from simlab import tables

MAX_ROWS = 20
MAX_COLUMNS = 14
_WIDEST_TEXT, _NARROWEST_TEXT = 70, 24
_GAP = "  "
# A cell from a user's file must not send control codes to the terminal.
_PRINTABLE = dict.fromkeys([*range(32), *range(127, 160)], " ")


def paragraph(text: str) -> None:
    width = min(shutil.get_terminal_size((100, 20)).columns, 100)
    lines = textwrap.wrap(
        text.translate(_PRINTABLE), width, break_long_words=False, break_on_hyphens=False
    )
    click.echo("\n".join(lines))


def table(frame: pd.DataFrame, most: int = MAX_ROWS) -> None:
    """Long text is cut. Columns that still do not fit follow below, after the first again."""
    is_piped = not sys.stdout.isatty() and "COLUMNS" not in os.environ
    room = sys.maxsize if is_piped else shutil.get_terminal_size().columns
    shown = frame.iloc[:, :MAX_COLUMNS]
    rows = [list(map(str, frame.columns)), *tables.rounded(frame.head(most))]
    rows = [[cell.translate(_PRINTABLE) for cell in row[:MAX_COLUMNS]] for row in rows]
    is_number = [c.dtype.kind in "fiu" or tables.is_printed(c) for _, c in shown.items()]
    widths = _widths([max(map(cell_len, cells)) for cells in zip(*rows, strict=True)], room)
    for number, block in enumerate(_blocks(widths, room)):
        lines = [
            _GAP.join(_padded(row[at], widths[at], right=is_number[at]) for at in block).rstrip()
            for row in rows
        ]
        click.echo("\n".join([""] * bool(number) + lines))
    left = {"rows": len(frame) - most, "columns": frame.shape[1] - MAX_COLUMNS}
    if more := [f"{count:,} more {what}" for what, count in left.items() if count > 0]:
        click.echo(f"… and {' and '.join(more)}")


def _widths(wanted: list[int], room: int) -> list[int]:
    """The widest columns give way, as far as needed for one block, or else for two columns."""
    for limit in range(_WIDEST_TEXT, _NARROWEST_TEXT - 1, -1):
        widths = [min(width, limit) for width in wanted]
        if sum(widths) + len(_GAP) * (len(widths) - 1) <= room:
            return widths
    return [min(width, max((room - len(_GAP)) // 2, 1)) for width in wanted]


def _blocks(widths: list[int], room: int) -> Iterator[list[int]]:
    block = [0] * bool(widths)
    for column, width in enumerate(widths[1:], start=1):
        if block[1:] and sum(widths[at] + len(_GAP) for at in block) + width > room:
            yield block
            block = [0]
        block.append(column)
    yield block


def _padded(cell: str, width: int, *, right: bool) -> str:
    if (spare := width - cell_len(cell)) < 0:
        return set_cell_size(cell, width - 1) + "…"
    return " " * spare + cell if right else cell + " " * spare
