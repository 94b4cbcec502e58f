"""From a config to a result folder, and the API that an experiment file is written against.

`__init__.pyi` lists the names. They load on first use: a worker needs neither pandas nor pydantic.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
