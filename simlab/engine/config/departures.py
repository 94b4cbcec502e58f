"""Where a run's settings depart from those that a claim was made for."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from simlab.engine.config.read import from_python
from simlab.engine.config.settings import UNSOUGHT, Settings
from simlab.engine.config.validate import validate
from simlab.errors import InputError

if TYPE_CHECKING:
    from simlab.engine.config.resolve import Config


def changed_settings(source: Config, config: Config) -> dict[str, Any]:
    """The source's value of each setting that the config has otherwise, by dotted key."""
    if config.is_study and source.is_study:
        return {
            f"{name}.{key}": value
            for name, run in config.runs.items()
            if name in source.runs
            for key, value in changed_settings(source.runs[name], run).items()
        }
    before = flat(source.singles()[0].settings())
    return {
        key: before.get(key)
        for run in config.singles()
        for key in _differing(before, flat(run.settings()))
        if not any(is_under(key, varied) for varied in source.varied)
    }


def is_under(key: str, group: str) -> bool:
    return f"{key}.".startswith(f"{group}.")


def source_parameters(run: Config, settings: Mapping[str, Any]) -> Settings | None:
    """The run's parameters with the source's `settings` put in, if together they are valid.

    The same axis may be typed as a value, a list or a range, so only validated ones compare.
    """
    assert run.experiment is not None
    data = deepcopy(run.settings())
    for dotted, value in settings.items():
        _put(data, dotted, value)
    if data.pop("experiment", None) != run.experiment.name:
        return None
    try:
        return validate(run.experiment.parameters, from_python(data, ""), data=UNSOUGHT)
    except InputError:
        return None


def _put(group: dict[str, Any], dotted: str, value: Any) -> None:
    """None removes the key, and any group that this leaves empty, such as an added method."""
    key, _, rest = dotted.partition(".")
    if rest:
        inner = group[key] if isinstance(group.get(key), dict) else {}
        _put(inner, rest, value)
        value = inner or None
    if value is None:
        group.pop(key, None)
    else:
        group[key] = value


def differing(source: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """The dotted keys at which two sets of plain settings differ."""
    return _differing(flat(source), flat(now))


def _differing(source: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [key for key in {**source, **now} if not _same(source.get(key), now.get(key))]


def _same(source: Any, now: Any) -> bool:
    if isinstance(source, str) and isinstance(now, str):
        if ".py:" in source:  # Code is no setting: its file may be edited or copied.
            return source.rpartition(":")[2] == now.rpartition(":")[2]
        if source.startswith("supplied:"):
            return PurePath(source.partition(":")[2]).name == PurePath(now.rpartition(":")[2]).name
    return bool(source == now)


def flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, dict) and value and not any("." in inner for inner in value):
            found |= flat(value, f"{prefix}{key}.")
        else:
            found[prefix + key] = value
    return found
