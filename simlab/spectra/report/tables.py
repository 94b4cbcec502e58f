"""A calibration as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simlab.arrays import Booleans
from simlab.spectra.calibration.calibrate import Calibration
from simlab.spectra.folds import evenly_spaced
from simlab.spectra.metrics import agreement, rms
from simlab.spectra.report.screening import Columns, screening_reasons

NAMES = {
    "auto": "Averaged model",
    "cars": "CARS-PLS",
    "none": "Full-spectrum PLS",
    "vip": "VIP-PLS",
    "uve": "MC-UVE-PLS",
}
_CAPTIONS = {
    "errors": "The models' errors. nested_rmse is the one to quote. After selection, rmsecv is too "
    "low, because the same samples chose the variables. rmsep, with its 95% interval, r_test, "
    "bias and rpd are from the test set, if there is one.",
    "candidates": "The averaged model's candidates. Their weights follow from rmsecv, which is a "
    "little too low for the best of them.",
    "split": "The reference values in each set.",
    "flagged": "Samples that the screening flagged.",
    "flagged_errors": "A PLS model's nested error with and without the flagged samples. Leaving "
    "them out of the test lowers it whether or not they are faulty.",
}
_TEST_ERRORS = ("rmsep", "rmsep_low", "rmsep_high", "r_test", "bias", "rpd")
_DRAWN_SPECTRA, _DRAWN_POINTS = 20, 250


def calibration_tables(run: Calibration, ids: Sequence[str]) -> dict[str, Columns]:
    """The tables of `run` by file stem, the main one first. `ids` names its rows."""
    tables = {
        "errors": _columns([{"model": NAMES[n], **model_errors(run, n)} for n in run.predicted]),
        "split": _split(run),
        "predictions": _predictions(run, ids),
        "components": _columns(
            [
                {"model": NAMES[name], "components": a, "rmsecv": e, "chosen": a == fit.components}
                for name, fit in run.fits.items()
                for a, e in enumerate(fit.rmsecv, start=1)
            ]
        ),
        "wavelengths": _wavelengths(run),
        "spectra": _spectra(run),
        **_plain_pls(run, ids),
    }
    if not run.test.any():
        tables["errors"] = {k: v for k, v in tables["errors"].items() if k not in _TEST_ERRORS}
    if candidates := run.fitted.candidates:
        tables["candidates"] = {
            "model": [one.kind for one in candidates],
            "preprocessing": [" ".join(one.steps) or "none" for one in candidates],
            "rmsecv": [one.rmsecv for one in candidates],
            "weight": [one.weight for one in candidates],
        }
    if run.flagged.any():
        tables["flagged"] = {
            "id": np.array(ids)[run.flagged],
            "set": run.sets[run.flagged],
            "reason": list(filter(None, screening_reasons(run.screening))),
        }
    if run.nested_by_dropping:
        tables["flagged_errors"] = _flagged_errors(run)
    if "cars" in run.fits and run.recipe.select in ("cars", "auto"):
        search = run.fits["cars"].cars
        assert search is not None
        number = np.arange(1, len(search.rmsecv) + 1)
        tables["cars_runs"] = {
            "run": number,
            "schedule": search.schedule,
            "variables": search.counts,
            "rmsecv": search.rmsecv,
            "best": number == search.best_run,
        }
        runs, columns = np.nonzero(search.coefficients)
        tables["cars_paths"] = {
            "run": number[runs],
            "wavelength": tables["wavelengths"]["wavelength"][columns],
            "coefficient": search.coefficients[runs, columns],
        }
    return tables


def calibration_captions(tables: Mapping[str, Columns]) -> dict[str, str]:
    """The captions of those of `tables` that the report shows."""
    return {stem: caption for stem, caption in _CAPTIONS.items() if stem in tables}


def _columns(rows: Sequence[dict[str, Any]]) -> Columns:
    return {key: [row[key] for row in rows] for key in rows[0]}


def model_errors(run: Calibration, name: Any) -> dict[str, float]:
    """One model's row of the table of errors. An average has no components or RMSECV."""
    fit, predicted = run.fits.get(name), run.predicted[name]
    own = agreement(predicted[run.trained], run.y[run.trained])
    tested = [np.nan] * 6
    if run.test.any():
        test = agreement(predicted[run.test], run.y[run.test], run.groups[run.test])
        tested = [test.rmse, test.low, test.high, test.r, test.bias, test.rpd]
    return {
        "variables": len((fit or run.fits["none"]).columns),
        "components": fit.components if fit else np.nan,
        "nested_rmse": nested_error(run, run.nested[name], run.pool),
        "r_calibration": own.r,
        "rmsec": own.rmse,
        "rmsecv": fit.error if fit else np.nan,
        **dict(zip(_TEST_ERRORS, tested, strict=True)),
    }


