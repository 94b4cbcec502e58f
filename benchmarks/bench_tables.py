"""Reading and writing tables, beside pandas."""

import csv
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, faster, no_slower, peak_memory, seconds
from simlab.tables import read_csv, read_table, write_csv, write_latex, write_workbook


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from reading(folder)
        yield from workbooks(folder)
        yield from writing(folder)


def samples(rows: int, columns: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(size=(rows, columns)).round(6)
    frame = pd.DataFrame(values, columns=[str(900 + 2 * j) for j in range(columns)])
    frame.insert(0, "id", [f"S{row}" for row in range(rows)])
    return frame


def read(path: Path, *, ids: bool = False) -> object:
    """The layout and the checked numbers. pandas makes no list of `ids`, which costs extra."""
    table = read_table(path)
    return ids and table.ids(), table.matrix(table.variables())


def beside_pandas(job: str, path: Path) -> Iterator[Row]:
    peer = f"pandas {'with' if find_spec('pyarrow') else 'without'} pyarrow"
    theirs = seconds(lambda: pd.read_csv(path), repeats=7)
    yield no_slower(job, seconds(lambda: read(path), repeats=7), peer, theirs, limit=2)
    ours = seconds(lambda: read(path, ids=True), repeats=7)
    yield no_slower(f"{job}, and list its ids", ours, peer, theirs, limit=2)


def reading(folder: Path) -> Iterator[Row]:
    for rows, columns in [(500, 700), (100_000, 10), (1_000_000, 10), (5000, 2000), (300, 10_000)]:
        write_csv(samples(rows, columns), path := folder / f"{rows}.csv")
        yield from beside_pandas(f"Read a CSV file of {rows:,} × {columns}", path)
    frame = samples(300_000, 5).drop(columns="id").rename(index=lambda row: str(row + 1))
    frame.to_csv(path := folder / "from_r.csv", quoting=csv.QUOTE_NONNUMERIC)
    yield from beside_pandas("Read 300,000 × 5 with R's row names", path)
    million = folder / "1000000.csv"
    yield peak_memory(
        f"Read a million rows ({million.stat().st_size / 2**20:.0f} MB), peak memory",
        f"from simlab.tables import read_table\ntable = read_table({str(million)!r})\n"
        "table.ids(), table.matrix(table.variables())",
        limit_mb=None,
    )
    path = folder / "russian.csv"
    frame = samples(100_000, 10).rename(columns={"id": "образец"})
    frame.to_csv(path, sep=";", decimal=",", encoding="cp1251", index=False)
    yield no_slower(
        "Read 100,000 × 10 with semicolons, decimal commas and Windows-1251",
        seconds(lambda: read(path)),
        "pandas, told all three",
        seconds(lambda: pd.read_csv(path, sep=";", decimal=",", encoding="cp1251")),
        limit=None,
    )


def workbooks(folder: Path) -> Iterator[Row]:
    path = folder / "spectra.xlsx"
    samples(300, 700).to_excel(path, index=False, engine="openpyxl")
    ours = seconds(lambda: read(path))
    job = "Read a workbook of 300 × 700"
    for engine in ["openpyxl", "calamine"]:
        theirs = seconds(lambda engine=engine: pd.read_excel(path, engine=engine))
        yield faster(job, ours, f"pandas with {engine}", theirs, target=None)


def writing(folder: Path) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    names = np.array([f"variety {index}" for index in range(1000)], dtype=object)
    a, b = np.triu_indices(len(names), 1)
    numbers = {name: rng.random(len(a)) for name in ("distance", "conformity", "low", "high")}
    pairs = pd.DataFrame({"a": names[a], "b": names[b], **numbers})
    path, peer = folder / "pairs.csv", folder / "peer.csv"
    types = write_csv(pairs, path)
    yield faster(
        "Write all pairs of 1000 items as CSV, exactly",
        seconds(lambda: write_csv(pairs, path), repeats=2),
        "DataFrame.to_csv",
        seconds(lambda: pairs.to_csv(peer, index=False), repeats=1),
        target=None,
    )
    yield no_slower(
        "Read them back, exactly",
        seconds(lambda: read_csv(path, types), repeats=2),
        "pandas' C parser",
        seconds(lambda: pd.read_csv(path), repeats=2),
        limit=None,
    )
    small = pairs.head(200)

    def export() -> None:
        write_csv(small, path)
        write_workbook({"pairs": small}, {}, folder / "tables.xlsx", most_cells=small.size)
        write_latex(small, "Pairs.", folder / "pairs.tex")

    yield Row("Write 200 × 6 as CSV, xlsx and LaTeX", f"{seconds(export) * 1000:.0f} ms")
