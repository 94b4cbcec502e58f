import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

from simlab.cli.terminal import table


@pytest.mark.parametrize("width", [40, 60, 80, 120])
def test_a_table_fits_and_keeps_every_number(monkeypatch, capsys, width):
    monkeypatch.setenv("COLUMNS", str(width))
    numbers = pd.DataFrame(np.arange(1000, 1033).reshape(3, 11)).add_prefix("column_")
    names = pd.DataFrame({"name": ["a", "扬麦" * 30, "c"], "note": "long " * 30})
    table(pd.concat([names, numbers], axis=1))
    printed = capsys.readouterr().out
    assert max(map(cell_len, printed.splitlines())) <= width
    assert {*map(str, numbers.to_numpy().flat), *numbers.columns} <= set(printed.split())
