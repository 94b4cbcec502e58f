"""What plot functions build on: a sized figure, the style's colours, and common parts."""

from simlab.figures.canvas.heat_maps import colour_bar, heat_map
from simlab.figures.canvas.looks import (
    MOST_VECTOR_POINTS,
    colour,
    dots,
    guide,
    ink,
    line_style,
    marker,
    scaled,
    shades,
    tint,
)
from simlab.figures.canvas.names import categories, label_points, legend, whole_numbers
from simlab.figures.canvas.panels import new_figure
from simlab.figures.text.measure import font_size, number

__all__ = [
    "MOST_VECTOR_POINTS",
    "categories",
    "colour",
    "colour_bar",
    "dots",
    "font_size",
    "guide",
    "heat_map",
    "ink",
    "label_points",
    "legend",
    "line_style",
    "marker",
    "new_figure",
    "number",
    "scaled",
    "shades",
    "tint",
    "whole_numbers",
]
