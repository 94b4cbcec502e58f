"""Stress and its minimisation.

`problem` checks the data, `objective` is stress as a function of the map, `search` descends it by
`lbfgs` from the `starts`, and the best map becomes an `embedding` with its `measures` of fit.
"""
