"""Formula text to a tree. The text is only ever parsed, so it cannot run code."""

import math
from collections.abc import Callable, Iterable, Mapping, Set
from functools import partial, reduce
from itertools import pairwise
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats
from simlab.errors import InputError, suggest
from simlab.fitting.formula.expression import ONE, Node, apply, evaluate, name, number
from simlab.fitting.formula.tokens import Token, fault, tokenise

MAX_NESTING = 40

_PLAIN = "abs sign sqrt exp log sin cos tan asin acos atan sinh cosh tanh erf pnorm gamma lgamma"
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
type Functions = dict[str, tuple[int | None, Callable[..., Node]]]
"""name -> (number of arguments, or None for two or more; the tree it stands for)"""
FUNCTIONS: Functions = {
    **{op: (1, partial(apply, op)) for op in _PLAIN.split()},
    **{alias: (1, partial(apply, op)) for alias, op in _ALIASES.items()},
    "log10": (1, lambda u: apply("log", u) / number(math.log(10))),
    "log2": (1, lambda u: apply("log", u) / number(math.log(2))),
    "log1p": (1, lambda u: apply("log", ONE + u)),
    "expm1": (1, lambda u: apply("exp", u) - ONE),
    "erfc": (1, lambda u: number(2) * apply("pnorm", number(-math.sqrt(2)) * u)),
    "expit": (1, lambda u: ONE / (ONE + apply("exp", -u))),
    "logit": (1, lambda u: -apply("log", ONE / u - ONE)),
    "pow": (2, partial(apply, "^")),
    **dict.fromkeys(
        ("min", "pmin", "minimum"), (None, lambda *a: reduce(partial(apply, "min"), a))
    ),
    **dict.fromkeys(
        ("max", "pmax", "maximum"), (None, lambda *a: reduce(partial(apply, "max"), a))
    ),
    **dict.fromkeys(("where", "ifelse"), (3, partial(apply, "where"))),
}


class Formula:
    """A parsed formula. `fit` takes plain text too.

    Parameters
    ----------
    text : str
        `response ~ expression`, or an expression alone. Put a name that is not a plain word in
        backticks, or list it in `columns`.
    columns : iterable of str
        The data's column names. Their case is then forgiven.
    parameters : iterable of str
        The names that are to be fitted. By default, those that the data lack.

    Examples
    --------
    >>> Formula("y ~ a*x^2").evaluate({"a": 2, "x": [1, 3]}).tolist()
    [2.0, 18.0]
    """

    def __init__(
        self, text: str, *, columns: Iterable[str] = (), parameters: Iterable[str] = ()
    ) -> None:
        self.text, self.parameters = text.strip(), tuple(parameters)
        self.left, self.right, split = Parser(
            self.text, list(columns), {*self.parameters}
        ).formula()
        self.response = self.text[:split].strip()
        """The left side, as written."""
        self.names = self.right.ordered_names()
        """The columns and parameters of the right side, in order of appearance."""
        self.response_names = self.left.ordered_names() if self.left else ()
        self.text_columns = tuple(
            node.args[0].label
            for side in filter(None, (self.left, self.right))
            for node in side.walk()
            if node.op == "==" and node.args[1].op == "label"
        )
        """The columns that are compared with quoted labels."""

    def evaluate(self, values: Mapping[str, ArrayLike]) -> Floats:
        """The right side's value; NaN outside its domain.

        Parameters
        ----------
        values : dict
            A number or an array for each column and parameter. They broadcast.
        """
        for label in self.names:
            if label not in values:
                raise InputError(f"The formula '{self.text}' needs a value for '{label}'.")
        arrays = {
            label: np.asarray(values[label], dtype=str if label in self.text_columns else float)
            for label in self.names
        }
        with np.errstate(all="ignore"):
            return np.asarray(evaluate(self.right, arrays), dtype=np.float64)

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"


def as_formula(
    formula: str | Formula, columns: Iterable[str], parameters: Iterable[str] | None = None
) -> Formula:
    """The formula read against these columns, keeping as parameters those that are listed."""
    if isinstance(formula, Formula):
        parameters = formula.parameters or parameters
        formula = formula.text
    return Formula(formula, columns=columns, parameters=parameters or ())


def quote(column: str) -> str:
    """A column's name as a formula writes it."""
    if column.isidentifier():
        return column
    return f'"{column}"' if "`" in column else f"`{column}`"


