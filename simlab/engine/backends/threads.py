"""One BLAS thread, because the number of threads changes the last bits of a sum."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_pinned = False


def pin_process() -> None:
    """Pin for good. This needs no threadpoolctl, but it must come before NumPy loads."""
    global _pinned
    os.environ.update(ONE_THREAD)
    _pinned = "numpy" not in sys.modules


@contextmanager
def one_thread() -> Iterator[None]:
    """Pin the libraries that are loaded and those that load meanwhile, then release them all."""
    global _pinned
    if _pinned:
        yield
        return
    from threadpoolctl import ThreadpoolController

    controller = ThreadpoolController()
    threads = {library.filepath: library.num_threads for library in controller.lib_controllers}
    variables, modules = {name: os.environ.get(name) for name in ONE_THREAD}, len(sys.modules)
    os.environ.update(ONE_THREAD)
    controller.limit(limits=1)
    _pinned = True
    try:
        yield
    finally:
        _pinned = False
        for name, value in variables.items():
            os.environ.pop(name, None) if value is None else os.environ.update({name: value})
        if len(sys.modules) != modules:
            controller = ThreadpoolController()
        for library in controller.lib_controllers:
            library.set_num_threads(threads.get(library.filepath, max(threads.values(), default=1)))
