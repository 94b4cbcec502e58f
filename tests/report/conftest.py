from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from simlab.figures import FigureOptions, Plot, canvas
from simlab.figures.render import render
from simlab.report import ReportFigure, index_html, report_html
from simlab.results import Result

MARKUP = '<b>=1+1</b><img src="x.png">&amp;'
RUN_FILES = ["report.html", "tables.xlsx", "tables/a#1.csv", "tables/draws.csv", "figures/产量.pdf"]


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def picture():
    plot = Plot("产量", "", lambda: canvas.new_figure()[0])
    return render(plot, FigureOptions(formats="png", dpi=50)).preview


@pytest.fixture(scope="session")
def run():
    """A run with markup in every text that a user can supply."""
    wide = pd.DataFrame(np.ones((500, 30)) / 3, columns=[f"column_{i}" for i in range(30)])
    wide.insert(0, MARKUP, MARKUP)
    claims = pd.DataFrame(
        [
            ("study", MARKUP, "0.502", 0.50134, 0.00123, "original", "reproduced", MARKUP),
            ("study", "Slope", "12.5", 99.123456, np.nan, "simulated", "differs", ""),
            ("study", "Yield", "3", np.nan, np.nan, "stand-in", "not checkable", "No data."),
        ],
        columns=[
            "study",
            "claim",
            "published",
            "computed",
            "std_error",
            "input",
            "verdict",
            "note",
        ],
    )
    return Result(
        name="study",
        title=MARKUP,
        config={"description": MARKUP, "claims": [{"claim": "Slope", "source": "Table 2"}]},
        claims=claims,
        tables={"a#1": wide, "draws": wide},
        captions={"a#1": MARKUP},
        summary={MARKUP: MARKUP},
        findings=[MARKUP],
        warnings=["Few replicates."],
        methods=MARKUP,
        label="Simulated data",
        manifest={
            "seed": 0,
            "versions": {"simlab": "0.1.0"},
            "inputs": [{"path": MARKUP * 3, "sha256": "f" * 64, "reading": {"sheet": MARKUP}}],
            "files": dict.fromkeys(RUN_FILES),
        },
    )


@pytest.fixture(scope="session")
def site(run, picture, tmp_path_factory):
    """A folder as `simlab reproduce` leaves it, with one study of one run."""
    files = ["report.html", "config.yaml", *(f"first run/{path}" for path in RUN_FILES)]
    manifest = {
        **run.manifest,
        "files": dict.fromkeys(files),
        "skipped": {"second": "Get the file."},
    }
    study = replace(run, runs={"first run": run}, manifest=manifest)
    shown = ReportFigure("产量", MARKUP, picture, ("pdf", "svg"))
    in_study = [replace(shown, run="first run")]
    pages = {
        "claims.csv": "",
        **{f"study/{path}": "" for path in files},
        "study/first run/report.html": report_html(run, [shown]),
        "study/report.html": report_html(study, in_study),
        "index.html": index_html([(study, in_study)]),
    }
    folder = tmp_path_factory.mktemp("site")
    for path, content in pages.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content, encoding="utf-8")
    return folder
