"""The cache's check of itself: compute a sample of what it holds again, and compare the bits.

A key covers what can be seen. This finds the rest, by whichever route it came: a file that compiled
code reads, an environment variable, a database.
"""

import math
import random
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from simlab.engine.backends.pool import Pool
from simlab.engine.config.grids import describe_cell
from simlab.engine.session import RunState
from simlab.engine.simulate.cache import Entry
from simlab.engine.simulate.dispatch import compute_chunks
from simlab.engine.simulate.outcomes import ESTIMAND, ChunkResult, within
from simlab.engine.simulate.scheduler import Scheduler
from simlab.engine.simulate.worker import Chunk, Task
from simlab.engine.usercode.loading import loaded_again
from simlab.errors import listed

SHARE = 0.02
"""Of the time that the cached replicates took."""
LEAST_SECONDS = 1.0
_SECONDS_PER_CHUNK = 1e-4  # To read it, send it and compare it.
# A yes or no from the function's own generator often agrees with itself by chance.
_MOST_REPEATS = 200

type Outcome = tuple[str, str]
"""A method, and the name of one of its outcomes."""


class Stretch(NamedTuple):
    """Replicates to compute again, where each method's are cached, and what they took."""

    chunk: Chunk
    entries: dict[str, Entry]
    seconds: float


def check_cache(scheduler: Scheduler, pool: Pool, state: RunState, stage: str) -> None:
    """Distrust the stage's cache if a sample now gives other results, and warn of outcomes that
    differ from call to call. Those can show nothing, so they are kept."""
    # The least time shrinks, because a search or a loop runs many small stages.
    if not (sample := _sample(scheduler, LEAST_SECONDS / (1 + state.checks))):
        return
    state.checks += 1
    pool.expect(seconds := sum(each.seconds for each in sample))
    fresh: list[ChunkResult] = []
    unrepeatable: set[Outcome] = set()
    with state.session.progress.watch(f"{state.name}, checking the cache") as show:
        total = sum((chunk.stop - chunk.start) * len(entries) for chunk, entries, _ in sample)
        done = 0
        for result, stored in _against_cache(scheduler, pool, sample):
            fresh.append(result)
            show(done := done + result.size, total)
            if differing := _differing(result, stored) - unrepeatable:
                patience = max(2 * seconds, LEAST_SECONDS)
                unrepeatable |= _unrepeatable(scheduler, pool, fresh, differing, patience)
            if differing - unrepeatable:
                # The cause is unknown, so it may have changed the other methods' results too.
                for cache in scheduler.caches.values():
                    cache.distrust(_why_stale(scheduler, result))
                break
    if names := [f"{name} of {method}" if method else name for method, name in unrepeatable]:
        state.warnings.append(
            f"In {stage}, the function is not repeatable: with the same random numbers it gave "
            f"other values of {listed(sorted(names)).replace(ESTIMAND, ' ')}. Finished work is "
            "still reused, but a fresh run would differ there. Unless these are timings, draw "
            "every random number from `rng`."
        )


def _why_stale(scheduler: Scheduler, result: ChunkResult) -> str:
    cell = describe_cell(scheduler.cells[result.cell].cell.values)
    place = f"of {result.method} in {cell}" if result.method else f"in {cell}"
    return f"a cached result {place} no longer repeats: something that the code reads has changed"


def _sample(scheduler: Scheduler, least_seconds: float) -> list[Stretch]:
    """From as many cells as the time allows, and of every method. Each run draws anew."""
    if not (unchecked := {method for method, cache in scheduler.caches.items() if cache.entries}):
        return []
    choose = random.Random()
    costs = [(index, _cost(scheduler, index)) for index in range(len(scheduler.cells))]
    choose.shuffle(costs)
    unvisited = sum(cost for _, cost in costs)
    left = max(SHARE * unvisited, least_seconds)
    sample: list[Stretch] = []
    for index, cost in costs:
        if cost and (left > 0 or unchecked):
            for stretch in _stretches(scheduler, index, left * cost / max(unvisited, cost), choose):
                if stretch.seconds <= left or unchecked & stretch.entries.keys():
                    sample.append(stretch)
                    unchecked -= stretch.entries.keys()
                    left -= stretch.seconds
        unvisited -= cost
    return sample


def _usable(scheduler: Scheduler, index: int) -> Iterator[tuple[str, Entry]]:
    for method, series in scheduler.cells[index].series.items():
        for entry in scheduler.caches[method].entries.get(series.key, ()):
            if entry.start < scheduler.limit:
                yield method, entry


