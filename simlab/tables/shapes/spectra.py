"""Spectra, their reference values and their groups, taken from a table."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from simlab.arrays import Booleans, Floats
from simlab.errors import InputError
from simlab.tables.table import Table

__all__ = ["Samples", "read_samples", "read_scans"]

MAX_SPECTRA = 100_000
MAX_SHORTER_SIDE = 10_000


@dataclass(frozen=True, eq=False)
class Samples:
    """Scans with their reference values."""

    ids: list[str]
    axis: Floats
    spectra: Floats
    response: str | None
    reference: Floats
    """NaN where a scan has none."""
    labels: list[str] | None
    """The group column, if one was named."""
    codes: dict[str, list[str]]
    """The other columns as text, since any of them may name the samples."""
    rows: list[int]
    """Their row numbers in the table."""

    def followed_by(self, other: Samples, spectra: Floats) -> Samples:
        """These and the `other` samples, whose `spectra` are on this axis."""
        return replace(
            self,
            ids=self.ids + other.ids,
            spectra=np.vstack([self.spectra, spectra]),
            reference=np.append(self.reference, other.reference),
            labels=self.labels and other.labels and self.labels + other.labels,
            codes={
                name: self.codes.get(name, [""] * len(self.ids))
                + other.codes.get(name, [""] * len(other.ids))
                for name in self.codes | other.codes
            },
            rows=self.rows + other.rows,
        )

    def measured(self, table: Table) -> Samples:
        """Those that have a reference value. Their `table` records the others."""
        lacking = np.isnan(self.reference)
        table.leave_out(f"no value of {self.response}", rows=compress(self.rows, lacking))
        return self.take(~lacking)

    def take(self, chosen: Booleans) -> Samples:
        """Those at the true rows."""

        def kept(texts: list[str]) -> list[str]:
            return list(compress(texts, chosen))

        return replace(
            self,
            ids=kept(self.ids),
            spectra=self.spectra[chosen],
            reference=self.reference[chosen],
            labels=self.labels and kept(self.labels),
            codes={name: kept(texts) for name, texts in self.codes.items()},
            rows=list(compress(self.rows, chosen)),
        )


def read_samples(table: Table, response: str, *, id: str | None, group: str | None) -> Samples:
    """Take the spectra that have a reference value from a table.

    Parameters
    ----------
    table : Table
        A row for each scan.
    response : str
        The column of reference values. Rows without one are left out, and named in its `usage`.
    id : str or None
        The column that names the rows.
    group : str or None
        The column that ties the scans of one sample together.

    Returns
    -------
    Samples
    """
    samples = read_scans(table, response, id=id, group=group).measured(table)
    if len(table) > MAX_SPECTRA or min(len(table), len(samples.axis)) > MAX_SHORTER_SIDE:
        raise InputError(
            f"{table.path.name} has {len(table):,} spectra of {len(samples.axis):,} points. The "
            f"limit is {MAX_SPECTRA:,} spectra, or {MAX_SHORTER_SIDE:,} if they have more points "
            "than that. Use a sample of the rows."
        )
    if len(np.unique(samples.reference)) < 2:
        raise InputError(
            f"{table.path.name}, column '{samples.response}': the values do not vary, so there is "
            "nothing to predict. Choose another response."
        )
    return samples


def read_scans(
    table: Table,
    response: str | None,
    *,
    id: str | None,
    group: str | None = None,
    usual: str = "",
) -> Samples:
    """Take every spectrum from a table, with whatever reference values it has.

    Parameters
    ----------
    table, id, group
        As for `read_samples`.
    response : str or None
        The column of reference values.
    usual : str
        The name to look for without `response`. The table need not have it.

    Returns
    -------
    Samples
    """
    namesakes = (name for name in table.columns if name.casefold() == usual.casefold())
    response = table.find(response) if response else next(namesakes, None)
    axis, names = table.spectrum(exclude=[response, id, group])
    taken = {*names, response}
    return Samples(
        ids=table.ids(id),
        axis=axis,
        spectra=table.matrix(names),
        response=response,
        reference=(
            table.numbers(response, allow_missing=True) if response else np.full(len(table), np.nan)
        ),
        labels=None if group is None else table.groups(group),
        codes={name: table.text(name) for name in table.columns if name not in taken},
        rows=list(range(len(table))),
    )
