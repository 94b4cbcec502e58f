"""Short labels for the values of a varied key, as tables, figures and folders show them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from simlab.engine.config.departures import flat

_LONGEST = 40


def labels(key: str, values: Sequence[Any]) -> list[Any]:
    """For each value, a number or the first wording that is short and tells it from the others."""
    if all(isinstance(value, list) and len(value) == 1 for value in values):
        values = [value[0] for value in values]
    if not any(isinstance(value, list | dict) or _is_file(value) for value in values):
        return list(values)
    distinct = list(dict.fromkeys(map(repr, values)))
    for wording in _wordings(values):
        if len(set(wording)) == len(distinct) and max(map(len, wording)) <= _LONGEST:
            return wording
    return [f"{key.rpartition('.')[2]} {distinct.index(repr(value)) + 1}" for value in values]


def _wordings(values: Sequence[Any]) -> Iterator[list[str]]:
    if all(isinstance(value, dict) for value in values):
        groups = list(map(flat, values))
        if len({frozenset(value) for value in values}) > 1:
            yield [", ".join(value) or "none" for value in values]
        values = [
            {k: v for k, v in group.items() if any(other.get(k) != v for other in groups)}
            for group in groups
        ]
    for folders in range(3):
        yield [_in_words(value, folders) or "none" for value in values]


def _in_words(value: Any, folders: int) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_in_words(item, folders) for item in value)}]"
    if isinstance(value, dict) and "name" in value:
        return str(value["name"])
    if isinstance(value, dict):
        given = {key: item for key, item in value.items() if item not in (None, [], {})}
        return ", ".join(f"{key} {_in_words(item, folders)}" for key, item in given.items())
    if _is_file(value):
        return "/".join(re.split(r"[\\/]|^bundled:|^supplied:", value)[-1 - folders :])
    return str(value)


def _is_file(value: Any) -> bool:
    return isinstance(value, str) and (
        PurePath(value).is_absolute() or value.startswith(("bundled:", "supplied:"))
    )
