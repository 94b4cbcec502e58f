"""The reader's options. Every command that reads a table offers them."""

import codecs
import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


class ReadOptions(BaseModel):
    """How to read a file. Whatever is left unset is worked out from the file itself."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    sheet: str | None = Field(
        default=None, description="The workbook's sheet, by name or by number from 1."
    )
    encoding: str | None = Field(
        default=None, description="A text file's encoding, such as utf-8, gbk or cp1251."
    )
    delimiter: str | None = Field(
        default=None,
        description="What separates cells: comma, semicolon, tab, pipe, space or one character.",
    )
    decimal: Literal["auto", "point", "comma"] = Field(
        default="auto", description="The decimal mark: point (1,234.5) or comma (1.234,5)."
    )
    header_row: int | None = Field(
        default=None,
        ge=0,
        description="The line or sheet row that names the columns. With 0 they are V1, V2, ...",
    )
    skip_lines: list[int] = Field(
        default=[], description="A line or sheet row to leave out, such as a note or a total."
    )
    missing_marks: list[str] = Field(
        default=[], description="A further mark for a missing value, such as -999."
    )
    text_columns: list[str] = Field(
        default=[], description="A column that holds labels, however much they look like numbers."
    )
    as_data: list[str] = Field(
        default=[],
        description="A column or row that holds data, however much it looks like codes or a total.",
    )
    samples_in: Literal["auto", "rows", "columns"] = Field(
        default="auto",
        description="Whether a sample is a row or a column. Auto recognises spectra in columns.",
    )
    join: Path | None = Field(
        default=None, description="A second file with further columns, matched to the rows by id."
    )
    join_sheet: str | None = Field(
        default=None,
        description="A sheet with further columns, in the joined file or the same workbook.",
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            if name is not None:
                "".encode(codecs.lookup(name).name)
        except LookupError:
            raise ValueError(f"'{name}' is no encoding. Try utf-8, gbk or cp1251") from None
        return name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        if given == r"\t":
            return "tab"
        if given is None or given in DELIMITER_NAMES or re.fullmatch(r'[^\w."\r\n−-]', given):
            return given
        raise ValueError(f"give {', '.join(DELIMITER_NAMES)}, or a sign that no number holds")
