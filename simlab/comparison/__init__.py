"""What `experiment: compare` runs on. It feeds the engine's replicates to `simlab.performance`.

Neither of those two may know the other, so their join is a layer of its own.
"""

from simlab.comparison.loading import load_study
from simlab.comparison.parameters import Parameters
from simlab.comparison.solver import Solver
from simlab.comparison.words import design_in_words, doubts

__all__ = ["Parameters", "Solver", "design_in_words", "doubts", "load_study"]
