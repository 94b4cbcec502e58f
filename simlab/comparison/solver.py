"""`solve`: a search for each cell, method and estimand, all run in step."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from simlab.comparison.parameters import Goal, Solve
from simlab.comparison.study import Group, Study
from simlab.engine import Cell, argument_name
from simlab.errors import listed, suggest
from simlab.performance import RATES, Estimands, Search, Solution, report

_MOST_SENTENCES = 4


class _Question(NamedTuple):
    cell: int
    method: str
    estimand: str


class Solver:
    """Each search sees only the replicates that it asked for, so none depends on another.

    Parameters
    ----------
    study : Study
    solve : Solve
    """

    def __init__(self, study: Study, solve: Solve) -> None:
        self.study, self.solve, self.cells = study, solve, study.cells
        self.solutions: dict[_Question, Solution] = {}
        self._tried: dict[tuple[int, float, str], Estimands] = {}

    def run(self) -> list[Group]:
        """Search, and give the totals at each value that a method was tried at."""
        with self.study.context.rounds():
            self._search_all()
        methods = list(self.study.parameters.methods)
        order = sorted(self._tried, key=lambda place: (place[0], methods.index(place[2]), place[1]))
        return self.study.groups((self._at(i, x), m, self._tried[i, x, m]) for i, x, m in order)

    def _search_all(self) -> None:
        solve, methods = self.solve, list(self.study.parameters.methods)
        first = next(self._search().rounds())
        cells = range(len(self.cells))
        found = self._simulate([(i, x, m, first[x]) for i in cells for x in first for m in methods])
        searches = {question: self._search() for question in self._questions(found)}
        rounds = {question: search.rounds() for question, search in searches.items()}
        asked = {question: next(each) for question, each in rounds.items()}
        while asked:
            answered, asked = asked, {}
            for question, values in answered.items():
                cell, method, estimand = question
                measures = {
                    x: found[cell, x, method, count].measures(estimand, [solve.measure])
                    for x, count in values.items()
                }
                points = {x: own[solve.measure] for x, own in measures.items() if own}
                if lacking := [x for x in values if x not in points or math.isnan(points[x].mcse)]:
                    searches[question].solution = Solution(
                        doubt=f"it has no value at {lacking[0]:g}"
                    )
                    continue
                with suppress(StopIteration):
                    asked[question] = rounds[question].send(points)
            found = self._simulate(
                [(q.cell, x, q.method, n) for q, values in asked.items() for x, n in values.items()]
            )
        self.solutions = {question: search.solution for question, search in searches.items()}

    def _questions(self, ends: dict[tuple[int, float, str, int], Estimands]) -> list[_Question]:
        measure = self.solve.measure
        questions: dict[_Question, None] = {}
        known: list[str] = []
        for (cell, _, method, _), estimands in ends.items():
            for estimand in list(estimands.accumulators or sorted(self.study.reported)):
                questions[_Question(cell, method, estimand)] = None
                known += estimands.of(estimand).measures()
        if measure not in [*known, *self.study.measures]:
            cause = f"no method's outputs give '{measure}'. {suggest(measure, known)}"
            raise self.study.context.fault("solve", cause)
        return list(questions)

    def _search(self) -> Search:
        solve, goal = self.solve, self.study.parameters.replicates
        effort: dict[str, Any] = {"replicates": goal}
        if isinstance(goal, Goal):
            effort = {"replicates": goal.min or 0, "mcse": goal.mcse, "most": goal.max}
        rate = solve.measure in RATES
        return Search(solve.ends, solve.target, rate=rate, whole=solve.is_whole, **effort)

    def _at(self, cell: int, x: float) -> Cell:
        values, arguments = self.cells[cell]
        axis = self.solve.axis
        return Cell({**values, axis: x}, {**arguments, argument_name(axis): x})

    def _simulate(
        self, wanted: list[tuple[int, float, str, int]]
    ) -> dict[tuple[int, float, str, int], Estimands]:
        """By cell, value, method and replicates. Methods that meet at a value share its data."""
        stages: dict[int, dict[tuple[int, float], dict[str, None]]] = defaultdict(dict)
        for cell, x, method, count in wanted:
            stages[count].setdefault((cell, x), {})[method] = None
        found = {}
        for count, places in sorted(stages.items()):
            cells = [(self._at(*place), list(methods)) for place, methods in places.items()]
            for place, totals in zip(places, self.study.simulate(cells, count), strict=True):
                for method, estimands in totals.estimands.items():
                    found[*place, method, count] = estimands
                    if count >= self._tried.get((*place, method), estimands).size:
                        self._tried[*place, method] = estimands
        return found

    def _keys(self, question: _Question) -> dict[str, Any]:
        keys = {k: v for k, v in self.cells[question.cell].values.items() if k != self.solve.axis}
        named = {"estimand": question.estimand} if question.estimand else {}
        return {**keys, "method": question.method, **named}

    def table(self) -> pd.DataFrame:
        columns = (self.solve.axis, "low", "high", f"{self.solve.axis}_mcse")
        return pd.DataFrame(
            self._keys(question) | dict(zip(columns, solution, strict=False))
            for question, solution in self.solutions.items()
        )

    def findings(self) -> Iterator[str]:
        solved = [(q, each) for q, each in self.solutions.items() if not each.doubt]
        for question, (value, low, high, mcse, _) in solved[:_MOST_SENTENCES]:
            decimals = min(max(1 - math.floor(math.log10(mcse or 1)), 0), 10)
            top, first = f"{high:.{decimals}f}", ""
            if self.solve.is_whole:
                top, first = (
                    f"{high:.0f}",
                    f" The first whole number past it is {math.ceil(value)}.",
                )
            yield (
                f"{report.condition_name(self._keys(question))}: {self._aim} at {self.solve.axis} "
                f"= {value:.{decimals}f} (95% interval {low:.{decimals}f} to {top}).{first}"
            )
        if len(solved) > _MOST_SENTENCES:
            yield f"solutions.csv has {len(solved) - _MOST_SENTENCES:,} more."

    def warnings(self) -> Iterator[str]:
        low, high = self.solve.ends
        unsolved = [
            f"{report.condition_name(self._keys(question))} ({each.doubt})"
            for question, each in self.solutions.items()
            if each.doubt
        ]
        if unsolved:
            yield (
                f"No {self.solve.axis} between {low:g} and {high:g} was found at which "
                f"{self._aim}, for {listed(unsolved, 4)}. Change `between`, or add replicates."
            )
        small = any(each.value < 5 for each in self.solutions.values())
        if small and self.solve.is_whole and self.solve.whole is None:
            yield (
                f"Only whole values of {self.solve.axis} were tried, which is coarse for so small "
                "an answer. If it can take fractions, add `whole: false` under `solve`."
            )

    def in_words(self) -> str:
        total = sum(each.size for each in self._tried.values())
        return (
            f"For each method, the {self.solve.axis} at which {self._aim} was located by "
            "bisection and then Newton steps, with an interval by Fieller's theorem. The searches "
            f"took {total:,} replicates."
        )

    @property
    def _aim(self) -> str:
        return f"{self.solve.measure} reaches {self.solve.target:g}"
