"""Monte Carlo simulation and paper reproduction."""

from importlib import import_module

__version__ = "0.2.0.dev0"
__all__ = ["InputError", "RunError", "SimlabError", "load", "run"]

_PACKAGES = ("conformity", "datasets", "evaluation", "fitting", "mds", "performance", "spectra")

TYPE_CHECKING = False  # Spares every command and worker the import of `typing`.
if TYPE_CHECKING:
    from simlab.engine import load, run

from simlab.errors import InputError, RunError, SimlabError  # noqa: E402


def __getattr__(name: str) -> object:
    """Import on first use, so that nobody pays for a part that they do not call."""
    if name in ("load", "run"):
        return getattr(import_module("simlab.engine"), name)
    if name in _PACKAGES:
        return import_module(f"simlab.{name}")
    raise AttributeError(f"module 'simlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
