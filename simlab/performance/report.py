"""A study's performance in words, and as the table of a paper."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from simlab.errors import InputError, listed, suggest
from simlab.frames import Frame, frame
from simlab.performance.measures import MEASURES
from simlab.performance.resampling import RESAMPLES
from simlab.performance.results import Performance

__all__ = ["comparison_table", "condition_name", "describe", "measure_name"]

_PRINTED = (
    "mean_estimate",
    "bias",
    "empirical_se",
    "rmse",
    "model_se",
    "precision_gain",
    "coverage",
    "rejection",
    "failures",
)
_COMPARED = ("mean_estimate", "bias", "empirical_se", "rmse", "coverage", "width", "rejection")
_COUNTED = ("failures", "warnings")
_MOST_METHODS = 8  # That the findings take one by one.
_MANY_FAILURES = 0.01


def describe(
    result: Performance,
    *,
    aim: str = "",
    generation: str = "",
    methods: str = "",
    stopping: str = "",
    table: Sequence[str] = (),
) -> dict[str, Any]:
    """Everything that an experiment reports, after the ADEMP scheme of Morris et al. (2019).

    Parameters
    ----------
    result : Performance
        The study's tables.
    aim, generation, methods : str
        Sentences on what the study asks, how its data were made, and what the methods are.
    stopping : str
        A sentence on how the number of replicates was chosen.
    table : list of str
        The measures of the paper's table. By default, the main ones.

    Returns
    -------
    dict
        The arguments of an experiment's `Output`.
    """
    rows = result.tables["performance"]
    failures = rows[rows["measure"] == "failures"]
    captions = {
        "comparison": "Performance of each method, with Monte Carlo standard errors in brackets. "
        "Rates and ratios are fractions.",
        "performance": "Every measure, with its Monte Carlo standard error and the number of "
        "replicates behind it.",
    }
    if len(result.differences):
        captions["differences"] = (
            f"Each method less {result.reference}, paired on the replicates where both worked."
        )
    if "truths" in result.tables and result.tables["truths"]["truth"].nunique() > 1:
        captions["truths"] = "The true value in each condition."
    return {
        "tables": {"comparison": comparison_table(result, table), **result.tables},
        "summary": {
            "conditions": _count(failures, [c for c in result.conditions if c != "estimand"]),
            "methods": failures["method"].nunique(),
            "replicates": int(failures["replicates"].max()),
            "failures": int(_events(failures).sum()),
            "reference": result.reference,
            "level": result.level,
            "alpha": result.alpha,
        },
        "findings": [*_findings(result), _failures(result)],
        "warnings": [*result.warnings, *_doubts(result)],
        "captions": captions,
        "methods": "\n\n".join(_ademp(result, aim, generation, methods, stopping)),
    }


def comparison_table(result: Performance, measures: Sequence[str] = ()) -> Frame:
    """The table of a paper: methods across, conditions down, and cells such as "0.049 (0.003)".

    Parameters
    ----------
    result : Performance
        The study's tables.
    measures : list of str
        The measures to print, in order. By default the main ones, and any of the user's own.

    Returns
    -------
    DataFrame
        `measure`, the conditions, and a column of text for each method.
    """
    rows = result.tables["performance"]
    present = list(rows["measure"].unique())
    for name in measures:
        if name not in present:
            raise InputError(f"The study has no measure '{name}'. {suggest(name, present)}")
    own = [name for name in present if name not in MEASURES]
    methods = list(rows["method"].unique())
    lines: list[tuple[Any, ...]] = []
    for name in measures or [*(each for each in _PRINTED if each in present), *own]:
        block = rows[rows["measure"] == name]
        usual = _decimals(block["mcse"][block["mcse"] > 0].median() / 2)
        cells: dict[tuple[Any, ...], dict[str, tuple[float, float, int]]] = {}
        wanted = (*result.conditions, "method", "value", "mcse", "replicates")
        for *condition, method, value, mcse, size in zip(
            *(block[k].tolist() for k in wanted), strict=True
        ):
            # NaN equals nothing, not even itself, but may be a value of an axis.
            key = tuple(each if each == each else None for each in condition)
            cells.setdefault(key, {})[method] = value, mcse, size
        for key, line in cells.items():
            needed = _decimals(
                min((1.4 * e for _, e, _ in line.values() if e > 0), default=math.nan)
            )
            # One number of decimals for the measure, unless this line is on another scale.
            decimals = usual if needed <= usual <= needed + 2 else needed
            texts = {
                method: f"{value * size:.0f} of {size}"
                if name in _COUNTED
                else _printed(value, mcse, decimals)
                for method, (value, mcse, size) in line.items()
            }
            label = name.capitalize() if name in _COUNTED else measure_name(name)
            lines.append((label, *key, *(texts.get(method, "") for method in methods)))
    names = ["measure", *result.conditions]
    names += [f"{each} (method)" if each in names else each for each in methods]
    return frame(dict(zip(names, map(list, zip(*lines, strict=True)), strict=True)))


def measure_name(measure: str) -> str:
    """A measure in words.

    Parameters
    ----------
    measure : str
        Its name in the tables.

    Returns
    -------
    str
    """
    own = f"Mean of {measure[5:]}" if measure.startswith("mean_") else measure
    return MEASURES.get(measure, own)


def condition_name(values: dict[str, Any]) -> str:
    """A condition in words, such as "n = 100, rising".

    Parameters
    ----------
    values : dict
        Its columns' values. A scenario, method or estimand stands for itself.

    Returns
    -------
    str
    """
    texts = {key: _level(value) for key, value in values.items()}
    named = ("scenario", "method", "estimand")
    return ", ".join(text if key in named else f"{key} = {text}" for key, text in texts.items())


def _level(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _decimals(error: float) -> int:
    """The place of the error's first digit."""
    return -int(f"{error:.0e}".partition("e")[2]) if 0 < error < math.inf else 3


