"""The surface r = f(d, p), which turns a distance into a conformity: the paper's equation (5)."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats, Readable, Seed, as_floats
from simlab.conformity.calibration.simulation import simulate_distances
from simlab.conformity.law import DistanceLaw, SampleKind, SampleSize, tails
from simlab.errors import InputError, suggest
from simlab.fitting import Fit, Formula, fit

PAPER_P = (3, 5, 10, 15, 20, 25, 30)
PAPER_LAMBDA = tuple(k / 100 for k in range(101))
SURFACES = {
    "power": "1 - a*d^b*p^(-c)",
    "exponential": "exp(-a*d^b*p^(-c))",
    "hyperbolic": "1/(1 + a*d^b*p^(-c))",
}

SMALL_BIAS = 0.02
"""What the paper's claims in words are held to: two steps of its grid of λ."""
_LARGE_BIAS = 0.05

# A step small enough for the surface to be linear over it, in standard errors.
_STEP = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Surface(Readable):
    """A fitted formula r = f(d, p), with the design that it was calibrated on.

    Attributes
    ----------
    formula : str
        In the distance d, the number of traits p and the `parameters`.
    parameters : dict
        The fitted value of each.
    p_range : (int, int)
        The fewest and the most traits in the calibration.
    n, standard, sample
        How its distances were simulated, as in `simulate_distances`.
    """

    formula: str
    parameters: dict[str, float]
    p_range: tuple[int, int]
    n: SampleSize = 200
    standard: Literal["drawn", "centre"] = "drawn"
    sample: SampleKind = "separate"

    @cached_property
    def _parsed(self) -> Formula:
        return Formula(self.formula)

    @property
    def estimates_text(self) -> str:
        return ", ".join(f"{name} = {value:.4g}" for name, value in self.parameters.items())

    def law(self, p: int) -> DistanceLaw:
        """The law of the distances that it was calibrated on, if their traits were normal.

        Parameters
        ----------
        p : int
            Their number of traits.
        """
        return DistanceLaw(p, self.n, self.standard, self.sample)

    def unclipped(self, distance: ArrayLike, p: ArrayLike) -> Floats:
        """The formula's value, which may lie outside [0, 1].

        Parameters
        ----------
        distance : array_like
            Squared Mahalanobis distances.
        p : array_like
            Their number of traits.
        """
        return self._parsed.evaluate({"d": distance, "p": p, **self.parameters})

    def conformity(self, distance: ArrayLike, p: ArrayLike) -> Floats:
        """The conformity r, clipped to [0, 1].

        Parameters
        ----------
        distance : array_like
            Squared Mahalanobis distances.
        p : array_like
            Their number of traits.
        """
        return np.clip(self.unclipped(distance, p), 0, 1)

    def interval(self, distance: ArrayLike, p: int, level: float = 0.95) -> tuple[Floats, Floats]:
        """Bounds for λ, not clipped, if the data follow the calibration's design.

        The surface maps a *mean* distance to λ, so it is read at the bounds that the exact law
        puts on the mean behind one observed distance.

        Parameters
        ----------
        distance : array_like
            Squared Mahalanobis distances.
        p : int
            Their number of traits.
        level : float
            The confidence level.
        """
        law = self.law(p)
        low, high = law.mean / law.quantile(tails(level))
        return self.unclipped(np.multiply(distance, low), p), self.unclipped(
            np.multiply(distance, high), p
        )

    def covers(self, p: int) -> bool:
        """Whether the calibration reached this many traits.

        Parameters
        ----------
        p : int
        """
        return self.p_range[0] <= p <= self.p_range[1]

    def misfit(self, n: int, p: int) -> str:
        """Why the surface does not hold for a table of this size, or "" if it does.

        It holds if it was calibrated for p, if by the exact law it reads a true 0.5 to within
        0.05, and if the table's n moves that reading by at most 0.02.

        Parameters
        ----------
        n : int
            The rows behind the table's covariance.
        p : int
            Its number of traits.
        """
        if not self.covers(p):
            low, high = self.p_range
            return f"The surface was calibrated for {low} to {high} traits, and there are {p}."
        shares = (np.arange(200) + 0.5) / 200
        calibrated, here = (
            self.conformity(0.25 * law.quantile(shares), p).mean()
            for law in (self.law(p), replace(self.law(p), n=max(n, p + 2)))
        )
        if abs(here - calibrated) > SMALL_BIAS:
            design = "a known covariance" if self.n == "known" else f"n = {self.n}"
            return (
                f"The surface was calibrated for {design}. With n = {n} and p = {p}, its reading "
                f"of a true 0.5 moves from {calibrated:.2f} to {here:.2f}, and its intervals fail. "
                "Calibrate one for this n."
            )
        if abs(here - 0.5) > _LARGE_BIAS:
            return f"At p = {p} the surface reads a true 0.5 as {here:.2f}. Fit a better formula."
        return ""

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, source: object = "The text") -> Surface:
        """Read what `to_json` wrote.

        Parameters
        ----------
        text : str or bytes
        source : object
            What to call the text in an error, such as its file.
        """
        try:
            saved = json.loads(text)
            surface = cls(**{**saved, "p_range": tuple(saved["p_range"])})
            surface.interval(1.0, surface.p_range[0])
        except ValueError, TypeError, KeyError, IndexError, AttributeError:
            raise InputError(
                f"{source} is not a saved surface. Give the surface.json that a run of the "
                "conformity experiment writes."
            ) from None
        return surface


