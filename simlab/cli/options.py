"""The options that commands share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simlab.errors import InputError, listed

if TYPE_CHECKING:
    from simlab.engine.config.merge import Override
    from simlab.engine.session import Session

type Decorator = Callable[[Any], Any]
FOLDER = click.Path(path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def once(*names: str, **settings: Any) -> Decorator:
    """An option that takes one value. Click would keep the last of several, without a word."""

    def only(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(different := list(dict.fromkeys(values))) > 1:
            raise InputError(f"{option.opts[0]} is given as {listed(different)}. Give it once.")
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=only, **settings)


jobs = once(
    "--jobs",
    "-j",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Worker processes. By default every core, though a small job starts none.",
)
cache = once(
    "--cache",
    type=FOLDER,
    metavar="DIR",
    help="The cache. Default: SIMLAB_CACHE, or your user cache.",
)
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
scheduler = once("--scheduler", metavar="ADDRESS", help="Compute on this Dask cluster.")
quiet = click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
overrides = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a key, such as a.b=[1,2].",
)
data = once(
    "--data", type=FOLDER, metavar="DIR", help="Data that cannot ship. Default: SIMLAB_DATA."
)
looks = together(
    once(
        "--style",
        metavar="NAME",
        help="default, single-column, double-column, greyscale, slides or a .mplstyle file.",
    ),
    click.option(
        "--format", "formats", multiple=True, metavar="KIND", help="png, pdf, svg, eps or tiff."
    ),
    once("--width", metavar="MM", help="The figures' width."),
    once("--dpi", metavar="N", help="The resolution of PNG and TIFF."),
    once("--font", metavar="NAME", help="A font family or a font file."),
)
arrangement = together(
    click.option("--show", multiple=True, metavar="NAME", help="A figure, `default` or `all`."),
    once("--x", metavar="KEY", help="In a simulation, the key along the horizontal axis."),
    once("--colour", "--color", metavar="KEY", help="The key that colours show."),
    click.option(
        "--facet", "facets", multiple=True, metavar="KEY", help="A key that makes panels."
    ),
)
running = together(
    once("--out", "-o", type=FOLDER, metavar="DIR", help="The result folder."),
    once("--seed", metavar="N", help="The seed behind every random stream."),
    overrides,
    jobs,
    cache,
    no_cache,
    scheduler,
    click.option("--no-figures", is_flag=True, help="Draw nothing."),
    looks,
    click.option("--dry-run", is_flag=True, help="Show the plan and what is cached, and stop."),
    quiet,
)


def overrides_from(options: dict[str, Any]) -> list[Override]:
    from simlab.engine.config.merge import Override
    from simlab.engine.config.read import Text, parse_value

    found = []
    for setting in options.get("settings", ()):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals):
            raise InputError(f"--set {setting}: write it as KEY=VALUE, such as --set seed=7.")
        found.append(Override(key, parse_value(value, f"--set {key}"), f"--set {key}"))
    if options.get("seed") is not None:
        found.append(Override("seed", Text(options["seed"]), "--seed"))
    if options.get("formats"):
        found.append(Override("figures.formats", ",".join(options["formats"]), "--format"))
    for key, flag in (("show", "--show"), ("facets", "--facet")):
        if options.get(key):
            found.append(Override(f"figures.{key}", list(map(Text, options[key])), flag))
    for key in ("style", "width", "dpi", "font", "x", "colour"):
        if options.get(key) is not None:
            found.append(Override(f"figures.{key}", Text(options[key]), f"--{key}"))
    first: dict[str, Override] = {}
    for override in found:
        if str((earlier := first.setdefault(override.key, override)).value) != str(override.value):
            raise InputError(
                f"{override.place}: '{override.key}' is set to both {earlier.value} and "
                f"{override.value}. Set it once, or try each with --set vary.{override.key}=[…]."
            )
    return found


def session_from(options: dict[str, Any]) -> AbstractContextManager[Session]:
    from simlab.engine.session import open_session

    return open_session(
        jobs=options.get("jobs"),
        cache=False if options.get("no_cache") else options.get("cache") or True,
        scheduler=None if options.get("dry_run") else options.get("scheduler"),
        quiet=options.get("quiet", False),
    )
