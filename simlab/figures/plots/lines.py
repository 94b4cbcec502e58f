"""A value over a study's conditions, as lines with error bars or as a nested loop."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from simlab.figures import canvas
from simlab.figures.plots.arrangement import (
    HIGH,
    LOW,
    MOST_LINES,
    NOMINAL,
    VALUE,
    Arrangement,
    is_numeric,
    level_label,
    level_name,
    levels_of,
)
from simlab.figures.plots.facets import label_edges, panels_by
from simlab.figures.text.measure import shortened, width, words

_MOST_MARKERS = 20
_DODGE = 3.5  # Points between neighbouring series' error bars.
_WIDEST_DODGE = 14.0


class _Series:
    """The look of each level of the key that takes the colours."""

    def __init__(self, key: str | None, levels: list[Any]) -> None:
        self.key, self.levels = key, levels
        numbers = all(type(level) in (int, float) for level in levels)
        self.graded = numbers and len(levels) > MOST_LINES
        indices = range(len(levels))
        ordered = numbers and len(levels) > 3
        self.colours = canvas.shades(len(levels)) if ordered else list(map(canvas.colour, indices))
        self._drawn: dict[int, Line2D] = {}

    def split(self, rows: pd.DataFrame) -> list[tuple[int, pd.DataFrame]]:
        if self.key is None:
            return [(0, rows)]
        groups = rows.groupby(self.key, sort=False, observed=True)
        place = {level: index for index, level in enumerate(self.levels)}
        return sorted(((place[level], own) for level, own in groups), key=lambda pair: pair[0])

    def plot(self, axes: Any, index: int, x: Any, y: Any, **look: Any) -> None:
        own = {"linestyle": canvas.line_style(index), "marker": canvas.marker(index)}
        own = {"linewidth": canvas.scaled(0.6)} if self.graded else own
        (self._drawn[index],) = axes.plot(x, y, color=self.colours[index], **own | look)

    def explain(self, figure: Figure, panels: Sequence[Any]) -> None:
        if self.key is None:
            return
        if not self.graded:
            drawn = sorted(self._drawn)
            names = [level_label(self.key, self.levels[index]) for index in drawn]
            canvas.legend(figure, [self._drawn[index] for index in drawn], names)
            return
        count = len(self.levels)
        scale = BoundaryNorm(np.arange(count + 1) - 0.5, count)
        bar = canvas.colour_bar(
            ScalarMappable(scale, ListedColormap(self.colours)), panels, self.key
        )
        ticks = np.unique(np.linspace(0, count - 1, 6).round().astype(int)).tolist()
        bar.set_ticks(ticks, labels=[canvas.number(self.levels[tick], 4) for tick in ticks])
        bar.minorticks_off()


def lines(
    cells: pd.DataFrame,
    label: str,
    places: Arrangement,
    levels: list[Any],
) -> Figure:
    """The value against x with its interval. Each of `levels` has a colour and a marker."""
    x, colour, facets = places
    series, along, numeric = _Series(colour, levels), levels_of(cells[x]), is_numeric(cells[x])
    names = list(map(level_name, along))
    # Estimands have scales of their own, and so have tests at several levels.
    alike = "estimand" not in facets and cells[NOMINAL].nunique() < 2
    # Names that would not fit side by side go down the page.
    down = not numeric and _too_wide(names, len(cells.drop_duplicates(facets)) if facets else 1)
    if down:
        rows_of_text = round(len(along) * max(1, 0.45 * len(levels) * (colour != x)))
        figure, panels = panels_by(cells, facets, share_x=alike, share_y=True, lines=rows_of_text)
    else:
        figure, panels = panels_by(cells, facets, share_y=alike)
    for axes, rows in panels:
        for index, line in series.split(rows):
            # A slot for each series, so that no error bar hides another.
            slot = 0 if colour == x else (index - (len(levels) - 1) / 2) / len(levels)
            if numeric:
                _curve(axes, series, index, line.sort_values(x), x, slot)
            else:
                _points(
                    axes,
                    series,
                    index,
                    line,
                    pd.Index(along).get_indexer(line[x]) + 0.65 * slot,
                    down=down,
                )
        for nominal in rows[NOMINAL].dropna().unique():
            (axes.axvline if down else axes.axhline)(nominal, **canvas.guide(dashed=True))
        if numeric:
            _scale_x(axes, np.array(along))
        else:
            canvas.categories(axes, names, axis="y" if down else "x")
    label_edges(panels, *((label, x) if down else (x, label)))
    if colour != x:
        series.explain(figure, [axes for axes, _ in panels])
    return figure


def _too_wide(names: list[str], panels: int) -> bool:
    size = canvas.font_size()
    room: float = 0.85 * 72 * mpl.rcParams["figure.figsize"][0] / min(panels, 3) / len(names)
    # A name may take two lines, but no word may be cut.
    longest = max(width(word, size) for name in names for word in words(name))
    return longest + size > room or max(width(name, size) for name in names) > 1.6 * room


def _points(
    axes: Any, series: _Series, index: int, line: pd.DataFrame, at: Any, *, down: bool
) -> None:
    (axes.hlines if down else axes.vlines)(at, line[LOW], line[HIGH], color=series.colours[index])
    x, y = (line[VALUE], at) if down else (at, line[VALUE])
    series.plot(axes, index, x, y, linestyle="none", marker=canvas.marker(index))


def _curve(axes: Any, series: _Series, index: int, line: pd.DataFrame, x: str, slot: float) -> None:
    at, value, low, high = (line[name].to_numpy(dtype=float) for name in (x, VALUE, LOW, HIGH))
    colour, count = series.colours[index], len(series.levels)
    if series.graded:
        series.plot(axes, index, at, value, marker=".", markevery=_marked(value, index, 1))
    elif len(at) > _MOST_MARKERS:
        axes.fill_between(at, low, high, color=canvas.tint(colour, 0.25), linewidth=0)
        series.plot(axes, index, at, value, markevery=_marked(value, index, count))
    else:
        # In points, so that it holds on any scale. Such artists do not set the limits themselves.
        shift = canvas.scaled(slot * min(_DODGE * count, _WIDEST_DODGE)) / 72
        dodged = axes.transData + ScaledTranslation(shift, 0, axes.figure.dpi_scale_trans)
        axes.vlines(at, low, high, color=colour).set_transform(dodged)
        series.plot(axes, index, at, value, transform=dodged)
        axes.update_datalim(np.column_stack([np.tile(at, 3), np.concatenate([value, low, high])]))
        axes.margins(x=0.09)


def nested_loop(measures: Sequence[tuple[str, pd.DataFrame]], places: Arrangement) -> Figure:
    """All conditions along one axis, after Rücker and Schwarzer (2014).

    Each of `measures` is a panel's label and its cells.
    """
    keys = [key for key in places.keys if key != places.colour]
    every = pd.concat([cells for _, cells in measures])
    levels = {key: pd.Index(levels_of(every[key])) for key in keys}

    def codes(cells: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([levels[key].get_indexer(cells[key]) for key in keys])

    conditions = codes(every).unique().sort_values()
    edges = np.arange(len(conditions) + 1) + 0.5
    steps = np.repeat(edges, 2)[1:-1]
    series = _Series(places.colour, levels_of(every[places.colour]) if places.colour else [None])
    figure, (*panels, strip) = canvas.new_figure(len(measures) + 1, 1, aspect=0.26, share_x=True)
    ratios = [*[1.0] * len(panels), 0.24 * len(keys)]
    strip.get_gridspec().set_height_ratios(ratios)
    figure.set_figheight(figure.get_figheight() * (sum(ratios) + 0.3) / len(ratios))
    for axes, (label, cells) in zip(panels, measures, strict=True):
        for index, line in series.split(cells):
            values = np.full(len(conditions), np.nan)
            values[conditions.get_indexer(codes(line))] = line[VALUE]
            series.plot(axes, index, steps, np.repeat(values, 2), marker="")
        nominal = np.full(len(conditions), np.nan)
        nominal[conditions.get_indexer(codes(cells))] = cells[NOMINAL]
        axes.plot(steps, np.repeat(nominal, 2), **canvas.guide(dashed=True))
        axes.set_ylabel(label)
        axes.tick_params(labelbottom=False)
    for row, key in enumerate(keys):
        height = conditions.get_level_values(row).to_numpy() / max(len(levels[key]) - 1, 1)
        look = {"color": canvas.ink(0.7), "linewidth": canvas.scaled(0.7)}
        strip.plot(steps, np.repeat(0.4 * height - row - 0.9, 2), **look)
        named = f"{key}: {', '.join(map(level_name, levels[key].tolist()))}"
        room = figure.get_figwidth() * 72 - 8 * canvas.font_size()
        small = canvas.font_size("small")
        if width(named, small) > room:
            named = shortened(f"{key}: {len(levels[key])} levels, as in the caption", room, small)
        strip.text(edges[0], -row - 0.42, named, size=small, va="bottom")
    strip.set(xlim=edges[[0, -1]], ylim=(-len(keys), 0), yticks=[], xlabel="Condition")
    strip.spines["left"].set_visible(False)
    canvas.whole_numbers(strip.xaxis)
    series.explain(figure, [*panels, strip])
    return figure


def _marked(mean: Any, index: int, count: int) -> list[int]:
    """A few staggered points that tell lines apart, and any that has no neighbour to join."""
    known = np.pad(np.isfinite(mean), 1)
    marked = known[1:-1] & ~known[:-2] & ~known[2:]
    if count > 1:
        step = len(mean) // 5
        marked[index * step // count :: step] = True
    return list(map(int, np.flatnonzero(marked)))


def _scale_x(axes: Any, values: Any) -> None:
    """A logarithmic axis where that spaces the grid's values much more evenly."""
    if len(values) > 2 and values[0] > 0 and values[-1] >= 8 * values[0]:
        linear, logarithmic = np.diff(values), np.diff(np.log(values))
        if 1.25 * logarithmic.max() / logarithmic.sum() < linear.max() / linear.sum() or (
            np.allclose(logarithmic, logarithmic[0], rtol=0.2)
        ):
            axes.set_xscale("log")
    scaled = np.log(values) if axes.get_xscale() == "log" else values
    if 1 < len(values) <= 5 and np.diff(scaled).min() > 0.12 * np.ptp(scaled):
        # A few values are read best from ticks of their own.
        axes.set_xticks(values, [canvas.number(value, 4) for value in values])
        axes.set_xticks([], minor=True)
    elif values.dtype.kind in "iu" and axes.get_xscale() == "linear":
        canvas.whole_numbers(axes.xaxis)
