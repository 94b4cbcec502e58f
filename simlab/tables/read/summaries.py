"""The rows inside and below a table that are no samples: comments, notes and statistics."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, pairwise, takewhile
from typing import Literal

import numpy as np

from simlab.arrays import Floats
from simlab.tables.options import ReadOptions
from simlab.tables.read import evidence
from simlab.tables.read.evidence import CHANCE, RECENT, Totals, share_outside
from simlab.tables.read.layout import is_units
from simlab.tables.read.names import folded, names_an_id, quoted
from simlab.tables.read.numerals import WORD
from simlab.tables.read.sheet import TYPED, Sheet

TOTAL = r"\b(?:(?:sub)?total[es]?|sum(?:me|a)?|gesamt|итого|всего|сумма)\b|[合总小]计|总和"
MEAN = r"\b(?:means?|average|avg|mittel\w*|moyenne|m[eé]dia|promedio|се?редн[еєяи]\w*)\b|平均|均值"
COMPUTED = {
    "total": TOTAL,
    "mean": MEAN,
    "sd": r"\b(?:sd|std\w*|standard ?dev\w*)\b|标准差",
    "median": r"\bmedian\b",
    "min": r"\b(?:min|minimum|мин)\b|最小值",
    "max": r"\b(?:max|maximum|макс)\b|最大值",
    "count": r"\bcount\b|^n$",
}
STATISTIC = "|".join(COMPUTED.values()) + (
    r"|\b(?:[lhm]sd|нср|c[dv]|se[md]?|standard ?error|variance|range|стандартн\w+)"
    r"(?![^\W\d])|^[fp](?:\W?value)?$|标准误|变异系数|极差"
)
LSD = r"\b(?:lsd|нср)(?![^\W\d])"
CLOSES_A_GROUP = f"{TOTAL}|{MEAN}|{LSD}"
# What marks a statistic in any language: DMS 0,05, GD 5%, НІР05, SEm±, P<0.01. Urea 2% is none.
LEVEL = r"±|(?<![\d.,])(?:[15] ?%|0?[.,]0[15](?!\d))|^\D*%|^\d+%$|[^\W\d]05$|\bp ?[<=≤]|" + LSD
NAMED = f"{STATISTIC}|{LEVEL}"
PROSE = re.compile(r"^[`*#]|[:：。]|(?: .*){3}")
LONGEST_FOOTER = 12
LONG = 10_000
"""A table of more rows is searched for statistics only if its last rows show a sign of them."""
SUMS_UP = "was taken for a statistic of the rows above"

type Verdict = Literal["proven", "central", "doubtful", "summary", "named", "small", "outside"]
"""From "summary" on, each is one sign by itself, which tells only beside other statistics."""
ASKED = ("central", "doubtful", "outside")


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
    elif header and _numbers_the_columns(body):
        found.dropped[0] = "numbers the columns"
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
            if evidence.luck_of_last(_numbers(table.values[:, :60])) < CHANCE:
                found.dropped[end - 1] = SUMS_UP
        else:
            _judge_rows_between_groups(table, found, as_data)
            if len(table) < LONG and (table.values[:, :3] == WORD).any():
                found.dropped |= dict.fromkeys(evidence.subtotals(_samples(table, found)), SUMS_UP)
            _judge_closing_rows(table, found, as_data)
            if _opens_with_total(table, found, first := int(0 in found.dropped)):
                found.dropped[first] = "sums up the rows below"
    for row in [row for row in found.dropped if folded(label(body, row)) in as_data]:
        del found.dropped[row]
    return found


def label(body: Sheet, row: int) -> str:
    """A row's name: its first word, unless one of the next names a statistic."""
    named = body.values[row] == WORD
    named[0] |= body.percent[row, 0] == TYPED and not named.any()  # A quartile, as in 25%.
    words = [body.cell(row, j) for j in np.flatnonzero(named)[:3].tolist()]
    return next((word for word in words if _has(STATISTIC, word)), "".join(words[:1]))


def _has(pattern: str, name: str) -> bool:
    plain = unicodedata.normalize("NFKC", name).casefold().replace("_", " ")
    return bool(re.search(pattern, re.sub(r"(?<=[^\W\d])\.", "", plain)))  # As in L.S.D.


def _holds_units(body: Sheet, header: list[str]) -> bool:
    """Whether the first row has units, or the names in another language, over the numbers."""
    cells, numeric = body.row(0), np.isfinite(body.values[1])
    own = list(compress(cells, numeric))
    if not own or np.isfinite(body.values[0]).any():
        return False
    twice = all(any(map(names_an_id, names[:2])) for names in (header, cells))
    return is_units(own) or set(cells) <= {"", "-"} or (twice and WORD in body.values[0, numeric])


