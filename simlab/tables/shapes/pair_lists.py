"""Finds a long list in a table: a row for each pair of objects, and perhaps for each subject."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from simlab.arrays import Floats, Integers, numbered
from simlab.errors import InputError, listed
from simlab.tables.read.names import folded
from simlab.tables.shapes.matrices import Kind, Proximities
from simlab.tables.table import Table

MAX_CELLS = 100_000_000
MAX_COLUMNS = 20
PAIR_NAMES = re.compile(
    r"a b|i j|from to|source target|origin destination|first second|row col(?:umn)?"
    r"|(var|item|object|id|stimulus|name|sample)[1a] \1[2b]"
)
SUBJECT_NAME = re.compile(
    r"(?:subject|judge|rater|assessor|panell?ist|participant|respondent|person|source|matrix"
    r"|эксперт|испытуемый|被试|评价员)(?:id|no)?"
)
WEIGHT_NAME = re.compile(r"weights?|w|вес|权重")
KIND_NAMES: dict[Kind, re.Pattern[str]] = {
    "squared-distances": re.compile(r"squareddistances?|distances?squared|d2"),
    "dissimilarities": re.compile(r"dissim.*|dist(?:ances?.*)?|miles|km|расстояние.*|距离.*"),
    "similarities": re.compile(r"sim(?:ilarit.*)?|сходство|相似.*"),
    "correlations": re.compile(r"r|corr?|correlations?|cov(?:ariances?)?|корреляция|相关.*"),
}
# The columns that tell `simlab score`'s pairs, whose distances are squared.
SCORE_COLUMNS = {"a", "b", "distance", "conformity"}


def find_pair_columns(table: Table, *, certain: bool = False) -> Sequence[str]:
    """The two neighbouring columns that name the same objects, or nothing.

    Columns of whole numbers may as well be ratings, so unless `certain` they need a telling
    header, or must list most of the possible pairs.
    """
    columns = table.columns if len(table.columns) <= MAX_COLUMNS else []
    if len(columns) < 3:
        return ()
    for first, second in pairwise(columns):
        a, b = table.text(first), table.text(second)
        objects = {*a, *b} - {""}
        if not objects & {*a} & {*b}:
            continue
        numbers = [table.parse(label) for label in objects]
        if any(number is not None and number % 1 > 0 for number in numbers):
            continue
        pairs = len(set(zip(a, b, strict=True)))
        possible = len(objects) * (len(objects) - 1) / 2
        named = bool(PAIR_NAMES.fullmatch(f"{folded(first)} {folded(second)}"))
        others = [folded(name) for name in columns if name not in (first, second)]
        valued = any(kind.fullmatch(name) for kind in KIND_NAMES.values() for name in others)
        most_once = pairs == len(a) >= 0.7 * possible and len(columns) <= 4
        if certain or most_once or (named and (valued or len(columns) == 3)):
            return first, second
        if None in numbers and (named or valued or (len(objects) > 3 and pairs >= possible / 2)):
            return first, second
    return ()


def read_pairs(
    table: Table, ends: Sequence[str], value: str | None, subject: str | None, weight: str | None
) -> Proximities:
    """The matrices of a long list. Columns that are not given are recognised by their names."""
    ends = [table.find(name) for name in ends]
    taken = [*ends, *(table.find(name) for name in (value, subject, weight) if name)]
    rest = [name for name in table.columns if name not in taken]
    from_score = set(table.columns) >= SCORE_COLUMNS and value in (None, "distance")
    subject = subject or _named(rest, SUBJECT_NAME)
    weight = weight or _named(rest, WEIGHT_NAME)
    value = "distance" if from_score else value or _value_column(table, [*ends, subject, weight])

    labels, codes, respelt = _objects(table, ends)
    who, subjects = numbered(table.groups(subject) if subject else [""] * len(table))
    shape = (len(subjects), len(labels), len(labels))
    if np.prod(shape, dtype=float) > MAX_CELLS:
        raise InputError(
            f"{table.path} names {len(labels):,} objects and {len(subjects):,} subjects, whose "
            f"matrices would pass the limit of {MAX_CELLS:,} cells. Use fewer, or check --pair."
        )
    cells = np.ravel_multi_index((who, codes[::2], codes[1::2]), shape)
    values = _spread(table, value, cells, shape)
    weights = _spread(table, weight, cells, shape) if weight else None
    kinds = (kind for kind, names in KIND_NAMES.items() if names.fullmatch(folded(value)))
    parts = [f"objects in '{ends[0]}' and '{ends[1]}'", f"values in '{value}'"]
    parts += [f"subjects in '{subject}'"] if subject else []
    parts += [f"weights in '{weight}'"] if weight else []
    parts += [listed(respelt, 3)] if respelt else []
    what = "the pairs of simlab score" if from_score else "a list of pairs"
    return Proximities(
        labels,
        values,
        f"{what} ({', '.join(parts)})",
        subjects if subject else [],
        weights,
        "squared-distances" if from_score else next(kinds, None),
    )


def _named(columns: list[str], pattern: re.Pattern[str]) -> str | None:
    return next((name for name in columns if pattern.fullmatch(folded(name))), None)


def _value_column(table: Table, taken: list[str | None]) -> str:
    numeric = table.variables(exclude=taken)
    telling = [n for n in numeric if any(k.fullmatch(folded(n)) for k in KIND_NAMES.values())]
    if len(choices := telling or numeric) != 1:
        found = f"several columns of numbers: {listed(choices)}" if choices else "no other numbers"
        raise InputError(
            f"{table.path} is a list of pairs with {found}. Name the proximities with "
            "--value-column."
        )
    return choices[0]


def _objects(table: Table, ends: Sequence[str]) -> tuple[list[str], Integers, list[str]]:
    """The objects, the two of each row in turn, and the spellings that were taken for others.

    `Rome` and `rome` are one object, unless the list pairs such labels, as `Aa` with `aa`.
    """
    columns = (table.text(end, used=True) for end in ends)
    typed = [label for row in zip(*columns, strict=True) for label in row]
    if "" in typed:
        row, end = divmod(typed.index(""), 2)
        raise InputError(f"{table.place(row, ends[end])} is empty. Name both objects of each pair.")
    codes, spellings = numbered(typed)
    object_of, _ = numbered([folded(label) or label for label in spellings])
    merged = object_of[codes]
    if np.any((merged[::2] == merged[1::2]) & (codes[::2] != codes[1::2])):
        return spellings, codes, []
    labels = [spellings[first] for first in np.unique(object_of, return_index=True)[1]]
    taken = zip(spellings, (labels[index] for index in object_of), strict=True)
    return labels, merged, [f"'{one}' taken for '{other}'" for one, other in taken if one != other]


def _spread(table: Table, name: str, cells: Integers, shape: tuple[int, int, int]) -> Floats:
    """A column put into its cells. A pair may recur only with the same value."""
    numbers = table.numbers(name, allow_missing=True)
    given = ~np.isnan(numbers)
    matrices = np.full(shape, np.nan)
    matrices.flat[cells[given]] = numbers[given]
    if (clashes := np.flatnonzero(given & (matrices.flat[cells] != numbers))).size:
        first = int(clashes[0])
        again = int(np.flatnonzero(given & (cells == cells[first]))[-1])
        raise InputError(
            f"{table.place(again, name)} gives {numbers[again]:g} to a pair that has "
            f"{numbers[first]:g} at {table.place(first, name)}. If the rows come from different "
            "subjects or replications, name that column with --subject. If not, keep one."
        )
    return matrices