def perturbed(surface: Surface, covariance: Floats) -> list[Surface]:
    """Copies moved a little along each independent direction of the parameters' error."""
    sd = np.sqrt(np.diag(covariance))
    if not (np.isfinite(covariance).all() and sd.all()):
        return []
    values, vectors = np.linalg.eigh(covariance / sd / sd[:, None])
    steps = _STEP * (vectors * np.sqrt(values.clip(0))).T * sd
    moved = np.array(list(surface.parameters.values())) + steps
    return [
        replace(surface, parameters=dict(zip(surface.parameters, row, strict=True)))
        for row in moved.tolist()
    ]


def calibration_error(result: ArrayLike, under_perturbed: ArrayLike) -> Floats:
    """The standard error that the fit passes on to any result, by the delta method.

    `under_perturbed` holds the same result under each of the `perturbed` surfaces.
    """
    if not np.size(under_perturbed):
        return np.full(np.shape(result), np.nan)
    return np.asarray(np.linalg.norm(np.asarray(under_perturbed) - result, axis=0) / _STEP)


def surface_formula(name_or_formula: str) -> str:
    """The formula behind a surface's name, or a user's formula, checked."""
    if name_or_formula in SURFACES:
        return SURFACES[name_or_formula]
    if name_or_formula.isidentifier():
        raise InputError(
            f"There is no surface '{name_or_formula}'. {suggest(name_or_formula, SURFACES)} "
            f"Or write a formula in d and p, such as {SURFACES['power']}."
        )
    formula = Formula(name_or_formula)
    if formula.left is not None or "r" in formula.names:
        raise InputError(
            f"Write the right side of '{name_or_formula}' alone, and name no parameter r. "
            f"An example: {SURFACES['power']}."
        )
    if "d" not in formula.names or not set(formula.names) - {"d", "p"}:
        raise InputError(
            f"The surface '{name_or_formula}' must hold the distance d and a parameter to fit, "
            f"as {SURFACES['power']} does."
        )
    return formula.text


def fit_surface(
    mean_distance: ArrayLike,
    p: ArrayLike,
    lam: ArrayLike,
    *,
    formula: str = "power",
    n: SampleSize = 200,
    standard: Literal["drawn", "centre"] = "drawn",
    sample: SampleKind = "separate",
    rng: Seed = None,
) -> tuple[Surface, Fit]:
    """Fit λ on the mean distance and p by contraction-expansion, with no starting values.

    The scatter about the surface shrinks to nothing as λ nears 1, so the standard errors are
    sandwich estimates.

    Parameters
    ----------
    mean_distance, p, lam : array_like of shape (cells,)
        Each cell's mean squared distance, number of traits and true conformity.
    formula : str
        "power", "exponential", "hyperbolic", or a formula in d and p.
    n, standard, sample
        How the distances were simulated. The surface records them for its intervals.
    rng : int, Generator or None
        For the search. None takes fresh entropy.

    Returns
    -------
    surface : Surface
    fit : simlab.fitting.Fit
        Its standard errors, residuals and R².

    References
    ----------
    Zhang, Gu & Li (2016), Acta Agronomica Sinica, doi:10.3724/SP.J.1006.2016.00141.
    """
    text = surface_formula(formula)
    columns = {
        "d": as_floats(mean_distance, "mean_distance", ndim=1),
        "p": as_floats(p, "p", ndim=1),
        "r": as_floats(lam, "lam", ndim=1),
    }
    fitted = fit(f"r ~ {text}", columns, method="contraction-expansion", errors="sandwich", rng=rng)
    p_range = int(columns["p"].min()), int(columns["p"].max())
    return Surface(text, dict(fitted.parameters), p_range, n, standard, sample), fitted


def calibrate(*, draws: int | None = 30, rng: Seed = None, **design: Any) -> tuple[Surface, Fit]:
    """Run the paper's whole calibration: simulate its grid of p and λ, and fit the surface.

    Parameters
    ----------
    draws : int or None
        The distances averaged in each cell. None takes the exact law's means instead.
    rng : int, Generator or None
        The source of random numbers. None takes fresh entropy.
    **design
        Options of `simulate_distances`, such as `n` and `distribution`.

    Returns
    -------
    surface : Surface
    fit : simlab.fitting.Fit

    References
    ----------
    Zhang, Gu & Li (2016), Acta Agronomica Sinica, doi:10.3724/SP.J.1006.2016.00141.

    Examples
    --------
    >>> surface, fit = calibrate(rng=1)
    >>> print(f"{surface.conformity(11.0, 20):.1f}")
    0.5
    """
    rng = np.random.default_rng(rng)
    law = {key: design[key] for key in ("n", "standard", "sample") if key in design}
    lam = np.array(PAPER_LAMBDA)
    means = []
    for p in PAPER_P:
        at_zero: Floats | float = DistanceLaw(p, **law).mean
        if draws:
            at_zero = simulate_distances(p, 0, draws * len(lam), rng=rng, **design)
            at_zero = at_zero.reshape(-1, draws).mean(axis=1)
        # y - e is (1 - λ)(x - e), so each cell's own draws at λ = 0 need only be scaled.
        means.append((1 - lam) ** 2 * at_zero)
    columns = np.ravel(means), np.repeat(PAPER_P, len(lam)), np.tile(lam, len(PAPER_P))
    return fit_surface(*columns, rng=rng, **law)
