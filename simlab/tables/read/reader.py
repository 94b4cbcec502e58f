"""The way in for every tabular file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from simlab.errors import InputError
from simlab.tables.options import ReadOptions
from simlab.tables.read import spreadsheets
from simlab.tables.read.block import Block, make_block
from simlab.tables.read.delimited import read_delimited
from simlab.tables.read.join import matched
from simlab.tables.read.names import AXIS_NAME, SHORTEST_SERIES, axis_positions, is_monotonic
from simlab.tables.read.sheet import Sheet
from simlab.tables.table import Table

MAX_FILE_BYTES = 2**30
SIGNATURES = {b"PK\3\4": "zip", b"\xd0\xcf\x11\xe0": "xls", b"$FL2": "spss", b"$FL3": "spss"}


def read_table(
    path: Path | str,
    options: ReadOptions | None = None,
    *,
    id: str | None = None,
    spectra: bool = False,
) -> Table:
    """Read a text file, a workbook or an SPSS file, as people save them.

    Parameters
    ----------
    path : Path or str
        The file. Its format is told from its content.
    options : ReadOptions, optional
        How to read it. Whatever is unset is worked out from the file.
    id : str, optional
        The column that names the rows.
    spectra : bool
        Whether the table should hold spectra. They are then recognised in columns too, and a
        sheet of bare spectra is joined to its responses.

    Returns
    -------
    Table
        Its columns by name, as numbers or as text.
    """
    path, options = Path(path), options or ReadOptions()
    main, *rest = _blocks(path, options, spectra)
    if options.join is not None or options.join_sheet is not None:
        own = ReadOptions(
            sheet=options.join_sheet,
            encoding=options.encoding,
            decimal=options.decimal,
            missing_marks=options.missing_marks,
        )
        other = _blocks(options.join or path, own, False)[0]
        if options.sheet is None and other.sheet.title == main.sheet.title:
            if not rest:
                raise InputError(f"{main.sheet.title} cannot be joined to itself. Give --sheet.")
            main = rest[0]
        blocks = [main, matched(main, other, id)]
    elif spectra and (responses := _responses(main, rest, options, id)):
        blocks = [main, responses]
    else:
        if rest:
            others = ", ".join(f"'{block.sheet.reading['sheet']}'" for block in rest)
            main.notes.append(f"{main.sheet.title} was read. To read {others}, give --sheet.")
        blocks = [main]
    return Table(blocks, text_columns=options.text_columns, id=id)


def _blocks(path: Path, options: ReadOptions, spectra: bool) -> list[Block]:
    """The tables in a file, the likeliest first."""
    blocks = []
    for sheet in _sheets(path, options):
        if options.skip_lines:
            sheet = sheet.take(np.flatnonzero(~np.isin(sheet.lines, options.skip_lines)))
        if sheet := sheet.without_blank_rows():
            blocks.append(_oriented(sheet, options, spectra))
    blocks = [block for block in blocks if len(block.body)]
    if not blocks:
        title = f"{path}, sheet '{options.sheet}'," if options.sheet else path
        raise InputError(f"{title} has no rows of data. Check that the whole table was saved.")
    if len(blocks) == 1:
        return blocks
    sizes = {block: int(np.isfinite(block.values).sum()) for block in blocks}
    # A sheet of notes may hold a date or a version, but few numbers beside the data's.
    few = max(sizes.values()) / 10
    tables = [block for block in blocks if sizes[block] > 1] or blocks[:1]
    return sorted(tables, key=lambda b: (spectra and not _has_spectrum(b), sizes[b] < few))


def _sheets(path: Path, options: ReadOptions) -> Iterator[Sheet]:
    kind = _format(path)
    if kind in ("zip", "xls"):
        if kind == "zip":
            spreadsheets.check_unpacked_size(path)
        if options.sheet is None:
            names = spreadsheets.sheet_names(path)[1]
        else:
            names = [spreadsheets.find_sheet(path, options.sheet)]
        yield from (spreadsheets.read_sheet(path, name) for name in names)
    elif options.sheet is not None:
        raise InputError(f"{path} is no workbook, so it has no sheet '{options.sheet}'. Omit it.")
    else:
        yield spreadsheets.read_spss(path) if kind == "spss" else read_delimited(path, options)


def _format(path: Path) -> str:
    """By content, since instruments save text as .xls and people rename files."""
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}. Check the name and the folder.")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(
            f"{path} has {size / 2**30:.1f} GB, and the limit is {MAX_FILE_BYTES / 2**30:g} GB. "
            "Split the table."
        )
    try:
        with path.open("rb") as file:
            return SIGNATURES.get(file.read(4), "text")
    except OSError as error:
        raise InputError(
            f"{path} cannot be opened: {error.strerror}. Close it in other programs, and check "
            "that you may read it."
        ) from None


def _oriented(sheet: Sheet, options: ReadOptions, spectra: bool) -> Block:
    block = make_block(sheet, options)
    detect = spectra and options.samples_in == "auto"
    if options.samples_in == "columns" or (detect and _spectra_in_columns(block)):
        turned = sheet.below(block.layout.top).transposed()
        block = make_block(turned, options.model_copy(update={"header_row": int(turned.lines[0])}))
    return block


def _has_spectrum(block: Block) -> bool:
    return len(axis_positions(list(block.names.values()))) >= SHORTEST_SERIES


def _spectra_in_columns(block: Block) -> bool:
    """Whether the wavelengths run down the first column. Sample numbers may run along the top."""
    if not block.names:
        return False
    first, corner = next(iter(block.names.items()))
    down = list(axis_positions(block.body.column(first)).values())
    if len(down) < SHORTEST_SERIES or not is_monotonic(down):
        return False
    if AXIS_NAME.match(corner) and len(down) > len(block.body) / 2:
        return True
    across = list(axis_positions(list(block.names.values())).values())
    counts_across = len(across) < 2 or min(across) <= 1 or not is_monotonic(across)
    return counts_across and min(down) > 1 and len(down) > len(block.body) / 2


def _responses(
    main: Block, rest: list[Block], options: ReadOptions, id: str | None
) -> Block | None:
    """The one other sheet that can be joined to a sheet that has nothing but spectra."""
    if "sheet" not in main.sheet.reading or main.doubt or not _has_spectrum(main):
        return None
    table = Table([main])
    names = table.columns
    axis = axis_positions(list(main.names.values()))
    if table.variables(exclude=[names[index] for index in axis]):
        return None
    if options.sheet is not None:
        rest = _blocks(main.sheet.path, ReadOptions(missing_marks=options.missing_marks), False)
    fitting = []
    for other in rest:
        if other.sheet.title != main.sheet.title and not _has_spectrum(other):
            try:
                fitting.append(matched(main, other, id))
            except InputError:
                continue
    return fitting[0] if len(fitting) == 1 else None
