"""Score rows or varieties against a standard, or against each other.

Gives each a Mahalanobis distance and a conformity from 0 (unrelated) to 1 (identical) with an
interval, then a ranking, clusters and the traits that drive each distance. Traits need no weights
and no scaling. The effects of sites and blocks are removed. Blank cells are allowed; constant and
derived traits are found and left out.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from simlab import conformity
from simlab.arrays import Floats
from simlab.conformity import Pairs, Surface, report
from simlab.conformity.scoring import Linkage, Scored, fit_groups, usable_traits
from simlab.engine import Context, DataFile, Output, Result, TableInput, find_file
from simlab.errors import InputError, listed, suggest
from simlab.figures import Plot
from simlab.tables.shapes.traits import TraitTable, read_reference, read_target, read_traits

MAX_PAIRED = 5000
MAX_MAPPED = 500
MAX_PRINTED_MATRIX = 12
SHOWN = 20
PROFILED = 5
MOST_NAMED = 80
DRAW = "simlab.figures.plots.scoring:"
CAPTIONS = {
    "ranking": "The nearest first, up to a thousand. low and high bound the interval. distance is "
    "the squared Mahalanobis distance, and main_trait has the largest share of it. Against a "
    "standard, plain_distance is the sum of squared differences in SDs, which ignores correlation.",
    "disagreements": "Where the plain distance ranks very differently, and the correlation that "
    "does most to explain it.",
    "means": "The groups' means, less the effects of any blocks.",
    "clusters": "The clusters in the dendrogram's order, and each item's nearest neighbour.",
    "distance_matrix": "Squared Mahalanobis distances.",
    "conformity_matrix": "Conformities.",
    "columns": "How each column of the file was used.",
}


class Parameters(TableInput):
    target: str | None = Field(
        None,
        description="The standard: the name of a row or group, or a file that holds it. Without "
        "it, all pairs are scored.",
    )
    group: str | None = Field(None, description="The column that ties replicates together.")
    block: list[str] = Field(
        [],
        description="A column of sites, years or blocks whose effects are removed, or `none`. By "
        "default, the columns of labels that cross the groups.",
    )
    traits: list[str] = Field(
        [], description="The columns to use. By default, all numbers but ids and replicate numbers."
    )
    exclude: list[str] = Field([], description="Columns to leave out.")
    reference: DataFile | None = Field(
        None, description="A separate sample that gives the covariance and what counts as far."
    )
    covariance: Literal["total", "within"] | None = Field(
        None,
        description="Score in the paper's way, from the distance alone, under the total or the "
        "within-group covariance.",
    )
    surface: DataFile | None = Field(
        None, description="Score in the paper's way, by the surface.json of a conformity run."
    )
    level: float = Field(0.95, gt=0, lt=1, description="The intervals' confidence level.")
    clusters: int | None = Field(
        None, ge=1, description="How many clusters. By default, the tree is cut at its longest gap."
    )
    linkage: Linkage = Field("ward", description="How clusters are merged.")

    @field_validator("target", mode="before")
    @classmethod
    def _beside_its_config(cls, given: Any) -> Any:
        if isinstance(given, str | Path) and Path(given).suffix and "bundled:" not in str(given):
            with suppress(InputError):
                return str(find_file(given))
        return str(given) if isinstance(given, int | float | Path) else given


def run(parameters: Parameters, context: Context) -> Output:
    chosen = parameters.model_dump(include={"group", "block", "traits", "exclude"})
    data = reference = read_traits(context.read(parameters), **chosen)
    if parameters.reference:
        table = context.read(parameters, parameters.reference)
        reference = read_reference(
            table, data.names, group=parameters.group, block=parameters.block
        )
    if parameters.target is None and len(data.ids) > MAX_PAIRED:
        raise InputError(
            f"{data.table.path} has {len(data.ids):,} items, and all pairs are scored for at most "
            f"{MAX_PAIRED:,}. Name a standard with --target, or tie replicates with --group."
        )
    with context.progress("scoring"):
        standard, own = _standard(data, reference, parameters, context)
        main, pairs = _score(data, reference, standard, parameters, context)
        tables = report.score_tables(main, data.ids, standard=own)
        summary = report.score_summary(main, standard=own)
        methods = report.method_text(
            main,
            covariance=parameters.covariance,
            source=reference.table.path.name,
            surface=bool(parameters.surface),
            blocks=list(data.blocks),
        )
        if pairs:
            if pairs is not main:
                tables["pairs"] = report.score_tables(pairs, data.ids)["pairs"]
            found = conformity.cluster(pairs, count=parameters.clusters, linkage=parameters.linkage)
            tables |= report.cluster_tables(pairs, found, data.ids)
            tables |= report.matrix_tables(pairs, data.ids) if len(data.ids) <= MAX_MAPPED else {}
            summary |= {"clusters": int(found.membership.max()), "silhouette": found.silhouette}
            summary["by_distance"] = pairs.by_distance
            basis = "√d" if pairs.by_distance else "the unclipped conformities"
            methods += f" Clusters are by {report.LINKAGES[parameters.linkage]} on {basis}."
        warnings = _warnings(main, data, reference, parameters)
        if pairs and main.withheld and not pairs.withheld:
            warnings.append(
                "pairs.csv and the heat map do give conformities. Theirs is another scale: each "
                "pair is compared with all pairs, and not with the distances to the standard."
            )

    if data.groups:
        tables["means"] = {"id": data.ids} | {name: v.to_numpy() for name, v in main.means.items()}
    uses = dict.fromkeys(data.table.columns, "not a trait") | dict.fromkeys(data.blocks, "block")
    uses |= report.trait_uses(main.traits, data.names)
    tables["columns"] = {"column": list(uses), "use": list(uses.values())}
    for name in data.names:
        if uses[name] != "trait":
            data.table.leave_out(uses[name].split()[0], columns=[name])
    findings = [f"Traits used ({summary['traits']}): {listed(main.prepared.names, 60)}."]
    if data.blocks:
        removed = f"Removed the effects of {listed(data.blocks)}; means.csv has the adjusted means."
        if not parameters.block:
            removed += " To choose others, use --block COLUMN or --block none."
        findings.append(removed)
    frames = {stem: pd.DataFrame(columns, copy=False) for stem, columns in tables.items()}
    printed = [s for s in frames if "matrix" not in s or len(data.ids) <= MAX_PRINTED_MATRIX]
    return Output(
        tables=frames,
        summary=summary,
        findings=[*findings, *report.findings(tables, summary, parameters.level)],
        warnings=warnings,
        captions={stem: CAPTIONS[stem] for stem in printed if stem in CAPTIONS},
        methods=methods,
    )


def _score(
    data: TraitTable,
    reference: TraitTable,
    standard: Floats | None,
    parameters: Parameters,
    context: Context,
) -> tuple[Scored, Pairs | None]:
    """The scores that were asked for, and the pairs if they are few enough to cluster."""
    options: dict[str, Any] = parameters.model_dump(include={"covariance", "level"})
    options |= {"groups": data.groups, "blocks": data.blocks, "names": data.names}
    if path := parameters.surface:
        options["surface"] = Surface.from_json(context.track(path).read_bytes(), path)
    if reference is not data:
        options |= {"reference": reference.values, "reference_groups": reference.groups}
        options["reference_blocks"] = reference.blocks
    try:
        if standard is None:
            return (pairs := conformity.score_pairs(data.values, **options)), pairs
        scores = conformity.score(data.values, standard, **options)
        mapped = 2 < len(data.ids) <= MAX_MAPPED
        return scores, conformity.score_pairs(data.values, **options) if mapped else None
    except InputError as error:
        raise InputError(f"{reference.table.path}: {error}") from None


def _warnings(
    scored: Scored, data: TraitTable, reference: TraitTable, parameters: Parameters
) -> list[str]:
    warnings = data.warnings + (reference.warnings if reference is not data else [])
    warnings += report.cautions(scored, data.ids, data.names, reference.place)
    if (parameters.covariance or parameters.surface) and not scored.withheld:
        warnings.append(report.PAPERS_WAY)
    if gaps := int(np.isnan(data.values)[:, scored.traits.kept].sum()):
        warnings.append(
            f"Missing values: {gaps:,}. Each comparison uses the traits that both have."
        )
    return warnings


def _standard(
    data: TraitTable, reference: TraitTable, parameters: Parameters, context: Context
) -> tuple[Floats | None, int | None]:
    """The standard's values, and its place among the items if it is one of them."""
    target = parameters.target
    if target is None:
        return None, None
    for source in (data, reference):
        if (place := source.find(target)) is not None:
            rows, groups = source.values, source.groups
            items = fit_groups(rows, groups, source.blocks, source.names).means if groups else rows
            return items[place], place if source is data else None
    if target.startswith("bundled:") or Path(target).is_file():
        # The file need not hold the traits that will be left out anyway.
        kept = usable_traits(reference.values, reference.groups, reference.blocks, data.names).kept
        values = np.full(len(data.names), np.nan)
        table = context.read(parameters, find_file(target))
        values[kept] = read_target(table, [data.names[column] for column in kept])
        return values, None
    column = data.table.id_column()
    if not data.groups and target in data.labels:
        cause = f"several rows are named '{target}'. Add --group '{column}' to average replicates."
    else:
        kind = "group" if data.groups else "row"
        cause = (
            f"there is no {kind} or file named '{target}'. {suggest(target, data.ids[:100_000])}"
        )
    raise context.fault("target", cause)


