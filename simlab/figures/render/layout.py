"""Letters the panels, fits text to the room it has, and fixes everything in place.

Lengths are in points.
"""

from string import ascii_lowercase
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from simlab.figures.canvas import ink
from simlab.figures.render.axes3d import fit_3d_afterwards
from simlab.figures.text import measure as text
from simlab.figures.text import ticks

TITLE_PLACES: tuple[Literal["left", "center", "right"], ...] = ("left", "center", "right")
_MARGIN = 3.0
_MOST_PASSES = 4
# About the most that a panel grows by in the layout. Names fitted to that need only shrink later.
_GROWTH = 1.4


def lettered_panels(figure: Figure) -> dict[str, Any]:
    """The panels by letter. Colour bars, twin axes and insets are not panels."""
    by_place: dict[Any, Any] = {}
    for axes in figure.axes:
        if axes.get_label() != "<colorbar>" and axes.get_visible() and axes.get_subplotspec():
            by_place.setdefault(axes.get_subplotspec(), axes)
    panels = [axes for axes in by_place.values() if axes.axison or axes.has_data()]
    letters = [first + second for first in ("", *ascii_lowercase) for second in ascii_lowercase]
    return dict(zip(letters, panels, strict=False))


def lay_out(figure: Figure, label: str, *, height: float | None = None) -> None:
    """Solve the layout once, for every format. `label` is stamped at the top right.

    The figure grows by its header and legend, unless its `height` is given.
    """
    panels = lettered_panels(figure)
    _letter(panels)
    stack = [axes for axes in panels.values() if axes.name == "rectilinear"]
    if all(axes.get_gridspec().ncols == 1 for axes in stack):
        figure.align_ylabels(stack)
    for axes in figure.axes:
        for axis in ticks.axis_list(axes):
            ticks.use_plain_powers(axis)
        # Measuring a spine updates every tick again, and the labels lie beyond it anyway.
        for spine in axes.spines.values():
            spine.set_in_layout(False)
    footer = sum(_fit_legend(figure, box) for box in figure.legends)
    top = _add_header(figure, label, height, footer)

    with fit_3d_afterwards(figure):
        _solve(figure, top)
    with mpl.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
    for axes in figure.axes:
        _pin_labels(axes)


def _solve(figure: Figure, top: float) -> None:
    """Arrange the panels under `top`, and again while fitting their text changes its size."""
    engine = figure.get_layout_engine()
    if not isinstance(engine, ConstrainedLayoutEngine):
        if engine:
            engine.execute(figure)
        return
    engine.set(rect=(0, 0, 1, top))
    wording = {axes: _wording(axes) for axes in figure.axes}
    for axes in figure.axes:
        _fit_text(axes, wording[axes], settled=False)
    for remaining in reversed(range(_MOST_PASSES)):
        engine.execute(figure)
        if not (remaining and sum(_fit_text(axes, wording[axes]) for axes in figure.axes)):
            break
    # The engine leaves a legend at the figure's edge, even where the header is.
    for box in figure.legends:
        if box.get_window_extent().y1 > top * figure.bbox.height:
            box.set_bbox_to_anchor((0, 0, 1, top))


def _letter(panels: dict[str, Any]) -> None:
    for letter, axes in panels.items():
        titles = {place: axes.get_title(place) for place in TITLE_PLACES}
        if len(panels) > 1:
            titles = {"left": " ".join(filter(None, (f"({letter})", *titles.values())))}
        # A title with no height given measures the whole panel at each draw, to stay above it.
        others = {*axes.get_shared_y_axes().get_siblings(axes), *axes.child_axes}
        crowded = any(each.xaxis.get_ticks_position() == "top" for each in others)
        crowded |= bool(axes.child_axes) or ticks.has_multiplier(axes.yaxis)
        for place in TITLE_PLACES:
            axes.set_title(titles.get(place, ""), loc=place, y=None if crowded else 1.0)


