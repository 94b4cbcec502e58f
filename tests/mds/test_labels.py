import numpy as np
import pytest

from simlab import datasets, mds
from simlab.errors import InputError

FITS = {
    "classical": mds.classical,
    "stress": lambda D: mds.embed(D, level="ratio", starts=1),
    "alscal": lambda D: mds.alscal(D, level="ratio"),
    "replicated": lambda D: mds.replicated([D, D], level="ratio", starts=1),
}


@pytest.fixture
def wines():
    return datasets.load("wine").iloc[::20].select_dtypes("float").set_axis(list("abcdefghi"))


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_frames_index_reaches_the_map(wines, fit):
    D = mds.from_variables(wines, standardise="z-scores")
    found = fit(D)
    assert found.to_frame().index.tolist() == wines.index.tolist()
    np.testing.assert_array_equal(found.to_frame()[["dim1", "dim2"]], found.coordinates)
    assert mds.jackknife(D, found).to_frame().index.tolist() == wines.index.tolist()
    assert "<th>i</th>" in found._repr_html_()


def test_a_reordered_matrix_does_not_keep_the_old_labels(wines):
    D = mds.from_variables(wines)
    assert mds.classical(D[::-1, ::-1]).labels is None
    assert isinstance(D.max(), float)


def test_subjects_whose_objects_are_in_another_order_are_refused(wines):
    matrices = [mds.from_variables(wines), mds.from_variables(wines[::-1])]
    with pytest.raises(InputError, match="different orders"):
        mds.indscal(matrices, level="ratio")
