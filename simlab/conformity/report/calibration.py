"""A calibration's surface beside its rivals, and its tables as named columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simlab.arrays import Floats
from simlab.conformity.calibration.surface import (
    SMALL_BIAS,
    Surface,
    calibration_error,
    fit_surface,
    perturbed,
    surface_formula,
)
from simlab.conformity.law import DistanceLaw
from simlab.conformity.report.scores import Columns
from simlab.fitting import Fit

FINE_EDGES = np.arange(1001) / 1000
"""Bins in which conformities are counted, so that no draw has to be kept."""
_WIDTHS = np.array([1, 2, 5, 10, 20, 25, 50])
_PROBABILITIES = (np.arange(2000) + 0.5) / 2000
_MESH_POINTS = 41


@dataclass(frozen=True, eq=False)
class Calibration:
    """Surfaces fitted to the same mean distances, by name. The first is the one in use."""

    fits: dict[str, tuple[Surface, Fit]]

    @classmethod
    def of(
        cls,
        cells: Any,
        names: Sequence[str],
        *,
        rng: Callable[[str], np.random.Generator],
        **design: Any,
    ) -> Calibration:
        """`cells` has mean_distance, p and lambda. `rng` gives each formula a stream of its own."""
        formulas: dict[str, str] = {}
        for name in names:
            formulas.setdefault(surface_formula(name), name)
        columns = cells["mean_distance"], cells["p"], cells["lambda"]
        return cls(
            {
                name: fit_surface(*columns, formula=formula, rng=rng(formula), **design)
                for formula, name in formulas.items()
            }
        )

    @property
    def surface(self) -> Surface:
        return next(iter(self.fits.values()))[0]

    @property
    def fit(self) -> Fit:
        return next(iter(self.fits.values()))[1]

    @cached_property
    def _perturbed(self) -> dict[str, Surface]:
        return {
            f"perturbed {k}": s for k, s in enumerate(perturbed(self.surface, self.fit.covariance))
        }

    def conformities(self, cell: Mapping[str, Any], draws: Mapping[str, Any]) -> dict[str, Floats]:
        """A validation's outcomes: `r`, and the same under each rival and perturbed surface."""
        rivals = {f"rival {name}": rival for name, (rival, _) in self.fits.items()}
        surfaces = {"r": self.surface} | self._perturbed | rivals
        return {name: s.conformity(draws["distance"], cell["p"]) for name, s in surfaces.items()}

    def validation_tables(
        self, outcome: Callable[[str], Any], counts: ArrayLike
    ) -> dict[str, Columns]:
        """From each `outcome`'s summary by cell, and the counts of `r` in `FINE_EDGES`."""

        def column(name: str, of: str = "r") -> Floats:
            return np.asarray(outcome(of)[name])

        p, lam, mean, sd, mcse = map(column, ("p", "lambda", "mean", "sd", "mcse"))
        shapes, histograms = _describe_cells(self.surface, p, lam, np.reshape(counts, (len(p), -1)))
        of_mean, of_sd = (
            calibration_error(column(name), [column(name, of) for of in self._perturbed])
            for name in ("mean", "sd")
        )
        validation = {"p": p, "lambda": lam, "mean": mean, "variance": sd**2, "sd": sd}
        validation |= {"mcse": mcse, "replicates": column("replicates"), "bias": mean - lam}
        validation["bias_se"] = np.hypot(mcse, of_mean)
        validation["sd_se"] = np.hypot(sd * shapes.pop("sd_share"), of_sd)

        means, errors = (
            np.array([column(name, f"rival {rival}") for rival in self.fits])
            for name in ("mean", "mcse")
        )
        return {
            "validation": validation | shapes,
            "rivals": self._rivals(means - lam),
            "histograms": histograms,
            "rival_bias": {
                "surface": np.repeat(list(self.fits), len(p)),
                "p": np.tile(p, len(self.fits)),
                "lambda": np.tile(lam, len(self.fits)),
                "bias": (means - lam).ravel(),
                "mcse": errors.ravel(),
            },
        }

    def _rivals(self, biases: Floats) -> Columns:
        rows: list[dict[str, Any]] = [
            {
                "surface": name,
                "formula": surface.formula,
                "estimates": surface.estimates_text,
                "rss": fit.rss,
                "r_squared": fit.r_squared,
                "aicc": fit.aicc,
                "largest_bias": max(bias, key=abs),
            }
            for (name, (surface, fit)), bias in zip(self.fits.items(), biases, strict=True)
        ]
        rows.sort(key=lambda row: row["aicc"])
        return {name: [row[name] for row in rows] for name in rows[0]}

    def parameter_table(self) -> Columns:
        fit = self.fit
        columns = {"estimate": fit.parameters, "std_error": fit.std_errors, "t": fit.t}
        columns["p_value"] = fit.p_values
        values = {name: list(column.values()) for name, column in columns.items()}
        return {"parameter": list(fit.parameters), **values}

    def at(self, d: Sequence[float], p: Sequence[int]) -> Columns:
        """The surface at chosen points, with the standard error that the fit passes on."""
        r = self.surface.conformity(d, p)
        moved = [other.conformity(d, p) for other in self._perturbed.values()]
        return {"d": d, "p": p, "conformity": r, "std_error": calibration_error(r, moved)}

    def mesh(self, levels: Sequence[int], lam: Sequence[float]) -> Columns:
        """The surface over each p's range of mean distances, more finely where it is steep."""
        reach = [self.surface.law(p).mean for p in sorted(levels)]
        shares = np.linspace(1 - max(lam), 1 - min(lam), _MESH_POINTS) ** 2
        p, d = np.repeat(sorted(levels), len(shares)), np.outer(reach, shares).ravel()
        return {"p": p, "distance": d, "conformity": self.surface.conformity(d, p)}

    def exact_distances(self, p: int, lam: ArrayLike) -> Columns:
        """The exact law's mean distance at each λ, and the bounds of 95% of single draws."""
        law, shrink = self.surface.law(p), (1 - np.asarray(lam)) ** 2
        low, high = np.outer(law.quantile([0.025, 0.975]), shrink)
        return {"exact_mean": shrink * law.mean, "exact_low": low, "exact_high": high}


