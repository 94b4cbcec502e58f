"""Drawing a result's figures: from the cache, in this process or in workers."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simlab.engine.backends.pool import WorkerDied
from simlab.engine.simulate.cache import StageCache
from simlab.engine.simulate.worker import ChunkResult, prepared
from simlab.engine.usercode.fingerprints import (
    environment,
    file_digest,
    library_version,
    value_digest,
)
from simlab.engine.usercode.loading import UserCode, user_traceback
from simlab.errors import RunError, SimlabError

if TYPE_CHECKING:
    from simlab.engine.config.experiment import Experiment
    from simlab.engine.session import Session
    from simlab.figures import FigureOptions
    from simlab.results import Result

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

    def __init__(
        self,
        experiment: Experiment,
        result: Result,
        options: FigureOptions,
        session: Session,
        *,
        runs_to_come: int = 0,
    ) -> None:
        self.session, self.name, self.options = session, result.name, options
        self.plots = experiment.plots(result)
        with experiment.calling():
            jobs = [(plot, options.only(plot.name), result.label) for plot in self.plots]
            # A user's plot function may read anything, so it is always called.
            self.caches = [self._cache(job, cached=experiment.code is None) for job in jobs]
            self.work: list[Any] = [self._cached(cache) for cache in self.caches]
            session.local.expect(SECONDS_PER_FIGURE * self.work.count(None) * (1 + runs_to_come))
            for index, job in enumerate(jobs):
                self.work[index] = self.work[index] or self._start(job, experiment.code)

    def _cache(self, job: tuple[Any, ...], *, cached: bool) -> StageCache:
        if not (cached and self.session.cache):
            return StageCache(None, "", {})
        plot, options, label = job
        key = {
            **environment(),
            "matplotlib": library_version("matplotlib"),
            "plot": value_digest((plot.draw, plot.args, plot.kwargs, options.model_dump(), label)),
            **{kind: file_digest(path) for kind, path in options.files.items()},
        }
        return StageCache(self.session.cache, f"figure {plot.name}", key)

    def _cached(self, cache: StageCache) -> tuple[dict[str, bytes], bytes, list[str]] | None:
        with closing(cache):
            for entry in cache.take("", 0):
                if batch := cache.read(entry, 0):
                    files = {kind: array.tobytes() for kind, array in batch.arrays.items()}
                    return files, files.pop("preview") or files["png"], []
        return None

    def _start(self, job: tuple[Any, ...], code: UserCode | None) -> Future[Any]:
        try:
            return self.session.local.submit(_draw_pickled, pickle.dumps(job), code)
        except (pickle.PicklingError, AttributeError):  # A lambda or a nested function.
            future: Future[Any] = Future()
            future.set_result(_draw(*job))
            return future

    def finish(self) -> Iterator[Drawn]:
        with self.session.progress.bar(f"{self.name}, figures") as show:
            for index, (plot, work) in enumerate(zip(self.plots, self.work, strict=True)):
                show(index, len(self.plots))
                parts = (
                    self._collect(work, self.caches[index]) if isinstance(work, Future) else work
                )
                yield Drawn(plot.name, plot.caption, *parts)

    def _collect(
        self, work: Future[Any], cache: StageCache
    ) -> tuple[dict[str, bytes], bytes, list[str]]:
        try:
            self.session.local.wait([work])
            files, preview, warnings = self.session.local.result(work)
        except WorkerDied:
            raise RunError("A worker died while drawing. Try --jobs 1 or --no-figures.") from None
        if not warnings:  # Installing a missing font must take effect on the next run.
            stored = {**files, "preview": b"" if preview == files.get("png") else preview}
            arrays = {kind: np.frombuffer(content, np.uint8) for kind, content in stored.items()}
            with closing(cache):
                cache.write([("", ChunkResult(0, 0, 1, arrays))], {})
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
