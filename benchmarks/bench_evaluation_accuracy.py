"""How often rank's checks for noise and for opposed indicators are right."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row
from simlab import datasets, evaluation
from simlab.arrays import Floats


def measure() -> Iterator[Row]:
    yield from verdicts(datasets.load("wine").select_dtypes("number").to_numpy())
    yield from opposition()


def verdicts(wine: Floats) -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def structured(table: Floats) -> bool:
        # The test makes its own searches, so the ranking's may be as brief as possible.
        fit = evaluation.pursue(table, starts=1, effort=0.01, rng=rng)
        return evaluation.shuffle_test(fit, rng=rng).structured

    noise = sum(not structured(rng.random((8, 10))) for _ in range(100))
    yield Row("Noise of 8 × 10 called noise", f"{noise} of 100 tables", "≥ 90", noise >= 90)
    whole = structured(wine)
    yield Row("Wine called structured", "yes" if whole else "no", "yes", whole)
    parts = sum(structured(rng.choice(wine, 30, replace=False)) for _ in range(20))
    yield Row("30 random wines called structured", f"{parts} of 20 tables", "20 of 20", parts == 20)


def opposition() -> Iterator[Row]:
    """Two benefits and three costs that follow one merit, with correlations of 0.8 in size."""
    rng = np.random.default_rng(0)
    for items in (6, 10, 30):
        noise = rng.normal(size=(2000, items, 5))
        related = rng.normal(size=(2000, items, 1)) * [2, 2, -2, -2, -2] + noise
        found, false = (
            np.mean([bool(evaluation.opposed(X)) for X in tables]) for tables in (related, noise)
        )
        yield Row(f"Opposed indicators, {items} items", f"{found:.1%} found; {false:.1%} of noise")
