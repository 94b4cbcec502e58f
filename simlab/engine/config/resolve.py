"""A config, checked whole before any work starts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from simlab.engine.claims import Claim
from simlab.engine.config.catalogue import bundled_configs, bundled_studies
from simlab.engine.config.experiment import Experiment, find_experiment
from simlab.engine.config.merge import Override, Source, apply, read_layers, runs_of
from simlab.engine.config.read import Section, from_python
from simlab.engine.config.settings import UNSOUGHT, NotSupplied, Settings, beside, plain
from simlab.engine.config.validate import validate
from simlab.errors import InputError, SimlabError, nearest
from simlab.figures import FigureOptions, check_options

# Every run writes the workbook, at several microseconds a cell.
WORKBOOK_CELLS = 50_000


class Header(Settings):
    """The keys that every config may have."""

    title: str = Field("", description="The report's title.")
    description: str = Field("", description="The report's opening lines.")
    seed: int = Field(1, ge=0, description="The seed behind every random stream.")
    label: str = Field("", description="Shown on every figure, such as 'Simulated data'.")
    needs: str = Field("", description="Where to get a `supplied:` file.")
    study: int | None = Field(None, description="A bundled study's place in `simlab reproduce`.")
    figures: FigureOptions = Field(
        default_factory=FigureOptions.model_construct, description="How figures look."
    )
    workbook_cells: int = Field(
        WORKBOOK_CELLS, ge=0, description="The largest table to put in tables.xlsx, in cells."
    )
    claims: list[Claim] = Field([], description="Published figures to compare the results with.")

    @field_validator("figures", mode="wrap")
    @classmethod
    def _beside_the_config(cls, given: Any, handler: Any) -> FigureOptions:
        options: FigureOptions = handler(given)
        files = {key: str(beside(path, given[key])) for key, path in options.files.items()}
        options = options.model_copy(update=files)
        check_options(options)
        return options


OWN_KEYS = ("experiment", "extends", "runs", *Header.model_fields)


@dataclass(frozen=True, eq=False)
class Config:
    """One run, or a study of several."""

    name: str
    header: Header
    section: Section
    experiment: Experiment | None = None
    parameters: Settings | None = None
    absent: str = ""
    """Why the run cannot be made, if a supplied file is missing."""
    runs: Mapping[str, "Config"] = field(default_factory=dict)

    def settings(self) -> dict[str, Any]:
        """What decides the run's numbers, apart from the seed."""
        if self.experiment is None:
            return {}
        return {"experiment": self.experiment.name, **plain(self.parameters)}

    def resolved(self) -> dict[str, Any]:
        """The whole config as plain data. Running it repeats the run."""
        header = self.header.model_dump(mode="json", exclude_defaults=True, exclude={"study"})
        last: dict[str, Any] = {
            key: header.pop(key) for key in ("figures", "claims") if key in header
        }
        data = {**header, "seed": self.header.seed, **self.settings()}
        for name, run in self.runs.items():
            own = {k: v for k, v in run.resolved().items() if v != {**data, **last}.get(k, ...)}
            data.setdefault("runs", {})[name] = own
        return {**data, **last}


def load_config(
    source: Source, overrides: Iterable[Override] = (), *, data: Path | None = None
) -> Config:
    name, section, claimed = read_layers(source, overrides)
    config = _build(name, section, data, required=True)
    if not config.header.claims:
        return config
    changed = _changed_since(claimed, config, data) if claimed != section else {}
    copied = _changed_in_copy(config)
    claims = [
        claim.bound_to({**copied.get(claim.identity(), {}), **changed}, config.runs)
        for claim in config.header.claims
    ]
    return replace(config, header=config.header.model_copy(update={"claims": claims}))


def header_of(section: Section) -> Header:
    return validate(Header, section.only(Header.model_fields))


