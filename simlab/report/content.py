"""What a page shows, taken from a result and made ready for the templates."""

from __future__ import annotations

import base64
import math
import struct
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from simlab.results import Result
from simlab.tables import format_number, is_printed, rounded

MOST_ROWS = 40
MOST_PRINTED_ROWS = 500  # Of a paper's table, which is there to be read.
MOST_COLUMNS = 16
_ROWS_WHEN_CUT = 25

RULE = {
    "reproduced": "Within one unit of the last printed digit plus three standard errors, "
    "ours and the source's combined.",
    "consistent": "The same, but that band is wider than a quarter of the published value, "
    "so the agreement says little.",
    "close": "Outside that band, but within 5%.",
    "differs": "None of these. The note gives the cause where it is known.",
    "not checkable": "The source's input or settings are missing. The note says which.",
}


@dataclass(frozen=True, eq=False, repr=False)
class ReportFigure:
    """A figure as a report shows it. In a study, `run` names the run that it belongs to."""

    name: str
    caption: str
    preview: bytes
    formats: Sequence[str]
    run: str = ""


class Link(NamedTuple):
    text: str
    address: str


class Picture(NamedTuple):
    name: str
    caption: str
    source: str
    width: int
    height: int
    links: list[Link]


class Table(NamedTuple):
    caption: str
    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    cut: str
    links: list[Link]


class Claim(NamedTuple):
    claim: str
    source: str
    published: str
    computed: str
    input: str
    verdict: str
    note: str


class Section(NamedTuple):
    """One run's share of a page."""

    result: Result
    report: list[Link]
    pictures: list[Picture]
    tables: list[Table]
    workbook: list[Link]
    other_files: list[Link]
    summary: list[tuple[str, str]]


class Page(NamedTuple):
    result: Result
    report: str
    claims: list[Claim]
    verdict_counts: dict[str, int]
    warnings: list[str]
    sections: list[Section]
    records: list[Link]
    inputs: list[tuple[str, str, str]]


class _Folder(NamedTuple):
    """Links only to files that the result's manifest lists."""

    files: Mapping[str, Any]
    base: str
    run: str = ""

    def links(self, paths: Mapping[str, str]) -> list[Link]:
        inside = {text: f"{self.run}/{path}".lstrip("/") for text, path in paths.items()}
        return [
            Link(text, quote(self.base + path))
            for text, path in inside.items()
            if path in self.files
        ]


def page(result: Result, figures: Sequence[ReportFigure], *, base: str = "") -> Page:
    """`base` is the way from the page to the result's folder."""
    folder = _Folder(result.manifest.get("files", {}), base)
    runs = result.runs or ({"": result} if result.tables or figures or result.findings else {})
    sections = [
        _section(run, [each for each in figures if each.run == name], folder._replace(run=name))
        for name, run in runs.items()
    ]
    claims = _claims(result)
    told = [warning for section in sections for warning in section.result.warnings]
    records = ("config.yaml", "manifest.json", "summary.json", "claims.csv")
    inputs = [
        each for run in (result, *result.runs.values()) for each in run.manifest.get("inputs", ())
    ]
    return Page(
        result=result,
        report=quote(f"{base}report.html"),
        claims=claims,
        verdict_counts=verdict_counts(claims),
        warnings=[own for own in result.warnings if not own.endswith(tuple(told))],
        sections=sections,
        records=folder.links({name: name for name in records}),
        inputs=list(dict.fromkeys(map(_input, inputs))),
    )


def verdict_counts(claims: Iterable[Claim]) -> dict[str, int]:
    counts = Counter(claim.verdict for claim in claims)
    return {verdict: counts[verdict] for verdict in (*RULE, *counts) if counts[verdict]}


