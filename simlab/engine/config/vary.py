"""`vary`: a run for each combination of some settings' values."""

import math
import re
from collections.abc import Container, Iterator, Mapping
from itertools import chain, count, product
from typing import Any

from simlab.engine.config.grids import RANGE_KEYS, expand_axis
from simlab.engine.config.merge import MAX_RUNS, STUDY_KEYS, Override, apply
from simlab.engine.config.read import Section, Text
from simlab.errors import InputError

_FIXED = (*STUDY_KEYS, "experiment", "extends", "vary", "figures", "label", "needs")
_NO_FILE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]+')
# The result folder's own names, and those that Windows keeps for devices.
_RESERVED = re.compile(
    r"(tables|figures|con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.(csv|html|json|xlsx|yaml)"
)


def combinations(section: Section) -> Iterator[Section]:
    """Each run's keys. The last varied key changes fastest."""
    vary = section["vary"]
    if not isinstance(vary, Section):
        raise InputError(f"{section.where('vary')}: vary: write it as {{key: [value, value]}}.")
    axes = {key: _values(key, vary) for key in vary}
    if (total := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise InputError(
            f"{section.where('vary')}: vary: that makes {total:,} runs, and the limit is "
            f"{MAX_RUNS:,}. Use fewer values."
        )
    shared = section.without([*STUDY_KEYS, "vary"])
    for values in product(*axes.values()):
        run = shared
        for key, value in zip(axes, values, strict=True):
            # Cleared first, so that a value which is a group replaces the old one whole.
            cleared = apply(run, Override(key, None, vary.where(key)))
            run = apply(cleared, Override(key, value, vary.where(key)))
        yield run


def _values(key: str, vary: Section) -> list[Any]:
    place, given = f"{vary.where(key)}: vary.{key}", vary[key]
    if key.partition(".")[0] in _FIXED:
        raise InputError(f"{place}: only the seed and the experiment's own settings can vary.")
    if isinstance(given, Section) and given.keys() & RANGE_KEYS:
        given = {end: _number(value) for end, value in given.items()}
    try:
        values: Any = [] if given is None else expand_axis(given)
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None
    if not values:
        raise InputError(f"{place}: give it a list of values, such as [10, 30].")
    typed = [repr(_number(value)) for value in values]
    if len(set(typed)) < len(typed):
        raise InputError(f"{place}: {max(typed, key=typed.count)} is given twice. Give it once.")
    return list(values)


def _number(value: Any) -> Any:
    number = value.number() if isinstance(value, Text) and not value.quoted else None
    return value if number is None else number


def folder_name(chosen: Mapping[str, Any], taken: Container[str]) -> str:
    """A word stands alone, and a number after its key.

    `taken` holds the names so far, case-folded.
    """
    parts = [
        value
        if isinstance(value, str) and not value.startswith("[")
        else re.sub(r"-?[^\w.+-]+", "-", f"{key.rpartition('.')[2]}-{value}")
        for key, value in chosen.items()
    ]
    words = (_NO_FILE_NAME.sub("-", part).strip("-. ") for part in parts)
    name = "_".join(words)[:60].strip("-._ ") or "run"
    if _RESERVED.fullmatch(name.casefold()):
        name = name.replace(".", "-") if "." in name else f"{name}-run"
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(name for name in names if name.casefold() not in taken)
