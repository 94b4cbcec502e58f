"""Screen a calibration set for wrong reference values and odd spectra. Nothing is deleted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, Seed
from simlab.errors import InputError
from simlab.frames import Frame, Labels, Tabular, frame, row_labels
from simlab.spectra.checks import as_samples, check_components, check_independent, check_varies
from simlab.spectra.folds import first_best
from simlab.spectra.pls.kernel import centre, narrow
from simlab.spectra.pls.monte_carlo import RandomSplits
from simlab.spectra.repeats import sample_groups
from simlab.spectra.screening.confirmation import Confirmation, confirm
from simlab.spectra.screening.ridge_suspects import ridge_suspects
from simlab.spectra.screening.robust_pca import MAD_TO_SD, SpectralDistances, spectral_distances
from simlab.spectra.screening.scale import ResidualScale

_FEWEST_SAMPLES = 10
_MOST_COMPONENTS = 20
# For a whole set, under normal theory. Real tails are longer, which tells most in a large set.
_FALSE_ALARMS = {65: 0.05, 200: 0.02}
_SUSPECT_CUTOFFS = (2.3, 2.6, 3.0, 3.5)  # Wide at first against masking, then ever stricter.
_PILOT_SHUFFLES = 12
_RIDGE_SAMPLES = range(30, 101)  # Fewer give it false leads, and more have no need of it.


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Tabular):
    """Which samples are flagged, and why. The arrays have a value for each sample."""

    reference_outliers: Booleans
    """No reasonable model explains the value. Under fixed limits: MEAN is above its limit."""
    spectral_outliers: Booleans
    """The spectrum is unlike the others. Under fixed limits: STD is above its limit."""
    mean: Floats
    std: Floats
    bias: Floats
    """MEAN with its sign: predicted minus reference."""
    mean_limit: Floats
    std_limit: float
    """Infinite unless a fixed one was given."""
    residual_sd: float
    """The robust standard deviation of `bias`."""
    distances: SpectralDistances
    components: int
    suspects: Booleans
    """The samples that no model behind `mean` and `std` was trained on."""
    fixed_limits: bool
    cutoff: float
    """The default rule's limit on MEAN, in robust SDs."""
    models: int
    train_fraction: float
    confirmation: Confirmation | None
    """The second opinion on the reference values. None under fixed limits."""
    index: Labels = None

    def to_frame(self) -> Frame:
        """A row for each sample: MEAN, STD and the flags."""
        columns = {
            "mean": self.mean,
            "std": self.std,
            "flagged": self.flagged,
            "reference_outlier": self.reference_outliers,
            "spectral_outlier": self.spectral_outliers,
        }
        return frame(columns, self.index)

    def _heading(self) -> str:
        return f"Screening: {self.flagged.sum()} of {len(self.mean)} samples are flagged"

    @property
    def cleared(self) -> Booleans:
        """MEAN is above its limit, but another model explains the value."""
        return (self.mean > self.mean_limit) & ~self.reference_outliers

    @property
    def flagged(self) -> Booleans:
        return self.reference_outliers | self.spectral_outliers