def _cost(scheduler: Scheduler, index: int) -> float:
    """What the cell's cached replicates took, as far as this run can use them."""
    own, shared = 0.0, dict.fromkeys(scheduler.caches, 0.0)
    for method, entry in _usable(scheduler, index):
        used = min(1, (scheduler.limit - entry.start) / (entry.stop - entry.start))
        own += used * entry.method_seconds
        shared[method] += used * (entry.seconds - entry.method_seconds)
    seconds = own + max(shared.values())
    return seconds and seconds + _SECONDS_PER_CHUNK


def _stretches(
    scheduler: Scheduler, index: int, allowance: float, choose: random.Random
) -> Iterator[Stretch]:
    """Stretches of a cell that take about this long, and at least one call of each method."""
    # Methods that hold the very same replicates share the making of the data.
    ranges: dict[tuple[int, int], dict[str, Entry]] = {}
    for method, entry in _usable(scheduler, index):
        ranges.setdefault((entry.start, entry.stop), {})[method] = entry
    checked: set[str] = set()
    step = scheduler.task.step
    for start, stop in choose.sample(list(ranges), len(ranges)):
        entries = ranges[start, stop]
        shared = max(each.seconds - each.method_seconds for each in entries.values())
        seconds = shared + sum(each.method_seconds for each in entries.values())
        pace = seconds / math.ceil((stop - start) / step) + _SECONDS_PER_CHUNK * (step > 1)
        if pace <= allowance or entries.keys() - checked:
            calls = range(start, min(stop, scheduler.limit), step)
            count = max(1, min(len(calls), int(allowance / max(pace, 1e-9))))
            first = choose.choice(calls[: len(calls) - count + 1])
            chunk = scheduler.chunk(index, first, min(first + count * step, stop), tuple(entries))
            yield Stretch(chunk, entries, seconds := pace * count + _SECONDS_PER_CHUNK)
            allowance -= seconds
            checked |= entries.keys()


def _computed(task: Task, pool: Pool, chunks: list[Chunk]) -> Iterator[tuple[int, ChunkResult]]:
    """Each result, after its chunk's place in the list: a cell's chunks may overlap."""
    numbered = [chunk._replace(cell=place) for place, chunk in enumerate(chunks)]
    for answer in compute_chunks(pool, task, numbered):
        for result in answer.results:
            yield result.cell, result._replace(cell=chunks[result.cell].cell)


def _against_cache(
    scheduler: Scheduler, pool: Pool, sample: list[Stretch]
) -> Iterator[tuple[ChunkResult, ChunkResult]]:
    """Each fresh result, and the cached one for the same replicates."""

    @lru_cache(len(scheduler.caches))
    def stored(place: int, method: str) -> list[ChunkResult]:
        return scheduler.caches[method].read(sample[place].entries[method], place)

    for place, result in _computed(scheduler.task, pool, [each.chunk for each in sample]):
        if parts := within(stored(place, result.method), result.start, result.stop):
            yield result, ChunkResult.joined(parts)


def _unrepeatable(
    scheduler: Scheduler,
    pool: Pool,
    fresh: list[ChunkResult],
    suspects: set[Outcome],
    patience: float,
) -> set[Outcome]:
    """The outcomes that change when the fresh results are computed once more, newly loaded."""
    task = scheduler.task
    assert task.code is not None
    methods = {method for method, _ in suspects}
    fresh = [each for each in reversed(fresh) if each.method in methods]
    chunks = [scheduler.chunk(r.cell, r.start, r.stop, (r.method,)) for r in fresh]
    found: set[Outcome] = set()
    with loaded_again(task.code) as code:
        deadline = None
        for _ in range(_MOST_REPEATS):
            for place, again in _computed(replace(task, code=code), pool, chunks):
                found |= _differing(again, fresh[place].between(again.start, again.stop))
                if found >= suspects:
                    return found
            deadline = deadline or time.monotonic() + patience
            if time.monotonic() + sum(each.seconds for each in fresh) > deadline:
                break
    return found


def _differing(one: ChunkResult, other: ChunkResult) -> set[Outcome]:
    ours, theirs = one.outcomes, other.outcomes
    return {
        (one.method, name)
        for name in {*ours, *theirs}
        if _bits(ours.get(name)) != _bits(theirs.get(name))
    }


def _bits(array: Any) -> object:
    return None if array is None else (array.dtype.str, array.shape, array.tobytes())
