"""What a finished stage has to tell: its work, failures and warnings, and the goals it missed."""

import math
from collections.abc import Iterator
from typing import Any

from simlab.engine.config.grids import describe_cell
from simlab.engine.config.settings import Precision
from simlab.engine.session import RunState
from simlab.engine.simulate.scheduler import CellState, Scheduler, Series


def work_entries(stage: str, scheduler: Scheduler) -> Iterator[dict[str, Any]]:
    """What the manifest says of the stage, or of each of its methods."""
    for method, cache in scheduler.caches.items():
        computed, cached = scheduler.computed[method], scheduler.cached[method]
        pace = float(f"{scheduler.seconds[method] / max(computed + cached, 1):.3g}")
        yield {
            "stage": stage,
            **({"method": method, "seconds_per_replicate": pace} if method else {}),
            "cells": len(scheduler.cells),
            "computed": computed,
            "cached": cached,
            "why": cache.why_missing() if computed else "",
        }


def record(state: RunState, stage: str, scheduler: Scheduler, seconds: float) -> None:
    for entry in work_entries(stage, scheduler):
        state.finished({**entry, "seconds": round(seconds, 3)})
    if scheduler.deaths:
        state.session.progress.say("A worker died. Its work was done again.")
    for cache in scheduler.caches.values():
        state.dependencies |= cache.dependencies
        if error := cache.write_error:
            state.warnings.append(f"The cache could not be written: {error.strerror}.")
    for cell in scheduler.cells:
        for series in cell.series.values():
            if series.failure or series.warnings:
                _record_faults(state, stage, cell, series)
    if scheduler.goal:
        state.warnings += _missed_goal(stage, scheduler.cells, scheduler.goal)


def _record_faults(state: RunState, stage: str, cell: CellState, series: Series) -> None:
    place = {"stage": stage, "cell": describe_cell(cell.cell.values), "method": series.method}
    if series.failure:
        state.failures[*place.values()] = place | {
            "failures": cell.totals.failures(series.method),
            "replicates": series.replicates,
            "first_replicate": series.failure.replicate + 1,
            "cause": series.failure.cause,
        }
    for kind, (count, first) in series.warnings.items():
        state.warned[*place.values(), kind] = place | {
            "kind": kind,
            "warnings": count,
            "replicates": series.replicates,
            "first_replicate": first.replicate + 1,
            "message": first.cause.removeprefix(f"{kind}: "),
        }


def _missed_goal(stage: str, cells: list[CellState], goal: Precision) -> Iterator[str]:
    errors = [max(each.totals.error(method)[0] for method in each.totals.methods) for each in cells]
    short = [
        describe_cell(c.cell.values) for c, e in zip(cells, errors, strict=True) if e > goal.mcse
    ]
    if not short:
        return
    text = (
        f"In {stage}, {len(short):,} of {len(cells):,} cells hit the maximum of "
        f"{goal.max:,} replicates before their Monte Carlo error reached {goal.mcse:g}: "
        f"{'; '.join(short[:8])}{'; …' if len(short) > 8 else '.'}"
    )
    if math.inf in errors:
        text += (
            " An outcome that never varied does not stop a cell: an event may be too rare to have "
            "occurred. If it is constant by design, list the others under `replicates.outcomes`."
        )
    yield text
