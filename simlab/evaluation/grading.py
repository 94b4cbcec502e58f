"""Grading by projection pursuit: samples from a standard, one direction, and a logistic curve."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, Readable, Seed, as_floats
from simlab.errors import InputError, check_choice
from simlab.evaluation.standard import MEETS, Standard
from simlab.fitting import least_squares
from simlab.frames import Frame, Labels, Tabular, column_labels, frame, row_labels

EVEN_SAMPLES = 200  # For each grade. Finer spacing moves no grade by 0.001.
GRADES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False, repr=False)
class GradeModel(Readable):
    """grade = N / (1 + exp(c₁ + c₂z)), with z = ((x - mean) / sd)·direction and N = `top`.

    Models of regenerated samples are held together, with a first axis over the draws.
    """

    mean: Floats
    sd: Floats
    direction: Floats
    c1: Floats
    c2: Floats
    top: int

    def project(self, x: Floats) -> Floats:
        """z for rows x: (cases, indicators) -> (cases,), or (cases, draws)."""
        slopes = self.direction / self.sd
        z: Floats = x @ slopes.T - np.vecdot(self.mean, slopes)
        return z

    def curve(self, z: Floats) -> Floats:
        """The grade at z. The logistic falls towards 0, but no grade is below 1."""
        return np.maximum(_logistic(self.c1 + self.c2 * z, self.top), 1.0)


@dataclass(frozen=True, eq=False, repr=False)
class Grading(Tabular):
    """The cases' grades, and the models behind them."""

    grade: Floats
    low: Floats
    high: Floats
    classes: Integers
    """1 to N: between which of the standard's projected boundaries each case lies."""
    projection: Floats
    outside: Booleans
    """(cases, indicators): the values beyond a limit that the standard states."""
    by_indicator: Integers
    """(cases, indicators): each value's own class, or 0 where it was not measured."""
    worst_classes: Integers
    """The worst of those, which is the class under a pass-or-fail standard."""
    worst_indicators: Integers
    """The column that is in that class; of several, the one farthest into it."""
    beyond_worst: Booleans
    """Which cases fail even the worst class's limits."""
    worst_first: bool
    model: GradeModel
    regenerated: GradeModel
    level: float
    standard: Standard
    cases: Labels

    def to_frame(self) -> Frame:
        """Each case's grade, interval and class, and its worst indicator."""
        return frame(self.columns(), self.cases)

    def columns(self) -> dict[str, Any]:
        """The same as plain arrays."""
        names, gaps = np.array(self.standard.indicators), self.by_indicator == 0
        unmeasured = {"unmeasured": [", ".join(names[row]) for row in gaps]} if gaps.any() else {}
        return {
            "grade": self.grade,
            "low": self.low,
            "high": self.high,
            "outside_standard": self.outside.any(axis=1),
            "class": np.array(self.standard.grades)[self.classes - 1],
            "worst_class": np.array(self.standard.grades)[self.worst_classes - 1],
            "worst_indicator": names[self.worst_indicators],
            **unmeasured,
            "projection": self.projection,
            "outside_indicators": [", ".join(names[row]) for row in self.outside],
        }

    def interval(self, x: Floats) -> Floats:
        """(2, rows): the low and high grade of each row of x over the regenerated models."""
        return _interval(self.regenerated, x, self.level)


