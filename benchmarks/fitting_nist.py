"""NIST's 27 nonlinear regression problems, and SciPy's ways of solving them."""

import json

import numpy as np
from scipy.optimize import differential_evolution, least_squares

from benchmarks.harness import REFERENCE_DATA


class Nist:
    def __init__(self, name, facts):
        table = np.genfromtxt(REFERENCE_DATA / "nist" / f"{name}.csv", delimiter=",", names=True)
        self.name, self.facts = name, facts
        self.data = {column: table[column] for column in table.dtype.names}
        self.formula = f"{facts['response']} ~ {facts['formula']}"
        self.goal = max(facts["certified_rss"] * (1 + 1e-6), 1e-20)
        self.size = len(facts["start1"])
        # The peers get the formula as a compiled Python function, as their users would write it.
        scope = vars(np) | self.data
        names = ", ".join(f"b{k + 1}" for k in range(self.size))
        self.model = eval(f"lambda {names}: {facts['formula']}", scope)
        self.y = eval(facts["response"], scope)

    def residuals(self, values):
        return self.model(*values) - self.y

    def from_first_start(self, method):
        tolerances = dict.fromkeys(("ftol", "xtol", "gtol"), 1e-14)
        found = least_squares(self.residuals, self.facts["start1"], method=method, **tolerances)
        return 2 * found.cost

    def restarted_minpack(self, seed, starts=30):
        rng, best = np.random.default_rng(seed), np.inf
        shape = (starts, self.size)
        for start in rng.choice([1, 1, 1, -1], shape) * 10 ** rng.uniform(-4, 4, shape):
            if np.isfinite(self.residuals(start)).all():
                found = least_squares(self.residuals, start, method="lm", ftol=1e-12, x_scale="jac")
                best = np.fmin(best, 2 * found.cost)
        return best

    def evolution(self, seed):
        """In a signed logarithmic box that holds every answer, then polished by MINPACK."""

        def values(point):
            return 1e-9 * np.sinh(point)

        def rss(points):
            residuals = self.model(*values(points)[..., None]) - self.y
            return np.fmin(np.sum(residuals**2, axis=-1), 1e150)

        box = [(-32, 32)] * self.size
        options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 1e-6}
        start = values(differential_evolution(rss, box, seed=seed, **options).x)
        return 2 * least_squares(self.residuals, start, method="lm", ftol=1e-12, x_scale="jac").cost

    def digits(self, result):
        """Correct digits of the worst parameter and standard error, up to sign and order."""
        pairs = ((result.parameters, "certified_values"), (result.std_errors, "certified_sd"))
        for ours, key in pairs:
            ratio = np.sort(np.abs(list(ours.values()))) / np.sort(np.abs(self.facts[key]))
            yield -np.log10(np.abs(ratio - 1).max())


def nist_problems():
    facts = json.loads((REFERENCE_DATA / "nist/problems.json").read_text(encoding="utf-8"))
    return [Nist(*item) for item in facts.items()]
