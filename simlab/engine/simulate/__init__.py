"""Running a function's replicates over a grid: in parallel, cached and repeatable.

A *stage* is one function over a grid of *cells*. The scheduler fills each cell from the cache, and
cuts what is missing into *chunks* of replicates. Dispatch packs chunks into *tasks* for a worker.
Results come back in any order, and join the cell's totals one *block* at a time, in order.
"""
