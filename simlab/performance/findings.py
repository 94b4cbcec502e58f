"""Which differences exceed Monte Carlo error, and which results deserve doubt."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from simlab.arrays import Floats
from simlab.frames import Frame
from simlab.performance.measures import MEASURES, SHARES
from simlab.performance.results import Performance, nominal_values
from simlab.performance.words import MOST_NAMED, condition_name, in_sentence, joined, printed

_COMPARED = ("mean_estimate", "bias", "empirical_se", "rmse", "coverage", "width", "rejection")
_SLIGHT = 0.05  # Of the measure, or for a mean, of the SD of what is averaged.
_MANY_FAILURES = 0.01
_MOST_FAILING = 2  # Methods that get a warning of their own.


class _Question(NamedTuple):
    """Whether a measure differs from its nominal value. The rows have their `gap` and `z`."""

    differs: str
    quantity: str
    rows: Frame


def findings(result: Performance) -> Iterator[str]:
    questions, paired = list(_against_nominal(result)), _against_reference(result)
    tests = len(paired) + sum(len(question.rows) for question in questions)
    # Bonferroni's limit. At 1.96, a study of any size would report differences by chance.
    limit = -NormalDist().inv_cdf(0.025 / max(tests, 1))
    for question in questions:
        yield _answer(result, question, limit)
    yield from _rejection_rates(result)
    methods = list(paired.groupby("method", sort=False))
    for method, rows in methods[:MOST_NAMED]:
        yield _differences(result, str(method), rows, limit)
    if len(methods) > MOST_NAMED:
        yield f"The other {len(methods) - MOST_NAMED} methods are compared in differences.csv."
    if tests:
        rule = f"A difference counts if it exceeds {limit:.1f} Monte Carlo errors"
        why = f", a limit that allows for making {tests:,} comparisons" if tests > 1 else ""
        yield f"{rule}{why}."


def nominal_name(result: Performance, measure: str, before: str = "") -> str:
    value = result.nominal(measure)
    return "the condition's nominal level" if value is None else f"{before}{value:g}"


def _against_nominal(result: Performance) -> Iterator[_Question]:
    rows = result.tables["performance"]
    truths = result.tables.get("truths", rows[result.conditions].assign(truth=np.nan).head(0))
    under_null = rows.assign(truth=float(result.null)).merge(truths)
    level, alpha = (nominal_name(result, measure) for measure in ("coverage", "rejection"))
    for table, measure, differs, quantity in (
        (under_null, "rejection", f"Type I error differs from {alpha}", "rate"),
        (rows, "bias", "Bias differs from 0", "bias"),
        (rows, "coverage", f"Coverage differs from {level}", "coverage"),
        (rows, "model_se_error", "The model SE differs from the empirical SE", "relative error"),
    ):
        if len(own := table[table["measure"] == measure]):
            nominal = nominal_values(own, result.tables["nominal"])
            z = _share_z(own, nominal) if measure in SHARES else own["value"] / own["mcse"]
            yield _Question(differs, quantity, own.assign(gap=own["value"] - nominal, z=z))


def _share_z(rows: Frame, nominal: Floats) -> Any:
    """The root of the binomial deviance, which stays near normal in the tails of a rare event."""
    share = rows["value"].clip(1e-12, 1 - 1e-12)
    divergence = share * np.log(share / nominal) + (1 - share) * np.log((1 - share) / (1 - nominal))
    return np.sqrt(2 * rows["replicates"] * divergence.clip(lower=0))


def _against_reference(result: Performance) -> Frame:
    """The differences, each with its `z`, and whether it is `slight` beside the measure."""
    rows = result.differences
    rows = rows[rows["measure"].isin(_COMPARED) | ~rows["measure"].isin(MEASURES)]
    keys = [*result.conditions, "method", "measure"]
    own = rows[keys].merge(result.tables["performance"], on=keys, how="left")
    value, mcse, size = own[["value", "mcse", "replicates"]].to_numpy(dtype=float).T
    # A mean has no natural zero, so its scale is the spread of what is averaged.
    is_mean = rows["measure"].isin(["bias"]) | rows["measure"].astype(str).str.startswith("mean_")
    scale = np.where(rows["measure"].isin(SHARES), np.fmin(value, 1 - value), np.abs(value))
    scale = np.where(is_mean, mcse * np.sqrt(size), scale)
    # Two methods with one estimator differ by rounding alone, and so does the error.
    z = rows["value"] / np.fmax(rows["mcse"], 1e-6 * mcse)
    return rows.assign(z=z, slight=rows["value"].abs() < _SLIGHT * scale)


def _answer(result: Performance, question: _Question, limit: float) -> str:
    clear, unclear = {}, []
    for method, own in question.rows.groupby("method", sort=False):
        if not len(beyond := own[own["z"].abs() > limit]):
            unclear.append(str(method))
            continue
        worst = beyond.loc[beyond["gap"].abs().idxmax()]
        extent = f" it does so {_how_many(result, beyond, own)}, and" if len(own) > 1 else ""
        clear[str(method)] = (
            f"For {method}{extent} the {question.quantity} "
            f"{'is at worst' if len(beyond) > 1 else 'is'} "
            f"{printed(worst['value'], worst['mcse'])}{_where(result, worst)}."
        )
    if not clear:
        return f"{question.differs} by no more than Monte Carlo error."
    rest = f", but not for {joined(unclear, 'or')}" if unclear else ""
    verdict = f"{question.differs} by more than Monte Carlo error for {joined(list(clear))}{rest}."
    return " ".join([verdict, *list(clear.values())[:MOST_NAMED]])


def _rejection_rates(result: Performance) -> Iterator[str]:
    rows = result.tables["performance"]
    ranges = []
    for method, own in rows[rows["measure"] == "rejection"].groupby("method", sort=False):
        ends = own.loc[[own["value"].idxmin(), own["value"].idxmax()], ["value", "mcse"]]
        texts = dict.fromkeys(printed(*end) for end in ends.to_numpy())
        ranges.append(f"{' to '.join(texts)} for {method}")
    if ranges:
        told = f"The rejection rate is {joined(ranges)}."
        if "truths" not in result.tables:
            told += " With no true value given, it is not known which are type I errors."
        yield told


def _differences(result: Performance, method: str, rows: Frame, limit: float) -> str:
    clear: list[str] = []
    slight: list[str] = []
    unclear: list[str] = []
    for measure, own in rows.groupby("measure", sort=False):
        # "A higher bias" would be read as a worse one, even if it is nearer to 0.
        name = in_sentence("mean_estimate" if measure == "bias" else str(measure))
        real = own[own["z"].abs() > limit]
        if real["slight"].all():
            (slight if len(real) else unclear).append(name)
            continue
        parts = [
            f"{side} by{' up to' if len(some) > 1 else ''} {_largest(some)}"
            + (
                f" {_how_many(result, some, own)}"
                if len(some) > 1
                else _where(result, some.iloc[0])
            )
            for side, some in (("lower", real[real["z"] < 0]), ("higher", real[real["z"] > 0]))
            if len(some)
        ]
        clear.append(f"Its {name} is {' and '.join(parts)}.")
    pair = f"{method} differs from {result.reference} by"
    if not clear and not slight:
        return f"{pair} no more than Monte Carlo error in {joined(unclear)}."
    sentences = [f"{pair} more than Monte Carlo error.", *clear]
    if slight:
        sentences.append(f"In {joined(slight)} the difference is real but slight.")
    if unclear:
        sentences.append(f"No difference shows in {joined(unclear, 'or')}.")
    return " ".join(sentences)


def _largest(rows: Frame) -> str:
    worst = rows.loc[rows["value"].abs().idxmax()]
    return printed(abs(worst["value"]), worst["mcse"])


def _how_many(result: Performance, some: Frame, every: Frame) -> str:
    cases = "cases" if "estimand" in result.conditions else "conditions"
    if len(some) < len(every):
        return f"in {len(some)} of {len(every)} {cases}"
    return f"in both {cases}" if len(every) == 2 else f"in all {len(every)} {cases}"


def _where(result: Performance, row: Any) -> str:
    rows = result.tables["performance"]
    name = condition_name({key: row[key] for key in result.conditions if rows[key].nunique() > 1})
    return f" with {name}" if name else ""


def events(result: Performance, measure: str) -> Frame:
    """By method, how many `events`, such as failures, there were in how many `replicates`."""
    rows = result.tables["performance"]
    shares = rows[rows["measure"] == measure]
    counts = shares.assign(events=(shares["value"] * shares["replicates"]).round())
    # A replicate counts once, however many estimands it has.
    cell = ["method", *(key for key in result.conditions if key != "estimand")]
    cells = counts.groupby(cell, sort=False, dropna=False)[["events", "replicates"]].max()
    return cells.groupby("method", sort=False).sum()


def failures(result: Performance) -> str:
    sentences = []
    for measure, verb in (("failures", "failed"), ("warnings", "warned")):
        counts = [
            f"{method} {verb} in {count:,.0f} of {size:,.0f} replicates"
            for method, (count, size) in events(result, measure).iterrows()
            if count
        ]
        if counts:
            sentences.append(f"{joined(counts)}.")
        elif measure == "failures":
            sentences.append("No method failed in any replicate.")
    return " ".join(sentences)


def doubts(result: Performance) -> Iterator[str]:
    rows = result.tables["performance"]
    failed = rows[(rows["measure"] == "failures") & (rows["value"] > _MANY_FAILURES)]
    failing = list(failed.sort_values("value", ascending=False).groupby("method", sort=False))
    for method, own in failing[:_MOST_FAILING]:
        worst = own.loc[own["value"].idxmax()]
        told = f"{method} failed in {worst['value']:.1%} of the replicates{_where(result, worst)}."
        if own["value"].min() < 1:
            told += " Its measures describe only those where it worked, which may be the easy ones."
        there = rows.merge(own.loc[[worst.name], [*result.conditions, "method"]])
        for _, rate in there[there["measure"].isin(SHARES)].head(1).iterrows():
            told += (
                f" Its {in_sentence(rate['measure'])} of {rate['value']:.3f} could be anything "
                f"from {rate['value_min']:.3f} to {rate['value_max']:.3f}."
            )
        yield told
    if others := [str(method) for method, _ in failing[_MOST_FAILING:]]:
        yield (
            f"{joined(others)} also failed in over {_MANY_FAILURES:.0%} of a condition's "
            "replicates. In performance.csv, value_min and value_max bound the rates."
        )
    spreads = rows[rows["measure"].isin(["empirical_se", "model_se"])]
    # Normal estimates give a relative error of 1/√(2R), and one wild replicate gives 1/2.
    wild = spreads["mcse"] / spreads["value"] > np.fmax(0.1, 3 / np.sqrt(2 * spreads["replicates"]))
    if len(methods := spreads["method"][wild].unique()):
        where = _where(result, spreads[wild].iloc[0])
        yield (
            f"A few extreme replicates dominate the results of {joined(list(methods))}"
            f"{where and ', for instance'}{where}. Means and their errors are then unreliable. "
            "Look at the estimates, and consider medians."
        )
    if "truths" not in result.tables and (rows["measure"] == "mean_estimate").any():
        yield "No true value was given, so there is no bias, MSE or coverage."