def _describe_cells(
    surface: Surface, p: Floats, lam: Floats, counts: Floats
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """From each cell's counts in `FINE_EDGES`: its shape beside the exact law's, and its histogram.

    `sd_share` is the Monte Carlo error of the SD, as a share of the SD.
    """
    shapes, histograms = [], []
    for traits, truth, own in zip(p.tolist(), lam.tolist(), counts, strict=True):
        exact = _exact_conformities(surface, surface.law(traits), truth)
        skewness, kurtosis = _skewness_and_kurtosis(own)
        sd_share = np.sqrt(max(np.nan_to_num(kurtosis, nan=3) - 1, 0) / (4 * max(own.sum(), 1)))
        shapes.append((sd_share, skewness, exact.mean(), exact.std()))
        histograms.append(_histogram(own, exact))
    names = "sd_share", "skewness", "exact_mean", "exact_sd"
    sizes = [len(bars["count"]) for bars in histograms]
    stacked = {name: np.concatenate([bars[name] for bars in histograms]) for name in histograms[0]}
    cells = {"p": p.repeat(sizes), "lambda": lam.repeat(sizes)}
    return dict(zip(names, np.transpose(shapes), strict=True)), cells | stacked


def validation_summary(columns: dict[str, Floats]) -> dict[str, Any]:
    """The figures behind the paper's claims, from one p's validation, by rising λ."""
    lam, bias, sd, skewness = (columns[name] for name in ("lambda", "bias", "sd", "skewness"))
    middle = abs(lam - 0.5).argmin()
    flanks = [abs(lam - at).argmin() for at in (0.45, 0.55)]
    is_small = abs(bias) <= SMALL_BIAS
    settled = lam[np.logical_and.accumulate(is_small[::-1])[::-1]]
    return {
        "middle_lambda": lam[middle],
        "middle_mean": columns["mean"][middle],
        "middle_sd": sd[middle],
        "middle_skewness": skewness[middle],
        "middle_is_near_normal": bool(abs(skewness[middle]) < 0.5),
        "lowest_bias": bias[0],
        "lowest_is_biased": bool(abs(bias[0]) > 3 * columns["bias_se"][0]),
        "lowest_skewness": skewness[0],
        "lowest_is_skewed": bool(abs(skewness[0]) >= 0.5),
        "flanks_bias": max(bias[flanks], key=abs),
        "flanks_are_centred": bool(is_small[flanks].all()),
        "highest_skewness": skewness[-1],
        "highest_leans_left": bool(skewness[-1] < -3 * np.sqrt(6 / columns["replicates"][-1])),
        "highest_sd": sd[-1],
        "highest_is_tightest": bool(sd[-1] == sd.min()),
        "largest_other_bias": max(bias[1:], key=abs, default=None),
        "other_biases_are_small": bool(is_small[1:].all()),
        "small_bias_from": settled[0] if len(settled) else None,
    }


def distance_summary(calibration: Any, single_draws: Any) -> dict[str, Any]:
    """The figures behind the paper's words on the distance, from the `calibration`'s means and the
    `single_draws`."""
    trend = single_draws["distance"].rank().corr(single_draws["lambda"].rank())
    by_p = calibration.groupby("p")["mean_distance"].mean()
    own = calibration[calibration["p"] == single_draws["p"].iloc[0]]
    line, curve = (
        np.polyfit(own["lambda"], own["mean_distance"], degree, full=True)[1].sum()
        for degree in (1, 2)
    )
    return {
        "distance_trend": trend,
        "distance_falls": bool(trend < -0.5),
        "distance_curvature": 1 - curve / line,
        "distance_is_curved": bool(curve < line / 2),
        "traits_ratio": by_p.iloc[-1] / by_p.iloc[0],
        "traits_scale_distance": bool(by_p.iloc[-1] > 2 * by_p.iloc[0]),
    }


def _exact_conformities(surface: Surface, law: DistanceLaw, lam: float) -> Floats:
    """The surface's clipped values at evenly spaced quantiles of the distance, in rising order."""
    return np.sort(surface.conformity((1 - lam) ** 2 * _quantiles(law), law.p))


@lru_cache(maxsize=4)
def _quantiles(law: DistanceLaw) -> Floats:
    return law.quantile(_PROBABILITIES)


def _histogram(counts: Floats, exact: Floats) -> dict[str, Floats]:
    """Counts in `FINE_EDGES` merged into bars about a fifth of an SD wide, and those expected."""
    width = _WIDTHS[abs(np.log(_WIDTHS / max(1000 * exact.std() / 5, 1))).argmin()]
    edges, merged = FINE_EDGES[::width], counts.reshape(-1, width).sum(axis=1)
    below = np.interp(edges, exact, _PROBABILITIES, left=0, right=1)
    below[0], below[-1] = 0, 1
    expected = np.diff(below) * counts.sum()
    used = np.flatnonzero((merged > 0) | (expected > 0))
    span = slice(used[0], used[-1] + 1) if used.size else slice(0)
    bars = {"low": edges[:-1], "high": edges[1:], "count": merged, "expected": expected}
    return {name: values[span] for name, values in bars.items()}


def _skewness_and_kurtosis(counts: Floats) -> tuple[float, float]:
    """Of counts in `FINE_EDGES`. Both are NaN if one bin holds them all."""
    if np.count_nonzero(counts) < 2:
        return np.nan, np.nan
    shares, middles = counts / counts.sum(), (FINE_EDGES[:-1] + FINE_EDGES[1:]) / 2
    deviations = middles - shares @ middles
    z = deviations / np.sqrt(shares @ (deviations * deviations))
    return float(shares @ (z * z * z)), float(shares @ (z * z) ** 2)
