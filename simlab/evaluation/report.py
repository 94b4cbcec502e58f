"""Rankings and gradings in sentences, and in tables of named columns."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from simlab.arrays import Integers
from simlab.errors import listed
from simlab.evaluation.grading import Grading
from simlab.evaluation.pursuit.assessment import MOST_FROM_TIES, Assessment
from simlab.evaluation.pursuit.search import Pursuit
from simlab.evaluation.ranks import rank, rank_correlation
from simlab.evaluation.rivals import Comparison
from simlab.evaluation.scaling import varying

__all__ = [
    "directions",
    "grading_cautions",
    "grading_findings",
    "grading_tables",
    "opposition",
    "ranking_cautions",
    "ranking_findings",
    "ranking_tables",
]

type Columns = dict[str, Any]


def directions(names: Sequence[str], is_cost: Sequence[bool]) -> str:
    """Which way each of the indicators `names` counts."""
    sides = {
        "More": np.compress(np.logical_not(is_cost), names),
        "Less": np.compress(is_cost, names),
    }
    return " ".join(f"{way} is better: {', '.join(own)}." for way, own in sides.items() if len(own))


def opposition(sides: Sequence[Sequence[str]]) -> str:
    """The two `sides` of indicators that oppose each other."""
    return f"Items that do well on {listed(sides[0], 30)} do badly on {listed(sides[1], 30)}."


def ranking_findings(assessed: Assessment, ids: Sequence[str], names: Sequence[str]) -> list[str]:
    """What was found, for the items `ids` and the indicators `names`."""
    fit, ranges, test = assessed.fit, assessed.ranges, assessed.test
    order = np.argsort(fit.ranks, kind="stable")
    leaders = [ids[i] for i in order if fit.ranks[i] == 1]
    close = [ids[i] for i in order[len(leaders) :] if ranges.low[i] == 1]
    others = f"Could also be first: {listed(close)}." if close else "No fit puts another first."
    weighted = [names[j] for j in fit.influence if fit.direction[j]]
    unweighted = [names[j] for j in fit.influence[len(weighted) :]]
    verdict = "beats noise" if test.structured else "is no better than noise"
    return [
        f"First of {len(ids)}: {listed(leaders)}. {others}",
        f"The items fall into {assessed.classes.max()} classes. A typical item's best and worst "
        f"ranks differ by {np.median(ranges.high - ranges.low):g}.",
        f"Indicators by influence: {listed(weighted, 15)}."
        + (f" No weight: {listed(unweighted)}." if unweighted else ""),
        f"The index Q is {fit.index:.5g}; {fit.starts_agreed} of {len(fit.start_indices)} starts "
        f"agreed. The structure {verdict} (p = {test.p_value:.2g} against shuffled columns).",
    ]


def ranking_cautions(
    assessed: Assessment, names: Sequence[str], sides: Sequence[Sequence[str]] = ()
) -> Iterator[str]:
    """What to beware of, for the indicators `names`, of which the `sides` oppose each other."""
    fit = assessed.fit
    if sides:
        yield (
            f"{opposition(sides)} Check their directions. If this is a true trade-off, projection "
            "pursuit tends to follow one side, whereas TOPSIS counts both, with weights that you "
            "can set."
        )
    if plain := assessed.set_aside:
        yield (
            f"The plain index peaks (Q = {plain.index:.5g}) on the ties of "
            f"{_leading(plain, names)}, where it makes little use of the other indicators. So the "
            f"ties of {listed(np.array(names)[fit.widths > 0])} were smoothed. Set ties to "
            "'exact' to keep the plain index."
        )
    if not assessed.test.structured:
        yield (
            "Shuffled columns can give as high an index as the real table, so the weights and "
            "classes may be chance. Prefer a method with weights that you can defend."
        )
    if fit.starts_agreed < 2:
        yield (
            "No two starts agreed on the best direction, so another seed may rank differently. "
            "Quote the rank ranges. More effort searches longer, and the radius 'range' has "
            "fewer peaks."
        )
    if fit.from_ties > MOST_FROM_TIES:
        yield (
            f"The ranking rests on the ties of {_leading(fit, names)}, which the index takes for "
            "tight groups. Set ties to 'smooth' to prevent that."
        )
    elif np.square(fit.direction).max() > 0.95:
        yield (
            f"The ranking rests almost wholly on {_leading(fit, names)}. The index favours an "
            "indicator whose values fall into clumps. Compare the other methods' ranks."
        )
    elif fit.coincident > len(fit.scores) / 3:
        yield (
            f"{fit.coincident} items score almost exactly as an unlike item does. The index "
            "rewards such ties, which come easily with many indicators for few items. They show "
            "no likeness, and the order within them means nothing."
        )
    if len(constant := np.array(names)[~varying(fit.scaled)]):
        yield f"Constant, and so given no weight: {listed(constant)}."


def _leading(fit: Pursuit, names: Sequence[str]) -> str:
    sizes = np.abs(fit.direction)
    return listed(f"'{names[j]}'" for j in fit.influence if sizes[j] > sizes.max() / 2)


def ranking_tables(
    assessed: Assessment,
    rivals: Comparison,
    ids: Sequence[str],
    names: Sequence[str],
    is_cost: Sequence[bool],
) -> dict[str, Columns]:
    """The items in order of rank, the indicators in order of influence, and the searches."""
    fit, ranges, test = assessed.fit, assessed.ranges, assessed.test
    scores = {"pursuit": fit.scores, "other_radius": assessed.other_radius.scores, **rivals.scores}
    by_item: dict[str, Columns] = {
        "ranking": assessed.columns(),
        "methods": {f"{method}_rank": rank(z) for method, z in scores.items()},
        "method_scores": scores,
        "rank_ranges": {
            "near_best_low": ranges.near_best[0],
            "near_best_high": ranges.near_best[1],
            "leave_one_out_low": ranges.leave_one_out[0],
            "leave_one_out_high": ranges.leave_one_out[1],
        },
    }
    weights = {
        "indicator": names,
        "kind": np.where(is_cost, "cost", "benefit"),
        "weight": fit.direction,
        "weight_low": ranges.weights[0],
        "weight_high": ranges.weights[1],
        "rival_weight": rivals.weights,
    }
    order = np.argsort(fit.ranks, kind="stable")
    correlations = dict(zip(scores, rank_correlation(list(scores.values())), strict=True))
    indices = np.append(test.index, test.shuffled)
    return {
        **{stem: _ordered({"id": ids, **own}, order) for stem, own in by_item.items()},
        "correlations": {"method": list(scores), **correlations},
        "weights": _ordered(weights, fit.influence),
        "starts": {
            "start": np.arange(len(fit.start_indices)) + 1,
            "index": fit.start_indices,
            "rank_correlation": fit.start_correlations,
        },
        "shuffles": {"shuffled": np.arange(len(indices)) > 0, "index": indices},
    }


def grading_tables(graded: Grading, ids: Sequence[str]) -> dict[str, Columns]:
    """The cases' grades, and the model and standard in enough detail to grade by hand."""
    standard = graded.standard
    model, draws, edges = graded.model, graded.regenerated, standard.edges
    names = np.array(standard.indicators)
    spread = np.column_stack([draws.direction, draws.c1, draws.c2])
    low, high = np.quantile(spread, [(1 - graded.level) / 2, (1 + graded.level) / 2], axis=0)
    ends = np.sort([edges[:-1], edges[1:]], axis=0)
    steps = model.project(edges)
    z = np.linspace(steps[0], steps[-1], 200)
    band = graded.interval(np.column_stack([np.interp(z, steps, edge) for edge in edges.T]))
    return {
        "grades": {"id": ids, **graded.columns()},
        "indicator_classes": {"id": ids}
        | dict(zip(names, np.array(["", *standard.grades])[graded.by_indicator.T], strict=True)),
        "model": {
            "parameter": [*(f"weight of {name}" for name in names), "c1", "c2"],
            "estimate": [*model.direction, float(model.c1), float(model.c2)],
            "draws_mean": spread.mean(axis=0),
            "draws_sd": spread.std(axis=0, ddof=1),
            "draws_mcse": spread.std(axis=0, ddof=1) / np.sqrt(len(spread)),
            "low": low,
            "high": high,
        },
        "standard": {"grade": standard.grades}
        | {
            f"{name}_{side}": values[:, j]
            for j, name in enumerate(names)
            for side, values in zip(("low", "high"), ends, strict=True)
        },
        "scaling": {"indicator": names, "mean": model.mean, "sd": model.sd},
        "classes": {
            "class": standard.grades,
            "projection_low": steps[:-1],
            "projection_high": steps[1:],
        },
        "curve": {"projection": z, "grade": model.curve(z), "low": band[0], "high": band[1]},
    }


