from importlib import import_module

import pytest

import simlab
from simlab.engine.config.catalogue import bundled_studies


@pytest.mark.parametrize("study", bundled_studies())
def test_no_bundled_figure_has_clipped_or_overlapping_text(drawn, study):
    result = simlab.run(study, jobs=1, quiet=True)
    faults = {}
    for name, run in (result.runs or {study: result}).items():
        experiment = import_module(f"simlab.experiments.{run.config['experiment']}")
        for plot in experiment.figures(run):
            for style in ("default", "single-column"):
                faults[name, plot.name, style] = drawn(plot, run.label, style=style).faults
    assert faults
    assert {figure: found for figure, found in faults.items() if found} == {}
