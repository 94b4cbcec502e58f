"""Score a user's table. `prepare` checks it, and `scores` and `pairs` hold the two methods."""

from simlab.conformity.scoring.clusters import Linkage
from simlab.conformity.scoring.prepare import group_means
from simlab.conformity.scoring.scores import Scored
from simlab.conformity.scoring.traits import screen_traits

__all__ = ["Linkage", "Scored", "group_means", "screen_traits"]
