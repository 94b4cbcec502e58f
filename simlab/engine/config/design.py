"""The keys that every simulation of a user's functions has: its cells and their arguments."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from pydantic import Field, ValidationInfo, field_validator

from simlab.engine.config.grids import (
    SCENARIO,
    Cell,
    ListAxis,
    argument_name,
    cells_of,
    check_grid,
    excludes,
    label,
    loosely,
)
from simlab.engine.config.settings import DataFile, Precision, Replicates, Settings, plain
from simlab.errors import suggest


class Design(Settings):
    """The base of `sweep`'s and `compare`'s parameters."""

    columns: ClassVar[Sequence[str]] = ()
    """The columns of the experiment's tables, which no axis may be named after."""
    not_deciding: ClassVar[Sequence[str]] = ("replicates", "exclude", "block", "common")
    """The keys that leave what a row estimates as it is."""

    vectorised: bool = Field(
        False, description="Whether one call takes `size`, and gives that many replicates."
    )
    grid: dict[str, ListAxis] = Field({}, description="Each axis: one value, a list or a range.")
    scenarios: list[dict[str, Any]] = Field(
        [], description="Sets of arguments, each with a `name`. They are crossed with the grid."
    )
    fixed: dict[str, Any] = Field({}, description="Further arguments, the same in every cell.")
    exclude: list[dict[str, Any]] = Field(
        [], description="Cells to leave out, such as {n: 10, scenario: skewed}."
    )
    replicates: Replicates = Field(1000, description="A count for each cell, or {mcse, max}.")
    common: list[str] = Field([], description="Axes whose cells share their random numbers.")
    files: list[DataFile] = Field(
        [], description="Files that the code reads from compiled code or another process."
    )
    block: int = Field(1000, ge=1, le=10**7, description="The `size` of each vectorised call.")

    @field_validator("grid")
    @classmethod
    def _within_limits(cls, grid: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        check_grid(grid, cls.columns)
        cls.check_unused(list(grid), info.data)
        return grid

    @field_validator("scenarios")
    @classmethod
    def _named_once(cls, scenarios: list[dict[str, Any]], info: ValidationInfo) -> Any:
        grid, names = info.data.get("grid", {}), []
        for number, scenario in enumerate(scenarios, start=1):
            if not isinstance(name := scenario.get("name"), str | int | float) or name == "":
                raise ValueError(f"scenario {number} needs a name, as in {{name: skewed, ...}}")
            if str(name) in names:
                raise ValueError(f"two scenarios are named '{name}'. Rename one")
            names.append(str(name))
            cls.check_unused([SCENARIO if key == "name" else key for key in scenario], info.data)
        if scenarios:
            check_grid({**grid, SCENARIO: names}, ())
        return [{**scenario, "name": name} for scenario, name in zip(scenarios, names, strict=True)]

    @field_validator("fixed")
    @classmethod
    def _not_axes(cls, fixed: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        cls.check_unused(list(fixed), info.data)
        return fixed

    @field_validator("exclude")
    @classmethod
    def _name_cells(cls, rules: list[dict[str, Any]], info: ValidationInfo) -> Any:
        if not {"grid", "scenarios"} <= info.data.keys():
            return rules  # Their own fault is the one to report.
        scenarios, known = info.data["scenarios"], _cell_keys(info.data)
        names = [scenario["name"] for scenario in scenarios]
        for rule in rules:
            if not rule:
                raise ValueError("an empty entry would leave out every cell. Remove it")
            for key in rule:
                if key not in known:
                    raise ValueError(f"no axis or scenario has '{key}'. {suggest(key, known)}")
            if SCENARIO in rule and scenarios:
                given = rule[SCENARIO]
                rule[SCENARIO] = list(map(str, given if isinstance(given, list) else [given]))
                for name in rule[SCENARIO]:
                    if name not in names:
                        raise ValueError(f"there is no scenario '{name}'. {suggest(name, names)}")
        if rules and not cells_of(info.data["grid"], scenarios, rules):
            raise ValueError("it leaves out every cell")
        return rules

    @field_validator("common")
    @classmethod
    def _are_axes(cls, axes: list[str], info: ValidationInfo) -> list[str]:
        known = list(info.data.get("grid", axes))
        if info.data.get("scenarios"):
            known.append(SCENARIO)
        for axis in axes:
            if axis not in known:
                raise ValueError(f"the grid has no axis '{axis}'. {suggest(axis, known)}")
        return axes

    @staticmethod
    def check_unused(keys: Sequence[str], settings: Mapping[str, Any]) -> None:
        """Refuse a key that would give a function's argument a second meaning.

        Parameters
        ----------
        keys : sequence of str
            The new arguments.
        settings : dict
            The keys that are validated already.
        """
        known = [*_cell_keys(settings), *settings.get("fixed", ())]
        taken = {argument_name(key): "an axis or another argument" for key in known}
        taken["rng"] = "the random generator"
        if settings.get("vectorised"):
            taken["size"] = "the number of replicates in a vectorised call"
        for key in keys:
            if (name := argument_name(key)) in taken:
                raise ValueError(f"'{key}' is also {taken[name]}. Rename or remove one")
            taken[name] = "an axis or another argument"

    def cells(self, named: Collection[str] = ()) -> list[Cell]:
        """The grid crossed with the scenarios, less the excluded cells.

        Parameters
        ----------
        named : collection of str
            The functions' parameters. One called `scenario` or `name` gets the scenario's name.
        """
        taken = {"name", SCENARIO}.intersection(named).difference(self.grid, self.fixed)
        cells = cells_of(self.grid, self.scenarios, self.exclude)
        for cell in cells if self.scenarios else ():
            cell.arguments.update(dict.fromkeys(sorted(taken), cell.values[SCENARIO]))
        return cells

    def arguments(self, cell: Cell) -> dict[str, Any]:
        """A cell's arguments, and the fixed ones.

        Parameters
        ----------
        cell : Cell
        """
        return {argument_name(key): value for key, value in self.fixed.items()} | cell.arguments

    def argument_names(self, cells: Sequence[Cell]) -> list[list[str]]:
        """The names that a function can be given: a list for each set that scenarios have.

        Parameters
        ----------
        cells : sequence of Cell
            From `cells`.
        """
        shared = [argument_name(key) for key in self.fixed]
        if self.vectorised:
            shared.append("size")
        return [[*own, *shared] for own in dict.fromkeys(tuple(cell.arguments) for cell in cells)]

    def stage_keywords(self) -> dict[str, Any]:
        """What `Context.plan` needs beside the cells and the replicates."""
        return {key: getattr(self, key) for key in ("fixed", "vectorised", "block", "common")}

    def doubts(self) -> list[str]:
        """Warnings of what is probably a slip, though an overridden grid may make it right."""
        every = cells_of(self.grid, self.scenarios) if self.exclude else []
        idle = [rule for rule in self.exclude if not any(excludes(rule, cell) for cell in every)]
        return [f"exclude: no cell matches {plain(rule)}." for rule in idle]

    def in_words(self, seed: int) -> tuple[str, str]:
        """For a report: how often each cell was replicated, and with what random numbers.

        Parameters
        ----------
        seed : int
        """
        goal, common = self.replicates, ", ".join(self.common)
        count = (
            f"until its Monte Carlo errors were at most {goal.mcse:g}, or {goal.max:,} times"
            if isinstance(goal, Precision)
            else f"{goal:,} times"
        )
        streams = (
            f"common random numbers across {common}" if common else "independent random streams"
        )
        return count, f"{streams} (NumPy's PCG64, seed {seed})"

    def of_row(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that decide one row of a table, so that other cells may come and go.

        Parameters
        ----------
        row : dict
            Values of the table's columns.
        """
        settings = {k: v for k, v in plain(self).items() if k not in self.not_deciding}
        for axis in settings["grid"].keys() & row.keys():
            values = settings["grid"][axis]
            settings["grid"][axis] = [v for v in values if loosely(label(v)) == loosely(row[axis])]
        if SCENARIO in row:
            name = loosely(row[SCENARIO])
            settings["scenarios"] = [s for s in self.scenarios if loosely(s["name"]) == name]
        return settings


def _cell_keys(settings: Mapping[str, Any]) -> list[str]:
    scenarios = settings.get("scenarios", [])
    own = (SCENARIO if key == "name" else key for scenario in scenarios for key in scenario)
    return list(dict.fromkeys([*settings.get("grid", {}), *own]))
