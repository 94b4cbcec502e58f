"""Random streams that are named, not handed out in turn.

A stream depends only on the seed, the stage's name, the cell's values and a number, so neither
the order of the work nor the rest of the grid can change it.
"""

import hashlib
from collections.abc import Container, Mapping
from typing import Any, Self

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence


def stream(
    seed: int, stage: str, cell: Mapping[str, object] | None = None, common: Container[str] = ()
) -> bytes:
    """The name of a cell's streams. Neither the axes' order nor 1 against 1.0 changes it, and nor
    do the `common` axes."""
    values = [
        (axis, int(value) if isinstance(value, float) and value.is_integer() else value)
        for axis, value in sorted(cell.items() if cell else ())
        if axis not in common
    ]
    return ascii((seed, stage, values)).encode()


def generator(name: bytes, number: int = 0) -> np.random.Generator:
    """The stream of one block, or of one replicate where the function is not vectorised."""
    seeds: Any = _Hashed(b"%b#%d" % (name, number))
    return np.random.Generator(np.random.PCG64(seeds))


class _Hashed(ISpawnableSeedSequence):
    """Seeds from a hash: a third of SeedSequence's cost, which matters once per replicate."""

    def __init__(self, name: bytes) -> None:
        self.name, self.children = name, 0

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        digest = hashlib.shake_128(self.name).digest(n_words * np.dtype(dtype).itemsize)
        return np.frombuffer(digest, dtype)

    def spawn(self, n_children: int) -> list[Self]:
        first, self.children = self.children, self.children + n_children
        return [type(self)(b"%b/%d" % (self.name, child)) for child in range(first, self.children)]
