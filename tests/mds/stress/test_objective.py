import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der
from scipy.spatial.distance import pdist, squareform

from simlab.mds import geometry
from simlab.mds.stress.lbfgs import descend
from simlab.mds.stress.problem import pose


@pytest.mark.parametrize("objects", [5, geometry.SMALL_MAP + 1])
def test_distances_and_their_pull_match_the_full_matrices(objects):
    rng = np.random.default_rng(objects)
    maps = rng.normal(size=(2, 3, objects))
    lengths, pull = geometry.distances(maps)
    coefficients = rng.normal(size=lengths.shape)
    for axes, row, given, force in zip(
        maps, lengths, coefficients, pull(coefficients), strict=True
    ):
        np.testing.assert_allclose(row, pdist(axes.T))
        matrix = squareform(given)
        np.testing.assert_allclose(force, axes @ (np.diag(matrix.sum(axis=1)) - matrix))


@pytest.mark.parametrize("model", ["stress", "replicated", "indscal"])
@pytest.mark.parametrize("level", ["ratio", "interval", "ordinal"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("softness", [0, 0.1])
def test_the_gradient_matches_finite_differences(model, level, weighted, softness):
    rng = np.random.default_rng(1)
    points = rng.normal(size=(8, 2))
    data = (pdist(points) + rng.random((1 if model == "stress" else 3, 28))).round(1)
    weights = list(rng.integers(0, 5, data.shape)) if weighted else None
    stress = pose(model, list(data), weights, level=level, ties="primary").stress
    row = stress.pack(points.T[None], rng.uniform(0.5, 1.5, (2, len(data))))
    steps = 1e-6 * np.eye(row.size)
    slopes = (stress(row + steps, softness)[0] - stress(row - steps, softness)[0]) / 2e-6
    np.testing.assert_allclose(stress(row, softness)[1][0], slopes, atol=1e-6)


def test_every_start_descends_rosenbrocks_valley():
    starts = np.array([[-1.2, 1.0], [2.0, -1.0], [1.0, 1.0], [0.3, 3.0]])

    def objective(rows):
        return rosen(rows.T), rosen_der(rows.T).T

    ends = descend(
        objective, starts, preconditioner=lambda _: np.copy, tolerance=1e-12, iterations=500
    )
    assert ends.converged.all()
    np.testing.assert_allclose(ends.points, 1, atol=1e-5)


@pytest.mark.parametrize(
    ("ties", "steps", "missing", "ceiling"),
    [
        ("primary", 1, 0, np.inf),
        ("primary", 1, 0.3, np.inf),
        ("primary", 100, 0.3, np.inf),
        ("primary", 1e5, 0, np.inf),
        ("primary", 1e5, 0, 6),
        ("secondary", 1e5, 0.3, 6),
    ],
)
def test_a_draft_leads_to_the_minimum_of_the_exact_stress(ties, steps, missing, ceiling):
    rng = np.random.default_rng(2)
    points = rng.normal(size=(210, 3)) * [3, 2, 1]
    points[:2, :2] = 0  # These two start on one spot.
    data = np.round(steps * np.minimum(pdist(points), ceiling))
    data[rng.random(data.shape) < missing] = np.nan
    stress = pose("stress", [data], None, level="ordinal", ties=ties).stress
    start = stress.pack(points[:, :2].T[None] + 1e-6 * rng.normal(size=(2, 210)))
    options = {"tolerance": 1e-7, "iterations": 500}
    exact = descend(stress, start, preconditioner=stress.newton, **options).values
    drafted = descend(stress.draft, start, preconditioner=stress.newton, **options).points
    np.testing.assert_allclose(stress(drafted)[0], exact, rtol=0.01)
    np.testing.assert_allclose(stress.minimise(start, **options).values, exact, rtol=2e-5)
