"""Conformity: the bias and coverage of its scoring, and whether its refit finds the optimum."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import least_squares, linprog

from benchmarks.harness import Row
from simlab import conformity
from simlab.conformity.calibration import PAPER_LAMBDA, PAPER_P
from simlab.conformity.trials import scoring_trial

# The design, the tables for each standard and for the pair, and the largest bias allowed.
DESIGNS = [
    ({"p": 5, "n": 33}, 500, 3000, 0.02),
    ({"p": 20, "n": 40}, 500, 3000, 0.02),
    ({"p": 100, "n": 1000}, 100, 150, 0.02),
    ({"p": 5, "n": 11, "replicates": 3}, 2000, 2000, 0.06),
    ({"p": 5, "n": 11, "replicates": 3, "lam": 0.95}, 2000, 2000, 0.06),
    ({"p": 5, "n": 11, "replicates": 3, "lam": 0.9, "error": 0.5}, 2000, 2000, 0.06),
    ({"p": 5, "n": 30, "replicates": 3, "error": 0.5}, 1500, 1500, 0.06),
    ({"p": 5, "n": 30, "replicates": 3, "lam": 0.9, "error": 0.5}, 1500, 1500, 0.06),
    ({"p": 5, "n": 33, "missing": 0.1}, 300, 1500, 0.05),
    ({"p": 20, "n": 40, "missing": 0.1}, 200, 800, 0.05),
    ({"p": 20, "n": 200, "missing": 0.2}, 150, 400, 0.05),
]
SHAPES = {
    "lognormal, σ = 0.5": lambda z, rng: np.exp(z / 2),
    "lognormal, σ = 1": lambda z, rng: np.exp(z),
    "multivariate t on 4 degrees of freedom": lambda z, rng: (
        z / np.sqrt(rng.chisquare(4, (len(z), 1)))
    ),
}


def measure() -> Iterator[Row]:
    yield refit()
    yield from designs()
    yield from shapes()
    yield from independent_error()


def refit() -> Row:
    lam = np.tile(PAPER_LAMBDA, len(PAPER_P))
    p = np.repeat(PAPER_P, len(PAPER_LAMBDA))
    same = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        cells = zip(p, lam, strict=True)
        d = np.array([conformity.simulate_distances(*cell, 30, rng=rng).mean() for cell in cells])
        ours = conformity.fit_surface(d, p, lam, rng=rng)[1].rss
        peer = least_squares(lambda b, d=d: 1 - b[0] * d ** b[1] / p ** b[2] - lam, [0.7, 0.5, 0.5])
        same += abs(ours / (2 * peer.cost) - 1) < 1e-7
    job = "Surface refit with no start reaches the optimum of least_squares started near it"
    return Row(job, f"{same} of 20 seeds", "20 of 20", bool(same == 20))


def judged(job: str, outcomes: list[np.ndarray], limit: float) -> Row:
    """`outcomes` holds a (tables, 2) array of bias and coverage for each case."""
    biases, covered = np.transpose([np.nanmean(each, axis=0) for each in outcomes])
    return Row(
        job,
        f"coverage {' / '.join(f'{share:.1%}' for share in covered)}; "
        f"bias {' / '.join(f'{bias:+.3f}' for bias in biases)}",
        f"92% to 98%; bias within {limit}",
        bool((abs(covered - 0.95) <= 0.03).all() and (abs(biases) <= limit).all()),
    )


def designs() -> Iterator[Row]:
    """Without replicates, λ only scales a scored row's distance, so 0.5 stands for all above."""
    for design, against_standard, as_pairs, limit in DESIGNS:
        rng, design = np.random.default_rng(0), {"lam": 0.5} | design
        cases = {"centre": against_standard, "far": against_standard, "pair": as_pairs}
        outcomes = [
            np.array([[*scoring_trial(rng, case=case, **design).values()] for _ in range(tables)])
            for case, tables in cases.items()
        ]
        name = ", ".join(f"{k} = {v}" for k, v in design.items()).replace("lam", "λ")
        yield judged(f"Scoring at {name}: centre / far standard / pair", outcomes, limit)


def shapes() -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def trial(shape, p, n):
        x = shape(conformity.Population(p, correlation=0.5).draw(rng, n), rng)
        x[0] = (x[0] + x[1]) / 2
        pairs = conformity.score_pairs(x)
        return pairs.conformity[0] - 0.5, pairs.low[0] <= 0.5 <= pairs.high[0]

    for name, shape in SHAPES.items():
        sizes = (5, 33), (20, 40), (10, 100)
        outcomes = [np.array([trial(shape, *size) for _ in range(2000)]) for size in sizes]
        yield judged(f"Pairs, {name}: (p, n) = (5, 33) / (20, 40) / (10, 100)", outcomes, 0.06)


def independent_error() -> Iterator[Row]:
    """Error that does not share the traits' correlation swamps their contrasts."""
    rng, groups = np.random.default_rng(0), np.arange(30).repeat(3)

    def trial(correlation, lam):
        means = rng.multivariate_normal(
            np.zeros(5), correlation + (1 - correlation) * np.eye(5), 30
        )
        means[0] = (1 - lam) * means[0] + lam * means[1]
        rows = means[groups] + 0.5 * rng.normal(size=(90, 5))
        pairs = conformity.score_pairs(rows, groups=groups)
        return pairs.conformity[0] - lam, pairs.low[0] <= lam <= pairs.high[0]

    for r in (0.5, 0.8):
        outcomes = [np.array([trial(r, lam) for _ in range(1500)]) for lam in (0.5, 0.9)]
        job = f"Pairs of 30 groups of 3, correlation {r}, independent error 0.5: λ = 0.5 / 0.9"
        yield judged(job, outcomes, 0.06)
        job = f"The least bias that any estimate from the distance can keep to, correlation {r}"
        yield Row(job, f"{least_bias(r, rng):.3f}")


def least_bias(correlation: float, rng: np.random.Generator) -> float:
    """The largest bias over λ = 0.1 to 0.9, at its minimum over all falling functions into [0, 1].

    The covariances are taken as known, which can only help. Bias is linear in the function's value
    on each bin of distances, so this is a linear programme.
    """
    between = np.array([1 + 4 * correlation, *[1 - correlation] * 4])
    share = 1 - between / (between + 0.5**2 / 3)
    lam, bins = np.linspace(0.1, 0.9, 9), np.append(np.linspace(0, 5, 101), np.inf)
    squares = rng.normal(size=(400_000, 5)) ** 2
    roots = (np.sqrt(squares @ ((1 - each) ** 2 * (1 - share) + share)) for each in lam)
    chances = np.array([np.histogram(root, bins)[0] / len(root) for root in roots])
    rises = np.diff(np.eye(len(bins) - 1), axis=0)
    bias = np.append(np.full(2 * len(lam), -1), np.zeros(len(rises)))
    constraints = np.column_stack([np.vstack([chances, -chances, rises]), bias])
    limits = np.concatenate([lam, -lam, np.zeros(len(rises))])
    return linprog(np.eye(len(bins))[-1], constraints, limits, bounds=(0, 1)).fun
