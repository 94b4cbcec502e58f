"""Classical MDS (Torgerson, 1952): the leading eigenvectors of B = -½ J D² J."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats
from simlab.errors import InputError, check_choice
from simlab.frames import Frame, Tabular, frame
from simlab.mds.geometry import by_dimension, count_objects, packed_squares, square
from simlab.mds.inputs import checks
from simlab.mds.inputs.checks import Correction, Labels
from simlab.mds.orientation import orient

# Objects up to which a dense decomposition is used for the map, and for the eigenvalues.
SMALL, FULL_SPECTRUM = 300, 500
MAX_CAILLIEZ = 1000
# Relative to the largest eigenvalue.
ZERO = 1e-9
# Single-precision distances leave negative eigenvalues up to this size.
ROUNDED = 1e-7
# Above this many objects D² outgrows the cache, and reading it is the whole cost of the map.
# It is then held in single precision, which leaves about six digits.
LARGE, LARGE_ROUNDING = 2000, 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Classical(Tabular):
    """A classical map. Its axes are principal axes, in the units of the dissimilarities."""

    coordinates: Floats
    eigenvalues: Floats
    """Largest first: all n of them, or the leading `dims` where the rest were not computed."""
    explained: float | None
    """The map's share of Σ|λ|. None without the whole spectrum."""
    explained_positive: float | None
    """The map's share of the positive eigenvalues. None without the whole spectrum."""
    euclidean: bool
    """False if a negative eigenvalue was found. Without the whole spectrum one may be missed."""
    correction: Correction
    constant: float
    """Added to each dissimilarity (Cailliez) or, twice, to each square (Lingoes)."""
    warnings: tuple[str, ...]
    labels: Labels

    def to_frame(self) -> Frame:
        """The coordinates, with a row for each object."""
        return frame(by_dimension(self.coordinates), self.labels)

    def _heading(self) -> str:
        share = "" if self.explained is None else f": {self.explained:.1%} of the eigenvalues"
        return "\n".join([f"Classical MDS{share}", *self.warnings])


def classical(
    D: ArrayLike,
    *,
    dims: int = 2,
    correction: Correction = "none",
    all_eigenvalues: bool = False,
    labels: Labels = None,
) -> Classical:
    """Map objects by classical MDS, also called principal coordinates analysis.

    Parameters
    ----------
    D : array_like of shape (objects, objects) or (pairs,)
        Dissimilarities: a square matrix, either triangle, or SciPy's condensed pairs.
        Every pair needs a value.
    dims : int
        Dimensions of the map.
    correction : {"none", "lingoes", "cailliez"}
        Adds the smallest constant that makes the dissimilarities Euclidean.
    all_eigenvalues : bool
        Above 500 objects only the leading eigenvalues are computed, unless this is set.
    labels : sequence of length objects, optional
        The objects' names, for messages and tables. By default, a data frame's index.

    Returns
    -------
    Classical
        `coordinates` of shape (objects, dims), `eigenvalues` and the share `explained`.

    References
    ----------
    Torgerson (1952), Psychometrika 17, 401-419.

    Examples
    --------
    >>> from simlab import mds
    >>> mds.classical([1, 4, 3], dims=1, labels=["a", "b", "c"]).to_frame().round(2)
       dim1
    a -1.67
    b -0.67
    c  2.33
    """
    check_choice("correction", correction, Correction)
    labels = checks.labels_of(D, labels)
    pairs = checks.as_pairs(D, labels)
    objects = len(pairs.names)
    checks.check_dims(dims, objects)
    if not (lowest := pairs.values.min()) >= 0:
        checks.check_complete(pairs.values, pairs.names, "Classical MDS")
        checks.check_not_negative(pairs.values, pairs.names, "classical MDS")
    if lowest == 0 and not pairs.values.any():
        raise InputError("Every dissimilarity is 0, so there is nothing to map.")
    constant = _add_constant(pairs.values, correction)
    complete = all_eigenvalues or objects <= FULL_SPECTRUM
    values, vectors = spectrum(pairs.values, dims, complete=complete)
    below, above = (ROUNDED, ZERO) if complete or objects <= LARGE else (LARGE_ROUNDING,) * 2
    values[(values > -below * values[0]) & (values < above * values[0])] = 0
    leading = np.maximum(values[:dims], 0)

    warnings = list(pairs.notes)
    if values[-1] < 0:
        warnings.append(
            "The dissimilarities are not Euclidean, so no map can match them exactly: the most "
            f"negative eigenvalue is {'' if complete else 'at least '}"
            f"{-100 * values[-1] / values[0]:.2g}% of the largest in size."
        )
    if (positive := np.count_nonzero(leading)) < dims:
        warnings.append(
            f"The dissimilarities span {positive} of the {dims} dimensions. The rest are all zero."
        )
    return Classical(
        coordinates=orient(vectors * np.sqrt(leading), equal_within=1e-4),
        eigenvalues=values if complete else values[:dims],
        explained=_share(leading, np.abs(values)) if complete else None,
        explained_positive=_share(leading, np.maximum(values, 0)) if complete else None,
        euclidean=bool(values[-1] >= 0),
        correction=correction,
        constant=constant,
        warnings=tuple(warnings),
        labels=labels,
    )


