"""Scores in words: the findings, the cautions and a paragraph for a paper."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from simlab.conformity.report.scores import thinly_measured
from simlab.conformity.scoring.sample import outlying_rows
from simlab.conformity.scoring.scores import Scored, Scores
from simlab.conformity.scoring.traits import Derived, Traits
from simlab.errors import listed

LINKAGES = {"ward": "Ward's method", "average": "average linkage", "complete": "complete linkage"}
# From this share of error in the groups' means, a true 0.9 reads 0.06 too low, by simulation.
_BIASING_ERROR = 0.13


def trait_uses(traits: Traits, names: Sequence[str]) -> dict[str, str]:
    """What became of each of the `names`, given the `traits` that screening kept."""
    uses = dict.fromkeys(names, "trait") | {names[j]: "constant" for j in traits.constant}
    return uses | {names[d.column]: f"derived from {_rule(d, names)}" for d in traits.derived}


def findings(
    tables: Mapping[str, Mapping[str, Any]], summary: Mapping[str, Any], level: float
) -> Iterator[str]:
    """From the `tables` of `score_tables`, the `summary` and the intervals' `level`."""
    if len((ranking := tables["ranking"])["rank"]):
        best = {name: values[0] for name, values in ranking.items()}
        value = f"distance {best['distance']:.3g}"
        if "conformity" in best:
            interval = f"{100 * level:g}% interval {best['low']:.2f} to {best['high']:.2f}"
            point = "withheld" if summary["withheld"] else f"{best['conformity']:.2f}"
            value = f"conformity {point} ({interval})"
        who = (
            f"to the standard: {best['id']}"
            if "id" in best
            else f"pair: {best['a']} and {best['b']}"
        )
        yield f"Nearest {who}, with {value}."
    if rows := tables.get("disagreements"):
        names = listed(rows["id"], 10)
        yield f"The plain distance, which ignores correlation, disagrees on {names}."
        nearer = rows["rank"] < rows["plain_rank"]
        for row in (*np.flatnonzero(nearer)[:2], *np.flatnonzero(~nearer)[:2]):
            yield (
                f"{rows['id'][row]} has rank {rows['rank'][row]}, but plain rank "
                f"{rows['plain_rank'][row]}. {rows['reason'][row]}"
            )
    if "clusters" in summary:
        weak = ", which shows little structure" if summary["silhouette"] < 0.25 else ""
        yield f"Clusters: {summary['clusters']} (silhouette {summary['silhouette']:.2f}{weak})."
    if "may_be_identical" in summary:
        what, which = "Pairs that may be identical", f"{summary['may_be_identical']:,}"
        if "id" in ranking:
            what = "Groups that may be identical to the standard"
            if len(alike := ranking["id"][ranking["high"] == 1]):
                which += f" ({listed(alike, 10)})"
        yield f"{what}, given the error of their replicates: {which}."


def cautions(
    scored: Scored, ids: Sequence[str], names: Sequence[str], place: Callable[[int], str]
) -> Iterator[str]:
    """`place` says where a row of the reference stands in the user's file."""

    def places(rows: Iterable[int]) -> str:
        return listed(map(place, rows))

    traits, items = scored.traits, scored.prepared.items
    if scored.withheld:
        yield (
            "Conformity is withheld, and the ranks and clusters come from the distances. "
            + scored.withheld
        )
    if scored.prepared.sample.is_plain:
        yield "The replicates cannot show the traits' correlations, so the distance ignores them."
    if traits.constant:
        yield f"Left out as constant or empty: {listed(names[j] for j in traits.constant)}."
    for derived in traits.derived:
        broken = f" The rule fails in {places(derived.exceptions)}: check for errors."
        yield (
            f"'{names[derived.column]}' was left out as derived: it follows from "
            f"{_rule(derived, names)}.{broken if derived.exceptions else ''}"
        )
    if len(outlying := outlying_rows(scored.prepared.rows)):
        yield (
            f"Very far from all other rows: {places(outlying.tolist())}. If that is an error, "
            "correct it, because it distorts the covariance behind every distance."
        )
    if isinstance(scored, Scores) and np.isnan(scored.standard).any():
        lacking = (names[j] for j in traits.kept[np.isnan(scored.standard)])
        yield f"The standard has no value for {listed(lacking)}, which the scores therefore ignore."
    if empty := [ids[row] for row in np.flatnonzero(np.isnan(items).all(axis=1)).tolist()]:
        yield f"Not scored, for want of any value: {listed(empty)}."
    if len(thin := np.flatnonzero(thinly_measured(scored) & np.isfinite(scored.distance))):
        which = (
            listed(ids[i] for i in thin.tolist())
            if isinstance(scored, Scores)
            else f"{len(thin):,} pairs"
        )
        yield f"Scored but not ranked, for resting on under half the traits: {which}."
    share = error.share if (error := scored.prepared.error) and not scored.withheld else 0
    if share > _BIASING_ERROR and np.any((scored.high == 1) & (scored.distance > 1e-20)):
        yield (
            f"Replicate error is {share:.0%} of the variance of the groups' means. Where an "
            "interval reaches 1, the trial cannot say how high the conformity is: report the "
            "interval."
        )


PAPERS_WAY = (
    "The paper's way takes the standard for a random member of the population, and the covariance "
    "for that of a separate sample. Otherwise it is biased and its intervals cover too seldom. The "
    "default scoring needs neither."
)


def method_text(
    scored: Scored, *, covariance: str | None, source: str, surface: bool, blocks: Sequence[str]
) -> str:
    """A paragraph for a paper. `source` names the file behind the covariance."""
    prepared, text = scored.prepared, ""
    if blocks and prepared.groups:
        text = (
            f"The effects of {listed(blocks)} were removed from each trait by least squares, "
            f"leaving {prepared.groups.error_dof.min():,} degrees of freedom for error. "
        )
    count = len(prepared.sample.rows)
    kind = "rows" if count == np.sum(~np.isnan(prepared.rows).all(axis=1)) else "group means"
    within = prepared.sample.dof < count - 1
    basis = "pooled within-group covariance" if within else "covariance"
    text += (
        f"{'Group means' if scored.labels else 'Rows'} were compared on {len(scored.traits.kept)} "
        "traits by the squared Mahalanobis distance d, under the "
        f"{'variances alone' if prepared.sample.is_plain else basis} of the {count:,} {kind} "
        f"of {source}. "
    )
    if surface:
        how = "was read from a surface fitted to simulated distances"
    elif covariance:
        how = "and its interval came from Hotelling's law for d"
    elif isinstance(scored, Scores):
        how = (
            "was 1 - mean√d / mean√q, where q are the reference items' own distances to the "
            "standard, each left out of the covariance in turn. Its interval is a t prediction "
            "interval on the logarithms"
        )
    else:
        how = (
            "was 1 - √d / mean√q, where q are the distances of the reference's own pairs, each "
            "left out of the covariance in turn. Its interval came from the quantiles of q"
        )
    if not prepared.withheld:
        text += f"Conformity (Zhang, Gu & Li 2016, doi:10.3724/SP.J.1006.2016.00141) {how}. "
        if prepared.error:
            text += "Both were corrected for the replicate error in each group's mean" + (
                ". Since the trial could not determine it, only the intervals are given. "
                if scored.withheld
                else ", and the conformities were smoothed to fall with d. "
            )
    if prepared.sample.gaps.any() or np.isnan(prepared.items).any():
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
