"""From a merged section to its runs, each with validated parameters, before any work starts."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from simlab.engine.config.catalogue import bundled_configs, bundled_studies
from simlab.engine.config.claims import Entry
from simlab.engine.config.departures import changed_settings
from simlab.engine.config.experiment import Experiment, find_experiment
from simlab.engine.config.labels import labels
from simlab.engine.config.merge import Override, Source, member, read_layers, runs_of
from simlab.engine.config.read import Section
from simlab.engine.config.settings import UNSOUGHT, NotSupplied, Settings, beside, plain
from simlab.engine.config.validate import validate
from simlab.engine.config.vary import combinations, folder_name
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
    claims: list[Entry] = Field([], description="Published figures to compare the results with.")

    @field_validator("figures", mode="wrap")
    @classmethod
    def _beside_the_config(cls, given: Any, handler: Any) -> FigureOptions:
        options: FigureOptions = handler(given)
        files = {key: str(beside(path, given[key])) for key, path in options.files.items()}
        options = options.model_copy(update=files)
        check_options(options)
        return options


OWN_KEYS = ("experiment", "extends", "runs", "vary", *Header.model_fields)


@dataclass(frozen=True, eq=False)
class Config:
    """One run, or several: a study's `runs`, or the combinations of `vary`."""

    name: str
    header: Header
    section: Section
    experiment: Experiment | None = None
    parameters: Settings | None = None
    absent: str = ""
    """Why the run cannot be made, if a supplied file is missing."""
    runs: Mapping[str, Config] = field(default_factory=dict)
    varied: tuple[str, ...] = ()
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """In one of `vary`'s runs, the label of each varied key's value."""

    @property
    def is_study(self) -> bool:
        return bool(self.runs) and not self.varied

    def singles(self) -> list[Config]:
        """The single runs that it comes to."""
        return [single for run in self.runs.values() for single in run.singles()] or [self]

    def settings(self) -> dict[str, Any]:
        """What decides a single run's numbers, apart from the seed."""
        if self.experiment is None:
            return {}
        return {"experiment": self.experiment.name, **plain(self.parameters)}

    def value(self, dotted: str) -> Any:
        """One of a single run's settings, as plain data."""
        settings = {"seed": self.header.seed, **self.settings()}
        return member(settings, dotted.split("."))

    def resolved(self) -> dict[str, Any]:
        """The whole config as plain data. Running it repeats the run."""
        header = self.header.model_dump(mode="json", exclude_defaults=True, exclude={"study"})
        last: dict[str, Any] = {
            key: header.pop(key) for key in ("figures", "claims") if key in header
        }
        data = {**header, "seed": self.header.seed, **self.settings()}
        if self.varied:
            return {**data, **self._resolved_vary(), **last}
        for name, run in self.runs.items():
            own = {k: v for k, v in run.resolved().items() if v != {**data, **last}.get(k, ...)}
            data.setdefault("runs", {})[name] = own
        return {**data, **last}

    def _resolved_vary(self) -> dict[str, Any]:
        first, *others = [run.settings() for run in self.runs.values()]
        groups = {key.partition(".")[0] for key in self.varied}
        # A default that follows from a varied key is left to follow from it again.
        shared = {
            key: value
            for key, value in first.items()
            if key in groups or all(other[key] == value for other in others)
        }
        vary = {
            key: list({repr(v): v for v in (run.value(key) for run in self.singles())}.values())
            for key in self.varied
        }
        return {**shared, "vary": vary}


def load_config(
    source: Source, overrides: Iterable[Override] = (), *, data: Path | None = None
) -> Config:
    """Read, merge, validate and resolve a config. `data` holds its `supplied:` files."""
    name, section, claimed, is_bundled = read_layers(source, overrides)
    config = _resolve(name, section, data, required=True)
    claims = config.header.claims
    for made_for, identities in _claimed_configs(config, claimed, data, is_bundled=is_bundled):
        changed = changed_settings(made_for, config)
        claims = [
            _tied_to(changed, claim, config) if claim.identity() in identities else claim
            for claim in claims
        ]
    return replace(config, header=config.header.model_copy(update={"claims": claims}))


def _claimed_configs(
    config: Config, claimed: Section, data: Path | None, *, is_bundled: bool
) -> Iterator[tuple[Config, set[str]]]:
    """The configs that the claims were made for, each with the identities of its claims.

    One is the layer that holds them. Another is any bundled study that they were copied from.
    """
    if not (own := {claim.identity() for claim in config.header.claims}):
        return
    if claimed != config.section:
        with suppress(SimlabError):  # The claims' file may be a template, which cannot run alone.
            yield _resolve(config.name, claimed, data), own
    if not is_bundled:
        for study in bundled_studies():
            section = read_layers(bundled_configs()[study]).section
            if copied := own & {claim.identity() for claim in header_of(section).claims}:
                yield _resolve(study, section, None), copied


def _tied_to(settings: Mapping[str, Any], claim: Entry, config: Config) -> Entry:
    """The claim with the source's settings written into it, so that a stored config keeps them."""
    if config.is_study:
        settings = {k: v for k, v in settings.items() if k.partition(".")[0] in claim.runs()}
    return claim.model_copy(update={"settings": {**settings, **claim.settings}})


def header_of(section: Section) -> Header:
    return validate(Header, section.only(Header.model_fields))


def _resolve(name: str, section: Section, data: Path | None, *, required: bool = False) -> Config:
    header = header_of(section)
    if "runs" in section:
        runs = {key: _resolve(key, run, data) for key, run in runs_of(section).items()}
        return Config(name, header, section, runs=runs)
    if section.get("vary"):
        return _resolve_vary(name, header, section, data, required=required)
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


def _resolve_vary(
    name: str, header: Header, section: Section, data: Path | None, *, required: bool
) -> Config:
    varied = tuple(section["vary"]) if isinstance(section["vary"], Section) else ()
    singles = [_resolve(name, each, data, required=required) for each in combinations(section)]
    columns = [labels(key, [run.value(key) for run in singles]) for key in varied]
    runs: dict[str, Config] = {}
    for run, *values in zip(singles, *columns, strict=True):
        chosen = dict(zip(varied, values, strict=True))
        title = ", ".join(f"{key} = {value}" for key, value in chosen.items())
        folder = folder_name(chosen, {other.casefold() for other in runs})
        titled = run.header.model_copy(update={"title": title})
        runs[folder] = replace(run, name=folder, header=titled, chosen=chosen)
    absent = next((run.absent for run in runs.values() if run.absent), "")
    return Config(name, header, section, absent=absent, runs=runs, varied=varied)
