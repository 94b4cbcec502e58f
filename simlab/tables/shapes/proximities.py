"""Reads a table as MDS input: matrices, a list of pairs, or the variables of each object."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from simlab.arrays import Floats
from simlab.errors import InputError, listed
from simlab.tables.read.names import folded
from simlab.tables.shapes.matrices import Proximities, find_matrix, label_key, looks_like_matrix
from simlab.tables.shapes.pair_lists import WEIGHT_NAME, find_pair_columns, read_pairs
from simlab.tables.table import Table

__all__ = [
    "LayoutOptions",
    "Proximities",
    "Variables",
    "read_pairwise",
    "read_proximities",
    "read_weights",
    "stacked",
]


class LayoutOptions(BaseModel):
    """How a file holds its objects. Whatever is left unset is worked out from the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    layout: Literal["auto", "matrix", "pairs", "variables"] = Field(
        default="auto",
        description="A square matrix or triangle, a list of pairs, or a row of variables for each "
        "object.",
    )
    pair: list[str] = Field(
        default=[], description="In a list of pairs, the two columns that name the objects."
    )
    value_column: str | None = Field(
        default=None, description="In a list of pairs, the column of proximities."
    )
    subject: str | None = Field(
        default=None, description="In a list of pairs, the column of subjects or replications."
    )
    weight_column: str | None = Field(
        default=None, description="In a list of pairs, the column of weights."
    )
    variables: list[str] = Field(
        default=[], description="A variable to compare the rows on. By default, all the numbers."
    )
    exclude: list[str] = Field(default=[], description="A column that is not a variable.")
    group: str | None = Field(
        default=None, description="In a table of variables, a column to mark on the map."
    )

    @field_validator("pair")
    @classmethod
    def _two_columns(cls, names: list[str]) -> list[str]:
        if names and (len(names) != 2 or names[0] == names[1]):
            raise ValueError("give two different columns, as in --pair from --pair to")
        return names


@dataclass(frozen=True, eq=False)
class Variables:
    """A row for each object."""

    labels: list[str]
    names: list[str]
    values: Floats
    """(objects, variables), NaN where missing."""
    groups: list[str]

    def complete(self) -> tuple[Variables, list[str]]:
        """The rows that lack no value, and the labels of the others."""
        lacks = np.asarray(np.isnan(self.values).any(axis=1))
        labels, groups = (list(compress(names, ~lacks)) for names in (self.labels, self.groups))
        whole = Variables(labels, self.names, self.values[~lacks], groups)
        return whole, list(compress(self.labels, lacks))


def read_proximities(table: Table, options: LayoutOptions) -> Proximities | Variables:
    """Take the input of a scaling from a table.

    Parameters
    ----------
    table : Table
        A matrix, a triangle, a stack of them, a list of pairs, or a row for each object.
    options : LayoutOptions
        Which of these it is, and which columns hold what.

    Returns
    -------
    Proximities or Variables
        `Variables` if the rows have yet to be compared.
    """
    layout = options.layout
    for_pairs = options.pair or options.value_column or options.subject or options.weight_column
    if layout == "auto" and for_pairs:
        layout = "pairs"
    elif layout == "auto" and (options.variables or options.exclude or options.group):
        layout = "variables"

    if layout in ("auto", "matrix"):
        if matrix := find_matrix(table, certain=layout == "matrix"):
            return matrix
        if layout == "matrix":
            raise InputError(
                f"{table.path} is neither a square matrix nor a triangle. Give every object one "
                "row and one column, or choose another --layout."
            )
    if layout in ("auto", "pairs"):
        if ends := options.pair or find_pair_columns(table, certain=layout == "pairs"):
            return read_pairs(
                table, ends, options.value_column, options.subject, options.weight_column
            )
        if layout == "pairs":
            raise InputError(
                f"{table.path} has no two neighbouring columns that name the same objects. Name "
                "them with --pair FIRST --pair SECOND."
            )
    found = _variables(table, options)
    rows, columns = found.values.shape
    if layout == "auto" and (columns == 1 or (rows == columns and looks_like_matrix(found.values))):
        shape = "has one column of numbers" if columns == 1 else "has a square of numbers"
        raise InputError(
            f"{table.path} {shape}, but no labels that make it a matrix or a list of pairs. "
            "Correct the labels, name the columns of a list with --pair, or give --layout "
            "variables."
        )
    return found


