"""The tables of a whole study, from each condition's and method's accumulator."""

import inspect
import zlib
from annotationlib import Format
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.arrays import Floats, Seed
from simlab.errors import InputError
from simlab.frames import Frame, Tabular, frame
from simlab.performance.accumulator import Accumulator
from simlab.performance.measures import MEASURES, SHARES, Measure, Outputs
from simlab.performance.paper_table import paper_table
from simlab.performance.resampling import OwnMeasure

MOST_ESTIMATES = 250_000
"""The rows above which a study stores only its first replicates, unless it is asked for all."""

RESERVED = ("method", "estimand", "measure", "value", "mcse", "replicates", "replicate", "truth")
"""The tables' own columns, which cannot also name a condition."""

_SAMPLE_ROWS = 50_000
_IDEALLY_ZERO = ("bias", "relative_bias", "model_se_error", "precision_gain")

type Keys = Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Performance(Tabular):
    """How well each method did in each condition.

    Attributes
    ----------
    tables : dict of DataFrame
        `performance`; with a reference, `differences`; with true values, `truths`; `nominal`, the
        coverage and type I error that each condition aims at; and `estimates` or, where not all
        were kept, `first_estimates`.
    conditions : list of str
        The columns that tell conditions apart, `estimand` among them.
    reference : str or None
        The method that the others are compared with.
    null : float
        The tests' null value.
    warnings : tuple of str
        Doubts about the input.
    unused : tuple of str
        The input's columns that played no part.
    """

    tables: Mapping[str, Frame]
    conditions: list[str]
    reference: str | None
    null: float
    warnings: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()

    def to_frame(self) -> Frame:
        """A row for each condition, method and measure, with `value`, `mcse` and `replicates`."""
        return self.tables["performance"].copy()

    @property
    def differences(self) -> Frame:
        """The same for each method less the reference, on the replicates where both worked."""
        return self.tables.get("differences", self.tables["performance"].head(0)).copy()

    def table(self, measures: str | Sequence[str] = ()) -> Frame:
        """The table of a paper: methods across, conditions down, cells such as "0.049 (0.003)".

        Parameters
        ----------
        measures : str or list of str
            The measures to print, in order. By default the main ones, and any of your own.

        Returns
        -------
        DataFrame
            `measure`, the conditions, and a column of text for each method.
        """
        names = [measures] if isinstance(measures, str) else measures
        return paper_table(self.tables["performance"], self.conditions, names)

    def nominal(self, measure: str) -> float | None:
        """The nominal value that all conditions share, or None if they differ.

        Parameters
        ----------
        measure : {"coverage", "rejection"}
            For the intervals' level, or the tests'.
        """
        rows = self.tables["nominal"]
        first, *others = rows["value"][rows["measure"] == measure].unique().tolist()
        return None if others else float(first)

    def _heading(self) -> str:
        return "\n".join(["Performance", *(f"Warning: {text}" for text in self.warnings)])


