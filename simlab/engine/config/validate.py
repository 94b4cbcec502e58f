"""A section as typed settings, or one message with the place, the key and the remedy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from simlab.engine.config.read import Section
from simlab.engine.config.settings import NotSupplied, models_in, plain
from simlab.errors import InputError, listed, suggest


def validate[Model: BaseModel](
    model: type[Model], section: Section, *, data: Path | None = None, also: Sequence[str] = ()
) -> Model:
    """`section` as `model`, or one error with place, key and remedy. `also` are keys to suggest."""
    try:
        return model.model_validate(section, context={"data": data})
    except ValidationError as error:
        faults = error.errors()
    # A misspelt key also shows as a missing one, and the spelling is the cause.
    faults.sort(key=lambda fault: (fault["type"] != "extra_forbidden", -len(fault["loc"])))
    fault = faults[0]
    place, keys = _locate(section, fault["loc"])
    name, cause = ".".join(keys), fault.get("ctx", {}).get("error")
    if fault["type"] == "extra_forbidden":
        known = [*_fields_at(model, keys[:-1]), *(also if len(keys) == 1 else ())]
        raise InputError(f"{place}: unknown key '{name}'. {suggest(keys[-1], known)}")
    if fault["type"] == "missing":
        key = str(fault["loc"][-1])
        about = getattr(_fields_at(model, keys).get(key), "description", None) or ""
        raise InputError(f"{place}: add the key '{'.'.join([*keys, key])}'. {about}".strip())
    if cause is None:
        same = [other for other in faults if _locate(section, other["loc"])[1] == keys]
        wanted = dict.fromkeys(_wanted(other) for other in same if other["input"] == fault["input"])
        given = "an empty value" if fault["input"] is None else f"{plain(fault['input'])!r:.60}"
        cause = f"{given} is not allowed. It should be {' or '.join(wanted)}"
        if isinstance(values := fault["input"], list) and (also or name == "seed"):
            cause += f". For a run with each, write `vary: {{{name}: [{listed(values)}]}}`"
    subject = f"{name}: " if name and not place.startswith(("--", "FILE")) else ""
    message = f"{place}: {subject}{str(cause).rstrip('.')}.".replace("?.", "?")
    if isinstance(cause, NotSupplied):
        absent = NotSupplied(message)
        absent.reason = str(cause)
        raise absent
    raise InputError(message)


def _wanted(fault: Any) -> str:
    if fault["type"] in ("model_type", "dict_type"):
        return "a group of `key: value` settings"
    if fault["type"] == "int_parsing_size":
        return "a smaller number"
    wanted = str(fault["msg"]).removeprefix("Input should be ").removeprefix("a valid ")
    wanted = wanted.partition(", unable to")[0].partition(", got a")[0]
    return {
        "integer": "a whole number",
        "number": "a number",
        "boolean": "true or false",
        "string": "text",
        "list": "a list",
    }.get(wanted, wanted)


def _locate(section: Section, location: Sequence[str | int]) -> tuple[str, list[str]]:
    """The deepest typed place on pydantic's path, which also holds the names of union members."""
    place, keys = section.place, []
    value: Any = section
    for step in location:
        if isinstance(value, Section) and isinstance(step, str) and step in value:
            place, value = value.where(step), value[step]
            keys.append(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
            place = value.place if isinstance(value, Section) else place
    return place, keys


def _fields_at(model: type[BaseModel], keys: Sequence[str]) -> dict[str, Any]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    for index, key in enumerate(keys):
        if key in fields and (inner := models_in(fields[key].annotation)):
            rest = keys[index + 1 :]
            return {k: field for each in inner for k, field in _fields_at(each, rest).items()}
    return fields
