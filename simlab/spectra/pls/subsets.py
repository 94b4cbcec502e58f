"""Feed the PLS kernel many training sets of one table at once, without copying the table.

A set is a row of `held` (sets, n), true where a sample is held out. Each set is centred on its
own training rows. `...` in a shape stands for a stack of tables that share `y` and the sets.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from simlab.arrays import Booleans, Floats
from simlab.spectra.pls.kernel import Latent, extract, noise_floor

_BATCH_NUMBERS = 1_000_000  # In a batch's largest array: fast products that still fit the cache.
_BATCH_SETS = 500


class HeldOut:
    """Each set's held-out rows of a table, padded with at least one row of zeros."""

    def __init__(self, X: Floats, y: Floats, held: Booleans) -> None:
        n, counts = held.shape[1], held.sum(axis=1)
        self._real = np.arange(counts.max() + 1) < counts[:, None]
        self._train_rows = (n - counts)[:, None]
        rows = np.zeros(self._real.shape, dtype=np.intp)
        rows[self._real] = np.flatnonzero(held) - np.repeat(n * np.arange(len(held)), counts)
        self.X, self.y = X.take(rows, axis=-2), y[rows] * self._real
        self.X[..., ~self._real, :] = 0

    def errors(self, rotations: Floats, slopes: Floats) -> Floats:
        """(..., components, held.sum()): predicted minus reference, from the leading columns."""
        used = np.tri(slopes.shape[-1]) * slopes[..., None, :]
        errors = used @ (rotations @ self.X[..., : rotations.shape[-1]].mT)
        errors -= self.y[:, None]
        # Over all rows the errors sum to zero, so the held-out ones give the intercept.
        errors += errors.sum(axis=-1, keepdims=True) / self._train_rows[:, None]
        by_component = errors.swapaxes(-2, -3).reshape(*errors.shape[:-3], slopes.shape[-1], -1)
        return np.asarray(by_component.compress(self._real.ravel(), axis=-1))

    def losses(self) -> tuple[Floats, Floats]:
        """What holding out takes from the moments: rows H, for H'H, and the part of X'y.

        The training mean is minus the held-out sum over the training count, so centring on it
        takes away as much as one more row would. That row overwrites the padding of `X`.
        """
        ones = np.ones_like(self.y) / np.sqrt(self._train_rows)
        y = self.y + self.y.sum(axis=1, keepdims=True) / self._train_rows
        covariance = (y[:, None] @ self.X)[..., 0, :]
        self.X[..., -1:, :] = ones[:, None] @ self.X
        return self.X, covariance


class Subsets(ABC):
    """PLS models of subsets of the rows of centred `X` (..., n, p) and centred `y` (n,)."""

    batch: int
    """How many sets to fit at a time."""

    def __init__(self, X: Floats, y: Floats, components: int) -> None:
        self._components = components
        self._floor = noise_floor(X, y)
        self._X, self._y = X, y

    def coefficients(self, held: Booleans, counts: Sequence[int]) -> Floats:
        """(..., sets, counts, p): each set's regression vector for each number of components."""
        rotations, _, slopes = self._fit(held)
        used = np.arange(self._components) < np.array(counts)[:, None]
        return np.asarray((used * slopes[..., None, :]) @ rotations)

    @abstractmethod
    def errors(self, held: Booleans) -> Floats:
        """(..., components, held.sum()): predicted minus reference for each true entry."""

    @abstractmethod
    def _fit(self, held: Booleans) -> Latent:
        """The components of each set's centred training rows."""


class Masked(Subsets):
    """Score every row for every set in one matrix product, then zero the held-out scores."""

    def __init__(self, X: Floats, y: Floats, components: int) -> None:
        super().__init__(X, y, components)
        self.batch = sets_at_once(len(y))

    def errors(self, held: Booleans) -> Floats:
        # The held-out scores are a by-product of the fit.
        entries, (sets, rows), scores = np.flatnonzero(held), np.nonzero(held), []
        slopes = self._fit(
            held,
            lambda every: scores.append(every.reshape(*every.shape[:-2], -1).take(entries, -1)),
        ).slopes
        parts = np.stack(scores, axis=-2) * slopes.mT.take(sets, axis=-1)
        means = ~held @ self._y / np.sum(~held, axis=1)
        return np.asarray(np.tri(self._components) @ parts + (means[sets] - self._y[rows]))

    def _fit(self, held: Booleans, watch: Callable[[Floats], None] = lambda _: None) -> Latent:
        X, y, train = self._X, self._y, 1.0 - held
        share = train / train.sum(axis=1, keepdims=True)

        def scatter(rotation: Floats) -> Floats:
            scores = rotation @ X.mT
            scores -= np.vecdot(scores, share)[..., None]
            watch(scores)
            scores *= train
            return np.asarray(scores @ X)

        covariance = ((y - (share @ y)[:, None]) * train) @ X
        return extract(covariance, scatter, self._components, self._floor)


class Downdated(Subsets):
    """Subtract the held-out rows from the whole table's moments, and touch no other row.

    The work is done on the table's principal axes, where its X'X is diagonal.
    """

    def __init__(self, X: Floats, y: Floats, components: int, held_rows: int) -> None:
        _, lengths, self._axes = np.linalg.svd(np.linalg.qr(X, mode="r"), full_matrices=False)
        super().__init__(X @ self._axes.mT, y, components)
        self._diagonal = lengths[..., None, :] ** 2
        self._covariance = y[None] @ self._X
        self.batch = min(max(_BATCH_NUMBERS // (held_rows * X.shape[-1]), 1), _BATCH_SETS)

    def coefficients(self, held: Booleans, counts: Sequence[int]) -> Floats:
        fit = super().coefficients
        parts = np.split(held, range(self.batch, len(held), self.batch))
        rotated = np.concatenate([fit(part, counts) for part in parts], axis=-3)
        flat = rotated.reshape(*rotated.shape[:-3], -1, rotated.shape[-1]) @ self._axes
        return np.asarray(flat.reshape(*rotated.shape[:-1], -1))

    def errors(self, held: Booleans) -> Floats:
        rotations, _, slopes = self._fit(held)
        return HeldOut(self._X, self._y, held).errors(rotations, slopes)

    def _fit(self, held: Booleans) -> Latent:
        X, covariance = HeldOut(self._X, self._y, held).losses()

        def scatter(rotation: Floats) -> Floats:
            lost = rotation[..., None, :] @ X.mT @ X
            return np.asarray(rotation * self._diagonal - lost[..., 0, :])

        return extract(self._covariance - covariance, scatter, self._components, self._floor)


def sets_at_once(rows: int) -> int:
    """How many sets to take at a time, where each needs a number for every row."""
    return min(max(_BATCH_NUMBERS // rows, 16), _BATCH_SETS)


def subsets_of(X: Floats, y: Floats, components: int, *, sets: int, held_rows: int) -> Subsets:
    """The cheaper of the two exact methods, for `sets` sets that hold out about `held_rows`."""
    n, p = X.shape[-2:]
    # Costs in rows of a large matrix product. Thin products are slower, more so out of cache.
    downdate = held_rows * (3 if held_rows * p < 2**18 else 6) + 100
    principal_axes = p * (2 * n + 12 * p)
    if sets * components * (n - downdate) > principal_axes:
        return Downdated(X, y, components, held_rows)
    return Masked(X, y, components)
