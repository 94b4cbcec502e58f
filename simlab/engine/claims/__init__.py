"""Judging published figures. No computation sees them.

`published` reads them, with `printed` for each value. `matching` finds ours, `verdicts` holds the
one rule, and `whole_table` judges a table's cells together. `judge` joins these.
"""
