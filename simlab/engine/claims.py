"""Published figures as data, and the one rule that judges them."""

import math
from collections.abc import Collection, Mapping
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from simlab.engine.config.settings import Settings
from simlab.errors import suggest

if TYPE_CHECKING:
    from simlab.results import Output

COLUMNS = ("study", "claim", "published", "computed", "std_error", "input", "verdict", "note")


class TableCell(Settings):
    """One number in a result table."""

    table: str = Field(description="The table's stem; `run/stem` in a study.")
    column: str = Field(description="The column that holds the number.")
    where: dict[str, Any] = Field({}, description="Values that pick out one row.")

    @model_validator(mode="after")
    def _one_value_each(self) -> Self:
        for column, value in self.where.items():
            if not isinstance(value, str | int | float):
                raise ValueError(f"under `where`, give '{column}' one number or word")
        return self


class Claim(Settings):
    """One figure or statement of a source."""

    claim: str = Field(description="What is compared.")
    source: str = Field("", description="Where it is printed.")
    published: str = Field(description="The value as printed, or the statement.")
    result: str | TableCell | None = Field(
        None, description="Our value: a summary key (`run.key` in a study), or a table's cell."
    )
    std_error: str | TableCell | None = Field(None, description="Our value's standard error.")
    source_error: str | TableCell | None = Field(
        None, description="The source's own sampling error, as the run estimates it."
    )
    holds: str | None = Field(
        None, description="For a statement: the summary key that says whether it held."
    )
    missing: str = Field(
        "", description="What is not available, where the claim cannot be checked."
    )
    input: Literal["original", "simulated", "reconstructed", "stand-in"] = Field(
        description="How our input stands to the source's."
    )
    settings: dict[str, Any] = Field(
        {}, description="The source's settings, by dotted key. With others it is not judged."
    )
    note: str = Field("", description="The cause of a difference, or the test applied.")

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if self.missing or self.holds:
            return self
        if self.result is None:
            raise ValueError("a claim needs `result`, `holds` or `missing`")
        if printed(self.published) is None:
            raise ValueError(f"'{self.published}' is no number. For a statement, use `holds`")
        return self

    def identity(self) -> str:
        """Equal for a claim and its copy in another file."""
        return self.model_dump_json(include={"claim", "published", "result", "holds"})

    def runs(self) -> set[str]:
        """In a study, the runs that the claim draws on."""
        references = filter(None, (self.result, self.std_error, self.source_error, self.holds))
        return {
            reference.partition(".")[0]
            if isinstance(reference, str)
            else reference.table.partition("/")[0]
            for reference in references
        }

    def bound_to(self, source: Mapping[str, Any], runs: Collection[str]) -> Self:
        """The claim, tied also to those of the `source` settings that bear on it."""
        own = {k: v for k, v in source.items() if not runs or k.partition(".")[0] in self.runs()}
        return self.model_copy(update={"settings": {**own, **self.settings}})


def printed(text: str) -> tuple[float, float] | None:
    """A printed number, and one unit of its last digit."""
    try:
        number = Decimal(text.replace("−", "-").replace("–", "-").rstrip("% "))
    except InvalidOperation:
        return None
    exponent = number.as_tuple().exponent
    if not (isinstance(exponent, int) and abs(exponent) < 300):
        return None
    return float(number), 10.0**exponent


def verdict(published: float, unit: float, computed: float, std_error: float) -> str:
    band, gap = unit + 3 * std_error, abs(computed - published)
    if gap <= band * (1 + 1e-9):  # In binary, 0.82 - 0.81 is a hair more than 0.01.
        return "consistent" if band > abs(published) / 4 else "reproduced"
    return "close" if gap <= 0.05 * abs(published) else "differs"


def judge(claim: Claim, output: "Output", *, obstacle: str = "") -> dict[str, Any]:
    """A row of the claims table, less the study. `obstacle` says why it does not apply."""
    row = {
        "claim": claim.claim,
        "published": claim.published,
        "computed": math.nan,
        "std_error": math.nan,
        "input": claim.input,
        "verdict": "not checkable",
        "note": obstacle,
    }
    if claim.missing:
        return {**row, "note": f"{claim.missing} {claim.note}".strip()}
    if obstacle:
        return row
    try:
        computed = _look_up(claim.result, output) if claim.result else math.nan
        errors = [_look_up(ref, output) for ref in (claim.std_error, claim.source_error) if ref]
        held = bool(_look_up(claim.holds, output)) if claim.holds else None
    except LookupError as error:
        return {**row, "note": error.args[0]}
    std_error = math.hypot(*errors)
    if held is None and (value := printed(claim.published)):
        outcome = verdict(*value, computed, std_error)
    else:
        outcome = "reproduced" if held else "differs"
    shown_error = std_error if errors else math.nan
    return {
        **row,
        "computed": computed,
        "std_error": shown_error,
        "verdict": outcome,
        "note": claim.note,
    }


def _look_up(reference: str | TableCell, output: "Output") -> float:
    if isinstance(reference, str):
        name, value = reference, _pick(output.summary, reference, "result")
    else:
        table = _pick(output.tables, reference.table, "table")
        for column, wanted in reference.where.items():
            table = table[_pick(table, column, "column") == wanted]
        if len(table) != 1:
            raise LookupError(f"{reference.table} has {len(table)} rows where {reference.where}.")
        name, value = reference.column, _pick(table, reference.column, "column").iloc[0]
    if value is None or isinstance(value, str) or not math.isfinite(value):
        raise LookupError(f"The run gave no number for '{name}'.")
    return float(value)


def _pick(known: Any, name: str, kind: str) -> Any:
    if name not in known:
        raise LookupError(f"The run has no {kind} '{name}'. {suggest(name, known)}")
    return known[name]