def grade(
    cases: ArrayLike,
    standard: Standard,
    *,
    worst: Literal["first", "last"] = "last",
    measured: ArrayLike = True,
    censored: ArrayLike = False,
    samples: int = 5,
    draws: int = 1000,
    single_draw: bool = False,
    level: float = 0.95,
    rng: Seed = None,
) -> Grading:
    """Grade cases against a standard by projection pursuit.

    The model is fitted to evenly spaced samples from the standard, which is what very many pooled
    random draws tend to. So the seed affects only the interval.

    Parameters
    ----------
    cases : array_like of shape (cases, indicators)
        The indicators, in the standard's order. A data frame's are found by name, if it has them.
    standard : Standard
        From `Standard.from_intervals`.
    worst : {"first", "last"}
        Which end of the standard's grades is the bad one.
    measured : array_like of bool, broadcast to the shape of `cases`
        False marks a value that was filled in. It counts in the composite, but is never the worst.
    censored : array_like of bool, broadcast to the shape of `cases`
        True marks a detection limit whose true class may be better. It is the worst indicator only
        where no other is in its class.
    samples : int
        One draw has this many uniform samples in each grade, and each boundary once.
    draws : int
        How many models, of one draw each, lie behind the interval.
    single_draw : bool
        Grade with the model of one random draw, as the lecture does.
    level : float
        The share of the draws' grades within the interval.
    rng : int or numpy.random.Generator, optional
        By default, fresh entropy.

    Returns
    -------
    Grading
        The composite's `grade`, `low`, `high` and `classes`, and the `worst_classes` of any one
        indicator, each of shape (cases,).

    References
    ----------
    Lecture 7.4 of a Chinese course on the evaluation of water resources systems.

    Examples
    --------
    >>> from simlab import evaluation
    >>> standard = evaluation.Standard.from_intervals(low=[[0], [5], [20]], high=[[5], [20], [60]])
    >>> evaluation.grade([[3], [12], [25]], standard, rng=0).classes.tolist()
    [1, 2, 3]
    """
    check_choice("worst", worst, ["first", "last"])
    if (columns := column_labels(cases)) is not None and {*standard.indicators} <= {*columns}:
        cases = cases[list(standard.indicators)]  # type: ignore[index,call-overload]
    x = as_floats(cases, "cases", ndim=2)
    if x.shape[1] != len(standard.indicators):
        raise InputError(
            f"The cases have {x.shape[1]} indicators, but the standard has "
            f"{len(standard.indicators)}: {', '.join(standard.indicators)}."
        )
    if samples < 1 or draws < 2 or not 0 < level < 1:
        raise InputError(
            "samples must be at least 1, draws at least 2 and level between 0 and 1, "
            f"but they are {samples}, {draws} and {level}."
        )
    known = np.broadcast_to(np.asarray(measured, dtype=bool), x.shape)
    if not known.any(axis=1).all():
        raise InputError(f"Case {known.any(axis=1).argmin()} has no measured value. Leave it out.")
    top = len(standard.grades)
    positions = np.random.default_rng(rng).random((draws, top, samples))
    regenerated = fit_grades(*generate_samples(standard, positions), top=top)
    if single_draw:
        training = generate_samples(standard, positions[0])
    else:
        pooled = -(-EVEN_SAMPLES // samples)
        even = (np.arange(pooled * samples) + 0.5) / (pooled * samples)
        training = generate_samples(standard, np.tile(even, (top, 1)), boundaries=pooled)
    model = fit_grades(*training, top=top)

    z, edges = model.project(x), model.project(standard.edges)
    nudges = np.where(standard.owners.sum(axis=1) > 0, -MEETS, MEETS) * np.ptp(edges)
    classes = 1 + np.searchsorted(np.sort(edges[1:-1] + nudges), z)
    low, high = _interval(regenerated, x, level)
    own, outside = standard.classes(x) * known, standard.outside(x) & known
    certain = ~np.broadcast_to(np.asarray(censored, dtype=bool), x.shape)
    culprits = _worst_indicators(own, certain, standard.depths(x), outside, worst)
    rows = np.arange(len(x))
    return Grading(
        grade=model.curve(z),
        low=low,
        high=high,
        classes=classes,
        projection=z,
        outside=outside,
        by_indicator=own,
        worst_classes=own[rows, culprits],
        worst_indicators=culprits,
        beyond_worst=(outside & (own == (1 if worst == "first" else top))).any(axis=1),
        worst_first=worst == "first",
        model=model,
        regenerated=regenerated,
        level=level,
        standard=standard,
        cases=row_labels(cases),
    )


def _worst_indicators(
    classes: Integers, certain: Booleans, depths: Floats, outside: Booleans, worst: str
) -> Integers:
    """By class; then a certain value; one past a stated limit; by depth. Class 0 is unmeasured."""
    sign = -1 if worst == "first" else 1
    past = outside * np.sign(depths)
    return np.lexsort((sign * depths, sign * past, certain, sign * classes, classes > 0))[:, -1]


def generate_samples(
    standard: Standard, positions: Floats, *, boundaries: int = 1
) -> tuple[Floats, Floats]:
    """Samples (..., n, indicators) and their grades (n,), from positions (..., grades, samples).

    A position in [0, 1] says how far into its grade a sample lies, on all indicators at once.
    Each boundary is added `boundaries` times, with the mean of its two grades.
    """
    *batch, top, each = positions.shape
    edges = standard.edges
    inside = edges[:-1, None] + positions[..., None] * np.diff(edges, axis=0)[:, None]
    between = edges[1:-1].repeat(boundaries, axis=0)
    x = np.concatenate(
        [
            inside.reshape(*batch, top * each, -1),
            np.broadcast_to(between, (*batch, *between.shape)),
        ],
        axis=-2,
    )
    levels = np.arange(1.0, top + 1)
    return x, np.concatenate([levels.repeat(each), (levels[:-1] + 0.5).repeat(boundaries)])


def fit_grades(x: Floats, grades: Floats, *, top: int) -> GradeModel:
    """The model of samples x, (n, indicators) or (draws, n, indicators), with `grades` (n,).

    Q = Sz·|corr(z, grade)| is |cov(z, grade)| over a constant, which is linear in the direction.
    So the best direction is in proportion to the indicators' correlations with the grade.
    """
    mean, sd = x.mean(axis=-2), x.std(axis=-2, ddof=1)
    standardised = (x - mean[..., None, :]) / sd[..., None, :]
    pull = (grades - grades.mean()) @ standardised
    direction = pull / np.linalg.norm(pull, axis=-1, keepdims=True)
    z = np.atleast_2d(np.vecdot(standardised, direction[..., None, :]))

    # Start from the line through the logits. The top grade has none, so it is moved in a little.
    logits = np.log(top / np.minimum(grades, top - 0.25) - 1)
    starts = np.column_stack([np.full(len(z), logits.mean()), z @ logits / np.vecdot(z, z)])
    fitted, _ = least_squares(
        lambda c, rows: _logistic(c[:, :1] + c[:, 1:] * z[rows], top) - grades, starts
    )
    c1, c2 = fitted.T.reshape(2, *x.shape[:-2])
    return GradeModel(mean, sd, direction, c1, c2, top)


def _logistic(logit: Floats, top: int) -> Floats:
    """top / (1 + exp(logit)), in a form that cannot overflow."""
    grades: Floats = top / 2 * (1 - np.tanh(logit / 2))
    return grades


def _interval(models: GradeModel, x: Floats, level: float) -> Floats:
    step = max(1, GRADES_AT_ONCE // len(models.c1))
    places = np.array([1 - level, 1 + level]) / 2 * (len(models.c1) - 1)
    below, share = places.astype(int), places % 1
    ends = np.empty((2, len(x)))
    for at in range(0, len(x), step):
        # The grade falls as the logit rises, so only the logits at the quantiles need the curve.
        rising = np.sort(-models.c1 - models.c2 * models.project(x[at : at + step]))
        first, second = (
            np.maximum(_logistic(-rising[:, k], models.top), 1) for k in (below, below + 1)
        )
        ends[:, at : at + step] = (first + share * (second - first)).T
    return ends
