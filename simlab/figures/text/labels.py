"""Text inside a panel whose place depends on the final layout, and so is chosen while drawing.

Lengths are in points from the panel's lower left corner, so every format gets the same places.
"""

import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.image import AxesImage
from matplotlib.text import Text

from simlab.arrays import Booleans, Floats
from simlab.figures.text import measure as text

_MOST_LABELS = 400
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_REACHES = np.array([0.0, 0.9, 1.8, 3.0, 4.5, 6.5])  # Beyond the marker, in font sizes.


class FigureWarning(UserWarning):
    """Something that the reader of a figure should be told."""


class _Layer(Artist):
    """Makes its artists when first drawn, and again if the panel's size or limits change."""

    zorder = 5
    axes: Any

    def __init__(self) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._view: list[float] = []
        self._artists: list[Artist] = []

    def arrange(self, size: Floats, renderer: Any) -> list[Artist]:
        raise NotImplementedError

    def get_children(self) -> list[Artist]:
        return self._artists

    def draw(self, renderer: Any) -> None:
        size = self.axes.bbox.size * 72 / self.axes.figure.dpi
        view = [*size, *self.axes.viewLim.extents]
        if not self._view or not np.allclose(view, self._view, rtol=1e-3, atol=0):
            self._view = view
            self._artists = self.arrange(size, renderer)
            for artist in self._artists:
                artist.set_figure(self.axes.figure)
        for artist in self._artists:
            artist.draw(renderer)


class CellValues(_Layer):
    """The values of a heat map, written in its cells if all of them fit."""

    def __init__(self, image: AxesImage, digits: int) -> None:
        super().__init__()
        self._image = image
        self._digits = digits

    def arrange(self, size: Floats, renderer: Any) -> list[Artist]:
        cells: Any = self._image.get_array()
        font = text.font_size("small")
        width, height = size / np.abs(self.axes.viewLim.size)
        if height < 1.2 * font or width < 1.2 * font or not cells.count():
            return []
        # The same decimals in every cell and panel: those that give the scale's end its digits.
        values = cells.compressed()
        largest = float(np.abs(self._image.get_clim()).max())
        decimals = max(0, self._digits - int(np.ceil(np.log10(largest or 1))))
        if (values == values.round()).all():
            decimals = 0
        words = [
            f"{value:z.{decimals}f}".replace("-", "−")
            if decimals <= 6 and largest < 1e6
            else text.number(value, self._digits)
            for value in values
        ]
        if max(text.width(word, font) for word in set(words)) > width - 0.4 * font:
            return []
        rows, columns = np.argwhere(~np.ma.getmaskarray(cells)).T.tolist()
        lightness = np.asarray(self._image.to_rgba(values))[:, :3] @ (0.299, 0.587, 0.114)
        view = self.axes.viewLim
        return [
            _centred(
                column, row, word, font, "black" if light > 0.5 else "white", self.axes.transData
            )
            for row, column, word, light in zip(rows, columns, words, lightness, strict=True)
            if view.contains(column, row)
        ]


