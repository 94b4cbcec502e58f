"""A table as the commands see it: columns by name, as numbers or as text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab.arrays import Floats
from simlab.errors import InputError, listed
from simlab.tables.read.block import Block
from simlab.tables.read.columns import Column, default_id, find_codes
from simlab.tables.read.messages import NOT_DETECTED, no_column, not_a_number, refuse_extremes
from simlab.tables.read.names import CODE_NAME, folded, plural, quoted
from simlab.tables.read.numerals import WORD
from simlab.tables.read.sheet import Sheet
from simlab.tables.read.wavelengths import find_spectrum


class Table:
    """What `read_table` returns. Rows are counted from 0, and a name may be typed loosely.

    Attributes
    ----------
    path : Path
        The main file.
    sources : list of Path
        Every file that was read.
    """

    def __init__(
        self,
        block: Block,
        *,
        text_columns: Iterable[str] = (),
        as_data: Iterable[str] = (),
        id: str | None = None,
    ) -> None:
        self._block, self._id = block, id
        self.path: Path = block.sheet.path
        files = (file for sheet in block.sheets for file in sheet.files or [sheet.path])
        self.sources: list[Path] = list(dict.fromkeys(files))
        self._notes = list(block.notes)
        self._columns: dict[str, Column] = {}
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        copies: Counter[str] = Counter()
        for column in block.columns:
            name = column.header or f"column {column.position + 1}"
            copies[name] += 1
            unique = name if name not in self._columns else f"{name} ({copies[name]})"
            self._columns[unique] = column
            self._spellings[folded(name)].append(unique)
        self._repeated = {name for name, count in copies.items() if count > 1}
        self._labels = {self.find(name) for name in text_columns}
        self._data = {found for name in as_data for found in self._spellings.get(folded(name), [])}
        self._used: set[str] = set()
        self._named_by: str | None = None
        self._columns_out: dict[str, str] = {}
        self._kinds: dict[str, str] = {}
        self._rows_out: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self._block.body)

    def __repr__(self) -> str:
        return f"Table({str(self.path)!r}, {len(self)} rows, {len(self._columns)} columns)"

    @property
    def columns(self) -> list[str]:
        """The names of all the columns."""
        return list(self._columns)

    @property
    def reading(self) -> dict[str, Any]:
        """How the file was read, for the manifest."""
        return self._block.reading

    @property
    def notes(self) -> list[str]:
        """What the reader left out or assumed. They go into reports, so they name no folder."""
        return list(dict.fromkeys(map(self._without_folders, self._notes)))

    @property
    def usage(self) -> str:
        """A sentence or two on the rows and columns that were used so far, and those left out."""
        main, title = self._block, self._without_folders(self._title)
        used = [
            name for name in self._columns if name in self._used and name not in self._columns_out
        ]
        if not used:  # A matrix or a standard, taken cell by cell.
            rows = len(main.sheet) - main.layout.top
            return f"{title}: used {rows:,} rows from {main.sheet.where(main.layout.top)} on."
        rows_out, columns_out = defaultdict(list), defaultdict(list)
        for row, why in self._rows_out.items():
            rows_out[why].append(main.body.line(row))
        for name in self._columns:
            if name != self._named_by and (name in self._columns_out or name not in self._used):
                why = self._columns_out.get(name) or self._kinds.get(name, "not needed")
                columns_out[why].append(name)
        unit = main.sheet.where(0).split()[0]
        left = [listed(main.left_out, 4)] if main.left_out else []
        left += [f"{plural(unit, len(r))} {listed(r, 5)} ({w})" for w, r in rows_out.items()]
        left += [f"{listed(names, 5)} ({why})" for why, names in columns_out.items()]
        count = len(self) - len(self._rows_out)
        upright = main.sheet.turned is None
        sample, variable = ("row", "column") if upright else ("sample", "variable")
        named = f", named by {self._named_by}," if self._named_by else ""
        shown = ", ".join(used if len(used) <= 12 else [*used[:4], "…", used[-1]])
        return (
            f"{title}: used {count:,} {plural(sample, count)}{named} and {len(used):,} "
            f"{plural(variable, len(used))}: {shown}. Left out: {'; '.join(left) or 'nothing'}."
        )

    def leave_out(self, why: str, *, rows: Iterable[int] = (), columns: Iterable[str] = ()) -> None:
        """Record, for `usage`, what was read and then set aside.

        Parameters
        ----------
        why : str
            A few words, such as "missing values".
        rows, columns : iterable
            The rows' numbers and the columns' names.
        """
        self._rows_out |= dict.fromkeys(map(int, rows), why)
        self._columns_out |= dict.fromkeys(columns, why)

    def find(self, name: str) -> str:
        """A column's name as the file spells it.

        Parameters
        ----------
        name : str
            In any letter case, and with any spaces and underscores.
        """
        self._check()
        matches = [name] if name in self._columns else self._spellings.get(folded(name), [])
        if not matches:
            raise no_column(self._title, name, self.columns, self._block)
        if len(matches) > 1 or matches[0] in self._repeated:
            places = [self._columns[m].where for m in self._spellings[folded(name)]]
            raise InputError(
                f"{self._title} has more than one column named '{name}' ("
                f"{' and '.join(places)}). Rename or delete one."
            )
        return matches[0]

    def place(self, row: int, name: str) -> str:
        """Where a cell is, as in "trial.csv, line 7, column 'fat'".

        Parameters
        ----------
        row, name : int, str
            The cell's row and column.
        """
        body, position = (column := self._columns[name := self.find(name)]).body, column.position
        if body.rows[row] < 0:
            main = self._block.body.place(row)
            return f"{main}, which has no match in {body.title}, column '{name}'"
        kind = "column" if body.turned is None else "variable"
        return f"{body.place(row, position)}, {kind} '{name}'"

    def text(self, name: str, *, used: bool = False) -> list[str]:
        """A column as typed, less the spaces around each cell.

        Parameters
        ----------
        name : str
            The column. Of several with this very name, the first.
        used : bool
            Whether this counts for `usage`, and is more than a look.
        """
        self._check()
        name = name if name in self._columns else self.find(name)
        if used:
            self._used.add(name)
        cells: list[str] = self._columns[name].text.tolist()
        return cells

    def categories(self, name: str) -> pd.Categorical:
        """A column of labels, with its levels in order of appearance. A blank is missing.

        Parameters
        ----------
        name : str
            The column.
        """
        self._used.add(name := self.find(name))
        codes, texts = self._columns[name].coded
        order = pd.unique(codes)
        merged = np.full(len(texts), -1)
        merged[order], levels = pd.factorize(np.where(texts[order] == "", None, texts[order]))
        seen: dict[str, str] = {}
        for level, label in enumerate(levels[:10_000]):
            if (other := seen.setdefault(folded(label) or label, label)) != label:
                self._notes.append(
                    f"{self.place(int((merged[codes] == level).argmax()), name)}: '{label}' was "
                    f"taken for another group than '{other}'. If they are one, spell them alike."
                )
        return pd.Categorical.from_codes(merged[codes], levels, validate=False)

    def groups(self, name: str) -> list[str]:
        """A column of labels that tie rows together, so that none may be blank.

        Parameters
        ----------
        name : str
            The column.
        """
        if (blank := self.categories(name).isna()).any():
            raise InputError(
                f"{self.place(int(blank.argmax()), name)} is empty, so the row has no group. "
                "Fill the label in on every row."
            )
        return self.text(name)

    def numbers(self, name: str, allow_missing: bool = False) -> Floats:
        """One column of `matrix`.

        Parameters
        ----------
        name, allow_missing : str, bool
            The column, and whether a gap gives NaN in place of an error.
        """
        return self.matrix([name], allow_missing)[:, 0]

    def matrix(
        self, names: Iterable[str], allow_missing: bool = False, *, limits: bool = False
    ) -> Floats:
        """A (rows, names) array. A word is an error, and so is a number of extreme size.

        Parameters
        ----------
        names : iterable of str
            The columns.
        allow_missing : bool
            Whether a gap gives NaN in place of an error.
        limits : bool
            Whether a detection limit, such as <0.5, is read as lying just on that side of it.
        """
        found = [self.find(name) for name in names]
        self._used.update(found)
        matrix = np.empty((len(self), len(found)), order="F")
        for index, name in enumerate(found):
            values = self._with_limits(name) if limits else self._columns[name].values
            self._refuse_words(name, *[NOT_DETECTED] * limits, values=values)
            matrix[:, index] = values
        refuse_extremes(matrix, lambda row, index: self.place(row, found[index]))
        if not allow_missing and (gaps := np.isnan(matrix)).any():
            row, index = np.argwhere(gaps)[0].tolist()
            more = f" (as are {gaps.sum() - 1} more)" if gaps.sum() > 1 else ""
            raise InputError(
                f"{self.place(row, found[index])}: the value is missing{more}. Fill it in, or "
                f"leave the sample out with {self._block.body.option_to_skip(row)}."
            )
        return matrix

    def parse(self, text: str) -> float | None:
        """A number in the file's notation: NaN if it is missing, None if it is a word.

        Parameters
        ----------
        text : str
            Such as a part of a cell.
        """
        value = self._block.sheet.notation.value(text)
        return None if value == WORD else value

    def id_column(self, given: str | None = None) -> str | None:
        """The column that names the rows, if any does.

        Parameters
        ----------
        given : str, optional
            The user's choice. Else one named like an id, else the first of unique text or codes.
        """
        given = given or self._id
        return self._default_id if given is None else self.find(given)

    def ids(self, given: str | None = None) -> list[str]:
        """A name for each row. Row numbers stand in where there is none.

        Parameters
        ----------
        given : str, optional
            As in `id_column`.
        """
        self._named_by = self.id_column(given)
        if self._named_by is None:
            return list(map(repr, range(1, len(self) + 1)))
        ids = self.text(self._named_by)
        return ids if all(ids) else [cell or f"row {row}" for row, cell in enumerate(ids, start=1)]

    def labels(self) -> list[str]:
        """The columns of text or codes, such as names, sites and replicate numbers."""
        coded = self._labels.union(*self._codes)
        return [name for name, c in self._columns.items() if name in coded or c.holds_text]

    def variables(self, exclude: Iterable[str | None] = ()) -> list[str]:
        """The columns of measurements. A stray word in one is an error, and does not make it text.

        Parameters
        ----------
        exclude : iterable of str
            Columns that have another use.
        """
        (codes, unsure), found = self._codes, []
        for name, column in self._others(exclude).items():
            if name in unsure:
                raise InputError(
                    f"{self._title}: the numbers in '{name}' may be codes or measurements. Give "
                    f"--text-columns {quoted(name)} if they are codes, or "
                    f"--as-data {quoted(name)} if not."
                )
            if name in self._data or not (name in codes or column.holds_text or column.is_empty):
                self._refuse_words(
                    name, f"--text-columns {quoted(name)} if the column holds labels"
                )
                found.append(name)
            else:
                kind = "empty" if column.is_empty else "codes" if column.holds_numbers else "text"
                self._kinds[name] = kind
        return found

    def spectrum(self, exclude: Iterable[str | None] = ()) -> tuple[Floats, list[str]]:
        """The wavelengths, in the file's order, and the names of their columns.

        Parameters
        ----------
        exclude : iterable of str
            Columns that have another use.
        """
        axis = find_spectrum(self._title, self._others(exclude), self._notes)
        return np.array(list(axis.values())), list(axis)

    @property
    def grid(self) -> Sheet:
        """Every row below the title, for a table whose header is no row of names, as a matrix."""
        return self._block.sheet.take(slice(self._block.layout.top, None))

    @property
    def _title(self) -> str:
        return " with ".join(sheet.title for sheet in self._block.sheets)

    def _without_folders(self, text: str) -> str:
        for path in (sheet.path for sheet in self._block.sheets):
            text = text.replace(str(path), path.name)
        return text

    def _check(self) -> None:
        if self._block.doubt:
            raise InputError(self._block.doubt)

    def _others(self, exclude: Iterable[str | None]) -> dict[str, Column]:
        self._check()
        taken = self._labels | {self.find(name) for name in (*exclude, self._id) if name}
        return {name: column for name, column in self._columns.items() if name not in taken}

    @cached_property
    def _codes(self) -> tuple[set[str], set[str]]:
        self._check()
        names = {column: name for name, column in self._columns.items()}
        codes, unsure = ({names[c] for c in found} - self._data for found in find_codes([*names]))
        return codes, unsure

    @cached_property
    def _default_id(self) -> str | None:
        barred = self._repeated | self._data
        usable = {name: column for name, column in self._columns.items() if name not in barred}
        codes, unsure = self._codes
        # A doubtful code may name the rows, since `variables` still asks about it.
        doubtful = (name for name in usable if name in unsure and CODE_NAME.fullmatch(name))
        return default_id(usable, codes, self._labels) or next(doubtful, None)

    def _with_limits(self, name: str) -> Floats:
        values, text, read = self._columns[name].values.copy(), self.text(name), []
        for row in np.flatnonzero(values == WORD):
            side = {"<": -1, "＜": -1, "≤": 0, "≥": 0, ">": 1, "＞": 1}.get(text[row][0])
            if side is not None and (limit := self.parse(text[row][1:].lstrip("= "))):
                values[row] = limit + 1e-4 * abs(limit) * side * ("=" not in text[row])
                read.append(text[row])
        if read:
            self._notes.append(f"Read at their limits in '{name}': {listed(dict.fromkeys(read))}.")
        return values

    def _refuse_words(self, name: str, *remedies: str, values: Floats | None = None) -> None:
        column = self._columns[name]
        if not column.words:
            return
        if not (words := (column.values if values is None else values) == WORD).any():
            return
        body, row = column.body, int(words.argmax())
        if body is self._block.body and not np.isfinite(body.values[row]).any():
            remedies = (f"{body.option_to_skip(row)} if this is no sample",)
            names = list(filter(None, body.row(row)))
            if row < 2 and body.turned is None and len(set(names)) == len(names):
                remedies = (f"--header-row {body.line(row)} if it names the columns", *remedies)
        word = body.cell(row, column.position)
        raise not_a_number(
            self.place(row, name), word, more=int(words.sum()) - 1, remedies=remedies
        )
