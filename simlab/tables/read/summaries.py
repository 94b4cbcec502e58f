"""The rows inside and below a table that are no samples: comments, notes and statistics."""

import re
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from math import comb
from typing import Any

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.tables.options import ReadOptions
from simlab.tables.read.layout import is_units
from simlab.tables.read.names import folded, names_an_id, quoted
from simlab.tables.read.numerals import WORD
from simlab.tables.read.sheet import Sheet

TOTAL = r"\b(?:(?:sub)?total[es]?|sum(?:me|a)?|gesamt|итого|всего|сумма)\b|[合总小]计|总和"
MEAN = r"\b(?:means?|average|avg|mittel\w*|moyenne|m[eé]dia|promedio|се?редн[еєяи]\w*)\b|平均|均值"
COMPUTED: dict[str, Callable[..., Any]] = {
    TOTAL: np.nansum,
    MEAN: np.nanmean,
    r"\b(?:sd|std\w*|standard ?dev\w*)\b|标准差": partial(np.nanstd, ddof=1),
    r"\bmedian\b": np.nanmedian,
    r"\b(?:min|minimum|мин)\b|最小值": np.nanmin,
    r"\b(?:max|maximum|макс)\b|最大值": np.nanmax,
}
STATISTIC = "|".join(COMPUTED) + (
    r"|\b(?:[lhm]sd|нср|c[dv]|se[md]?|standard ?error|variance|range|count|стандартн\w+)"
    r"(?![^\W\d])|^[nfp](?:\W?value)?$|标准误|变异系数|极差"
)
LSD = r"\b(?:lsd|нср)(?![^\W\d])"
CLOSES_A_GROUP = f"{TOTAL}|{MEAN}|{LSD}"
# What marks a statistic in any language: DMS 0,05, GD 5%, НІР05, SEm±, P<0.01.
LEVEL = rf"[%±]|(?<![\d.,])0?[.,]0[15](?!\d)|[^\W\d]05$|\bp ?[<=≤]|{LSD}"
PROSE = re.compile(r"^[`*#]|[:：。]|(?: .*){3}")
LONGEST_FOOTER = 12
LONG = 10_000
"""A table of more rows is searched for statistics only if its last rows show a sign of them."""
SUMS_UP = "sums up the rows above"


@dataclass
class Summaries:
    dropped: dict[int, str] = field(default_factory=dict)
    """The rows to leave out, with reasons."""
    notes: list[str] = field(default_factory=list)
    doubt: str = ""


def find_summaries(body: Sheet, header: list[str], options: ReadOptions) -> Summaries:
    found, values, as_data = Summaries(), body.values, set(map(folded, options.as_data))
    if len(body) < 2:
        return found
    if header and body.turned is None and _holds_units(body, header):
        found.dropped[0] = "holds units or further names"
    if (column := np.isfinite(values[1]).argmax()) < len(header):
        rows = np.flatnonzero(values[:, column] == body.notation.value(header[column])).tolist()
        found.dropped |= {r: "repeats the header" for r in rows[:1000] if body.row(r) == header}
    if values.shape[1] == 1:
        return found
    for row in np.flatnonzero((values[:, 0] == WORD) & np.isnan(values[:, 1])).tolist():
        if np.isnan(values[row, 1:]).all() and body.cell(row, 0).startswith("#"):
            found.dropped[row] = "is a comment"
    end = len(body)
    while end > 1 and _is_note(body, end - 1):
        end -= 1
        found.dropped[end] = "is a note"
    # Columns with no numbers, or with huge ones, only give statistics that match nothing.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        table = body.take(slice(end))
        if options.samples_in == "columns" and body.turned is None:
            # Each row is a variable on a scale of its own, so only an exact sum tells.
            sums = _exact_rows(_numbers(table.values[:, :60]), [end - 1], [])
            found.dropped |= dict.fromkeys(sums, SUMS_UP)
        else:
            found.dropped |= dict.fromkeys(_between_groups(table), SUMS_UP)
            _judge_closing_rows(table, found, as_data)
            if _opens_with_total(table, found, first := int(0 in found.dropped)):
                found.dropped[first] = "sums up the rows below"
    for row in [row for row in found.dropped if folded(label(body, row)) in as_data]:
        del found.dropped[row]
    return found


def label(body: Sheet, row: int) -> str:
    """A row's name: its first word, unless one of the next names a statistic."""
    words = [body.cell(row, j) for j in np.flatnonzero(body.values[row] == WORD)[:3].tolist()]
    return next((word for word in words if _has(STATISTIC, word)), "".join(words[:1]))


def _has(pattern: str, name: str) -> bool:
    plain = re.sub(r"(?<=[^\W\d])\.", "", name.casefold()).replace("_", " ")  # As in L.S.D.
    return bool(re.search(pattern, plain))


