"""`--dry-run`: what a config would compute, and how much of that is cached."""

from collections.abc import Iterator
from contextlib import suppress

from simlab.engine.compute import call_experiment
from simlab.engine.config.resolve import Config
from simlab.engine.session import Interrupt, RunState, Session, summed


def preview(config: Config, session: Session) -> Iterator[str]:
    """The experiment runs until it has read its table, or reaches a stage that has work left."""
    for run in config.runs.values():
        yield from preview(run, session)
    if config.absent:
        yield f"{config.name}: skipped. {config.absent}"
    elif config.experiment:
        state = RunState(session, config.name, config.header.seed, dry=True)
        with suppress(Interrupt):
            call_experiment(config, state)
        yield f"{config.name}: experiment {config.experiment.name}, seed {config.header.seed}"
        for stage in summed(state.stages):
            missing = f"{stage['computed']:,} to compute"
            if stage["open_ended"]:
                missing = f"at least {missing}"
            why = f" ({stage['why']})" if stage["why"] else ""
            yield (
                f"  {stage.get('method', stage['stage'])}: {stage['cells']:,} cells, "
                f"{stage['cached']:,} replicates cached, {missing}{why}"
            )
        if not state.stages:
            yield "  The input is valid. It has no stages that can be listed in advance."
