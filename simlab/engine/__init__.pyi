from .config.design import Design
from .config.experiment import Output, Result
from .config.grids import (
    SUMMARY_COLUMNS,
    AnyAxis,
    Axis,
    Cell,
    IntegerAxis,
    UnitAxis,
    argument_name,
    check_grid,
)
from .config.settings import (
    MAX_REPLICATES,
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
from .simulate.outcomes import ChunkResult, Failure
from .simulate.scheduler import Totals
from .simulate.stage import Stage
from .simulate.totals import Simulation
from .simulate.worker import Comparison

__all__ = [
    "MAX_REPLICATES",
    "SUMMARY_COLUMNS",
    "AnyAxis",
    "Axis",
    "Cell",
    "ChunkResult",
    "Comparison",
    "Context",
    "DataFile",
    "Design",
    "Failure",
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
    "Totals",
    "Truth",
    "UnitAxis",
    "argument_name",
    "check_grid",
    "find_file",
    "load",
    "run",
]