def _holds_units(body: Sheet, header: list[str]) -> bool:
    """Whether the first row has units, or the names in another language, over the numbers."""
    cells, numeric = body.row(0), np.isfinite(body.values[1])
    own = list(compress(cells, numeric))
    if not own or np.isfinite(body.values[0]).any():
        return False
    twice = all(any(map(names_an_id, names[:2])) for names in (header, cells))
    return is_units(own) or set(cells) <= {"", "-"} or (twice and WORD in body.values[0, numeric])


def _is_note(body: Sheet, row: int) -> bool:
    """Whether a row is a line of prose, and not a sample whose values are all missing."""
    if np.isfinite(body.values[row]).any() or not (body.values[row] == WORD).any():
        return False
    filled = [cell for cell in body.row(row) if cell]
    return len(filled) == 1 and (_is_set_apart(body, row) or bool(PROSE.search(filled[0])))


def _is_set_apart(body: Sheet, row: int) -> bool:
    return body.line(row) > body.line(row - 1) + 1


def _between_groups(body: Sheet) -> list[int]:
    """The rows that close each group of rows: its mean or total, or an LSD outside the samples."""
    last = (label(body, row) for row in range(len(body))[-LONGEST_FOOTER:])
    if len(body) > LONG and not _has(CLOSES_A_GROUP, " ".join(last)):
        return []
    named = np.zeros(len(body), dtype=bool)
    for column in np.flatnonzero((body.values[:, :3] == WORD).any(axis=0)).tolist():
        codes, texts = body.coded(column)
        if _has(CLOSES_A_GROUP, " ".join(texts.tolist())):
            named |= np.array([_has(CLOSES_A_GROUP, text) for text in texts])[codes]
    rows = np.flatnonzero(named).tolist()
    if not 0 < len(rows) <= min(len(body) / 2.5, 2000):  # Else the word names a kind of sample.
        return []
    samples = _numbers(body.values[~named])
    found = [
        row
        for before, row in zip([-1, *rows], rows, strict=False)
        if _is_as_named(_numbers(body.values[before + 1 : row]), body, row)
        or (_has(LSD, label(body, row)) and _outside(samples, body, row, 0) >= 0.5)
    ]
    return found if 2 * len(found) >= len(rows) else []


def _judge_closing_rows(body: Sheet, found: Summaries, as_data: Collection[str]) -> None:
    """Leave out the last rows whose values show them to be statistics, and ask about the rest."""
    names = _unusual_names(body, as_data)
    apart = [row for row in names if _is_set_apart(body, row)]
    if not (apart or any(name or len(body) < LONG for name in names.values())):
        return
    signs = {row: [sign for sign in (STATISTIC, LEVEL) if _has(sign, names[row])] for row in names}
    samples = _samples(body, found)
    exact = _exact_rows(samples, names, apart)
    above = samples[: min([*exact, *filter(signs.get, names), len(body) - 1])]
    outside, far = ({row: _outside(above, body, row, z) for row in names} for z in (0, 3))
    footer: list[int] = []
    for row in reversed(range(len(above), len(body))):
        is_odd = len(above) > 4 and (outside if exact else far).get(row, 0) > 0.5
        if not (is_odd or row in exact or signs.get(row)):
            break
        footer.insert(0, row)
    proven = [
        row
        for row in footer
        if row in exact
        or found.dropped.get(row) == SUMS_UP
        or _is_as_named(above, body, row)
        or (signs[row] and not _has(TOTAL, names[row]) and far[row] > 0.5)
        or (LEVEL in signs[row] and outside[row] >= 0.5)
    ]
    for row in footer:
        name, skip = names[row], body.option_to_skip(row)
        if proven and (row >= proven[0] or _has(f"{MEAN}|{LEVEL}", name)):
            found.dropped[row] = SUMS_UP
        elif len(signs[row]) + (outside[row] == 1) > 1 or _is_like_a_spread(
            above, samples[row], name
        ):
            found.doubt = found.doubt or (
                f"{body.place(row)}: '{name}' may be a statistic of the rows above. Give {skip} "
                f"if it is, or --as-data {quoted(name)} if it is a sample."
            )
        elif signs[row]:
            found.notes.append(
                f"{body.place(row)}: '{name}' is named like a statistic, but its values are a "
                f"sample's, so it was kept. {skip} leaves it out."
            )


def _opens_with_total(body: Sheet, found: Summaries, row: int) -> bool:
    """As a country does above its regions. A design's centre point lies among the others."""
    if not 3 < len(body) - row < LONG:
        return False
    upwards = _samples(body, found)[row:][::-1]
    last = [len(upwards) - 1]
    likely = last if _has(TOTAL, label(body, row)) else []
    return _outside(upwards[:-1], body, row, 0) > 0 and bool(_exact_rows(upwards, last, likely))


