"""A study's report, with the parts that the guidelines for simulation studies ask for."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from simlab.errors import listed
from simlab.frames import Frame
from simlab.performance.findings import doubts, events, failures, findings, nominal_name
from simlab.performance.measures import MEASURES
from simlab.performance.resampling import RESAMPLES
from simlab.performance.results import Performance
from simlab.performance.words import condition_name, in_sentence, joined, level_text

__all__ = ["condition_name", "describe"]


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
    sizes = rows["replicates"][rows["measure"] == "failures"]
    failed = int(events(result, "failures")["events"].sum())
    captions = {
        "comparison": f"Performance over {_replicates(sizes)} replicates, with Monte Carlo "
        "standard errors in brackets. Rates and ratios are fractions."
        + ("" if failed else " No method failed."),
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
        "tables": {"comparison": result.table(table), **result.tables},
        "summary": {
            "conditions": _count(rows, [c for c in result.conditions if c != "estimand"]),
            "methods": rows["method"].nunique(),
            "replicates": int(sizes.max()),
            "failures": failed,
            "reference": result.reference,
            "level": result.nominal("coverage"),
            "alpha": result.nominal("rejection"),
        },
        "findings": [*findings(result), failures(result)],
        "warnings": [*result.warnings, *doubts(result)],
        "captions": captions,
        "methods": "\n\n".join(_ademp(result, aim, generation, methods, stopping)),
    }


def _count(rows: Frame, columns: list[str]) -> int:
    return len(rows.drop_duplicates(columns)) if columns else 1


def _replicates(sizes: Any) -> str:
    return " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))


def _ademp(
    result: Performance, aim: str, generation: str, methods: str, stopping: str
) -> Iterator[str]:
    rows = result.tables["performance"]
    names = [str(name) for name in rows["method"].unique()]
    axes = [name for name in result.conditions if name != "estimand"]
    count = _count(rows, axes)
    yield f"Aims. {aim or f'To assess the performance of {joined(names)}.'}"
    levels = "; ".join(
        f"{axis}: {listed(map(level_text, rows[axis].unique().tolist()), 12)}" for axis in axes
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
    yield f"Methods. {methods or f'{joined(names)}.'}{paired if result.reference else ''}"
    yield f"Performance measures. {_measures(result)}"
    sizes = rows["replicates"][rows["measure"] == "failures"]
    fewest, level = int(sizes.min()), result.nominal("coverage") or 0.95
    yield (
        f"Replicates. Each method had {_replicates(sizes)} in each "
        f"condition. {stopping + ' ' if stopping else ''}With {fewest:,}, the Monte Carlo error is "
        f"{math.sqrt(level * (1 - level) / fewest):.2g} for a coverage of "
        f"{level:g}, at most {0.5 / math.sqrt(fewest):.2g} for any rate, and "
        f"{1 / math.sqrt(fewest):.2g} empirical SEs for a bias. Halving these takes four times as "
        "many."
    )
    stored = (
        "Every estimate is in estimates.csv."
        if "estimates" in result.tables
        else "Only the first replicates' estimates are stored, in first_estimates.csv."
    )
    yield (
        f"Failures. {failures(result)} A method fails in a replicate if it raises an error, or an "
        "output is missing or impossible. That replicate is left out for that method alone, and is "
        f"not replaced. {stored}"
    )


def _estimands(result: Performance) -> str:
    rows = result.tables["performance"]
    named = f"{joined(list(map(str, rows['estimand'].unique())))}. " if "estimand" in rows else ""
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
        f"These are {', '.join(map(in_sentence, present))}. The standard ones are as defined by "
        "Morris, White and Crowther (2019, Statistics in Medicine 38:2074). Their Monte Carlo "
        "errors are by the delta method, and do not assume normal estimates."
    ]
    if "width" in present or "coverage" in present:
        sentences.append(
            f"Intervals have {nominal_name(result, 'coverage', 'a nominal level of ')}. Unless a "
            "method gave its own, they are the estimate ± z·se, with t for z where it gave "
            "degrees of freedom."
        )
    if "rejection" in present:
        sentences.append(
            f"A method rejects by its own decision, or else if its p-value is at most "
            f"{nominal_name(result, 'rejection')}, or else if its interval misses {result.null:g}."
        )
    if own := [name for name in present if name not in MEASURES and not name.startswith("mean_")]:
        sentences.append(f"The errors of {joined(own)} are from {RESAMPLES} bootstrap resamples.")
    return " ".join(sentences)
