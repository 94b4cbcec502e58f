"""Results on stdout."""

from collections.abc import Sequence
from pathlib import Path

import click
import pandas as pd

from simlab.cli.terminal import MAX_ROWS, paragraph, table
from simlab.report.verdicts import RULE, as_published, count_verdicts
from simlab.results import Result, joint_claims


def show_result(result: Result) -> None:
    _show_runs(result)
    main = next((stem for stem in result.own_tables if stem in result.captions), None)
    if main and not any(run.findings for run in result.shown_runs.values()):
        table(result.tables[main])
        click.echo()
    _notices(result)
    _verdicts(result.claims)
    click.echo(f"\nReport: {Path(result.folder or '', 'report.html')}")


def _show_runs(result: Result) -> None:
    for run in result.shown_runs.values():
        if result.varied and not run.findings:
            continue
        click.secho(run.title, bold=True)
        _show_runs(run)
        _notices(run, with_warnings=not result.varied)  # `vary` says each once, at the end.
        click.echo()


def _notices(result: Result, *, with_warnings: bool = True) -> None:
    if result.label:
        paragraph(f"[{result.label}]")
    for text in result.findings:
        paragraph(text)
    for text in result.warnings if with_warnings else ():
        paragraph(f"Warning: {text}")
    for name, reason in result.manifest["skipped"].items():
        paragraph(f"Skipped {name}: {reason}")


def _verdicts(claims: pd.DataFrame) -> None:
    """A short list whole, and of a long one what missed. Then the counts by evidence."""
    if not len(claims):
        return
    if set(claims["verdict"]) == {"not checkable"}:
        paragraph(f"No published figure was judged. {claims['note'].mode()[0]}")
        return
    misses = claims[claims["verdict"].isin(["differs", "close"])].sort_values(
        "verdict", ascending=False, kind="stable"
    )
    shown = claims if len(claims) <= MAX_ROWS else misses
    if len(shown):
        computed = list(
            map(
                as_published, shown["computed"], shown["std_error"], shown["published"], strict=True
            )
        )
        columns = ["verdict", "published", "computed", "claim"]
        click.echo()
        table(shown.assign(computed=computed)[columns], 2 * MAX_ROWS)
    _counts(claims, "input")


def _counts(claims: pd.DataFrame, by: str) -> None:
    counts = count_verdicts(claims, by)
    rows = [[key, *(row.get(verdict, 0) for verdict in RULE)] for key, row in counts.items()]
    click.echo()
    table(pd.DataFrame(rows, columns=[by, *RULE]))


def show_studies(results: Sequence[Result], out: Path) -> None:
    claims = joint_claims(results)
    if len(claims) <= MAX_ROWS:
        _verdicts(claims)
    else:
        _counts(claims, "study")
        _counts(claims, "input")
    click.echo()
    for result in results:
        for text in result.manifest.get("published_tables", ()):
            paragraph(text)
    if skipped := [f"{r.name}/{run}" for r in results for run in r.manifest["skipped"]]:
        paragraph(f"Skipped, as their data cannot ship: {', '.join(skipped)}. See the report.")
    click.echo(f"Report: {out / 'index.html'}")


def show_figures(result: Result) -> None:
    for run in (result, *result.runs.values()):
        for figure in run.manifest["figures"]:
            path = Path(run.folder or "", "figures", figure["name"])
            click.echo(", ".join(f"{path}.{kind}" for kind in figure["formats"]))
        for text in run.warnings[len(run.manifest["text"]["warnings"]) :]:
            paragraph(f"Warning: {text}")
