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
from simlab.engine import claims
from simlab.engine.config.resolve import Config, departures
from simlab.engine.context import Context
from simlab.engine.failures import with_failures
from simlab.engine.output.stored_figures import figure_of
from simlab.engine.session import RunState, Session
from simlab.engine.usercode.fingerprints import library_version
from simlab.errors import RunError
from simlab.results import Output, Result, Scalar, spanning

_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib", "joblib")
_FILE_NAME = re.compile(r"\w[\w .+-]{0,100}")


def call_experiment(config: Config, state: RunState) -> tuple[Output, Context]:
    assert config.experiment is not None and config.parameters is not None
    state.code = config.experiment.code
    context = Context(state, config.section)
    return config.experiment.run(config.parameters, context), context


def compute(
    config: Config, session: Session, each: Callable[[Config, Result], None] | None = None
) -> Result:
    """Run the config. `each` hears of every single run as soon as it is done."""
    started, clock = datetime.now(UTC), time.perf_counter()
    runs = {
        name: compute(run, session, each) for name, run in config.runs.items() if not run.absent
    }
    output, record = _study(config, runs) if config.runs else _single(config, session)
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
        claims=_judge(config, output),
        manifest=manifest,
        runs=runs,
        draw=figure_of,
    )
    if each and not config.runs:
        each(config, result)
    return result


def _study(config: Config, runs: dict[str, Result]) -> tuple[Output, dict[str, Any]]:
    inputs = [entry for run in runs.values() for entry in run.manifest["inputs"]]
    skipped = {name: run.absent for name, run in config.runs.items() if run.absent}
    record = {
        "inputs": list({entry["path"]: entry for entry in inputs}.values()),
        "skipped": skipped,
    }
    return Output(**spanning(runs), label=config.header.label), record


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
        findings=list(output.findings),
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


def _judge(config: Config, output: Output) -> pd.DataFrame:
    rows = []
    for claim in config.header.claims:
        absent = [run for name in claim.runs() if (run := config.runs.get(name)) and run.absent]
        obstacle = absent[0].absent if absent else ""
        if not absent and (keys := departures(config, claim.settings)):
            obstacle = f"Not judged: this run departs from the source in {', '.join(keys)}."
        rows.append({"study": config.name, **claims.judge(claim, output, obstacle=obstacle)})
    table = pd.DataFrame(rows, columns=list(claims.COLUMNS))
    return tables.plain(table.astype({"computed": float, "std_error": float}))
