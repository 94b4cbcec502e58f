"""A config's claims as one list of published figures, with each table's file read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import median_low

from simlab import tables
from simlab.engine.claims.printed import Printed, as_error, parse
from simlab.engine.config.claims import Claim, PublishedTable, TableCell
from simlab.engine.config.read import Section
from simlab.engine.config.resolve import Config
from simlab.errors import InputError, suggest

_OWN_COLUMNS = ("published", "published_mcse", "column", "note")
_SHARED = ("source", "input", "source_replicates", "settings")
_NOT_PRINTED = ("", "-", "–", "—", "NA", "n/a")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?![\d,])")


@dataclass(frozen=True)
class Published:
    """One figure or statement."""

    claim: Claim
    printed: Printed | None
    place: str
    keys: dict[str, str]
    """What tells it from the other cells of its published table."""
    places: dict[str, str] = field(default_factory=dict)
    """Where each name was typed that all its table's cells share."""


@dataclass(frozen=True)
class Group:
    """One entry under `claims`: a single claim, or the cells of a table."""

    figures: list[Published]
    table: str = ""
    """The published table's name."""


def read_claims(config: Config) -> list[Group]:
    groups: list[Group] = []
    for entry, typed in zip(config.header.claims, config.section.get("claims") or (), strict=True):
        if isinstance(entry, PublishedTable):
            name = entry.source or entry.file.name
            if name in (group.table for group in groups):
                name = f"{name}, part {len(groups) + 1}"
            groups.append(Group(_with_the_tables_digits(list(_cells(entry, typed))), name))
            continue
        printed = None if entry.holds or entry.missing else parse(entry.published)
        if not (printed or entry.holds or entry.missing):
            raise InputError(
                f"{typed.where('published')}: claims: '{entry.published}' is no number. For a "
                "statement, use `holds`."
            )
        groups.append(Group([Published(entry, printed, typed.place, {})]))
    return groups


def _cells(entry: PublishedTable, typed: Section) -> Iterator[Published]:
    file = tables.read_cells(entry.file).rename(columns=_as_own)
    if "published" not in file.columns:
        raise InputError(
            f"{entry.file}, line 1: there is no column 'published'. "
            f"{suggest('published', file.columns)}"
        )
    text = {name: cells.tolist() for name, cells in file.items()}
    blank = [""] * len(file)
    printed, errors, columns, notes = (text.get(name, blank) for name in _OWN_COLUMNS)
    numbers = [*printed, *errors]
    has_point = any("." in cell for cell in numbers)
    has_comma = any("," in _THOUSANDS.sub("", cell) for cell in numbers)
    places = dict.fromkeys(text, f"{entry.file}, line 1")
    places |= {entry.table: typed.where("table"), entry.column: typed.where("column")}
    places |= dict.fromkeys(entry.where, typed.where("where"))
    seen: dict[tuple[str, ...], int] = {}
    for row in range(len(file)):
        if printed[row] in _NOT_PRINTED:
            continue
        place = f"{entry.file}, line {file.index[row]}"
        if "," in printed[row] + errors[row] and has_point == has_comma:
            raise InputError(
                f"{place}: the comma in '{printed[row]}' may mark decimals or thousands. Write "
                "the table's numbers with decimal points alone."
            )
        comma = "." if has_comma else ""
        value = parse(printed[row].replace(",", comma))
        error = as_error(errors[row].replace(",", comma))
        if value is None or (error is None and errors[row] not in _NOT_PRINTED):
            cell = errors[row] if value else printed[row]
            raise InputError(f"{place}: '{cell}' is no number as papers print them. Correct it.")
        value = replace(
            value, error=error or value.error, is_percent=value.is_percent or entry.percent
        )
        keys = {name: cells[row] for name, cells in text.items() if name not in _OWN_COLUMNS}
        named = {**keys, "column": columns[row]} if columns[row] else keys
        if (first := seen.setdefault(tuple(named.values()), row)) != row:
            raise InputError(
                f"{place}: this picks the same cell as line {file.index[first]}. Add the "
                "column that tells them apart, or delete one."
            )
        shown = printed[row]
        if entry.percent and "%" not in shown:
            shown = re.sub(r"\d(?![\d.,])", r"\g<0>%", shown, count=1)
        where = {**entry.where, **keys}
        claim = Claim.model_construct(
            claim=_title(named),
            published=f"{shown} ({errors[row]})" if error else shown,
            result=TableCell.model_construct(
                table=entry.table, column=columns[row] or entry.column, where=where
            ),
            note=notes[row],
            **{key: getattr(entry, key) for key in _SHARED},
        )
        yield Published(claim, value, place, named, places)
    if not seen:
        raise InputError(f"{entry.file} has no published values.")


def _title(keys: dict[str, str]) -> str:
    """A word speaks for itself, and a number needs its column's name."""
    return ", ".join(
        f"{column} = {value}" if parse(value.replace(",", ".")) else value
        for column, value in keys.items()
        if value
    )


def _as_own(header: str) -> str:
    name = "_".join(header.casefold().split())
    return name if name in _OWN_COLUMNS else header


def _with_the_tables_digits(cells: list[Published]) -> list[Published]:
    """A bare 0, 1 or 100% has the last digit of its table, not its own."""

    def is_bare(printed: Printed) -> bool:
        return printed.unit == 1 and printed.value in (0, 100 if printed.is_percent else 1)

    values = [cell.printed for cell in cells if cell.printed]
    others = [value for value in values if not is_bare(value)]
    mended = []
    for cell, value in zip(cells, values, strict=True):
        if is_bare(value) and others:
            alike = [other for other in others if other.is_percent == value.is_percent]
            unit = median_low(other.unit for other in alike or others)
            in_percent = value.is_percent or (not alike and value.value == 0)
            cell = replace(cell, printed=replace(value, unit=min(unit, 1), is_percent=in_percent))
        mended.append(cell)
    return mended
