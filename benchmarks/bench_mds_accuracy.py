"""The stress that the default search reaches, against smacof, vegan and a longer search."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist

import simlab
from benchmarks.harness import REFERENCE_DATA, Row, process
from simlab import mds
from simlab.tables import read_table
from simlab.tables.shapes.proximities import LayoutOptions, read_pairwise

# Writes vegan's own tables, and prints the stress of metaMDS on each.
META_MDS = """
suppressMessages(library(vegan))
set.seed(1)
for (name in c("dune", "varespec", "BCI", "mite")) {
  x <- get(data(list = name))
  write.csv(x, paste0(name, ".csv"), row.names = FALSE)
  cat(name, metaMDS(x, autotransform = name == "mite", trymax = 100, trace = 0)$stress, "\\n")
}
"""
REFERENCE_FILES = {
    "eurodist": "eurodist",
    "ekman": "ekman_similarity",
    "morse": "morse",
    "wish": "wish_similarity",
    "helm": "helm_long",
    "perception": "perception_long",
}


def measure() -> Iterator[Row]:
    yield _against_smacof()
    yield from _against_vegan()
    yield _against_a_longer_search()


def _against_vegan() -> Iterator[Row]:
    if not (rscript := shutil.which("Rscript")):
        yield Row("NMDS against metaMDS", "not measured: Rscript is not on PATH")
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "fit.R").write_text(META_MDS, encoding="utf-8")
        for name, theirs in map(str.split, process(rscript, "fit.R", cwd=folder).splitlines()):
            config = {"experiment": "mds", "data": str(Path(folder, f"{name}.csv"))}
            config |= {"standardise": "sqrt-wisconsin"} if name == "mite" else {}
            ours = simlab.run(config, quiet=True).summary["stress1"]
            measured = f"stress-1 {ours:.5f}; metaMDS {float(theirs):.5f}"
            yield Row(f"`simlab mds` on {name}", measured, "no higher", ours < float(theirs) + 1e-5)


def _against_smacof() -> Row:
    job, target = "MDS by default: worst excess over smacof's best of 20 starts", "≤ 1e-4"
    if REFERENCE_DATA is None:
        return Row(job, "not measured: SIMLAB_DATA is not set", target)
    golden = json.loads((REFERENCE_DATA / "mds/golden.json").read_text(encoding="utf-8"))
    excess = []
    for name, stem in REFERENCE_FILES.items():
        found = read_pairwise(read_table(REFERENCE_DATA / f"mds/{stem}.csv"), LayoutOptions())
        stack = mds.prepare(found.values, kind=found.kind, level="ordinal").matrices
        if name in golden["indscal"]:
            for level, best in golden["indscal"][name].items():
                excess.append(mds.indscal(stack, level=level, rng=0).stress1 - best["stress"])
            continue
        for model in ("ratio", "interval", "ordinal_primary", "ordinal_secondary"):
            options = dict(zip(("level", "ties"), model.split("_"), strict=False))
            best = golden["mds"][name][model]
            excess.append(mds.embed(stack[0], **options, rng=0).stress1 - best["stress1"])
    return Row(job, f"{max(excess):.1e} over {len(excess)} fits", target, max(excess) <= 1e-4)


def _against_a_longer_search() -> Row:
    """Simulated matrices with little two-dimensional structure, and so many local minima."""
    rng = np.random.default_rng(7)
    excess = []
    for objects in (10, 15, 20, 30, 40):
        ratings = pdist(rng.normal(size=(objects, 3)))
        for D in (
            rng.random(ratings.shape),
            pdist(rng.normal(size=(objects, 8))),
            np.clip(np.round(1.5 * ratings + rng.normal(size=ratings.shape)), 1, 7),
            pdist(rng.poisson(rng.gamma(0.5, 3, (objects, 20))), "braycurtis"),
        ):
            for level in ("ratio", "interval", "ordinal"):
                longer = mds.embed(D, level=level, starts=320, rng=rng)
                excess.append(mds.embed(D, level=level, rng=0).stress1 - longer.stress1)
    close = np.sum(np.array(excess) <= 1e-4)
    measured = f"{close} of {len(excess)} within 1e-4; worst excess {max(excess):.1e}"
    return Row("MDS by default, against five times as many starts", measured)
