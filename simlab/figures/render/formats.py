"""Saves a finished figure, with nothing in the file that changes from run to run."""

import io
import re
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

# PNG's default level, 6, takes a third longer.
_PACKING: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 3},
    "tiff": {"compression": "tiff_lzw"},
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "eps": {}}


def pixels_of(figure: Figure, *, grey: bool) -> Image.Image:
    """The figure at its own dpi, without the alpha channel that many journals refuse."""
    canvas: Any = figure.canvas
    canvas.draw()
    buffer = canvas.buffer_rgba()
    image = Image.frombytes("RGB", buffer.shape[1::-1], buffer, "raw", "RGBX")
    return image.convert("L") if grey else image


def raster_bytes(image: Image.Image, kind: str, dpi: float) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, dpi=(dpi, dpi), **_PACKING[kind])
    return file.getvalue()


def vector_bytes(figure: Figure, kind: str) -> bytes:
    # EPS has no transparency, so a panel's translucent layers go in as one picture.
    flattened = {axes: _top_translucent(axes) for axes in figure.axes} if kind == "eps" else {}
    for axes, zorder in flattened.items():
        axes.set_rasterization_zorder(None if zorder is None else zorder + 1e-6)
    file = io.BytesIO()
    # Without this, saving would switch the layout engine back on.
    with mpl.rc_context({"figure.constrained_layout.use": False}):
        figure.savefig(file, format=kind, metadata=_UNDATED[kind])
    for axes in flattened:
        axes.set_rasterization_zorder(None)
    if kind == "eps":
        return re.sub(rb"%%CreationDate: .*\n", b"", file.getvalue(), count=1)
    return file.getvalue()


def _top_translucent(axes: Any) -> float | None:
    """The height in the stack of the panel's topmost translucent artist."""
    heights = []
    for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.images):
        alphas = np.atleast_1d(1.0 if artist.get_alpha() is None else artist.get_alpha())
        if isinstance(artist, Collection | Patch):
            alphas = np.append(alphas, to_rgba_array(artist.get_facecolor())[:, 3])
        if ((alphas > 0) & (alphas < 1)).any():
            heights.append(artist.get_zorder())
    return max(heights, default=None)
