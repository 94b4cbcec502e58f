"""What a column is for: measurements, codes or the names of the rows."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.arrays import Floats
from simlab.tables.read.block import Block
from simlab.tables.read.names import SERIAL_NAME, folded, names_an_id, names_the_design
from simlab.tables.read.numerals import MISSING_MARKS, WORD, tidy

ZERO_PADDED = re.compile(r"0[0-9]+")
NUMBER_LIKE = re.compile(r"(?!\d+([-/.:])\d+\1\d)\W{0,3}\d")  # Dates and times are not.


@dataclass(frozen=True, eq=False)
class Column:
    block: Block
    position: int

    @property
    def header(self) -> str:
        return self.block.names[self.position]

    @property
    def values(self) -> Floats:
        return self.block.values[:, self.position]

    @cached_property
    def text(self) -> list[str]:
        return self.block.body.column(self.position)

    @cached_property
    def holds_numbers(self) -> bool:
        return self.block.holds_numbers(self.position)

    @cached_property
    def holds_codes(self) -> bool:
        """Whether it numbers the samples, replicates or plots, so that it is no measurement."""
        name = self.header
        if name and not (self._padded or names_an_id(name) or names_the_design(name)):
            return False
        numbers = self.values[np.isfinite(self.values)]
        if (numbers != numbers.round()).any():
            return folded(name) != "no" and names_an_id(name)  # NO may be nitric oxide.
        if not name:  # The row index that pandas and R write.
            return self.position == min(self.block.names) and bool((np.diff(numbers) > 0).all())
        return True

    @property
    def holds_text(self) -> bool:
        return self._padded if self.holds_numbers else self.block.word_counts[self.position] > 0

    @property
    def may_be_measured(self) -> bool:
        """Whether it has numbers, or cells such as 12a or 5-7, under a name that is no code's."""
        if names_an_id(self.header) or names_the_design(self.header) or not self.holds_text:
            return False
        starts = [
            bool(NUMBER_LIKE.match(cell)) for cell in self.block.sample(self.position) if cell
        ]
        return bool(np.isfinite(self.values).any()) or 2 * sum(starts) > len(starts)

    @property
    def odd_cell(self) -> str:
        """The first cell that is no plain number."""
        cells = zip(self.text, self.values.tolist(), strict=True)
        return next(c for c, value in cells if value == WORD or ZERO_PADDED.fullmatch(c))

    @property
    def is_unnamed(self) -> bool:
        return self.header != "Na" and tidy(self.header) in MISSING_MARKS  # Na is sodium.

    @property
    def is_empty(self) -> bool:
        return not self.holds_numbers and not self.holds_text

    @property
    def is_unique(self) -> bool:
        sample = self.block.sample(self.position)
        return len(set(sample)) == len(sample) and len(set(self.text)) == len(self.text)

    @cached_property
    def _padded(self) -> bool:
        return any(map(ZERO_PADDED.fullmatch, self.block.sample(self.position)))


def default_id(columns: Mapping[str, Column], labels: Collection[str]) -> str | None:
    """A column named like an id, else the first of unique text. `labels` count as text.

    A serial number such as `No.` yields to text, since it changes when the rows are sorted.
    """

    def unique(name: str) -> bool:
        return columns[name].is_unique

    def text(name: str) -> bool:
        return name in labels or columns[name].holds_text

    named = [n for n, c in columns.items() if names_an_id(n) and c.holds_codes and any(c.text)]
    named.sort(key=lambda name: (folded(name) != "id", not text(name)))
    for choices in (
        (name for name in named if not SERIAL_NAME.fullmatch(folded(name)) and unique(name)),
        (name for name in named if folded(name).endswith("id")),
        filter(unique, filter(text, columns)),
        filter(unique, named),
        named,
        (name for name, column in columns.items() if not column.header and column.holds_codes),
        (n for n, c in columns.items() if names_the_design(n) and c.holds_codes and unique(n)),
    ):
        if chosen := next(iter(choices), None):
            return chosen
    return None
