"""The two pages: a result's report, and the index over several studies."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from simlab.report.content import ReportFigure, page
from simlab.report.verdicts import EVIDENCE, RULE, count_verdicts
from simlab.results import Result, joint_claims

if TYPE_CHECKING:
    from jinja2 import Environment


def report_html(result: Result, figures: Sequence[ReportFigure]) -> str:
    """The `report.html` of a run, or of a study with all its runs.

    Parameters
    ----------
    result : Result
        With a manifest that lists its files, which the page links to.
    figures : sequence of ReportFigure
        The pictures to embed.
    """
    template = _templates().get_template("report.html")
    return template.render(page=page(result, figures), rule=RULE, evidence=EVIDENCE)


def index_html(studies: Sequence[tuple[Result, Sequence[ReportFigure]]]) -> str:
    """The `index.html` that stands beside the studies' folders and their joint `claims.csv`.

    Parameters
    ----------
    studies : sequence of (Result, figures)
        Each study, as `report_html` takes it.
    """
    pages = [page(result, figures, base=f"{result.name}/") for result, figures in studies]
    counts = count_verdicts(joint_claims([result for result, _ in studies]))
    template = _templates().get_template("index.html")
    return template.render(pages=pages, verdict_counts=counts, rule=RULE, evidence=EVIDENCE)


@cache
def _templates() -> Environment:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    return Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        optimized=False,  # Each page is rendered once, so optimising costs more than it saves.
    )
