"""How a method lets its caller run a loop elsewhere, without knowing of workers or a cache."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from simlab.arrays import Seed


class Mapper(Protocol):
    """Calls `function(rng, item, **fixed)` for each item. An experiment's `context.map` is one."""

    def __call__(
        self,
        name: str,
        function: Callable[..., Mapping[str, Any]],
        items: Sequence[Any],
        /,
        *,
        fixed: Mapping[str, Any],
    ) -> Sequence[Mapping[str, Any]]: ...


def serial_mapper(rng: Seed) -> Mapper:
    """A `Mapper` that works in this process, and draws every item's numbers from `rng`."""
    generator = np.random.default_rng(rng)
    return lambda name, function, items, *, fixed: [
        function(generator, item, **fixed) for item in items
    ]