def _samples(body: Sheet, found: Summaries) -> Floats:
    """The numbers that a statistic is compared with."""
    samples = _numbers(body.values[:, :60])
    if (np.diff(samples[:, 0]) == 1).all():  # Row numbers, which count the statistics too.
        samples[:, 0] = np.nan
    samples[[row for row in found.dropped if row < len(body)]] = np.nan
    return samples


def _unusual_names(body: Sheet, as_data: Collection[str]) -> dict[int, str]:
    """The names of the last rows, less those that are like the first: S24 is like S1."""
    usual = [label(body, row) for row in range(min(len(body) // 2, 20))]
    shapes = {re.sub(r"\d+", "0", name) for name in usual if name and not _has(LSD, name)}
    common = [s for s in (STATISTIC, LEVEL) if 2 * sum(_has(s, n) for n in usual) > len(usual)]
    rows = range(max(len(body) - LONGEST_FOOTER, 2), len(body))
    names = [label(body, row) for row in rows]
    return {
        row: name
        for row, name in zip(rows, names, strict=True)
        if re.sub(r"\d+", "0", name) not in shapes
        and (not name or names.count(name) == 1)
        and not any(_has(sign, name) for sign in common)
        and folded(name) not in as_data
    }


def _numbers(values: Floats) -> Floats:
    return np.where(values == WORD, np.nan, values)


def _exact_rows(samples: Floats, rows: Collection[int], likely: Collection[int]) -> list[int]:
    """The rows that hold sums or means of those above too exactly for chance, whatever their names.

    Less proof is asked of a row that is `likely` on other grounds, or follows such a row.
    """
    known, start = ~np.isnan(samples), min(rows)
    total, count = samples[:start].sum(axis=0, where=known[:start]), known[:start].sum(axis=0)
    exact: list[int] = []
    for row in range(start, len(samples)):
        limit = 0.05 if exact or row in likely else 1e-3
        if row in rows and _luck(samples[row], samples[:row][-500:], total, count) < limit:
            exact.append(row)
        if not exact:
            total, count = total + np.nan_to_num(samples[row]), count + known[row]
    return exact


def _luck(values: Floats, above: Floats, total: Floats, count: Integers) -> float:
    """How likely a sample is to come as near to the columns' means, or sums, as `values` do."""
    columns, mean, luck = ~np.isnan(values) & (count > 2), total / count, 1.0
    decimals = sum(np.round(values, digits) != values for digits in range(10))
    rounding = 0.51 * 10.0**-decimals + 1e-9 * np.abs(values)
    for statistic, error in (mean, rounding), (total, rounding * np.sqrt(count)):
        near = columns & (np.abs(statistic - values) <= error)
        if near.sum() < max(columns.sum(), 2):  # A sum may stand beside rates and years.
            near &= values > np.fmax.reduce(above) + error
        if near.any():
            scale = np.nanstd(above, axis=0) + np.abs(statistic - mean)
            choices = comb(columns.sum(), near.sum())
            luck = min(luck, np.fmin(2 * error / scale, 1)[near].prod() * choices)
    return luck


def _is_as_named(above: Floats, body: Sheet, row: int) -> bool:
    """Whether a row holds the statistic that it is named for. A total may sum only one column."""
    values, name = body.values[row, : above.shape[1]], label(body, row)
    columns = np.isfinite(values) & (np.isfinite(above).sum(axis=0) > 1)
    for pattern, statistic in COMPUTED.items():
        if columns.any() and _has(pattern, name):
            data, own = above[:, columns], values[columns]
            spread = np.nanstd(data, axis=0, ddof=1)
            close = np.abs(statistic(data, axis=0) - own) <= 0.1 * spread + 1e-3 * np.abs(own)
            if pattern == TOTAL and (close & (own > np.nanmax(data, axis=0))).any():
                return True
            return bool(close.mean() > 0.5)
    return False


def _outside(above: Floats, body: Sheet, row: int, deviations: float) -> float:
    """The share of a row's numbers that are out of the range above, and so far from its mean."""
    columns = np.flatnonzero(~np.isnan(above[-500:]).all(axis=0))
    values, data = body.values[row, columns], above[-500:, columns]
    if not np.isfinite(values).any():  # As in a row of ns and **.
        return float(WORD in values)
    beyond = (values < np.fmin.reduce(data)) | (values > np.fmax.reduce(data))
    beyond &= np.abs(values - np.nanmean(data, axis=0)) >= deviations * np.nanstd(data, axis=0)
    return float(beyond[np.isfinite(values)].mean())


def _is_like_a_spread(above: Floats, values: Floats, name: str) -> bool:
    """Whether a named row is positive and far below all the others, in each of several columns."""
    data, own = above[-500:, ~np.isnan(values)], values[~np.isnan(values)]
    limit = np.fmin(np.fmin.reduce(data) / 2, np.nanmean(data, 0) - 3 * np.nanstd(data, 0))
    return len(above) >= 5 and len(own) >= 3 and bool(name and ((own > 0) & (own < limit)).all())