def _printed(value: float, mcse: float, decimals: int | None = None) -> str:
    decimals = _decimals(mcse) if decimals is None else decimals
    if not math.isfinite(value):
        return ""
    if decimals > 7 or abs(value) >= 1e9:
        digits = min(max(decimals - _decimals(abs(value)), 0), 9)
        text, error = f"{value:.{digits}e}", f"{mcse:.0e}"
    else:
        text, error = (f"{each:z.{max(decimals, 0)}f}" for each in (value, mcse))
    # A spreadsheet would take a leading hyphen for a formula.
    text = f"−{text[1:]}" if text.startswith("-") else text
    return text if math.isnan(mcse) else f"{text} ({error})"


def _count(rows: Frame, columns: list[str]) -> int:
    return len(rows.drop_duplicates(columns)) if columns else 1


def _events(shares: Frame) -> Any:
    return (shares["value"] * shares["replicates"]).round()


def _and(words: Sequence[str], last: str = "and") -> str:
    if len(words) > _MOST_METHODS:
        return listed(words, _MOST_METHODS)
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else words[0]


def _lower(measure: str) -> str:
    name = measure_name(measure)
    return name if name[:2].isupper() or name == measure else name[0].lower() + name[1:]


def _where(result: Performance, row: Any) -> str:
    rows = result.tables["performance"]
    name = condition_name({key: row[key] for key in result.conditions if rows[key].nunique() > 1})
    return f" with {name}" if name else ""


def _extent(result: Performance, rows: Frame, total: int) -> str:
    """As " in 2 of 4 conditions, up to 0.151 (0.020) with n = 50"."""
    worst = rows.loc[rows["gap"].abs().idxmax()]
    value = _printed(worst["value"], worst["mcse"])
    if total == 1:
        return f" at {value}{_where(result, worst)}"
    reach = "at" if len(rows) == 1 else "reaching"
    return f" in {len(rows)} of {total} conditions, {reach} {value}{_where(result, worst)}"


def _against_nominal(result: Performance) -> dict[str, Frame]:
    """By what is asked of each, the rows that have a nominal value, with their `gap` and `z`."""
    rows = result.tables["performance"]
    truths = result.tables.get("truths", rows[result.conditions].assign(truth=np.nan).head(0))
    tests = rows[rows["measure"] == "rejection"].assign(truth=float(result.null)).merge(truths)
    nominal = {
        "Bias differs from 0": (rows[rows["measure"] == "bias"], 0.0),
        "The model SE's relative error differs from 0": (
            rows[rows["measure"] == "model_se_error"],
            0.0,
        ),
        f"Coverage differs from {result.level:g}": (
            rows[rows["measure"] == "coverage"],
            result.level,
        ),
        f"The rejection rate under the null differs from {result.alpha:g}": (
            tests,
            result.alpha,
        ),
    }
    found = {}
    for question, (own, value) in nominal.items():
        # A share is tested with the error that it would have at the nominal value.
        error = np.sqrt(value * (1 - value) / own["replicates"]) if value else own["mcse"]
        if len(own):
            found[question] = own.assign(gap=own["value"] - value, z=(own["value"] - value) / error)
    return found


