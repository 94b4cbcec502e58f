"""Functions of the parameters and points on the curve, with intervals by the delta method."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from simlab.arrays import Floats
from simlab.errors import InputError, listed, suggest
from simlab.fitting.curves import Curves, Linear
from simlab.fitting.formula.expression import Node, apply, evaluate, gradient, name, number
from simlab.fitting.formula.parser import FUNCTIONS, Functions, Parser
from simlab.fitting.inference import Uncertainty
from simlab.frames import Frame, Tabular, frame

EFFECTIVE = ("ED", "EC", "LD", "LC", "IC", "GR")
STEPS = np.linspace(0, 1, 129)[:, None]
ALL_PAIRS = 10
"""With more curves than this, each is compared with the first alone."""


@dataclass(frozen=True, eq=False, repr=False)
class Derived(Tabular):
    """Derived quantities. A ratio's group reads "A / B", and its p_value tests a ratio of 1."""

    rows: list[dict[str, Any]]
    warnings: tuple[str, ...]

    def columns(self) -> dict[str, Any]:
        grouped = any(row["group"] for row in self.rows)
        keys = [key for key in self.rows[0] if grouped or key not in ("group", "p_value")]
        return {key: [row[key] for row in self.rows] for key in keys}

    def to_frame(self) -> Frame:
        """A row for each quantity: in each group, and as a ratio between groups."""
        columns = self.columns()
        return frame(columns).set_index([key for key in ("name", "group") if key in columns])

    def _heading(self) -> str:
        return "\n".join(["Derived quantities", *(f"Warning: {text}" for text in self.warnings)])


def of_group(label: str, group: str) -> str:
    return f"{label} of {group}" if group else label


def derive(texts: Sequence[str], curves: Curves, errors: Uncertainty, level: float) -> Derived:
    calculator, rows = _Calculator(curves), []
    for text in texts:
        label, quantity = calculator.define(text)
        for group, value, directions, is_ratio in _with_ratios(*_distinct(quantity, curves)):
            spread = errors.of(directions)
            reach = spread.reach(level)
            low, high, p_value = value - reach, value + reach, np.nan
            below_zero = calculator.is_dose and not is_ratio and low < 0 < value
            # On the log scale a dose stays positive, and A / B says the same as B / A.
            if below_zero or (is_ratio and value > 0):
                low, high = value * np.exp(np.array([-reach, reach]) / value)
            if is_ratio:
                p_value = float(spread.p_value(value * np.log(value)))
            elif below_zero:
                calculator.warnings.append(
                    f"{of_group(label, group)} is poorly determined. Its interval is "
                    "on the log scale, since a symmetric one would reach below zero."
                )
            keys = ("estimate", "std_error", "low", "high", "p_value")
            numbers = map(float, (value, spread.std_error, low, high, p_value))
            rows.append({"name": label, "group": group} | dict(zip(keys, numbers, strict=True)))
    return Derived(rows, tuple(dict.fromkeys(calculator.warnings)))


def _distinct(quantity: Linear, curves: Curves) -> tuple[Linear, Sequence[str]]:
    """The quantity once for all the curves if they agree, else once a group, else once a curve."""
    for labels in ([""] * len(curves.labels), curves.groups):
        first = [labels.index(label) for label in labels]
        rows = sorted(set(first))
        sizes = (np.abs(np.nan_to_num(part)).max(initial=0) for part in quantity)
        if all(
            np.allclose(part, part[first], rtol=0, atol=1e-7 * size, equal_nan=True)
            for part, size in zip(quantity, sizes, strict=True)
        ):
            return Linear(*(part[rows] for part in quantity)), [labels[row] for row in rows]
    return quantity, curves.labels


def _with_ratios(quantity: Linear, labels: Sequence[str]) -> Iterator[tuple[str, Any, Any, bool]]:
    values, directions = quantity
    for label, value, row in zip(labels, values, directions, strict=True):
        yield label, value, row, False
    for first, second in combinations(range(len(labels)), 2):
        if first == 0 or len(labels) <= ALL_PAIRS:
            ratio = values[second] / values[first]
            row = (directions[second] - ratio * directions[first]) / values[first]
            yield f"{labels[second]} / {labels[first]}", ratio, row, True


