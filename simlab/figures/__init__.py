"""Figures: tables in, files that a journal accepts out.

Importing this package does not import matplotlib. Plot functions build on `canvas`, and
`render` turns a `Plot` into files.
"""

from simlab.figures.options import FigureOptions
from simlab.figures.plot import Plot

__all__ = ["FigureOptions", "Plot"]


def check_options(options: FigureOptions) -> None:
    """Refuse a style, font or size that cannot be used. A bundled style costs no import."""
    if options.files or options.font or options.width or options.dpi:
        from simlab.figures.style.styles import settings

        settings(options)