def _against_reference(result: Performance) -> Frame:
    rows, keys = result.differences, [*result.conditions, "method", "measure"]
    rows = rows[rows["measure"].isin(_COMPARED) | ~rows["measure"].isin(MEASURES)]
    own = rows[keys].merge(result.tables["performance"], on=keys, how="left")["mcse"].to_numpy()
    # Two methods with one estimator differ by rounding alone, and so does the error.
    return rows.assign(gap=rows["value"], z=rows["value"] / np.fmax(rows["mcse"], 1e-6 * own))


def _findings(result: Performance) -> Iterator[str]:
    nominal, paired = _against_nominal(result), _against_reference(result)
    tests = len(paired) + sum(map(len, nominal.values()))
    limit = -NormalDist().inv_cdf(0.025 / max(tests, 1))
    for question, rows in nominal.items():
        clear, unclear = [], []
        for method, own in rows.groupby("method", sort=False):
            if len(beyond := own[own["z"].abs() > limit]):
                clear.append(f"{method}{_extent(result, beyond, len(own))}")
            else:
                unclear.append(str(method))
        if not clear:
            yield f"{question} by no more than Monte Carlo error."
            continue
        more = f"; and for {len(clear) - _MOST_METHODS} more" * (len(clear) > _MOST_METHODS)
        rest = f" For {_and(unclear)} it is within Monte Carlo error." if unclear else ""
        yield f"{question} for {'; for '.join(clear[:_MOST_METHODS])}{more}.{rest}"
    yield from _rejection_rates(result)
    for method, rows in list(paired.groupby("method", sort=False))[:_MOST_METHODS]:
        yield _differences(result, str(method), rows, limit)
    if tests:
        chance = f", which chance gives in 5% of studies with {tests:,} comparisons" * (tests > 1)
        yield f"A difference counts here if it exceeds {limit:.1f} Monte Carlo errors{chance}."


def _rejection_rates(result: Performance) -> Iterator[str]:
    rows = result.tables["performance"]
    ranges = []
    for method, own in rows[rows["measure"] == "rejection"].groupby("method", sort=False):
        ends = own.loc[[own["value"].idxmin(), own["value"].idxmax()], ["value", "mcse"]]
        texts = dict.fromkeys(_printed(*end) for end in ends.to_numpy())
        ranges.append(f"{' to '.join(texts)} for {method}")
    if ranges:
        yield f"The rejection rate is {_and(ranges)}."


def _differences(result: Performance, method: str, rows: Frame, limit: float) -> str:
    clear, unclear = [], []
    for measure, own in rows.groupby("measure", sort=False):
        sides = {"lower": own[own["z"] < -limit], "higher": own[own["z"] > limit]}
        parts = [
            f"{side} by{' up to' * (len(beyond) > 1)} {_largest(beyond)}"
            + f" in {len(beyond)} of {len(own)} conditions" * (len(own) > 1)
            for side, beyond in sides.items()
            if len(beyond)
        ]
        if parts:
            clear.append(f"{_lower(str(measure))} is {' and '.join(parts)}")
        else:
            unclear.append(_lower(str(measure)))
    if not clear:
        return (
            f"{method} differs from {result.reference} by no more than Monte Carlo error in "
            f"{_and(unclear)}."
        )
    rest = f" In {_and(unclear)} they differ by no more than Monte Carlo error." if unclear else ""
    return f"{method} against {result.reference}: {'; '.join(clear)}.{rest}"


def _largest(rows: Frame) -> str:
    worst = rows.loc[rows["value"].abs().idxmax()]
    return _printed(abs(worst["value"]), worst["mcse"])


def _failures(result: Performance) -> str:
    rows, sentences = result.tables["performance"], []
    for measure, verb in (("failures", "failed"), ("warnings", "warned")):
        shares = rows[rows["measure"] == measure]
        totals = shares.assign(events=_events(shares)).groupby("method", sort=False)
        counts = [
            f"{method} {verb} in {events:,.0f} of {size:,.0f} replicates"
            for method, (events, size) in totals[["events", "replicates"]].sum().iterrows()
            if events
        ]
        if counts:
            sentences.append(f"{_and(counts)}.")
        elif measure == "failures":
            sentences.append("No method failed in any replicate.")
    return " ".join(sentences)


