"""Drawing the figures of the conformity and screening studies."""

import io
from collections.abc import Iterator
from importlib import import_module

import matplotlib as mpl

import simlab
from benchmarks.harness import Row, faster, seconds
from simlab.figures import FigureOptions, Plot
from simlab.figures.render import render
from simlab.figures.style.styles import settings


def study_plots(study: str) -> Iterator[Plot]:
    result = simlab.run(study, jobs=1, quiet=True)
    for run in result.runs.values() or [result]:
        yield from import_module(f"simlab.experiments.{run.config['experiment']}").figures(run)


def save_plainly(plot: Plot) -> None:
    """The same artists, size and resolution, saved by two calls of `savefig`."""
    with mpl.rc_context(settings(FigureOptions(font="DejaVu Sans"))):
        figure = plot.figure()
        for kind in ("png", "pdf"):
            figure.savefig(io.BytesIO(), format=kind)


def measure() -> Iterator[Row]:
    plots = [*study_plots("conformity"), *study_plots("screening")]
    ours = seconds(lambda: [render(plot, FigureOptions()) for plot in plots])
    theirs = seconds(lambda: [save_plainly(plot) for plot in plots])
    job = f"Draw the {len(plots)} conformity and screening figures as PNG and PDF"
    yield faster(job, ours, "matplotlib's savefig", theirs, target=None)
