"""Common curves, by name."""

import re
from string import ascii_lowercase

import numpy as np
from numpy.typing import ArrayLike

from simlab.errors import InputError, suggest
from simlab.fitting.formula.parser import Formula, quote

MAX_DEGREE = 10
MODELS = {
    "line": "a + b*x",
    "parabola": "a + b*x + c*x^2",
    "polynomial": "a + b*x + c*x^2 + ...",
    "power": "a*x^b",
    "exponential": "a*exp(b*x)",
    "logistic": "a/(1 + exp(-k*(x - m)))",
    "gompertz": "a*exp(-exp(-k*(x - m)))",
    "richards": "a/(1 + v*exp(-k*(x - m)))^(1/v)",
    "chapman-richards": "a*(1 - exp(-b*x))^c",
    "michaelis-menten": "Vmax*x/(Km + x)",
    "gaussian": "a*exp(-(x - m)^2/(2*s^2))",
    "asymptotic": "a + (y0 - a)*exp(-k*x)",
    "log-logistic": "c + (d - c)/(1 + (x/e)^b)",
    "linear-plateau": "a + b*min(x, c)",
}
_SYNONYMS = {"linear": "line", "quadratic": "parabola", "gaussian-peak": "gaussian"}


def named_formula(
    model: str,
    *,
    response: str = "y",
    predictor: str = "x",
    degree: int = 2,
    values: ArrayLike = (),
) -> Formula:
    """The formula of a common curve, written for your columns.

    Parameters
    ----------
    model : str
        A key of `MODELS`.
    response, predictor : str
        The columns' names.
    degree : int
        The degree of `polynomial`.
    values : array of shape (n,), optional
        The predictor's values. A polynomial whose raw powers would cancel, as those of calendar
        years do, is then written in powers of the distance from their middle.

    Returns
    -------
    Formula

    Examples
    --------
    >>> named_formula("michaelis-menten", response="rate", predictor="conc")
    Formula('rate ~ Vmax*conc/(Km + conc)')
    """
    key = re.sub(r"[\s_–]+", "-", model.strip().casefold())
    key = _SYNONYMS.get(key, key)
    if key not in MODELS:
        raise InputError(f"There is no model named '{model}'. {suggest(model, MODELS)}")
    template = MODELS[key]
    if key == "polynomial":
        if not 1 <= degree <= MAX_DEGREE:
            raise InputError(f"degree is {degree}. It must be from 1 to {MAX_DEGREE}.")
        powers = (f" + {ascii_lowercase[k]}*x^{k}" for k in range(2, degree + 1))
        template = "a + b*x" + "".join(powers)
        template = template.replace("x", _centred(values, degree))
    columns = (response, predictor)
    renamed = {
        label: f"{label}_" if label in columns else label for label in Formula(template).names
    }
    parameters = [new for label, new in renamed.items() if label != "x"]
    renamed["x"] = quote(predictor)
    right = re.sub(r"[A-Za-z]\w*", lambda word: renamed.get(word[0], word[0]), template)
    return Formula(f"{quote(response)} ~ {right}", columns=columns, parameters=parameters)


def _centred(values: ArrayLike, degree: int) -> str:
    x = np.asarray(values, dtype=np.float64)
    if len(x := np.unique(x[np.isfinite(x)])) < 2:
        return "x"
    middle, reach = (x[0] + x[-1]) / 2, (x[-1] - x[0]) / 2
    # The raw terms exceed their sum by (middle / reach)^degree, and that many digits are lost.
    if abs(middle) < reach * 1e9 ** (1 / degree):
        return "x"
    origin = round(abs(middle), -int(np.floor(np.log10(reach))))
    return f"(x {'-' if middle > 0 else '+'} {np.format_float_positional(origin, trim='-')})"
