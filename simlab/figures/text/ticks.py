"""Tick labels that fit their axis: names of categories, numbers and powers of ten."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import (
    Formatter,
    FuncFormatter,
    Locator,
    LogFormatter,
    LogFormatterMathtext,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    ScalarFormatter,
)

from simlab.figures.text import measure as text

_CLOSEST_LINES = 1.15  # In font sizes.
_SMALLEST_TYPE = 0.75  # Of the style's size: 6 points by default, the least that journals take.


class CategoryLocator(Locator):
    """A tick at every `step`-th of the positions 0, 1, 2..."""

    def __init__(self, count: int) -> None:
        self.count = count
        # A tick costs a millisecond to make, so never start with more than could be read.
        self.step = math.ceil(count / 100) or 1

    def __call__(self) -> Sequence[float]:
        return range(0, self.count, self.step)


class CategoryFormatter(Formatter):
    """The names of the positions 0, 1, 2..., as `fit_categories` has fitted them."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.shown: dict[float, str] = dict(enumerate(names))

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.shown.get(round(x), "")


class _PlainLogFormatter(LogFormatter):
    """Labels the ticks that matplotlib would, but as 0.01 or 10⁻⁶ in plain text."""

    axis: Any

    def __call__(self, x: float, pos: int | None = None) -> str:
        if x != 0 and not super().__call__(x, pos):
            return ""
        low, high = sorted(abs(end) for end in self.axis.get_view_interval())
        if x == 0 or (low > 1e-4 and high < 1e5):
            return text.number(x, 4)
        return text.scientific(x, 4)


class _PlainScalarFormatter(ScalarFormatter):
    """Writes the common factor of very large or small ticks as ×10⁻⁶ rather than 1e−6."""

    def get_offset(self) -> str:
        offset = super().get_offset()
        power = re.fullmatch(r"1e(-?\d+)", offset.replace("−", "-"))
        return f"×{text.power_of_ten(int(power[1]))}" if power else offset


def axis_list(axes: Any) -> list[Any]:
    return [axes.xaxis, axes.yaxis, *([axes.zaxis] if axes.name == "3d" else [])]


def use_plain_powers(axis: Axis) -> None:
    """matplotlib writes powers of ten in mathtext, which is off so that `$` is drawn as typed."""
    if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
        axis.set_major_formatter(_PlainLogFormatter())
    elif type(axis.get_major_formatter()) is ScalarFormatter and has_multiplier(axis):
        axis.set_major_formatter(_PlainScalarFormatter())
    if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
        axis.set_minor_formatter(_PlainLogFormatter())


def has_multiplier(axis: Axis) -> bool:
    """Whether the ticks may share a power of ten, which is written at the end of the axis."""
    low, high = mpl.rcParams["axes.formatter.limits"]
    largest = max(abs(end) for end in axis.get_view_interval())
    return axis.get_scale() == "linear" and not 10.0 ** (low + 1) <= largest < 10.0**high


def fit_numbers(axis: Any) -> bool:
    """Use fewer ticks while a horizontal axis's numbers touch. Returns whether they did."""
    if not _touching(axis):
        return False
    locator = axis.get_major_locator()
    if isinstance(locator, MaxNLocator):
        for bins in range(len(locator()) - 2, 0, -1):
            # More steps to choose from, since it will not go below two ticks.
            locator.set_params(nbins=bins, steps=[1, 2, 3, 4, 5, 6, 10])
            if not _touching(axis):
                break
        return True
    if axis.get_scale() == "log" and isinstance(axis.get_minor_formatter(), _PlainLogFormatter):
        # Under a decade or so, the minor ticks carry the numbers, and even steps read better.
        low, high = sorted(axis.get_view_interval())
        axis.set_minor_formatter(NullFormatter())
        if high < 30 * low:
            axis.set_major_locator(MaxNLocator(3) if high < 8 * low else LogLocator(subs=(1, 3)))
            axis.set_major_formatter(FuncFormatter(lambda x, _: text.number(x, 4)))
        return True
    return False


def _touching(axis: Any) -> bool:
    low, high = sorted(axis.get_view_interval())
    labels = [
        label
        for label in axis.get_ticklabels(which="both")
        if label.get_text() and low <= label.get_position()[0] <= high and not label.get_rotation()
    ]
    if len(labels) < 2:
        return False
    labels.sort(key=lambda label: label.get_position()[0])
    size = labels[0].get_fontsize()
    places = axis.axes.get_xaxis_transform().transform([label.get_position() for label in labels])
    widths = np.array([text.width(label.get_text(), size) for label in labels])
    steps = np.abs(np.diff(places[:, 0])) * 72 / axis.axes.figure.dpi
    return bool((steps - (widths[1:] + widths[:-1]) / 2 < 0.5 * size).any())


def fit_categories(axis: Any, length: float, depth: float) -> bool:
    """Fit the names along an axis `length` points long, reaching at most `depth` away from it.

    Returns whether they may now need more room. Smaller or fewer names do not.
    """
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    if not (isinstance(locator, CategoryLocator) and isinstance(formatter, CategoryFormatter)):
        return False
    if not formatter.names:
        return False
    label = axis.majorTicks[0].label1
    low, high = axis.get_view_interval()
    pitch = length / abs(high - low)
    shown, rotation, former_size = formatter.shown, label.get_rotation(), label.get_fontsize()
    names = formatter.names
    size = text.font_size(
        mpl.rcParams["ytick.labelsize" if axis.axis_name == "y" else "xtick.labelsize"]
    )
    # Smaller type beats leaving names out. Half points, so that the layout settles.
    snug = math.floor(2 * pitch / _CLOSEST_LINES) / 2
    if _SMALLEST_TYPE * size <= snug < size and not _are_numbers(names):
        size = snug
    if size != label.get_fontsize():
        axis.set_tick_params(labelsize=size)
    step = math.ceil(_CLOSEST_LINES * size / pitch)
    stacked = max(1, min(3, int(pitch / (text.LINE * size) - 0.2)))
    if axis.axis_name == "y":
        room, lines = depth, stacked
    else:
        gap = 0.7 * size
        widths = [text.width(name, size) for name in names]
        widest = max(widths)
        side_by_side = max(map(sum, pairwise([0, *widths]))) / 2
        longest_word = max(
            text.width(word.rstrip(), size) for name in names for word in text.words(name)
        )
        angle = 0
        if longest_word + gap <= pitch and widest <= 2 * (pitch - gap):
            room, lines = pitch - gap, 3
        elif side_by_side + gap <= pitch and widest <= 1.3 * pitch:
            room, lines = widest, 1
        elif _are_numbers(names):
            # A reader can interpolate between numbers, so skipping some beats turning them.
            room, lines, step = widest, 1, math.ceil((widest + gap) / pitch)
        else:
            room, lines, angle = depth, stacked, 90
        if angle != label.get_rotation():
            axis.set_tick_params(labelrotation=angle)
    locator.step = _round_step(step) if _are_numbers(names) else step
    fitted = text.told_apart(
        names[:: locator.step], lambda name: text.wrapped(name, room, size, lines=lines)
    )
    formatter.shown = dict(zip(locator(), fitted, strict=True))
    same_names = formatter.shown.items() <= shown.items()
    return not (same_names and label.get_rotation() == rotation and size <= former_size)


def _round_step(step: int) -> int:
    power = 10 ** int(math.log10(step))
    return int(next(power * each for each in (1, 2, 5, 10) if power * each >= step))


def _are_numbers(names: list[str]) -> bool:
    return all(set(name) <= set("0123456789.−-×⁻⁰¹²³⁴⁵⁶⁷⁸⁹") for name in names)
