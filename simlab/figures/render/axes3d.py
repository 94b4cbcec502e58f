"""Keeps the labels of 3-D panels apart and on the page, which matplotlib's layout does not."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from simlab.figures.text import measure as text
from simlab.figures.text.ticks import axis_list

# mplot3d adds these distances, in points, to the pads that it is given.
_TICK_OFFSET = 8
_LABEL_OFFSET = 21
_MOST_BINS = 5


@contextmanager
def fit_3d_afterwards(figure: Figure) -> Iterator[None]:
    """Lay 3-D panels out as bare boxes, and then fit each with its labels into its box."""
    panels: list[Any] = [axes for axes in figure.axes if axes.name == "3d"]
    hidden = [axis for axes in panels for axis in axis_list(axes) if axis.get_visible()]
    for axis in hidden:
        axis.set_visible(False)
    yield
    for axis in hidden:
        axis.set_visible(True)
    for axes in panels:
        _fit(axes)


def _fit(axes: Any) -> None:
    figure = axes.figure
    renderer = figure.canvas.get_renderer()
    room = axes.get_position(original=True).transformed(figure.transSubfigure)
    bins = dict.fromkeys(axis_list(axes), _MOST_BINS)
    for _ in range(2 * _MOST_BINS):
        axes.apply_aspect()
        axes.M = axes.get_proj()
        axes.invM = np.linalg.inv(axes.M)
        boxes, thinned = [axes.bbox], False
        for axis in bins:
            ticks = _place_labels(axis, bins[axis], renderer)
            boxes += ticks
            if axis.label.get_text():
                boxes.append(axis.label.get_window_extent(renderer))
            if bins[axis] > 1 and any(one.overlaps(other) for one, other in pairwise(ticks)):
                bins[axis] -= 1
                thinned = True
        spill = (Bbox.union(boxes).extents - room.extents) * (-1, -1, 1, 1)
        if spill.max() > 1:
            inset = np.clip(spill, 0, axes.bbox.width / 4) * (1, 1, -1, -1)
            smaller = Bbox.from_extents(*(axes.bbox.extents + inset))
            axes.set_position(smaller.transformed(figure.transSubfigure.inverted()))
        elif not thinned:
            break


def _place_labels(axis: Any, bins: int, renderer: Any) -> list[Bbox]:
    """Set an axis's labels off from it by their own size. Returns the boxes of its numbers."""
    if isinstance(locator := axis.get_major_locator(), MaxNLocator):
        locator.set_params(nbins=bins)
    size = text.font_size()
    low, high = sorted(axis.get_view_interval())
    pairs = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=False)
    labels = [label for place, label in pairs if low <= place <= high]
    widest = max((text.width(label.get_text(), size) for label in labels), default=0)
    near = 0.45 * size + 0.35 * widest
    beyond = 0.9 * size + 0.55 * widest if axis.axis_name == "z" else 1.4 * size + 0.3 * widest
    axis.set_tick_params(pad=near - _TICK_OFFSET)
    axis.labelpad = near + beyond - _LABEL_OFFSET
    axis.draw(renderer)  # Only drawing puts them in their places.
    return [label.get_window_extent(renderer) for label in labels]