def sample_size(groups: int) -> int:
    """How many replicates to keep for the figures, where all of them would be too many.

    Parameters
    ----------
    groups : int
        Conditions times methods times estimands.

    Returns
    -------
    int
        For each of those.
    """
    return min(2000, _SAMPLE_ROWS // groups)


def tabulate(
    groups: Iterable[tuple[Keys, Accumulator]],
    *,
    reference: str | None = None,
    measures: Mapping[str, OwnMeasure] | None = None,
    estimates: bool = True,
    rng: Seed = None,
) -> Performance:
    """Gather a study's tables.

    Parameters
    ----------
    groups : iterable of (dict, Accumulator)
        Each accumulator under its condition's values, `method` and any `estimand`, in the order
        of the tables' columns. It is read once, so a generator need hold only one at a time.
    reference : str, optional
        The name of the method that the accumulators were paired with.
    measures : dict of callable, optional
        Further measures. Each takes by name any of a method's outputs, as arrays over the usable
        replicates, and `truth`, and returns a number. The accumulators must have kept everything.
    estimates : bool
        False gives only `first_estimates`, even if everything was kept.
    rng : int or Generator, optional
        For resampling `measures`.

    Returns
    -------
    Performance
    """
    own = dict(measures or {})
    if taken := own.keys() & MEASURES.keys():
        raise InputError(f"There is a measure '{min(taken)}' already. Give yours another name.")
    seed = int(np.random.default_rng(rng).integers(2**63)) if own else 0
    keys, values, differences, kept, criteria = [], [], [], [], []
    for each, accumulator in groups:
        keys.append(each)
        own_values, own_differences = _own_measures(own, accumulator, seed, each)
        values.append(accumulator.measures() | own_values)
        differences.append(accumulator.differences() | own_differences)
        size, outputs, _ = accumulator.kept()
        if not estimates:
            size = min(size, sample_size(len(keys)))
            outputs = {name: column[:size].copy() for name, column in outputs.items()}
        labels = range(1, size + 1) if accumulator.labels is None else accumulator.labels[:size]
        kept.append((labels, outputs, estimates and size == accumulator.size))
        criteria.append(accumulator.criteria)
    if not keys:
        raise InputError("There are no estimates.")
    for name, function in own.items():
        if not any(name in found for found in values):
            takes = ", ".join(
                inspect.signature(function, annotation_format=Format.STRING).parameters
            )
            raise InputError(f"No method returns all that the measure '{name}' takes: {takes}.")

    table = frame({name: [each[name] for each in keys] for name in keys[0]})
    conditions = [name for name in keys[0] if name != "method"]
    tables = {"performance": _with_bounds(_long(table, values), values)}
    if reference is not None:
        tables["differences"] = _long(table, differences)
    truths, levels, alphas, nulls = zip(*criteria, strict=True)
    if any(truth is not None for truth in truths):
        known = table[conditions].assign(truth=np.array(truths, dtype=float))
        tables["truths"] = known.drop_duplicates(ignore_index=True)
    aims = table[conditions].assign(**{" level": levels, " alpha": alphas}).drop_duplicates()
    tables["nominal"] = _repeated(aims[conditions], [2] * len(aims)).assign(
        measure=["coverage", "rejection"] * len(aims),
        value=aims[[" level", " alpha"]].to_numpy().ravel(),
    )
    whole = all(complete for *_, complete in kept)
    most = None if whole else sample_size(len(keys))
    stacked = _estimates(table, [(labels[:most], outputs) for labels, outputs, _ in kept])
    tables["estimates" if whole else "first_estimates"] = stacked
    return Performance(tables, conditions, reference, nulls[0])


def nominal_values(rows: Frame, nominal: Frame) -> Floats:
    """What an ideal method would have in each of the rows, or NaN. A test's is under the null."""
    keys = [name for name in nominal.columns if name != "value"]
    measures = rows["measure"].replace("bias_eliminated_coverage", "coverage")
    stated = rows[keys].assign(measure=measures).merge(nominal, how="left", on=keys)["value"]
    return np.asarray(np.where(measures.isin(_IDEALLY_ZERO), 0.0, stated))


def _own_measures(
    measures: Mapping[str, OwnMeasure], accumulator: Accumulator, seed: int, keys: Keys
) -> tuple[dict[str, Measure], dict[str, Measure]]:
    """Their values, and their differences from the reference's."""
    found: tuple[dict[str, Measure], dict[str, Measure]] = {}, {}
    for name, function in measures.items():
        # A stream of its own, so that adding a measure or a method changes no other error.
        place = zlib.crc32(str([name, *sorted(map(str, keys.items()))]).encode())
        rng = np.random.default_rng([seed, place])
        for into, paired in zip(found, (False, True), strict=True):
            if measure := accumulator.resampled(name, function, rng, paired=paired):
                into[name] = measure
    return found


def _repeated(keys: Frame, counts: Sequence[int]) -> Frame:
    return keys.take(np.repeat(np.arange(len(keys)), counts)).reset_index(drop=True)


def _long(keys: Frame, measures: list[dict[str, Measure]]) -> Frame:
    numbers = np.array([each for found in measures for each in found.values()]).reshape(-1, 3)
    return _repeated(keys, list(map(len, measures))).assign(
        measure=np.array([name for found in measures for name in found], dtype=object),
        value=numbers[:, 0],
        mcse=numbers[:, 1],
        replicates=numbers[:, 2].astype(np.int64),
    )


def _with_bounds(table: Frame, measures: list[dict[str, Measure]]) -> Frame:
    """If anything failed, the least and the most that each rate could be over all replicates."""
    failures = np.array([found.get("failures", (0, 0, 0))[0] for found in measures])
    if not failures.any():
        return table
    failed = np.repeat(failures, list(map(len, measures)))
    least = (table["value"] * (1 - failed)).where(table["measure"].isin(SHARES))
    return table.assign(value_min=least, value_max=least + failed)


def _estimates(keys: Frame, kept: list[tuple[Sequence[Any], Outputs]]) -> Frame:
    sizes = [len(labels) for labels, _ in kept]
    table = _repeated(keys, sizes)
    table["replicate"] = np.concatenate([np.asarray(labels) for labels, _ in kept])
    for name in dict.fromkeys(name for _, outputs in kept for name in outputs):
        pieces = [
            outputs[name][:size] if name in outputs else np.full(size, np.nan)
            for size, (_, outputs) in zip(sizes, kept, strict=True)
        ]
        # An axis may be called `df` too.
        table[f"{name}_outcome" if name in table else name] = np.concatenate(pieces)
    return table