def _numbers_the_columns(body: Sheet) -> bool:
    """Whether the first row is 1, 2, 3 and so on, even above the names."""
    first = body.values[0]
    counts = len(first) > 2 and (first == np.arange(1, len(first) + 1)).all()
    return bool(counts and (body.values[1:6] == WORD).all(axis=0).any())


def _is_note(body: Sheet, row: int) -> bool:
    """Whether a row is a line of prose, and not a sample whose values are all missing."""
    if np.isfinite(body.values[row]).any() or not (body.values[row] == WORD).any():
        return False
    filled = [cell for cell in body.row(row) if cell]
    return len(filled) == 1 and (_is_set_apart(body, row) or bool(PROSE.search(filled[0])))


def _is_set_apart(body: Sheet, row: int) -> bool:
    return body.line(row) > body.line(row - 1) + 1


def _judge_rows_between_groups(body: Sheet, found: Summaries, as_data: Collection[str]) -> None:
    """Leave out the named statistics that close each group of rows, such as a factor's levels."""
    last = [label(body, row) for row in range(len(body))[-LONGEST_FOOTER:]]
    closing = set(takewhile(partial(_has, NAMED), reversed(last)))
    if len(body) > LONG and not _has(CLOSES_A_GROUP, " ".join(last)):
        return
    named = np.zeros(len(body), dtype=bool)
    for column in np.flatnonzero(body.word_counts)[:3].tolist():
        codes, texts = body.coded(column)
        if closing or _has(CLOSES_A_GROUP, " ".join(texts.tolist())):
            named |= np.array([t in closing or _has(CLOSES_A_GROUP, t) for t in texts])[codes]
    if not 0 < named.sum() <= min(0.6 * len(body), 2000):  # Else the word names a kind of sample.
        return
    values, start, end = _numbers(body.values), 0, 0
    samples = values[~named]
    verdicts: defaultdict[str, dict[int, Verdict | None]] = defaultdict(dict)
    for before, row in pairwise([-1, *np.flatnonzero(named).tolist()]):
        if row > before + 1:
            start, end = before + 1, row
        exact = _is_as_named(name := label(body, row), values[row], values[start:end])
        judged = _has(LSD, name) or (name in closing and not _has(CLOSES_A_GROUP, name))
        by_name = _by_name(name, values[row], samples) if judged else None
        verdicts[name][row] = "proven" if exact else by_name
    usual = {r: v for n in verdicts if _has(CLOSES_A_GROUP, n) for r, v in verdicts[n].items()}
    if 2 * len(proven := [row for row in usual if usual[row] == "proven"]) >= len(usual):
        found.dropped |= dict.fromkeys(proven, SUMS_UP)
    # Any other name is a statistic everywhere or nowhere. Alone, NaCl 1% may be a treatment.
    certain = bool(proven) or any(_has(STATISTIC, n) and _has(LEVEL, n) for n in closing)
    for name, own in verdicts.items():
        rows = sorted(own.keys() - found.dropped.keys())
        is_a_sample = len(name) == 1 or folded(name) in as_data or 1 in np.diff(list(own))
        if rows and len(own) > 1 and all(own.values()) and not is_a_sample:
            if certain and set(own.values()) == {"proven"}:
                found.dropped |= dict.fromkeys(rows, SUMS_UP)
            else:
                found.doubt = found.doubt or _question(body, rows[0])


def _judge_closing_rows(body: Sheet, found: Summaries, as_data: Collection[str]) -> None:
    """Leave out the last rows whose values show them to be statistics, and ask about the rest."""
    names = _unusual_names(body, as_data)
    if not any(name or len(body) < LONG or _is_set_apart(body, r) for r, name in names.items()):
        return
    totals = Totals(_samples(body, found), min(names))
    # The rows since the last plain sample. Each is judged without those before it.
    footer: dict[int, Verdict] = {}
    for row in range(min(names), len(body)):
        if found.dropped.get(row) == SUMS_UP:
            footer[row] = "proven"
        elif row in names and (verdict := _verdict(body, totals, row, names[row], footer)):
            footer[row] = verdict
        elif row not in found.dropped:
            for earlier in footer.keys() - found.dropped.keys():  # As a mean above the checks.
                if totals.luck(earlier, earlier) < CHANCE:
                    found.doubt = found.doubt or _question(body, earlier)
            footer = {}
    proven = [row for row in footer if footer[row] == "proven"]
    several = list(footer.values()).count("summary") > 1
    for row, verdict in footer.items():
        name = label(body, row)
        goes_with_them = _has(f"{MEAN}|{LEVEL}", name) or verdict == "central"
        goes_with_them |= verdict == "summary" and several
        if proven and verdict != "outside" and (row >= proven[0] or goes_with_them):
            found.dropped[row] = SUMS_UP
        elif verdict in ASKED or (verdict == "summary" and (proven or several)):
            found.doubt = found.doubt or _question(body, row)
        elif verdict == "named":
            found.notes.append(
                f"{body.place(row)}: '{name}' is named like a statistic, but its values are a "
                f"sample's, so it was kept. {body.option_to_skip(row)} leaves it out."
            )


