"""Turns a `Plot` into the bytes of its files. The same input gives the same bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from simlab.errors import InputError
from simlab.figures.options import FigureOptions
from simlab.figures.plot import Plot
from simlab.figures.render.edits import apply_edit, name_lists, rename
from simlab.figures.render.formats import pixels_of, raster_bytes, vector_bytes
from simlab.figures.render.layout import lay_out
from simlab.figures.style import fonts
from simlab.figures.style.styles import MM, styled
from simlab.figures.text.labels import FigureWarning
from simlab.figures.text.ticks import CategoryFormatter, axis_list

_PREVIEW_DPI = 200
_NOTEBOOK_DPI = 130
_CONTROLS = {
    **{code: " " for code in (*range(0x20), *range(0x7F, 0xA0)) if code != ord("\n")},
    # Soft hyphens, zero-width spaces and marks of direction, which come with pasted text.
    **dict.fromkeys((0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF), ""),
}


@dataclass(frozen=True, eq=False, repr=False)
class Rendered:
    """A figure's files, not yet written."""

    files: dict[str, bytes]
    """By format."""
    preview: bytes
    """A PNG for the report."""
    warnings: tuple[str, ...]


def render(plot: Plot, options: FigureOptions, *, label: str = "") -> Rendered:
    """Draw a plot, and save it in memory in each of the options' formats.

    It changes matplotlib's global settings while it runs, so run several in processes, not threads.

    Parameters
    ----------
    plot : Plot
        What to draw.
    options : FigureOptions
        The style, formats and edits.
    label : str
        Words for the top right corner, such as "Simulated data".

    Returns
    -------
    Rendered
        The bytes of each format, a PNG for the report, and any warnings.
    """
    with styled(options), _recorded_warnings() as caught:
        raster = {"png", "tiff"} & set(options.formats)
        # Laid out at the picture's own resolution, each text is measured once for both.
        mpl.rcParams["figure.dpi"] = dpi = mpl.rcParams["savefig.dpi"] if raster else _PREVIEW_DPI
        figure = finished_figure(plot, options, label)
        figure.set_dpi(dpi)
        pixels = pixels_of(figure, grey=options.style == "greyscale")
        preview = raster_bytes(pixels, "png", figure.dpi)
        files: dict[str, bytes] = {}
        for kind in options.formats:
            if kind == "png":
                files[kind] = preview
            elif kind == "tiff":
                files[kind] = raster_bytes(pixels, kind, figure.dpi)
            else:
                files[kind] = vector_bytes(figure, kind)
    told = dict.fromkeys(f"Figure '{plot.name}': {warning.message}" for warning in caught)
    return Rendered(files, preview, tuple(told))


def draw(plot: Plot, options: FigureOptions, *, label: str = "") -> Figure:
    """A plot as a matplotlib Figure, which keeps its style when it is shown or saved later.

    Parameters
    ----------
    plot : Plot
        What to draw.
    options : FigureOptions
        The style and edits.
    label : str
        Words for the top right corner, such as "Simulated data".

    Returns
    -------
    Figure
        Laid out as `render` would save it. A notebook shows it without pyplot.
    """
    with styled(options), _recorded_warnings() as caught:
        figure: Any = finished_figure(plot, options, label)
        style: Any = dict(mpl.rcParams.copy().items()) | {"figure.constrained_layout.use": False}
    for warning in caught:
        warnings.warn(warning.message, stacklevel=2)
    # Ticks, names of points and embedded fonts read the settings only when they are drawn.
    for method in ("draw", "savefig"):
        setattr(figure, method, mpl.rc_context(style)(getattr(figure, method)))

    def preview() -> bytes:
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=_NOTEBOOK_DPI)
        return file.getvalue()

    figure._repr_png_ = preview
    return cast(Figure, figure)


@contextmanager
def _recorded_warnings() -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FigureWarning)
        # `finished_figure` looks for another font, and says which to install if there is none.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        warnings.filterwarnings("ignore", "The figure layout has changed")
        yield caught


def finished_figure(plot: Plot, options: FigureOptions, label: str = "") -> Figure:
    """The figure with its edits, fonts and layout. Call it, and draw the figure, in `styled`."""
    figure, characters = _edited(plot, options)
    families = _families(figure, characters + label, options)
    if families != mpl.rcParams["font.family"]:
        # Text takes its fonts when it is made, and some of it has been measured already.
        mpl.rcParams["font.family"] = families
        figure, _ = _edited(plot, options)
    edit = options.edit.get(plot.name)
    lay_out(figure, label, height=edit.height * MM * 72 if edit and edit.height else None)
    return figure


def _families(figure: Figure, characters: str, options: FigureOptions) -> list[str]:
    """The style's fonts, and others for the characters that they lack."""
    families: list[str] = mpl.rcParams["font.family"]
    if missing := fonts.lacking(characters + fonts.LATE, families):
        families = [*families, *fonts.fallbacks(missing)]
        if missing := fonts.lacking(missing, families):
            warnings.warn(fonts.advice(missing), FigureWarning, stacklevel=1)
    if not {"pdf", "eps"} & set(options.formats):
        return families
    faces = {(each.get_fontweight(), each.get_fontstyle()) for each in figure.findobj(Text)}
    faces.add((mpl.rcParams["axes.titleweight"], mpl.rcParams["font.style"]))
    return fonts.embeddable(families, characters, frozenset(faces))


def _edited(plot: Plot, options: FigureOptions) -> tuple[Figure, str]:
    """The figure before layout, and all its text."""
    figure = plot.figure()
    if not isinstance(figure, Figure):
        raise InputError(
            f"The function that draws '{plot.name}' returned {type(figure).__name__}. "
            "It must return its matplotlib Figure."
        )
    FigureCanvasAgg(figure)
    if plot.name in options.edit:
        apply_edit(figure, options.edit[plot.name])
    if options.rename:
        rename(figure, options.rename)
    return figure, _printable_text(figure)


def _printable_text(figure: Figure) -> str:
    """All the figure's text. Tabs and the like, for which fonts draw a box, are replaced."""
    for axes in figure.axes:
        for axis in axis_list(axes):
            if not isinstance(axis.get_major_formatter(), CategoryFormatter):
                axis.get_majorticklabels()  # Ticks have no text until they are asked for it.
    strings = []
    for artist in figure.findobj(Text):
        artist.set_text(artist.get_text().translate(_CONTROLS))
        strings.append(artist.get_text())
    for names in name_lists(figure):
        names[:] = [name.translate(_CONTROLS) for name in names]
        strings += names
    return "".join(strings)
