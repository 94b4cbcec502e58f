"""Scores and clusters as named columns, and in words."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.conformity.scoring.clusters import Clusters
from simlab.conformity.scoring.missing import information
from simlab.conformity.scoring.pairs import Pairs, shared_traits
from simlab.conformity.scoring.sample import outlying_rows
from simlab.conformity.scoring.scores import Scored, Scores
from simlab.conformity.scoring.traits import Derived, Traits
from simlab.errors import listed

Columns: TypeAlias = dict[str, Any]

LINKAGES = {"ward": "Ward's method", "average": "average linkage", "complete": "complete linkage"}
MAX_RANKED = 1000
MAX_DRIVER_ROWS = 200_000


def score_tables(
    scored: Scored, ids: Sequence[str], names: Sequence[str], *, standard: int | None = None
) -> dict[str, Columns]:
    """`scores` or `pairs` in the input's order, the `ranking` of the nearest, and their `drivers`.

    `ids` names the items and `names` the columns that were scored. Rank 1 is the nearest. The item
    that is the `standard`, and one without values, have rank 0. Where values are missing, `traits`
    counts those that each comparison rests on.
    """
    items = np.array(ids, dtype=object)
    used = np.array([*(names[column] for column in scored.traits.kept), ""], dtype=object)
    stem, keys = "scores", {"id": items}
    if isinstance(scored, Pairs):
        stem, keys = "pairs", {"a": items[scored.ends[0]], "b": items[scored.ends[1]]}
    order, ranks = _ranks(scored.dissimilarity, standard)
    main, share = scored.main_traits()
    fields = ("distance", "conformity", "low", "high", "unclipped")
    entries = keys | {name: getattr(scored, name) for name in fields}
    entries |= {
        "rank": ranks,
        "main_trait": used[np.where(share > 0, main, -1)],
        "main_share": share,
    }
    if (seen := ~np.isnan(scored.prepared.items)).all():
        counted = {}
    elif isinstance(scored, Scores):
        counted = {"traits": (seen & ~np.isnan(scored.standard)).sum(axis=1)}
    else:
        counted = {"traits": shared_traits(scored.prepared.items)}
    entries |= counted

    nearest, p = order[:MAX_RANKED], len(used) - 1
    estimates = () if scored.withheld else ("conformity", "low", "high")
    shown = ("rank", *keys, *estimates, "distance", "main_trait", "main_share", *counted)
    split = np.arange(len(ranks)) if len(ranks) * p <= MAX_DRIVER_ROWS else nearest
    parts, distance = scored.contributions(split), scored.distance[split, None]
    drivers = {key: values[split].repeat(p) for key, values in keys.items()} | {
        "trait": np.tile(used[:-1], len(split)),
        "difference": scored.differences(split).ravel(),
        "contribution": parts.ravel(),
        "share": (parts / np.where(distance > 0, distance, np.nan)).ravel(),
    }
    ranking = {name: entries[name][nearest] for name in shown}
    return {"ranking": ranking, stem: entries, "drivers": drivers}


def score_summary(scored: Scored) -> dict[str, Any]:
    """The headline numbers of what was `scored`."""
    traits = scored.traits
    summary: dict[str, Any] = {
        "items": len(scored.prepared.items),
        "traits": len(traits.kept),
        "derived_traits": len(traits.derived),
        "singular": len(traits.kept) < traits.count,
        "withheld": bool(scored.withheld),
    }
    if np.isfinite(scored.conformity).any():
        summary["median_conformity"] = float(np.nanmedian(scored.conformity))
        summary["mostly_unrelated"] = bool(np.mean(scored.high == 0) > 0.5)
    if np.isfinite(scored.ceiling):
        summary["replicate_ceiling"] = scored.ceiling
        summary["may_be_identical"] = int(np.sum((scored.high == 1) & (scored.distance > 0)))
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


def _ranks(dissimilarity: Floats, unranked: int | None) -> tuple[Integers, Integers]:
    """The ranked entries, nearest first, and each entry's rank. Ties share the better one."""
    if unranked is not None:
        dissimilarity = np.where(np.arange(len(dissimilarity)) == unranked, np.nan, dissimilarity)
    order = np.argsort(dissimilarity, kind="stable")[: np.isfinite(dissimilarity).sum()]
    ranks = np.zeros(len(dissimilarity), dtype=np.intp)
    ranks[order] = 1 + np.searchsorted(dissimilarity[order], dissimilarity[order])
    return order, ranks


def trait_uses(traits: Traits, names: Sequence[str]) -> dict[str, str]:
    """What became of each of the `names`, given the `traits` that screening kept."""
    uses = dict.fromkeys(names, "trait") | {names[j]: "constant" for j in traits.constant}
    return uses | {names[d.column]: f"derived from {_rule(d, names)}" for d in traits.derived}


