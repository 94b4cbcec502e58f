"""From a config to a result folder, and the API that an experiment file is written against.

Names load on first use: a worker needs few of them, and pandas or pydantic none.
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from simlab.engine.config.grids import AnyAxis as AnyAxis
    from simlab.engine.config.grids import Axis as Axis
    from simlab.engine.config.grids import IntegerAxis as IntegerAxis
    from simlab.engine.config.grids import UnitAxis as UnitAxis
    from simlab.engine.config.grids import argument_name as argument_name
    from simlab.engine.config.grids import check_grid as check_grid
    from simlab.engine.config.settings import DataFile as DataFile
    from simlab.engine.config.settings import FunctionName as FunctionName
    from simlab.engine.config.settings import Precision as Precision
    from simlab.engine.config.settings import Replicates as Replicates
    from simlab.engine.config.settings import Settings as Settings
    from simlab.engine.config.settings import TableInput as TableInput
    from simlab.engine.config.settings import find_file as find_file
    from simlab.engine.context import Context as Context
    from simlab.engine.output.folder import load as load
    from simlab.engine.runner import run as run
    from simlab.engine.simulate.moments import Truth as Truth
    from simlab.engine.simulate.stage import Stage as Stage
    from simlab.engine.simulate.totals import Simulation as Simulation
    from simlab.results import Output as Output
    from simlab.results import Result as Result

_HOMES = {
    "engine.context": ["Context"],
    "engine.output.folder": ["load"],
    "engine.config.grids": [
        "AnyAxis",
        "Axis",
        "IntegerAxis",
        "UnitAxis",
        "argument_name",
        "check_grid",
    ],
    "engine.simulate.moments": ["Truth"],
    "engine.runner": ["run"],
    "engine.config.settings": [
        "DataFile",
        "FunctionName",
        "Precision",
        "Replicates",
        "Settings",
        "TableInput",
        "find_file",
    ],
    "engine.simulate.totals": ["Simulation"],
    "engine.simulate.stage": ["Stage"],
    "results": ["Output", "Result"],
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"simlab.{home}"), name)
    raise AttributeError(f"module 'simlab.engine' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [name for names in _HOMES.values() for name in names]
