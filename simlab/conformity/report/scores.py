"""Scores and clusters as named columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simlab.arrays import Booleans, Floats, Integers
from simlab.conformity.scoring.clusters import Clusters
from simlab.conformity.scoring.pairs import Pairs
from simlab.conformity.scoring.scores import Scored, Scores

type Columns = dict[str, Any]

MAX_RANKED = 1000
MAX_DRIVER_ROWS = 200_000
_MOST_EXPLAINED = 10


def score_tables(
    scored: Scored, ids: Sequence[str], *, standard: int | None = None
) -> dict[str, Columns]:
    """`scores` or `pairs` in the input's order, the `ranking` of the nearest, and their `drivers`.

    `ids` names the items. Rank 1 is the nearest. The item that is the `standard` has rank 0, and so
    has an entry that rests on under half the traits. Where values are missing, `traits` counts
    those that were compared.
    """
    items = np.array(ids, dtype=object)
    used = np.array([*scored.prepared.names, ""], dtype=object)
    stem, keys = "scores", {"id": items}
    if isinstance(scored, Pairs):
        stem, keys = "pairs", {"a": items[scored.ends[0]], "b": items[scored.ends[1]]}
    unranked = _unranked(scored, standard)
    order, ranks = _ranks(scored.dissimilarity, unranked)
    main, share = scored.main_traits()
    fields = ("distance", "conformity", "low", "high", "unclipped")
    entries = keys | {name: getattr(scored, name) for name in fields}
    entries |= {
        "rank": ranks,
        "main_trait": used[np.where(share > 0, main, -1)],
        "main_share": share,
    }
    counted = {"traits": scored.trait_counts} if np.isnan(scored.prepared.items).any() else {}
    plain: Columns = {}
    if isinstance(scored, Scores):
        plain["plain_distance"] = scored.plain_distance
        plain["plain_rank"] = _ranks(scored.plain_distance, unranked)[1]
    entries |= counted | plain

    nearest, p = order[:MAX_RANKED], len(used) - 1
    estimates = () if scored.prepared.withheld else ("conformity", "low", "high")
    shown = ("rank", *keys, *estimates, "distance", *plain, "main_trait", "main_share", *counted)
    split = np.arange(len(ranks))
    if len(ranks) * p > MAX_DRIVER_ROWS:
        split = nearest[: MAX_DRIVER_ROWS // p]
    parts, distance = scored.contributions(split), scored.distance[split, None]
    differences = scored.differences(split)
    drivers = {key: values[split].repeat(p) for key, values in keys.items()} | {
        "trait": np.tile(used[:-1], len(split)),
        "difference": differences.ravel(),
        "contribution": parts.ravel(),
        "share": (parts / np.where(distance > 0, distance, np.nan)).ravel(),
        "difference_in_sd": (differences / scored.prepared.sample.sd).ravel(),
    }
    ranking = {name: entries[name][nearest] for name in shown}
    tables = {"ranking": ranking, stem: entries, "drivers": drivers}
    if plain and len(surprising := _surprising(ranks, plain["plain_rank"])):
        nearer = ranks < plain["plain_rank"]
        tables["disagreements"] = {
            name: entries[name][surprising] for name in (*keys, "rank", "plain_rank")
        } | {"reason": [_reason(scored, entry, nearer[entry]) for entry in surprising]}
    return tables


def thinly_measured(scored: Scored) -> Booleans:
    """The entries on under half the traits, which by luck would outrank those measured in full."""
    if not np.isnan(scored.prepared.items).any():  # Counting the traits of all pairs is slow.
        return np.zeros(len(scored.distance), dtype=bool)
    counts = scored.trait_counts
    return np.asarray(2 * counts < counts.max())


def _unranked(scored: Scored, standard: int | None) -> Booleans:
    return np.asarray(thinly_measured(scored) | (np.arange(len(scored.distance)) == standard))


def _surprising(ranks: Integers, plain: Integers) -> Integers:
    """The entries in the top fifth by one distance and far from it by the other, worst first."""
    best, worst, count = np.minimum(ranks, plain), np.maximum(ranks, plain), np.sum(ranks > 0)
    apart = (worst >= 3 * best) & (worst - best >= max(5, min(count / 5, 50)))
    found = np.flatnonzero(apart & (best > 0) & (best <= max(3, min(count / 5, 30))))
    return found[np.argsort((best - worst)[found], kind="stable")[:_MOST_EXPLAINED]]


def _reason(scored: Scored, entry: int, nearer: bool) -> str:
    """Which correlation makes the entry nearer, or farther, than its differences suggest."""
    sample = scored.prepared.sample
    z = scored.differences(np.array([entry]))[0] / sample.sd
    seen = np.flatnonzero(~np.isnan(z))
    if len(seen) < 2:
        return "It was compared on one trait alone."
    z, names, sd = z[seen], [scored.prepared.names[j] for j in seen], sample.sd[seen]
    r = sample.scatter[np.ix_(seen, seen)] / sample.dof / np.outer(sd, sd)
    # What allowing for each one correlation adds to the plain distance of its two traits.
    squares = z[:, None] ** 2 + z**2
    added = (squares - 2 * r * np.outer(z, z)) / (1 - r**2).clip(1e-12) - squares
    np.fill_diagonal(added, np.nan)
    j, k = divmod(int(np.nanargmin(added) if nearer else np.nanargmax(added)), len(z))
    if nearer and -added[j, k] < 0.15 * (z @ z):
        return "Its differences keep to the traits' correlations, which those of others break."
    first, second = (f"{round(z[t], 1) + 0.0:+.1f} SD in {names[t]}" for t in (j, k))
    how, worth = ("in line with", "less") if nearer else ("against", "more")
    return (
        f"It differs by {first} and {second}, {how} their correlation of {r[j, k]:.2f}, which "
        f"counts for {worth}."
    )


def score_summary(scored: Scored, *, standard: int | None = None) -> dict[str, Any]:
    """The headline numbers of what was `scored`. `standard` is as in `score_tables`."""
    traits = scored.traits
    summary: dict[str, Any] = {
        "items": len(scored.prepared.items),
        "traits": len(traits.kept),
        "derived_traits": len(traits.derived),
        "singular": len(traits.kept) < traits.count,
        "withheld": bool(scored.withheld),
        "by_distance": scored.by_distance,
    }
    if np.isfinite(scored.conformity).any():
        summary["median_conformity"] = float(np.nanmedian(scored.conformity))
        summary["mostly_unrelated"] = bool(np.mean(scored.high == 0) > 0.5)
    if np.isfinite(scored.ceiling) and not scored.prepared.withheld:
        summary["replicate_ceiling"] = scored.ceiling
        alike = (scored.high == 1) & ~_unranked(scored, standard)
        summary["may_be_identical"] = int(alike.sum())
    if groups := scored.prepared.groups:
        summary["error_dof"] = int(groups.error_dof.min())
    return summary


def cluster_tables(pairs: Pairs, found: Clusters, ids: Sequence[str]) -> dict[str, Columns]:
    """`clusters` along the dendrogram, with each item's nearest neighbour, and the `tree`."""
    items = np.array([*ids, ""], dtype=object)
    apart = pairs.square(np.nan_to_num(pairs.dissimilarity, nan=np.inf), np.inf)
    nearest = np.where(np.isfinite(apart.min(axis=1)), apart.argmin(axis=1), -1)
    clusters = {"id": items, "cluster": found.membership, "nearest": items[nearest]}
    return {
        "clusters": {name: values[found.order] for name, values in clusters.items()},
        "tree": found.branches(),
    }


def matrix_tables(pairs: Pairs, ids: Sequence[str]) -> dict[str, Columns]:
    """The pairs as square tables, like the paper's Tables 3 and 4."""
    corner = "id"
    while corner in ids:
        corner += "_"
    diagonals = {"distance": 0} | ({} if pairs.withheld else {"conformity": 1})
    return {
        f"{name}_matrix": {corner: list(ids)}
        | dict(zip(ids, pairs.square(getattr(pairs, name), diagonal), strict=True))
        for name, diagonal in diagonals.items()
    }


def _ranks(dissimilarity: Floats, unranked: Booleans) -> tuple[Integers, Integers]:
    """The ranked entries, nearest first, and each entry's rank. Ties share the better one."""
    dissimilarity = np.where(unranked, np.nan, dissimilarity)
    order = np.argsort(dissimilarity, kind="stable")[: np.isfinite(dissimilarity).sum()]
    ranks = np.zeros(len(dissimilarity), dtype=np.intp)
    ranks[order] = 1 + np.searchsorted(dissimilarity[order], dissimilarity[order])
    return order, ranks
