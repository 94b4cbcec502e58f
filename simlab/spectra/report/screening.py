"""A screening as tables, headline numbers and sentences."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.errors import listed
from simlab.spectra.screening.screen import Screening

type Columns = dict[str, Any]
_MOST_DRAWN = 12


def screening_reasons(screening: Screening) -> list[str]:
    """Why each sample is flagged, or an empty string."""
    return [_reason(screening, row) if flag else "" for row, flag in enumerate(screening.flagged)]


def _reason(screening: Screening, row: int) -> str:
    parts, distances = [], screening.distances
    if screening.reference_outliers[row]:
        if second := screening.confirmation:
            error, size = second.errors[row], f"{second.deviations[row]:.3g} SDs"
        else:
            error, size = screening.bias[row], f"limit {screening.mean_limit[row]:.3g}"
        side = "below" if error > 0 else "above"
        parts.append(f"reference value is {abs(error):.3g} {side} its prediction ({size})")
    if screening.std[row] > screening.std_limit:
        parts.append(f"STD is {screening.std[row]:.3g} (limit {screening.std_limit:.3g})")
    for what, distance, limit in (
        ("has an unusual shape", distances.orthogonal[row], distances.orthogonal_limit),
        ("is extreme", distances.score[row], distances.score_limit),
    ):
        if distance > limit and not screening.fixed_limits:
            parts.append(
                f"spectrum {what}: {distance:.1f} times the median distance (limit {limit:.1f})"
            )
    return "; ".join(parts)


def screening_columns(screening: Screening, ids: Sequence[str], reference: Floats) -> Columns:
    """A row of `screening` for each of `ids`, beside its `reference` value."""
    columns: Columns = {
        "id": list(ids),
        "mean": screening.mean,
        "std": screening.std,
        "flagged": screening.flagged,
        "reason": screening_reasons(screening),
        "reference": reference,
        "predicted": reference + screening.bias,
        "mean_limit": np.where(np.isinf(screening.mean_limit), np.nan, screening.mean_limit),
        "reference_outlier": screening.reference_outliers,
        "spectral_outlier": screening.spectral_outliers,
        "score_distance": screening.distances.score,
        "orthogonal_distance": screening.distances.orthogonal,
    }
    if second := screening.confirmation:
        columns["best_prediction"] = reference + second.errors
        columns |= {"deviation": second.deviations, "cleared": screening.cleared}
    return columns


def odd_spectra_columns(
    screening: Screening, ids: Sequence[str], axis: Floats, spectra: Floats
) -> Columns:
    """The oddest spectra, less the median one, beside the range of the unflagged."""
    distances = screening.distances
    oddness = np.maximum(
        distances.score / distances.score_limit, distances.orthogonal / distances.orthogonal_limit
    )
    rows = np.argsort(-oddness, kind="stable")[: min(distances.outliers.sum(), _MOST_DRAWN)]
    deviations = spectra - np.median(spectra, axis=0)
    usual = deviations[~distances.outliers]
    return {
        "rank": np.repeat(np.arange(1, len(rows) + 1), len(axis)),
        "id": np.repeat(np.array(ids)[rows], len(axis)),
        "wavelength": np.tile(axis, len(rows)),
        "deviation": deviations[rows].ravel(),
        "others_min": np.tile(usual.min(axis=0), len(rows)),
        "others_max": np.tile(usual.max(axis=0), len(rows)),
    }


def screening_summary(screening: Screening) -> dict[str, float | None]:
    """The headline numbers of `screening`, for summary.json."""
    return {
        "samples": len(screening.mean),
        "flagged": int(screening.flagged.sum()),
        "reference_outliers": int(screening.reference_outliers.sum()),
        "spectral_outliers": int(screening.spectral_outliers.sum()),
        "cleared": int(screening.cleared.sum()),
        "curved": screening.confirmation.curved if screening.confirmation else None,
        "components": screening.components,
        "residual_sd": screening.residual_sd,
        "std_limit": None if np.isinf(screening.std_limit) else screening.std_limit,
        "score_limit": screening.distances.score_limit,
        "orthogonal_limit": screening.distances.orthogonal_limit,
    }


def screening_methods(screening: Screening) -> str:
    """A methods paragraph for `screening`."""
    design = (
        f"Samples were screened by Monte Carlo cross-validation: {screening.models} PLS models of "
        f"{screening.components} components, each fitted to a random "
        f"{100 * screening.train_fraction:g}% of the centred spectra, with repeated scans held out "
        "together. MEAN is the size of a sample's mean held-out residual, and STD the residuals' "
        "standard deviation (as in Jiang, Wang and Zhang's study of wheat hardness). "
    )
    if screening.fixed_limits:
        limits = (("MEAN", screening.mean_limit[0]), ("STD", screening.std_limit))
        rule = " or ".join(f"{name} > {limit:g}" for name, limit in limits if limit < np.inf)
        return f"{design}A sample was flagged if {rule}."
    return (
        f"{design}Suspects from pilot runs ({screening.suspects.sum()}) were kept out of training. "
        f"A reference value was a candidate if MEAN exceeded {screening.cutoff:.2f} robust "
        "standard deviations, a Bonferroni limit that was widened for samples of high STD. It was "
        "flagged only if it also lay at least that far from an average of linear and nonlinear "
        "Gaussian processes over several preprocessings, fitted without it, with a log or logit "
        "scale or a changing scatter where the other samples called for one. So was any "
        "value that lay 1.5 times that far from them. A spectrum was "
        "flagged by its score and orthogonal distances in a spherical PCA (Locantore et al. 1999) "
        f"of {screening.distances.components} components."
    )


def screening_findings(screening: Screening, ids: np.ndarray, response: str) -> Iterator[str]:
    """What `screening` shows of `response`, in sentences. `ids` names its rows."""
    yield (
        f"{screening.flagged.sum()} of {len(ids)} samples are flagged. With {screening.components} "
        f"PLS components, the robust residual SD of {response} is {screening.residual_sd:.3g}."
    )
    if screening.reference_outliers.any():
        yield f"Check the reference value of {listed(ids[screening.reference_outliers].tolist())}."
    if screening.spectral_outliers.any():
        yield f"Check the spectrum of {listed(ids[screening.spectral_outliers].tolist())}."
    if screening.cleared.any():
        yield (
            f"PLS predicts {listed(ids[screening.cleared].tolist())} poorly, but another model "
            "explains their reference values, so those are not in doubt."
        )
    if (second := screening.confirmation) and second.curved:
        yield (
            f"The response is curved: a nonlinear model leaves an SD of {second.best_sd:.3g}, "
            f"where a linear one leaves {second.linear_sd:.3g}."
        )
    if second and screening.cleared.any() and abs(np.log(second.scatter_ratio)) > np.log(2):
        trend = "grow" if second.scatter_ratio > 1 else "shrink"
        yield f"The errors {trend} as {response} rises, and each value was judged at its level."


def screening_doubts(screening: Screening, response_sd: float) -> Iterator[str]:
    """Reasons to distrust `screening`, whose reference values have the SD `response_sd`."""
    if screening.residual_sd > 0.8 * response_sd:
        yield "The spectra hardly predict the response, so only a gross error can stand out."
    if screening.fixed_limits and screening.flagged.mean() > 0.2:
        yield "The fixed limits flag over a fifth of the samples. Check that they suit these units."
    elif screening.spectral_outliers.mean() > 0.1:
        yield "Over a tenth of the spectra are odd. They may be another kind of sample."
