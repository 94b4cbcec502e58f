"""Values as colours, and their key."""

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.colors import CenteredNorm, ListedColormap
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from simlab.figures.canvas.looks import is_grey
from simlab.figures.canvas.names import categories
from simlab.figures.text.labels import CellValues


class _Cells(AxesImage):
    """Colours each cell once, where matplotlib would colour each of millions of pixels."""

    axes: Any

    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        if unsampled:  # A vector format, which takes the cells as they are.
            return super().make_image(renderer, magnification, unsampled)
        left, bottom, right, top = np.round(self.axes.bbox.extents * magnification).astype(int)
        x, y = ((np.arange(*ends) + 0.5) / magnification for ends in ((left, right), (bottom, top)))
        to_data = self.axes.transData.inverted().transform
        columns = np.rint(to_data(np.column_stack([x, x]))[:, 0]).astype(int)
        rows = np.rint(to_data(np.column_stack([y, y]))[:, 1]).astype(int)
        # A clear border stands for whatever lies beyond the cells.
        cells: Any = self.get_array()
        colours = np.pad(self.to_rgba(cells, bytes=True), ((1, 1), (1, 1), (0, 0)))
        pixels = colours.take(columns + 1, axis=1, mode="clip").take(rows + 1, axis=0, mode="clip")
        return pixels, left / magnification, bottom / magnification, None


def heat_map(
    axes: Axes,
    values: ArrayLike,
    columns: Iterable[object],
    rows: Iterable[object],
    *,
    label: str | None = "",
    limits: tuple[float, float] | None = None,
    centre: float | None = None,
    digits: int | None = 2,
) -> AxesImage:
    """An array as coloured cells, the first row at the top.

    Parameters
    ----------
    axes : Axes
        The panel.
    values : array_like, shape (rows, columns)
        NaN is left blank.
    columns, rows : iterable
        Their names.
    label : str or None
        Names the colour bar. None leaves the bar out.
    limits : (float, float), optional
        The values at the ends of the colour scale.
    centre : float, optional
        Asks for colours that diverge from this value.
    digits : int or None
        Cells show their values to this many digits, if all of them fit. None shows none.

    Returns
    -------
    AxesImage
    """
    cells = np.ma.masked_invalid(np.asarray(values, dtype=float))
    image = _Cells(axes, interpolation="none", origin="upper")
    image.set_data(cells)
    image.set_clip_path(axes.patch)
    image.set_extent((-0.5, cells.shape[1] - 0.5, len(cells) - 0.5, -0.5))
    axes.add_image(image)
    if centre is not None:
        image.set_norm(CenteredNorm(centre, float(np.abs(cells - centre).filled(0).max()) or 1))
    if is_grey():
        # Short of white, which is how a blank cell looks.
        image.set_cmap(ListedColormap(mpl.colormaps["Greys"](np.linspace(0.15, 0.9, 128))))
    elif centre is not None:
        image.set_cmap("RdBu_r")
    image.autoscale_None()
    if limits:
        image.set_clim(*limits)
    categories(axes, columns, axis="x")
    categories(axes, rows, axis="y")
    axes.spines[:].set_visible(True)
    axes.grid(False)
    if digits is not None:
        axes.add_artist(CellValues(image, digits))
    if label is not None:
        colour_bar(image, [axes], label)
    return image


def colour_bar(coloured: Any, panels: Sequence[Axes], label: str) -> Colorbar:
    """The key to an image's or a scatter plot's colours.

    Parameters
    ----------
    coloured : ScalarMappable
        What `heat_map`, `imshow` or `scatter` returned.
    panels : sequence of Axes
        The panels that it stands beside. Their images take its scale.
    label : str
        What the colours stand for.

    Returns
    -------
    Colorbar
    """
    rows = {panel.get_position().y0 for panel in panels}
    for panel in panels:
        for image in panel.images:
            image.set_norm(coloured.norm)
    figure: Any = panels[0].figure
    shape = {"pad": 0.02, "aspect": 20 * len(rows)}
    bar: Colorbar = figure.colorbar(coloured, ax=panels, label=label, **shape)
    return bar
