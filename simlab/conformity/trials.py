"""Whole trials with a known answer, each in a form that a Monte Carlo stage can call."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from simlab.arrays import Floats
from simlab.conformity.calibration.population import Distribution, Population
from simlab.conformity.calibration.simulation import simulate_distances
from simlab.conformity.calibration.surface import Surface, calibrate, calibration_error, perturbed
from simlab.conformity.recovery.isr import (
    parse_term,
    screen_regression,
    simulate_markers,
    term_columns,
)
from simlab.conformity.scoring.pairs import score_pairs
from simlab.conformity.scoring.scores import Scored, by_surface, score

type Case = Literal["centre", "far", "pair"]

__all__ = ["draw_distances", "paper_trial", "recovery_trial", "scoring_trial"]

FAR = 5.0
"""How many SDs out a far standard lies, on every independent component of the traits."""
REPLICATE_ERROR = 0.15
"""The SD within a group, as a share of that between groups."""


def draw_distances(rng: np.random.Generator, size: int, **design: Any) -> dict[str, Floats]:
    """`size` values of `distance` from `rng`. `design` is as in `simulate_distances`."""
    return {"distance": simulate_distances(size=size, rng=rng, **design)}


def paper_trial(
    rng: np.random.Generator,
    name: str,
    *,
    designs: Mapping[str, Mapping[str, Any]],
    cell: tuple[int, float],
    point: tuple[float, int],
) -> dict[str, Floats]:
    """Calibrate and validate as the paper did, under the design that is `name`d.

    Gives the mean and SD of r in one `cell` of p and λ, r at one `point` of d and p, and their
    standard errors with the calibration's noise.
    """
    design = dict(designs[name])
    surface, fit = calibrate(draws=design.pop("draws", 30), rng=rng, **design)
    d = simulate_distances(*cell, 5000, rng=rng, **design)

    def figures(under: Surface) -> Floats:
        r = under.conformity(d, cell[0])
        return np.array([r.mean(), r.std(ddof=1), under.conformity(*point)])

    r, values = surface.conformity(d, cell[0]), figures(surface)
    sampling = np.array([r.std(), ((r - r.mean()) ** 2).std() / (2 * r.std()), 0]) / np.sqrt(len(r))
    moved = [figures(other) for other in perturbed(surface, fit.covariance)]
    errors = np.hypot(sampling, calibration_error(values, moved))
    outcomes = {"parameters": list(surface.parameters.values()), "r_squared": fit.r_squared}
    for figure, value, error in zip(("mean", "sd", "r_at_point"), values, errors, strict=True):
        outcomes |= {figure: value, f"{figure}_se": error}
    return {key: np.array(value) for key, value in outcomes.items()}


def scoring_trial(
    rng: np.random.Generator,
    *,
    case: Case,
    lam: float,
    p: int,
    n: int,
    replicates: int = 1,
    error: float = REPLICATE_ERROR,
    missing: float = 0.0,
    distribution: Distribution = "normal",
    surface: Surface | None = None,
) -> dict[str, float]:
    """Score mixtures of known λ against one simulated table of n items, and give bias and coverage.

    The standard lies at the `centre` or `far` out, and ten new rows are scored; or a `pair` inside
    the table is, one for each hundred rows. With `replicates`, the items are groups, whose rows
    scatter by `error` SDs, and the one scored is in the table. With a `surface`, the paper's way
    is tried on the same distances.
    """
    population = Population(p, distribution, correlation=0.5, spread=10)
    items = population.draw(rng, n)
    standard = population.centre + (case == "far") * FAR * population.mixing.sum(axis=0)
    count = max(1, n // 100) if case == "pair" or replicates > 1 else 10
    if case == "pair":
        items[:count] = (1 - lam) * items[:count] + lam * items[count : 2 * count]
    elif replicates > 1:
        items[:count] = (1 - lam) * items[:count] + lam * standard
    else:
        items = np.vstack([(1 - lam) * population.draw(rng, count) + lam * standard, items])

    rows, groups = items.repeat(replicates, axis=0), None
    if replicates > 1:
        rows += error * (population.draw(rng, len(rows)) - population.centre)
        groups = np.arange(n).repeat(replicates)
    rows[rng.random(rows.shape) < missing] = np.nan

    scored: Scored
    entries = np.arange(count)
    if case == "pair":
        scored = (
            score_pairs(rows[: 2 * count], reference=rows)
            if groups is None
            else score_pairs(rows, groups=groups)
        )
        entries = np.flatnonzero(scored.ends[1] - scored.ends[0] == count)[:count]
    elif groups is None:
        scored = score(rows[:count], standard, reference=rows[count:])
    else:
        scored = score(rows, standard, groups=groups)

    entries = entries[np.isfinite(scored.unclipped[entries])]
    estimates = {"default": np.array([scored.conformity, scored.low, scored.high])[:, entries]}
    if surface:
        d, traits = scored.distance[entries], np.isfinite(scored.differences(entries)).sum(axis=1)
        estimates["surface"] = by_surface(surface, d, traits, 0.95)
    outcomes = {}
    for method, (r, low, high) in estimates.items():
        covered = (low.clip(0, 1) <= lam) & (lam <= high.clip(0, 1))
        outcomes[f"{method} bias"] = float(r.clip(0, 1).mean() - lam) if r.size else np.nan
        outcomes[f"{method} coverage"] = float(covered.mean()) if r.size else np.nan
    return outcomes


def recovery_trial(
    rng: np.random.Generator,
    *,
    effects: Mapping[str, float],
    loose: float,
    strict: float,
    **design: Any,
) -> dict[str, float]:
    """One run of ISR on simulated markers: each true effect's estimate, 0 if it was missed.

    `oracle_gap` is the farthest that one lies from least squares on the true terms, in standard
    errors.
    """
    terms = {name: parse_term(name, design["markers"]) for name in effects}
    x, y = simulate_markers({terms[name]: effects[name] for name in terms}, rng=rng, **design)
    found = screen_regression(x, y, loose=loose, strict=strict).effects
    estimates = {name: found.get(term, 0.0) for name, term in terms.items()}
    oracle = np.linalg.lstsq(term_columns(x, list(terms.values())), y)[0]
    gap = abs(oracle - list(estimates.values())).max() * np.sqrt(len(y)) / design["noise"]
    return estimates | {"false_terms": len(found.keys() - {(), *terms.values()}), "oracle_gap": gap}