def _on_the_curve(op: str, argument: Node) -> Node:
    # The name keeps the parser from working out at once what it takes for arithmetic on numbers.
    return Node(op, (argument, name("the curve")))


_FUNCTIONS: Functions = FUNCTIONS | {
    label: (1, partial(_on_the_curve, "ED" if label in EFFECTIVE else label))
    for label in (*EFFECTIVE, "x_at", "y_at")
}


class _Calculator:
    def __init__(self, curves: Curves) -> None:
        self.curves, self.known = curves, dict(curves.parameters)
        self.warnings: list[str] = []
        self.label, self.is_dose = "", False
        """Of the latest quantity: its name, and whether it is an effective dose counted from 0."""
        self._dose: Linear | None = None

    def define(self, text: str) -> tuple[str, Linear]:
        """Work out "NAME=expression", or an expression that is its own name."""
        named = re.fullmatch(r"([^=<>!(\[]+)=(?!=)(.*)", text, re.DOTALL)
        self.label, expression = map(str.strip, named.groups() if named else (text, text))
        # The parser takes e[Bentazone] for one name when it stands in backticks.
        quoted = re.sub(r"""(\w+)\[\s*["']?(.*?)["']?\s*\]""", r"`\1[\2]`", expression)
        left, tree, _ = Parser(quoted, [], set(self.known), _FUNCTIONS).formula()
        if left:
            raise InputError(f"derive: '{text}' must be NAME=expression, as in half_life=log(2)/k.")
        quantity = self._value(tree)
        self.is_dose = quantity is self._dose
        self.known.setdefault(self.label, quantity)
        return self.label, quantity

    def _value(self, node: Node) -> Linear:
        if node.op == "name":
            return self._named(node.label)
        if node.op == "number":
            return self.curves.constant(node.label)
        if point := {"ED": self._effective, "x_at": self._x_at, "y_at": self._y_at}.get(node.op):
            if not self.curves.predictor:
                raise InputError(f"derive: {self.label} needs a model with one numeric predictor.")
            return point(self._value(node.args[0]))
        args = {str(place): self._value(arg) for place, arg in enumerate(node.args)}
        operation = apply(node.op, *map(name, args))
        values = {key: arg.value for key, arg in args.items()}
        directions = sum(
            _times(evaluate(slope, values), args[key].directions)
            for key, slope in gradient(operation, set(args)).items()
        )
        return Linear(evaluate(operation, values), np.asarray(directions))

    def _named(self, label: str) -> Linear:
        if label in self.known:
            return self.known[label]
        if found := re.fullmatch(r"(\w+)\[(.*)\]", label):
            quantity, labels = _distinct(self._named(found[1]), self.curves)
            if len(labels) == 1 and found[2] in {*self.curves.labels, *self.curves.groups}:
                return self._named(found[1])
            if found[2] not in labels:
                hint = suggest(found[2], filter(None, labels))
                raise InputError(f"derive: '{found[2]}' in {label} is not a group. {hint}")
            rows = [labels.index(found[2])] * len(self.curves.labels)
            return Linear(*(part[rows] for part in quantity))
        if found := re.fullmatch(rf"(?:{'|'.join(EFFECTIVE)})(\d+)", label, re.IGNORECASE):
            return self._value(_on_the_curve("ED", number(float(found[1]))))
        raise InputError(f"derive: '{label}' is not a parameter. {suggest(label, self.known)}")

    def _warn(self, where: Any, text: str) -> None:
        if np.any(where):
            groups = listed(np.array(self.curves.labels)[where])
            self.warnings.append(f"{of_group(self.label, groups)} {text}")

    def _y_at(self, x: Linear) -> Linear:
        y = self.curves.linearise(x.value)
        return Linear(y.value, y.directions + _times(self._slope(x.value), x.directions))

    def _slope(self, x: Floats) -> Floats:
        step = 1e-6 * np.minimum(np.where(x == 0, np.inf, np.abs(x)), np.ptp(self.curves.x))
        below, above = self.curves.predict(np.array([x - step, x + step]))
        return np.asarray((above - below) / (2 * step))

    def _x_at(self, y: Linear) -> Linear:
        """Its error follows from differentiating  curve(x) = y  implicitly."""
        data, curves = self.curves.x, np.arange(len(y.value))
        reach = np.ptp(data) * np.logspace(-3, 6, 28)
        lower = data[0] - reach if data[0] < 0 else [*(data[0] * np.logspace(-12, 0, 25)), 0]
        grid = np.unique([*lower, *np.linspace(data[0], data[-1], 100), *(data[-1] + reach)])
        grid = np.union1d(grid, data[:: 1 + len(data) // 200])
        inside = (grid[:-1] >= data[0]) & (grid[1:] <= data[-1])
        points = np.repeat(grid[:, None], len(curves), axis=1)
        crossed = _crossings(self.curves.predict(points) - y.value)
        found, within = crossed.any(axis=0), crossed[inside].any(axis=0)
        self._warn(~found & np.isfinite(y.value), "does not exist: the curve never gets there.")
        self._warn(found & ~within, f"lies outside the data's range of {self.curves.predictor}.")
        self._warn(crossed[inside].sum(axis=0) > 1, "is the first of several crossings.")
        first = (crossed * (1 + inside[:, None])).argmax(axis=0)
        for _ in range(3):
            low, high = points[first, curves], points[first + 1, curves]
            points = low + (high - low) * STEPS
            gaps = self.curves.predict(points) - y.value
            first = _crossings(gaps).argmax(axis=0)
        before, after = gaps[first, curves], gaps[first + 1, curves]
        x = points[first, curves] + (high - low) * STEPS[1] * before / (before - after)
        x[~found] = np.nan
        moved = y.directions - self.curves.linearise(x).directions
        return Linear(x, moved / self._slope(x)[:, None])

    def _effective(self, percent: Linear) -> Linear:
        """The x at which the curve has gone this far from its first level to its last."""
        if not 0 < percent.value.min() <= percent.value.max() < 100:
            raise InputError(f"derive: {self.label} needs a percentage between 0 and 100.")
        first, last, from_zero = self._ends
        share = percent.value[0] / 100
        target = Linear(*((1 - share) * a + share * b for a, b in zip(first, last, strict=True)))
        self._warn(
            ~np.isfinite(target.value),
            "does not exist: the curve does not level off. x_at(y) gives the x at a response y.",
        )
        # The levels are extrapolated, so they are unknown wherever any parameter is.
        directions = [each.directions for each in self.curves.parameters.values()]
        unknown = np.isnan(np.array(directions)).any(axis=(0, 2))
        self._warn(
            unknown & np.isfinite(target.value),
            "is unknown: these data do not determine the curve's parameters. x_at(y) gives the x "
            "at a response y.",
        )
        x = self._x_at(Linear(np.where(unknown, np.nan, target.value), target.directions))
        self._dose = x if from_zero else None
        return x

    @cached_property
    def _ends(self) -> tuple[Linear, Linear, bool]:
        """The first level, the last, and whether the first is at 0 for lack of a limit below."""
        far = np.abs(self.curves.x).max() * np.array([-1e60, -1e30, 0, 1e30, 1e60])
        lowest, low, zero, high, highest = self.curves.predict(
            np.tile(far, (self.curves.shape[0], 1)).T
        )
        span = np.abs(highest - lowest)
        has_floor = (np.abs(low - lowest) < 1e-6 * span) & (span > 1e-6 * np.abs(highest - zero))
        has_floor |= np.isnan(zero)
        first = self.curves.linearise(np.where(has_floor, far[0], 0))
        levels_off = np.abs(high - highest) < 1e-6 * np.abs(highest - first.value)
        return (
            first,
            self.curves.linearise(np.where(levels_off, far[-1], np.nan)),
            not has_floor.any(),
        )


def _crossings(gaps: Floats) -> Any:
    side = np.sign(gaps)
    return (side[:-1] * side[1:] <= 0) & (side[:-1] != 0)


def _times(slope: Any, directions: Floats) -> Floats:
    """A slope that is undefined does not matter where nothing varies."""
    return np.where(directions == 0, 0, np.reshape(slope, (-1, 1)) * directions)
