"""From a result and its published figures to the claims table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import pandas as pd

from simlab import tables
from simlab.engine.claims.matching import Matcher, Mistyped, NotCheckable, Ours
from simlab.engine.claims.printed import Printed
from simlab.engine.claims.published import Group, Published
from simlab.engine.claims.verdicts import Comparison, at_best
from simlab.engine.config.claims import TableCell
from simlab.engine.config.resolve import Config
from simlab.errors import InputError
from simlab.results import Result

COLUMNS = (
    *("study", "claim", "published", "computed", "std_error", "input", "verdict", "note"),
    *("source", "published_table", "gap"),
)
# These are never near zero, so an error as large as one of them means heavy tails.
_SPREADS = {"sd", "mse", "rmse", "empirical_se", "model_se", "width"}
_RATES = {"coverage", "bias_eliminated_coverage", "rejection"}
_MOST_NAMED = 3
_NONE = Ours(math.nan)


@dataclass
class _Judged:
    figure: Published
    verdict: str = "not checkable"
    note: str = ""
    ours: Ours = _NONE
    source_error: float | None = None
    comparison: Comparison | None = None

    def remark(self, sentence: str) -> None:
        self.note = f"{self.note} {sentence}".strip()

    @property
    def quantity(self) -> set[Any]:
        """The names of what is compared: our column, and our row's measure."""
        reference = self.figure.claim.result
        if not isinstance(reference, TableCell):
            return set()
        return {reference.column, self.ours.row.get("measure")}


def judge(groups: Sequence[Group], config: Config, result: Result) -> Result:
    """The result with its claims table, and a finding on each published table."""
    matcher = Matcher(config, result)
    rows, findings = [], []
    for group in groups:
        cells = [_matched(figure, matcher) for figure in group.figures]
        _compare(cells)
        if group.table and any(cell.comparison for cell in cells):
            findings.append(_as_a_whole(group.table, cells))
        rows += [(config.name, *_row(cell, group.table)) for cell in cells]
    table = pd.DataFrame(rows, columns=list(COLUMNS))
    table = tables.plain(table.astype(dict.fromkeys(["computed", "std_error", "gap"], float)))
    manifest = {**result.manifest, "published_tables": findings}
    return replace(result, claims=table, findings=[*result.findings, *findings], manifest=manifest)


def _matched(figure: Published, matcher: Matcher) -> _Judged:
    claim = figure.claim
    if claim.missing:
        return _Judged(figure, note=f"{claim.missing} {claim.note}".strip())
    references = (claim.result, claim.std_error, claim.source_error, claim.holds)
    try:
        ours, error, source_error, held = (
            matcher.find(reference, claim.settings) if reference else None
            for reference in references
        )
        ours = ours or _NONE
        ours = replace(ours, mcse=error.value, note="") if error else ours
        judged = _Judged(figure, note=claim.note, ours=ours)
        judged.remark(ours.note)
        if held:
            judged.verdict = "reproduced" if held.value else "differs"
        elif ours.mcse is not None and not math.isfinite(ours.mcse):
            raise NotCheckable("The run gave no standard error for it.")
        elif source_error:
            judged.source_error = source_error.value
        elif claim.source_replicates:
            judged.source_error = _scaled_error(ours, claim.source_replicates)
    except NotCheckable as reason:
        return _Judged(figure, note=str(reason))
    except Mistyped as fault:
        place = figure.places.get(fault.name, figure.place)
        raise InputError(f"{place}: {fault.message}") from None
    return judged


def _scaled_error(ours: Ours, replicates: int) -> float:
    if ours.mcse is None or ours.replicates is None:
        raise Mistyped(
            "`source_replicates` scales our own error, so our table needs the columns "
            "`replicates` and `mcse` (or `COLUMN_mcse`)."
        )
    return ours.mcse * math.sqrt(ours.replicates / replicates)


