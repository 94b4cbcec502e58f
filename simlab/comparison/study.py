"""The engine's blocks of replicates, totalled as each method's performance."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from simlab.comparison.parameters import Goal, Parameters
from simlab.engine import Cell, ChunkResult, Comparison, Context, Failure, Precision, argument_name
from simlab.errors import listed, suggest
from simlab.performance import MOST_ESTIMATES, Accumulator, Estimands, sample_size

type Group = tuple[dict[str, Any], Accumulator]
"""The keys of one cell, method and estimand, and its totals."""
_VALUES_A_SEARCH = 15


@dataclass(frozen=True)
class Study:
    """A comparison's functions and settings, ready to be run in any cells."""

    parameters: Parameters
    context: Context
    functions: Comparison
    measures: Mapping[str, Callable[..., float]]
    cells: Sequence[Cell]
    implied: Sequence[str]
    """Those of `level` and `alpha` that an argument of the same name stands for."""
    idle: Sequence[str]
    """The arguments that nothing uses."""
    reported: dict[str, dict[str, None]] = field(default_factory=dict)
    """The methods that have returned each estimand so far. A single estimand is named ""."""

    def run(self) -> list[Group]:
        """Every method in every cell."""
        wanted = [(cell, list(self.parameters.methods)) for cell in self.cells]
        return self.groups(
            (totals.cell, method, estimands)
            for totals in self.simulate(wanted, self.parameters.replicates)
            for method, estimands in totals.estimands.items()
        )

    def groups(self, found: Iterable[tuple[Cell, str, Estimands]]) -> list[Group]:
        """Each accumulator under its keys. A method that always failed in a cell still has one."""
        groups = []
        for cell, method, estimands in found:
            own = [name for name, methods in self.reported.items() if method in methods]
            for name in list(estimands.accumulators or sorted(own or self.reported)):
                keys = {**cell.values, "method": method, **({"estimand": name} if name else {})}
                groups.append((keys, estimands.of(name)))
        return groups

    def simulate(
        self, wanted: Sequence[tuple[Cell, Sequence[str]]], replicates: int | Goal
    ) -> list[CellTotals]:
        """The totals of some methods in each of some cells."""
        totals = {id(cell): CellTotals(self, cell, names, replicates) for cell, names in wanted}
        stage = self.context.plan(
            "compare",
            self.functions,
            grid=[cell for cell, _ in wanted],
            replicates=replicates,
            **self.parameters.stage_keywords(),
        )
        return stage.accumulate(lambda cell: totals[id(cell)], reference=self.parameters.baseline)

    def accumulator(self, cell: Cell, replicates: int | Goal, estimand: str) -> Accumulator:
        return Accumulator(
            self._number("truth", self._truth(estimand), cell),
            level=self._nominal("level", cell) or 0.95,
            alpha=self._nominal("alpha", cell),
            null=self.parameters.null_value,
            keep=self._estimates_kept(replicates),
        )

    def _truth(self, estimand: str) -> Any:
        truth = self.parameters.truth
        return truth.get(estimand) if isinstance(truth, dict) else truth

    def _estimates_kept(self, replicates: int | Goal) -> int | None:
        """How many in each group, or None for all."""
        parameters = self.parameters
        if self.measures or parameters.keep_estimates:
            return None
        groups = len(self.cells) * len(parameters.methods) * max(len(parameters.truths), 1)
        if parameters.solve:
            groups *= _VALUES_A_SEARCH
        share = MOST_ESTIMATES // groups
        may_fit = isinstance(replicates, Goal) or replicates <= share
        return share if may_fit and parameters.keep_estimates is None else sample_size(groups)

    def _nominal(self, key: str, cell: Cell) -> float | None:
        given = getattr(self.parameters, key)
        value = self._number(key, key if key in self.implied else given, cell)
        if value is not None and not 0 < value < 1:
            raise self.context.fault(key, f"it is {value:g}. It must lie between 0 and 1.")
        return value

    def _number(self, key: str, given: Any, cell: Cell) -> float | None:
        """A key's value in a cell, where it may be the name of an argument."""
        value = given
        if isinstance(given, str):
            known = self.parameters.arguments(cell)
            if argument_name(given) not in known:
                where = f" in the scenario {name}" if (name := cell.values.get("scenario")) else ""
                cause = f"no argument is named '{given}'{where}. {suggest(given, known)}"
                raise self.context.fault(key, cause)
            value = known[argument_name(given)]
        if given is not None and not (isinstance(value, int | float) and math.isfinite(value)):
            raise self.context.fault(key, f"it is {value!r:.60}. Give or name a finite number.")
        return None if given is None else float(value)

    def check_estimands(self, method: str, outputs: Mapping[str, Mapping[str, Any]]) -> None:
        """Refuse a `truth` that could be matched with the outputs in two ways, or in none."""
        for estimand in outputs:
            self.reported.setdefault(estimand, {})[method] = None
        if "" in self.reported and (named := [name for name in self.reported if name]):
            plain = listed(self.reported[""])
            cause = f"{plain} must name its estimands, as others do: {listed(named)}."
            raise self.context.fault("methods", cause)
        truth, cause = self.parameters.truth, ""
        if isinstance(truth, dict) and "" in outputs:
            cause = (
                f"it names estimands, but {method} returns none. Return a dict for each, as in "
                f"{{'{next(iter(truth), 'slope')}': {{'estimate': b, 'se': s}}}}."
            )
        elif isinstance(truth, dict):
            lacking, spare = truth.keys() - outputs.keys(), sorted(outputs.keys() - truth.keys())
            if lacking and spare:
                cause = (
                    f"{method} returns no estimand '{min(lacking)}'. "
                    f"{suggest(min(lacking), spare)} Give null for one that has no true value."
                )
        elif truth is not None and len(outputs) > 1:
            example = ", ".join(f"{name}: {truth}" for name in outputs)
            cause = f"{method} has several estimands. Give each its own, as in {{{example}}}."
        for estimand, own in outputs.items():
            if "truth" in own and self._truth(estimand) is not None:
                cause = f"{method} returns a `truth` too. Remove one of the two."
        if cause:
            raise self.context.fault("truth", cause)


