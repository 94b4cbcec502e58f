"""Monte Carlo cross-validation (MCCV): many PLS models, each on a random part of the samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Integers, Seed
from simlab.frames import Frame, Labels, Tabular, frame, row_labels
from simlab.spectra.checks import (
    as_samples,
    check_components,
    check_count,
    check_fraction,
    check_independent,
)
from simlab.spectra.folds import held_out_count, number_groups
from simlab.spectra.pls.kernel import centre, narrow
from simlab.spectra.pls.subsets import Subsets, sets_at_once, subsets_of


@dataclass(frozen=True, eq=False, repr=False)
class Mccv(Tabular):
    """Each sample's held-out residuals, predicted minus reference."""

    mean: Floats
    """MEAN: the size of the mean residual."""
    std: Floats
    """STD: the residuals' standard deviation, with ddof 1."""
    bias: Floats
    """The mean residual with its sign."""
    held_out: Integers
    """How many models held the sample out."""
    index: Labels = None

    def to_frame(self) -> Frame:
        """A row for each sample."""
        columns = {"mean": self.mean, "std": self.std, "bias": self.bias, "held_out": self.held_out}
        return frame(columns, self.index)


def mccv(
    X: ArrayLike,
    y: ArrayLike,
    *,
    components: int,
    models: int = 1000,
    train_fraction: float = 0.8,
    groups: ArrayLike | None = None,
    rng: Seed = None,
) -> Mccv:
    """Monte Carlo cross-validation: PLS models of random subsets predict the other samples.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    y : array_like, shape (n,)
        The reference values.
    components : int
        The number of PLS components.
    models : int
        How many PLS models to fit.
    train_fraction : float
        The share of the samples, or of the groups, that each is fitted to.
    groups : array_like, shape (n,), optional
        Rows that share a label are held out together.
    rng : int or Generator, optional
        The seed. By default, fresh entropy.

    Returns
    -------
    Mccv
        `mean`, `std`, `bias` and `held_out`, each (n,).

    References
    ----------
    Cao et al. (2010), J. Comput. Chem. 31, 592-602.

    Examples
    --------
    >>> from simlab import spectra
    >>> wheat = spectra.simulate_wheat(points=71, errors=1, rng=1)
    >>> run = spectra.mccv(wheat.spectra, wheat.hardness, components=8, rng=1)
    >>> float(abs(wheat.planted[run.mean.argmax()]))
    3.0
    """
    index = row_labels(X)
    X, y = as_samples(X, y)
    splits = RandomSplits(number_groups(groups, len(y)), train_fraction, models)
    check_components(components, splits.fewest_rows, X.shape[1])
    generator = np.random.default_rng(rng)
    (run,) = splits.validate(narrow(centre(X)), centre(y), [components], generator)
    return replace(run, index=index)


class RandomSplits:
    """`models` splits, each of which holds out a uniformly random choice of the groups.

    Successive splits walk through one shuffle, so every sample is held out about equally often
    and none is missed by chance.
    """

    def __init__(self, groups: Integers, train_fraction: float, models: int) -> None:
        self._groups, self._count, self._models = groups, int(groups.max()) + 1, models
        check_independent(groups, 3, "to split")
        check_fraction(train_fraction, "train_fraction")
        self._held = held_out_count(self._count, train_fraction)
        self.per_shuffle = -(-self._count // self._held)
        self.fewest_rows = int(np.sort(np.bincount(groups))[: -self._held].sum())
        # Two shuffles, so that each sample has a standard deviation.
        check_count(models, "models", 2 * self.per_shuffle)

    def masks(self, batch: int, rng: np.random.Generator) -> Iterator[Booleans]:
        """The held-out rows, at most (`batch`, n) at a time."""
        count, held = self._count, self._held
        shuffles = max(batch // self.per_shuffle, 1)
        for done in range(0, self._models, shuffles * self.per_shuffle):
            order = rng.permuted(np.tile(np.arange(count), (shuffles, 1)), axis=1)
            walk = order[:, np.arange(self.per_shuffle * held) % count]
            chosen = walk.reshape(-1, held)[: self._models - done]
            for start in range(0, len(chosen), batch):
                part = chosen[start : start + batch]
                mask = np.zeros((len(part), count), dtype=np.bool_)
                mask[np.arange(len(part))[:, None], part] = True
                yield mask.take(self._groups, axis=1)

    def subsets(self, X: Floats, y: Floats, components: int) -> Subsets:
        held_rows = max(len(y) * self._held // self._count, 1)
        return subsets_of(centre(X), centre(y), components, sets=self._models, held_rows=held_rows)

    def validate(
        self,
        X: Floats,
        y: Floats,
        counts: Sequence[int],
        rng: np.random.Generator,
        barred: Booleans | None = None,
    ) -> list[Mccv]:
        """MCCV for each number of components in `counts`. No model trains on `barred` rows."""
        usable = np.ones(len(y), dtype=np.bool_) if barred is None else ~barred
        subsets = self.subsets(X[usable], y[usable], max(counts))
        held_out = np.zeros(len(y), dtype=np.intp)
        means, squares = np.zeros((2, len(counts), len(y)))
        for held in self.masks(sets_at_once(len(y)), rng):
            coefficients = subsets.coefficients(held.compress(usable, axis=1), counts)
            train = (usable & ~held).astype(np.float64)
            train_rows, weight = train.sum(axis=1), held.astype(np.float64)
            held_out += held.sum(axis=0)
            for slopes, mean, square in zip(
                coefficients.swapaxes(0, 1), means, squares, strict=True
            ):
                residuals = slopes @ X.T - y
                residuals -= (np.vecdot(residuals, train) / train_rows)[:, None]
                # Welford's update, a batch at a time.
                before = (residuals - mean) * weight
                mean += before.sum(axis=0) / np.maximum(held_out, 1)
                square += np.einsum("sn,sn->n", before, residuals - mean)
        stds = np.sqrt(np.maximum(squares, 0) / (held_out - 1))
        return [Mccv(np.abs(m), s, m, held_out) for m, s in zip(means, stds, strict=True)]
