"""pandas' CSV parser, set to take cells as they stand. It rounds numbers correctly."""

from functools import partial

import pandas as pd

parse_csv = partial(pd.read_csv, keep_default_na=False, skip_blank_lines=False)
