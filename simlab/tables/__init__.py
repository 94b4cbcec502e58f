"""The one reader and the one writer of tabular files.

`__init__.pyi` lists the names. They load on first use: a command's help needs no NumPy or pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