def screen(
    X: ArrayLike,
    y: ArrayLike,
    *,
    components: int | None = None,
    models: int = 1000,
    train_fraction: float = 0.8,
    groups: ArrayLike | None = None,
    mean_limit: float | None = None,
    std_limit: float | None = None,
    rng: Seed = None,
) -> Screening:
    """Flag wrong reference values and odd spectra, by MCCV and robust PCA.

    The default rule has no units. Suspects are barred from training, so that they cannot hide
    each other, and every MEAN is then judged against a robust SD. A value is flagged only if
    no reasonable Gaussian process, linear or not, over several preprocessings, explains it.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    components : int, optional
        The number of PLS components. By default, chosen from the data.
    models : int
        How many PLS models to fit.
    train_fraction : float
        The share of the samples, or of the groups, that each is fitted to.
    groups : array_like, shape (n,), optional
        Rows that share a label are held out together. By default, those of `find_repeats`.
    mean_limit, std_limit : float, optional
        Fixed cut-offs on plain MCCV, in y's units. They replace the default screening rule.
    rng : int or Generator, optional
        The seed. By default, fresh entropy.

    Returns
    -------
    Screening
        `flagged`, `reference_outliers`, `spectral_outliers`, `mean` and `std`, each (n,).

    References
    ----------
    Cao et al. (2010), J. Comput. Chem. 31, 592-602, for MEAN and STD.
    Locantore et al. (1999), Test 8, 1-73, for spherical PCA.

    Examples
    --------
    >>> from simlab import spectra
    >>> wheat = spectra.simulate_wheat(points=71, errors=3, rng=1)
    >>> found = spectra.screen(wheat.spectra, wheat.hardness, rng=1)
    >>> bool(found.reference_outliers[wheat.planted != 0].all())
    True
    """
    index = row_labels(X)
    X, y = as_samples(X, y, at_least=_FEWEST_SAMPLES)
    check_varies(X, y)
    numbers = sample_groups(X, y, groups)
    check_independent(numbers, _FEWEST_SAMPLES, "to screen")
    splits = RandomSplits(numbers, train_fraction, models)
    if components is not None:
        check_components(components, splits.fewest_rows, X.shape[1])
    for name, limit in (("mean_limit", mean_limit), ("std_limit", std_limit)):
        if limit is not None and not limit > 0:
            raise InputError(f"{name} is {limit}. Give a positive number in the response's units.")
    fixed = mean_limit is not None or std_limit is not None

    generator = np.random.default_rng(rng)
    # Less their mean, the values would all round alike beside a code such as 3.4e38.
    spectra, X, y = X, narrow(centre(X)), y - np.median(y)
    pilot = RandomSplits(numbers, train_fraction, _PILOT_SHUFFLES * splits.per_shuffle)
    scale = ResidualScale(y, train_fraction)
    components, suspects = _find_suspects(X, y, components, pilot, scale, generator)
    if fixed:
        suspects[:] = False
    (final,) = splits.validate(X, y, [components], generator, suspects)

    cutoff = _cutoff(numbers)
    distances = spectral_distances(X, cutoff + 1)
    robust_limits = cutoff * scale.expected(final)
    # An odd spectrum is flagged anyway, so its high STD need not excuse its reference value.
    robust_limits[distances.outliers] = robust_limits.min()
    limits = np.full(len(y), mean_limit or np.inf) if fixed else robust_limits
    std_limit = std_limit or np.inf
    high = final.mean > limits
    second = None if fixed else confirm(spectra, y, numbers, high, cutoff, scale)
    return Screening(
        reference_outliers=high if second is None else second.accused,
        spectral_outliers=final.std > std_limit if fixed else distances.outliers,
        mean=final.mean,
        std=final.std,
        bias=final.bias,
        mean_limit=limits,
        std_limit=std_limit,
        residual_sd=float(scale.sd(final.mean)),
        distances=distances,
        components=components,
        suspects=suspects,
        fixed_limits=fixed,
        cutoff=cutoff,
        models=models,
        train_fraction=train_fraction,
        confirmation=second,
        index=index,
    )


def _cutoff(groups: Integers) -> float:
    """Student's t at Bonferroni's level."""
    from scipy.special import stdtrit

    n = int(groups.max()) + 1
    level = float(np.interp(n, list(_FALSE_ALARMS), list(_FALSE_ALARMS.values())))
    return float(stdtrit(n - 1, 1 - level / (2 * len(groups))))


def _find_suspects(
    X: Floats,
    y: Floats,
    components: int | None,
    pilot: RandomSplits,
    scale: ResidualScale,
    rng: np.random.Generator,
) -> tuple[int, Booleans]:
    """Choose the components and the suspects in turn, since each choice spoils the other."""
    most = max(min(_MOST_COMPONENTS, pilot.fewest_rows // 2, X.shape[1]), 1)
    counts = [components] if components else list(range(1, most + 1))
    suspects = np.zeros(len(y), dtype=np.bool_)
    if len(y) in _RIDGE_SAMPLES and len(y) <= 2 * pilot.fewest_rows:
        suspects = ridge_suspects(X, y)
    for cutoff in _SUSPECT_CUTOFFS:
        runs = pilot.validate(X, y, counts, rng, suspects)
        sizes = np.array([run.mean for run in runs])
        cap = 3 * MAD_TO_SD * np.median(sizes, axis=1).min()
        loss = np.mean(np.minimum(sizes[:, ~suspects], cap) ** 2, axis=1)
        best = first_best(np.sqrt(loss))
        ratios = sizes[best] / scale.expected(runs[best], trim=2.5 if cutoff < 3 else None)
        # Every training set keeps at least half of its rows.
        suspects = ratios > max(cutoff, np.sort(ratios)[-(pilot.fewest_rows // 2) - 1])
    return counts[best], suspects
