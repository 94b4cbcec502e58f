"""Compared fits in sentences."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from simlab.errors import listed
from simlab.fitting.comparison import Comparison
from simlab.fitting.derived import of_group
from simlab.fitting.optimize.search import Method
from simlab.fitting.report.tables import LEAST_SQUARES, Columns
from simlab.fitting.result import Fit

MOST_LINES = 9


def fit_findings(ranking: Comparison, tables: Mapping[str, Columns]) -> Iterator[str]:
    models = tables["models"]
    best, first = ranking.fits[ranking.best], {key: column[0] for key, column in models.items()}
    assert best.formula
    if len(ranking.fits) > 1 and not math.isnan(first["aicc"]):
        others = (f"{name} {weight:.2f}" for name, weight in list(ranking.weights.items())[1:])
        yield (
            f"Lowest AICc of {len(ranking.fits)} models: {ranking.best}, with Akaike weight "
            f"{first['akaike_weight']:.2f}. Then {listed(others, 3)}."
        )
    values = ", ".join(f"{name} = {value:.6g}" for name, value in best.parameters.items())
    detail = f"for each {best.group}" if best.group else f"with {values}"
    verdict = "" if best.ok else "Not a clean fit; read the warnings. "
    yield f"{verdict}{best.formula.text}, {detail}."
    agreed = f" {best.agreed} of {best.restarts} restarts reached this fit." if best.trace else ""
    yield (
        f"RSS = {best.rss:.6g}, R² = {best.r_squared:.4f} and residual standard error m = "
        f"{best.rmse:.4g}, from {best.n:,} rows.{agreed}"
    )
    yield from best.notes
    if best.group:
        yield from _group_findings(best.group, tables["group_tests"], best.ok)
    if "derived" in tables:
        yield from _derived_findings(tables["derived"], best.level)
    for model, method, m in zip(models["model"], models["method"], models["m"], strict=True):
        if method != LEAST_SQUARES:
            yield (
                f"The {model} {method} has m = {m:.3g}, against "
                f"{ranking.fits[model].rmse:.3g} by least squares."
            )
    if first["lack_of_fit_p"] < 0.01:
        yield (
            f"The curve misses the means of replicate rows (lack of fit, "
            f"{_p(first['lack_of_fit_p'])}). Another model may suit these data better."
        )
    few_runs = first["runs_p"] < 0.01 or not (first["signs_pass"] or best.n < 6)
    if few_runs and math.isnan(first["lack_of_fit_p"]):
        yield (
            f"The residuals' signs form only {first['sign_runs']} runs, so the curve misses the "
            "data's shape or the errors are correlated. The standard errors may be too small."
        )


def _p(value: float) -> str:
    return "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"


def _group_findings(group: str, tests: Columns, clean: bool) -> Iterator[str]:
    whole, *rows = (dict(zip(tests, row, strict=True)) for row in zip(*tests.values(), strict=True))
    if math.isnan(whole["p_value"]):
        return
    verdict = "differ" if whole["p_value"] < 0.05 else "do not clearly differ"
    dof = np.format_float_positional(whole["residual_df"], 1, trim="-")
    yield (
        f"The curves {verdict} by {group}: "
        f"F({whole['df']}, {dof}) = {whole['f']:.3g}, {_p(whole['p_value'])}."
    )
    kinds = {
        (False, True): "The groups differ in {}.",
        (False, False): "No clear difference in {}.",
        (True, True): "The data speak against sharing {}.",
    }
    if not clean:
        # A parameter that one group leaves undetermined seems not to differ, whatever the truth.
        del kinds[False, False]
    for kind, sentence in kinds.items():
        if names := [
            f"{row['parameter']} ({_p(row['p_value'])})"
            for row in rows
            if (row["shared"], row["p_value"] < 0.05) == kind and not math.isnan(row["p_value"])
        ]:
            yield sentence.format(listed(names))


def _derived_findings(derived: Columns, level: float) -> Iterator[str]:
    groups = derived.get("group", [""] * len(derived["name"]))
    ends = (derived[key] for key in ("name", "estimate", "low", "high"))
    lines = []
    for group, name, value, low, high in zip(groups, *ends, strict=True):
        estimate = f"{of_group(name, group)} = {value:.4g}"
        if math.isfinite(low):
            lines.append(f"{estimate} ({100 * level:g}% interval {low:.4g} to {high:.4g}).")
        elif math.isfinite(value):
            lines.append(f"{estimate}, with no interval.")
    yield from lines[:MOST_LINES]
    if len(lines) > MOST_LINES:
        yield f"The table of derived quantities has {len(lines) - MOST_LINES} more."


def fit_warnings(ranking: Comparison, ids: Sequence[str]) -> Iterator[str]:
    several = len(ranking.fits) + len(ranking.unfitted) > 1
    (name, best), *rivals = ranking.fits.items()
    yield from (f"{name}: {warning}" if several else warning for warning in best.warnings)
    for name, fit in rivals:
        if headlines := [warning.split(". ")[0].rstrip(".") for warning in fit.warnings]:
            yield f"{name} is not a clean fit. {'. '.join(headlines)}."
    yield from (f"{name} was not fitted. {cause}" for name, cause in ranking.unfitted.items())
    if several and (unranked := [name for name, aicc in ranking.aicc.items() if math.isnan(aicc)]):
        yield f"Too few rows for an AICc, and so ranked last by RSS: {listed(unranked)}."
    if lost := [label for label, used in zip(ids, best.used, strict=True) if not used]:
        cause = "a missing value"
        if len(lost) > best.dropped:
            cause += " or a weight of zero"
        names = f": {listed(lost)}" if len(set(ids)) == len(ids) else ""
        yield f"Dropped {len(lost):,} of {len(ids):,} rows for {cause}{names}."


def fit_captions(best: Fit, tables: Mapping[str, Columns]) -> dict[str, str]:
    level, several = f"{100 * best.level:g}%", "all_parameters" in tables
    estimates = "Estimates of the best model" if several else "Estimates"
    captions = {
        "parameters": f"{estimates}, with {level} intervals.",
        "derived": f"Derived quantities, with {level} intervals by the delta method.",
        "group_tests": "F tests of whether the groups differ: in all, and in each parameter with "
        "the others as fitted. For a shared parameter, a small p_value speaks against sharing it.",
        "models": "The models, lowest AICc first. k counts the parameters; m is the error of the "
        "equation, r1 the measure of alignment and f the regression F. runs_p is the chance of so "
        "few runs of residual signs, lack_of_fit_p tests the curve against the means of "
        "replicates, and ok is false for a fit with warnings.",
        "gains": "How much closer each curve is than another: the other's RSS and m over its own, "
        "and the share by which m falls.",
        "all_parameters": "Estimates of every model.",
        "predictions": f"Predictions with {level} intervals for the mean and for a new row.",
    }
    if best.layout.factors:
        captions["derived"] += " A row for A / B is a ratio, and its p_value tests a ratio of 1."
    if "untransformed_prediction" in tables.get("predictions", ()):
        captions["predictions"] += " An untransformed prediction is a median, not a mean."
    if best.errors != "reweighted" and np.ptp(best.weights):
        captions["predictions"] += " A row without a weight takes that of the fitted rows near it."
    order = ["models", *captions] if several else list(captions)
    return {stem: captions[stem] for stem in order if stem in tables}


def fit_methods(best: Fit, *, method: Method, weights: str | None) -> str:
    search = {
        "auto": "Marquardt descents from many starts, with the linear parameters projected out "
        "(Golub & Pereyra 1973) and expansion rounds, an extension of contraction-expansion",
        "contraction-expansion": "contraction-expansion with Marquardt steps between its rounds",
        "plain": "plain contraction-expansion",
    }[method]
    criterion = f"weighted least squares (weights {weights})" if weights else "least squares"
    if best.restarts:
        criterion += f", using {search} (Gu, Hui & Mo 1998; Gu et al. 2007)"
    sentences = [f"Parameters were estimated by {criterion}.", _errors_method(best)]
    if best.group:
        sentences.append(
            f"Groups by {best.group} were compared by extra-sum-of-squares F tests. Where their "
            "degrees of freedom are fractional, the fits were reweighted for a variance that "
            "follows the mean, and the tests allow for the weights' error."
        )
    sentences.append(
        "After Smolyanov's forest biometry lecture, m = √(RSS/(n − k)) and r₁ = √(1 − RSS/SST); "
        "both formulas are inferred from its figures, and the regression F stands in for its "
        "efficiency index, which it does not define."
    )
    return " ".join(sentences)


def _errors_method(best: Fit) -> str:
    sentence = (
        f"Standard errors are {'HC1 sandwich ones' if best.errors == 'sandwich' else 'those'} of "
        f"the linearised model, with {best.dof} residual degrees of freedom and t intervals."
    )
    if not best.variance.power:
        return sentence
    use = {
        "auto": "the standard errors, tests and bands",
        "reweighted": "the weights of an iteratively reweighted fit",
    }.get(best.errors, "the tests and prediction bands")
    return (
        f"{sentence} A variance proportional to {best.variance.law}, estimated by "
        f"pseudo-likelihood, gave {use}; Satterthwaite's degrees of freedom allow for its error."
    )