def figures(result: Result) -> Iterator[Plot]:
    tables, withheld = result.tables, bool(result.summary["withheld"])
    by_distance = bool(result.summary.get("by_distance", withheld))
    nearest = tables["ranking"].head(SHOWN)
    surprising = tables.get("disagreements", nearest[:0])
    what = "items nearest to the standard" if "id" in nearest else "nearest pairs"
    if len(nearest):
        bars = f", with {100 * result.config['level']:g}% intervals"
        drawn = "high" in nearest and nearest["high"].any()
        if not drawn or (withheld and (nearest["high"] - nearest["low"] > 0.98).all()):
            bars = ", by distance" if withheld else ", by distance: every conformity is 0"
            nearest = nearest.drop(columns="conformity", errors="ignore")
        caption, ranks = f"The {len(nearest)} {what}{bars}.", None
        if "id" in nearest and "plain_rank" in nearest and len(surprising):
            ranks = tables["scores"]
            caption = (
                f"(a) {caption} (b) Every item's rank against its rank by the plain distance, "
                "which ignores correlation. Those that disagree most are named."
            )
        yield Plot("ranking", caption, DRAW + "ranking", nearest, ranks, surprising)
    if len(nearest) and "id" in nearest and "difference_in_sd" in tables["drivers"]:
        yield Plot(
            "profiles",
            "Trait profiles against the standard, which is the line at 0, in SDs. The "
            "grey bars hold the middle 80% of the items in drivers.csv.",
            DRAW + "profiles",
            nearest.head(PROFILED),
            surprising,
            tables["drivers"],
        )
    if len(nearest) and result.summary["traits"] != 1:
        yield Plot(
            "drivers",
            f"Each trait's share of the distance, for the {len(nearest)} {what}.",
            DRAW + "drivers",
            nearest,
            tables["drivers"],
        )
    unnamed = ""
    if len(tables.get("clusters", ())) > MOST_NAMED:
        unnamed = " Where names are too many to show, clusters.csv has them in order."
    if "distance_matrix" in tables:
        # A map of conformities that all clip to 0 would show nothing.
        measure = "conformity" if tables["pairs"]["conformity"].any() else "distance"
        yield Plot(
            "heat_map",
            f"The {measure} of every pair, in the dendrogram's order. Lines part the clusters."
            + unnamed,
            DRAW + "pair_map",
            tables[f"{measure}_matrix"],
            tables["clusters"],
            distances=measure == "distance",
        )
    if "tree" in tables:
        caption = f"Clusters by {report.LINKAGES[result.config['linkage']]}, numbered at the right."
        if not by_distance:
            caption += " Conformities are not clipped at 0 here, so heights can exceed 1."
        yield Plot(
            "dendrogram",
            caption + unnamed,
            DRAW + "dendrogram",
            tables["tree"],
            tables["clusters"],
            ward=result.config["linkage"] == "ward",
            by_distance=by_distance,
        )
