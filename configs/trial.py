"""Three ways to estimate a treatment's effect from scores before and after it."""

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float64]
Trial = dict[str, Column]


def generate(rng: np.random.Generator, n: int, effect: float, selection: float) -> Trial:
    """One data set. simlab passes `rng`, and whatever else this names from the config."""
    before = rng.normal(size=n)
    priority = selection * before + rng.normal(size=n)
    treated = 1.0 * (priority > np.median(priority))
    after = effect * treated + 0.6 * before + 0.8 * rng.normal(size=n)
    return {"treated": treated, "before": before, "after": after}


def final_score(data: Trial) -> dict[str, float]:
    """A method takes the data, and returns any of estimate, se, df, low, high and p_value."""
    return regress(data["after"], data["treated"])


def change(data: Trial) -> dict[str, float]:
    return regress(data["after"] - data["before"], data["treated"])


def ancova(data: Trial) -> dict[str, float]:
    return regress(data["after"], data["treated"], data["before"])


def regress(y: Column, *columns: Column) -> dict[str, float]:
    """The first column's coefficient, by least squares."""
    x = np.column_stack([*columns, np.ones(len(y))])
    inverse = np.linalg.inv(x.T @ x)
    coefficients = inverse @ x.T @ y
    df = len(y) - x.shape[1]
    variance = np.sum((y - x @ coefficients) ** 2) / df
    return {"estimate": coefficients[0], "se": np.sqrt(variance * inverse[0, 0]), "df": df}
