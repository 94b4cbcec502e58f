"""A result's claims as a reader sees them: counted by evidence, and with rounded values."""

import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import pandas as pd

from simlab.results import Result
from simlab.tables import format_number

RULE = {
    "reproduced": "On independent input, and within one unit of the last printed digit plus three "
    "standard errors, ours and the source's combined.",
    "consistent": "Inside that band, but the agreement says little: the input is reconstructed or "
    "a stand-in, or our own error makes the band wide.",
    "close": "Outside that band, but within 5%.",
    "differs": "None of these. The note gives the cause where it is known.",
    "not checkable": "The source's input or settings are missing. The note says which.",
}
EVIDENCE = {
    "original": "The source's own data.",
    "simulated": "Drawn by the source's stated design, fixed before our result was seen.",
    "reconstructed": "Data or design chosen with the published figure in view.",
    "stand-in": "Other data, or a design or threshold of ours.",
}


class Claim(NamedTuple):
    claim: str
    source: str
    published: str
    computed: str
    input: str
    verdict: str
    note: str


def count_verdicts(claims: pd.DataFrame, by: str = "input") -> dict[str, dict[str, int]]:
    """How many claims have each verdict, for each kind of evidence.

    Parameters
    ----------
    claims : DataFrame
        One or more results' `claims`.
    by : str
        The column to count by.

    Returns
    -------
    dict
        The strongest evidence first, and under each the best verdict first.
    """
    counts = Counter(zip(claims[by], claims["verdict"], strict=True))
    groups = dict.fromkeys([*(EVIDENCE if by == "input" else ()), *claims[by]])
    found = {key: {v: counts[key, v] for v in RULE if counts[key, v]} for key in groups}
    return {key: verdicts for key, verdicts in found.items() if verdicts}


def claims_by_table(result: Result) -> dict[str, list[Claim]]:
    """The cells of each published table, and under "" the single claims."""
    # A folder of release 0.1.0 has the sources only in its config.
    sources = {
        each.get("claim"): each.get("source", "") for each in result.config.get("claims", ())
    }
    groups = defaultdict(list)
    for row in result.claims.fillna(dict.fromkeys(["published", "note"], "")).to_dict("records"):
        table = row.get("published_table") or ""
        source = "" if table else row.get("source", sources.get(row["claim"])) or ""
        computed = as_published(row["computed"], row["std_error"], row["published"])
        judged = row["input"], row["verdict"], row["note"]
        groups[table].append(Claim(row["claim"], source, row["published"], computed, *judged))
    return dict(groups)


def as_published(value: Any, error: Any, published: str) -> str:
    """Our value to the digits of its error, or with none, to one more than was published.

    Parameters
    ----------
    value, error : float
        Ours, and the standard error that judged it. Either may be NaN.
    published : str
        The source's value as printed.
    """
    if not math.isfinite(value):
        return ""
    if 0 < error < math.inf:
        return f"{format_number(value, error)} ± {format_number(error, error)}"
    if (decimals := published.partition(".")[2]).isdigit():
        return format_number(value, 10.0 ** -len(decimals))
    return format_number(value) if value % 1 else f"{value:.0f}"
