"""pandas' CSV parser, set to take cells as they stand and to round numbers correctly."""

from functools import partial

import pandas as pd

# From 3.1 it always rounds correctly, and the argument is deprecated.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.split(".")[:2] < ["3", "1"] else {}

parse_csv = partial(pd.read_csv, keep_default_na=False, skip_blank_lines=False, **_EXACT)
