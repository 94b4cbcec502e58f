from .config.experiment import Output, Result
from .config.grids import AnyAxis, Axis, IntegerAxis, UnitAxis, argument_name, check_grid
from .config.settings import (
    DataFile,
    FunctionName,
    Precision,
    Replicates,
    Settings,
    TableInput,
    find_file,
)
from .context import Context
from .output.folder import load
from .runner import run
from .simulate.moments import Truth
from .simulate.stage import Stage
from .simulate.totals import Simulation

__all__ = [
    "AnyAxis",
    "Axis",
    "Context",
    "DataFile",
    "FunctionName",
    "IntegerAxis",
    "Output",
    "Precision",
    "Replicates",
    "Result",
    "Settings",
    "Simulation",
    "Stage",
    "TableInput",
    "Truth",
    "UnitAxis",
    "argument_name",
    "check_grid",
    "find_file",
    "load",
    "run",
]
