"""A map in sentences, with every formula named, and in tables of named columns."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, as_floats
from simlab.errors import InputError, listed
from simlab.mds.geometry import by_dimension
from simlab.mds.spss import Alscal
from simlab.mds.stability import Jackknife
from simlab.mds.stress.embedding import Embedding
from simlab.mds.torgerson import Classical

__all__ = [
    "MOST_PAIRS",
    "axes",
    "cautions",
    "findings",
    "fit_tables",
    "lie_close",
    "methods",
    "numbered",
    "refit_table",
    "stability",
    "stands_apart",
    "variable_table",
]

type Columns = dict[str, Any]

MOST_PAIRS = 20_000
POOR_STRESS = 0.2
# A variable describes an axis from this correlation on.
TELLING = 0.5
METHODS = {
    "classical": ("Classical MDS", "Torgerson 1952"),
    "stress": ("Stress MDS", "Kruskal 1964"),
    "replicated": ("Replicated MDS", "McGee 1968"),
    "indscal": ("INDSCAL", "Carroll and Chang 1970"),
    "alscal": ("ALSCAL", "Takane, Young and de Leeuw 1977"),
}


def findings(fit: Embedding, classical: Classical | None = None) -> Iterator[str]:
    """`fit` is a stress map, or the assessment of `classical`."""
    yield (
        f"{_title(fit, classical)}: Kruskal's stress-1 {fit.stress1:.5f}, Young's S-stress "
        f"{fit.sstress:.5f}, RSQ {fit.rsq:.5f}."
    )
    if fit.collapsed:
        yield "The map has collapsed: do not interpret it."
    if classical:
        yield from _spectrum(classical)
    elif fit.starts == 1:
        yield "There was one start, so another might reach a lower stress."
    elif fit.agreed:
        yield f"{fit.agreed} of {fit.starts} starts agreed on this stress, to 0.0001."
    elif fit.starts:
        yield (
            f"0 of {fit.starts} starts agreed on this stress: the best ended at "
            f"{fit.start_stresses.min():.5f}, and moving objects about did the rest. More starts "
            "might find a lower one."
        )


def cautions(fit: Embedding) -> Iterator[str]:
    """Whether the one matrix of `fit` is drawn too roughly to read in detail."""
    if fit.model == "stress" and fit.stress1 > POOR_STRESS:
        remedy = "more dimensions" + ("" if fit.level == "ordinal" else " or the ordinal level")
        yield (
            f"Stress-1 above {POOR_STRESS} is a poor fit: read the map's broad pattern, but not "
            f"who is next to whom. Try {remedy}."
        )


def variable_table(
    values: Floats, names: Sequence[str], points: Floats, *, abundances: bool
) -> Columns:
    """How each column of `values` lies on the map of `points`, the best explained first.

    `r2` is from its regression on the axes. With `abundances`, it also has a place on the map:
    the mean of the `points`, weighted by its amounts.
    """
    centred = np.nan_to_num(values - np.ma.masked_invalid(values).mean(axis=0).filled(0))
    axes = points - points.mean(axis=0)
    unit, unit_axes = (
        part / np.maximum(np.linalg.norm(part, axis=0), 1e-300) for part in (centred, axes)
    )
    r2 = np.sum((unit_axes @ np.linalg.lstsq(unit_axes, unit)[0]) ** 2, axis=0)
    table = {"variable": np.array(names), "r2": r2, **by_dimension(unit.T @ unit_axes, "r_dim")}
    if abundances:
        with np.errstate(invalid="ignore"):
            table |= by_dimension(values.T @ points / values.sum(axis=0)[:, None])
    order = np.argsort(-r2, kind="stable")
    return {name: column[order] for name, column in table.items()}


def axes(variables: Columns) -> Iterator[str]:
    """What the first axes stand for, from the table of `variables`."""
    for number in (1, 2, 3):
        r = variables.get(f"r_dim{number}", np.empty(0))
        order = np.argsort(-np.abs(r), kind="stable")
        ways = [
            f"{way} with {listed(variables['variable'][rows[:3]])}"
            for way, sign in (("rises", 1), ("falls", -1))
            if len(rows := order[sign * r[order] >= TELLING])
        ]
        if ways:
            yield f"Dimension {number} {', and '.join(ways)}."


def stability(refits: Jackknife, labels: Sequence[str]) -> str:
    """The jackknife in one sentence."""
    return (
        f"Jackknife stability is {refits.stability:.4f} (1 is perfect) over {len(refits.maps)} "
        f"refits; {labels[int(refits.shifts.argmax())]} moves most."
        + f" Too few pairs remained for {refits.skipped} more."
        * bool(refits.skipped)
    )


def methods(fit: Embedding, classical: Classical | None = None) -> str:
    """A paragraph for the methods section of a paper."""
    source = METHODS["classical" if classical else fit.model][1]
    sentences = [f"{_title(fit, classical)} was fitted ({source})."]
    if classical and classical.constant:
        sentences.append(_correction(classical))
    if fit.starts > 1:
        sentences.append(
            f"Stress-1 was minimised by L-BFGS from the classical map and {fit.starts - 1} random "
            "starts, and the best maps were perturbed and refitted until that stopped helping."
        )
    elif fit.starts:
        sentences.append("Stress-1 was minimised by L-BFGS from the classical map.")
    sentences.append(
        "Stress-1 is √(Σ(d − d̂)² / Σd²) over the map's distances d and the disparities d̂, "
        "S-stress is its counterpart on their squares, and RSQ is their squared correlation."
    )
    if fit.weights.ndim == 2:
        sentences.append(
            "Each subject had their own transformation. Stress is the root mean square, and RSQ "
            "the mean, over the subjects."
        )
    return " ".join(sentences)


def _title(fit: Embedding, classical: Classical | None) -> str:
    name = METHODS["classical" if classical else fit.model][0]
    level = "" if classical else f" at {fit.level} level"
    ties = f" with {fit.ties} ties" if fit.level == "ordinal" else ""
    dims = fit.coordinates.shape[1]
    return f"{name}{level}{ties} in {dims} dimension{'s' * (dims > 1)}"


def _spectrum(classical: Classical) -> Iterator[str]:
    if classical.constant:
        yield _correction(classical)
    if classical.explained is not None and classical.euclidean:
        yield f"The map holds {classical.explained:.1%} of the eigenvalues, and none is negative."
    elif classical.explained is not None:
        yield (
            f"The map holds {classical.explained:.1%} of the absolute eigenvalues, and "
            f"{classical.explained_positive:.1%} of the positive ones."
        )


def _correction(classical: Classical) -> str:
    name = classical.correction.title()
    return f"The {name} constant, {classical.constant:.6g}, made the dissimilarities Euclidean."


def numbered(counter: str, name: str, values: Floats) -> Columns:
    """`values` as the column `name`, beside a `counter` from 1."""
    return {counter: np.arange(1, len(values) + 1), name: values}


def fit_tables(
    fit: Embedding, labels: Sequence[str], subjects: Sequence[str] = ()
) -> dict[str, Columns]:
    """`coordinates`, `points` and `pairs`; and `subjects`, `starts` or `iterations` if any."""
    tables = {
        "coordinates": {"id": labels, **by_dimension(fit.coordinates)},
        "points": {"id": labels, "stress_percent": fit.point_stress},
        "pairs": _pairs(fit, labels, subjects),
    }
    if fit.weights.ndim == 2:
        weights = by_dimension(fit.subject_weights, "weight") if fit.model == "indscal" else {}
        fits = {"stress1": fit.subject_stress1, "rsq": fit.subject_rsq}
        tables["subjects"] = {"subject": subjects, **weights, **fits}
    if fit.starts:
        tables["starts"] = numbered("start", "stress1", fit.start_stresses)
    if isinstance(fit, Alscal):
        tables["iterations"] = numbered("iteration", "sstress", fit.history)
    return tables


def refit_table(refits: Jackknife, labels: Sequence[str]) -> Columns:
    """Each object's place in each refit. `object` is its row of the map, from 1."""
    refit, row = np.nonzero(~refits.left_out)
    names = {"refit": refit + 1, "object": row + 1, "id": np.array(labels)[row]}
    return names | by_dimension(refits.maps[refit, row])


