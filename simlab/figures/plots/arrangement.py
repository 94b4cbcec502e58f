"""Which key of a study runs along x, which takes the colours, and which make the panels.

Every key that varies gets one of these places, so no level is ever left out of a figure.
Importing this does not import matplotlib.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simlab.errors import InputError, listed, suggest
from simlab.figures.plot import Plot

if TYPE_CHECKING:
    import pandas as pd

MOST_PANELS = 12
MOST_LINES = 8
"""More numbers than this are told apart by a colour bar, and drawn without error bars."""

# No key has these names. LOW and HIGH end the value's 95% Monte Carlo interval.
VALUE, LOW, HIGH, NOMINAL = " value", " low", " high", " nominal"
LINES = "simlab.figures.plots.lines"
_Z = 1.96


class Arrangement(NamedTuple):
    x: str
    colour: str | None
    facets: list[str]

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys([*self.facets, self.x, *filter(None, [self.colour])]))


def arrange(
    table: pd.DataFrame,
    keys: Sequence[str],
    chosen: Mapping[str, Any],
    *,
    x: str | None = None,
    colour: str | None = None,
) -> Arrangement | None:
    """Places for the keys that vary: those `chosen` under `figures:`, and then the defaults.

    Unless `x` and `colour` say otherwise, the key with the most numbers runs along x, and the next
    takes the colours. None if nothing varies.
    """
    facets = list(chosen.get("facets") or ())
    named = [key for key in (chosen.get("x"), chosen.get("colour"), *facets) if key]
    for key in named:
        if key not in keys:
            raise InputError(f"figures: the study has no '{key}' to show. {suggest(key, keys)}")
    counts = {key: table[key].nunique() for key in keys if key not in named}
    free = sorted(
        (key for key, count in counts.items() if count > 1),
        key=lambda key: (key == "estimand", not is_numeric(table[key]), -counts[key]),
    )

    def take(*preferred: str | None) -> str | None:
        key = next((key for key in preferred if key in free), None)
        return key and free.pop(free.index(key))

    colour = chosen.get("colour") or take(colour)
    # Estimands have scales of their own, so they keep to their own panels.
    x = chosen.get("x") or take(x, *(key for key in free if key != "estimand")) or colour
    x = x or take(*free) or (facets.pop() if facets else None)
    colour = colour or take(*(key for key in free if key != "estimand"))
    return Arrangement(x, colour, [*facets, *(key for key in keys if key in free)]) if x else None


def with_interval(
    keys: pd.DataFrame, value: pd.Series, mcse: pd.Series, nominal: Any = math.nan
) -> pd.DataFrame:
    ends = {VALUE: value, LOW: value - _Z * mcse, HIGH: value + _Z * mcse, NOMINAL: nominal}
    return keys.assign(**ends).reset_index(drop=True)


def line_plots(
    name: str,
    label: str,
    cells: pd.DataFrame,
    places: Arrangement,
    *,
    bars: str = "Bars or bands span ±1.96 Monte Carlo standard errors.",
) -> list[Plot]:
    """`label` against x, on as many pages as the panels need."""
    x, colour, _ = places
    each = f" for each {colour}" if colour not in (None, x) else ""
    if colour not in (None, x) and needs_colour_bar(cells[colour]):
        bars = largest_error(cells)
    guides = [f"{value:g}" for value in sorted(cells[NOMINAL].dropna().unique())]
    lines = "Dashed lines are" if len(guides) > 1 else "The dashed line is"
    guide = f" {lines} at {listed(guides)}." if guides else ""
    caption = f"{label} against {x}{each}. {bars}{guide}"
    # A method has one colour in every figure, even if it is missing from this one.
    series = levels_of(cells[colour]) if colour else [None]
    if colour and cells[colour].dtype == "category":
        series = cells[colour].cat.categories.tolist()
    return [
        Plot(stem, caption + part, f"{LINES}:lines", rows, label, places, series)
        for stem, part, rows in pages(name, cells, places.facets)
    ]


def loop_order(cells: pd.DataFrame, places: Arrangement) -> str:
    """For a nested loop's caption: each key's levels, as its steps rise."""
    keys = [key for key in places.keys if key != places.colour]
    each = (f"{key}: {listed(map(level_name, levels_of(cells[key])), 100)}" for key in keys)
    return f"The steps in the last panel rise through {'; and '.join(each)}."


def pages(
    name: str, table: pd.DataFrame, facets: Sequence[str], panels: int = MOST_PANELS
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each page's file stem, the end of its caption, and its rows."""
    table = nested(table, facets)
    page = (
        table.groupby(list(facets), sort=False, observed=True).ngroup() // panels
        if facets
        else None
    )
    if page is None or not page.any():
        yield name, "", table
        return
    count = page.max() + 1
    for number, (_, rows) in enumerate(table.groupby(page), start=1):
        stem = f"{name}_{number}" if number > 1 else name
        yield stem, f" Part {number} of {count}.", rows.reset_index(drop=True)


def nested(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """The rows in the order of the keys' levels, the last key changing fastest."""
    codes = [table[key].factorize(sort=is_numeric(table[key]))[0] for key in reversed(keys)]
    return table.take(np.lexsort(codes)).reset_index(drop=True) if keys else table


def largest_error(cells: pd.DataFrame) -> str:
    largest = ((cells[HIGH] - cells[LOW]) / (2 * _Z)).max()
    return f"The largest Monte Carlo standard error is {largest:.2g}." if largest >= 0 else ""


def with_names(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """A key with a null or an infinity has no scale, so its values become names."""
    names = {
        key: table[key].map(level_name).where(table[key].notna(), "null")
        for key in keys
        if table[key].hasnans or (is_numeric(table[key]) and table[key].abs().max() == math.inf)
    }
    return table.assign(**names)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def needs_colour_bar(column: pd.Series) -> bool:
    return is_numeric(column) and column.nunique() > MOST_LINES


def levels_of(column: pd.Series) -> list[Any]:
    """Numbers in ascending order, and anything else in the grid's own."""
    values: list[Any] = column.unique().tolist()
    return sorted(values) if is_numeric(column) else values


def level_name(value: Any) -> str:
    """A value of a key, as the config would give it."""
    if isinstance(value, float | int) and not isinstance(value, bool):
        return f"{value:.10g}".replace("-", "−")
    return str(value)


def level_label(key: str, value: Any) -> str:
    """As "n = 50". The name of a method, scenario or estimand stands for itself."""
    named = key in ("method", "scenario", "estimand") and isinstance(value, str)
    return value if named else f"{key} = {level_name(value)}"


def file_stem(name: str, taken: set[str]) -> str:
    """A file stem that is safe, and distinct even where file names ignore case."""
    stem = plain = re.sub(r"\W+", "_", name).strip("_")[:60] or "outcome"
    copy = 1
    while stem.casefold() in taken:
        copy += 1
        stem = f"{plain}_{copy}"
    taken.add(stem.casefold())
    return stem
