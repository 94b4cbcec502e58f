"""Which names in a formula are columns and which are parameters."""

import re
from collections.abc import Sequence, Set
from difflib import SequenceMatcher
from string import digits
from unicodedata import east_asian_width

from simlab.errors import InputError, suggest
from simlab.fitting.formula.expression import Node
from simlab.fitting.formula.parser import Formula


def split_names(
    formula: Formula,
    columns: Sequence[str],
    vouched: Set[str] = frozenset(),
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The predictors and the parameters of a formula.

    A name that is not a column is a parameter, unless it looks like a misspelt column and the
    caller has not `vouched` for it. If the formula lists its parameters there is no guessing.
    """
    declared = formula.parameters
    place = f"Formula '{formula.text}'"
    if not formula.response_names:
        raise InputError(f"{place} has no response. Write it as: COLUMN ~ expression.")
    for label in formula.response_names:
        if label not in columns:
            raise InputError(
                f"{place}: '{label}', left of the ~, is not a column. {suggest(label, columns)}"
            )
    for label in formula.text_columns:
        if label not in columns:
            raise InputError(
                f"{place}: '{label}' is compared with a label, but is not a column. "
                + suggest(label, columns)
            )
    for label in declared:
        if label not in formula.names:
            raise InputError(f"{place} has no parameter '{label}'. {suggest(label, formula.names)}")
    parameters = tuple(
        label
        for label in formula.names
        if (label in declared if declared else label not in columns)
    )
    predictors = tuple(label for label in formula.names if label not in parameters)
    for label in predictors:
        if label not in columns:
            raise InputError(
                f"{place}: '{label}' is neither a column nor a listed parameter. "
                + suggest(label, columns)
            )
    if set(formula.response_names) <= set(predictors):
        raise InputError(
            f"{place} has its response '{formula.response_names[0]}' on both sides. If it is a "
            "parameter on the right, give it another name."
        )
    if not parameters:
        raise InputError(
            f"{place} has no parameter to fit: every name in it is a column. Give the parameters "
            "names that no column has."
        )
    if not declared:
        doubtful = [label for label in parameters if label not in vouched]
        _refuse_misspellings(formula, doubtful, predictors, columns)
    if not predictors:
        unused = [column for column in columns if column not in formula.response_names]
        raise InputError(
            f"{place} names no column right of the ~: none of {', '.join(parameters)} is one. "
            + suggest(max(parameters, key=len), unused)
        )
    return predictors, parameters


def _refuse_misspellings(
    formula: Formula, parameters: Sequence[str], predictors: Sequence[str], columns: Sequence[str]
) -> None:
    used = {*predictors, *formula.response_names}
    unused = [column for column in columns if column not in used]

    def refuse(label: str, choices: Sequence[str]) -> None:
        raise InputError(
            f"Formula '{formula.text}': '{label}' is not a column. {suggest(label, choices)} "
            "If it is meant as a parameter, list all the parameters with the `parameters` option."
        )

    for label in parameters:
        if not label.isidentifier():
            refuse(label, columns)
        for column in columns:
            if _resembles(label, column, column in used):
                refuse(label, [column])
    # Two names that only ever act as one, as in b*rain, suggest that one was meant to be data.
    single = {label for label in parameters if _occurrences(formula.right, label) == 1}
    for node in formula.right.walk():
        constant = [part for part in _factors(node) if part.names.isdisjoint(predictors)]
        merged = [label for part in constant for label in part.ordered_names() if label in single]
        if node.op in ("+", "-") or len(merged) < 2:
            continue
        for label in merged:
            if kin := [column for column in columns if _is_akin(label, column, column in used)]:
                refuse(label, [column for column in kin if column in unused] or unused or kin)
        if unused and node.names <= single and _is_addend(node, formula.right):
            refuse(max(reversed(merged), key=len), unused)


def _resembles(label: str, column: str, column_is_used: bool) -> bool:
    """Whether `label` is the column's name but for case, punctuation or a slip of the hand."""
    a, b = (re.sub(r"[\W_]", "", text.casefold()) for text in (label, column))
    if a == b:
        # T beside t is a common way to name a period.
        return len(a) > 1 or not column_is_used
    if column_is_used and b in a and (len(a) > len(b) + 1 or a[-1].isdigit() or len(b) < 4):
        return False  # Named after the column on purpose: dose50, xmid, t0.
    if min(len(a), len(b)) < 3 or max(len(a), len(b)) < 4:
        return False
    return sorted(a) == sorted(b) or SequenceMatcher(None, a, b).ratio() >= 0.8


def _is_akin(label: str, column: str, column_is_used: bool) -> bool:
    """A weaker likeness: x3 to x1, dbh to "dbh (cm)", or a shared Chinese character."""
    a, b = label.casefold(), column.casefold()
    if a[-1].isdigit() and a.rstrip(digits) == b.rstrip(digits) != b:
        return True
    shared = {letter for letter in set(a) & set(b) if east_asian_width(letter) == "W"}
    alike = a in b or bool(shared) or SequenceMatcher(None, a, b).ratio() > 0.6
    return alike and len(a) > 1 and not column_is_used


def _factors(node: Node) -> list[Node]:
    if node.op in ("*", "/", "neg"):
        return [factor for arg in node.args for factor in _factors(arg)]
    return [node]


def _is_addend(part: Node, tree: Node) -> bool:
    return any(node.op in ("+", "-") and part in node.args for node in tree.walk())


def _occurrences(tree: Node, label: str) -> int:
    return sum(node.label == label for node in tree.walk())