def _compare(cells: Sequence[_Judged]) -> None:
    found = [
        (cell, cell.figure.printed)
        for cell in cells
        if cell.figure.printed and math.isfinite(cell.ours.value)
    ]
    # Ours are fractions, unless most of them are above 1 and of the per cent's own size.
    sized = [abs(c.ours.value) > max(1, abs(p.value) / 10) for c, p in found if p.is_percent]
    percent = 1.0 if 2 * sum(sized) > len(sized) else 0.01
    found = [(cell, p.scaled(percent) if p.is_percent else p) for cell, p in found]
    are_sds = _errors_are_sds(found)
    for cell, printed in found:
        if are_sds and printed.error:
            printed = replace(printed, error=None)
            cell.remark("Its printed error is as large as the replicates' SD, so it is not used.")
        ours, theirs = cell.ours.mcse or 0.0, printed.error or cell.source_error or 0.0
        if not printed.error and _SPREADS & cell.quantity:
            ours, theirs = math.hypot(ours, theirs), 0.0  # Theirs is only our estimate of it.
        is_rate = bool(_RATES & cell.quantity) and printed.value <= 1
        cell.comparison = Comparison(
            printed.value, printed.unit, cell.ours.value, ours, theirs, is_rate
        )
        cell.verdict = cell.comparison.verdict()


def _errors_are_sds(found: Sequence[tuple[_Judged, Printed]]) -> bool:
    """Many papers print "mean (SD)". Taken for a Monte Carlo error, that would pass any mean."""
    over_our_sd = [
        printed.error / (cell.ours.mcse * math.sqrt(cell.ours.replicates))
        for cell, printed in found
        if printed.error and cell.ours.mcse and cell.ours.replicates
    ]
    return bool(over_our_sd) and 2 / 3 < median(over_our_sd) < 3 / 2


def _as_a_whole(name: str, cells: Sequence[_Judged]) -> str:
    """A finding on the table. The cells of a row that is off get a note."""
    from simlab.engine.claims.whole_table import allowed_outside, drifts, too_far

    judged = [cell for cell in cells if cell.comparison]
    comparisons = [cell.comparison for cell in judged if cell.comparison]
    misses = [cell.figure.claim.claim for cell in judged if cell.verdict in ("close", "differs")]
    allowed, far = allowed_outside(comparisons), too_far(comparisons)
    together = drifts(comparisons, [cell.figure.keys for cell in judged])
    for drift in together:
        for cell in (judged[index] for index in drift.cells):
            cell.remark(f"In the source, {drift}.")
    agrees = "agrees" if len(misses) <= allowed and not (far or together) else "does not agree"
    sentences = [
        f"{name} {agrees} with ours as a whole",
        f"Cells outside their bands: {len(misses)} of {len(judged)}, where chance allows {allowed}",
    ]
    if far and len(misses) <= allowed:
        sentences.append(f"Too far out for chance: {far}")
    vague = sum(cell.verdict == "consistent" for cell in judged)
    if 2 * vague > len(judged):
        sentences.append(f"The bands of {vague} cells are too wide to say much")
    ratios = [each.published / each.computed for each in comparisons if each.computed]
    if ratios and 70 < median(ratios) < 140:
        sentences.append("Its values are about 100 times ours. For per cent, add `percent: true`")
    if len(misses) <= _MOST_NAMED:
        sentences += [f"Outside: {miss}" for miss in misses]
    return ". ".join([*sentences, *(f"In the source, {drift}" for drift in together)]) + "."


def _row(cell: _Judged, table: str) -> tuple[Any, ...]:
    claim, comparison = cell.figure.claim, cell.comparison
    error = comparison.std_error if comparison else cell.ours.mcse
    return (
        *(claim.claim, claim.published, cell.ours.value, error or math.nan, claim.input),
        *(at_best(cell.verdict, claim.input), cell.note, claim.source, table),
        comparison.gap if comparison else math.nan,
    )
