"""A Python function that can only be called: its linearity and derivatives are found by probing."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.errors import InputError
from simlab.fitting.formula.model import (
    Columns,
    Model,
    Parts,
    Slopes,
    TreeModel,
    largest_linear_set,
)
from simlab.fitting.formula.tracing import trace

_WANTS_ONE_NUMBER = ("converted to Python scalars", "truth value of an array")


class BlackBoxModel:
    precision = 1e-8
    tree = None

    def __init__(self, function: Callable[..., Any], parameters: Sequence[str]) -> None:
        self.function, self.parameters = function, tuple(parameters)

    def predict(self, columns: Columns, values: Floats) -> Floats:
        rows = len(next(iter(columns.values())))
        # Copies, because a function may well say x -= x0.
        arguments = {label: column.copy() for label, column in columns.items()}
        arguments.update(zip(self.parameters, values, strict=True))
        try:
            predicted = np.asarray(self._call(arguments), dtype=np.float64)
        except ArithmeticError, np.linalg.LinAlgError:
            return np.full(rows, np.nan)
        except ValueError as error:
            if not str(error).startswith(("math domain", "expected a")):
                raise
            return np.full(rows, np.nan)
        if predicted.shape not in ((), (rows,)):
            raise InputError(
                f"The function returned shape {predicted.shape}. It must return one value for "
                f"each of the {rows} rows."
            )
        return np.broadcast_to(predicted, rows)

    def _call(self, arguments: dict[str, Any]) -> Any:
        """A function written for single numbers, with `if` or math.exp, is called row by row."""
        try:
            return self.function(**arguments)
        except (TypeError, ValueError) as error:
            if not any(words in str(error) for words in _WANTS_ONE_NUMBER):
                raise
        rows = np.broadcast(*arguments.values())
        return [self.function(**dict(zip(arguments, row, strict=True))) for row in rows]

    def holding(self, values: Mapping[str, float]) -> BlackBoxModel:
        free = [label for label in self.parameters if label not in values]
        return BlackBoxModel(partial(self.function, **values), free)

    def by_group(self, column: str, names: Sequence[Sequence[str]]) -> BlackBoxModel:
        every = list(dict.fromkeys(chain(*zip(*names, strict=True))))
        return BlackBoxModel(partial(self._each_group, column, names, every), every)

    def _each_group(
        self, column: str, names: Sequence[Sequence[str]], every: list[str], /, **arguments: Any
    ) -> Floats:
        """A call for each group, since the function may need a curve's rows together."""
        codes, values = arguments.pop(column), {label: arguments.pop(label) for label in every}
        predicted = np.full(len(codes), np.nan)
        for code, own in enumerate(names):
            if (rows := codes == code).any():
                columns = {label: x[rows] for label, x in arguments.items()}
                predicted[rows] = self.predict(columns, np.array([values[k] for k in own]))
        return predicted

    def read_on(self, columns: Columns) -> tuple[Model, Columns] | None:
        """A model with a tree that equals this one on these rows, and the columns that it needs.

        That is possible where only the data meet more than arithmetic, as in np.asarray(x) or
        x.max().
        """
        traced = trace(self.function, self.parameters, columns)
        if traced and traced[0].names >= set(self.parameters):
            return TreeModel(traced[0], self.parameters), traced[1]
        return None

    def linear_parameters(self, columns: Columns) -> tuple[str, ...]:
        # Fixed probes: the answer is a fact about the function, and must not depend on the seed.
        rng, count = np.random.default_rng(0), len(self.parameters)
        sizes = [1.0, *(np.abs(column).mean() ** k for column in columns.values() for k in (1, -1))]
        probes = rng.choice(sizes, (60, count)) * rng.uniform(0.3, 1.5, (60, count))

        def jointly_linear(names: list[str]) -> bool:
            moved, straight = np.isin(self.parameters, names), 0
            for probe in probes:
                change = moved * probe * rng.uniform(1, 2, count)
                low, middle, high = (self.predict(columns, probe + k * change) for k in (-1, 0, 1))
                size, slope = np.abs(middle).max(), np.abs(high - low).max()
                if not np.isfinite(size) or slope <= 1e-7 * size:
                    continue
                if not np.abs(high - 2 * middle + low).max() <= 1e-12 * (size + slope):
                    return False
                straight += 1
            return straight >= 3

        return largest_linear_set(self.parameters, jointly_linear)

    def split(self, columns: Columns, linear: Sequence[str]) -> Parts:
        is_linear = np.isin(self.parameters, linear)
        searched, solved = (np.flatnonzero(mask).tolist() for mask in (~is_linear, is_linear))

        def parts(points: Floats) -> tuple[list[Any], Slopes]:
            values = np.zeros((len(points), len(self.parameters)))
            values[:, searched] = points
            offsets = np.array([self.predict(columns, row) for row in values])
            basis = [
                np.array(
                    [self._basis(columns, *pair, at) for pair in zip(values, offsets, strict=True)]
                )
                for at in solved
            ]

            def derivatives(coefficients: Floats) -> list[Any]:
                values[:, solved] = coefficients
                return [
                    np.array([self._slope(columns, row, at) for row in values]) for at in searched
                ]

            return [*basis, offsets], derivatives

        return parts

    def _basis(self, columns: Columns, values: Floats, offset: Floats, index: int) -> Floats:
        # Any step gives the same slope, and a huge one drowns the offset's rounding.
        step = 2.0**100 if offset.any() else 1.0
        return (self._moved(columns, values, index, step) - offset) / step

    def _slope(self, columns: Columns, values: Floats, index: int) -> Floats:
        """A central difference, its step adapted so that the model changes by about 1e-5."""
        step = 1e-6 * (abs(values[index]) or 1.0)
        for _ in range(3):
            up, down = (self._moved(columns, values, index, sign * step) for sign in (1, -1))
            slope = (up - down) / (2 * step)
            change = np.abs(up - down).max() / np.abs(up).max()
            if not (0 < change < 1e-9 or change > 1e-3):
                break
            step *= min(1e-5 / change, 1e3)
        return slope

    def _moved(self, columns: Columns, values: Floats, index: int, step: float) -> Floats:
        moved = values.copy()
        moved[index] += step
        return self.predict(columns, moved)
