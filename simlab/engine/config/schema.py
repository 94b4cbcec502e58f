"""The config reference, generated from the parameters: JSON schema and Markdown."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, WithJsonSchema
from pydantic.fields import FieldInfo
from pydantic.json_schema import models_json_schema

from simlab.engine.config.catalogue import bundled_experiments
from simlab.engine.config.experiment import find_experiment
from simlab.engine.config.resolve import Header
from simlab.engine.config.settings import TableInput, alternatives, default_of, models_in

STRUCTURE = {
    "experiment": "A bundled experiment, or the path of your own .py file.",
    "extends": "A config to start from: a path or a bundled name.",
    "runs": "A study's runs by name, each with its own keys.",
    "vary": "Lists of values by dotted key. There is a run for each combination.",
}
_WORDS = {
    int: "integer",
    float: "number",
    str: "text",
    bool: "true/false",
    Path: "file",
    Any: "any",
}


def config_schema(only: str | None = None) -> dict[str, Any]:
    """A schema for any config or, with `only`, for one experiment's."""
    names = [only] if only else list(bundled_experiments())
    models: dict[str, type[BaseModel]] = {n: find_experiment(n).parameters for n in names}
    modes: list[Any] = [(model, "validation") for model in (Header, *models.values())]
    references, schema = models_json_schema(modes)
    definitions = schema["$defs"]
    for definition in definitions.values():
        definition.pop("required", None)  # `extends` or `--set` may supply any key.

    def properties(model: type[BaseModel]) -> dict[str, Any]:
        name = references[model, "validation"]["$ref"].rpartition("/")[2]
        return dict(definitions.pop(name)["properties"])

    shared: dict[str, Any] = properties(Header) | {
        key: {"description": about, "type": "string"} for key, about in STRUCTURE.items()
    }
    shared["experiment"]["anyOf"] = [{"enum": names}, {"pattern": r"\.py$"}]
    shared["runs"] |= {"type": "object", "additionalProperties": {"$ref": "#"}}
    shared["vary"] |= {"type": "object"}
    cases = [
        {
            "if": {"properties": {"experiment": {"const": name}}, "required": ["experiment"]},
            "then": {
                "properties": dict.fromkeys(shared, True) | properties(model),
                "additionalProperties": False,
            },
        }
        for name, model in models.items()
    ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "simlab config",
        "type": "object",
        "properties": shared,
        "allOf": cases,
        "$defs": definitions,
    }


def reference() -> str:
    lines = [
        "# Config reference",
        "",
        "`simlab schema --markdown` writes this page. [Configs](configs.md) explains the syntax.",
        "In a command, the key `a_b` is the option `--a-b`.",
        *_section("Every config", "", Header.model_fields),
    ]
    lines[9:9] = [f"| `{key}` | | | {about} |" for key, about in STRUCTURE.items()]
    lines += _section("Every experiment that reads a table", "", TableInput.model_fields)
    for name, listing in bundled_experiments().items():
        fields = find_experiment(name).parameters.model_fields
        shared = TableInput.model_fields if listing.is_command else {}
        own = {key: field for key, field in fields.items() if key not in shared}
        command = f" As a command: `simlab {name} FILE`." if listing.is_command else ""
        lines += _section(name, listing.summary + command, own)
    return "\n".join(lines)


def _section(heading: str, about: str, fields: Mapping[str, FieldInfo]) -> list[str]:
    head = ["| Key | Type | Default | Meaning |", "|---|---|---|---|"]
    return [
        "",
        f"## {heading}",
        "",
        *([about, ""] if about else []),
        *head,
        *_rows(fields, "", set()),
    ]


def _rows(fields: Mapping[str, FieldInfo], prefix: str, seen: set[type]) -> Iterator[str]:
    for name, field in fields.items():
        key = prefix + (field.alias or name)
        default = "required" if field.is_required() else _default(field)
        kind = "axis" if _is_axis(field.metadata) else _kind(field.annotation)
        about = (field.description or "").replace("|", "\\|")
        yield f"| `{key}` | {kind} | {default} | {about} |"
        models = [model for model in models_in(field.annotation) if model not in seen]
        seen.update(models)
        inner = {name: each for model in models for name, each in model.model_fields.items()}
        named = ".NAME" if get_origin(field.annotation) is dict else ""
        yield from _rows(inner, f"{key}{named}.", seen)


def _default(field: FieldInfo) -> str:
    value = default_of(field)
    if value in (None, "", [], {}) or (isinstance(value, dict) and models_in(field.annotation)):
        return ""
    if isinstance(value, list) and len(value) > 8:
        return f"`{value[0]}, {value[1]}, … {value[-1]}`"
    return f"`{value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}`"


def _is_axis(metadata: Sequence[Any]) -> bool:
    return any(isinstance(item, WithJsonSchema) for item in metadata)


def _kind(annotation: Any) -> str:
    if _is_axis(getattr(annotation, "__metadata__", ())):
        return "axis"
    kinds = []
    for member in alternatives(annotation):
        origin, parts = get_origin(member), get_args(member)
        if origin is Literal:
            kinds.append(", ".join(f"`{word}`" for word in parts))
        elif origin in (dict, Mapping):
            kinds.append(f"name: {_kind(parts[1])}")
        elif origin:
            kinds.append(f"list of {_kind(parts[0])}")
        else:
            kinds.append(_WORDS.get(member, "group"))
    return " or ".join(dict.fromkeys(kinds))
