"""Preprocessing steps. Those that learn from data are fitted once and then only applied."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from math import factorial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from simlab.arrays import Booleans, Floats, Readable, as_floats
from simlab.errors import InputError, suggest
from simlab.spectra.checks import check_count
from simlab.spectra.pls.kernel import centre

_FLAT = 1e-12  # A spread below this share of the values is rounding.
USUAL_STEPS = ((), ("snv",), ("d1",), ("d2",), ("snv", "d1"), ("snv", "d2"))
_DERIVATIVES = {"smooth": 0, "d1": 1, "d2": 2}
_SPAN = re.compile(r"(-?[\d.]+(?:e-?\d+)?)\s*[-–]\s*(-?[\d.]+(?:e-?\d+)?)")


@dataclass(frozen=True)
class SavitzkyGolay:
    window: int = 11
    order: int = 2
    derivative: int = 0

    def __post_init__(self) -> None:
        if self.window < 3 or self.window % 2 == 0:
            raise InputError(f"The window is {self.window} points. Give an odd number from 3 up.")
        check_count(self.derivative, "derivative", 0, 2)
        if not self.derivative <= self.order < min(self.window, 11):
            raise InputError(
                f"The polynomial's order is {self.order}. Give one from {self.derivative} to "
                f"{min(self.window - 1, 10)}."
            )

    def apply(self, X: Floats, axis: Floats) -> tuple[Floats, Floats]:
        if self.window > len(axis):
            raise InputError(
                f"A window of {self.window} points does not fit a spectrum of {len(axis)}. "
                "Give a shorter one, as in d1:5."
            )
        return _savitzky_golay(X, axis, self.window, self.order, self.derivative), axis

    def __str__(self) -> str:
        what = ("smoothing", "first derivative", "second derivative")[self.derivative]
        return f"Savitzky-Golay {what} ({self.window} points, order {self.order})"


def _savitzky_golay(X: Floats, axis: Floats, window: int, order: int, derivative: int) -> Floats:
    """Each point's value or derivative, from a polynomial through its `window` neighbours.

    The polynomial is in the axis's own values, so a derivative is per axis unit. Near an end the
    window stays inside the data, and nothing is padded.
    """
    filtered = np.empty(X.shape)
    for part in _unbroken_parts(axis, window):
        weights, values = _weights(axis[part].tobytes(), window, order, derivative), X[:, part]
        half = window // 2
        inner = np.einsum("npw,pw->np", sliding_window_view(values, window, 1), weights[half:-half])
        ends = values[:, :window] @ weights[:half].T, values[:, -window:] @ weights[-half:].T
        filtered[:, part] = np.hstack([ends[0], inner, ends[1]])
    return filtered


def _unbroken_parts(axis: Floats, window: int) -> list[slice]:
    """No window bridges a gap wider than itself, unless a part would be left too short.

    Saved models depend on this rule, so another rule needs another kind of step in model.json.
    """
    steps, cuts = np.diff(axis), [0]
    for after in np.flatnonzero(steps > window * np.median(steps) * (1 + 1e-9)) + 1:
        if min(after - cuts[-1], len(axis) - after) >= window:
            cuts.append(int(after))
    return [slice(start, stop) for start, stop in zip(cuts, [*cuts[1:], len(axis)], strict=True)]


@lru_cache(maxsize=8)  # Every fold of a validation asks for the same.
def _weights(axis_bytes: bytes, window: int, order: int, derivative: int) -> Floats:
    """(p, window): the least-squares weights of each point's neighbours."""
    axis = np.frombuffer(axis_bytes)
    starts = np.clip(np.arange(len(axis)) - window // 2, 0, len(axis) - window)
    offsets = axis[starts[:, None] + np.arange(window)] - axis[:, None]
    reach = np.abs(offsets).max(axis=1, keepdims=True)
    powers = np.vander((offsets / reach).ravel(), order + 1, increasing=True)
    Q, R = np.linalg.qr(powers.reshape(len(axis), window, -1))
    terms = np.linalg.solve(R, Q.mT)
    return np.asarray(terms[:, derivative] * factorial(derivative) / reach**derivative)


@dataclass(frozen=True, eq=False)
class Ranges:
    spans: Floats
    """(k, 2): the lowest and highest wavelength of each range to keep."""

    def apply(self, X: Floats, axis: Floats) -> tuple[Floats, Floats]:
        inside = (self.spans[:, :1] <= axis) & (axis <= self.spans[:, 1:])
        if not inside.any(axis=1).all():
            low, high = self.spans[inside.any(axis=1).argmin()]
            raise InputError(
                f"No wavelength lies in the range {low:g}-{high:g}. "
                f"The spectrum runs from {axis[0]:g} to {axis[-1]:g}."
            )
        return X.compress(inside.any(axis=0), axis=1), axis[inside.any(axis=0)]

    def __str__(self) -> str:
        return "restriction to " + " and ".join(f"{low:g}-{high:g}" for low, high in self.spans)


@dataclass(frozen=True)
class Snv:
    """Each spectrum less its mean, over its standard deviation. A flat one becomes zeros."""

    def apply(self, X: Floats, axis: Floats) -> tuple[Floats, Floats]:
        deviations = centre(X.T).T
        sd = np.sqrt(np.vecdot(deviations, deviations) / max(len(axis) - 1, 1))
        return deviations / np.where(sd > _FLAT * np.abs(X).max(axis=1), sd, np.inf)[:, None], axis

    def __str__(self) -> str:
        return "standard normal variate"


@dataclass(frozen=True, eq=False)
class Msc:
    """Undo each spectrum's offset and gain against the mean training spectrum."""

    reference: Floats

    @classmethod
    def learn(cls, X: Floats) -> Msc:
        return cls(X.mean(axis=0))

    def apply(self, X: Floats, axis: Floats) -> tuple[Floats, Floats]:
        shape, deviations = centre(self.reference), centre(X.T).T
        if np.abs(shape).max() <= _FLAT * np.abs(X).max():
            raise InputError(
                "msc needs a mean spectrum that is not flat. Put it before autoscale, or drop it."
            )
        gain = np.vecdot(deviations, shape) / (shape @ shape)
        gain[np.abs(gain) <= _FLAT] = 1  # A flat spectrum has no gain to undo.
        return deviations / gain[:, None] + self.reference.mean(), axis

    def __str__(self) -> str:
        return "multiplicative scatter correction"


@dataclass(frozen=True, eq=False)
class Autoscale:
    mean: Floats
    scale: Floats

    @classmethod
    def learn(cls, X: Floats) -> Autoscale:
        sd = centre(X).std(axis=0, ddof=1)
        # A constant column must not have its rounding errors blown up.
        constant = sd <= _FLAT * np.abs(X).max(axis=0)
        return cls(X.mean(axis=0), np.where(constant, np.abs(X).max() or 1, sd))

    def apply(self, X: Floats, axis: Floats) -> tuple[Floats, Floats]:
        return (X - self.mean) / self.scale, axis

    def __str__(self) -> str:
        return "autoscaling"


type Step = SavitzkyGolay | Ranges | Snv | Msc | Autoscale
type Learner = Callable[[Floats], Step]
_PLAIN: dict[str, Step | Learner] = {"snv": Snv(), "msc": Msc.learn, "autoscale": Autoscale.learn}


def parse_step(text: str) -> Step | Learner:
    """`snv`, `msc`, `autoscale`, `range:1100-1350,1450-1600`, or `smooth`, `d1` or `d2` with an
    optional window in points and polynomial order, as in `d1:15:3`."""
    name, *arguments = (part.strip() for part in text.lower().split(":"))
    if name in _PLAIN and not arguments:
        return _PLAIN[name]
    try:
        if name in _DERIVATIVES and len(arguments) <= 2:
            sizes = dict(zip(("window", "order"), map(int, arguments), strict=False))
            return SavitzkyGolay(**sizes, derivative=_DERIVATIVES[name])
        if name == "range" and len(arguments) == 1:
            spans = [_SPAN.fullmatch(span.strip()) for span in arguments[0].split(",")]
            if all(spans):
                return Ranges(np.sort([list(map(float, span.groups())) for span in spans if span]))
    except InputError:
        raise
    except ValueError:
        pass
    names = [*_PLAIN, *_DERIVATIVES, "range"]
    hint = "" if name in names else f"{suggest(name, names)} "
    raise InputError(
        f"'{text}' is no preprocessing step. {hint}Give one step at a time, such as snv, "
        "d1:15 (a window of 15 points), d2:15:3 (and order 3) or range:1100-1350,1450-1600."
    )


def learns(steps: Iterable[str]) -> bool:
    return any(callable(parse_step(text)) for text in steps)


@dataclass(frozen=True, eq=False, repr=False)
class Preprocessing(Readable):
    """Fitted steps. Columns are put in ascending order of wavelength before the first."""

    axis: Floats
    """The wavelengths that it takes, in the order given."""
    steps: tuple[Step, ...]

    def apply(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """The preprocessed spectra and their wavelengths."""
        spectra = as_floats(X, "X", ndim=2)
        if spectra.shape[1] != len(self.axis):
            raise InputError(
                f"X has {spectra.shape[1]} columns for an axis of {len(self.axis)} wavelengths. "
                "Give one column for each."
            )
        return self._run(spectra)

    def spreads(self, gaps: Booleans) -> bool:
        """Whether any value at `gaps` (p,) reaches the preprocessed spectrum."""
        probe = np.where(gaps, np.nan, np.arange(len(gaps)))
        return bool(np.isnan(self._run(probe[None])[0]).any())

    def __str__(self) -> str:
        return ", then ".join(map(str, self.steps)) or "no preprocessing"

    def _run(self, spectra: Floats) -> tuple[Floats, Floats]:
        order = np.argsort(self.axis)
        spectra, axis = spectra.take(order, axis=1), self.axis[order]
        for step in self.steps:
            spectra, axis = step.apply(spectra, axis)
        return spectra, axis


def as_axis(axis: ArrayLike | None, columns: int) -> Floats:
    """Distinct wavelengths in any order; the column numbers if there are none."""
    values = as_floats(np.arange(columns) if axis is None else axis, "axis", ndim=1)
    if len(values) != columns or len(np.unique(values)) < columns:
        raise InputError(f"axis must hold a different wavelength for each of {columns} columns.")
    return values


def fit_preprocessing(
    X: ArrayLike, steps: Sequence[str], *, axis: ArrayLike | None = None
) -> tuple[Preprocessing, Floats, Floats]:
    """Fit preprocessing steps to training spectra.

    Parameters
    ----------
    X : array_like, shape (n, p)
        The spectra, one a row.
    steps : sequence of str
        In order: "snv", "msc", "autoscale", "range:1100-1350,1450-1600", or "smooth", "d1" or
        "d2" with an optional window in points and polynomial order, as in "d1:15:3".
    axis : array_like, shape (p,), optional
        The columns' wavelengths, in any order. By default, their positions.

    Returns
    -------
    preprocessing : Preprocessing
        Its `apply` treats new spectra alike.
    spectra : ndarray, shape (n, q)
    wavelengths : ndarray, shape (q,)
        Ascending.

    References
    ----------
    Savitzky and Golay (1964), Anal. Chem. 36, 1627-1639.
    Barnes, Dhanoa and Lister (1989), Appl. Spectrosc. 43, 772-777.

    Examples
    --------
    >>> fit_preprocessing([[1, 2, 3]], ["snv"])[1].tolist()
    [[-1.0, 0.0, 1.0]]
    """
    spectra = as_floats(X, "X", ndim=2)
    given = as_axis(axis, spectra.shape[1])
    spectra, wavelengths = Preprocessing(given, ()).apply(spectra)
    fitted = []
    for step in map(parse_step, [steps] if isinstance(steps, str) else steps):
        fitted.append(step(spectra) if callable(step) else step)
        spectra, wavelengths = fitted[-1].apply(spectra, wavelengths)
    return Preprocessing(given, tuple(fitted)), spectra, wavelengths


def usual_preprocessings(X: Floats) -> Iterator[Floats]:
    """`X` after each of `USUAL_STEPS` that it has the wavelengths for."""
    for steps in USUAL_STEPS:
        with suppress(InputError):
            yield fit_preprocessing(X, steps)[1]
