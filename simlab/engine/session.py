"""What the runs of one command share, and what the stages of one run share."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simlab.engine.backends.local import LocalPool
from simlab.engine.backends.pool import Pool
from simlab.engine.backends.threads import one_thread
from simlab.engine.progress import Progress
from simlab.engine.simulate.cache import CACHE_IS_OFF, NOTHING_CACHED
from simlab.engine.simulate.cache_folder import cache_folder
from simlab.engine.usercode.loading import UserCode
from simlab.errors import InputError


@dataclass(frozen=True)
class Session:
    pool: Pool
    """Where replicates are computed."""
    local: LocalPool
    """Where figures are drawn."""
    cache: Path | None
    progress: Progress
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


class Interrupt(BaseException):
    """Ends an experiment early, in a dry run or a replay. No `except Exception` can swallow it."""


@dataclass
class RunState:
    """One run's identity, and what its stages have to report."""

    session: Session
    name: str
    seed: int
    code: UserCode | None = None
    dry: bool = False
    replay: tuple[str, str, str, int] | None = None
    """The stage, cell, method and replicate to call again."""
    stages: list[dict[str, Any]] = field(default_factory=list)
    failures: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)
    warned: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)
    """Like `failures`, the rows of a table by their place: a cell that is run again has one."""
    warnings: list[str] = field(default_factory=list)
    dependencies: set[str] = field(default_factory=set)
    checks: int = 0
    """How many stages have checked the cache."""
    rounds: list[dict[str, Any]] | None = None
    """Inside `Context.rounds`, the stages' entries so far."""

    def finished(self, entry: dict[str, Any]) -> None:
        """Note what a stage computed, and say it."""
        if self.rounds is not None:
            self.rounds.append(entry)
            return
        self.stages.append(entry)
        pace = entry.get("seconds_per_replicate")
        self.session.progress.detail(
            f"{self.name}, {entry.get('method', entry['stage'])}: {work_done([entry])}"
            + (f"; {1000 * pace:.3g} ms each" if pace else "")
        )


def summed(stages: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """One entry for all the rounds of a stage and method, as in a search."""
    sums: dict[tuple[str, str], dict[str, Any]] = {}
    for stage in stages:
        before = sums.get(key := (stage["stage"], stage.get("method", "")), {})
        amounts = stage.keys() & {"cells", "computed", "cached", "seconds"}
        sums[key] = stage | {name: stage[name] + before.get(name, 0) for name in amounts}
        sums[key]["why"] = before.get("why") or stage["why"]
    return list(sums.values())


def work_done(stages: Sequence[Mapping[str, Any]]) -> str:
    """What some stages computed, and why where that is news."""
    computed, cached = (sum(stage[key] for stage in stages) for key in ("computed", "cached"))
    news = [each["why"] for each in stages if each["why"] not in ("", CACHE_IS_OFF, NOTHING_CACHED)]
    why = f" ({news[0]})" if news else ""
    reused = f", {cached:,} from the cache" if cached else ""
    return f"{computed:,} replicates computed{why}{reused}"


@contextmanager
def open_session(
    *,
    jobs: int | None = None,
    cache: str | Path | bool = True,
    scheduler: Any = None,
    quiet: bool = False,
) -> Iterator[Session]:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
    folder = None if cache is False else cache_folder(None if cache is True else cache)
    if folder and folder.is_file():
        raise InputError(f"The cache must be a folder, but {folder} is a file. Name another.")
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        local = stack.enter_context(closing(LocalPool(jobs)))
        progress = Progress(quiet=quiet)
        pool: Pool = local
        if scheduler is not None:
            from simlab.engine.backends.dask import ClusterPool

            pool = stack.enter_context(closing(ClusterPool(scheduler, progress)))
        yield Session(pool, local, folder, progress)
