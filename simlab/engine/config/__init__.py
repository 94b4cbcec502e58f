"""A config flows one way: `read`, `merge`, `validate`, `resolve`.

`settings` and `grids` are the types that it is validated against.
"""
