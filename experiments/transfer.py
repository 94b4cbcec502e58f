"""Adapt a saved model to a second instrument.

FILE holds standards that were scanned on the second instrument. With the same samples' scans on
the first, the spectra are standardised. With reference values alone, the predictions' slope and
bias are corrected. The result folder gets a new model.json.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from simlab import spectra
from simlab.arrays import Floats
from simlab.engine import Context, DataFile, Output, TableInput
from simlab.errors import InputError, listed
from simlab.figures.plots.spectra import transfer_plots
from simlab.spectra import report
from simlab.tables import Table
from simlab.tables.shapes.spectra import Samples, read_scans

from ._spectra_input import read_model, repeats


class Parameters(TableInput):
    model: DataFile = Field(description="The model.json of the first instrument.")
    master: DataFile | None = Field(
        None, description="The same samples scanned on the first instrument, matched by their ids."
    )
    response: str | None = Field(
        None, description="The column of reference values. By default, one named like the model's."
    )
    group: str | None = Field(
        None, description="A column that names the sample, where it was scanned more than once."
    )


def run(parameters: Parameters, context: Context) -> Output:
    model = read_model(parameters.model, context)
    table = context.read(parameters, spectra=True)
    data = read_scans(
        table, parameters.response, id=parameters.id, group=parameters.group, usual=model.response
    )
    if parameters.master:
        other = context.read(parameters, parameters.master, spectra=True)
        data, master, notes = _pair(data, table, other, model, parameters)
    elif data.response:
        data, master, notes = data.measured(table), None, []
    else:
        raise InputError(
            f"{table.path.name} has no column '{model.response}'. Name the standards' reference "
            "values with --response, or give their scans on the first instrument with --master."
        )
    X, note = _regrid(model, data, table)
    groups, guessed = repeats(data, fewest=3)
    with context.progress("transferring"):
        moved = spectra.transfer(model, X, master=master, reference=data.reference, groups=groups)
    summary = report.transfer_summary(moved, model)
    standards = moved.to_frame().reset_index(drop=True)
    standards.insert(0, "id", data.ids)
    return Output(
        tables={"standards": standards},
        summary=summary,
        findings=list(report.transfer_findings(moved, summary)),
        warnings=[
            *filter(None, [*notes, note]),
            *guessed,
            *report.transfer_doubts(moved, summary),
        ],
        captions={
            "standards": "Each standard's prediction before the transfer, and held out of it."
        },
        methods=report.transfer_methods(moved),
        files={"model.json": spectra.model_to_json(moved.model)},
    )


def _pair(
    data: Samples, table: Table, other: Table, model: spectra.Model, parameters: Parameters
) -> tuple[Samples, Floats, list[str]]:
    """The standards that both files hold, the mean master spectrum of each, and any notes."""
    first = read_scans(other, None, id=parameters.id, usual=data.response or model.response)
    X, note = _regrid(model, first, other)
    ours, theirs, notes, in_order = data.ids, first.ids, [note], False
    if parameters.group and parameters.group in first.codes:
        ours, theirs = table.groups(parameters.group), other.groups(parameters.group)
    elif None in (table.id_column(), other.id_column(parameters.id)) or not {*ours} & {*theirs}:
        if len(ours) != len(theirs):
            raise InputError(
                f"{table.path.name} has {len(ours)} rows and {other.path.name} {len(theirs)}, with "
                "no id in common. Give each standard the same id in both."
            )
        ours = theirs = list(map(str, range(len(ours))))
        in_order = True
        notes.append("The two files have no id in common, so their rows were paired in order.")
    matched = np.isin(ours, theirs)
    table.leave_out(f"not in {other.path.name}", rows=np.flatnonzero(~matched).tolist())
    names = np.array(ours)[matched].tolist()
    master = pd.DataFrame(X).groupby(np.array(theirs)).mean().loc[names].to_numpy()
    known = pd.Series(first.reference).groupby(np.array(theirs)).mean().loc[names].to_numpy()
    data = data.take(matched)
    span = pd.Series(known).max() - pd.Series(known).min()  # These pass over missing values.
    differ = np.abs(known - data.reference) > 0.05 * span
    if in_order and differ.mean() > 0.5:
        raise InputError(
            f"{table.path.name} and {other.path.name} have no id in common, and in row order most "
            "of their reference values differ. Give each standard the same id in both."
        )
    if differ.any():
        notes.append(
            "The two files give different reference values, so check that these are the same "
            f"samples: {listed(np.array(data.ids)[differ])}."
        )
    reference = np.where(np.isnan(data.reference), known, data.reference)
    return replace(data, reference=reference, labels=data.labels or names), master, notes


def _regrid(model: spectra.Model, data: Samples, table: Table) -> tuple[Floats, str]:
    try:
        X, note = model.regrid(data.spectra, axis=data.axis)
    except InputError as error:
        raise InputError(f"{table.path.name}: {error}") from None
    return X, note and f"{table.path.name}: {note}"


figures = transfer_plots