def read_pairwise(table: Table, options: LayoutOptions) -> Proximities:
    """Like `read_proximities`, for a further file that must give a value for each pair.

    Parameters
    ----------
    table : Table
        A matrix, a triangle, a stack of them or a list of pairs.
    options : LayoutOptions
        Which of these it is, and which columns hold what.

    Returns
    -------
    Proximities
    """
    found = read_proximities(table, options)
    if isinstance(found, Variables):
        raise InputError(
            f"{table.path} is no square matrix, triangle or list of pairs. Lay it out like the "
            "main file."
        )
    return found


def read_weights(table: Table, labels: Sequence[str], subjects: Sequence[str]) -> Floats:
    """Take the weights of the pairs from a table.

    Parameters
    ----------
    table : Table
        One matrix or list for all the subjects, or one for each.
    labels : sequence of str
        The objects, in the order wanted.
    subjects : sequence of str
        The subjects, if the data has any.

    Returns
    -------
    ndarray of shape (subjects, objects, objects)
    """
    listed_as = next((name for name in table.columns if WEIGHT_NAME.fullmatch(folded(name))), None)
    found = read_pairwise(table, LayoutOptions(value_column=listed_as))
    if len(found.labels) != len(labels) or found.subjects not in ([], list(subjects)):
        raise InputError(
            f"{table.path} has weights for {len(found.labels)} objects and "
            f"{len(found.values)} subjects, which are not those of the data. Give every object, "
            "with one matrix in all or one for each subject in the same order."
        )
    weights = _matched(found, labels, table.path)
    return np.broadcast_to(weights, (max(len(subjects), 1), *weights.shape[1:]))


def _variables(table: Table, options: LayoutOptions) -> Variables:
    excluded = [table.find(name) for name in (*options.exclude, options.group) if name]
    chosen = [*map(table.find, options.variables)] or table.variables(excluded)
    names = [name for name in dict.fromkeys(chosen) if name not in excluded]
    values = table.matrix(names, allow_missing=True)
    if not names or np.isnan(values).all():
        raise InputError(
            f"{table.path} holds no matrix, no list of pairs and no column of numbers. Check the "
            "file, or say how to read it with --layout and --delimiter."
        )
    groups = table.groups(options.group) if options.group else []
    return Variables(table.ids(), names, values, groups)


def _matched(found: Proximities, labels: Sequence[str], source: object) -> Floats:
    """The values of `found` in the order of `labels`, NaN for the objects that it lacks."""
    if list(labels) == found.labels or (not found.labelled and len(labels) == len(found.labels)):
        return found.values
    place = {label_key(label): index for index, label in enumerate(labels)}
    if strangers := [label for label in found.labels if label_key(label) not in place]:
        raise InputError(
            f"{source} names objects that the main file does not: {listed(strangers)}. Use the "
            "same labels in every file."
        )
    index = np.array([place[label_key(label)] for label in found.labels])
    if len(set(index)) < len(index):
        raise InputError(f"{source} repeats a label, so it cannot be matched. Make them distinct.")
    values = np.full((len(found.values), len(labels), len(labels)), np.nan)
    values[:, index[:, None], index] = found.values
    return values


def stacked(parts: Sequence[Proximities], sources: Sequence[str]) -> Proximities:
    """Combine the matrices of several files.

    Parameters
    ----------
    parts : sequence of Proximities
        What each file holds. The first sets the order of the objects.
    sources : sequence of str
        The files' names, which go into those of the subjects.

    Returns
    -------
    Proximities
    """
    first = parts[0]
    if len(parts) == 1:
        return first
    if any(part.weights is not None or part.kind != first.kind for part in parts):
        raise InputError(
            "Files can be combined only if they hold the same kind of value and no weights. Put "
            "them in one list of pairs with a subject column."
        )
    named = list(zip(parts, sources, strict=True))
    values = np.concatenate([_matched(part, first.labels, source) for part, source in named])
    subjects = [f"{source} {s}".strip() for part, source in named for s in part.subjects or [""]]
    layout = f"{first.layout}, the first of {len(parts)} files"
    return Proximities(first.labels, values, layout, subjects, kind=first.kind)
