"""Which figures each spectral command has, and their captions. Imports no matplotlib."""

from collections.abc import Iterator

from simlab.figures.plot import Plot
from simlab.results import Result

__all__ = [
    "calibration_comparison",
    "calibration_plots",
    "prediction_plots",
    "screening_plots",
    "transfer_plots",
]

_MOST_PANELS = 12


def screening_plots(result: Result) -> Iterator[Plot]:
    samples, summary = result.tables["samples"], result.summary
    yield Plot(
        "mean_std",
        "The mean and standard deviation of each sample's held-out residuals. A wrong reference "
        "value lies far to the right; a sample that the models disagree about lies high.",
        "simlab.figures.plots.screening:mean_std",
        samples,
        response=summary["response"],
        std_limit=summary["std_limit"],
    )
    if "odd_spectra" in result.tables:
        yield Plot(
            "odd_spectra",
            "(a) Each spectrum's distance within, and from, the robust principal plane. "
            "(b) How the oddest spectra differ from the median one.",
            "simlab.figures.plots.screening:odd_spectra",
            samples,
            result.tables["odd_spectra"],
            score_limit=summary["score_limit"],
            orthogonal_limit=summary["orthogonal_limit"],
        )


def calibration_plots(result: Result) -> Iterator[Plot]:
    tables, summary, module = result.tables, result.summary, "simlab.figures.plots.calibration"
    response, model = summary["response"], summary["model"]
    yield Plot(
        "predicted",
        f"{model}: predicted against measured {response}. (a) In the nested cross-validation. "
        "(b) By the saved model.",
        f"{module}:predicted",
        tables["predictions"],
        response=response,
        summary={key: summary[key] for key in ("nested_rmse", "rmsec", "rmsep")},
    )
    yield Plot(
        "spectra",
        f"{tables['spectra']['row'].nunique()} spectra, evenly spaced in the order of {response}.",
        f"{module}:spectra",
        tables["spectra"],
        response=response,
    )
    yield Plot(
        "components",
        "The calibration set's cross-validated error by the number of components; markers show "
        "the choice. After selection the curves lie too low, so they cannot rank the models.",
        f"{module}:components",
        tables["components"],
    )
    if "pls_scores" in tables:
        yield Plot(
            "pls",
            "The full-spectrum PLS model: (a) the samples' first scores, (b) the first loadings, "
            "each scaled to a largest size of 1, and (c) the regression coefficients.",
            f"{module}:plain_pls",
            tables["pls_scores"],
            tables["pls_loadings"],
            response=response,
        )
    if "cars_runs" in tables:
        yield Plot(
            "cars",
            "The CARS search: (a) the number of variables, (b) their RMSECV and (c) each "
            "variable's regression coefficient, by run.",
            f"{module}:cars",
            tables["cars_runs"],
            tables["cars_paths"],
        )
    wavelengths = tables["wavelengths"]
    if selectors := sum(name.endswith("_selected") for name in wavelengths):
        parts = [
            "The wavelengths of the saved model, on the mean calibration spectrum",
            *["how often CARS selects each with other seeds"] * ("frequency" in wavelengths),
            *["what each method selects"] * (selectors > 1),
        ]
        yield Plot("selection", f"{'; '.join(parts)}.", f"{module}:selection", wavelengths)


def calibration_comparison(result: Result) -> Iterator[Plot]:
    table, keys = result.tables["predictions"].dropna(subset="nested_prediction"), [*result.varied]
    run = table.groupby(keys, sort=False, dropna=False).ngroup()
    which = "each run" if run.max() < _MOST_PANELS else f"the first {_MOST_PANELS} runs"
    yield Plot(
        "predicted",
        f"Predicted against measured in the nested cross-validation of {which}.",
        "simlab.figures.plots.calibration:across_runs",
        table[run < _MOST_PANELS],
        keys=keys,
    )


def prediction_plots(result: Result) -> Iterator[Plot]:
    table, summary = result.tables["predictions"], result.summary
    if "rmse" in summary:
        intervals = ", with 95% intervals" if table.filter(["low"]).count().any() else ""
        yield Plot(
            "predicted",
            f"Predicted against measured {summary['response']}{intervals}.",
            "simlab.figures.plots.prediction:predicted",
            table,
            response=summary["response"],
        )
    yield Plot(
        "limits",
        "Each spectrum's distance within (T²) and from (Q) the calibration's PLS plane.",
        "simlab.figures.plots.prediction:limits",
        table,
        t2_limit=summary["t2_limit"],
        q_limit=summary["q_limit"],
    )


def transfer_plots(result: Result) -> Iterator[Plot]:
    yield Plot(
        "transfer",
        "The standards as predicted from the second instrument's spectra: by the old model, and "
        "by a transfer that was fitted without the standard.",
        "simlab.figures.plots.prediction:transfer",
        result.tables["standards"],
        response=result.summary["response"],
        against=result.summary["compared_with"],
    )
