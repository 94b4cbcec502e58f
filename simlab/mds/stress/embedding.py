"""A fitted map with its measures of fit."""

from dataclasses import dataclass
from typing import Literal

from simlab.arrays import Floats
from simlab.frames import Frame, Tabular, frame
from simlab.mds.geometry import by_dimension
from simlab.mds.inputs.checks import Labels, Level, Ties

type Model = Literal["stress", "replicated", "indscal", "alscal"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Embedding(Tabular):
    """A map and how well it fits.

    Values for pairs are in SciPy's condensed order: (pairs,) for one matrix and (subjects, pairs)
    for several. With several, stress is the RMS and RSQ the mean over the subjects.
    """

    coordinates: Floats
    """(objects, dims)."""
    stress1: float
    """Kruskal's formula 1, √(Σw(d - d̂)² / Σwd²)."""
    sstress: float
    """Young's S-stress, √(Σw(d² - d̂²)² / Σwd̂⁴), with d² at its best scale."""
    rsq: float
    """The squared correlation of distances and disparities."""
    model: Model
    level: Level
    ties: Ties
    starts: int
    agreed: int
    """How many starts ended within 0.0001 of `stress1`. 0 if only later changes got so low."""
    converged: bool
    collapsed: bool
    """The map owes its low stress to piling objects up. Do not interpret it."""
    warnings: tuple[str, ...]
    point_stress: Floats
    """Each object's percentage of the squared residuals."""
    start_stresses: Floats
    dissimilarities: Floats
    """As fitted: NaN where a pair is missing or has weight 0."""
    weights: Floats
    distances: Floats
    disparities: Floats
    subject_weights: Floats
    """(subjects, dims): subject k sees d² = Σₛ wₖₛ(xᵢₛ - xⱼₛ)². All 1 except under INDSCAL."""
    subject_stress1: Floats
    subject_rsq: Floats
    labels: Labels

    def to_frame(self) -> Frame:
        """The coordinates, with a row for each object."""
        return frame(by_dimension(self.coordinates), self.labels)

    def _heading(self) -> str:
        fit = f"stress-1 {self.stress1:.5f}, RSQ {self.rsq:.5f}"
        return "\n".join([f"MDS ({self.model}, {self.level} level): {fit}", *self.warnings])