def nested_error(run: Calibration, predicted: Any, rows: Booleans) -> float:
    return rms((predicted - run.y)[rows]) if rows.any() else np.nan


def _split(run: Calibration) -> Columns:
    sets = run.sets
    parts = {name: run.y[sets == name] for name in ("calibration", "test", "left out")}
    return _columns(
        [
            {
                "set": name,
                "samples": len(values),
                "min": values.min(),
                "max": values.max(),
                "mean": values.mean(),
                "sd": values.std(ddof=1) if len(values) > 1 else np.nan,
            }
            for name, values in {**parts, "all": run.y}.items()
            if len(values)
        ]
    )


def _predictions(run: Calibration, ids: Sequence[str]) -> Columns:
    return {
        "id": list(ids),
        "set": run.sets,
        "reference": run.y,
        "prediction": run.predicted[run.saved],
        "nested_prediction": run.nested[run.saved],
        "full_prediction": run.predicted["none"],
        "full_nested_prediction": run.nested["none"],
        "flagged": run.flagged,
        "outside_model": run.model.predict(run.X).outside_model,
    }


def _flagged_errors(run: Calibration) -> Columns:
    with_all, without = run.nested_by_dropping[False], run.nested_by_dropping[True]
    return _columns(
        [
            {
                "trained_on": name,
                "tested_on_all": nested_error(run, predicted, run.pool),
                "tested_on_unflagged": nested_error(run, predicted, run.pool & ~run.flagged),
            }
            for name, predicted in (("all samples", with_all), ("unflagged samples", without))
        ]
    )


def _wavelengths(run: Calibration) -> Columns:
    """`selected` and `coefficient` are the saved equation's, or beside an average plain PLS's."""
    spectra, axis = run.fitted.training.X, run.fitted.training.axis
    fit, coefficients = run.fits.get(run.saved, run.fits["none"]), np.zeros(len(axis))
    coefficients[fit.columns] = fit.coefficients
    columns: Columns = {
        "wavelength": axis,
        "mean_spectrum": spectra.mean(axis=0),
        "mean_raw_spectrum": _raw_at(run, axis)[run.trained].mean(axis=0),
        "selected": np.isin(np.arange(len(axis)), fit.columns),
        "coefficient": coefficients,
    }
    if len(run.selections):
        columns["frequency"] = run.selections.mean(axis=0)
    for name, other in run.fits.items():
        if other.importance is not None:
            columns[name] = other.importance
        if name != "none":
            columns[f"{name}_selected"] = np.isin(np.arange(len(axis)), other.columns)
    return columns


def _plain_pls(run: Calibration, ids: Sequence[str]) -> dict[str, Columns]:
    """The full-spectrum model's scores, with unit variance, and its loadings and coefficients."""
    plane, training = run.model.limits, run.fitted.training
    scores = plane.rotations @ (training.preprocessing.apply(run.X)[0] - plane.mean).T
    return {
        "pls_scores": {
            "id": list(ids),
            "reference": run.y,
            **{f"score_{a}": column for a, column in enumerate(scores, start=1)},
        },
        "pls_loadings": {
            "wavelength": training.axis,
            "coefficient": training.full.coefficients,
            **{f"loading_{a}": column for a, column in enumerate(plane.loadings, start=1)},
        },
    }


def _raw_at(run: Calibration, wavelengths: Any) -> Any:
    axis = run.model.preprocessing.axis
    order = np.argsort(axis)
    return run.X.take(order[np.searchsorted(axis[order], wavelengths)], axis=1)


def _spectra(run: Calibration) -> Columns:
    """A few spectra across the response's range, thinned to what a figure can show."""
    rows = np.argsort(run.y, kind="stable")[evenly_spaced(len(run.y), _DRAWN_SPECTRA)]
    raw_axis = np.sort(run.model.preprocessing.axis)
    stages = {"raw": (_raw_at(run, raw_axis)[rows], raw_axis)}
    if run.model.preprocessing.steps:
        stages["preprocessed"] = run.model.preprocessing.apply(run.X[rows])
    parts = []
    for stage, (spectra, axis) in stages.items():
        points = evenly_spaced(len(axis), _DRAWN_POINTS)
        parts.append(
            {
                "stage": np.repeat(stage, len(rows) * len(points)),
                "row": np.repeat(rows + 1, len(points)),
                "reference": np.repeat(run.y[rows], len(points)),
                "wavelength": np.tile(axis[points], len(rows)),
                "value": spectra[:, points].ravel(),
            }
        )
    return {key: np.concatenate(values) for key, values in _columns(parts).items()}
