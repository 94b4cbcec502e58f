"""The `figures:` key of a config."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, field_validator

from simlab.errors import suggest
from simlab.figures.plot import Plot

type Format = Literal["png", "pdf", "svg", "eps", "tiff"]

STYLES = ("default", "single-column", "double-column", "greyscale", "slides")
STYLE_SUFFIX = ".mplstyle"
FONT_SUFFIXES = (".ttf", ".otf", ".ttc")
_SPELLINGS = {"grayscale": "greyscale", "tif": "tiff"}


def _spelled(word: str) -> str:
    word = word.strip().lstrip(".").casefold().replace("_", "-").replace(" ", "-")
    return _SPELLINGS.get(word, word)


def _distinct(limits: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    if limits[0] is not None and limits[0] == limits[1]:
        raise ValueError(f"both limits are {limits[0]:g}. Give two different numbers")
    return limits


Limits = Annotated[tuple[FiniteFloat | None, FiniteFloat | None], AfterValidator(_distinct)]


class _Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True
    )


class PanelEdit(_Options):
    """Changes to one panel. An empty text removes a title or label."""

    title: str | None = Field(None, description="The title.")
    xlabel: str | None = Field(None, description="The label of the horizontal axis.")
    ylabel: str | None = Field(None, description="The label of the vertical axis.")
    zlabel: str | None = Field(None, description="The label of the third axis or the colour bar.")
    xlim: Limits | None = Field(None, description="[left, right]; null leaves an end as it is.")
    ylim: Limits | None = Field(None, description="[bottom, top]; null leaves an end as it is.")
    zlim: Limits | None = Field(None, description="[low, high] of the third axis or the colours.")
    xscale: Literal["linear", "log"] | None = Field(None, description="The horizontal scale.")
    yscale: Literal["linear", "log"] | None = Field(None, description="The vertical scale.")


class FigureEdit(PanelEdit):
    """Changes to one figure. The title is the whole figure's; the rest applies to every panel."""

    height: float | None = Field(None, ge=20, le=1000, description="The height in mm.")
    rename: dict[str, str] = Field(
        {}, description="New words for any text in the figure, such as a legend's entries."
    )
    panels: dict[str, PanelEdit] = Field({}, description="Changes to single panels, by letter.")


class FigureOptions(_Options):
    """How figures look and how they are saved."""

    style: str = Field(
        "default", description=f"One of {', '.join(STYLES)}, or a {STYLE_SUFFIX} file."
    )
    formats: tuple[Format, ...] = Field(
        ("png", "pdf"), min_length=1, description="Any of png, pdf, svg, eps and tiff."
    )
    width: float | None = Field(
        None, ge=50, le=600, description="The width in mm. By default, the style's."
    )
    dpi: int | None = Field(
        None, ge=50, le=1200, description="Dots per inch of PNG and TIFF. By default, the style's."
    )
    font: str | None = Field(
        None, min_length=1, description="An installed font family, or a .ttf, .otf or .ttc file."
    )
    rename: dict[str, str] = Field(
        {}, description="New words for a text, such as a column's name, in every figure."
    )
    edit: dict[str, FigureEdit] = Field(
        {}, description="Titles, labels and limits, by the figure's name."
    )

    show: tuple[str, ...] = Field(
        (), description="The figures to draw, by name. `default` and `all` stand for several."
    )
    x: str | None = Field(None, description="In a simulation, the key along the horizontal axis.")
    colour: str | None = Field(None, description="In a simulation, the key that colours show.")
    facets: tuple[str, ...] = Field(
        (), description="In a simulation, the keys that make panels. Any others follow these."
    )

    @field_validator("show", "facets", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @field_validator("style")
    @classmethod
    def _known_style(cls, style: str) -> str:
        if style.casefold().endswith(STYLE_SUFFIX):
            return style
        if _spelled(style) not in STYLES:
            raise ValueError(
                f"there is no style '{style}'. {suggest(style, STYLES)} "
                f"A style of your own is a file that ends in {STYLE_SUFFIX}"
            )
        return _spelled(style)

    @field_validator("formats", mode="before")
    @classmethod
    def _listed(cls, formats: Any) -> Any:
        """Accept `pdf` and `pdf,svg` as well as a list."""
        if not isinstance(formats, str | list | tuple):
            return formats
        text = formats if isinstance(formats, str) else ",".join(map(str, formats))
        return tuple(dict.fromkeys(_spelled(word) for word in text.split(",") if word.strip()))

    @property
    def files(self) -> dict[str, Path]:
        """The options that name a file: `style`, `font`, both or neither."""
        named = {"style": (self.style, (STYLE_SUFFIX,)), "font": (self.font or "", FONT_SUFFIXES)}
        return {
            key: Path(value).expanduser()
            for key, (value, suffixes) in named.items()
            if value.casefold().endswith(suffixes)
        }

    def only(self, name: str) -> Self:
        """The options that bear on drawing one figure, so that changing another spares it.

        Parameters
        ----------
        name : str
            The figure's name.
        """
        edit = {name: self.edit[name]} if name in self.edit else {}
        return self.model_copy(
            update={"edit": edit, "show": (), "x": None, "colour": None, "facets": ()}
        )

    def select(self, plots: Sequence[Plot]) -> list[Plot]:
        """The figures to draw: those under `show`, or else the usual ones and any that are edited.

        Parameters
        ----------
        plots : sequence of Plot
            All that the experiment offers.
        """
        # A figure in several parts is NAME, NAME_2, NAME_3...
        named = [p for p in plots if {"all", p.name, re.sub(r"_\d+$", "", p.name)} & {*self.show}]
        usual = "default" in self.show or not named
        return [p for p in plots if p in named or (usual and (p.by_default or p.name in self.edit))]

    def unknown_names(self, names: Iterable[str]) -> list[str]:
        """A warning for each name under `edit` or `show` that no figure has.

        Parameters
        ----------
        names : iterable of str
            The figures that can be drawn.
        """
        names = list(names)
        return [
            f"figures.{key}: there is no figure '{name}'. {suggest(name, names)}"
            for key, given in (("edit", self.edit), ("show", self.show))
            for name in given
            if name not in names and not (key == "show" and name in ("default", "all"))
        ]
