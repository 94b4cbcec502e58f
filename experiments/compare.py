"""Several methods on the same simulated data: bias, precision, coverage and power."""

from collections.abc import Iterator

from simlab.comparison import Parameters, Solver, design_in_words, doubts, load_study
from simlab.engine import Context, Output, Result
from simlab.figures import Plot
from simlab.figures.plots.performance import performance_plots
from simlab.performance import MOST_ESTIMATES, report, tabulate


def run(parameters: Parameters, context: Context) -> Output:
    study = load_study(parameters, context)
    solver = Solver(study, parameters.solve) if parameters.solve else None
    groups = solver.run() if solver else study.run()

    few = sum(accumulator.size for _, accumulator in groups) <= MOST_ESTIMATES
    with context.progress("measures"):
        result = tabulate(
            groups,
            reference=parameters.baseline,
            measures=study.measures,
            estimates=few if parameters.keep_estimates is None else parameters.keep_estimates,
            rng=context.rng("resampling"),
        )

    words = design_in_words(parameters, context.seed)
    if solver:
        words["stopping"] = solver.in_words()
    parts = report.describe(result, aim=parameters.aim, table=parameters.table, **words)
    parts["warnings"] += doubts(study, groups, set(parts["tables"]["performance"]["measure"]))
    if solver:
        parts["tables"] = {"solutions": solver.table(), **parts["tables"]}
        parts["captions"] = {
            "solutions": "Where the measure reaches its target, with a 95% Monte Carlo interval.",
            "performance": "Every measure at each value that was tried.",
        }
        about_failures = parts["findings"][-1]
        parts["findings"] = [*solver.findings(), about_failures]
        parts["warnings"] = [*solver.warnings(), *parts["warnings"]]
    return Output(**parts)


def figures(result: Result) -> Iterator[Plot]:
    yield from performance_plots(result)


comparison = figures
