"""A table as the commands see it: columns by name, as numbers or as text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from simlab.arrays import Booleans, Floats
from simlab.errors import InputError, listed
from simlab.tables.read.block import Block
from simlab.tables.read.columns import Column, default_id
from simlab.tables.read.messages import no_column, not_a_number
from simlab.tables.read.names import SHORTEST_SERIES, axis_positions, folded
from simlab.tables.read.numerals import WORD
from simlab.tables.read.wavelengths import find_spectrum


class Table:
    """What `read_table` returns. Rows are counted from 0, and a name may be typed loosely."""

    def __init__(
        self, blocks: Sequence[Block], *, text_columns: Iterable[str] = (), id: str | None = None
    ) -> None:
        self._blocks = blocks
        self._id = id
        self.path: Path = blocks[0].sheet.path
        self.sources: list[Path] = list(dict.fromkeys(block.sheet.path for block in blocks))
        """Every file that was read."""
        self._notes = [note for block in blocks for note in block.notes]
        self._columns: dict[str, Column] = {}
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        copies: Counter[str] = Counter()
        for block in blocks:
            for position, header in block.names.items():
                name = header or f"column {position + 1}"
                copies[name] += 1
                unique = name if name not in self._columns else f"{name} ({copies[name]})"
                self._columns[unique] = Column(block, position)
                self._spellings[folded(name)].append(unique)
        self._repeated = {name for name, count in copies.items() if count > 1}
        self._labels = {self.find(name) for name in text_columns}

    def __len__(self) -> int:
        return len(self._blocks[0].body)

    def __repr__(self) -> str:
        return f"Table({str(self.path)!r}, {len(self)} rows, {len(self._columns)} columns)"

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    @property
    def reading(self) -> dict[str, Any]:
        """How the file was read, for the manifest."""
        main, *joined = self._blocks
        if not joined:
            return main.reading
        return {**main.reading, "joined": {"file": joined[0].sheet.path.name, **joined[0].reading}}

    @property
    def notes(self) -> list[str]:
        """What the reader left out or assumed. They go into reports, so they name no folder."""
        notes = self._notes
        for path in self.sources:
            notes = [note.replace(str(path), path.name) for note in notes]
        return list(dict.fromkeys(notes))

    def find(self, name: str) -> str:
        """The column's name as the file spells it."""
        self._check()
        matches = [name] if name in self._columns else self._spellings.get(folded(name), [])
        if not matches:
            raise no_column(self._title, name, self.columns, self._blocks)
        if len(matches) > 1 or matches[0] in self._repeated:
            places = [self._columns[m].position + 1 for m in self._spellings[folded(name)]]
            raise InputError(
                f"{self._title} has more than one column named '{name}' (columns "
                f"{' and '.join(map(str, places))}). Rename or delete one."
            )
        return matches[0]

    def place(self, row: int, name: str) -> str:
        """Where a cell is: "trial.csv, line 7, column 'fat'"."""
        name = self.find(name)
        block, position = self._columns[name].block, self._columns[name].position
        if not block.body.lines[row] and block is not self._blocks[0]:
            main = self._blocks[0].body.place(row)
            return f"{main}, which has no match in {block.sheet.title}, column '{name}'"
        kind = "column" if block.sheet.transposed_from is None else "variable"
        return f"{block.body.place(row, position)}, {kind} '{name}'"

    def text(self, name: str) -> list[str]:
        """A column as typed, less the spaces around each cell."""
        return self._columns[self.find(name)].text.copy()

    def groups(self, name: str) -> list[str]:
        """A column of labels that tie rows together, so that none may be blank."""
        labels = self.text(name)
        if "" in labels:
            raise InputError(
                f"{self.place(labels.index(''), name)} is empty, so the row has no group. "
                "Fill the label in on every row."
            )
        seen: dict[str, str] = {}
        for label in dict.fromkeys(labels):
            if (other := seen.setdefault(folded(label) or label, label)) != label:
                self._notes.append(
                    f"{self.place(labels.index(label), name)}: '{label}' was taken for another "
                    f"group than '{other}'. If they are one, spell them alike."
                )
        return labels

    def numbers(self, name: str, allow_missing: bool = False) -> Floats:
        return self.matrix([name], allow_missing)[:, 0]

    def matrix(self, names: Iterable[str], allow_missing: bool = False) -> Floats:
        """A (rows, names) array. A word is an error, and so is a gap unless it is allowed."""
        names = [self.find(name) for name in names]
        columns = [self._columns[name] for name in names]
        if all(column.block is columns[0].block for column in columns) and columns:
            matrix = columns[0].block.values.take([column.position for column in columns], axis=1)
        else:
            matrix = np.empty((len(self), len(columns)))
            for index, column in enumerate(columns):
                matrix[:, index] = column.values
        if not np.isfinite(matrix).all():
            self._refuse_words(matrix == WORD, names)
            if not allow_missing:
                self._refuse_gaps(np.isnan(matrix), names)
        return matrix

    def parse(self, text: str) -> float | None:
        """Some text as a number in the file's notation: NaN if it is missing, None if a word."""
        value = self._blocks[0].notation.value(text)
        return None if value == WORD else value

    def id_column(self, given: str | None = None) -> str | None:
        """The given column; else one named like an id; else the first of unique text."""
        given = given or self._id
        return self._default_id if given is None else self.find(given)

    def ids(self, given: str | None = None) -> list[str]:
        """A name for each row. Row numbers stand in where there is none."""
        name = self.id_column(given)
        if name is None:
            return list(map(str, range(1, len(self) + 1)))
        ids = self.text(name)
        return ids if all(ids) else [cell or f"row {row}" for row, cell in enumerate(ids, start=1)]

    def variables(self, exclude: Iterable[str | None] = ()) -> list[str]:
        """The columns of numbers, less identifiers and replicate numbers.

        A stray word in one is an error, and does not make it text.
        """
        others = {name: self._columns[name] for name in self._others([*exclude, self._id])}
        found = {n: c for n, c in others.items() if c.holds_numbers and not c.holds_codes}
        for name, column in found.items():
            if column.block.word_counts[column.position]:
                self._refuse_words(column.values[:, None] == WORD, [name], labels=True)
        if empty := [name for name, column in others.items() if column.is_empty]:
            self._notes.append(f"Columns of {self._title} that hold no values: {listed(empty)}.")
        doubtful = [n for n, c in others.items() if n not in found and c.may_be_measured]
        for name in doubtful:
            if name != self.id_column():
                self._notes.append(
                    f"Column '{name}' of {self._title} holds cells such as "
                    f"'{others[name].odd_cell}', so it was taken for labels and left out."
                )
        return list(found)

    def spectrum(self, exclude: Iterable[str | None] = ()) -> tuple[Floats, list[str]]:
        """The wavelengths, in the file's order, and the names of their columns."""
        others = {name: self._columns[name] for name in self._others([*exclude, self._id])}
        axis = find_spectrum(self._title, others)
        rest = [name for name in others if name not in axis]
        if len(second := axis_positions(rest)) >= SHORTEST_SERIES:
            self._notes.append(
                f"{self._title}: {len(second)} columns from '{rest[min(second)]}' on are named "
                f"unlike the spectrum that starts at '{next(iter(axis))}', and were left out."
            )
        return np.array(list(axis.values())), list(axis)

    @cached_property
    def cells(self) -> list[list[str]]:
        """Every row below the title as text, header included. Short rows stay short."""
        block = self._blocks[0]
        return [block.sheet.row(row) for row in range(block.layout.top, len(block.sheet))]

    def cell_numbers(self) -> tuple[Floats, Booleans]:
        """`cells` as a rectangle of numbers with NaN for the rest, and where the words are."""
        block = self._blocks[0]
        values = block.sheet_values[block.layout.top :]
        return np.where(values == WORD, np.nan, values), values == WORD

    def cell_text(self, row: int, column: int) -> str:
        """`cells[row][column]`, without making the rest. Empty beyond a row's end."""
        block = self._blocks[0]
        return block.sheet.cell(block.layout.top + row, column)

    def cell_place(self, row: int, column: int | None = None) -> str:
        """Where `cells[row][column]` is."""
        block = self._blocks[0]
        place = block.sheet.place(block.layout.top + row, column)
        return (
            f"{place}, cell {column + 1}" if column is not None and block.sheet.is_text else place
        )

    @property
    def _title(self) -> str:
        return " with ".join(block.sheet.title for block in self._blocks)

    def _check(self) -> None:
        for block in self._blocks:
            if block.doubt:
                raise InputError(block.doubt)

    def _others(self, exclude: Iterable[str | None]) -> list[str]:
        self._check()
        taken = self._labels | {self.find(name) for name in exclude if name is not None}
        return [name for name in self._columns if name not in taken]

    @cached_property
    def _default_id(self) -> str | None:
        self._check()
        usable = {name: c for name, c in self._columns.items() if name not in self._repeated}
        return default_id(usable, self._labels)

    def _refuse_words(self, words: Booleans, names: Sequence[str], labels: bool = False) -> None:
        if not words.any():
            return
        row, index = map(int, np.unravel_index(words.argmax(), words.shape))
        name = names[index]
        block = self._columns[name].block
        remedies = []
        if block is self._blocks[0] and not np.isfinite(block.values[row]).any():
            line = block.body.lines[row]
            remedies += [f"--header-row {line} if the row names the columns"] if row < 2 else []
            remedies.append(f"--skip-lines {line} if the row is no sample")
        if labels:
            remedies.append(f"--text-columns '{name}' if the column holds labels")
        word = block.body.cell(row, self._columns[name].position)
        more = int(words[:, index].sum()) - 1
        raise not_a_number(self.place(row, name), word, more=more, remedies=remedies)

    def _refuse_gaps(self, gaps: Booleans, names: Sequence[str]) -> None:
        row, index = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
        count = int(gaps.sum())
        more = f" (as are {count - 1} more)" if count > 1 else ""
        raise InputError(
            f"{self.place(row, names[index])}: the value is missing{more}. Fill it in, or leave "
            f"the row out with --skip-lines {self._blocks[0].body.lines[row]}."
        )
