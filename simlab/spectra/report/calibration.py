"""A calibration as headline numbers and sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from simlab.spectra.calibration.calibrate import Calibration
from simlab.spectra.calibration.nested import outer_folds
from simlab.spectra.metrics import rmse_difference
from simlab.spectra.report.prediction import held_spectra
from simlab.spectra.report.screening import screening_methods
from simlab.spectra.report.tables import NAMES, model_errors, nested_error

_SPLITS = {
    "spxy": "by SPXY (Galvão et al. 2005) on the raw spectra",
    "kennard-stone": "by the method of Kennard and Stone (1969) on the raw spectra",
    "random": "at random",
    "given": "as given",
}


def calibration_summary(run: Calibration) -> dict[str, Any]:
    """The headline numbers of `run`, for summary.json."""
    chosen, full = model_errors(run, run.saved), model_errors(run, "none")
    difference, std_error = _selection_gain(run)
    unflagged = run.pool & ~run.flagged
    summary = {
        "response": run.model.response,
        "model": NAMES[run.saved],
        "samples": len(run.y),
        "calibration_samples": int(run.trained.sum()),
        "test_samples": int(run.test.sum()),
        "flagged": int(run.flagged.sum()),
        "response_sd": float(run.y[run.pool].std(ddof=1)),
        **chosen,
        "full_preprocessing": " ".join(run.fitted.training.recipe.preprocess) or "none",
        **{f"full_{key}": value for key, value in full.items()},
        "nested_difference": difference,
        "nested_difference_std_error": std_error,
        "selection_helped": difference < -2 * std_error,
        "unflagged_nested_rmse": nested_error(run, run.nested[run.saved], unflagged),
        "spectra_in_model": len(run.model.spectra),
    }
    if run.saved == "cars" and (search := run.fits["cars"].cars):
        summary |= {"cars_best_run": search.best_run, "cars_rmsecv": float(search.rmsecv.min())}
    if len(run.selections) > 1:
        shared = run.selections.astype(np.float64) @ run.selections.T
        either = np.add.outer(np.diag(shared), np.diag(shared)) - shared
        summary["cars_overlap"] = float((shared / either)[np.triu_indices(len(shared), 1)].mean())
    return {key: None if value != value else value for key, value in summary.items()}


def calibration_findings(run: Calibration, summary: Mapping[str, Any]) -> Iterator[str]:
    """What `run` shows, in sentences. `summary` is that of `calibration_summary`."""
    yield (
        f"Expect an error of {run.nested_rmse:.3g} in {run.model.response} on new samples "
        f"(nested cross-validated RMSE; the reference values have SD {summary['response_sd']:.3g})"
        f". The model is {_describe(run, summary)}."
    )
    if (rival := run.recipe.selector) != "none":
        method = "The averaged model" if rival == "auto" else NAMES[rival].removesuffix("-PLS")
        gap, error = summary["nested_difference"], summary["nested_difference_std_error"]
        verdict = "did not help" if gap >= 0 else "did not help beyond chance"
        other = (
            f"full-spectrum PLS has an error of {run.full_nested_rmse:.3g}"
            if run.saved == rival
            else f"it has an error of {run.full_nested_rmse + gap:.3g}"
        )
        yield (
            f"{method} {'helped' if summary['selection_helped'] else verdict}: on the same folds, "
            f"{other} (difference {gap:+.2g}, standard error {error:.2g})."
        )
    if run.saved == "auto":
        yield (
            f"That plain PLS model has {_components(summary['full_components'])}, after "
            f"{run.model.preprocessing}."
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
    yield from held_spectra(run.model)


def _components(count: int) -> str:
    return f"{count} component{'s' * (count > 1)}"


def _describe(run: Calibration, summary: Mapping[str, Any]) -> str:
    if run.saved != "auto":
        return (
            f"{summary['model']}, with {summary['variables']} of {summary['full_variables']} "
            f"variables and {_components(summary['components'])}, after {run.model.preprocessing}"
        )
    members = [one for one in run.fitted.candidates if one.weight]
    if len(members) == 1:
        return f"{members[0].kind} after {members[0].member.preprocessing}, which beat all others"
    shares: dict[str, float] = {}
    for one in members:
        kind = one.kind.partition(",")[0]
        shares[kind] = shares.get(kind, 0) + one.weight
    parts = ", ".join(f"{kind} {share:.0%}" for kind, share in shares.items())
    return f"a weighted average of {len(members)} candidates ({parts})"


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
    if not (fit := run.fits.get(run.saved)):
        return
    if run.recipe.components is None and fit.components == run.recipe.max_components:
        yield f"The model uses all {fit.components} components allowed. More may do better."
    if run.recipe.components and fit.components < run.recipe.components:
        yield f"The selected variables support only {fit.components} components."


def calibration_methods(run: Calibration) -> str:
    """A methods paragraph for `run`."""
    recipe = run.recipe
    parts = [screening_methods(run.screening)]
    if run.drop_flagged:
        parts.append("Flagged samples were left out of training, but not out of any test.")
    if run.test.any():
        parts.append(
            f"The samples were split {_SPLITS[run.split]} into {run.trained.sum()} for calibration "
            f"and {run.test.sum()} for the test, with repeated scans on one side."
        )
    if recipe.select == "auto":
        parts.append(_averaging(run))
    elif run.model.preprocessing.steps:
        parts.append(f"Preprocessing was {run.model.preprocessing}.")
    folds = f"{min(recipe.folds, len(np.unique(run.groups[run.trained])))}-fold"
    form = "with Monte Carlo sampling" if recipe.resample else "in its deterministic form"
    selection = {
        "cars": f"CARS (Li et al. 2009) {form}, in {recipe.runs} runs with {folds} validation",
        "vip": "a variable importance in projection of at least 1",
        "uve": f"MC-UVE (Cai et al. 2008), with their number set by {folds} validation",
    }
    if run.saved in selection:
        parts.append(f"Variables were selected by {selection[run.saved]}.")
    choice = (
        f"{recipe.components} components"
        if recipe.components
        else f"the fewest components, up to {recipe.max_components}, whose "
        f"{'leave-one-out' if recipe.leave_one_out else folds} RMSECV was within 1% of the least"
    )
    folds_outside = outer_folds(run.groups[run.pool], recipe)
    repeated = "screening, " if run.drop_flagged else ""
    if run.split not in ("given", "none"):
        repeated += "the split, "
    parts.append(
        f"PLS (Dayal and MacGregor 1997) was fitted to centred data with {choice}. The prediction "
        f"error was estimated by {folds_outside}-fold nested cross-validation "
        f"of {run.pool.sum()} samples, with {repeated}preprocessing, selection and every other "
        "choice repeated inside each fold."
    )
    return " ".join(parts)


def _averaging(run: Calibration) -> str:
    candidates = run.fitted.candidates
    kinds = dict.fromkeys(sorted(one.kind.partition(",")[0] for one in candidates))
    steps = dict.fromkeys(sorted(" then ".join(one.steps) or "none" for one in candidates))
    compared = (
        f"{len(candidates)} candidate models ({', '.join(kinds)}) were cross-validated, with "
        f"these preprocessings: {'; '.join(steps)} (snv is the standard normal variate, and d1 "
        "and d2 are Savitzky-Golay derivatives). "
    )
    plain = f"PLS did best after {run.model.preprocessing}"
    if run.saved == "auto":
        return f"{compared}They were averaged with weights that fall with their RMSECV. {plain}."
    return f"{compared}{plain}, and that model was kept."


def _selection_gain(run: Calibration) -> tuple[float, float]:
    """The selected model's nested error less the full spectrum's, and the standard error."""
    errors = [(run.nested[name] - run.y)[run.pool] for name in (run.recipe.selector, "none")]
    return rmse_difference(errors[0], errors[1], run.groups[run.pool])
