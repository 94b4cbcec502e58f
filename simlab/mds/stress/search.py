"""The search for the lowest stress: many starts, then rounds of changes to the best maps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simlab.arrays import Floats
from simlab.mds.stress.objective import LARGE, Stress
from simlab.mds.stress.starts import cooled, relocated, shaken

# Two maps agree if their stress-1 differs by less than this.
AGREEMENT = 1e-4
ROUGH = 1e-6
ELITE = 4
FEWEST_ROUNDS, MAX_ROUNDS = 2, 40

# Is told how many descents are done, and how many there will be at least.
type Report = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Found:
    row: Floats
    start_stresses: Floats
    converged: bool


def default_starts(stress: Stress) -> int:
    """64 for small problems, falling to 4 as each start grows dearer."""
    return int(np.clip(7100 / np.sqrt(stress.data.size), 4, 64))


def search(
    stress: Stress,
    starts: Floats,
    iterations: int,
    rng: np.random.Generator,
    progress: Report | None = None,
) -> Found:
    """Descend from every start. A single start is only followed to its own minimum."""
    if len(starts) == 1:
        return polish(stress, starts[0], iterations)
    done = 0

    def descend(rows: Floats, to_follow: int) -> tuple[Floats, Floats]:
        """Large maps gain nothing by moving in step, so they go one by one and can be counted."""
        nonlocal done
        ends, total = [], done + len(rows) + to_follow + 1
        for batch in np.split(rows, len(rows) if stress.data.size >= LARGE else 1):
            if progress:
                progress(done, total)
            ends.append(stress.minimise(batch, tolerance=ROUGH, iterations=iterations))
            done += len(batch)
        return np.vstack([e.points for e in ends]), np.sqrt(np.hstack([e.values for e in ends]))

    parents = (len(starts) // 2 + 1) // 2
    rows, stresses = descend(starts, FEWEST_ROUNDS * 2 * parents)
    start_stresses, idle = stresses, 0
    for _ in range(MAX_ROUNDS):
        lowest = stresses.min()
        rounds = _patience(start_stresses, lowest) - idle
        if rounds <= 0 or lowest < AGREEMENT:
            break
        changed = _changes(stress, _elite(rows, stresses), parents, rng)
        more, their_stresses = descend(changed, (rounds - 1) * len(changed))
        rows, stresses = np.vstack([rows, more]), np.r_[stresses, their_stresses]
        idle = idle + 1 if stresses.min() > lowest - AGREEMENT / 10 else 0
    # Of maps that fit equally well take the earliest, which owes least to chance.
    best = int(np.argmax(stresses <= stresses.min() + AGREEMENT / 100))
    polished = polish(stress, rows[best], iterations)
    return Found(polished.row, start_stresses, polished.converged)


def polish(stress: Stress, row: Floats, iterations: int) -> Found:
    """One descent: to the limit of precision where that is cheap, else to six digits or so."""
    tolerance = 1e-14 if stress.data.size < LARGE else ROUGH
    end = stress.minimise(row[None], tolerance=tolerance, iterations=iterations)
    return Found(end.points[0], np.sqrt(end.values), bool(end.converged[0]))


def _patience(start_stresses: Floats, lowest: float) -> int:
    """Rounds without gain before giving up: more where disagreeing starts show a rough surface."""
    if np.mean(start_stresses < lowest + AGREEMENT) >= 0.25:
        return FEWEST_ROUNDS
    return int(np.clip(len(start_stresses) // 6, 4, 10))


def _elite(rows: Floats, stresses: Floats) -> Floats:
    """The best few maps that differ from each other in stress."""
    order = np.argsort(stresses, kind="stable")
    distinct = np.r_[True, np.diff(stresses[order]) > AGREEMENT / 10]
    return rows[order[distinct][:ELITE]]


def _changes(stress: Stress, elite: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`count` maps with objects moved across the best one, and as many shaken."""
    parents = elite[np.arange(count) % len(elite)]
    rows = shaken(stress, parents, rng)
    if elite.shape[1] == stress.width:
        rows = cooled(stress, rows, rng)
    return np.vstack([relocated(stress, elite[0], len(parents), rng), rows])
