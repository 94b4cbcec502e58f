"""Trees flattened into a list of array operations, for evaluating many times."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from simlab.fitting.formula.expression import OPERATIONS, Node, name


class Program:
    """Evaluates `stages` of trees in turn; later stages reuse what earlier ones worked out.

    What depends on columns alone is computed once, by `load`, and a repeated subtree once a run.
    """

    def __init__(self, stages: Sequence[Sequence[Node]], inputs: Sequence[str]) -> None:
        self._slots = {name(label): slot for slot, label in enumerate(inputs)}
        self._inputs = frozenset(inputs)
        self._constants: list[tuple[Node, list[int], int]] = []
        self._steps: list[list[tuple[Callable[..., Any], list[int], int]]] = []
        self._outputs = []
        for trees in stages:
            self._steps.append([])
            self._outputs.append([self._place(tree) for tree in trees])

    def _place(self, node: Node) -> int:
        if (slot := self._slots.get(node)) is not None:
            return slot
        sources = [self._place(arg) for arg in node.args]
        slot = self._slots[node] = len(self._slots)
        if node.names.isdisjoint(self._inputs):
            self._constants.append((node, sources, slot))
        else:
            self._steps[-1].append((OPERATIONS[node.op], sources, slot))
        return slot

    def load(self, columns: Mapping[str, Any]) -> list[Any]:
        """The registers. Copy them, and put the inputs in the first places, to begin a run."""
        registers: list[Any] = [None] * len(self._slots)
        for node, sources, slot in self._constants:
            if node.args:
                registers[slot] = OPERATIONS[node.op](*(registers[source] for source in sources))
            else:
                registers[slot] = columns[node.label] if node.op == "name" else node.label
        return registers

    def run(self, stage: int, registers: list[Any]) -> list[Any]:
        for operation, sources, slot in self._steps[stage]:
            registers[slot] = operation(*map(registers.__getitem__, sources))
        return [registers[slot] for slot in self._outputs[stage]]
