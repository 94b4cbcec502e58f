"""The figures of a finished result, drawn again from its tables."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from simlab.engine.config.experiment import Experiment, find_experiment
from simlab.engine.config.merge import Override, read_layers, runs_of
from simlab.engine.config.read import Section
from simlab.engine.config.resolve import header_of
from simlab.errors import check_choice
from simlab.figures import FigureOptions
from simlab.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def drawable_runs(
    result: Result, overrides: Sequence[Override] = ()
) -> Iterator[tuple[str, Result, Experiment, FigureOptions]]:
    """Each run that has figures: its folder inside the result's, and what draws them."""
    # A user's experiment file is run, so it is taken from the config that the user can read.
    source = result.folder / "config.yaml" if result.folder else result.config
    return _walk("", result, read_layers(source, overrides).section)


def _walk(
    path: str, result: Result, section: Section
) -> Iterator[tuple[str, Result, Experiment, FigureOptions]]:
    if not result.runs:
        yield path, result, find_experiment(section.get("experiment")), header_of(section).figures
    sections = runs_of(section) if result.runs else {}
    for name, run in result.runs.items():
        yield from _walk(f"{path}{name}/", run, sections.get(name, section))


def figure_of(result: Result, name: str) -> "Figure":
    """What `Result.figure` does."""
    from simlab.figures.render import draw

    plots = {
        path + plot.name: (plot, experiment, options.only(plot.name), run.label)
        for path, run, experiment, options in drawable_runs(result)
        for plot in experiment.plots(run, options)
    }
    check_choice("The figure's name", name, plots)
    plot, experiment, options, label = plots[name]
    with experiment.calling():
        return draw(plot, options, label=label)
