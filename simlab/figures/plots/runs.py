"""The runs that `vary` made, side by side."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from simlab.figures import canvas


def headline_numbers(runs: pd.DataFrame, varied: Sequence[str], numbers: Sequence[str]) -> Figure:
    """A panel for each of the `numbers`. One varied key goes along x, and the rest are series."""
    x = max(varied, key=lambda key: (runs[key].dtype.kind in "if", runs[key].nunique()))
    others = [key for key in varied if key != x]
    is_number, levels = runs[x].dtype.kind in "if", runs[x].drop_duplicates().tolist()
    runs = runs.sort_values(x) if is_number else runs
    series = list(runs.groupby(others, sort=False, dropna=False)) if others else [((), runs)]
    figure, panels = canvas.new_figure(columns=min(len(numbers), 3), panels=len(numbers))
    for axes, number in zip(panels, numbers, strict=True):
        for index, (values, part) in enumerate(series):
            axes.plot(
                part[x] if is_number else pd.Index(levels).get_indexer(part[x]),
                part[number],
                color=canvas.colour(index),
                marker=canvas.marker(index),
                linestyle=canvas.line_style(index) if is_number else "",
                label=", ".join(map(str, values)),
            )
        axes.set(xlabel=x, ylabel=number.replace("_", " "))
        if not is_number:
            canvas.categories(axes, levels, axis="x")
    if others:
        canvas.legend(figure, title=", ".join(others))
    return figure
