"""Labelled results. This is the methods' only use of pandas, which loads when a table is shown."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

type Frame = pd.DataFrame
type Labels = pd.Index | None


def row_labels(data: object) -> Labels:
    """The index of a data frame or series, and None for a plain array."""
    return getattr(data, "axes", [None])[0]


def column_labels(data: object) -> Labels:
    """The columns of a data frame, and None for a plain array."""
    return getattr(data, "columns", None)


def frame(columns: Mapping[str, Any], index: object = None) -> Frame:
    """A data frame of equally long `columns`, whose rows `index` labels."""
    import pandas as pd

    return pd.DataFrame(dict(columns), index=index)


def concatenated(tables: Sequence[Frame]) -> Frame:
    """One under another, with gaps where one lacks a column."""
    import pandas as pd

    return pd.concat(tables, ignore_index=True)


class Tabular(ABC):
    """A result that shows as a table. Declare it `frozen=True, eq=False, repr=False`."""

    @abstractmethod
    def to_frame(self) -> Frame:
        """The main table, labelled as the input was."""

    def _heading(self) -> str:
        """The line above the table."""
        return type(self).__name__

    def __repr__(self) -> str:
        import pandas as pd

        # Left to itself, pandas hides the middle columns, such as an interval, to fit 80 places.
        with pd.option_context("display.max_columns", 10, "display.width", 120):
            return f"{self._heading()}\n{self.to_frame()!r}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._heading())}</p>{self.to_frame()._repr_html_()}"
