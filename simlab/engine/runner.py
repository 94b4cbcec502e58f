"""A whole run: compute, draw, and put the result folder in place."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simlab.engine.compute import compute
from simlab.engine.config.merge import Override, Source
from simlab.engine.config.read import from_python
from simlab.engine.config.resolve import Config, load_config
from simlab.engine.output import replacement
from simlab.engine.output.figures import Drawing
from simlab.engine.output.folder import ROOT_FILES, load, write_data, write_presentation
from simlab.engine.output.stored_figures import Drawable, drawables
from simlab.engine.session import Session, open_session
from simlab.engine.usercode.loading import borrowed_process
from simlab.errors import InputError
from simlab.report import ReportFigure
from simlab.results import Result, are_shown


def run(
    config: Source,
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    cache: str | Path | bool = True,
    figures: bool = True,
    data: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    quiet: bool = False,
) -> Result:
    """Run a config, in parallel and through the cache.

    Parameters
    ----------
    config : path, str or dict
        A YAML file, the name of a bundled config, or the same keys as a dict.
    out : path, optional
        The result folder. Without it the result stays in memory, and nothing is drawn.
    jobs : int, optional
        Worker processes. By default every core, though a small job starts none.
    seed : int, optional
        Replaces the config's seed.
    overrides : dict, optional
        Values by dotted key, such as ``{"validation.replicates": 100}``.
    cache : path or bool
        The cache's folder, True for the default one, or False for none.
    figures : bool
        Whether to draw the figures into `out`.
    data : path, optional
        The folder that holds the config's ``supplied:`` files.
    scheduler : str or Dask cluster, optional
        The address of a Dask scheduler to compute on, or a cluster such as a `SLURMCluster`.
    quiet : bool
        Whether to show no progress.

    Returns
    -------
    Result
        The tables, headline numbers and verdicts.

    Examples
    --------
    >>> import simlab
    >>> result = simlab.run("t_interval", overrides={"replicates": 50}, quiet=True)
    >>> result.to_frame().columns[:3].tolist()
    ['n', 'skew', 'outcome']
    """
    given = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
    layers = [Override(key, from_python(v, "overrides"), "overrides") for key, v in given.items()]
    with borrowed_process():
        checked = load_config(config, layers, data=data_folder(data))
        with open_session(jobs=jobs, cache=cache, scheduler=scheduler, quiet=quiet) as session:
            if out is None:
                return compute(checked, session)
            return Job(checked, session, Path(out), figures=figures).compute().save()


def data_folder(given: str | os.PathLike[str] | None) -> Path | None:
    if given is not None and not Path(given).is_dir():
        raise InputError(f"--data: there is no folder {given}.")
    chosen = given or os.environ.get("SIMLAB_DATA")
    return Path(chosen) if chosen else None


class Job:
    """In three steps, so that a series of jobs can all be checked first, and then overlap."""

    result: Result
    shown: list[ReportFigure]

    def __init__(self, config: Config, session: Session, out: Path, *, figures: bool) -> None:
        self.config, self.session, self.out, self.figures = config, session, out, figures
        self.drawings: dict[str, Drawing] = {}
        self.drawn = dict(_drawn(config))
        json.dumps(config.resolved(), default=_refuse_object)
        folders = ["", *(f"{name}/" for name in config.runs)]
        replacement.check_destination(out, [f + name for f in folders for name in ROOT_FILES])

    @property
    def size(self) -> int:
        return sum(not config.is_study for config in self.drawn.values())

    def compute(self, *, runs_after: int = 0) -> Job:
        """`runs_after` this job, with their figures, may make workers worth starting."""
        self.runs_to_come = self.size + runs_after
        self.result = compute(self.config, self.session, self._draw if self.figures else None)
        return self

    def _draw(self, path: str, config: Config, result: Result) -> None:
        if path not in self.drawn:
            return
        experiment = None if config.is_study else config.singles()[0].experiment
        self.runs_to_come -= not config.is_study
        drawable = Drawable(result, experiment, config.header.figures)
        self.drawings[path] = Drawing(drawable, self.session, runs_to_come=self.runs_to_come)

    def save(self) -> Result:
        with replacement.staging(self.out) as new:
            result = write_data(self.result, new)
            self.result, self.shown = present(result, self.drawings, new, self.out, self.session)
        return self.result


def _drawn(config: Config, path: str = "") -> Iterator[tuple[str, Config]]:
    yield path, config
    if are_shown(len(config.runs), varied=bool(config.varied)):
        for name, run in config.runs.items():
            yield from _drawn(run, f"{path}{name}/")


def _refuse_object(value: object) -> None:
    raise InputError(
        f"The config holds a {type(value).__name__}, which a result folder cannot record. Give "
        "numbers, text, lists and dicts, or have the function read it from a file."
    )


def present(
    result: Result,
    drawings: Mapping[str, Drawing],
    new: Path,
    out: Path,
    session: Session,
    *,
    only_these: bool = False,
) -> tuple[Result, list[ReportFigure]]:
    """Finish the figures, add them and the report to the staged folder, and install it."""
    figures = {name: list(drawing.finish()) for name, drawing in drawings.items()}
    names = [name for drawing in drawings.values() for name in drawing.offered]
    unused = [
        text for drawing in drawings.values() for text in drawing.options.unknown_names(names)
    ]
    result = replace(result, warnings=[*result.warnings, *dict.fromkeys(unused)])
    result, shown = write_presentation(result, figures, new)
    folder, notice = replacement.install(new, out, only_these=only_these)
    if notice:
        session.progress.say(notice)
    return _placed(result, folder), shown


def _placed(result: Result, folder: Path) -> Result:
    runs = {name: _placed(run, folder / name) for name, run in result.runs.items()}
    return replace(result, folder=folder, runs=runs)


def redraw(folder: Path, overrides: Sequence[Override], session: Session) -> Result:
    """Draw from the stored tables, with the `figures:` key of the folder's config."""
    result = load(folder)
    drawings = {path: Drawing(each, session) for path, each in drawables(result, overrides).items()}
    with replacement.staging(folder) as new:
        return present(result, drawings, new, folder, session, only_these=True)[0]