class CellTotals:
    """One cell's `simlab.engine.Totals`."""

    def __init__(
        self, study: Study, cell: Cell, methods: Sequence[str], replicates: int | Goal
    ) -> None:
        self.study, self.cell, self.methods = study, cell, methods
        self.goal = replicates if isinstance(replicates, Precision) else None
        self.limit = replicates.max if isinstance(replicates, Precision) else replicates
        new = partial(study.accumulator, cell, replicates)
        self.estimands = {method: Estimands(new, study.measures) for method in methods}
        self._judged: dict[str, tuple[int, float, bool]] = {}

    def add(self, block: ChunkResult, reference: ChunkResult | None) -> Failure | None:
        estimands, outputs = self.estimands[block.method], block.by_estimand()
        if not outputs.keys() <= estimands.accumulators.keys():
            self.study.check_estimands(block.method, outputs)
        theirs = outputs if reference is block else reference and reference.by_estimand()
        failed = estimands.add(outputs, block.warned, theirs)
        if block.stop == self.limit:
            estimands.finish()
        if failed is None:
            return None
        index, estimand = failed
        given = ", ".join(f"{k}={v[index]:.4g}" for k, v in outputs.get(estimand, {}).items())
        cause = f"it gave {given or 'nothing'}"
        return Failure(block.start + index, f"{cause} for {estimand}" if estimand else cause)

    def failures(self, method: str) -> int:
        return self.estimands[method].failures

    def error(self, method: str) -> tuple[float, bool]:
        """Errors fall as 1/√R, so they are worked out again only when the goal seems near."""
        assert self.goal is not None
        now = self.estimands[method].size
        size, error, rates = self._judged.get(method, (0, 0.0, False))
        due = min(2 * size, size * (error / self.goal.mcse) ** 2, self.limit)
        if now > size and now >= due:
            size, (error, rates) = now, self.estimands[method].error(self.goal.outcomes)
            self._judged[method] = size, error, rates
        return error * math.sqrt(size / now), rates