class Parser:
    """Recursive descent. A power binds tighter than a sign, and groups from the right."""

    def __init__(
        self, text: str, columns: list[str], parameters: Set[str], functions: Functions = FUNCTIONS
    ) -> None:
        self.text, self.columns, self.functions = text, columns, functions
        self.tokens = tokenise(text, columns, parameters, functions.keys())[::-1]
        self.nesting = 0
        # In e^(-b*x) the e is Euler's number, unless it is also used in some other way.
        after_e = {after.kind for after, token in pairwise(self.tokens) if token.text == "e"}
        self.euler = name("e") if after_e == {"^"} and "e" not in {*columns, *parameters} else None

    def _fail(self, position: int, cause: str) -> NoReturn:
        raise fault(self.text, position, cause)

    def _take(self, *kinds: str) -> str | None:
        return self.tokens.pop().kind if self.tokens[-1].kind in kinds else None

    def _expect(self, kind: str) -> None:
        token = self.tokens[-1]
        if self._take(kind):
            return
        if token.kind in ("name", "column", "label", "number", "("):
            self._fail(
                token.position,
                f"an operator is missing before '{token.text}'. Write * to multiply, and check "
                "the spelling of a column name that has spaces, or put it in backticks",
            )
        cause = "a ')' is missing" if kind == ")" else f"'{token.text}' is out of place"
        self._fail(token.position, cause)

    def formula(self) -> tuple[Node | None, Node, int]:
        """The two sides, and where the left one ends."""
        left, right, split = None, self._comparison(), self.tokens[-1].position
        if self._take("~"):
            left, right = right, self._comparison()
        self._expect("end")
        return left, right, split if left else 0

    def _comparison(self) -> Node:
        node = self._side()
        if op := self._take("<", "<="):
            return apply(op, node, self._sum())
        if op := self._take(">", ">="):
            return apply(op.replace(">", "<"), self._sum(), node)
        position = self.tokens[-1].position
        if op := self._take("==", "!="):
            node, other = sorted([node, self._side()], key=lambda side: side.op == "label")
            if other.op == "label" and node.op != "name":
                self._fail(
                    position, f"only a column can be compared with the label '{other.label}'"
                )
            equal = apply("==", node, other)
            return equal if op == "==" else ONE - equal
        return node

    def _side(self) -> Node:
        if self.tokens[-1].kind != "label":
            return self._sum()
        label = self.tokens.pop()
        if self.tokens[-1].kind not in ("==", "!=", ")", ",", "end"):
            self._fail(label.position, "a comparison with a label needs brackets around it")
        return Node("label", label=label.text.strip())

    def _sum(self) -> Node:
        node = self._product()
        while op := self._take("+", "-"):
            node = apply(op, node, self._product())
        return node

    def _product(self) -> Node:
        node = self._signed()
        while op := self._take("*", "/"):
            node = apply(op, node, self._signed())
        return node

    def _signed(self) -> Node:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            self._fail(self.tokens[-1].position, f"it is nested over {MAX_NESTING} deep")
        if sign := self._take("+", "-"):
            node = -self._signed() if sign == "-" else self._signed()
        else:
            node = self._atom()
            if self._take("^"):
                power = self._signed()
                natural = node == self.euler and not power.names.isdisjoint(self.columns)
                node = apply("exp", power) if natural else apply("^", node, power)
        self.nesting -= 1
        return node

    def _atom(self) -> Node:
        token = self.tokens.pop()
        if token.kind == "number":
            return number(float(token.text))
        if token.kind == "name" and self._take("("):
            return self._call(token)
        if token.kind == "name" and token.text in ("pi", "π") and token.text not in self.columns:
            return number(math.pi)
        if token.kind in ("name", "column"):
            return name(token.text)
        if token.kind != "(":
            found = f"'{token.text}'" if token.text else "the end"
            self._fail(token.position, f"a number, a name or '(' must come before {found}")
        node = self._comparison()
        self._expect(")")
        return node

    def _call(self, token: Token) -> Node:
        if token.text not in self.functions:
            self._fail(
                token.position,
                f"'{token.text}' is not a known function. To multiply, write {token.text}*(...). "
                + suggest(token.text, self.functions),
            )
        args = [self._comparison()]
        while self._take(","):
            args.append(self._comparison())
        self._expect(")")
        count, build = self.functions[token.text]
        if len(args) != count if count else len(args) < 2:
            wanted = {None: "two or more arguments", 1: "one argument"}.get(count)
            self._fail(
                token.position,
                f"{token.text}() takes {wanted or f'{count} arguments'}, not {len(args)}",
            )
        return build(*args)
