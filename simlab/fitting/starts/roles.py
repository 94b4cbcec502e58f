"""What a parameter does in its formula, read from the path between it and the root.

A parameter matters only while the term that holds it is comparable with what it meets: b·x with
the 1 it is added to, m with the x it is taken from, an exponent with 1. Each such meeting is a
`Role`, which says what the term should be and so, solved backwards, what the parameter should be.
"""

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from simlab.fitting.formula.expression import Node, apply, evaluate, name, number

type Kind = Literal[
    "position", "phase", "frequency", "rate", "base", "ratio", "balance", "response"
]
type Path = tuple[tuple[Node, int], ...]
"""From a parameter upwards: each node, and which of its arguments the path comes from."""

_SUMS = ("+", "-")
_CONTESTS = ("min", "max", "<", "<=")
_PERIODIC = ("sin", "cos", "tan")
_SCALINGS = ("*", "/", "neg", "square", "sqrt", "abs")
_INVERSES: dict[str, Callable[[Any], Any]] = {
    "neg": np.negative,
    "sqrt": np.square,
    "exp": lambda value: np.log(np.abs(value)),
    "log": np.exp,
    "square": lambda value: np.sqrt(np.abs(value)),
    "sinh": np.arcsinh,
    "tanh": np.arctanh,
    "atan": np.tan,
    "asin": np.sin,
}


@dataclass(frozen=True, eq=False)
class Role:
    kind: Kind
    path: Path
    """The steps from the parameter to the term."""
    term: Node
    other: Node | None = None
    """What the term meets: the value that cancels it, or the exponent of a base."""
    needs: frozenset[str] = frozenset()
    """The names that must have values first."""


@lru_cache(maxsize=256)
def find_roles(
    tree: Node, label: str, columns: frozenset[str], linear: frozenset[str]
) -> list[Role]:
    """The roles of every occurrence of the parameter `label`. Each group's search asks for them."""
    return [role for path in paths_to(tree, label) for role in _climb(path, label, columns, linear)]


def usual_roles(label: str, columns: Set[str]) -> list[Role]:
    """The ways in which a parameter most often meets the data, for a model that cannot be read."""
    parameter = name(label)
    roles = [Role("response", (), parameter)]
    for x in map(name, columns):
        for tree in (
            x - parameter,
            apply("exp", parameter * x),
            apply("exp", x / parameter),
            apply("exp", parameter / x),
            apply("sin", parameter * x),
            apply("sin", parameter / x),
            apply("sin", number(2 * np.pi) * x / parameter),
        ):
            roles += [
                r
                for r in find_roles(tree, label, frozenset(columns), frozenset())
                if r.kind != "response"
            ]
    return roles


def paths_to(node: Node, label: str) -> Iterator[Path]:
    if node.op == "name":
        yield ()
    for side, arg in enumerate(node.args):
        if label in arg.names:
            yield from ((*path, (node, side)) for path in paths_to(arg, label))


def _climb(path: Path, label: str, columns: Set[str], linear: Set[str]) -> Iterator[Role]:
    if not path:
        return
    siblings = [
        (node, arg) for node, side in path for arg in node.args[:side] + node.args[side + 1 :]
    ]
    if all(node.op in _SUMS or arg.names.isdisjoint(linear) for node, arg in siblings):
        factors = (arg.names for node, arg in siblings if node.op not in _SUMS)
        yield Role("response", path, path[-1][0], needs=frozenset().union(*factors))

    term = path[0][0].args[path[0][1]]
    steps: Path = ()

    def role(kind: Kind, other: Node | None = None) -> Role:
        return Role(kind, steps, term, other, term.names | (other.names if other else term.names))

    for node, side in path:
        sibling = node.args[1 - side] if len(node.args) == 2 else None
        varies = not term.names.isdisjoint(columns)
        if node.names == {label}:
            steps, term = (*steps, (node, side)), node
        elif sibling and node.op in _SUMS + _CONTESTS:
            if sibling.names.isdisjoint(linear):
                moves = not sibling.names.isdisjoint(columns)
                cancelling = -sibling if node.op == "+" else sibling
                yield role("position" if moves and not varies else "balance", cancelling)
            if node.op in _CONTESTS:
                return
        elif sibling and not sibling.names.isdisjoint(linear):
            return
        elif node.op in _SCALINGS or (node.op == "^" and not node.args[1].names):
            if varies and node.op == "^":
                yield role("ratio")
            term = Node(node.op, (*node.args[:side], term, *node.args[side + 1 :]))
            steps = (*steps, (term, side))
        elif node.op in _PERIODIC:
            whole = node.args[0].names.isdisjoint(columns)
            yield role("frequency" if varies and not whole else "phase")
            return
        elif sibling and node.op == "^" and side == 1:
            term = Node("*", (term, apply("log", apply("abs", sibling))))
            steps = (*steps, (term, 0))
            if not term.names.isdisjoint(columns):
                yield role("rate")
            return
        elif node.op in ("^", "log"):
            if varies:
                yield role("ratio")
            elif sibling and not sibling.names.isdisjoint(columns):
                yield role("base", sibling)
            return
        elif node.op != "where":
            if varies:
                yield role("rate")
            return


def solve_for(path: Path, target: Any, values: Mapping[str, Any], unknown: Set[str]) -> Any:
    """The parameter at which the top of `path` equals `target`, taking `unknown` addends as 0."""
    for node, side in reversed(path):
        if len(node.args) != 2 or node.op in _CONTESTS:
            target = _INVERSES.get(node.op, np.asarray)(target)
            continue
        sibling = node.args[1 - side]
        dropped = node.op in _SUMS and not sibling.names.isdisjoint(unknown)
        other = 0.0 if dropped else evaluate(sibling, values)
        match node.op, side:
            case "+", _:
                target = target - other
            case "-", 0:
                target = target + other
            case "-", 1:
                target = other - target
            case "*", _:
                target = target / other
            case "/", 0:
                target = target * other
            case "/", 1:
                target = other / target
            case "^", 0:
                target = np.abs(target) ** np.divide(1, other)
            case "^", 1:
                target = np.log(np.abs(target)) / np.log(np.abs(other))
    return target


def multiplies_exponential(role: Role, label: str, columns: Set[str]) -> bool:
    """Whether the parameter must change by factors to offset another, as b in b·exp(-c·x)."""
    if not role.path or role.kind in ("response", "position"):
        return False
    for node, side in role.path:
        if node.op not in _SCALINGS:
            return False
        for factor in node.args[1 - side].walk() if len(node.args) == 2 else ():
            if factor.op in ("exp", "^") and factor.args[-1].names - columns - {label}:
                return not factor.names.isdisjoint(columns)
    return False
