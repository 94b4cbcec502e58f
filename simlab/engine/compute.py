"""From a checked config to a result in memory."""

import math
import platform
import re
import time
from collections.abc import Callable
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

import simlab
from simlab import tables
from simlab.engine.claims.judge import judge
from simlab.engine.claims.published import read_claims
from simlab.engine.combine import combined
from simlab.engine.config.claims import PublishedTable
from simlab.engine.config.resolve import Config
from simlab.engine.config.settings import plain
from simlab.engine.context import Context
from simlab.engine.failures import with_failures
from simlab.engine.output.stored_figures import figure_of
from simlab.engine.session import RunState, Session, work_done
from simlab.engine.usercode.fingerprints import file_digest, library_version
from simlab.errors import InputError, RunError
from simlab.results import Output, Result, Scalar

_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib", "joblib")
_FILE_NAME = re.compile(r"\w[\w .+-]{0,100}")

type Listener = Callable[[str, Config, Result], None]
"""Takes the result's folder inside the whole, such as "run/", its config and the result."""


def call_experiment(config: Config, state: RunState) -> tuple[Output, Context]:
    assert config.experiment is not None and config.parameters is not None
    state.code = config.experiment.code
    context = Context(state, config.section)
    try:
        return config.experiment.run(config.parameters, context), context
    except InputError as error:
        # The cause may be what the reader assumed, such as the sheet.
        if notes := [note for table in context.tables for note in table.notes]:
            error.args = ("\n".join([str(error), *(f"Note: {note}" for note in notes[:5])]),)
        raise


def compute(
    config: Config, session: Session, each: Listener | None = None, path: str = ""
) -> Result:
    """Run the config. `each` hears of every result, a run's or the whole, as soon as it is done."""
    started, clock = datetime.now(UTC), time.perf_counter()
    published = read_claims(config)
    runs = _runs(config, session, each, path)
    if config.runs:
        skipped = {name: run.absent for name, run in config.runs.items() if run.absent}
        inputs = [entry for run in runs.values() for entry in run.manifest["inputs"]]
        record: dict[str, Any]
        output, record = combined(config, runs), {"inputs": inputs, "skipped": skipped}
    else:
        output, record = _single(config, session)
    record["inputs"] = _each_once([*record["inputs"], *_claims_files(config)])
    manifest = {
        "versions": {
            "simlab": simlab.__version__,
            "python": platform.python_version(),
            **{name: library_version(name) for name in _LIBRARIES},
        },
        "seed": config.header.seed,
        **record,
        "started": started.isoformat(timespec="seconds"),
        "timings": {"compute": round(time.perf_counter() - clock, 3)},
    }
    result = Result(
        **{field.name: getattr(output, field.name) for field in fields(Output)},
        name=config.name,
        title=config.header.title or config.name,
        config=config.resolved(),
        claims=pd.DataFrame(),
        manifest=manifest,
        runs=runs,
        draw=figure_of,
    )
    result = judge(published, config, result)
    if each:
        each(path, config, result)
    return result


def _runs(config: Config, session: Session, each: Listener | None, path: str) -> dict[str, Result]:
    present = {name: run for name, run in config.runs.items() if not run.absent}
    if not config.varied:
        return {
            name: compute(run, session, each, f"{path}{name}/") for name, run in present.items()
        }
    runs = {}
    with session.progress.over_runs("Runs", len(present)) as finished:
        for name, run in present.items():
            runs[name] = compute(run, session, each, f"{path}{name}/")
            finished()
    if stages := [stage for run in runs.values() for stage in run.manifest["stages"]]:
        session.progress.detail(f"{config.name}: {work_done(stages)}")
    return runs


def _claims_files(config: Config) -> list[dict[str, Any]]:
    return [
        {"path": plain(entry.file), "sha256": file_digest(entry.file), "reading": {}}
        for entry in config.header.claims
        if isinstance(entry, PublishedTable)
    ]


def _each_once(inputs: list[Any]) -> list[Any]:
    return list({repr(entry): entry for entry in inputs}.values())


def _single(config: Config, session: Session) -> tuple[Output, dict[str, Any]]:
    state = RunState(session, config.name, config.header.seed)
    output, context = call_experiment(config, state)
    if state.code:
        _track_dependencies({*state.dependencies, *state.code.load().recorder.states}, context)
    output = with_failures(output, state)
    for name in (*output.tables, *output.files):
        if not _FILE_NAME.fullmatch(name):
            raise RunError(f"'{name}' cannot name a file. Use letters, digits, - and _.")
    notes = [note for table in context.tables for note in table.notes]
    output = replace(
        output,
        tables={stem: tables.plain(table) for stem, table in output.tables.items()},
        summary={str(key): _scalar(value) for key, value in output.summary.items()},
        findings=[*dict.fromkeys(table.usage for table in context.tables), *output.findings],
        warnings=list(dict.fromkeys([*notes, *output.warnings, *state.warnings])),
        label=config.header.label or output.label,
    )
    return output, {"inputs": context.inputs, "skipped": {}, "stages": state.stages}


def _track_dependencies(dependencies: set[str], context: Context) -> None:
    """Record the user's code, and the files that it was seen to open."""
    declared = {entry["path"] for entry in context.inputs}
    for kind, _, subject in (dependency.partition(":") for dependency in sorted(dependencies)):
        if kind in ("code", "file") and subject not in declared and Path(subject).is_file():
            context.track(Path(subject), {"kind": "code" if kind == "code" else "opened by code"})


def _scalar(value: Any) -> Scalar:
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, float | int | str | None):
        raise RunError(f"A summary holds numbers and text, not {value!r:.60}.")
    return None if isinstance(value, float) and not math.isfinite(value) else value
