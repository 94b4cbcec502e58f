"""The built-in commands. Each imports what it needs when it runs, so `--help` stays quick."""

from pathlib import Path
from typing import Any

import click

from simlab import __version__
from simlab.cli import options
from simlab.cli.group import Simlab
from simlab.errors import InputError

_folder = click.argument("folder", metavar="DIR", type=options.FOLDER)


@click.group(
    cls=Simlab, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="simlab")
def simlab() -> None:
    """Monte Carlo simulation and paper reproduction. Start with `simlab reproduce`."""


@simlab.command()
@click.argument("studies", metavar="[STUDY]...", nargs=-1)
@options.data
@options.running
def reproduce(studies: tuple[str, ...], **given: Any) -> None:
    """Rerun the bundled studies and judge their published numbers.

    Each study goes to OUT/STUDY, under one OUT/index.html. OUT is `results` by default.
    """
    from simlab.cli.display import show_studies
    from simlab.cli.running import RESULTS, show_plans
    from simlab.engine.reproduce import load_studies, reproduce
    from simlab.engine.runner import data_folder

    with options.session_from(given) as session:
        configs = load_studies(studies, options.overrides_from(given), data_folder(given["data"]))
        if given["dry_run"]:
            return show_plans(configs, session)
        out = given["out"] or RESULTS
        results = reproduce(configs, session, out, figures=not given["no_figures"])
    return show_studies(results, out)


@simlab.command()
@click.argument("config")
@options.data
@options.running
def run(config: str, **given: Any) -> None:
    """Run a YAML file, or a bundled config by name.

    The result goes to results/NAME by default. A config that names a .py file runs that code.
    """
    with options.session_from(given) as session:
        if given["jobs"] and not (given["scheduler"] or given["dry_run"]):
            session.local.start()  # They load while this process does.
        from simlab.cli.running import run_config
        from simlab.engine.config.resolve import load_config
        from simlab.engine.runner import data_folder

        overrides, data = options.overrides_from(given), data_folder(given["data"])
        run_config(load_config(config, overrides, data=data), session, given)


@simlab.command()
@_folder
@options.together(
    options.looks,
    options.arrangement,
    options.overrides,
    options.jobs,
    options.cache,
    options.no_cache,
    options.quiet,
)
def figures(folder: Path, **given: Any) -> None:
    """Redraw a result folder's figures from its tables. Nothing is computed."""
    from simlab.cli.display import show_figures
    from simlab.engine.reproduce import results_in
    from simlab.engine.runner import redraw

    overrides = options.overrides_from(given)
    if other := [override for override in overrides if not override.key.startswith("figures.")]:
        raise InputError(f"{other[0].place}: redrawing can only set keys under `figures.`.")
    with options.session_from(given) as session:
        for each in results_in(folder):
            show_figures(redraw(each, overrides, session))


@simlab.command()
@_folder
@options.together(options.jobs, options.scheduler, options.quiet)
@click.pass_context
def verify(context: click.Context, /, folder: Path, **given: Any) -> None:
    """Recompute a result folder without the cache, and compare.

    The exit status is 1 if anything differs. The folder is left as it is.
    """
    from simlab.engine.reproduce import results_in
    from simlab.engine.verify import verify

    with options.session_from({**given, "no_cache": True}) as session:
        checks = {each: verify(each, session) for each in results_in(folder)}
    for each, (lines, agree) in checks.items():
        click.echo("\n  ".join([f"{each}: {'verified' if agree else 'DIFFERS'}", *lines]))
    context.exit(0 if all(agree for _, agree in checks.values()) else 1)


@simlab.command()
@_folder
@click.argument("row", type=click.IntRange(1), default=1)
@click.option("--debug", is_flag=True, help="Open Python's debugger where the function raises.")
@options.cache
@click.pass_context
def replay(context: click.Context, /, folder: Path, row: int, debug: bool, **given: Any) -> None:
    """Call a failed replicate again, with the same random numbers.

    ROW is a row of the folder's tables/failures.csv, the first by default.
    """
    from simlab.engine.replay import failed_call
    from simlab.engine.usercode.loading import user_traceback

    with options.session_from({**given, "jobs": 1, "quiet": True}) as session:
        what, call = failed_call(folder, row, session)
        try:
            click.echo(f"{what}, gave:\n{call()}")
        except Exception as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            click.echo(f"{what}, raised:\n{user_traceback(error)}")
            if debug:
                import pdb

                pdb.post_mortem(error.__traceback__)
            context.exit(1)


@simlab.command("list")
def list_bundled() -> None:
    """List the bundled studies, example configs and experiments."""
    from simlab.engine.config.catalogue import bundled_configs, bundled_experiments, bundled_studies
    from simlab.engine.config.read import read_yaml

    titles = {
        name: str(read_yaml(path).get("title", "")) for name, path in bundled_configs().items()
    }
    studies, formatter = bundled_studies(), click.HelpFormatter(max_width=100)
    sections = {
        "Studies (simlab reproduce NAME)": [(name, titles[name]) for name in studies],
        "Example configs (simlab run NAME)": [
            row for row in titles.items() if row[0] not in studies
        ],
        "Experiments (simlab init NAME)": [
            (n, e.summary) for n, e in bundled_experiments().items()
        ],
    }
    for heading, rows in sections.items():
        with formatter.section(heading):
            formatter.write_dl(rows)
    click.echo(formatter.getvalue().strip())


@simlab.command()
@click.argument("name")
@options.once("--out", "-o", type=options.FOLDER, metavar="FILE", help="Default: NAME.yaml.")
def init(name: str, out: Path | None) -> None:
    """Write a commented config to start from.

    NAME is an experiment or a bundled config. `compare` starts a comparison of your own methods,
    and any unknown name a sweep of your own function.
    """
    from simlab.engine.config.templates import write_starter

    written = write_starter(name, out)
    click.echo(f"Wrote {', '.join(map(str, written))}. Edit, then: simlab run {written[0]}")


@simlab.command()
@click.argument("experiment", required=False)
@click.option("--markdown", is_flag=True, help="Print the config reference instead.")
def schema(experiment: str | None, markdown: bool) -> None:
    """Print the configs' JSON schema, for an editor."""
    import json

    from simlab.engine.config.schema import config_schema, reference

    click.echo(reference() if markdown else json.dumps(config_schema(experiment), indent=2))


@simlab.command()
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
@click.option("--clear", is_flag=True, help="The same as `simlab cache clear`.")
@options.cache
def cache(action: str, clear: bool, cache: Path | None) -> None:
    """Show the cache's place and size, or clear it."""
    from simlab.engine.simulate.cache_folder import cache_folder, cache_size, clear_cache

    folder = cache_folder(cache)
    size = cache_size(folder)
    amount = f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{size / 1e3:.1f} kB"
    if clear or action == "clear":
        clear_cache(folder)
        click.echo(f"Cleared {amount} from {folder}")
    else:
        click.echo(f"{folder}: {amount}")
