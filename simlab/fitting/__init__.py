"""Curve fitting and minimisation that need no starting values.

`fit` reads a request (`request`, `rows`, `labels`, `formula/`) and finds the least-squares solution
(`problem`, `solver/`, with `projection`, `starts/` and `optimize/`). It then describes it
(`variance`, `inference`, `result`), and the result gives `bands`, `derived` and `group_tests`.
"""

from simlab.fitting.adequacy import adequacy, fit_through
from simlab.fitting.comparison import Comparison, compare
from simlab.fitting.fit import fit
from simlab.fitting.formula.named import MODELS, named_formula
from simlab.fitting.formula.parser import Formula
from simlab.fitting.inference import Errors
from simlab.fitting.optimize.marquardt import least_squares
from simlab.fitting.optimize.minimize import minimize
from simlab.fitting.optimize.search import Method
from simlab.fitting.result import Fit

__all__ = [
    "MODELS",
    "Comparison",
    "Errors",
    "Fit",
    "Formula",
    "Method",
    "adequacy",
    "compare",
    "fit",
    "fit_through",
    "least_squares",
    "minimize",
    "named_formula",
]
