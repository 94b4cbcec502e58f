"""A calibration as tables, headline numbers and sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from simlab.arrays import Booleans
from simlab.spectra.calibration.calibrate import Calibration
from simlab.spectra.calibration.nested import outer_folds
from simlab.spectra.calibration.recipe import Selector
from simlab.spectra.metrics import agreement, rms, rmse_difference
from simlab.spectra.report.screening import Columns, screening_methods, screening_reasons

_NAMES: dict[Selector, str] = {
    "cars": "CARS-PLS",
    "none": "Full-spectrum PLS",
    "vip": "VIP-PLS",
    "uve": "MC-UVE-PLS",
}
_CAPTIONS = {
    "errors": "The models' errors. nested_rmse is the one to quote. After selection, rmsecv is too "
    "low, because the same samples chose the variables. rmsep, with its 95% interval, r_test, "
    "bias and rpd are from the test set.",
    "split": "The reference values in each set.",
    "flagged": "Samples that the screening flagged.",
    "flagged_errors": "The nested error with and without the flagged samples. Leaving them out of "
    "the test lowers it whether or not they are faulty.",
}
_SPLITS = {
    "spxy": "by SPXY (Galvão et al. 2005) on the raw spectra",
    "kennard-stone": "by the method of Kennard and Stone (1969) on the raw spectra",
    "random": "at random",
    "given": "as given",
}
_DRAWN_SPECTRA, _DRAWN_POINTS = 20, 250


def calibration_tables(run: Calibration, ids: Sequence[str]) -> dict[str, Columns]:
    """The tables of `run` by file stem, the main one first. `ids` names its rows."""
    tables = {
        "errors": _columns([{"model": _NAMES[name], **_errors(run, name)} for name in run.fits]),
        "split": _split(run),
        "predictions": _predictions(run, ids),
        "components": _columns(
            [
                {"model": _NAMES[name], "components": a, "rmsecv": e, "chosen": a == fit.components}
                for name, fit in run.fits.items()
                for a, e in enumerate(fit.rmsecv, start=1)
            ]
        ),
        "wavelengths": _wavelengths(run),
        "spectra": _spectra(run),
    }
    if run.flagged.any():
        tables["flagged"] = {
            "id": np.array(ids)[run.flagged],
            "set": run.sets[run.flagged],
            "reason": list(filter(None, screening_reasons(run.screening))),
        }
        tables["flagged_errors"] = _flagged_errors(run)
    if search := run.fits[run.recipe.select].cars:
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


def calibration_summary(run: Calibration) -> dict[str, Any]:
    """The headline numbers of `run`, for summary.json."""
    chosen, full = _errors(run, run.recipe.select), _errors(run, "none")
    difference, std_error = _selection_gain(run)
    unflagged = run.pool & ~run.flagged
    summary = {
        "response": run.model.response,
        "model": _NAMES[run.recipe.select],
        "samples": len(run.y),
        "calibration_samples": int(run.trained.sum()),
        "test_samples": int(run.test.sum()),
        "flagged": int(run.flagged.sum()),
        "response_sd": float(run.y[run.pool].std(ddof=1)),
        **chosen,
        **{f"full_{key}": value for key, value in full.items()},
        "nested_difference": difference,
        "nested_difference_std_error": std_error,
        "selection_helped": difference < -2 * std_error,
        "unflagged_nested_rmse": _nested_error(run, run.nested[run.recipe.select], unflagged),
    }
    if search := run.fits[run.recipe.select].cars:
        summary |= {"cars_best_run": search.best_run, "cars_rmsecv": float(search.rmsecv.min())}
    if len(run.selections) > 1:
        shared = run.selections.astype(np.float64) @ run.selections.T
        either = np.add.outer(np.diag(shared), np.diag(shared)) - shared
        summary["cars_overlap"] = float((shared / either)[np.triu_indices(len(shared), 1)].mean())
    return {key: None if value != value else value for key, value in summary.items()}


def calibration_findings(run: Calibration, summary: Mapping[str, Any]) -> Iterator[str]:
    """What `run` shows, in sentences. `summary` is that of `calibration_summary`."""
    name = summary["model"]
    yield (
        f"Expect an error of {run.nested_rmse:.3g} in {run.model.response} on new samples "
        f"(nested cross-validated RMSE; the reference values have SD {summary['response_sd']:.3g})"
        f". The model is {name}, with {summary['variables']} of {summary['full_variables']} "
        f"variables and {summary['components']} components."
    )
    if run.recipe.select != "none":
        method, gap = name.removesuffix("-PLS"), summary["nested_difference"]
        verdict = "did not help" if gap >= 0 else "did not help beyond chance"
        yield (
            f"{method} {'helped' if summary['selection_helped'] else verdict}: on the same folds, "
            f"full-spectrum PLS has an error of {run.full_nested_rmse:.3g} (difference {gap:+.2g}, "
            f"standard error {summary['nested_difference_std_error']:.2g})."
        )
    if run.test.any():
        yield (
            f"On the {run.test.sum()} test samples, RMSEP is {summary['rmsep']:.3g} (95% interval "
            f"{summary['rmsep_low']:.3g} to {summary['rmsep_high']:.3g})."
        )
    if "cars_rmsecv" in summary:
        yield (
            f"CARS's own RMSECV is {summary['cars_rmsecv']:.3g}, at run {summary['cars_best_run']}"
            ". It is measured on the samples that chose the variables, so do not quote it."
        )
    if "cars_overlap" in summary:
        yield (
            f"Two CARS searches with different seeds share {summary['cars_overlap']:.0%} of the "
            "variables that either selects."
        )


def calibration_doubts(run: Calibration, summary: Mapping[str, Any]) -> Iterator[str]:
    """Reasons to distrust `run`, whose `summary` is that of `calibration_summary`."""
    if run.nested_rmse > 0.9 * summary["response_sd"]:
        yield f"The model predicts {run.model.response} little or no better than its mean does."
    if run.flagged.any():
        fate = "left out of training" if run.drop_flagged else "kept"
        without = summary["unflagged_nested_rmse"]
        yield (
            f"The screening flagged {run.flagged.sum()} of the samples. They were {fate}, and "
            "count in the errors above."
            + (
                ""
                if without is None
                else f" On the others alone the nested error is {without:.3g}."
            )
        )
    if repeats := int(np.sum(~run.pool & ~run.test)):
        yield f"Calibration rows that repeat a test sample were left out: {repeats}."
    if run.split in ("spxy", "kennard-stone") and summary["rmsep"] < 0.85 * run.nested_rmse:
        yield (
            "RMSEP is well below the nested error. This split puts the extreme samples in the "
            "calibration set, which leaves an easy test set."
        )
    fit = run.fits[run.recipe.select]
    if run.recipe.components is None and fit.components == run.recipe.max_components:
        yield f"The model uses all {fit.components} components allowed. More may do better."
    if run.recipe.components and fit.components < run.recipe.components:
        yield f"The selected variables support only {fit.components} components."


def calibration_methods(run: Calibration) -> str:
    """A methods paragraph for `run`."""
    recipe, steps = run.recipe, run.model.preprocessing.steps
    parts = [screening_methods(run.screening)]
    if run.drop_flagged:
        parts.append("Flagged samples were left out of training, but not out of any test.")
    if run.test.any():
        parts.append(
            f"The samples were split {_SPLITS[run.split]} into {run.trained.sum()} for calibration "
            f"and {run.test.sum()} for the test, with repeated scans on one side."
        )
    if steps:
        parts.append(f"Preprocessing was {', then '.join(map(str, steps))}.")
    folds = f"{min(recipe.folds, len(np.unique(run.groups[run.trained])))}-fold"
    form = "with Monte Carlo sampling" if recipe.resample else "in its deterministic form"
    selection = {
        "cars": f"CARS (Li et al. 2009) {form}, in {recipe.runs} runs with {folds} validation",
        "vip": "a variable importance in projection of at least 1",
        "uve": f"MC-UVE (Cai et al. 2008), with their number set by {folds} validation",
    }
    if recipe.select in selection:
        parts.append(f"Variables were selected by {selection[recipe.select]}.")
    choice = (
        f"{recipe.components} components"
        if recipe.components
        else f"the fewest components, up to {recipe.max_components}, whose "
        f"{'leave-one-out' if recipe.leave_one_out else folds} RMSECV was within 1% of the least"
    )
    repeated = "screening, " * run.drop_flagged + "the split, " * (
        run.split not in ("given", "none")
    )
    parts.append(
        f"PLS (Dayal and MacGregor 1997) was fitted to centred data with {choice}. The prediction "
        f"error was estimated by {outer_folds(run.groups[run.pool])}-fold nested cross-validation "
        f"of {run.pool.sum()} samples, with {repeated}preprocessing, selection and the choice of "
        "components repeated inside each fold."
    )
    return " ".join(parts)


def _selection_gain(run: Calibration) -> tuple[float, float]:
    """The selected model's nested error less the full spectrum's, and the standard error."""
    errors = [(run.nested[name] - run.y)[run.pool] for name in (run.recipe.select, "none")]
    return rmse_difference(errors[0], errors[1], run.groups[run.pool])


def _columns(rows: Sequence[dict[str, Any]]) -> Columns:
    return {key: [row[key] for row in rows] for key in rows[0]}


def _errors(run: Calibration, name: Selector) -> dict[str, float]:
    fit, predicted = run.fits[name], run.predicted[name]
    own = agreement(predicted[run.trained], run.y[run.trained])
    tested = [np.nan] * 6
    if run.test.any():
        test = agreement(predicted[run.test], run.y[run.test], run.groups[run.test])
        tested = [test.rmse, test.low, test.high, test.r, test.bias, test.rpd]
    keys = ("rmsep", "rmsep_low", "rmsep_high", "r_test", "bias", "rpd")
    return {
        "variables": len(fit.columns),
        "components": fit.components,
        "nested_rmse": _nested_error(run, run.nested[name], run.pool),
        "r_calibration": own.r,
        "rmsec": own.rmse,
        "rmsecv": float(fit.rmsecv[fit.components - 1]),
        **dict(zip(keys, tested, strict=True)),
    }


def _nested_error(run: Calibration, predicted: Any, rows: Booleans) -> float:
    return rms((predicted - run.y)[rows]) if predicted is not None and rows.any() else np.nan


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
        "prediction": run.predicted[run.recipe.select],
        "nested_prediction": run.nested[run.recipe.select],
        "full_prediction": run.predicted["none"],
        "full_nested_prediction": run.nested["none"],
        "flagged": run.flagged,
        "outside_model": run.model.predict(run.X).outside_model,
    }


def _flagged_errors(run: Calibration) -> Columns:
    headline, other = run.nested[run.recipe.select], run.nested_other
    with_all, without = (other, headline) if run.drop_flagged else (headline, other)
    return _columns(
        [
            {
                "trained_on": name,
                "tested_on_all": _nested_error(run, predicted, run.pool),
                "tested_on_unflagged": _nested_error(run, predicted, run.pool & ~run.flagged),
            }
            for name, predicted in (("all samples", with_all), ("unflagged samples", without))
        ]
    )


def _wavelengths(run: Calibration) -> Columns:
    spectra, axis = run.model.preprocessing.apply(run.X[run.trained])
    fit, coefficients = run.fits[run.recipe.select], np.zeros(len(axis))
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


def _raw_at(run: Calibration, wavelengths: Any) -> Any:
    axis = run.model.preprocessing.axis
    order = np.argsort(axis)
    return run.X.take(order[np.searchsorted(axis[order], wavelengths)], axis=1)


def _spectra(run: Calibration) -> Columns:
    """A few spectra across the response's range, thinned to what a figure can show."""
    rows = np.argsort(run.y, kind="stable")[_evenly(len(run.y), _DRAWN_SPECTRA)]
    raw_axis = np.sort(run.model.preprocessing.axis)
    stages = {"raw": (_raw_at(run, raw_axis)[rows], raw_axis)}
    if run.model.preprocessing.steps:
        stages["preprocessed"] = run.model.preprocessing.apply(run.X[rows])
    parts = []
    for stage, (spectra, axis) in stages.items():
        points = _evenly(len(axis), _DRAWN_POINTS)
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


def _evenly(count: int, most: int) -> Any:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