def _question(body: Sheet, row: int) -> str:
    name = label(body, row)
    return (
        f"{body.place(row)}: '{name}' may be a statistic of the rows above. Give "
        f"{body.option_to_skip(row)} if it is, or --as-data {quoted(name)} if it is a sample."
    )


def _verdict(
    body: Sheet, totals: Totals, row: int, name: str, footer: dict[int, Verdict]
) -> Verdict | None:
    """What speaks for a statistic in a row below `footer`. None for a plain sample."""
    start, follows = min(footer, default=row), "proven" in footer.values()
    values, above = totals.samples[row], totals.samples[:start]
    named, ends = _has(NAMED, name), {start, row}
    if np.isnan(values).all():  # As in a row of ns and **.
        if WORD in body.values[row, : len(values)][~np.isnan(above[-1])]:
            return "proven" if named else "small"
        return "named" if named else None
    limit = 0.05 if follows or _is_set_apart(body, row) else CHANCE
    if min(totals.luck(row, end) for end in ends) < limit or _is_as_named(name, values, above):
        return "proven"
    if name and evidence.is_central(values, above):
        return "proven" if _has(f"{TOTAL}|{MEAN}", name) else "central"
    if verdict := _by_name(name, values, above):
        return verdict
    small, outside = evidence.share_small(values, above), share_outside(values, above)
    tiny = evidence.share_small(values, above, np.inf) == 1  # A CV is not in the column's units.
    if name and len(above) > 4 and tiny and share_outside(values, above, 3) == 1:
        return "doubtful"
    if name and any(evidence.is_a_summary(values, totals.samples[:end]) for end in ends):
        # A row of zeros holds the minima too, but it is seldom the only one.
        twins = (np.nan_to_num(totals.samples[-RECENT:]) == np.nan_to_num(values)).all(axis=1)
        if follows or twins.sum() == 1:
            return "summary"
    if named:
        return "named"
    if len(above) < 5 or outside <= 0.5:
        return None
    if small > 0.5 and share_outside(values, above, 3) > 0.5:
        return "small"
    return "outside" if follows else None


def _by_name(name: str, values: Floats, samples: Floats) -> Verdict | None:
    """The verdict on a row that is named like a statistic, by how far outside the samples it is."""
    worded, level = _has(STATISTIC, name), _has(LEVEL, name)
    if not (worded or level):
        return None
    outside, far = share_outside(values, samples), share_outside(values, samples, 3) > 0.5
    # A number may be a dose or a serial number, and a letter a treatment: Urea 1%, Std 1, P.
    plain = not _has(r"\d|^.$", name) or (level and evidence.share_small(values, samples) > 0.5)
    bounded = any(_has(COMPUTED[key], name) for key in ("total", "min", "max"))
    if (far and plain and not bounded) or (worded and level and outside >= 0.5):
        return "proven"
    return "doubtful" if far or (level and (worded or outside >= 0.5)) or outside == 1 else None


def _opens_with_total(body: Sheet, found: Summaries, row: int) -> bool:
    """As a country does above its regions. A design's centre point lies among the others."""
    if not 3 < len(body) - row < LONG:
        return False
    upwards = _samples(body, found)[row:][::-1]
    if _has(f"{TOTAL}|{MEAN}", label(body, row)):
        return evidence.luck_of_last(upwards) < 0.05
    return share_outside(upwards[-1], upwards[:-1]) > 0 and evidence.luck_of_last(upwards) < CHANCE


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


def _is_as_named(name: str, values: Floats, above: Floats) -> bool:
    """Whether a row holds the statistic that it is named for."""
    summary = next((key for key, pattern in COMPUTED.items() if _has(pattern, name)), None)
    return summary is not None and evidence.is_near(summary, values, above)
