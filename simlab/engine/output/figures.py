"""Drawing a result's figures: from the cache, in this process or in workers."""

import pickle
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simlab.engine.backends.pool import WorkerDied
from simlab.engine.simulate.cache_folder import cache_place, read_files, write_files
from simlab.engine.simulate.worker import prepared
from simlab.engine.usercode.fingerprints import (
    environment,
    file_digest,
    library_version,
    value_digest,
)
from simlab.engine.usercode.loading import UserCode, user_traceback
from simlab.errors import RunError, SimlabError

if TYPE_CHECKING:
    from simlab.engine.output.stored_figures import Drawable
    from simlab.engine.session import Session
    from simlab.figures import FigureOptions

SECONDS_PER_FIGURE = 0.3


@dataclass(frozen=True)
class Drawn:
    name: str
    caption: str
    files: dict[str, bytes]
    preview: bytes
    warnings: list[str]


class Drawing:
    """A run's figures. With workers they are drawn while this process goes on."""

    def __init__(self, drawable: Drawable, session: Session, *, runs_to_come: int = 0) -> None:
        result, options = drawable.result, drawable.options
        code = drawable.experiment.code if drawable.experiment else None
        self.session, self.name, self.options = session, result.name, options
        plots = drawable.plots()
        self.offered, self.plots = [plot.name for plot in plots], options.select(plots)
        with drawable.calling():
            jobs = [(plot, options.only(plot.name), result.label) for plot in self.plots]
            # A user's plot function may read anything, so it is always called.
            self.places = [None if code else self._place(*job) for job in jobs]
            self.work: list[Any] = [self._cached(place) for place in self.places]
            session.local.expect(SECONDS_PER_FIGURE * self.work.count(None) * (1 + runs_to_come))
            for index, job in enumerate(jobs):
                self.work[index] = self.work[index] or self._start(job, code)

    def _place(self, plot: Any, options: FigureOptions, label: str) -> Path | None:
        if self.session.cache is None:
            return None
        key = {
            **environment(),
            "matplotlib": library_version("matplotlib"),
            "plot": value_digest((plot.draw, plot.args, plot.kwargs, options.model_dump(), label)),
            **{kind: file_digest(path) for kind, path in options.files.items()},
        }
        return cache_place(self.session.cache, f"figure {plot.name}", key)

    def _cached(self, place: Path | None) -> tuple[dict[str, bytes], bytes, list[str]] | None:
        files = read_files(place) if place else {}
        return (files, files.pop("preview") or files["png"], []) if "preview" in files else None

    def _start(self, job: tuple[Any, ...], code: UserCode | None) -> Future[Any]:
        try:
            return self.session.local.submit(_draw_pickled, pickle.dumps(job), code)
        except pickle.PicklingError, AttributeError:  # A lambda or a nested function.
            future: Future[Any] = Future()
            future.set_result(_draw(*job))
            return future

    def finish(self) -> Iterator[Drawn]:
        with self.session.progress.watch(f"{self.name}, figures") as show:
            for index, (plot, work) in enumerate(zip(self.plots, self.work, strict=True)):
                show(index, len(self.plots))
                parts = (
                    self._collect(work, self.places[index]) if isinstance(work, Future) else work
                )
                yield Drawn(plot.name, plot.caption, *parts)

    def _collect(
        self, work: Future[Any], place: Path | None
    ) -> tuple[dict[str, bytes], bytes, list[str]]:
        try:
            self.session.local.wait([work])
            files, preview, warnings = self.session.local.result(work)
        except WorkerDied:
            raise RunError("A worker died while drawing. Try --jobs 1 or --no-figures.") from None
        if place and not warnings:  # Installing a missing font must take effect on the next run.
            write_files(
                place, {**files, "preview": b"" if preview == files.get("png") else preview}
            )
        return files, preview, warnings


def _draw_pickled(job: bytes, code: UserCode | None) -> tuple[dict[str, bytes], bytes, list[str]]:
    with prepared(code):
        return _draw(*pickle.loads(job))


def _draw(
    plot: Any, options: FigureOptions, label: str
) -> tuple[dict[str, bytes], bytes, list[str]]:
    from simlab.figures.render import render

    try:
        rendered = render(plot, options, label=label)
    except SimlabError:
        raise
    except Exception as error:
        raise RunError(
            f"The figure '{plot.name}' could not be drawn. --no-figures gives the tables.\n"
            + user_traceback(error)
        ) from None
    return dict(rendered.files), rendered.preview, list(rendered.warnings)
