"""Score a user's table. `prepare` checks it, and `scores` and `pairs` are the two entry points."""

from simlab.conformity.scoring.clusters import Linkage
from simlab.conformity.scoring.groups import fit_groups
from simlab.conformity.scoring.prepare import usable_traits
from simlab.conformity.scoring.scores import Scored

__all__ = ["Linkage", "Scored", "fit_groups", "usable_traits"]