def _fit_legend(figure: Figure, box: Any) -> float:
    """Shrink a legend that is wider than the figure. Returns the height that it takes up."""
    width, height = box.get_window_extent().size * 72 / figure.dpi
    excess = width - (figure.get_figwidth() * 72 - 2 * _MARGIN)
    if excess > 0:
        for entry in box.get_texts():
            entry.set_fontsize(entry.get_fontsize() * max(0.7, 1 - 1.6 * excess / width))
    middle = box.get_window_extent().intervalx.mean() / figure.bbox.width
    return float(height) if abs(middle - 0.5) < 0.1 else 0.0


def _add_header(figure: Figure, label: str, height: float | None, footer: float) -> float:
    """Write the label and the figure's title. Returns the share of the height under them."""
    width = figure.get_figwidth() * 72
    rows = [(label, text.font_size("small"), "right", ink(0.7))]
    if title := figure.get_suptitle():
        figure.suptitle("").set_in_layout(False)
        rows.append((title, text.font_size(mpl.rcParams["figure.titlesize"]), "center", ink()))
    rows = [(text.wrapped(row[0], width - 4 * _MARGIN, row[1]), *row[1:]) for row in rows if row[0]]
    depths = [_MARGIN + (words.count("\n") + 1) * text.LINE * size for words, size, *_ in rows]
    y = height = height or figure.get_figheight() * 72 + sum(depths) + footer
    figure.set_figheight(height / 72)
    for (words, size, side, colour), depth in zip(rows, depths, strict=True):
        x = 0.5 if side == "center" else 1 - _MARGIN / width
        figure.text(x, (y - _MARGIN) / height, words, size=size, ha=side, va="top", color=colour)
        y -= depth
    return y / height


def _wording(axes: Any) -> dict[str, str]:
    titles: dict[str, str] = {place: axes.get_title(place) for place in TITLE_PLACES}
    return {**titles, "x": axes.get_xlabel(), "y": axes.get_ylabel()}


def _fit_text(axes: Any, wording: dict[str, str], *, settled: bool = True) -> bool:
    """Fit a panel's text to its present size. Returns whether that calls for a new layout."""
    page_width, page_height = axes.figure.bbox.size * 72 / axes.figure.dpi
    width, height = axes.get_position().size * (page_width, page_height)
    before = _wording(axes)
    titles = {
        artist.get_text(): artist for artist in axes.get_children() if _is_title(artist, axes)
    }
    for place in TITLE_PLACES:
        if title := titles.get(before[place]):
            # A title may run on into the gap beside its panel.
            title.set_text(text.wrapped(wording[place], width + _MARGIN, title.get_fontsize()))
    changed = False
    if axes.name == "rectilinear":
        spec = axes.get_subplotspec()
        rows, columns = spec.get_gridspec().get_geometry() if spec else (1, 1)
        if len(axes.get_shared_y_axes().get_siblings(axes)) > 1:
            columns = 1  # One set of names serves the whole row.
        for axis, key, length, depth in (
            (axes.xaxis, "x", width, 0.3 * page_height / rows),
            (axes.yaxis, "y", height, 0.42 * page_width / columns),
        ):
            size = axis.label.get_fontsize()
            # A common power of ten stands on the horizontal label's line.
            room = length - 7 * size if key == "x" and ticks.has_multiplier(axis) else length + size
            if settled or axes.get_label() != "<colorbar>":
                axis.label.set_text(text.wrapped(wording[key], room, size))
            changed |= ticks.fit_categories(axis, length if settled else _GROWTH * length, depth)
        if settled:
            changed |= ticks.fit_numbers(axes.xaxis)
    after = _wording(axes)
    return changed or any(before[key].count("\n") != after[key].count("\n") for key in after)


def _is_title(artist: Any, axes: Any) -> bool:
    return isinstance(artist, Text) and bool(artist.get_text()) and artist not in axes.texts


def _pin_labels(axes: Any) -> None:
    """Spare each later draw from measuring every tick label again, to place the axis labels."""
    if axes.name != "rectilinear" or axes.get_axes_locator():
        return
    axes.apply_aspect()
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_tightbbox()
        place = axis.label.get_transform().transform(axis.label.get_position())
        axis.set_label_coords(*axes.transAxes.inverted().transform(place))
