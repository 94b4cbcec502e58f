"""A model on its data, split as  offset(θ) + Σ βⱼ·basisⱼ(θ)  for variable projection."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, Protocol

import numpy as np

from simlab.arrays import Floats
from simlab.fitting.formula.expression import (
    ZERO,
    Node,
    apply,
    evaluate,
    gradient,
    is_linear,
    name,
    number,
    substitute,
)
from simlab.fitting.formula.program import Program

type Columns = Mapping[str, Floats]
type Slopes = Callable[[Floats], list[Any]]
type Parts = Callable[[Floats], tuple[list[Any], Slopes]]


class Model(Protocol):
    """Arrays of values have a row for each point, and broadcast against the rows of data."""

    parameters: tuple[str, ...]
    precision: float
    """The relative error of its derivatives."""

    @property
    def tree(self) -> Node | None: ...

    def predict(self, columns: Columns, values: Floats) -> Any:
        """The model at one set of parameter values."""

    def holding(self, values: Mapping[str, float]) -> Model:
        """The model with these parameters as constants."""

    def by_group(self, column: str, names: Sequence[Sequence[str]]) -> Model:
        """The model whose parameters are called `names[k]` on the rows where `column` is k."""

    def linear_parameters(self, columns: Columns) -> tuple[str, ...]:
        """A largest set of parameters in which the model is jointly linear."""

    def split(self, columns: Columns, linear: Sequence[str]) -> Parts:
        """θ -> ([*basis, offset], β -> the derivative by each θ)."""


class TreeModel:
    """A model whose arithmetic is known, so that its derivatives are exact."""

    precision = 1e-14

    def __init__(self, tree: Node, parameters: Sequence[str]) -> None:
        self.tree: Node = tree
        self.parameters = tuple(parameters)

    def predict(self, columns: Columns, values: Floats) -> Any:
        return evaluate(self.tree, {**columns, **dict(zip(self.parameters, values, strict=True))})

    def holding(self, values: Mapping[str, float]) -> TreeModel:
        tree = substitute(self.tree, {label: number(value) for label, value in values.items()})
        return TreeModel(tree, [label for label in self.parameters if label not in values])

    def by_group(self, column: str, names: Sequence[Sequence[str]]) -> TreeModel:
        def chosen(options: Sequence[str], first: int = 0) -> Node:
            if len(set(options)) == 1:
                return name(options[0])
            half = len(options) // 2
            low = apply("<", name(column), number(first + half))
            return apply(
                "where", low, chosen(options[:half], first), chosen(options[half:], first + half)
            )

        options = list(zip(*names, strict=True))
        tree = substitute(self.tree, dict(zip(self.parameters, map(chosen, options), strict=True)))
        return TreeModel(tree, list(dict.fromkeys(chain(*options))))

    def linear_parameters(self, columns: Columns) -> tuple[str, ...]:
        return largest_linear_set(self.parameters, lambda names: is_linear(self.tree, set(names)))

    def split(self, columns: Columns, linear: Sequence[str]) -> Parts:
        searched = tuple(label for label in self.parameters if label not in linear)
        program = _program(self.tree, searched, tuple(linear))
        loaded = program.load(columns)

        def parts(points: Floats) -> tuple[list[Any], Slopes]:
            registers = loaded.copy()
            registers[: len(searched)] = points.T[:, :, None]

            def derivatives(coefficients: Floats) -> list[Any]:
                registers[len(searched) : len(self.parameters)] = coefficients.T[:, :, None]
                return program.run(1, registers)

            return program.run(0, registers), derivatives

        return parts


@lru_cache(maxsize=32)
def _program(tree: Node, searched: tuple[str, ...], linear: tuple[str, ...]) -> Program:
    """Cached, since every group, band and derived quantity of a fit asks for it again."""
    basis, slopes = gradient(tree, set(linear)), gradient(tree, set(searched))
    offset = substitute(tree, dict.fromkeys(linear, ZERO))
    return Program(
        [[*(basis[label] for label in linear), offset], [slopes[label] for label in searched]],
        [*searched, *linear],
    )


class Curve(Protocol):
    """A model at its solution."""

    def predict(self, columns: Columns) -> Floats: ...

    def linearise(self, columns: Columns) -> tuple[Floats, Floats]:
        """The prediction, and its Jacobian times the solution's `root_inverse`."""


@dataclass(frozen=True, eq=False)
class ModelCurve:
    model: Model
    values: Floats
    root_inverse: Floats

    def predict(self, columns: Columns) -> Floats:
        rows = len(next(iter(columns.values())))
        return np.full(rows, self.model.predict(columns, self.values))

    def linearise(self, columns: Columns) -> tuple[Floats, Floats]:
        predicted, jacobian = linearised(self.model, columns)(self.values)
        return predicted, jacobian @ self.root_inverse


def linearised(model: Model, columns: Columns) -> Callable[[Floats], tuple[Floats, Floats]]:
    """parameter values -> the model's values and its (rows, parameters) Jacobian."""
    parts, rows = model.split(columns, ()), len(next(iter(columns.values())))

    def at(values: Floats) -> tuple[Floats, Floats]:
        (predicted,), derivatives = parts(values[None])
        stacked = np.empty((len(values) + 1, 1, rows))
        for index, part in enumerate([predicted, *derivatives(np.empty((1, 0)))]):
            stacked[index] = part
        return stacked[0, 0], flatten_undefined(stacked[1:, 0]).T

    return at


def flatten_undefined(derivatives: Floats) -> Floats:
    """Zero the 0·log 0 and ∞/∞ that arise where a model is flat, as at a zero dose."""
    if not np.isfinite(derivatives.sum()):
        derivatives[~np.isfinite(derivatives)] = 0
    return derivatives


def largest_linear_set(
    parameters: Sequence[str], jointly_linear: Callable[[list[str]], bool]
) -> tuple[str, ...]:
    """Grow a set greedily from each parameter that is linear by itself, and keep the largest."""
    singles = [label for label in parameters if jointly_linear([label])]
    if len(singles) < 2 or jointly_linear(singles):
        return tuple(singles)
    largest: list[str] = []
    for first in singles:
        chosen = [first]
        for label in singles:
            if label != first and jointly_linear([*chosen, label]):
                chosen.append(label)
        largest = max(largest, chosen, key=len)
    return tuple(label for label in parameters if label in largest)
