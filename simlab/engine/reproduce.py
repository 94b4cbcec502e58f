"""The bundled studies, and the index over them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from simlab import tables
from simlab.engine.config.catalogue import bundled_configs, bundled_studies
from simlab.engine.config.merge import Override
from simlab.engine.config.resolve import Config, load_config
from simlab.engine.manifest import MANIFEST, read_manifest
from simlab.engine.output import replacement
from simlab.engine.output.folder import FORMAT, hashes, load, write_json, write_text
from simlab.engine.runner import Job
from simlab.engine.session import Session
from simlab.errors import InputError, suggest
from simlab.report import ReportFigure, index_html
from simlab.results import Result, joint_claims


def load_studies(
    names: Sequence[str], overrides: Sequence[Override], data: Path | None
) -> list[Config]:
    """The named studies, or all of them."""
    known = bundled_studies()
    for name in names:
        if name not in known:
            raise InputError(f"There is no study '{name}'. {suggest(name, known)}")
    chosen = [name for name in known if name in names or not names]
    return [load_config(bundled_configs()[name], overrides, data=data) for name in chosen]


def reproduce(
    studies: Sequence[Config], session: Session, out: Path, *, figures: bool
) -> list[Result]:
    replacement.check_destination(out, [MANIFEST, "index.html", "claims.csv"])
    jobs = [Job(config, session, out / config.name, figures=figures) for config in studies]
    drawing: Job | None = None
    with session.progress.over_runs("Studies", len(jobs)) as finished:
        for done, job in enumerate(jobs, start=1):
            # One study's figures are drawn while the next is computed.
            try:
                job.compute(runs_after=sum(later.size for later in jobs[done:]))
            finally:
                if drawing:
                    drawing.save()
                    finished()
            drawing = job
        jobs[-1].save()
    fresh = {job.result.name: (job.result, job.shown) for job in jobs}
    _write_index(list(_all_in(out, fresh)), out, session)
    return [job.result for job in jobs]


def _all_in(
    out: Path, fresh: dict[str, tuple[Result, list[ReportFigure]]]
) -> Iterator[tuple[Result, list[ReportFigure]]]:
    for name in bundled_studies():
        if name in fresh:
            yield fresh[name]
        else:
            with suppress(InputError):  # It has not been run here.
                result = load(out / name)
                if result.name == name:
                    yield result, list(_stored_figures(result, out / name))


def _stored_figures(result: Result, folder: Path) -> Iterator[ReportFigure]:
    for run, part in {"": result, **result.runs}.items():
        for figure in part.manifest["figures"]:
            if (path := folder / run / "figures" / f"{figure['name']}.png").is_file():
                formats = tuple(figure["formats"])
                yield ReportFigure(
                    figure["name"], figure["caption"], path.read_bytes(), formats, run
                )


def _write_index(
    studies: list[tuple[Result, list[ReportFigure]]], out: Path, session: Session
) -> None:
    with replacement.staging(out) as new:
        tables.write_csv(joint_claims([result for result, _ in studies]), new / "claims.csv")
        write_text(new / "index.html", index_html(studies))
        manifest = {"generator": "simlab", "format_version": FORMAT, "identity": "index"}
        write_json(new / MANIFEST, {**manifest, "files": hashes(new)})
        if notice := replacement.install(new, out)[1]:
            session.progress.say(notice)


def results_in(folder: Path) -> list[Path]:
    """The folder itself or, under an index, its studies."""
    if read_manifest(folder).get("identity") != "index":
        return [folder]
    return [folder / name for name in bundled_studies() if read_manifest(folder / name)]
