"""Results on stdout."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
import pandas as pd
from rich.cells import cell_len

from simlab import tables
from simlab.results import Result

MAX_ROWS = 20
MAX_COLUMNS = 14
# A cell from a user's file must not send control codes to the terminal.
_PRINTABLE = dict.fromkeys([*range(32), *range(127, 160)], " ")


def _paragraph(text: str) -> None:
    width = min(shutil.get_terminal_size((100, 20)).columns, 100)
    lines = textwrap.wrap(
        text.translate(_PRINTABLE),
        width,
        break_long_words=False,
        break_on_hyphens=False,
    )
    click.echo("\n".join(lines))


def _table(table: pd.DataFrame, most: int = MAX_ROWS) -> None:
    rows = tables.rounded(table.head(most))
    columns = []
    for index, name in enumerate(table.columns[:MAX_COLUMNS]):
        cells = [row[index] if len(row[index]) <= 70 else f"{row[index][:69]}…" for row in rows]
        cells = [str(cell).translate(_PRINTABLE) for cell in (name, *cells)]
        width = max(map(cell_len, cells))
        pads = [" " * (width - cell_len(cell)) for cell in cells]
        right = table[name].dtype.kind in "fiu" or tables.is_printed(table[name])
        columns.append([pad + c if right else c + pad for pad, c in zip(pads, cells, strict=True)])
    click.echo("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))
    if len(table) > most:
        click.echo(f"… and {len(table) - most:,} more rows")


def _verdicts(result: Result) -> None:
    shown = claims = result.claims[["verdict", "published", "computed", "std_error", "claim"]]
    if len(claims) > MAX_ROWS:  # What did not come back must not be cut off.
        shown = claims[claims["verdict"] != "reproduced"]
    if len(shown):
        click.echo()
        _table(shown, len(shown))
    if len(shown) < len(claims):
        click.echo(f"… and {len(claims) - len(shown)} reproduced")


def _notices(result: Result) -> None:
    if result.label:
        _paragraph(f"[{result.label}]")
    for text in result.findings:
        _paragraph(text)
    for text in result.warnings:
        _paragraph(f"Warning: {text}")
    for name, reason in result.manifest["skipped"].items():
        _paragraph(f"Skipped {name}: {reason}")


def show_result(result: Result) -> None:
    for run in result.runs.values():
        click.secho(run.title, bold=True)
        _notices(run)
        click.echo()
    if main := next((stem for stem in result.tables if stem in result.captions), None):
        _table(result.tables[main])
        click.echo()
    _notices(result)
    _verdicts(result)
    click.echo(f"\nReport: {Path(result.folder or '', 'report.html')}")


def show_studies(results: Sequence[Result], out: Path) -> None:
    for result in results:
        click.secho(f"{result.name}: {result.title}", bold=True, nl=not len(result.claims))
        if len(result.claims):
            _verdicts(result)
        for name, reason in result.manifest["skipped"].items():
            _paragraph(f"Skipped {name}: {reason}")
        click.echo()
    counts = Counter(verdict for result in results for verdict in result.claims["verdict"])
    if counts:
        click.echo(f"Claims: {', '.join(f'{n} {verdict}' for verdict, n in counts.most_common())}")
    click.echo(f"Report: {out / 'index.html'}")


def show_figures(result: Result) -> None:
    for run in (result, *result.runs.values()):
        for figure in run.manifest["figures"]:
            path = Path(run.folder or "", "figures", figure["name"])
            click.echo(", ".join(f"{path}.{kind}" for kind in figure["formats"]))
        for text in run.warnings[len(run.manifest["text"]["warnings"]) :]:
            _paragraph(f"Warning: {text}")
