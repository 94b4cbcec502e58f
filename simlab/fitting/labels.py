"""Columns of labels. A model sees each label as its position among the column's levels."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simlab.arrays import Floats, as_floats
from simlab.errors import InputError, suggest
from simlab.fitting.formula.expression import Node, number

type Levels = Mapping[str, Sequence[str]]
"""Each text column's distinct labels."""


def as_labels(column: Any) -> list[str | None]:
    """Each cell as text, or None where it is missing."""
    cells = np.asarray(column, dtype=object).ravel().tolist()
    labels = {cell: _label(cell) for cell in set(cells)}
    return [labels[cell] for cell in cells]


def _label(cell: object) -> str | None:
    if isinstance(cell, float):
        # A column of whole numbers turns to floats as soon as one is missing.
        return None if math.isnan(cell) else str(cell).removesuffix(".0")
    text = str(cell).strip()
    return None if cell is None or text in ("", "<NA>", "NaT") else text


def levels_of(column: Any) -> tuple[str, ...]:
    """The labels in order of appearance or, if they are all numbers, of size."""
    labels = [label for label in dict.fromkeys(as_labels(column)) if label is not None]
    try:
        return tuple(sorted(labels, key=float))
    except ValueError:
        return tuple(labels)


def read_column(values: Any, name: str, levels: Levels, ndim: int | tuple[int, ...] = 1) -> Floats:
    """A column as numbers, with NaN for a missing cell."""
    if name not in levels:
        return as_floats(values, name, ndim=ndim, allow_nan=True)
    labels = as_labels(values)
    codes = {label: _code(label, name, levels) for label in dict.fromkeys(labels)}
    return np.reshape([codes[label] for label in labels], np.shape(values))


def labelled(columns: Mapping[str, Floats], levels: Levels) -> dict[str, Any]:
    """The columns, with labels in place of their codes."""
    return {
        name: np.array(levels[name], dtype=object)[column.astype(int)] if name in levels else column
        for name, column in columns.items()
    }


def with_codes(tree: Node, levels: Levels) -> Node:
    """The tree with codes in place of the labels that it compares columns with."""
    if tree.op == "==" and tree.args[1].op == "label":
        column, label = tree.args
        return Node("==", (column, number(_code(label.label, column.label, levels))))
    if tree.op == "name" and tree.label in levels:
        raise InputError(
            f"'{tree.label}' is read as labels, so a formula cannot also use it as a number. "
            f'Compare it with a quoted label, as in {tree.label} == "{levels[tree.label][0]}".'
        )
    if tree.names.isdisjoint(levels):
        return tree
    return Node(tree.op, tuple(with_codes(arg, levels) for arg in tree.args))


def _code(label: str | None, name: str, levels: Levels) -> float:
    if label is None:
        return math.nan
    if label not in levels[name]:
        raise InputError(f"No fitted row has '{label}' as {name}. {suggest(label, levels[name])}")
    return float(levels[name].index(label))
