"""Arithmetic as a tree: the operations allowed, their derivatives, and linearity."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np


def _special(name: str) -> Callable[..., Any]:
    def call(argument: Any) -> Any:
        from scipy import special

        return getattr(special, name)(argument)

    return call


def _indicator(compare: np.ufunc) -> Callable[..., Any]:
    return lambda left, right: compare(left, right) * 1.0


# Every operation that a formula can perform. Nothing else is ever called.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "<": _indicator(np.less),
    "<=": _indicator(np.less_equal),
    "==": _indicator(np.equal),
    "neg": np.negative,
    "square": np.square,
    "min": np.minimum,
    "max": np.maximum,
    "where": lambda condition, yes, no: np.where(condition != 0, yes, no),
    "abs": np.abs,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "erf": _special("erf"),
    "pnorm": _special("ndtr"),
    "gamma": _special("gamma"),
    "lgamma": _special("gammaln"),
    "digamma": _special("digamma"),
}


class Node:
    """An operation on other nodes, or a "number", "name" or "label". Equal trees are equal."""

    __slots__ = ("_hash", "args", "label", "names", "op")

    def __init__(self, op: str, args: tuple[Node, ...] = (), label: Any = None) -> None:
        self.op, self.args, self.label = op, args, label
        self.names: frozenset[str] = frozenset((label,) if op == "name" else ())
        for arg in args:
            self.names |= arg.names
        self._hash = hash((op, args, label))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Node)
            and self._hash == other._hash
            and (self.op, self.label, self.args) == (other.op, other.label, other.args)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # The hash of a string differs between processes, so it must be worked out afresh.
        return Node, (self.op, self.args, self.label)

    def __add__(self, other: Node) -> Node:
        return other if self is ZERO else self if other is ZERO else apply("+", self, other)

    def __sub__(self, other: Node) -> Node:
        return self if other is ZERO else -other if self is ZERO else apply("-", self, other)

    def __mul__(self, other: Node) -> Node:
        if self is ZERO or other is ZERO:
            return ZERO
        return other if self is ONE else self if other is ONE else apply("*", self, other)

    def __truediv__(self, other: Node) -> Node:
        return self if self is ZERO or other is ONE else apply("/", self, other)

    def __pow__(self, other: Node) -> Node:
        return self if other is ONE else apply("^", self, other)

    def __neg__(self) -> Node:
        return self.args[0] if self.op == "neg" else apply("neg", self)

    def walk(self) -> Iterator[Node]:
        """This node and all below it, from left to right."""
        yield self
        for arg in self.args:
            yield from arg.walk()

    def ordered_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.label for node in self.walk() if node.op == "name"))


ZERO, ONE, TWO = (Node("number", label=value) for value in (0.0, 1.0, 2.0))


def number(value: float) -> Node:
    return ZERO if value == 0 else ONE if value == 1 else Node("number", label=float(value))


def name(label: str) -> Node:
    return Node("name", label=label)


def apply(op: str, *args: Node) -> Node:
    """The node for an operation. Operations on numbers alone are done at once."""
    if op == "^" and args[1] == TWO:
        op, args = "square", args[:1]
    node = Node(op, args)
    if node.names:
        return node
    with np.errstate(all="ignore"):
        return number(OPERATIONS[op](*(arg.label for arg in args)))


def evaluate(node: Node, values: Mapping[str, Any]) -> Any:
    if node.args:
        return OPERATIONS[node.op](*[evaluate(arg, values) for arg in node.args])
    return values[node.label] if node.op == "name" else node.label


def rounding_error(tree: Node, values: Mapping[str, Any]) -> Any:
    """How far the tree's value moves when every step is off in its last bits."""

    def exact_and_nudged(node: Node, nudge: float) -> tuple[Any, Any]:
        if not node.args:
            return (evaluate(node, values),) * 2
        # Siblings are nudged in opposite directions, so that their errors do not cancel.
        pairs = [exact_and_nudged(arg, nudge * (-1) ** side) for side, arg in enumerate(node.args)]
        value, moved = (OPERATIONS[node.op](*args) for args in zip(*pairs, strict=True))
        # Small whole numbers are exact: a nudge would make (-2)^3 or (1 - exp(0))^c undefined.
        exact = (value == np.rint(value)) & (np.abs(value) < 1e6)
        return value, np.where(exact, moved, moved * (1 + nudge))

    value, moved = exact_and_nudged(tree, 4e-16)
    return moved - value


