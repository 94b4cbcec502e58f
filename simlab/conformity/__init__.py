"""Conformity: how near an individual with many traits is to a standard, from 0 to 1.

`scoring` scores a user's table. `calibration` is the paper's simulation and its fitted surface, and
`recovery` its regression application. `report` words and tabulates their results.

Zhang, Gu & Li (2016), Acta Agronomica Sinica, doi:10.3724/SP.J.1006.2016.00141.
"""

from simlab.conformity.calibration.population import Population
from simlab.conformity.calibration.simulation import simulate_distances
from simlab.conformity.calibration.surface import Surface, calibrate, fit_surface
from simlab.conformity.law import DistanceLaw
from simlab.conformity.recovery.estimates import Recovery, score_estimates
from simlab.conformity.recovery.isr import screen_regression
from simlab.conformity.scoring.clusters import Clusters, cluster
from simlab.conformity.scoring.pairs import Pairs, pair_distances, score_pairs
from simlab.conformity.scoring.scores import Scores, score

__all__ = [
    "Clusters",
    "DistanceLaw",
    "Pairs",
    "Population",
    "Recovery",
    "Scores",
    "Surface",
    "calibrate",
    "cluster",
    "fit_surface",
    "pair_distances",
    "score",
    "score_estimates",
    "score_pairs",
    "screen_regression",
    "simulate_distances",
]