def _share(part: Floats, whole: Floats) -> float:
    return min(float(part.sum() / whole.sum()), 1.0)


def principal_coordinates(dissimilarities: Floats, dims: int) -> Floats:
    """The classical map of condensed pairs, unchecked and rough: a start for other methods."""
    values, vectors = spectrum(dissimilarities, dims, accuracy=1e-4)
    return vectors * np.sqrt(values[:dims].clip(0))


def spectrum(
    dissimilarities: Floats, dims: int, *, complete: bool = False, accuracy: float = 1e-8
) -> tuple[Floats, Floats]:
    """Eigenvalues of B, largest first, and its leading `dims` eigenvectors."""
    objects = count_objects(len(dissimilarities))
    if objects <= max(SMALL, 20 * dims):
        values, vectors = np.linalg.eigh(_double_centre(dissimilarities**2))
        return values[::-1].copy(), vectors[:, ::-1][:, :dims]
    values, vectors = _block_lanczos(dissimilarities, dims, accuracy)
    if complete:
        values = np.array(np.linalg.eigvalsh(_double_centre(dissimilarities**2))[::-1], dtype=float)
    return values, vectors


def _double_centre(condensed: Floats) -> Floats:
    matrix = square(condensed)
    matrix -= matrix.mean(axis=0)
    matrix -= matrix.mean(axis=1, keepdims=True)
    matrix *= -0.5
    return matrix


def _block_lanczos(dissimilarities: Floats, dims: int, accuracy: float) -> tuple[Floats, Floats]:
    """Ritz values of B, and its leading eigenvectors, from products with D² alone.

    A block of `dims` vectors finds every copy of a repeated eigenvalue, which one vector cannot.
    Ritz values lie within the spectrum, so a negative one proves a negative eigenvalue.
    """
    from scipy.linalg import get_blas_funcs, qr

    objects, unit = count_objects(len(dissimilarities)), float(dissimilarities.max())
    triangle = packed_squares(dissimilarities, unit, np.float32 if objects > LARGE else np.float64)
    times = get_blas_funcs("spmv", [triangle])
    accuracy = max(accuracy, float(np.finfo(triangle.dtype).eps))
    # Keeping every vector at right angles to the first, a constant, does the double centring.
    basis = np.full((1, objects), objects**-0.5)
    projected = np.empty((0, 0))
    block = np.random.default_rng(0).standard_normal((dims, objects))
    block -= block @ basis.T @ basis
    while True:
        for _ in range(2):  # The second pass removes what rounding left of the first.
            block = qr(block.T, mode="economic", check_finite=False)[0].T
            block -= block @ basis.T @ basis
        basis = np.vstack([basis, block])
        images = np.array([times(objects, -0.5, triangle, row, lower=1) for row in block], float)
        within = images @ basis.T
        block = images - within @ basis
        projected = np.pad(projected, (0, dims))
        projected[-dims:] = within[:, 1:]
        values, mixes = np.linalg.eigh(projected)
        leading = mixes[:, ::-1][:, :dims].T
        residual = np.linalg.norm(leading[:, -dims:] @ block) / np.abs(values).max()
        if residual <= accuracy or len(basis) + 2 * dims >= objects:
            return values[::-1] * unit**2, (leading @ basis[1:]).T


def _add_constant(values: Floats, correction: Correction) -> float:
    """Make condensed `values` Euclidean in place, and return the constant."""
    if correction == "none":
        return 0.0
    objects = count_objects(len(values))
    if correction == "cailliez" and objects > MAX_CAILLIEZ:
        raise InputError(
            f"The Cailliez correction takes at most {MAX_CAILLIEZ} objects, and there are "
            f"{objects}. Use the Lingoes correction."
        )
    unit = float(values.max())
    inner = _double_centre((values / unit) ** 2)
    eigenvalues = np.linalg.eigvalsh(inner)
    if eigenvalues[0] > -ZERO * eigenvalues[-1]:
        return 0.0
    if correction == "lingoes":
        constant = -float(eigenvalues[0]) * unit**2
        np.sqrt(values**2 + 2 * constant, out=values)
        return constant
    zeros, identity = np.zeros_like(inner), np.eye(objects)
    companion = np.block([[zeros, 2 * inner], [-identity, -4 * _double_centre(values / unit)]])
    constant = float(np.linalg.eigvals(companion).real.max()) * unit
    values += constant
    return constant
