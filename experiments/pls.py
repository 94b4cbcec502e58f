"""Calibrate spectra, with an error that holds.

FILE has a row for each sample. The columns whose headers are numbers are the spectrum. By default
the model is a weighted average of PLS, ridge, kernel ridge and CARS over six preprocessings, and
the whole recipe is cross-validated. The result folder gets a model.json for `simlab predict`.
"""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from simlab import spectra
from simlab.arrays import Booleans
from simlab.engine import Context, DataFile, Output, TableInput
from simlab.errors import InputError, listed, suggest
from simlab.figures.plots.spectra import calibration_comparison, calibration_plots
from simlab.spectra import report
from simlab.tables import Table
from simlab.tables.shapes.spectra import Samples, read_samples

from ._spectra_input import repeats

MOST_VALUES_IN_PARALLEL = 5_000_000
TEST_LABELS = {"test", "testing", "val", "valid", "validation", "pred", "prediction"}
CALIBRATION_LABELS = {"cal", "calib", "calibration", "train", "training"}


class Parameters(TableInput):
    response: str = Field(
        description="The column of reference values. Repeat it to calibrate each."
    )
    group: str | None = Field(
        None, description="A column that names the sample, where it was scanned more than once."
    )
    preprocess: list[str] = Field(
        [],
        description="A step, in order: snv, msc, autoscale, range:LOW-HIGH[,LOW-HIGH], or the "
        "Savitzky-Golay filters smooth, d1 and d2, each with an optional :WINDOW[:ORDER] (11:2). "
        "By default, chosen with the model.",
    )
    split: Literal["spxy", "kennard-stone", "random", "none"] | None = Field(
        None,
        description="How to choose a test set. By default spxy, but none for the averaged model, "
        "which so learns from every sample.",
    )
    test_fraction: float | None = Field(
        None, gt=0, le=0.8, description="The test set's share, by default 0.2."
    )
    split_column: str | None = Field(
        None, description="A column that says train or test for each row. It replaces the split."
    )
    test_label: list[str] = Field(
        [], description="A value of that column which marks the test set, if it uses other words."
    )
    test_file: DataFile | None = Field(
        None, description="A second file that holds the test set. It replaces the split."
    )
    select: Literal["auto", "cars", "vip", "uve", "none"] | None = Field(
        None,
        description="How variables are selected; auto averages many models. By default auto, or "
        "cars if you give the preprocessing.",
    )
    save: Literal["best", "pls"] = Field(
        "best", description="With pls, save the plain PLS equation, for an instrument to use."
    )
    compare: bool | None = Field(
        None, description="Also validate CARS, VIP and MC-UVE. By default yes, except with auto."
    )
    components: int | None = Field(
        None, ge=1, le=100, description="PLS components. By default, chosen by cross-validation."
    )
    max_components: int = Field(20, ge=1, le=100, description="The most components to try.")
    folds: int = Field(10, ge=2, le=100, description="Folds for choosing variables and components.")
    leave_one_out: bool = Field(False, description="Choose the components by leave-one-out.")
    cars_runs: int = Field(50, ge=2, le=1000, description="CARS's sampling runs.")
    resample: bool = Field(
        True, description="CARS's original, random form. Without it, libPLS's deterministic one."
    )
    seeds: int = Field(20, ge=0, le=10_000, description="CARS repeats for selection frequencies.")
    drop_flagged: bool = Field(
        False, description="Leave flagged samples out of training. They still count in every test."
    )
    mean_limit: float | None = Field(
        None, gt=0, description="Replace the screening rule: flag a MEAN above this, in y's units."
    )
    std_limit: float | None = Field(
        None, gt=0, description="Replace the screening rule: flag a STD above this, in y's units."
    )

    @field_validator("preprocess")
    @classmethod
    def _known_steps(cls, steps: list[str]) -> list[str]:
        return list(spectra.Recipe(preprocess=steps).preprocess)

    @model_validator(mode="after")
    def _one_split(self) -> Self:
        if bool(self.split_column) + bool(self.test_file) + (self.split not in (None, "spxy")) > 1:
            raise ValueError("give only one of split, split_column and test_file")
        if self.test_label and not self.split_column:
            raise ValueError("test_label needs split_column, the column to look for it in")
        return self


