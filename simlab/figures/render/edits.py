"""Applies a config's titles, labels and limits to a drawn figure."""

import re
import warnings
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text

from simlab.errors import suggest
from simlab.figures.options import FigureEdit, PanelEdit
from simlab.figures.render.layout import TITLE_PLACES, lettered_panels
from simlab.figures.text.labels import FigureWarning, PointLabels
from simlab.figures.text.ticks import CategoryFormatter, axis_list

_BETWEEN_PARTS = re.compile(r"( = |, |: |\n)")


def apply_edit(figure: Figure, edit: FigureEdit) -> None:
    panels = lettered_panels(figure)
    if edit.rename:
        seen = rename(figure, edit.rename)
        for old in sorted(edit.rename.keys() - seen):
            _warn(f"There is no text '{old}' to rename. {suggest(old, sorted(seen - {''}))}")
    for_all = edit
    if len(panels) != 1:
        for_all = edit.model_copy(update={"title": None})
        if edit.title is not None:
            figure.suptitle(edit.title)
    for axes in panels.values():
        _edit_panel(axes, for_all)
    for letter, panel_edit in edit.panels.items():
        if letter.casefold() in panels:
            _edit_panel(panels[letter.casefold()], panel_edit)
        else:
            _warn(f"There is no panel '{letter}' to edit. {suggest(letter, panels)}")


def _edit_panel(axes: Any, edit: PanelEdit) -> None:
    if edit.title is not None:
        for place in TITLE_PLACES:
            axes.set_title("", loc=place)
        axes.set_title(edit.title)
    for name, scale, least in zip("xy", (edit.xscale, edit.yscale), axes.dataLim.min, strict=True):
        if scale == "log" and least < 0:
            _warn(f"{name}scale: log leaves out the values below zero. Remove it to show them.")
    if (edit.xlim or edit.ylim) and axes.get_adjustable() == "datalim":
        axes.set_adjustable("box")  # A map would otherwise keep its scale by moving the limits.
    # Scales come before limits, since changing a scale resets them.
    for key in ("xscale", "yscale", "xlabel", "ylabel", "xlim", "ylim"):
        if (value := getattr(edit, key)) is not None:
            axes.set(**{key: value})
    if axes.name == "3d":
        axes.set(**edit.model_dump(include={"zlabel", "zlim"}, exclude_none=True))
        return
    for artist in (*axes.images, *axes.collections):
        if edit.zlim is not None and artist.get_array() is not None:
            artist.set_clim(*edit.zlim)
        if edit.zlabel is not None and artist.colorbar:
            artist.colorbar.set_label(edit.zlabel)


def name_lists(figure: Figure) -> list[list[str]]:
    """The names of categories and of points, which become text only when they are drawn."""
    formatters = [axis.get_major_formatter() for axes in figure.axes for axis in axis_list(axes)]
    layers = [artist for axes in figure.axes for artist in axes.artists]
    return [
        each.names
        for each in (*formatters, *layers)
        if isinstance(each, CategoryFormatter | PointLabels)
    ]


def rename(figure: Figure, new: dict[str, str]) -> set[str]:
    """Replace whole texts, and the keys and values in ones such as "n = 50, rho = 0.3".

    Returns all the texts and parts that the figure had.
    """
    seen = set()

    def renamed(text: str) -> str:
        whole, parts = text.replace("\n", " "), _BETWEEN_PARTS.split(text)
        seen.update([whole, *parts[::2]])
        return new.get(whole, "".join(new.get(part, part) for part in parts))

    for artist in figure.findobj(Text):
        artist.set_text(renamed(artist.get_text()))
    for names in name_lists(figure):
        names[:] = map(renamed, names)
    return seen


def _warn(message: str) -> None:
    warnings.warn(message, FigureWarning, stacklevel=1)