def _build(name: str, section: Section, data: Path | None, *, required: bool = False) -> Config:
    header = header_of(section)
    if "runs" in section:
        runs = {key: _build(key, run, data) for key, run in runs_of(section).items()}
        return Config(name, header, section, runs=runs)
    if "experiment" not in section:
        if slip := nearest("experiment", section):
            raise InputError(
                f"{section.where(slip)}: unknown key '{slip}'. Did you mean 'experiment'?"
            )
        raise InputError(f"{section.place}: add the key 'experiment'. `simlab list` names them.")
    try:
        experiment = find_experiment(section["experiment"], header.seed)
    except InputError as error:
        raise InputError(f"{section.where('experiment')}: experiment: {error}") from None
    for key, declared in experiment.parameters.model_fields.items():
        if (declared.alias or key) in OWN_KEYS:
            raise InputError(
                f"{experiment.name}: the parameter '{key}' has the name of a key that every config "
                f"has ({', '.join(OWN_KEYS)}). Rename it. The seed is `context.seed`."
            )
    given, absent = section.without(OWN_KEYS), ""
    try:
        parameters = validate(experiment.parameters, given, data=data, also=OWN_KEYS)
    except NotSupplied as error:
        if required:
            raise InputError(f"{error} {header.needs}".strip()) from None
        absent = f"{error.reason} {header.needs}".strip()
        parameters = validate(experiment.parameters, given, data=UNSOUGHT, also=OWN_KEYS)
    return Config(name, header, section, experiment, parameters, absent)


def _flat_settings(config: Config) -> dict[str, Any]:
    def flatten(value: Any, prefix: str) -> Iterable[tuple[str, Any]]:
        for key, item in value.items():
            if isinstance(item, dict) and item:
                yield from flatten(item, f"{prefix}{key}.")
            else:
                yield prefix + key, item

    by_run = {name: run.settings() for name, run in config.runs.items()}
    return dict(flatten(by_run or config.settings(), ""))


def _changed_since(claimed: Section, config: Config, data: Path | None) -> dict[str, Any]:
    """The claims' own value of each setting that a later layer changed."""
    try:
        return _changed(_build(config.name, claimed, data), config)
    except SimlabError:
        return {}  # The claims' file is only a template, so it has no settings of its own.


def _changed_in_copy(config: Config) -> dict[str, dict[str, Any]]:
    """For each claim that is a copy of a bundled study's, that study's value of each change."""
    studies = [bundled_configs()[name] for name in bundled_studies()]
    if config.section.where("claims").startswith(tuple(map(str, studies))):
        return {}
    own = {claim.identity() for claim in config.header.claims}
    now = _flat_settings(config)
    copied: dict[str, dict[str, Any]] = {}
    for name, section, _ in map(read_layers, studies):
        if shared := own & {claim.identity() for claim in header_of(section).claims}:
            changes = _changed(_build(name, section, None), config).items()
            kept = {key: was for key, was in changes if not _is_supplied_as(was, now.get(key))}
            copied |= dict.fromkeys(shared, kept)
    return copied


def _is_supplied_as(name: object, path: object) -> bool:
    kind, _, rest = str(name).partition(":")
    return kind == "supplied" and Path(rest).name == Path(str(path)).name


def _changed(source: Config, config: Config) -> dict[str, Any]:
    before, now = _flat_settings(source), _flat_settings(config)
    return {key: before.get(key) for key in {**before, **now} if before.get(key) != now.get(key)}


def departures(config: Config, settings: Mapping[str, Any]) -> list[str]:
    """The keys at which the config does not have these settings."""
    now = _flat_settings(config)
    return [key for key, value in settings.items() if not _has(config, now, key, value)]


def _has(config: Config, now: dict[str, Any], key: str, value: Any) -> bool:
    if now.get(key) == value:
        return True
    # The same axis may be typed as a value, a list or a range, so compare it as validated.
    run, _, own_key = key.partition(".") if config.runs else ("", "", key)
    target = config.runs.get(run, config)
    if target.experiment is None or target.parameters is None:
        return False
    given = from_python(plain(target.parameters), "")
    try:
        changed = apply(given, Override(own_key, from_python(value, ""), ""))
        return bool(plain(validate(target.experiment.parameters, changed)) == given)
    except InputError:
        return False
