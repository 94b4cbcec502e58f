import numpy as np
import pandas as pd
import pytest

from simlab import mds
from simlab.figures import Plot
from simlab.mds import report
from simlab.mds.geometry import by_dimension


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_every_object_is_named_on_equal_scales_in_a_narrow_column(drawn, dims):
    points = np.random.default_rng(0).normal(size=(20, dims))
    points[1] = points[0]
    names = [f"Object {number}" for number in range(20)]
    table = pd.DataFrame({"id": names, **by_dimension(points)})
    page = drawn(
        Plot("map", "", "simlab.figures.plots.mds:object_map", table), style="single-column"
    )
    assert page.faults == []
    assert set(names) <= set(page.texts)
    assert dims == 1 or page.axes[0].get_aspect() == 1


def test_a_panels_figures_fit_a_narrow_column(drawn):
    data = mds.simulate_judgements(9, 5, rng=0).dissimilarities
    fit, labels = mds.indscal(data, level="ordinal", starts=1), list("ABCDEFGHI")
    tables = report.fit_tables(fit, labels, list("vwxyz"))
    tables["refits"] = report.refit_table(mds.jackknife(data, fit), labels)
    tables["elbow"] = report.numbered("dimensions", "stress1", np.zeros(1))
    for draw, stems, rest in [
        ("subject_weights", ["subjects"], []),
        ("shepard", ["pairs"], []),
        ("jackknife", ["coordinates", "refits"], []),
        ("elbow", ["elbow"], [2]),
    ]:
        frames = [pd.DataFrame(tables[stem]) for stem in stems]
        plot = Plot(draw, "", f"simlab.figures.plots.mds:{draw}", *frames, *rest)
        assert drawn(plot, style="single-column").faults == []
