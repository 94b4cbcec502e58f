"""Text files: bytes to text, and text to cells."""

import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from simlab.errors import InputError
from simlab.tables.options import DELIMITER_NAMES, ReadOptions
from simlab.tables.read.cells import split_line, split_rows
from simlab.tables.read.numerals import find_notation, is_number, is_value
from simlab.tables.read.parsed import parse_sheet
from simlab.tables.read.sheet import Sheet

# Left to choose among all that it knows, chardet misreads many tables: they have few letters.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1251", "cp1252"]
# A byte-order mark, and the line on which Excel names the delimiter.
OPENING = re.compile(rb'(?:\xef\xbb\xbf)?(?:"?(?i:sep)=([ -~\t])"?[ ,;\t]*(?=[\r\n]))?')
ONE_COLUMN = "\x1f"


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    signs = np.fromfile(path, np.uint8)  # NumPy's memory is quicker to fill than Python's.
    data, telling = signs.data, 2**22 if signs.max(initial=0) > 127 else 2**16
    encoding = options.encoding or _find_encoding(path, bytes(data[:telling]))
    try:
        if not encoding.startswith("utf-8"):  # That is what pandas parses.
            data = memoryview(str(data, encoding).encode())
        sheet = _sheet(path, data, encoding, options)
    except UnicodeError as error:
        line = bytes(data).count(b"\n", 0, getattr(error, "start", 0)) + 1
        remedy = "leave the option out" if options.encoding else "save the file as CSV UTF-8"
        raise InputError(
            f"{path}, line {line}: this is not {encoding} text. Give another --encoding, such as "
            f"cp1252, or {remedy}."
        ) from None
    if options.encoding or encoding.startswith("utf"):
        return sheet
    note = f"{path} was read as {encoding}. If names look wrong, give --encoding."
    return replace(sheet, notes=(note,))


def _find_encoding(path: Path, start: bytes) -> str:
    from chardet import detect

    # A table's numbers would drown its few words, so chardet sees each line without them, once.
    lines = start.rstrip(b"\0").translate(None, b"0123456789.-\x1a\x1b").split(b"\n")
    words = b"\n".join(dict.fromkeys(lines))
    found = detect(words, max_bytes=2**22, include_encodings=ENCODINGS, compat_names=False)
    if not isinstance(encoding := found["encoding"], str):
        raise InputError(
            f"{path} is not a workbook, nor text. Save it as CSV UTF-8 or xlsx, or name its "
            "encoding with --encoding (utf-16-le for UTF-16 without a byte-order mark)."
        )
    return encoding.replace("ascii", "utf-8")


def _sheet(path: Path, data: memoryview, encoding: str, options: ReadOptions) -> Sheet:
    opening = OPENING.match(data)
    assert opening
    data = data[opening.end() :]
    delimiter = (
        (options.delimiter and DELIMITER_NAMES.get(options.delimiter, options.delimiter))
        or (opening[1] and opening[1].decode())
        or _find_delimiter(str(data[: 2**19], "utf-8", "ignore"))
    )
    if delimiter == " ":
        data = memoryview(b"\n".join(b" ".join(line.split()) for line in bytes(data).splitlines()))
    names = {sign: name for name, sign in DELIMITER_NAMES.items()} | {ONE_COLUMN: "none"}
    reading = {"format": "text", "encoding": encoding, "delimiter": names.get(delimiter, delimiter)}
    if sheet := parse_sheet(path, data, delimiter, reading, options):
        return sheet
    rows = split_rows(str(data, "utf-8"), delimiter, path)
    return Sheet.of(rows, path, reading, find_notation(rows.rows, delimiter, options))


def _find_delimiter(text: str) -> str:
    """The delimiter that leaves the most whole numbers of the file's first lines in their cells."""
    head = filter(str.strip, io.StringIO(text, newline=None))
    lines = [line.rstrip("\n")[:300] for line in islice(head, 200)]
    lines = lines[:10] + lines[10:][-20:]
    splits = {mark: [split_line(line, mark) for line in lines] for mark in "\t;|,，； "}
    # A comma is only a decimal mark where a single name stands over a single column of numbers.
    if len(lines) > 1 and "," not in lines[0] and all(map(is_value, lines[1:])):
        return ONE_COLUMN
    able = [mark for mark, rows in splits.items() if 3 * sum(len(r) > 1 for r in rows) > len(rows)]
    if any(m in "\t;" and _regular(splits[m]) > _regular(splits[","]) for m in able):
        able = [mark for mark in able if mark != ","]
    best = max((m for m in able if m != " "), key=lambda m: _score(splits[m]), default=None)
    if " " in able and _score(splits[" "]) > 0:
        spaces = splits[" "]
        if best is None:
            return " "
        better = _score(spaces) > _score(splits[best])
        if best in ",\t" and better and _regular(spaces) > _regular(splits[best]) - (best == ","):
            return " "
    return best or next((mark for mark in "\t;," if lines and mark in lines[0]), ONE_COLUMN)


def _score(rows: list[list[str]]) -> int:
    cells = [cell for row in rows for cell in row if re.search(r"\d", cell)]
    return max(3 * sum(map(is_number, cells)) - len(cells), 0)


def _regular(rows: list[list[str]]) -> int:
    """How many rows have the commonest length."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
