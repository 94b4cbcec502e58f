"""The search for the lowest stress: many starts, then rounds of changes to the best maps."""

from dataclasses import dataclass

import numpy as np

from simlab.arrays import Floats
from simlab.mds.stress.objective import Stress
from simlab.mds.stress.starts import cooled, relocated, shaken

# Two maps agree if their stress-1 differs by less than this.
AGREEMENT = 1e-4
ROUGH = 1e-6
ELITE = 4
MAX_ROUNDS = 40


@dataclass(frozen=True, eq=False)
class Found:
    row: Floats
    start_stresses: Floats
    converged: bool


def default_starts(stress: Stress) -> int:
    """64 for small problems, falling to 4 as each start grows dearer."""
    return int(np.clip(7100 / np.sqrt(stress.data.size), 4, 64))


def search(stress: Stress, starts: Floats, iterations: int, rng: np.random.Generator) -> Found:
    """Descend from every start. A single start is only followed to its own minimum."""
    if len(starts) == 1:
        return polish(stress, starts[0], iterations)
    ends = stress.minimise(starts, tolerance=ROUGH, iterations=iterations)
    rows, stresses = ends.points, np.sqrt(ends.values)
    idle = 0
    for _ in range(MAX_ROUNDS):
        lowest = stresses.min()
        if idle >= _patience(np.sqrt(ends.values), lowest) or lowest < AGREEMENT:
            break
        changed = _changes(stress, _elite(rows, stresses), len(starts) // 2, rng)
        more = stress.minimise(changed, tolerance=ROUGH, iterations=iterations)
        rows, stresses = np.vstack([rows, more.points]), np.r_[stresses, np.sqrt(more.values)]
        idle = idle + 1 if stresses.min() > lowest - AGREEMENT / 10 else 0
    # Of maps that fit equally well take the earliest, which owes least to chance.
    best = int(np.argmax(stresses <= stresses.min() + AGREEMENT / 100))
    polished = polish(stress, rows[best], iterations)
    return Found(polished.row, np.sqrt(ends.values), polished.converged)


def polish(stress: Stress, row: Floats, iterations: int) -> Found:
    """One descent: to the limit of precision where that is cheap, else to six digits or so."""
    tolerance = 1e-14 if stress.data.size < 20_000 else ROUGH
    end = stress.minimise(row[None], tolerance=tolerance, iterations=iterations)
    return Found(end.points[0], np.sqrt(end.values), bool(end.converged[0]))


def _patience(start_stresses: Floats, lowest: float) -> int:
    """Rounds without gain before giving up: more where disagreeing starts show a rough surface."""
    if np.mean(start_stresses < lowest + AGREEMENT) >= 0.25:
        return 2
    return int(np.clip(len(start_stresses) // 6, 4, 10))


def _elite(rows: Floats, stresses: Floats) -> Floats:
    """The best few maps that differ from each other in stress."""
    order = np.argsort(stresses, kind="stable")
    distinct = np.r_[True, np.diff(stresses[order]) > AGREEMENT / 10]
    return rows[order[distinct][:ELITE]]


def _changes(stress: Stress, elite: Floats, count: int, rng: np.random.Generator) -> Floats:
    parents = elite[np.arange((count + 1) // 2) % len(elite)]
    rows = shaken(stress, parents, rng)
    if elite.shape[1] == stress.width:
        rows = cooled(stress, rows, rng)
    return np.vstack([relocated(stress, elite[0], len(parents), rng), rows])
