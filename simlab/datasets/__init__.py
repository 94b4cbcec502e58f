"""The small bundled data. CREDITS.md gives each set's source and terms."""

from pathlib import Path

from simlab.errors import check_choice
from simlab.frames import Frame

__all__ = ["FOLDER", "load", "names"]

FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The names that `load` takes.

    Returns
    -------
    list of str
        A name says so where its table is simulated or reconstructed.
    """
    return sorted(path.stem for path in FOLDER.glob("*.csv"))


def load(name: str) -> Frame:
    """A bundled table.

    Parameters
    ----------
    name : str
        One of `names()`, with or without ".csv".

    Returns
    -------
    pandas.DataFrame
        Every column of the file, as `pandas.read_csv` gives it.

    Examples
    --------
    >>> from simlab import datasets
    >>> datasets.load("wine").shape
    (178, 15)
    """
    import pandas as pd

    stem = name.removesuffix(".csv")
    check_choice("name", stem, names())
    return pd.read_csv(FOLDER / f"{stem}.csv")