def run(parameters: Parameters, context: Context) -> Output:
    data, test = _read(parameters, context)
    groups, notes = repeats(data)
    # Every worker would hold several copies of the spectra.
    side_by_side = data.spectra.size <= MOST_VALUES_IN_PARALLEL
    with context.progress("calibrating"):
        calibration = spectra.calibrate(
            data.spectra,
            data.reference,
            axis=data.axis,
            recipe=spectra.Recipe(
                preprocess=parameters.preprocess,
                select=parameters.select,
                components=parameters.components,
                max_components=parameters.max_components,
                folds=parameters.folds,
                leave_one_out=parameters.leave_one_out,
                runs=parameters.cars_runs,
                resample=parameters.resample,
            ),
            split=parameters.split,
            test_fraction=parameters.test_fraction,
            test=test,
            groups=groups,
            drop_flagged=parameters.drop_flagged,
            mean_limit=parameters.mean_limit,
            std_limit=parameters.std_limit,
            compare=parameters.compare,
            save=parameters.save,
            seeds=parameters.seeds,
            response=str(data.response),
            rng=context.rng("mccv"),  # The stream of `screen`, so that both flag the same samples.
            mapper=context.map if side_by_side else None,
        )
    tables = report.calibration_tables(calibration, data.ids)
    summary = report.calibration_summary(calibration)
    findings = list(report.calibration_findings(calibration, summary))
    warnings = [*notes, *report.calibration_doubts(calibration, summary)]
    if calibration.saved != "auto" and calibration.nested_rmse > calibration.full_nested_rmse:
        warnings.append(
            "The full spectrum did better. Give --select none to save that model, or --select auto "
            "for an average that is usually better than both."
        )
    cars_settings = ("cars_runs", "resample", "seeds")
    if "cars" not in calibration.fits and any(
        getattr(parameters, key) != Parameters.model_fields[key].default for key in cars_settings
    ):
        warnings.append("CARS's options have no effect without --select cars or --compare.")
    if summary["spectra_in_model"]:
        findings[-1] += " For a plain equation without them, give --save pls."
    return Output(
        tables={stem: pd.DataFrame(columns) for stem, columns in tables.items()},
        summary=summary,
        findings=findings,
        warnings=warnings,
        captions=report.calibration_captions(tables),
        methods=report.calibration_methods(calibration),
        files={"model.json": spectra.model_to_json(calibration.model)},
    )


def _read(parameters: Parameters, context: Context) -> tuple[Samples, Booleans | None]:
    """All the samples and, if the user chose it, the test set."""
    table = context.read(parameters, spectra=True)
    data = read_samples(table, parameters.response, id=parameters.id, group=parameters.group)
    if parameters.split_column:
        return data, _test_rows(table, parameters.split_column, parameters.test_label, data.rows)
    if not parameters.test_file:
        return data, None
    other = context.read(parameters, parameters.test_file, spectra=True)
    more = read_samples(other, parameters.response, id=parameters.id, group=parameters.group)
    try:
        order = spectra.match_axis(more.axis, data.axis)
    except InputError as error:
        raise InputError(f"{other.path.name}: {error}") from None
    test = np.repeat([False, True], [len(data.ids), len(more.ids)])
    return data.followed_by(more, more.spectra[:, order]), test


def _test_rows(table: Table, column: str, given: list[str], rows: list[int]) -> Booleans:
    labels = np.array([label.casefold() for label in table.text(column)])[rows]
    present = list(dict.fromkeys(labels.tolist()))
    place = f"{table.path.name}, column '{table.find(column)}'"
    for label in given:
        if label.casefold() not in present:
            raise InputError(f"{place}: no row says '{label}'. {suggest(label, present)}")
    known = set(present) - {""} if given else TEST_LABELS | CALIBRATION_LABELS
    for row, label in zip(rows, labels, strict=True):
        if label not in known:
            raise InputError(
                f"{table.place(row, column)}: '{label}' does not say which set the row is in. "
                "Write train or test, or name the test set's value with --test-label."
            )
    test = np.isin(labels, [label.casefold() for label in given] or list(TEST_LABELS))
    if test.all() or not test.any():
        raise InputError(
            f"{place} holds only {listed(present)}, which puts every row in one set. "
            "Mark some rows train and some test."
        )
    return test


figures = calibration_plots
comparison = calibration_comparison