def findings(
    ranking: Mapping[str, Any], uses: Mapping[str, str], summary: Mapping[str, Any], level: float
) -> Iterator[str]:
    """From the `ranking` of `score_tables`, each column's use and the summary."""
    used = [name for name, use in uses.items() if use == "trait"]
    yield f"Traits used ({len(used)}): {listed(used, 60)}."
    if unused := [name for name, use in uses.items() if use != "trait"]:
        yield f"Other columns: {listed(unused, 30)}."
    if len(ranking["rank"]):
        best = {name: values[0] for name, values in ranking.items()}
        who = (
            f"to the standard: {best['id']}"
            if "id" in best
            else f"pair: {best['a']} and {best['b']}"
        )
        value = f"distance {best['distance']:.3g}"
        if "conformity" in best:
            interval = f"{100 * level:g}% interval {best['low']:.2f} to {best['high']:.2f}"
            value = f"conformity {best['conformity']:.2f} ({interval})"
        yield f"Nearest {who}, with {value}."
    if "clusters" in summary:
        weak = ", which shows little structure" if summary["silhouette"] < 0.25 else ""
        yield f"Clusters: {summary['clusters']} (silhouette {summary['silhouette']:.2f}{weak})."
    if "replicate_ceiling" in summary:
        yield (
            "Replicate error alone puts identical groups at about "
            f"{summary['replicate_ceiling']:.2f}, and the intervals allow for that. Those that "
            f"reach 1, so that the groups may be identical: {summary['may_be_identical']}."
        )


def cautions(
    scored: Scored,
    ids: Sequence[str],
    names: Sequence[str],
    reference: Floats,
    place: Callable[[int], str],
) -> Iterator[str]:
    """`place` says where a row of the `reference` stands in the user's file."""

    def places(rows: Iterable[int]) -> str:
        return listed(map(place, rows))

    traits, items = scored.traits, scored.prepared.items
    if scored.withheld:
        yield (
            "Conformity is withheld, and the ranks and clusters come from the distances. "
            + scored.withheld
        )
    if traits.constant:
        yield f"Left out as constant or empty: {listed(names[j] for j in traits.constant)}."
    for derived in traits.derived:
        broken = f" The rule fails in {places(derived.exceptions)}: check for errors."
        yield (
            f"'{names[derived.column]}' was left out as derived: it follows from "
            f"{_rule(derived, names)}.{broken if derived.exceptions else ''}"
        )
    kept = reference if len(traits.kept) == len(names) else reference[:, traits.kept]
    if len(outlying := outlying_rows(kept)):
        yield (
            f"Very far from all other rows: {places(outlying.tolist())}. If that is an error, "
            "correct it, because it distorts the covariance behind every distance."
        )
    if isinstance(scored, Scores) and np.isnan(scored.standard).any():
        lacking = (names[j] for j in traits.kept[np.isnan(scored.standard)])
        yield f"The standard has no value for {listed(lacking)}, which the scores therefore ignore."
    if empty := [ids[row] for row in np.flatnonzero(np.isnan(items).all(axis=1)).tolist()]:
        yield f"Not scored, for want of any value: {listed(empty)}."
    if peers := scored.prepared.peers:
        p = len(traits.kept)
        if peers.dof * information(peers.gaps) - p < (peers.dof - p) / 2:
            yield (
                "The gaps take over half of the information that the rows have to spare, so the "
                "conformities may be too high and their intervals too narrow. Leave out the "
                "traits with the most gaps."
            )
    elif not scored.withheld:
        yield (
            "The paper's way takes the standard for a random member of the population, and the "
            "covariance for that of a separate sample. Otherwise it is biased and its intervals "
            "cover too seldom. The default scoring needs neither."
        )


def method_text(scored: Scored, *, covariance: str, source: str, surface: bool) -> str:
    """A paragraph for a paper. `source` names the sample behind the `covariance`."""
    prepared = scored.prepared
    text = (
        f"{'Group means' if scored.labels else 'Rows'} were compared on {len(scored.traits.kept)} "
        "traits by the squared Mahalanobis distance d, under the "
        f"{'pooled within-group' if covariance == 'within' else 'total'} covariance of the "
        f"{len(prepared.metric.rows):,} rows of {source}. "
    )
    if surface:
        how = "was read from a surface fitted to simulated distances"
    elif not prepared.peers:
        how = "and its interval came from Hotelling's law for d"
    elif isinstance(scored, Scores):
        how = (
            "was 1 - mean√d / mean√q, where q are the reference items' own distances to the "
            "standard, each left out of the covariance in turn. Its interval is a t prediction "
            "interval on the logarithms"
        )
    else:
        how = (
            "and its interval came from Hotelling's law, with each pair left out of the covariance"
        )
    if not scored.withheld:
        text += f"Conformity (Zhang, Gu & Li 2016, doi:10.3724/SP.J.1006.2016.00141) {how}. "
    if prepared.error_shares is not None:
        text += "Intervals were widened for the replicate error in each group's mean. "
    if prepared.metric.gaps.any() or np.isnan(prepared.items).any():
        text += (
            "With values missing, the covariance was estimated by EM and each distance used the "
            "traits observed; this is a substitute for the paper's own formula. "
        )
    return text + "Distances were split among the traits after Garthwaite & Koch (2016)."


def _rule(derived: Derived, names: Sequence[str]) -> str:
    terms = []
    for column, weight in sorted(derived.weights.items(), key=lambda item: item[1] < 0):
        size = f"{abs(weight):.3g}"
        terms.append(
            f"{'-' if weight < 0 else '+'} {'' if size == '1' else size + '·'}{names[column]}"
        )
    return " ".join(terms).removeprefix("+ ")
