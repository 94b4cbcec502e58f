"""The ALSCAL procedure (Takane, Young and de Leeuw, 1977), with SPSS's stopping rule.

It lowers S-stress, not stress-1, and stops early. It is here to match SPSS's output.
"""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats
from simlab.errors import InputError
from simlab.mds.geometry import square
from simlab.mds.inputs import checks
from simlab.mds.inputs.checks import Labels, Level, Ties
from simlab.mds.orientation import orient
from simlab.mds.stress.embedding import Embedding
from simlab.mds.stress.measures import sstress
from simlab.mds.stress.objective import Stress
from simlab.mds.stress.problem import pose
from simlab.mds.stress.search import Found
from simlab.mds.torgerson import principal_coordinates

MAX_OBJECTS = 500


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Alscal(Embedding):
    """An ALSCAL map. As in SPSS, the coordinates have a mean square of 1."""

    history: Floats
    """S-stress at each iteration."""


def alscal(
    D: ArrayLike,
    *,
    level: Level,
    ties: Ties = "secondary",
    dims: int = 2,
    convergence: float = 0.001,
    minimum_sstress: float = 0.005,
    iterations: int = 30,
    labels: Labels = None,
) -> Alscal:
    """Fit ALSCAL's Euclidean model to one complete matrix. The defaults are SPSS's.

    Parameters
    ----------
    D, level, dims, labels
        As in `embed`, with no pair missing.
    ties : {"primary", "secondary"}
        Primary is SPSS's "untie tied observations".
    convergence : float
        It stops when S-stress gains less than this.
    minimum_sstress : float
        It stops when S-stress falls below this.
    iterations : int
        The most that it takes.

    Returns
    -------
    Alscal
        An `Embedding` with the `history` of S-stress.

    References
    ----------
    Takane, Young and de Leeuw (1977), Psychometrika 42, 7-67.
    """
    from scipy.spatial.distance import pdist

    problem = pose("alscal", [D], None, level=level, ties=ties, labels=labels)
    stress = problem.stress
    checks.check_dims(dims, stress.objects)
    checks.check_complete(problem.dissimilarities[0], problem.names, "ALSCAL")
    if stress.objects > MAX_OBJECTS:
        raise InputError(
            f"ALSCAL takes at most {MAX_OBJECTS} objects, and there are {stress.objects}. "
            "Use stress MDS."
        )
    if iterations < 1:
        raise InputError(f"iterations is {iterations}. It must be at least 1.")

    data = stress.data[0]
    shifted = np.maximum(data + _triangle_constant(data), 0)
    points = principal_coordinates(shifted if shifted.max() > 1e-9 else data, dims)
    history: list[float] = []
    while True:
        squares = pdist(points, "sqeuclidean")
        targets = _squared_disparities(stress, squares)
        targets *= (squares @ squares) / (squares @ targets)
        history.append(float(sstress(np.sqrt(squares)[None], np.sqrt(targets)[None], None)[0]))
        stalled = len(history) > 1 and history[-2] - history[-1] < convergence
        converged = stalled or history[-1] < minimum_sstress
        if converged or len(history) == iterations:
            break
        _move_each_point(points, square(targets))

    size = np.sqrt(points.var(axis=0).mean())
    found = Found(points, np.empty(0), converged)
    fit = problem.describe(orient(points / size), None, found, np.sqrt(targets)[None] / size)
    return Alscal(**{f.name: getattr(fit, f.name) for f in fields(fit)}, history=np.array(history))


def _triangle_constant(data: Floats) -> float:
    """The smallest constant, perhaps negative, whose addition keeps the triangle inequality."""
    direct = square(data)
    legs = direct.copy()
    np.fill_diagonal(direct, -np.inf)
    np.fill_diagonal(legs, np.inf)
    return max(float(np.max(direct - leg[:, None] - leg)) for leg in legs)


def _squared_disparities(stress: Stress, squares: Floats) -> Floats:
    """The admissible t² closest to d²."""
    from scipy.optimize import least_squares

    data: Floats = stress.data[0]
    if stress.level == "ordinal":
        return np.maximum(stress.disparities(squares[None, None]).ravel(), 0)
    if stress.level == "ratio":
        return data**2
    design = np.column_stack([np.ones_like(data), (data - data.mean()) / data.std()])
    line = least_squares(
        lambda line: (design @ line) ** 2 - squares,
        np.linalg.lstsq(design, np.sqrt(squares))[0],
        lambda line: 2 * (design @ line)[:, None] * design,
        method="lm",
    ).x
    return np.asarray((design @ line) ** 2)


def _move_each_point(points: Floats, targets: Floats) -> None:
    """Minimise S-stress over each point in turn, in place."""
    from scipy.optimize import least_squares

    for index, row in enumerate(targets):
        points[index] = least_squares(
            lambda point, others, wanted: np.sum((point - others) ** 2, axis=1) - wanted,
            points[index],
            lambda point, others, _: 2 * (point - others),
            method="lm",
            args=(np.delete(points, index, axis=0), np.delete(row, index)),
        ).x