def _ordered(columns: Columns, rows: Any) -> Columns:
    return {name: np.asarray(values)[rows] for name, values in columns.items()}


def _titles(graded: Grading) -> list[str]:
    return [f"class {name}" if name[0].isdigit() else name for name in graded.standard.grades]


def grading_findings(graded: Grading) -> list[str]:
    """The counts in each class by both rules, and which rule answers which question."""
    standard = graded.standard

    def counts(classes: Integers) -> str:
        sizes = np.bincount(classes, minlength=len(standard.grades) + 1)[1:]
        return ", ".join(f"{n} in {name}" for name, n in zip(_titles(graded), sizes, strict=True))

    worst = _titles(graded)[0 if graded.worst_first else -1]
    return [
        f"By the worst indicator (worst_class, taking {worst} as the worst): "
        f"{counts(graded.worst_classes)}. A pass-or-fail standard uses this class.",
        f"By the composite of all indicators (class): {counts(graded.classes)}. In a composite, "
        "good values make up for bad ones.",
    ]


def grading_cautions(graded: Grading, ids: Sequence[str]) -> Iterator[str]:
    """What to beware of, for the cases `ids`."""
    cases = np.array(ids)
    flattered = (graded.worst_classes - graded.classes) * (-1 if graded.worst_first else 1)
    if count := np.count_nonzero(flattered > 1):
        shown = graded.columns()
        named = (
            f"{ids[i]} ({shown['class'][i]}, but {shown['worst_indicator'][i]} is "
            f"{shown['worst_class'][i]})"
            for i in np.argsort(-flattered, kind="stable")[:count]
        )
        yield (
            f"In {count} of {len(ids)} cases the composite is two or more classes better than the "
            f"worst indicator: {listed(named, 4)}."
        )
    if len(failed := cases[graded.beyond_worst]):
        worst = _titles(graded)[0 if graded.worst_first else -1]
        yield (
            f"{len(failed)} of {len(ids)} cases fail even the limits of {worst}. They are counted "
            f"in it, and marked outside_standard: {listed(failed)}."
        )
    if len(others := cases[graded.outside.any(axis=1) & ~graded.beyond_worst]):
        yield f"Beyond the best class's range, and so marked outside_standard: {listed(others)}."
