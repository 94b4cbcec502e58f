"""A panel for each combination of some keys."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from simlab.figures import canvas
from simlab.figures.plots.arrangement import level_label, nested
from simlab.figures.text.measure import wrapped

type Panels = list[tuple[Any, pd.DataFrame]]

_MOST_COLUMNS = 4
_MOST_ROWS = 6


def panels_by(
    table: pd.DataFrame,
    facets: Sequence[str],
    *,
    aspect: float | None = None,
    **options: Any,
) -> tuple[Figure, Panels]:
    """A titled panel for each combination of the facets, with its rows.

    Where the last facet's levels make whole rows, the other facets are named once, beside each.
    The options are those of `new_figure`.
    """
    table = nested(table, facets)
    groups = (
        list(table.groupby(list(facets), sort=False, observed=True)) if facets else [((), table)]
    )
    count = len(groups)
    names = [list(map(level_label, facets, values, strict=True)) for values, _ in groups]
    columns = 2 if count == 4 else min(count, 3 if count <= 9 else _MOST_COLUMNS)
    across = table[facets[-1]].nunique() if len(facets) > 1 else 1
    across = max(each for each in range(1, _MOST_COLUMNS + 1) if across % each == 0)
    if across > 1 and count % across == 0 and count <= _MOST_ROWS * across:
        columns = across
        aspect = 0.55 if across == 2 and count > 4 else aspect
    figure, panels = canvas.new_figure(
        1, columns, panels=count, aspect=aspect if count > 1 else None, **options
    )
    # Or the last number of one axis would run into the first of the next.
    figure.set_layout_engine("constrained", wspace=0.06)
    rows, columns = panels[0].get_gridspec().get_geometry()
    beside = min(columns, len(facets)) > 1 and all(
        own[:-1] == names[index - index % columns][:-1] for index, own in enumerate(names)
    )
    # A narrow panel's title would otherwise break between a key and its value.
    between = "\n" if columns > 2 and len(facets) <= 3 else ", "
    for index, (axes, own) in enumerate(zip(panels, names, strict=True)):
        axes.set_title(own[-1] if beside else between.join(own))
        if beside and (index % columns == columns - 1 or index == count - 1):
            _name_row(axes, own[:-1], 0.9 * figure.get_figheight() * 72 / rows)
    return figure, [(axes, own) for axes, (_, own) in zip(panels, groups, strict=True)]


def _name_row(axes: Any, names: list[str], room: float) -> None:
    size = canvas.font_size()
    words = "\n".join(wrapped(name, room, size, lines=2) for name in names)
    place = {"xycoords": "axes fraction", "textcoords": "offset points", "rotation_mode": "anchor"}
    axes.annotate(words, (1, 0.5), (size / 2, 0), rotation=270, ha="center", va="bottom", **place)


def label_edges(panels: Panels, xlabel: str, ylabel: str) -> None:
    """Label the axes along the left and the bottom, and number a shared one only there."""
    columns = panels[0][0].get_gridspec().ncols
    for index, (axes, _) in enumerate(panels):
        if index + columns >= len(panels):
            axes.set_xlabel(xlabel)
        if index % columns == 0:
            axes.set_ylabel(ylabel)
        elif axes.get_shared_y_axes().joined(axes, panels[index - 1][0]):
            axes.tick_params(labelleft=False)
