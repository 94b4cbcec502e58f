"""Iteratively reweighted least squares, for a variance that follows the mean."""

from dataclasses import replace

import numpy as np

from simlab.fitting.problem import Problem
from simlab.fitting.solver.solve import Solved
from simlab.fitting.variance import Variance, constant_variance, power_variance

REWEIGHTINGS = 60


def reweight(
    problem: Problem, solved: Solved, rng: np.random.Generator | None, tolerance: float = 1e-6
) -> tuple[Solved, Variance]:
    """Estimate the variance and refit with it, in turn, until the weights stand still.

    With `rng` the first refit is a new search. The others only descend.
    """
    sample, solution = solved.sample, solved.solution
    assumed = np.ones(len(sample.y))
    variance = power_variance(solution, sample.y, if_clear=False)
    for count in range(REWEIGHTINGS):
        wanted = variance.relative(solution.predicted)
        if np.allclose(wanted, assumed, rtol=tolerance, atol=0):
            break
        # Later on the power is held and the steps are halved, or the weights might swing for ever.
        assumed = wanted if count < 10 else np.sqrt(assumed * wanted)
        weighted = replace(sample, root_weights=sample.weigh(assumed**-0.5))
        if rng and count == 0:
            solved = problem.solve(weighted, rng)
            solution = solved.solution
        else:
            solution = problem.refine(weighted, problem.table(solution))
            solved = replace(solved, model=problem.joint, sample=weighted, solution=solution)
        if count < 10:
            variance = power_variance(solution, sample.y, if_clear=False, assumed=assumed)
    return solved, replace(variance, scale=constant_variance(solution).scale)
