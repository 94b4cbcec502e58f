"""The keys of `experiment: compare`."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, FiniteFloat, ValidationInfo, field_validator, model_validator

from simlab.engine import MAX_REPLICATES, Design, FunctionName, Precision, Settings
from simlab.errors import suggest
from simlab.performance import MEASURES, MOST_ESTIMATES, RATES, RESERVED


def function_name(function: str) -> str:
    """The NAME of FILE.py:NAME."""
    return function.rpartition(":")[2]


class Method(Settings):
    """One of the methods. FILE.py:NAME alone stands for its `function`."""

    function: FunctionName = Field(description="It takes the data, and returns a dict of numbers.")
    fixed: dict[str, Any] = Field({}, description="Further arguments, for this method alone.")

    @model_validator(mode="before")
    @classmethod
    def _function_alone(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Method) else {"function": given}

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        return {"anyOf": [{"type": "string"}, handler(schema)]}


class Goal(Precision):
    """Add replicates to each method in each cell until its Monte Carlo errors are small enough."""

    outcomes: list[str] = Field(
        [],
        alias="measures",
        description="The measures that must reach it. By default: bias, empirical_se, coverage "
        "and rejection.",
    )


class Solve(Settings):
    """Find the value of an axis at which a measure reaches a target."""

    axis: str = Field(description="The argument to search over. It replaces an axis of that name.")
    between: list[int | FiniteFloat] = Field(
        min_length=2, max_length=2, description="The least and the greatest value to try."
    )
    measure: str = Field("rejection", description="It must rise or fall steadily in that range.")
    target: FiniteFloat = Field(description="What the measure is to reach.")
    whole: bool | None = Field(
        None,
        description="Whether to try only whole numbers. By default, if the ends are positive "
        "whole numbers, more than 5 apart.",
    )

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        low, high = self.between
        if low >= high:
            raise ValueError(f"`between` is [{low}, {high}]. Put the smaller number first")
        if self.whole and (low % 1 or high % 1):
            raise ValueError("with `whole`, both ends of `between` must be whole numbers")
        if self.measure in RATES and not 0 < self.target < 1:
            raise ValueError(f"{self.measure} is a rate, so give a target between 0 and 1")
        return self

    @property
    def is_whole(self) -> bool:
        low, high = self.between
        looks_whole = isinstance(low, int) and isinstance(high, int) and 0 < low < high - 5
        return looks_whole if self.whole is None else self.whole

    @property
    def ends(self) -> tuple[float, float]:
        low, high = map(int if self.is_whole else float, self.between)
        return low, high


class Parameters(Design):
    columns = RESERVED
    not_deciding = (*Design.not_deciding, "aim", "table", "keep_estimates")

    aim: str = Field("", description="What the study asks, for the report.")
    generate: FunctionName = Field(
        description="FILE.py:NAME. It takes `rng` and the arguments that it names, and returns "
        "any data."
    )
    methods: dict[str, Method] = Field(
        min_length=1,
        description="By name, each FILE.py:NAME. A method takes the data, and returns any of "
        "estimate, se, df, low, high, p_value and reject, and numbers of its own.",
    )
    truth: Any = Field(
        None,
        description="The true value: a number or an argument's name. For several estimands, one "
        "for each.",
    )
    reference: str | None = Field(
        None, description="The method that the others are compared with. By default, the first."
    )
    measures: dict[str, FunctionName] = Field(
        {}, description="Measures of your own. Each takes arrays of outputs, and `truth`, by name."
    )
    replicates: Annotated[int, Field(ge=1, le=MAX_REPLICATES)] | Goal = Field(
        1000, description="A count for each cell, or {mcse, max, measures}."
    )
    solve: Solve | None = Field(None, description="Search an axis for a measure's target.")
    level: Any = Field(
        None,
        description="The intervals' nominal coverage, or the argument that holds it. By default "
        "an argument `level` that `generate` does not take, or else 0.95.",
    )
    alpha: Any = Field(
        None,
        description="A p-value at or below this rejects. By default an argument `alpha` that "
        "`generate` does not take, or else 1 − level.",
    )
    null_value: FiniteFloat = Field(
        0, description="With no test, an interval that misses this rejects."
    )
    table: list[str] = Field(
        [], description="The measures of the paper's table. By default, the main ones."
    )
    keep_estimates: bool | None = Field(
        None,
        description=f"Whether to write every estimate. By default, up to {MOST_ESTIMATES:,} rows.",
    )

    @field_validator("methods")
    @classmethod
    def _one_meaning(cls, methods: dict[str, Method], info: ValidationInfo) -> Any:
        for name, method in methods.items():
            if not name.strip():
                raise ValueError("a method needs a name")
            cls.check_unused(list(method.fixed), info.data)
        return methods

    @field_validator("truth", "level", "alpha")
    @classmethod
    def _numbers_or_names(cls, given: Any, info: ValidationInfo) -> Any:
        several = isinstance(given, dict) and info.field_name == "truth"
        for value in given.values() if several else [given]:
            if not isinstance(value, str | int | float | None):
                raise ValueError(f"give a number or the name of an argument, not {value!r:.60}")
        return given

    @field_validator("reference")
    @classmethod
    def _is_a_method(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is not None and name not in (methods := info.data.get("methods", [name])):
            raise ValueError(f"there is no method '{name}'. {suggest(name, methods)}")
        return name

    @field_validator("measures")
    @classmethod
    def _are_new(cls, measures: dict[str, Any]) -> Any:
        if taken := measures.keys() & MEASURES.keys():
            raise ValueError(f"there is a measure '{min(taken)}' already. Rename yours")
        return measures

    @field_validator("solve")
    @classmethod
    def _axis_is_free(cls, solve: Solve | None, info: ValidationInfo) -> Solve | None:
        if solve is not None:
            grid = [axis for axis in info.data.get("grid", ()) if axis != solve.axis]
            cls.check_unused([solve.axis], {**info.data, "grid": grid})
            if taken := {"low", "high", *RESERVED} & {*grid, solve.axis}:
                raise ValueError(f"'{min(taken)}' is a column of the results. Rename the axis")
            if solve.axis in info.data.get("common", ()):
                raise ValueError(
                    f"the search needs independent values: take {solve.axis} out of `common`"
                )
        return solve

    @property
    def truths(self) -> list[Any]:
        """The true value of each estimand."""
        return list(self.truth.values()) if isinstance(self.truth, dict) else [self.truth]

    @property
    def baseline(self) -> str | None:
        """The method to pair the others with. A search pairs only if its measure needs it."""
        if len(self.methods) == 1 or (self.solve and self.solve.measure != "precision_gain"):
            return None
        return self.reference or next(iter(self.methods))

    def of_row(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that decide one row of a table, so that other methods may come and go.

        Parameters
        ----------
        row : dict
            Values of the table's columns.
        """
        settings = super().of_row(row)
        settings["reference"] = self.reference or next(iter(self.methods))
        for key, column in (("methods", "method"), ("measures", "measure"), ("truth", "estimand")):
            if isinstance(settings[key], dict) and column in row:
                wanted = str(row[column])
                settings[key] = {name: own for name, own in settings[key].items() if name == wanted}
        return settings
