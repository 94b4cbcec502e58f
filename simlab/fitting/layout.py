"""How a fit's predictors make curves: which one runs along them, and which tell them apart."""

import math

import numpy as np

from simlab.arrays import Floats, Integers
from simlab.errors import InputError
from simlab.fitting.formula.model import Columns
from simlab.fitting.labels import Levels

FEW_LEVELS, FEW_CURVES = 3, 12
MESH = 41


class Layout:
    """A curve is a combination of the factors: labels, and numbers with two or three values."""

    def __init__(self, columns: Columns, levels: Levels) -> None:
        self.columns = columns
        counts = {label: len(np.unique(x)) for label, x in columns.items() if label not in levels}
        most = sorted(counts, key=counts.__getitem__, reverse=True)[:1]
        self.axes = [label for label in counts if counts[label] > FEW_LEVELS] or most
        if (
            math.prod(count for label, count in counts.items() if label not in self.axes)
            > FEW_CURVES
        ):
            self.axes = list(counts)
        self.along = self.axes[0] if len(self.axes) == 1 else None
        self.factors = [label for label in columns if label not in self.axes]
        keys = np.zeros(len(next(iter(columns.values()))))
        for label in self.factors:
            keys = keys * len(values := np.unique(columns[label]))
            keys += values.searchsorted(columns[label])
        _, self.first_rows, self.curve_of_row = np.unique(
            keys, return_index=True, return_inverse=True
        )

        def word(label: str, value: float) -> str:
            return levels[label][int(value)] if label in levels else f"{label} = {value:g}"

        self.labels = [
            ", ".join(word(label, columns[label][row]) for label in self.factors)
            for row in self.first_rows
        ]

    @property
    def is_surface(self) -> bool:
        return len(self.axes) == 2 and not self.factors

    def grid(self) -> tuple[dict[str, Floats], Integers]:
        """Points to draw through, and the curve of each."""
        if self.is_surface:
            sides = (np.linspace(x.min(), x.max(), MESH) for x in self.columns.values())
            mesh = dict(zip(self.axes, map(np.ravel, np.meshgrid(*sides)), strict=True))
            return mesh, np.zeros(MESH**2, dtype=np.intp)
        if not self.along:
            raise InputError(f"A grid needs one or two numeric predictors, not {len(self.axes)}.")
        x = self.columns[self.along]
        spans = [_span(np.unique(x[self.curve_of_row == k]), x) for k in range(len(self.labels))]
        curves = np.repeat(np.arange(len(spans)), [len(span) for span in spans])
        grid = {label: column[self.first_rows[curves]] for label, column in self.columns.items()}
        return grid | {self.along: np.concatenate(spans)}, curves

    def interpolate(
        self, values: Floats, fitted: Floats, new: Columns, new_fitted: Floats
    ) -> Floats:
        """Positive values of the fitted rows, carried to new ones along their curve or the mean."""
        old, at = (
            (self.columns[self.along], new[self.along]) if self.along else (fitted, new_fitted)
        )

        def between(rows: Integers) -> Floats:
            points, which = np.unique(old[rows], return_inverse=True)
            means = np.bincount(which, values[rows]) / np.bincount(which)
            return np.asarray(np.exp(np.interp(at, points, np.log(means))))

        carried = between(np.arange(len(old)))
        for curve, row in enumerate(self.first_rows if self.factors else ()):
            on = np.all([new[label] == self.columns[label][row] for label in self.factors], axis=0)
            carried[on] = between(np.flatnonzero(self.curve_of_row == curve))[on]
        return carried


def _span(own: Floats, every: Floats) -> Floats:
    """Points over a curve's own data, close enough for a narrow peak or a logarithmic axis."""
    x = own if len(own) > 1 else np.unique(every)
    parts = [
        np.linspace(x[0], x[-1], 120),
        np.quantile(x, np.linspace(0, 1, min(8 * len(x) - 7, 2000))),
    ]
    if x[0] >= 0 and len(x) > 1:
        parts.append(np.geomspace(x[0] or x[1] / 100, x[-1], 100))
    return np.unique(np.concatenate(parts))