class PointLabels(_Layer):
    """Names beside points. Each in turn takes the best free place around its point."""

    def __init__(self) -> None:
        super().__init__()
        self._points = np.empty((0, 2))
        self.names: list[str] = []
        self._colours: list[str] = []

    def add(self, points: Floats, labels: list[str], colour: str) -> None:
        if len(points) != len(labels):
            raise ValueError(f"There are {len(points)} points but {len(labels)} labels.")
        self._points = np.vstack([self._points, points])
        self.names += labels
        self._colours += [colour] * len(labels)
        self._view = []

    def arrange(self, size: Floats, renderer: Any) -> list[Artist]:
        font = text.font_size("small")
        radius = 0.5 * mpl.rcParams["lines.markersize"] + 0.25 * font
        points = self._in_points(self.axes.transData.transform(self._points))
        visible = np.flatnonzero(((points >= -0.01) & (points <= size + 0.01)).all(axis=1))
        crowding = self._crowding(size, points[visible], radius - 0.25 * font)
        taken = self._obstacles(renderer)
        reach = np.repeat(_REACHES * font, len(_ANGLES))
        directions = np.tile(_DIRECTIONS, (len(_REACHES), 1))
        # A box touches its anchor with the side or corner that faces the point.
        facing = np.clip(directions * 1.5, -1, 1)
        preference = 3 * reach + 8 * (reach > 0) + 0.3 * (np.arange(len(reach)) % len(_ANGLES))

        artists: list[Artist] = []
        leaders = np.empty((0, 2, 2))
        named, room = visible[:_MOST_LABELS], max(0.45 * size[0], 8 * font)
        names = [self.names[index] for index in named]
        labels = text.told_apart(names, lambda name: text.shortened(name, room, font))
        for index, label in zip(named, labels, strict=True):
            half = np.array([text.width(label, font) / 2 + 0.12 * font, 0.58 * font])
            anchors = points[index] + directions * (radius + reach)[:, None]
            centres = anchors + facing * half
            boxes = np.hstack([centres - half, centres + half])
            free = np.asarray(((boxes[:, :2] >= 0) & (boxes[:, 2:] <= size)).all(axis=1))
            free[free] = ~_overlap(boxes[free], taken).any(axis=1)
            if not free.any():
                continue
            boxes, anchors, far = boxes[free], anchors[free], reach[free] > 0
            lines = np.stack([points[index] + directions[free] * radius * 0.6, anchors], axis=1)
            cost = preference[free] + 2 * _covered(crowding, boxes)
            cost += 60 * far * _crosses(lines, taken).any(axis=1)
            cost += 60 * _crosses(leaders, boxes).any(axis=0)
            best = cost.argmin()
            taken = np.vstack([taken, boxes[best]])
            if far[best]:
                leaders = np.vstack([leaders, lines[best : best + 1]])
            x, y = centres[free][best] / size
            artists.append(_centred(x, y, label, font, self._colours[index], self.axes.transAxes))

        if left_out := len(visible) - len(artists):
            message = f"{left_out} of {len(visible)} points have no room for their names."
            warnings.warn(f"{message} A greater --width shows more.", FigureWarning, stacklevel=1)
        thin = 0.6 * mpl.rcParams["axes.linewidth"]
        style = {"colors": "0.45", "linewidths": thin, "transform": self.axes.transAxes}
        return [LineCollection(list(leaders / size), **style), *artists]

    def _in_points(self, pixels: Any) -> Floats:
        return np.asarray((pixels - self.axes.bbox.p0) * 72 / self.axes.figure.dpi)

    def _obstacles(self, renderer: Any) -> Floats:
        """The boxes of the legend and of other text, as rows of left, bottom, right, top."""
        others = [*self.axes.texts, *filter(None, [self.axes.get_legend()])]
        corners = [other.get_window_extent(renderer).get_points() for other in others]
        return self._in_points(np.reshape(corners, (-1, 2))).reshape(-1, 4)

    def _crowding(self, size: Floats, named: Floats, radius: float) -> Floats:
        """A summed-area table of the panel's ink, in squares of one point."""
        markers, strokes = [np.empty((0, 2))], [np.empty((0, 2))]
        for collection in self.axes.collections:
            if isinstance(collection, PathCollection):
                offsets = np.ma.filled(collection.get_offsets(), np.nan)
                markers.append(
                    self._in_points(collection.get_offset_transform().transform(offsets))
                )
        for line in self.axes.lines:
            corners = self._in_points(line.get_transform().transform(line.get_xydata()))
            if line.get_marker() not in ("None", "none", "", " "):
                markers.append(corners)
            if line.get_linestyle() != "None" and len(corners) > 1:
                along = np.linspace(0, len(corners) - 1, 1000)
                steps = np.arange(len(corners))
                strokes.append(np.column_stack([np.interp(along, steps, c) for c in corners.T]))

        shape = np.ceil(size).astype(int) + 1
        ink = np.zeros(shape)
        for spots, spread, weight in (
            (np.vstack(strokes), 0, 0.4),
            (np.vstack(markers), round(radius), 1.0),
            (named, round(radius), 3.0),
        ):
            squares = spots[((spots >= 0) & (spots <= size)).all(axis=1)].astype(int)
            for shift in np.ndindex(2 * spread + 1, 2 * spread + 1):
                ink[tuple(np.clip(squares + shift - spread, 0, shape - 1).T)] = weight
        return np.pad(ink.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))


def _centred(x: float, y: float, words: str, size: float, colour: str, transform: Any) -> Text:
    return Text(
        x,
        y,
        words,
        fontsize=size,
        color=colour,
        ha="center",
        va="center_baseline",
        transform=transform,
    )


def _covered(table: Floats, boxes: Floats) -> Floats:
    """The ink under each box."""
    left, bottom, right, top = boxes.round().astype(int).T
    return table[right, top] - table[left, top] - table[right, bottom] + table[left, bottom]


def _overlap(boxes: Floats, others: Floats) -> Booleans:
    """(boxes, others): whether each pair overlaps."""
    left, bottom, right, top = boxes.T[:, :, None]
    return np.asarray(
        (left < others[:, 2])
        & (right > others[:, 0])
        & (bottom < others[:, 3])
        & (top > others[:, 1])
    )


def _crosses(lines: Floats, boxes: Floats) -> Booleans:
    """(lines, boxes): whether a line passes through a box, by the separating axis test."""
    within = _overlap(np.hstack([lines.min(axis=1), lines.max(axis=1)]), boxes)
    normals = (lines[:, 1] - lines[:, 0])[:, ::-1] * (1, -1)
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    distances = normals @ centres.T - (normals * lines[:, 0]).sum(axis=1, keepdims=True)
    return np.asarray(within & (np.abs(distances) < np.abs(normals) @ halves.T))
