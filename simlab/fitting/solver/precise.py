"""Linear least squares in long decimals, for columns too alike for 16 digits to tell apart.

The powers of a calendar year are the usual case. Their coefficients cancel so far that the curve
cannot be rebuilt from doubles either, so predictions are made in decimals too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.fitting.formula.expression import (
    OPERATIONS,
    ZERO,
    Node,
    evaluate,
    gradient,
    substitute,
)
from simlab.fitting.formula.model import Columns
from simlab.fitting.projection import Sample
from simlab.fitting.solver.polish import Solution

DIGITS = Context(prec=150, traps=[])
_decimals: Any = np.frompyfunc(Decimal, 1, 1)


@dataclass(frozen=True, eq=False)
class PreciseCurve:
    terms: list[Node]
    """What each parameter multiplies, and last the offset."""
    values: Any
    root_inverse: Any

    def predict(self, columns: Columns) -> Floats:
        with localcontext(DIGITS):
            return np.asarray([*self.values, 1] @ _rows(self.terms, columns), dtype=np.float64)

    def linearise(self, columns: Columns) -> tuple[Floats, Floats]:
        with localcontext(DIGITS):
            directions = _rows(self.terms[:-1], columns).T @ self.root_inverse
        return self.predict(columns), directions.astype(np.float64)


def solve_precisely(tree: Node, parameters: tuple[str, ...], sample: Sample) -> Solution:
    slopes = gradient(tree, set(parameters))
    terms = [
        *(slopes[label] for label in parameters),
        substitute(tree, dict.fromkeys(parameters, ZERO)),
    ]
    rng, rows = np.random.default_rng(0), len(sample.y)
    with localcontext(DIGITS):
        roots = _decimals(sample.weigh(np.ones(rows)))
        exact = _rows(terms, sample.columns)
        design = exact[:-1] * roots
        nudged = _rows(terms[:-1], sample.columns, lambda: rng.normal(0, 1e-15, rows)) * roots
        gram = design @ design.T
        root_inverse, null_space = _orthonormalise(gram, nudged @ nudged.T)
        values = root_inverse @ (
            design @ ((_decimals(sample.y) - exact[-1]) * roots) @ root_inverse
        )
        lengths = np.sqrt(gram.diagonal())
        null_space *= np.where(lengths > 0, lengths, 1)
        null_space /= np.abs(null_space).max(axis=1, keepdims=True)
    curve = PreciseCurve(terms, values, root_inverse)
    predicted, directions = curve.linearise(sample.columns)
    return Solution(
        values=values.astype(np.float64),
        curve=curve,
        predicted=predicted,
        residuals=sample.weigh(sample.y - predicted),
        basis=sample.weigh(directions.T).T,
        held=np.zeros(len(values), dtype=bool),
        lengths=lengths.astype(np.float64),
        null_space=null_space.astype(np.float64),
        root_inverse=root_inverse.astype(np.float64),
        step=np.zeros(len(values)),
        gain=0.0,
    )


def _orthonormalise(gram: Any, nudged: Any) -> tuple[Any, Any]:
    """Combinations of the columns that are orthonormal, and those that are zero (Gram-Schmidt).

    What a column adds to the earlier ones is real only if nudging the data's last digit keeps it.
    """
    size = len(gram)
    kept, kept_nudged, null = (np.empty((0, size), dtype=object) for _ in range(3))
    for index, unit in enumerate(_decimals(np.eye(size))):
        new = unit - kept @ gram[index] @ kept
        moved = unit - kept_nudged @ nudged[index] @ kept_nudged
        square, moved_square = new @ gram @ new, moved @ nudged @ moved
        if square > gram[index, index].scaleb(-120) and square / 2 < moved_square < 2 * square:
            kept = np.vstack([kept, new / square.sqrt()])
            kept_nudged = np.vstack([kept_nudged, moved / moved_square.sqrt()])
        else:
            null = np.vstack([null, new * (10 * abs(new - moved) < abs(new)).astype(int)])
    return kept.T, null


def _rows(terms: list[Node], columns: Columns, nudge: Callable[[], Floats] | None = None) -> Any:
    """The terms' values. Arithmetic is exact; a column or another function's value is a double."""
    rows = len(next(iter(columns.values())))
    known: dict[Node, Any] = {}

    def value(node: Node) -> Any:
        if node not in known:
            whole = node.op == "^" and not node.args[1].names and node.args[1].label % 1 == 0
            if whole or node.op in ("+", "-", "*", "/", "neg", "square", "where"):
                known[node] = OPERATIONS[node.op](*map(value, node.args))
            else:
                double = np.broadcast_to(evaluate(node, columns), rows)
                known[node] = _decimals(double * (1 + nudge()) if nudge and node.names else double)
        return known[node]

    return np.array([value(term) for term in terms])
