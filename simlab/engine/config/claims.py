"""The `claims:` key: single published figures, and whole published tables."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_serializer, model_validator

from simlab.engine.config.settings import DataFile, Settings, plain

type Input = Literal["original", "simulated", "reconstructed", "stand-in"]


class _Row(Settings):
    table: str = Field(description="The table's stem; `run/stem` in a study.")
    column: str = Field(
        "value", description="The column with the number; `mean` if there is no `value`."
    )
    where: dict[str, Any] = Field({}, description="Values that pick out the row.")

    @model_validator(mode="after")
    def _one_value_each(self) -> Self:
        for column, value in self.where.items():
            if not isinstance(value, str | int | float):
                raise ValueError(f"under `where`, give '{column}' one number or word")
        return self


class TableCell(_Row):
    """One number in a result table."""


class _Published(Settings):
    source: str = Field("", description="Where it is printed.")
    input: Input = Field(description="How our input stands to the source's.")
    source_replicates: int | None = Field(
        None, ge=1, description="The source's replicates. They give its error where it prints none."
    )
    settings: dict[str, Any] = Field(
        {}, description="The source's settings, by dotted key. With others it is not judged."
    )
    note: str = Field("", description="The cause of a difference, or the test applied.")


class Claim(_Published):
    """One figure or statement of a source."""

    claim: str = Field(description="What is compared.")
    published: str = Field(description="The value as printed, or the statement.")
    result: str | TableCell | None = Field(
        None, description="Our value: a summary key (`run.key` in a study), or a table's cell."
    )
    std_error: str | TableCell | None = Field(
        None, description="Our value's standard error, if it is not in `mcse` or `COLUMN_mcse`."
    )
    source_error: str | TableCell | None = Field(
        None, description="The source's own sampling error, as the run estimates it."
    )
    holds: str | None = Field(
        None, description="For a statement: the summary key that says whether it held."
    )
    missing: str = Field(
        "", description="What is not available, where the claim cannot be checked."
    )

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if not (self.missing or self.holds or self.result):
            raise ValueError("a claim needs `result`, `holds` or `missing`")
        return self

    def identity(self) -> str:
        """Equal for a claim and its copy in another file."""
        return self.model_dump_json(include={"claim", "published", "result", "holds"})

    def runs(self) -> set[str]:
        """In a study, the runs that the claim draws on."""
        references = filter(None, (self.result, self.std_error, self.source_error, self.holds))
        return set(map(run_of, references))


class PublishedTable(_Published, _Row):
    """A source's table, as a file with a row for each figure."""

    file: DataFile = Field(
        description="A published table: columns that pick a row of ours, `published`, and "
        "optionally `published_mcse`, `column` and `note`."
    )
    percent: bool = Field(False, description="The file's values are per cent, with no % sign.")

    @field_serializer("file")
    def _as_it_is_named(self, file: Path) -> Any:
        return plain(file)

    def identity(self) -> str:
        return self.model_dump_json(include={"file", "table", "column", "source"})

    def runs(self) -> set[str]:
        return {run_of(self)}


def run_of(reference: str | _Row) -> str:
    """The run that a reference names, if it is made in a study."""
    if isinstance(reference, str):
        return reference.partition(".")[0]
    return reference.table.partition("/")[0]


def _kind(entry: Any) -> str:
    keys = entry if isinstance(entry, dict) else getattr(entry, "model_fields_set", ())
    return "whole table" if "file" in keys or "table" in keys else "one claim"


Entry = Annotated[
    Annotated[Claim, Tag("one claim")] | Annotated[PublishedTable, Tag("whole table")],
    Discriminator(_kind),
]
