"""Score a simulation's estimates against their true values.

FILE has a row for each run and a column for each estimate, such as the draws.csv of a sweep with
one cell. Gives the distance and conformity of the mean estimates, and Hotelling's test of bias.
"""

from collections.abc import Iterator

from pydantic import Field

from simlab import conformity
from simlab.conformity import report
from simlab.engine import Context, DataFile, Output, Result, TableInput
from simlab.errors import InputError
from simlab.figures import Plot


class Parameters(TableInput):
    truth: dict[str, float] = Field({}, description="Each estimate's column and its true value.")
    truth_file: DataFile | None = Field(
        None, description="Or a file with one row of true values, under the estimates' names."
    )
    surface: DataFile | None = Field(
        None, description="The surface.json of a conformity run. By default, the exact law."
    )


def run(parameters: Parameters, context: Context) -> Output:
    table, truth = context.read(parameters), {}
    if parameters.truth_file:
        given = context.read(parameters, parameters.truth_file)
        if len(given) != 1:
            raise InputError(f"{given.path} has {len(given)} rows. Give one row of true values.")
        truth = {table.find(name): given.numbers(name)[0] for name in given.variables()}
    truth |= {table.find(name): value for name, value in parameters.truth.items()}
    if not truth:
        raise InputError("Give the true values, as --truth NAME=VALUE or with --truth-file FILE.")
    names, path = list(truth), parameters.surface
    surface = conformity.Surface.from_json(context.track(path).read_bytes(), path) if path else None
    estimates = table.matrix(names)
    misfit = surface.misfit(len(estimates), len(names)) if surface else ""
    surface = None if misfit else surface
    try:
        recovery = conformity.score_estimates(
            estimates, list(truth.values()), surface=surface, names=names
        )
    except InputError as error:
        raise InputError(f"{table.path}: {error}") from None
    warnings = report.estimate_cautions(recovery)
    if misfit:
        warnings.append(f"The exact law was used in place of the surface. {misfit}")
    return Output(
        tables={"effects": recovery.to_frame().reset_index()},
        summary=report.estimate_summary(recovery),
        findings=report.estimate_findings(recovery),
        warnings=warnings,
        captions={"effects": "True values, and the mean and SD of their estimates over the runs."},
        methods=(
            f"d is the squared Mahalanobis distance from the means of {len(names)} estimates to "
            f"their true values, under the estimates' covariance over {len(table):,} runs. The "
            "conformity r (Zhang, Gu & Li 2016, doi:10.3724/SP.J.1006.2016.00141) was read from "
            f"{'a fitted surface' if surface else 'the exact law of d for normal estimates'}. "
            "Bias was tested by Hotelling's one-sample T²."
        ),
    )


def figures(result: Result) -> Iterator[Plot]:
    yield Plot(
        "effects",
        "(a) True values against their mean estimates. (b) Each mean's error, with two Monte Carlo "
        "standard errors.",
        "simlab.figures.plots.recovery:true_and_estimated",
        result.tables["effects"],
    )
