import pandas as pd

from simlab import spectra


def test_results_keep_a_data_frames_labels(mixtures):
    X, y = mixtures()
    X = pd.DataFrame(X, index=[f"s{row}" for row in range(40)], columns=range(1000, 1060))
    run = spectra.calibrate(X, y, recipe=spectra.Recipe(select="none"), compare=False, rng=0)
    by_sample = run, run.model.predict(X), spectra.screen(X, y), spectra.mccv(X, y, components=2)
    for result in by_sample:
        assert result.to_frame().index.equals(X.index)
        assert "s39" in repr(result)
    search = spectra.cars(X, y, components=3, runs=5)
    assert search.to_frame().query("selected").index.equals(X.columns[search.selected])
    assert spectra.cross_validate(X, y, components=3).to_frame().index.tolist() == [1, 2, 3]
