"""What a page shows, taken from a result and made ready for the templates."""

import base64
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from simlab.report.verdicts import Claim, claims_by_table, count_verdicts
from simlab.results import Result
from simlab.tables import format_number, is_printed, rounded

MOST_ROWS = 40
MOST_PRINTED_ROWS = 500  # Of a paper's table, which is there to be read.
MOST_COLUMNS = 16
_ROWS_WHEN_CUT = 25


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


class Section(NamedTuple):
    """One run's share of a page."""

    result: Result
    heading: str
    warnings: list[str]
    report: list[Link]
    pictures: list[Picture]
    tables: list[Table]
    workbook: list[Link]
    other_files: list[Link]
    summary: list[tuple[str, str]]


class Page(NamedTuple):
    result: Result
    report: str
    claims: dict[str, list[Claim]]
    verdict_counts: dict[str, dict[str, int]]
    sections: list[Section]
    runs: list[Link]
    """The reports of runs that are too many to show."""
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
    sections = list(_sections(result, figures, folder))
    hidden = {r.title: f"{n}/report.html" for n, r in result.runs.items() if not result.shown_runs}
    records = ("config.yaml", "manifest.json", "summary.json", "claims.csv")
    inputs = [
        each for run in (result, *result.runs.values()) for each in run.manifest.get("inputs", ())
    ]
    return Page(
        result=result,
        report=quote(f"{base}report.html"),
        claims=claims_by_table(result),
        verdict_counts=count_verdicts(result.claims),
        sections=sections,
        runs=folder.links(hidden),
        records=folder.links({name: name for name in records}),
        inputs=list(dict.fromkeys(map(_input, inputs))),
    )


def _sections(
    result: Result, figures: Sequence[ReportFigure], folder: _Folder, told: Sequence[str] = ()
) -> Iterator[Section]:
    """The result's own share, then that of each run. What was `told` above is not said again."""
    tables = result.own_tables
    unlisted = [f"tables/{stem}.csv" for stem in tables if stem not in result.captions]
    summary = {} if result.runs else result.summary
    yield Section(
        result=result,
        heading=result.title if folder.run else "",
        warnings=[text for text in result.warnings if not any(t.endswith(text) for t in told)],
        report=folder.links({"This run's own report": "report.html"}) if folder.run else [],
        pictures=[_picture(figure, folder) for figure in figures if figure.run == folder.run],
        tables=[_table(result, stem, folder) for stem in tables if stem in result.captions],
        workbook=folder.links({"tables.xlsx": "tables.xlsx"}),
        other_files=folder.links({path: path for path in (*unlisted, *result.files)}),
        summary=[(key, _plain(value)) for key, value in summary.items()],
    )
    for name, run in result.shown_runs.items():
        inner = folder._replace(run=f"{folder.run}/{name}".lstrip("/"))
        yield from _sections(run, figures, inner, result.warnings)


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
