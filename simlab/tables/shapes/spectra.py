"""Spectra, their reference values and their groups, taken from a table."""

from dataclasses import dataclass, replace

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.errors import InputError, listed
from simlab.tables.table import Table

__all__ = ["Samples", "read_samples"]

MAX_SPECTRA = 100_000
MAX_SHORTER_SIDE = 10_000


@dataclass(frozen=True, eq=False)
class Samples:
    """The rows that have a reference value."""

    ids: list[str]
    axis: Floats
    spectra: Floats
    response: str
    reference: Floats
    groups: list[str]
    """Scans of one sample share a label."""
    rows: list[int]
    """Their row numbers in the table."""
    notes: list[str]

    def __str__(self) -> str:
        return (
            f"Read {len(self.ids)} spectra of {len(self.axis)} points, "
            f"from {self.axis.min():g} to {self.axis.max():g}."
        )

    def followed_by(self, other: "Samples", columns: Integers) -> "Samples":
        """These and the `other` samples, whose `columns` match this axis."""
        return replace(
            self,
            ids=self.ids + other.ids,
            spectra=np.vstack([self.spectra, other.spectra[:, columns]]),
            reference=np.append(self.reference, other.reference),
            groups=self.groups + other.groups,
            rows=self.rows + other.rows,
            notes=self.notes + other.notes,
        )


def read_samples(table: Table, response: str, *, id: str | None, group: str | None) -> Samples:
    """Take the spectra that have a reference value from a table.

    Parameters
    ----------
    table : Table
        A row for each scan.
    response : str
        The column of reference values. Rows without one are left out, and named in the notes.
    id : str or None
        The column that names the rows.
    group : str or None
        The column that ties the scans of one sample together.

    Returns
    -------
    Samples
    """
    response = table.find(response)
    axis, names = table.spectrum(exclude=[response, id, group])
    if len(table) > MAX_SPECTRA or min(len(table), len(axis)) > MAX_SHORTER_SIDE:
        raise InputError(
            f"{table.path.name} has {len(table):,} spectra of {len(axis):,} points. The limit is "
            f"{MAX_SPECTRA:,} spectra, or {MAX_SHORTER_SIDE:,} if they have more points than that. "
            "Use a sample of the rows."
        )
    reference, ids = table.numbers(response, allow_missing=True), table.ids(id)
    rows = np.flatnonzero(~np.isnan(reference)).tolist()
    if len(np.unique(reference[rows])) < 2:
        raise InputError(
            f"{table.path.name}, column '{response}': the values do not vary, so there is nothing "
            "to predict. Choose another response."
        )
    lacking = [name for name, value in zip(ids, reference, strict=True) if np.isnan(value)]
    notes = [f"Left out, because they have no value of {response}: {listed(lacking)}."]
    notes, ids = notes if lacking else [], [ids[row] for row in rows]
    if group is not None:
        labels = np.array(table.groups(group))[rows].tolist()
    else:
        labels = [f"{table.path}:{first}" for first in _first_scans(ids, reference[rows])]
        if (count := len(set(labels))) < len(rows):
            notes.append(
                f"The {len(rows)} rows of {table.path.name} look like repeated scans of {count} "
                "samples, so each sample's scans are held out together. To say which rows belong "
                "together, give --group."
            )
    return Samples(
        ids=ids,
        axis=axis,
        spectra=table.matrix(names)[rows],
        response=response,
        reference=reference[rows],
        groups=labels,
        rows=rows,
        notes=notes,
    )


def _first_scans(ids: list[str], reference: Floats) -> list[int]:
    """For each row, the first that seems to be the same sample.

    A scan that is tested on a model of its twin hides most of the error, whereas joining two
    samples by mistake costs almost nothing.
    """
    steps, seen = np.diff(reference), dict[object, int]()
    # Sorted or coarse values come in runs too, but then few runs are followed by a fall or a rise.
    turns = min(np.sum(steps > 0), np.sum(steps < 0))
    in_runs = np.mean(steps == 0) > 0.4 and turns >= 3 and len(np.unique(reference)) >= 10
    names = np.cumsum([0, *(steps != 0)]).tolist() if in_runs else ids
    keys = zip(names, reference.tolist(), strict=True)
    return [seen.setdefault(key, row) for row, key in enumerate(keys)]
