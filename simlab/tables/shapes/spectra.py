"""Spectra, their reference values and their groups, taken from a table. And saved models."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.errors import InputError
from simlab.spectra import Model, find_repeats, link_repeats, model_from_json
from simlab.tables.table import Table

__all__ = ["Samples", "read_model", "read_samples", "read_scans"]

FEWEST_SAMPLES = 10
MAX_SPECTRA = 100_000
MAX_SHORTER_SIDE = 10_000
MAX_MODEL_MB = 500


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

    @cached_property
    def groups(self) -> Integers:
        """Scans of one sample share a number."""
        if self.labels is not None or np.isnan(self.reference).any():
            return link_repeats(self.spectra, self.labels)
        return find_repeats(self.spectra, self.reference, codes=list(self.codes.values()))

    @property
    def notes(self) -> list[str]:
        """What was assumed about repeated scans."""
        if (count := self.groups.max() + 1) > link_repeats(self.spectra, self.labels).max():
            return []
        return [
            f"The {len(self.ids)} rows look like repeated scans of {count} samples, so each "
            "sample's scans are held out together. To say which rows belong together, give --group."
        ]

    def followed_by(self, other: "Samples", spectra: Floats) -> "Samples":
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

    def measured(self, table: Table) -> "Samples":
        """Those that have a reference value. Their `table` records the others."""
        lacking = np.isnan(self.reference)
        table.leave_out(f"no value of {self.response}", rows=compress(self.rows, lacking))
        return self.take(~lacking)

    def take(self, chosen: Booleans) -> "Samples":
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
    if (count := samples.groups.max() + 1) < FEWEST_SAMPLES <= len(samples.ids) and samples.notes:
        raise InputError(
            f"{table.path.name}: the {len(samples.ids)} rows look like repeated scans of only "
            f"{count} samples, and at least {FEWEST_SAMPLES} are needed. If they are more, give "
            "--group and a column that names each."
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


def read_model(path: Path) -> Model:
    """Read a model.json.

    Parameters
    ----------
    path : Path

    Returns
    -------
    Model
    """
    try:
        if path.is_dir():
            raise InputError("this is a folder. Give the model.json in it.")
        if path.stat().st_size > MAX_MODEL_MB * 2**20:
            raise InputError(f"this is over {MAX_MODEL_MB} MB, so no model. Give a model.json.")
        return model_from_json(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
