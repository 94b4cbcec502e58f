"""Which figures a result has. They are drawn from its tables alone, so they can be drawn again."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simlab.engine.config.experiment import Experiment, find_experiment
from simlab.engine.config.merge import Override, read_layers, runs_of
from simlab.engine.config.read import Section
from simlab.engine.config.resolve import header_of
from simlab.errors import check_choice
from simlab.figures import FigureOptions, Plot
from simlab.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Drawable:
    """A result, and what draws it. A study as a whole has no experiment."""

    result: Result
    experiment: Experiment | None
    options: FigureOptions

    def plots(self) -> list[Plot]:
        result = self.result
        plots = self.experiment.plots(result, self.options) if self.experiment else []
        if result.varied and not plots:
            plots = list(_headline_numbers(result))
        return [*plots, *_gaps(result)]

    def calling(self) -> AbstractContextManager[Any]:
        return self.experiment.calling() if self.experiment else nullcontext()


def _headline_numbers(result: Result) -> Iterator[Plot]:
    runs = result.tables["runs"]
    numbers = runs.drop(columns=result.varied).select_dtypes("number")
    # Measurements before counts.
    changing = sorted(
        numbers.columns[numbers.nunique() > 1], key=lambda n: runs[n].dtype.kind != "f"
    )
    if changing:
        caption = f"The runs' headline numbers against {', '.join(result.varied)}."
        draw = "simlab.figures.plots.runs:headline_numbers"
        yield Plot("runs", caption, draw, runs, result.varied, changing[:6])


def _gaps(result: Result) -> Iterator[Plot]:
    # Without an error, a gap only measures rounding.
    cells = result.claims.reindex(columns=["published_table", "claim", "gap", "verdict"])
    cells = cells[result.claims["std_error"].notna() & (cells["published_table"] != "")].dropna()
    if len(cells):
        caption = (
            "Each published cell less ours, in standard errors, in the order of its table. "
            "By chance, about 1 cell in 370 lies beyond the dashed lines at ±3."
        )
        yield Plot("published_gaps", caption, "simlab.figures.plots.claims:gaps", cells)


def drawables(
    result: Result, overrides: Sequence[Override] = (), *, every_run: bool = False
) -> dict[str, Drawable]:
    """A stored result and its runs, by their folder inside it."""
    # A user's experiment file is run, so it is taken from the config that the user can read.
    source = result.folder / "config.yaml" if result.folder else result.config
    return dict(_walk("", result, read_layers(source, overrides).section, every_run))


def _walk(
    path: str, result: Result, section: Section, every_run: bool
) -> Iterator[tuple[str, Drawable]]:
    sections = runs_of(section) if "runs" in section else {}
    experiment = None if sections else find_experiment(section.get("experiment"))
    options = header_of(section.without(["claims"])).figures
    yield path, Drawable(result, experiment, options)
    for name, run in (result.runs if every_run else result.shown_runs).items():
        yield from _walk(f"{path}{name}/", run, sections.get(name, section), every_run)


def figure_of(result: Result, name: str) -> Figure:
    """What `Result.figure` does."""
    from simlab.figures.render import draw

    plots = {
        path + plot.name: (plot, drawable)
        for path, drawable in drawables(result, every_run="/" in name or not result.varied).items()
        for plot in drawable.plots()
    }
    check_choice("The figure's name", name, plots)
    plot, drawable = plots[name]
    with drawable.calling():
        return draw(plot, drawable.options.only(plot.name), label=drawable.result.label)
