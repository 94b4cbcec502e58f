"""Commented configs to start from."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from simlab.engine.config.catalogue import bundled_configs, bundled_experiments
from simlab.engine.config.experiment import find_experiment
from simlab.engine.config.merge import read_layers
from simlab.engine.config.settings import TableInput, default_of, models_in
from simlab.errors import InputError

# An experiment that runs a user's functions starts as a copy of one of these, with its code.
# So does a name that is unknown, as a copy of the first.
_EXAMPLES = ("t_interval", "trial")


def write_starter(name: str, out: Path | None) -> list[Path]:
    name = re.sub(r"\.(ya?ml|py)$", "", name)
    path = out or Path(f"{name}.yaml")
    path = path / f"{name}.yaml" if path.is_dir() else path
    if path.suffix not in (".yaml", ".yml"):
        raise InputError(f"'{path}' cannot name a config. Give a name such as study.yaml.")
    files = _starter(name, path)
    if taken := [file for file in files if file.exists()]:
        raise InputError(f"{taken[0]} exists already. Choose another name with --out.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Change --out.") from None
    return list(files)


def _starter(name: str, path: Path) -> dict[Path, str]:
    configs = bundled_configs()
    examples = {read_layers(configs[each]).section["experiment"]: each for each in _EXAMPLES}
    name = examples.get(name, name)
    if name in bundled_experiments():
        model = find_experiment(name).parameters
        lines = [f"# {bundled_experiments()[name].summary}", f"experiment: {name}", "seed: 1"]
        return {path: "\n".join([*lines, *_keys(model, {}, "")]) + "\n"}
    source = configs.get(name, configs[_EXAMPLES[0]])
    return _copy(source, path) if source.with_suffix(".py").exists() else {path: _variation(name)}


def _copy(source: Path, path: Path) -> dict[Path, str]:
    """A config that has code is copied whole, with the files that it names beside it."""
    text, files = re.sub(r"(?m)^study:.*\n", "", source.read_text(encoding="utf-8")), {}
    for name in dict.fromkeys(re.findall(r"(?<=: )\w+\.(?:py|csv)\b", text)):
        copy = path.with_name(name.replace(source.stem, path.stem))
        files[copy] = source.with_name(name).read_text(encoding="utf-8")
        text = text.replace(f": {name}", f": {copy.name}")
    return {path: text, **files}


def _variation(name: str) -> str:
    source = bundled_configs()[name].read_text(encoding="utf-8").partition("\nclaims:")[0]
    lines = [line for line in source.splitlines() if not line.startswith(("study:", "extends:"))]
    head = [
        f"# A variation on `{name}`. Its claims are judged only while their settings hold.",
        f"extends: {name}",
    ]
    return "\n".join([*head, *lines]).rstrip() + "\n"


def _keys(model: type[BaseModel], defaults: Mapping[str, Any], indent: str) -> Iterator[str]:
    def order(name: str) -> int:
        return 0 if name == "data" else 2 if name in TableInput.model_fields else 1

    for name in sorted(model.model_fields, key=order):
        field = model.model_fields[name]
        key, about = field.alias or name, field.description or ""
        value = defaults.get(key, None if field.is_required() else default_of(field))
        yield from [] if indent else [""]
        yield from (f"{indent}# {line}" for line in textwrap.wrap(about, 94))
        if isinstance(value, dict) and value and (inner := models_in(field.annotation)):
            yield f"{indent}{key}:"
            yield from _keys(inner[0], value, indent + "  ")
        elif field.is_required() and value is None:
            yield f"{indent}{key}:  # Required."
        else:
            unset = value in (None, [], {}) or order(name) == 2
            yield f"{indent}{'# ' * unset}{key}: {_typed(value)}".rstrip()


def _typed(value: Any) -> str:
    if isinstance(value, list) and len(value) > 8 and all(type(v) in (int, float) for v in value):
        step = round(value[1] - value[0], 12)
        if value == [round(value[0] + index * step, 12) for index in range(len(value))]:
            return f"{{from: {value[0]}, to: {value[-1]}, step: {step}}}"
    if isinstance(value, str) and value.replace("-", "").isalpha():
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