_ARITHMETIC: dict[str, Callable[..., Node]] = {
    "+": Node.__add__,
    "-": Node.__sub__,
    "*": Node.__mul__,
    "/": Node.__truediv__,
}


def substitute(node: Node, replacements: Mapping[str, Node]) -> Node:
    """The tree with names replaced, and with the terms that this makes zero left out."""
    if node.names.isdisjoint(replacements):
        return node
    if node.op == "name":
        return replacements[node.label]
    args = [substitute(arg, replacements) for arg in node.args]
    return _ARITHMETIC[node.op](*args) if node.op in _ARITHMETIC else apply(node.op, *args)


def is_linear(node: Node, names: Set[str]) -> bool:
    """Whether the tree is a constant plus a weighted sum of `names`."""
    if node.op == "name" or node.names.isdisjoint(names):
        return True
    holds = [not arg.names.isdisjoint(names) for arg in node.args]
    keeps_linearity = (
        node.op in ("+", "-", "neg")
        or (node.op == "*" and not all(holds))
        or (node.op == "/" and not holds[1])
        or (node.op == "where" and not holds[0])
    )
    return keeps_linearity and all(is_linear(arg, names) for arg in node.args)


def is_kinked(tree: Node | None, names: Iterable[str]) -> bool:
    """Whether the tree has a corner or a jump that moves with one of `names`."""
    kinks = ("min", "max", "abs", "sign", "<", "<=")
    nodes = tree.walk() if tree else ()
    return any(node.op in kinks and not node.names.isdisjoint(names) for node in nodes)


def gradient(root: Node, names: Set[str]) -> dict[str, Node]:
    """The derivative by each name. Working down from the root lets them share their factors."""
    derivatives = dict.fromkeys(names, ZERO)

    def descend(node: Node, outer: Node) -> None:
        if node.op == "name":
            derivatives[node.label] += outer
        for side, arg in enumerate(node.args):
            if not arg.names.isdisjoint(names):
                descend(arg, _chain(node, side, outer))

    if not root.names.isdisjoint(names):
        descend(root, ONE)
    return derivatives


def _chain(node: Node, side: int, outer: Node) -> Node:
    """`outer` times the derivative of `node` by its argument number `side`."""
    u, v = node.args[0], node.args[-1]
    match node.op, side:
        case ("+", _) | ("-", 0):
            return outer
        case ("-", 1) | ("neg", _):
            return -outer
        case "*", _:
            return outer * node.args[1 - side]
        case "/", 0:
            return outer / v
        case "/", 1:
            return -outer * node / v
        case "^", 0:
            return outer * v * u ** (v - ONE)
        case "^", 1:
            return outer * node * apply("log", u)
        case ("min", 0) | ("max", 1):
            return outer * apply("<=", u, v)
        case ("min", 1) | ("max", 0):
            return outer * apply("<", v, u)
        case "where", 1:
            return apply("where", u, outer, ZERO)
        case "where", 2:
            return apply("where", u, ZERO, outer)
        case ("<" | "<=" | "==" | "sign" | "where", _):
            return ZERO
    return outer * _SLOPES[node.op](u, node)


# The derivative of each function f at u, from u and f(u).
_SLOPES: dict[str, Callable[[Node, Node], Node]] = {
    "square": lambda u, f: TWO * u,
    "abs": lambda u, f: apply("sign", u),
    "sqrt": lambda u, f: number(0.5) / f,
    "exp": lambda u, f: f,
    "log": lambda u, f: ONE / u,
    "sin": lambda u, f: apply("cos", u),
    "cos": lambda u, f: -apply("sin", u),
    "tan": lambda u, f: ONE + f**TWO,
    "asin": lambda u, f: ONE / apply("sqrt", ONE - u**TWO),
    "acos": lambda u, f: -ONE / apply("sqrt", ONE - u**TWO),
    "atan": lambda u, f: ONE / (ONE + u**TWO),
    "sinh": lambda u, f: apply("cosh", u),
    "cosh": lambda u, f: apply("sinh", u),
    "tanh": lambda u, f: ONE - f**TWO,
    "erf": lambda u, f: number(2 / math.sqrt(math.pi)) * apply("exp", -(u**TWO)),
    "pnorm": lambda u, f: apply("exp", -(u**TWO) / TWO) / number(math.sqrt(2 * math.pi)),
    "gamma": lambda u, f: f * apply("digamma", u),
    "lgamma": lambda u, f: apply("digamma", u),
}