def _doubts(result: Performance) -> Iterator[str]:
    rows = result.tables["performance"]
    failed = rows[(rows["measure"] == "failures") & (rows["value"] > _MANY_FAILURES)]
    for method, own in list(failed.groupby("method", sort=False))[:_MOST_METHODS]:
        worst = own.loc[own["value"].idxmax()]
        yield (
            f"{method} failed in {worst['value']:.1%} of the replicates{_where(result, worst)}. "
            "Its measures describe only those where it worked, which may be the easy ones."
        )
    spreads = rows[rows["measure"].isin(["empirical_se", "model_se"])]
    # Normal estimates give a relative error of 1/√(2R), and one wild replicate gives 1/2.
    wild = spreads["mcse"] / spreads["value"] > np.fmax(0.1, 3 / np.sqrt(2 * spreads["replicates"]))
    if len(methods := spreads["method"][wild].unique()):
        yield (
            f"A few extreme replicates dominate the results of {_and(list(methods))}, for "
            f"instance{_where(result, spreads[wild].iloc[0]) or ' its standard errors'}. Means and "
            "their errors are then unreliable. Look at the estimates, and consider medians."
        )
    if "truths" not in result.tables and (rows["measure"] == "mean_estimate").any():
        yield "No true value was given, so there is no bias, MSE or coverage."


def _ademp(
    result: Performance, aim: str, generation: str, methods: str, stopping: str
) -> Iterator[str]:
    rows = result.tables["performance"]
    names = [str(name) for name in rows["method"].unique()]
    axes = [name for name in result.conditions if name != "estimand"]
    count = _count(rows, axes)
    yield f"Aims. {aim or f'To assess the performance of {_and(names)}.'}"
    levels = "; ".join(
        f"{axis}: {listed(map(_level, rows[axis].unique().tolist()), 12)}" for axis in axes
    )
    design = (
        f"There were {count:,} conditions ({levels})." if count > 1 else "There was one condition."
    )
    yield f"Data generation. {generation} {design}".replace("  ", " ")
    yield f"Estimands. {_estimands(result)}"
    paired = (
        f" The reference was {result.reference}. Differences from it, and gains in precision, are "
        "paired on the replicates where both methods worked."
    )
    yield f"Methods. {methods or f'{_and(names)}.'}{paired * (result.reference is not None)}"
    yield f"Performance measures. {_measures(result)}"
    sizes = rows["replicates"][rows["measure"] == "failures"]
    fewest, most = int(sizes.min()), int(sizes.max())
    yield (
        f"Replicates. Each method had {fewest:,}{f' to {most:,}' * (most > fewest)} in each "
        f"condition. {stopping + ' ' if stopping else ''}With {fewest:,}, the Monte Carlo error is "
        f"{math.sqrt(result.level * (1 - result.level) / fewest):.2g} for a coverage of "
        f"{result.level:g}, at most {0.5 / math.sqrt(fewest):.2g} for any rate, and "
        f"{1 / math.sqrt(fewest):.2g} empirical SEs for a bias. Halving these takes four times as "
        "many."
    )
    stored = (
        "Every estimate is in estimates.csv."
        if "estimates" in result.tables
        else "Only the first replicates' estimates are stored, in first_estimates.csv."
    )
    yield (
        f"Failures. {_failures(result)} A method fails in a replicate if it raises an error, or an "
        "output is missing or impossible. That replicate is left out for that method alone, and is "
        f"not replaced. {stored}"
    )


def _estimands(result: Performance) -> str:
    rows = result.tables["performance"]
    named = f"{_and(list(map(str, rows['estimand'].unique())))}. " if "estimand" in rows else ""
    if "truths" not in result.tables:
        varies = (rows["measure"] == "bias").any()
        return named + (
            "The true value varies by replicate." if varies else "No true value was given."
        )
    values = result.tables["truths"]["truth"].dropna().unique()
    if len(values) == 1:
        return f"{named}The true value is {values[0]:.10g}."
    return (
        f"{named}The true values, from {min(values):.6g} to {max(values):.6g}, are in truths.csv."
    )


def _measures(result: Performance) -> str:
    present = list(result.tables["performance"]["measure"].unique())
    sentences = [
        f"These are {', '.join(map(_lower, present))}. The standard ones are as defined by Morris, "
        "White and Crowther (2019, Statistics in Medicine 38:2074). Their Monte Carlo errors are "
        "by the delta method, and do not assume normal estimates."
    ]
    if "width" in present or "coverage" in present:
        sentences.append(
            f"Intervals have a nominal level of {result.level:g}. Unless a method gave its own, "
            "they are the estimate ± z·se, with t for z where it gave degrees of freedom."
        )
    if "rejection" in present:
        sentences.append(
            f"A method rejects by its own decision, or else if its p-value is at most "
            f"{result.alpha:g}, or else if its interval misses {result.null:g}."
        )
    if own := [name for name in present if name not in MEASURES and not name.startswith("mean_")]:
        sentences.append(f"The errors of {_and(own)} are from {RESAMPLES} bootstrap resamples.")
    return " ".join(sentences)
