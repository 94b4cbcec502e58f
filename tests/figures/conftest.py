from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from simlab.figures import FigureOptions, Plot
from simlab.figures.render import finished_figure
from simlab.figures.style.styles import styled


class Drawn:
    """A finished figure, and the outline of each piece of text that drawing it put on the page."""

    def __init__(self, plot, label="", **options):
        plot = plot if isinstance(plot, Plot) else Plot("figure", "", plot)
        options = FigureOptions(**options)
        self.outlines = []
        with styled(options), pytest.MonkeyPatch.context() as patch:
            self.figure = finished_figure(plot, options, label)
            patch.setattr(Text, "draw", lambda text, renderer: self._record(text, renderer))
            self.figure.canvas.draw()
        self.texts = [words for words, _ in self.outlines]
        self.axes = self.figure.axes

    def _record(self, text, renderer):
        if not (text.get_visible() and text.get_text().strip()):
            return
        box, angle = Text.get_window_extent(text, renderer), text.get_rotation()
        text.set_rotation(0)
        # Half a pixel is spared on each side, since boxes that only touch can still be read.
        half = Text.get_window_extent(text, renderer).size / 2 - 0.5
        text.set_rotation(angle)
        corners = half * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        place = Affine2D().rotate_deg(angle).translate(*box.get_points().mean(axis=0))
        self.outlines.append((text.get_text(), place.transform(corners)))

    @property
    def faults(self):
        clipped = [
            f"{words!r} is clipped"
            for words, outline in self.outlines
            if np.any(outline < 0) or np.any(outline > self.figure.bbox.size)
        ]
        overlapping = [
            f"{first!r} overlaps {second!r}"
            for (first, one), (second, other) in combinations(self.outlines, 2)
            if _meet(one, other)
        ]
        return clipped + overlapping


def _meet(one, other):
    """Two rectangles are apart if their shadows are, along a side of either."""
    sides = np.vstack([np.diff(one[:3], axis=0), np.diff(other[:3], axis=0)]).T
    first, second = one @ sides, other @ sides
    return np.all((first.min(0) < second.max(0)) & (second.min(0) < first.max(0)))


@pytest.fixture
def drawn():
    return Drawn
