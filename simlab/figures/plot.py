"""A figure that has been described but not yet drawn."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Plot:
    """A figure that is drawn only when it is needed, perhaps in another process.

    Parameters
    ----------
    name : str
        The stem of its files, by which a config edits it.
    caption : str
        What the report prints under it.
    draw : callable or str
        Returns a matplotlib Figure. As a "module:function" string, it spares listing the figures
        the import of matplotlib.
    *args, **kwargs
        Passed to `draw`.
    """

    def __init__(
        self,
        name: str,
        caption: str,
        draw: Callable[..., Figure] | str,
        /,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        self.name = name
        self.caption = caption
        self.draw = draw
        self.args = args
        self.kwargs = kwargs
        self.by_default = True

    def on_request(self) -> Plot:
        """Have this drawn only if the config names it, under `figures.show` or `figures.edit`."""
        self.by_default = False
        return self

    def figure(self) -> Figure:
        """Draw under matplotlib's current settings."""
        draw = pkgutil.resolve_name(self.draw) if isinstance(self.draw, str) else self.draw
        return draw(*self.args, **self.kwargs)

    def __repr__(self) -> str:
        return f"Plot({self.name!r}, {self.caption!r})"