def _pairs(fit: Embedding, labels: Sequence[str], subjects: Sequence[str]) -> Columns:
    """The fitted pairs, or a fixed random sample of them that a figure can still show."""
    cells = np.flatnonzero(fit.weights)
    if len(cells) > MOST_PAIRS:
        cells = np.sort(np.random.default_rng(0).choice(cells, MOST_PAIRS, replace=False))
    subject, pair = np.divmod(cells, fit.weights.shape[-1])
    first, second = np.triu_indices(len(labels), 1)
    names, weights = np.array(labels), fit.weights.flat[cells]
    return {
        **({"subject": np.array(subjects)[subject]} if fit.weights.ndim == 2 else {}),
        "a": names[first[pair]],
        "b": names[second[pair]],
        "dissimilarity": fit.dissimilarities.flat[cells],
        "distance": fit.distances.flat[cells],
        "disparity": fit.disparities.flat[cells],
        **({"weight": weights} if np.ptp(weights) else {}),
    }


def lie_close(coordinates: Floats, members: Sequence[int]) -> bool:
    """Whether every two of these rows are nearer to each other than the map's median pair."""
    from scipy.spatial.distance import pdist

    return bool((pdist(coordinates[list(members)]) < np.median(pdist(coordinates))).all())


def stands_apart(coordinates: ArrayLike, members: Sequence[int]) -> bool:
    """Whether each of these rows is nearer to all the others of them than to any outsider.

    A single object stands apart if no other is so far from its nearest neighbour.
    """
    from scipy.spatial.distance import cdist

    points = as_floats(coordinates, "coordinates", ndim=2)
    inside = np.isin(np.arange(len(points)), members)
    if inside.sum() != len(members) or not 0 < len(members) < len(points):
        raise InputError(
            f"A group must be some, but not all, of the {len(points)} objects, once each."
        )
    if len(members) == 1:
        nearest = np.partition(cdist(points, points), 1, axis=1)[:, 1]
        return bool(nearest[members[0]] == nearest.max())
    gaps = cdist(points[inside], points)
    return bool((gaps[:, inside].max(axis=1) < gaps[:, ~inside].min(axis=1)).all())
