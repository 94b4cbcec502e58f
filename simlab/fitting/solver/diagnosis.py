"""Reasons not to take a fit at face value."""

from collections.abc import Iterator

import numpy as np

from simlab.arrays import Booleans
from simlab.fitting.formula.expression import Node, evaluate
from simlab.fitting.projection import Sample
from simlab.fitting.solver.polish import Solution
from simlab.fitting.solver.solve import Solved

JUMPS = ("<", "<=", "sign")


def diagnose(solved: Solved) -> tuple[tuple[str, ...], Booleans]:
    """The warnings, and which parameters have no standard error."""
    model, sample, solution = solved.model, solved.sample, solved.solution
    names = np.array(model.parameters)
    nodes = list(model.tree.walk()) if model.tree else []
    in_jumps = [label for node in nodes if node.op in JUMPS for label in node.names]
    thresholds = solution.loose & (solution.lengths == 0) & np.isin(names, in_jumps)
    redundant = solution.loose & solved.redundant & ~thresholds
    flat = solution.loose & ~redundant & ~thresholds
    running = flat | (_still_moving(sample, solution) & ~solution.loose & bool(solved.searches))

    warnings = []
    if redundant.any():
        warnings.append(
            f"Redundant parameters: {', '.join(names[redundant])}. Other values give exactly the "
            "same curve on these rows, so those shown are one choice among many and have no "
            "standard errors. Remove or fix one."
        )
    if running.any():
        warnings.append(
            f"Parameters run away: {', '.join(names[running])}. The fit is as good or better as "
            "they move on towards zero, infinity or the edge of the formula's domain, so the "
            "values shown are only where the search stopped. These data do not determine them: "
            "try a simpler model, or fix or bound a parameter."
        )
        if (np.abs(np.log10(np.abs(solution.values[solution.values != 0]))) > 290).any():
            warnings[-1] += (
                " A value is at the limit of the computer's numbers: measure the predictor from an "
                "origin near the data, as in (year - 2000)."
            )
    if thresholds.any():
        warnings.append(
            f"Known only to lie between two neighbouring rows: {', '.join(names[thresholds])}. "
            "The place of a jump has no standard error, and the others' errors treat it as fixed."
        )
    warnings += [
        f"{names[index]} sits on its bound, {solution.values[index]:g}, and has no standard "
        "error. The others' errors treat it as fixed."
        for index in np.flatnonzero(solution.held)
    ]
    warnings += _doubts_of_the_search(solved)
    for label, part in solved.groups.items():
        warnings += [f"{label}: {doubt}" for doubt in _doubts_of_the_search(part)]
    return tuple(warnings), solution.loose | running | solution.held


def _doubts_of_the_search(solved: Solved) -> Iterator[str]:
    model, search = solved.model, solved.search
    if search and not search.converged:
        yield (
            f"The restarts did not agree: {search.agreed} of {len(search.values)} reached the best "
            "fit, so a better one may exist. Try other seeds, or give starts or bounds."
        )
    if solved.undersampled:
        yield (
            "A periodic term makes over half a turn between neighbouring rows, so its frequency "
            "cannot be told from its aliases. Give the formula a phase, or the frequency a start."
        )
    if model.tree and search and len(solved.sample.columns) == 1:
        values = dict(zip(model.parameters, solved.solution.values, strict=True))
        yield from _poles(model.tree, values, solved.sample)


def _still_moving(sample: Sample, solution: Solution) -> Booleans:
    """Parameters that would still move far although the fit has stopped improving."""
    step, size = np.abs(solution.step), np.linalg.norm(sample.weigh(sample.y))
    far = (step > 0.3 * np.abs(solution.values)) & (step * solution.lengths > 1e-9 * size)
    return np.asarray(far & (solution.gain > 1e-9 * solution.rss) & (not solution.at_corner))


def _poles(tree: Node, values: dict[str, float], sample: Sample) -> Iterator[str]:
    """A warning if a denominator passes through zero between two rows, and the curve blows up."""
    ((label, column),) = sample.columns.items()
    x = np.unique(column)
    for node in tree.walk():
        if node.op != "/" or label not in node.args[1].names:
            continue
        signs = np.sign(evaluate(node.args[1], values | {label: x}))
        for row in np.flatnonzero(signs[1:] * signs[:-1] < 0)[:1]:
            low, high = x[row], x[row + 1]
            for _ in range(25):
                middle = (low + high) / 2
                same = np.sign(evaluate(node.args[1], values | {label: middle})) == signs[row]
                low, high = (middle, high) if same else (low, middle)
            if abs(evaluate(tree, values | {label: low})) > 100 * np.abs(sample.y).max():
                yield (
                    f"The curve goes to infinity at {label} = {low:.5g}, inside the range of the "
                    "data. Do not predict near there; bounds can keep the denominator from zero."
                )
                return
