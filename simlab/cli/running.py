"""What every command that runs a config does with it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from simlab.cli.display import show_result
from simlab.engine.config.resolve import Config
from simlab.engine.preview import preview
from simlab.engine.runner import Job
from simlab.engine.session import Session

RESULTS = Path("results")


def run_config(config: Config, session: Session, given: dict[str, Any]) -> None:
    if given["dry_run"]:
        return show_plans([config], session)
    out = given["out"] or RESULTS / config.name
    return show_result(Job(config, session, out, figures=not given["no_figures"]).compute().save())


def show_plans(configs: Iterable[Config], session: Session) -> None:
    for config in configs:
        click.echo("\n".join(preview(config, session)))
