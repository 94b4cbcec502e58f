"""Random generators that a user's code keeps for itself: NumPy's two kinds, and Python's."""

import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


def reseed(own: Any, rng: Any, number: int) -> None:
    """Give a generator the stream of this number among those that follow from `rng`'s seed."""
    words = rng.bit_generator.seed_seq.generate_state(8 * number + 8)[-8:]
    if isinstance(own, np.random.Generator):
        own.bit_generator.state = type(own.bit_generator)(words).state
    else:
        own.seed(words if isinstance(own, np.random.RandomState) else words.tobytes())


@contextmanager
def kept_as_they_are(generators: Iterable[Any]) -> Iterator[None]:
    """So that later draws do not depend on which replicates this process has computed."""
    with ExitStack() as undo:
        for own in generators:
            if isinstance(own, np.random.Generator):
                undo.callback(setattr, own.bit_generator, "state", own.bit_generator.state)
            elif isinstance(own, np.random.RandomState):
                undo.callback(own.set_state, own.get_state(legacy=False))
            elif not isinstance(own, random.SystemRandom):  # That one has no state.
                undo.callback(own.setstate, own.getstate())
        yield
