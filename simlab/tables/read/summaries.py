"""The rows inside and below a table that are no samples: comments, notes, totals and means."""

import re

import numpy as np

from simlab.arrays import Floats
from simlab.tables.read.names import folded
from simlab.tables.read.numerals import WORD
from simlab.tables.read.sheet import Sheet

TOTAL = re.compile(r"(?:grand|sub)?totals?|sum|итого|всего|сумма|合计|总计|总和|小计")
MEAN = re.compile(
    r"(?:grand|overall|trial|general|总)?(?:means?|average|avg|средн\w+|平均[值数]?|均值)"
)
SPREAD = re.compile(r"sd|std|std?dev|standarddeviation|标准差|стандартноеотклонение")
STATISTIC = re.compile(
    r"se[md]?|standarderror|variance|cv|[lhm]sd|cd|min(?:imum)?|max(?:imum)?|median|range|n|count"
    r"|[fp](?:value)?|нср|мин\w*|макс\w*|标准误|变异系数|最[大小]值|极差"
)
# As in LSD 0.05, НСР05, CV (%) and Mean:
QUALIFIER = re.compile(r"(?:\(.*\)|0?[.,]?0[15]|[15]?,?%|:)+$")
SUM_WORDS = ("mean", "average", "total", "средн", "итого", "均", "计")
OPENING = 40
LONGEST_FOOTER = 12


def rows_without_samples(body: Sheet, values: Floats, header: str | None) -> dict[int, str]:
    """The rows to leave out, with reasons."""
    found = {}
    if header in body.records:
        found = {row: "repeats the header" for row, r in enumerate(body.records) if r == header}
    if values.shape[1] == 1:
        return found
    lone = (values[:, 0] == WORD) & np.isnan(values[:, 1])
    for row in np.flatnonzero(lone).tolist():
        if body.records[row].startswith("#") and not any(body.row(row)[1:]):
            found[row] = "is a comment"
    end = len(body)
    while end > 1 and _is_note(body, values, end - 1):
        end -= 1
        found[end] = "is a note"
    subtotals = _subtotals(body, values[:end])
    closing = _closing_summaries(body, values[:end], subtotals)
    return found | dict.fromkeys([*subtotals, *closing], "sums up the rows above")


def _is_note(body: Sheet, values: Floats, row: int) -> bool:
    """Whether a row is a line of prose, and not a sample whose values are all missing."""
    filled = [cell for cell in body.row(row) if cell]
    if np.isfinite(values[row]).any() or len(filled) > 1 or not (values[row] == WORD).any():
        return False
    return _is_set_apart(body, row) or bool(re.search(r"^[`*]|[:：。]|(?: .*){3}", filled[0]))


def _is_set_apart(body: Sheet, row: int) -> bool:
    return bool(body.lines[row] > body.lines[row - 1] + 1)


def _subtotals(body: Sheet, values: Floats) -> list[int]:
    """The means and totals that close each group of rows."""
    rows = _rows_that_mention_a_sum(body.records[: len(values)])
    if len(rows) > len(values) / 2:  # The word names a kind of sample.
        return []
    found, start = [], 0
    for row in rows:
        label = _label(body, values, row)
        if MEAN.fullmatch(label) or TOTAL.fullmatch(label):
            if _matches(values[start:row], values[row], label):
                found.append(row)
            start = row + 1
    return found


def _rows_that_mention_a_sum(records: list[str]) -> list[int]:
    """A quick search that spares a long table a look at each row."""
    openings = "\0".join([record[:OPENING] for record in records]).lower()
    words = [word for word in SUM_WORDS if word in openings]
    if not words:
        return []
    mention = re.compile("|".join(words), re.IGNORECASE)
    return [row for row, record in enumerate(records) if mention.search(record, 0, OPENING)]


def _closing_summaries(body: Sheet, values: Floats, subtotals: list[int]) -> list[int]:
    """The last rows, if they are named like statistics and at least one proves to be one."""
    labels: dict[int, str] = {}
    for row in range(len(values) - 1, max(len(values) - LONGEST_FOOTER, 1), -1):
        label = _label(body, values, row)
        if label and not any(p.fullmatch(label) for p in (TOTAL, MEAN, SPREAD, STATISTIC)):
            break
        labels[row] = label
    while labels and not labels[first := min(labels)] and not _is_set_apart(body, first):
        del labels[first]  # A sample without a name.
    if not labels:
        return []
    above = np.delete(values[: min(labels)], [row for row in subtotals if row < min(labels)], 0)
    proven = [
        row
        for row, label in labels.items()
        if TOTAL.fullmatch(label) or row in subtotals or _matches(above, values[row], label)
    ]
    if not proven:
        return []
    # Above the first proven row, one without a name may be a sample.
    return [row for row, label in labels.items() if label or row >= min(proven)]


def _label(body: Sheet, values: Floats, row: int) -> str:
    """The row's words: the first, unless a later one says that it sums up."""
    cells = body.row(row)
    words = [QUALIFIER.sub("", folded(cells[j])) for j in np.flatnonzero(values[row] == WORD)[:3]]
    summing = (word for word in words if MEAN.fullmatch(word) or TOTAL.fullmatch(word))
    return next(summing, words[0] if words else "")


def _matches(above: Floats, row: Floats, label: str) -> bool:
    """Whether a row holds the statistic that its label names. Without one it must be exact."""
    columns = np.isfinite(row) & (np.isfinite(above).sum(axis=0) > 1)
    if not columns.any():
        return False
    data = np.where(np.isfinite(above[:, columns]), above[:, columns], np.nan)
    mean, spread = np.nanmean(data, axis=0), np.nanstd(data, axis=0, ddof=1)
    statistics = {MEAN: mean, TOTAL: np.nansum(data, axis=0), SPREAD: spread}
    if not label:
        same = (np.abs(statistics[name] - row[columns]) < 1e-6 * spread for name in (MEAN, TOTAL))
        return columns.sum() > 1 and any(map(np.all, same))
    return any(
        np.mean(np.abs(statistic - row[columns]) <= 0.1 * spread + 1e-3 * np.abs(statistic)) > 0.5
        for name, statistic in statistics.items()
        if name.fullmatch(label)
    )