def _section(result: Result, figures: Sequence[ReportFigure], folder: _Folder) -> Section:
    unlisted = [f"tables/{stem}.csv" for stem in result.tables if stem not in result.captions]
    return Section(
        result=result,
        report=folder.links({"This run's own report": "report.html"}) if folder.run else [],
        pictures=[_picture(figure, folder) for figure in figures],
        tables=[_table(result, stem, folder) for stem in result.tables if stem in result.captions],
        workbook=folder.links({"tables.xlsx": "tables.xlsx"}),
        other_files=folder.links({path: path for path in (*unlisted, *result.files)}),
        summary=[(key, _plain(value)) for key, value in result.summary.items()],
    )


def _picture(figure: ReportFigure, folder: _Folder) -> Picture:
    # A PNG states its size in pixels, and its pixels per metre in the pHYs chunk.
    width, height = struct.unpack_from(">II", figure.preview, 16)
    (density,) = struct.unpack_from(">I", figure.preview, figure.preview.index(b"pHYs") + 4)
    # Larger than in print, which brings its text up to the page's.
    scale = 1.4 * 96 / 0.0254 / density
    return Picture(
        name=figure.name,
        caption=figure.caption,
        source=base64.b64encode(figure.preview).decode("ascii"),
        width=round(width * scale),
        height=round(height * scale),
        links=folder.links(
            {kind.upper(): f"figures/{figure.name}.{kind}" for kind in figure.formats}
        ),
    )


def _table(result: Result, stem: str, folder: _Folder) -> Table:
    table = result.tables[stem]
    rows, columns = table.shape
    printed = [is_printed(column) for _, column in table.iloc[:, :MOST_COLUMNS].items()]
    most = MOST_PRINTED_ROWS if any(printed) else MOST_ROWS
    head = table.head(_ROWS_WHEN_CUT) if rows > most else table
    shown = head.iloc[:, :MOST_COLUMNS]
    cuts = [
        f"{kept:,} of {total:,} {what}"
        for kept, total, what in zip(shown.shape, (rows, columns), ("rows", "columns"), strict=True)
        if kept < total
    ]
    return Table(
        caption=result.captions[stem],
        header=[str(name) for name in shown.columns],
        numeric=[t.kind in "iuf" or p for t, p in zip(shown.dtypes, printed, strict=True)],
        # Columns are cut after rounding, since a value's standard error may be among those cut.
        rows=[row[:MOST_COLUMNS] for row in rounded(head)],
        cut=f"The first {' and '.join(cuts)}." if cuts else "",
        links=folder.links({f"{stem}.csv": f"tables/{stem}.csv", "LaTeX": f"tables/{stem}.tex"}),
    )


def _claims(result: Result) -> list[Claim]:
    sources = {each["claim"]: each.get("source", "") for each in result.config.get("claims", ())}
    return [
        Claim(
            claim=row["claim"],
            source=sources.get(row["claim"], ""),
            published=_plain(row["published"]),
            computed=_estimate(row["computed"], row["std_error"], _plain(row["published"])),
            input=row["input"],
            verdict=row["verdict"],
            note=_plain(row["note"]),
        )
        for row in result.claims.to_dict("records")
    ]


def _estimate(value: Any, error: Any, published: str) -> str:
    """Our value to the digits of its error, or with none, to one more than was published."""
    if not isinstance(value, float) or not math.isfinite(value):
        return _plain(value)
    if isinstance(error, float) and 0 < error < math.inf:
        return f"{format_number(value, error)} ± {format_number(error, error)}"
    if (decimals := published.partition(".")[2]).isdigit():
        return format_number(value, 10.0 ** -len(decimals))
    return format_number(value) if value % 1 else f"{value:.0f}"


def _plain(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    return str(value)


def _input(record: Mapping[str, Any]) -> tuple[str, str, str]:
    reading = {key: _plain(value) for key, value in (record.get("reading") or {}).items()}
    how = "; ".join(f"{key.replace('_', ' ')}: {value}" for key, value in reading.items() if value)
    return str(record["path"]), how, record["sha256"]
