"""`simlab NAME FILE`: an experiment's parameters as a command's options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from simlab.cli import options
from simlab.cli.running import run_config
from simlab.engine.config.experiment import find_experiment
from simlab.engine.config.read import Section, Text, parse_value
from simlab.engine.config.resolve import load_config
from simlab.engine.config.settings import (
    TableInput,
    alternatives,
    default_of,
    leaf_types,
    models_in,
)
from simlab.engine.runner import data_folder
from simlab.errors import InputError

_PREFIX = "parameter_"  # Keeps the experiment's names apart from the shared options'.
_METAVARS = {int: "N", float: "X", str: "TEXT", Path: "FILE"}


class _Grouped(click.Command):
    """Lists the method's own options first."""

    groups: dict[str, list[click.Parameter]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = [option for group in self.groups.values() for option in group]
        rest: list[click.Parameter] = [
            o for o in self.get_params(ctx) if isinstance(o, click.Option) and o not in listed
        ]
        for heading, group in [*self.groups.items(), ("Running and drawing", rest)]:
            with formatter.section(heading):
                formatter.write_dl(list(filter(None, (one.get_help_record(ctx) for one in group))))


def table_command(name: str) -> click.Command:
    experiment = find_experiment(name)
    fields = {
        field.alias or key: field
        for key, field in experiment.parameters.model_fields.items()
        if key != "data"
    }

    @click.command(name, cls=_Grouped, help=experiment.module.__doc__)
    @click.argument("file")
    @options.running
    def command(file: str, **given: Any) -> None:
        section = Section(f"simlab {name}")
        section.put("experiment", name, section.place)
        section.put("title", f"simlab {name}: {Path(file).name}", section.place)
        section.put("data", Text(file), "FILE")
        vary = Section(section.place)
        for key, field in fields.items():
            flag, typed = _flag(key), given[_PREFIX + key]
            if _takes_several(field) and typed:
                section.put(key, _several(typed, field, flag), flag)
            elif len(values := [_one(text, field, flag) for text in dict.fromkeys(typed)]) > 1:
                vary.put(key, values, flag)  # A run for each.
            elif values:
                section.put(key, values[0], flag)
        if vary:
            section.put("vary", vary, section.place)
        config = load_config(section, options.overrides_from(given), data=data_folder(None))
        config = replace(config, name=f"{name}-{Path(file.rpartition(':')[2]).stem}")
        with options.session_from(given) as session:
            run_config(config, session, given)

    generated = {key: _option(key, field) for key, field in fields.items()}
    command.params += generated.values()
    command.groups = {
        "Options": [one for key, one in generated.items() if key not in TableInput.model_fields],
        "Reading the file": [
            one for key, one in generated.items() if key in TableInput.model_fields
        ],
    }
    return command


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _holds(field: FieldInfo, *containers: type) -> bool:
    return any(get_origin(member) in containers for member in alternatives(field.annotation))


def _option(key: str, field: FieldInfo) -> click.Option:
    default = None if field.is_required() else default_of(field)
    shown = ", ".join(map(str, default)) if isinstance(default, list) else default
    about = (
        f"{field.description}  [default: {shown}]"
        if shown not in (None, "", {})
        else field.description
    )
    option = partial(click.Option, help=about, required=field.is_required(), multiple=True)
    if alternatives(field.annotation) == [bool]:
        return option([f"{_flag(key)}/--no-{_flag(key)[2:]}", _PREFIX + key])
    words = [
        str(word)
        for kind in leaf_types(field.annotation)
        for word in (get_args(kind) if get_origin(kind) is Literal else [_METAVARS.get(kind)])
        if word is not None
    ]
    metavar = "NAME=VALUE" if _holds(field, dict, Mapping) else "|".join(dict.fromkeys(words))
    return option([_flag(key), _PREFIX + key], metavar=metavar or "VALUE")


def _takes_several(field: FieldInfo) -> bool:
    return _holds(field, dict, Mapping, list, tuple, Sequence)


def _one(text: str | bool, field: FieldInfo, flag: str) -> Any:
    """An option's text in the form that a config would give it."""
    if isinstance(text, bool):
        return text
    may_be_text = str in leaf_types(field.annotation) and not models_in(field.annotation)
    return (
        parse_value(text, flag) if text.startswith(("[", "{")) and not may_be_text else Text(text)
    )


def _several(typed: tuple[str, ...], field: FieldInfo, flag: str) -> Any:
    if _holds(field, dict, Mapping) and all("=" in text for text in typed):
        section = Section(flag)
        for name, _, text in (text.rpartition("=") for text in dict.fromkeys(typed)):
            if (name := name.strip()) in section:
                raise InputError(f"{flag}: '{name}' is given twice. Give it once.")
            section.put(name, _one(text.strip(), field, flag), flag)
        return section
    if all(get_origin(member) in (dict, Mapping) for member in alternatives(field.annotation)):
        raise InputError(f"{flag}: write each as NAME=VALUE.")
    values = [_one(text, field, flag) for text in typed]
    return values[0] if len(values) == 1 else values
