"""The bundled styles, as matplotlib settings."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib as mpl
from matplotlib.rcsetup import cycler

from simlab.errors import InputError
from simlab.figures.options import FigureOptions
from simlab.figures.style import fonts
from simlab.figures.style.mplstyle import read_style

MM = 1 / 25.4
PAGE_HEIGHT = 230 * MM
SLIDE_HEIGHT = 125 * MM
MOST_PIXELS = 12_000
_GENERIC = ("serif", "sans-serif", "monospace", "cursive", "fantasy")

max_height: ContextVar[float] = ContextVar("max_height", default=PAGE_HEIGHT)
"""The height in inches that a figure should keep within, for which matplotlib has no setting."""

# Okabe and Ito's palette for colour-blind readers, less its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREYS = ("#555555", "#000000", "#8c8c8c", "#2b2b2b", "#a8a8a8", "#707070")


def _sized(width_mm: float, font: float, line: float, dpi: int) -> dict[str, Any]:
    return {
        "figure.figsize": (width_mm * MM, width_mm * MM * 0.62),
        "font.size": font,
        "lines.linewidth": line,
        "lines.markersize": font * 0.45,
        "lines.markeredgewidth": line * 0.65,
        "savefig.dpi": dpi,
        **dict.fromkeys(
            ("axes.linewidth", "patch.linewidth", "xtick.major.width", "ytick.major.width"),
            line * 0.55,
        ),
        **dict.fromkeys(("xtick.minor.width", "ytick.minor.width", "grid.linewidth"), line * 0.4),
        **dict.fromkeys(("xtick.major.size", "ytick.major.size"), font / 3),
        **dict.fromkeys(("xtick.major.pad", "ytick.major.pad"), font / 3.5),
    }


_BASE: dict[str, Any] = {
    **_sized(160, font=8, line=1.1, dpi=300),
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 7),
    "figure.titlesize": "large",
    "figure.labelsize": "medium",
    **{f"axes3d.{axis}axis.panecolor": "#f7f7f7" for axis in "xyz"},
    "grid.color": "#dddddd",
    "image.cmap": "viridis",
    "legend.frameon": False,
    "legend.fontsize": "medium",
    "legend.handlelength": 1.8,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.4,
    "legend.labelspacing": 0.3,
    "agg.path.chunksize": 20_000,
}

_STYLES: dict[str, dict[str, Any]] = {
    "default": {},
    "single-column": _sized(85, font=7.5, line=1.0, dpi=600),
    "double-column": _sized(175, font=8, line=1.0, dpi=600),
    "greyscale": {"axes.prop_cycle": cycler(color=GREYS), "image.cmap": "Greys"},
    "slides": _sized(254, font=13, line=2.0, dpi=200),
}

# No style may change these: they keep text as typed, fonts embedded, and size and bytes exact.
_FIXED: dict[str, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    # Unhinted text has one width at every resolution, so one layout serves every format.
    "text.hinting": "no_hinting",
    "axes.formatter.use_mathtext": False,
    "axes.formatter.use_locale": False,
    "pdf.fonttype": 42,
    "pdf.use14corefonts": False,
    "ps.fonttype": 42,
    "ps.useafm": False,
    "ps.usedistiller": None,
    "svg.hashsalt": "simlab",
    "svg.image_inline": True,
    "savefig.bbox": None,
    "figure.autolayout": False,
    "figure.constrained_layout.use": True,
}


def settings(options: FigureOptions) -> dict[Any, Any]:
    """What the options change in matplotlib's own defaults."""
    files = options.files
    style = read_style(files["style"]) if "style" in files else _STYLES[options.style]
    chosen = _BASE | style | _FIXED
    # PNG and TIFF do not go through savefig, and must look like the other formats.
    if chosen.get("savefig.facecolor", "auto") != "auto":
        chosen["figure.facecolor"] = chosen["savefig.facecolor"]
    if options.width:
        width, height = chosen["figure.figsize"]
        chosen["figure.figsize"] = (options.width * MM, options.width * MM * height / width)
    if options.dpi:
        chosen["savefig.dpi"] = options.dpi
    elif chosen["savefig.dpi"] == "figure":
        chosen["savefig.dpi"] = chosen.get("figure.dpi", _BASE["savefig.dpi"])
    pixels = chosen["figure.figsize"][0] * chosen["savefig.dpi"]
    if round(pixels) > MOST_PIXELS:
        raise InputError(
            f"Figures would be {pixels:,.0f} pixels wide, and the limit is {MOST_PIXELS:,}. "
            "Lower --dpi or --width."
        )
    # Fallbacks are added only for a figure that needs them, since every text looks each one up.
    chosen["font.family"] = _families(options, style)
    return chosen


def _families(options: FigureOptions, style: dict[str, Any]) -> list[str]:
    if "font" in options.files:
        return [fonts.add(options.files["font"])]
    if options.font is None and not {"font.family", "font.sans-serif"} & style.keys():
        return [fonts.default_subset()]
    defaults: Any = mpl.rcParamsDefault
    known = ChainMap(style, defaults)
    wanted = [options.font] if options.font else known["font.family"]
    # A generic name such as `serif` stands for a list of families, of which a few will do.
    lists = [known[f"font.{name}"] if name in _GENERIC else [name] for name in wanted]
    return fonts.installed([name for names in lists for name in names])[:3]


@contextmanager
def styled(options: FigureOptions) -> Iterator[None]:
    """Draw in the options' style, whatever the user's matplotlibrc says."""
    token = max_height.set(SLIDE_HEIGHT if options.style == "slides" else PAGE_HEIGHT)
    try:
        with mpl.rc_context():
            mpl.rcdefaults()
            mpl.rcParams.update(settings(options))
            yield
    finally:
        max_height.reset(token)
