"""The way in for every tabular file."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

import numpy as np
import pandas as pd

from simlab.errors import InputError, listed
from simlab.tables.options import ReadOptions
from simlab.tables.read import scans
from simlab.tables.read.block import Block, make_block, turned
from simlab.tables.read.delimited import read_delimited
from simlab.tables.read.join import joined
from simlab.tables.read.layout import find_layout
from simlab.tables.read.names import axis_positions, folded
from simlab.tables.read.sheet import Sheet
from simlab.tables.read.spreadsheets import read_spss, read_workbook
from simlab.tables.table import Table

MAX_FILE_BYTES = 2**30
SIGNATURES = {b"PK\3\4": "book", b"\xd0\xcf\x11\xe0": "book", b"$FL2": "spss", b"$FL3": "spss"}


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
        The file. Its format is told from its content. With `spectra`, it may be a folder that has
        a file for each scan.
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
        main = joined(main, other, id)
    elif spectra and (whole := _with_responses(main, rest, options, id)):
        main = whole
    elif rest:
        others = ", ".join(f"'{block.reading['sheet']}'" for block in rest)
        main.notes.append(f"{main.sheet.title} was read. To read {others}, give --sheet.")
    if doubt := "".join(sheet.doubt for sheet in main.sheets):
        raise InputError(doubt)
    labels = options.text_columns
    if main.sheet.turned is not None or main.reading["format"] == "scans":
        # The other names were columns of the file, and so are no samples now.
        labels = [name for name in labels if folded(name) in map(folded, main.headers)]
    return Table(main, text_columns=labels, as_data=options.as_data, id=id)


def read_cells(path: Path | str, options: ReadOptions | None = None) -> pd.DataFrame:
    """Read a table's cells as text, exactly as they were typed.

    Parameters
    ----------
    path : Path or str
        A text file or a workbook. An xlsx file gives numbers as it shows them: 0.50, 96.0%.
    options : ReadOptions, optional
        The sheet, encoding, delimiter and header row, where the file does not show them.

    Returns
    -------
    DataFrame
        Every row below the header but blank ones and `#` comments, indexed by its line.
    """
    path, options = Path(path), options or ReadOptions()
    sheet = next(_sheets(path, options, shown=True), None)
    if sheet is None or sheet.doubt:
        raise InputError(sheet.doubt if sheet else f"{path} is empty.")
    rows = {row: sheet.row(row) for row in range(len(sheet))}
    sheet = sheet.without(row for row, cells in rows.items() if cells[0].startswith("# "))
    header = find_layout(sheet, options.header_row).top if len(sheet) else 0
    rows = {sheet.line(row): sheet.row(row) for row in range(header, len(sheet))}
    names = rows.pop(min(rows, default=0), [])
    for line, cells in rows.items():
        if any(cells[len(names) :]):
            raise InputError(
                f"{sheet.title}, line {line} has {len(cells)} cells under {len(names)} names. Put "
                "quotes around a cell that holds the delimiter."
            )
        rows[line] = (cells + [""] * len(names))[: len(names)]
    frame = pd.DataFrame(rows.values(), pd.Index(rows, name="line"), names, dtype=object)
    return frame.loc[:, (frame.columns != "") | (frame != "").any().to_numpy()]


def _blocks(path: Path, options: ReadOptions, spectra: bool) -> list[Block]:
    """The tables in a file, the likeliest first."""
    if spectra and path.is_dir():
        return [_folder(path, options)]
    blocks = [make_block(sheet, options) for sheet in _sheets(path, options)]
    blocks = [_oriented(block, options, spectra) for block in blocks if len(block.body)]
    if not (blocks := [block for block in blocks if len(block.body)]):
        title = f"{path}, sheet '{options.sheet}'," if options.sheet else path
        raise InputError(f"{title} has no rows of data. Check that the whole table was saved.")
    if len(blocks) == 1:
        return blocks
    sizes = {block: int(np.isfinite(block.body.values).sum()) for block in blocks}
    # A sheet of notes may hold a date or a version, but few numbers beside the data's.
    few = max(sizes.values()) / 10
    tables = [block for block in blocks if sizes[block] > 1] or blocks[:1]
    return sorted(tables, key=lambda b: (spectra and not scans.has_spectrum(b), sizes[b] < few))


def _sheets(path: Path, options: ReadOptions, shown: bool = False) -> Iterator[Sheet]:
    """The sheets that hold something, without their blank and skipped rows."""
    if (kind := _format(path)) == "book":
        sheets = list(read_workbook(path, options, shown=shown))
    elif options.sheet is not None:
        raise InputError(f"{path} is no workbook, so it has no sheet '{options.sheet}'. Omit it.")
    else:
        sheets = [(read_spss if kind == "spss" else read_delimited)(path, options)]
    for sheet in sheets:
        skipped = np.flatnonzero(np.isin(sheet.cells.lines, options.skip_lines)).tolist()
        if sheet := sheet.without(skipped).without_blank_rows():
            yield sheet


def _format(path: Path) -> str:
    """By content, since instruments save text as .xls and people rename files."""
    if not path.is_file():
        cause = "is a folder. Name a file in it" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {cause}.")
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


def _oriented(block: Block, options: ReadOptions, spectra: bool) -> Block:
    in_columns = spectra and options.samples_in != "rows" and scans.has_spectra_in_columns(block)
    if not in_columns:
        return (
            turned(block, options) if options.samples_in == "columns" and block.columns else block
        )
    block = make_block(block.sheet, options.model_copy(update={"samples_in": "columns"}))
    if block.layout.header is not None and not scans.has_own_axes(block):
        skipped = [*options.text_columns, *scans.other_channels(block, options.as_data)]
        return turned(block, options.model_copy(update={"text_columns": skipped}))
    found = scans.scans_of(block, options)
    sheet = scans.on_one_axis(found, block.sheet.path, dict(block.sheet.reading))
    return make_block(replace(sheet, notes=(*block.notes, *sheet.notes)), options)


def _folder(path: Path, options: ReadOptions) -> Block:
    """A row for each file's spectrum, named by the file."""
    files, found, others = [], [], []
    for file in sorted(path.iterdir()):
        if file.name.startswith((".", "~$")) or (options.join and file.samefile(options.join)):
            continue
        try:
            block = make_block(next(_sheets(file, options)), options)
        except InputError, StopIteration:
            block = None
        if block is None or not scans.has_spectra_in_columns(block):
            others.append(file.name)
            continue
        own = scans.scans_of(block, options)
        files.append(file)
        found += [s._replace(name=f"{file.stem} {s.name}" if own[1:] else file.stem) for s in own]
    if not found:
        raise InputError(f"{path} has no file with a column of wavelengths and one of values.")
    block = make_block(replace(scans.on_one_axis(found, path, {}), files=tuple(files)), options)
    if others:
        block.notes.append(f"{path}: no spectrum was found in {listed(others)}.")
        block.left_out.append(f"files {listed(others)}")
    return block


def _with_responses(
    main: Block, rest: list[Block], options: ReadOptions, id: str | None
) -> Block | None:
    """A sheet that has nothing but spectra, joined to the one other sheet that fits it."""
    if "sheet" not in main.reading or main.doubt or not scans.has_spectrum(main):
        return None
    table = Table(main)
    if table.variables(exclude=[table.columns[index] for index in axis_positions(main.headers)]):
        return None
    if options.sheet is not None:
        rest = _blocks(main.sheet.path, ReadOptions(missing_marks=options.missing_marks), False)
    fitting = []
    for other in filterfalse(scans.has_spectrum, rest):
        if other.sheet.title != main.sheet.title:
            with suppress(InputError):
                fitting.append(joined(main, other, id))
    return fitting[0] if len(fitting) == 1 else None
