"""One section from a config's layers: the files that it extends, its own keys and overrides."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from simlab.engine.config.catalogue import bundled_configs
from simlab.engine.config.grids import RANGE_KEYS
from simlab.engine.config.read import Section, Text, from_python, read_yaml
from simlab.engine.config.settings import beside
from simlab.engine.manifest import MANIFEST, read_manifest
from simlab.engine.usercode.fingerprints import file_digest
from simlab.errors import InputError, suggest

MAX_EXTENDS = 20
MAX_RUNS = 1000
# These describe a study as a whole. Its other keys are defaults for its runs.
STUDY_KEYS = ("runs", "claims", "study", "title", "description")

type Source = str | os.PathLike[str] | Mapping[str, Any]


class Override(NamedTuple):
    key: str
    value: Any
    place: str


class Layered(NamedTuple):
    name: str
    section: Section
    claimed: Section
    """The config as it stood in the layer that made the claims."""
    is_bundled: bool


def locate(name: str | os.PathLike[str]) -> Path:
    """A config file, a bundled config or a result folder, in that order."""
    path = Path(name) if not isinstance(name, Text) else beside(name, name)
    bundled = bundled_configs()
    candidates = [path, bundled.get(str(name)), path / "config.yaml", Path(f"{path}.yaml")]
    found = [one for one in candidates if one and one.is_file()]
    if found:
        return found[0]
    known = [*bundled, *(other.name for other in path.parent.glob("*.y*ml"))]
    raise InputError(f"there is no config '{name}'. {suggest(path.name, known)}")


def read_layers(source: Source, overrides: Iterable[Override] = ()) -> Layered:
    path = None
    if isinstance(source, Mapping):
        top = source if isinstance(source, Section) else from_python(source, "the config")
        name = Path(str(top.get("extends") or top.get("experiment") or "study")).stem
    else:
        path = locate(source)
        top = _read(path, f"the bundled config {path.stem}")
        name = path.stem
        if path.name == "config.yaml" and path.with_name(MANIFEST).exists():
            name = path.absolute().parent.name
            _relocate(top, path.parent)
    section, claimed = _extend(top, [])
    for override in overrides:
        section = apply(section, override)
    return Layered(name, section, claimed, path in bundled_configs().values())


def _read(path: Path, place_if_bundled: str) -> Section:
    """Nobody should be sent to edit the installed package, so its lines are never named."""
    return read_yaml(path, place_if_bundled if path in bundled_configs().values() else None)


def _dotted(vary: Section, prefix: str = "") -> Section:
    """`vary` with nested groups as dotted keys."""
    flat = Section(vary.place)
    for key, value in vary.items():
        if isinstance(value, Section) and not value.keys() & RANGE_KEYS:
            for inner, item in (nested := _dotted(value, f"{prefix}{key}.")).items():
                flat.put(inner, item, nested.where(inner))
        else:
            flat.put(prefix + key, value, vary.where(key))
    return flat


def _extend(top: Section, chain: list[Path], *, is_run: bool = False) -> tuple[Section, Section]:
    own = top.without(["extends"])
    if isinstance(own.get("vary"), Section):
        own["vary"] = _dotted(own["vary"])
    base = claimed = Section(top.place)
    if (parent := top.get("extends")) is not None:
        try:
            path = locate(parent if isinstance(parent, str) else str(parent))
        except InputError as error:
            raise InputError(f"{top.where('extends')}: extends: {error}") from None
        if path.resolve() in chain or len(chain) >= MAX_EXTENDS:
            raise InputError(f"{top.where('extends')}: extends: {path} leads back here. Remove it.")
        inherited = _read(path, f"{top.where('extends')}, inherited from {path.stem}")
        base, claimed = _extend(inherited, [*chain, path.resolve()], is_run=is_run)
        base = base.without(STUDY_KEYS[1:] if is_run else ["study"])
    if isinstance(runs := own.get("runs"), Section) and not is_run:
        if len(runs) > MAX_RUNS:
            raise InputError(f"{own.where('runs')}: a study may have {MAX_RUNS:,} runs.")
        extended = Section(runs.place)
        for name, run in runs.items():
            whole = _extend(run, chain, is_run=True)[0] if isinstance(run, Section) else run
            extended.put(name, whole, runs.where(name))
        own["runs"] = extended
    merged = merge(base, own)
    return merged, merged if "claims" in own else claimed


def merge(base: Section, top: Section) -> Section:
    """`top` over `base`. Groups merge, lists are replaced, and null removes a key."""
    merged = base.only(base)
    merged.place = top.place
    for key, value in top.items():
        if value is None and key in base:
            del merged[key]
        elif isinstance(value, Section) and isinstance(base.get(key), Section):
            merged.put(key, merge(base[key], value), top.where(key))
        else:
            merged.put(key, value, top.where(key))
    if isinstance(base.get("vary"), Section) and isinstance(vary := merged.get("vary"), Section):
        # A later layer that sets a key means it, so the key no longer varies.
        inherited = base["vary"].keys() - top.get("vary", ())
        fixed = [key for key in inherited if member(top, key.split("."), ...) is not ...]
        merged["vary"] = vary.without(fixed)
    return merged


def member(group: Any, keys: Iterable[str], default: Any = None) -> Any:
    """The value that a path of keys leads to."""
    for key in keys:
        if not isinstance(group, dict) or key not in group:
            return default
        group = group[key]
    return group


def apply(section: Section, override: Override) -> Section:
    """Set a dotted key. In a study, a key that names no run is set in every run."""
    keys = re.split(r"\.", override.key, maxsplit=1 if override.key.startswith("vary.") else 0)
    runs = section.get("runs")
    if not isinstance(runs, Section) or keys[0] in STUDY_KEYS:
        paths = [keys]
    elif keys[0] in runs:
        paths = [["runs", *keys]]
    else:
        own = [name for name, run in runs.items() if isinstance(run, Section) and keys[0] in run]
        paths = [keys, *(["runs", name, *keys] for name in own)]
    for path in paths:
        value = override.value
        for depth in reversed(range(len(path))):
            layer = Section(getattr(member(section, path[:depth]), "place", override.place))
            layer.put(path[depth], value, override.place)
            value = layer
        section = merge(section, value)
    return section


def runs_of(study: Section) -> dict[str, Section]:
    """Each run's keys over the study's shared ones."""
    runs = study["runs"]
    if not (isinstance(runs, Section) and runs):
        raise InputError(f"{study.where('runs')}: runs: list each run as `name: {{its keys}}`.")
    shared = study.without(STUDY_KEYS)
    names: set[str] = set()
    for name, run in runs.items():
        place = runs.where(name)
        if not isinstance(run, Section) or "runs" in run or "claims" in run:
            raise InputError(
                f"{place}: the run '{name}' must be a group of settings. Runs and claims belong "
                "to the study."
            )
        # The name becomes a folder, also where letter case is ignored.
        folder = name.replace("-", "").replace("_", "").isalnum() and len(name) <= 60
        if not folder or name.casefold() in (*names, "tables", "figures"):
            raise InputError(
                f"{place}: '{name}' cannot name a run. Use a distinct, short name of letters, "
                "digits, - and _."
            )
        names.add(name.casefold())
    return {name: merge(_shared_with(name, shared, runs), run) for name, run in runs.items()}


def _shared_with(name: str, shared: Section, runs: Section) -> Section:
    """As with an override, a varied key that starts with a run's name is that run's alone."""
    if not isinstance(vary := shared.get("vary"), Section):
        return shared
    own = Section(vary.place)
    for key, values in vary.items():
        if key.partition(".")[0] not in runs.keys() - {name}:
            own.put(key.removeprefix(f"{name}."), values, vary.where(key))
    shared = shared.only(shared)
    shared["vary"] = own
    return shared


def _relocate(section: Section, folder: Path) -> None:
    """Point each input that is gone to the same bytes under the same name, near the results."""
    for entry in read_manifest(folder).get("inputs", []):
        if not Path(entry["path"]).exists() and (found := _nearby(entry, folder.resolve())):
            _replace(section, entry["path"], str(found))


def _nearby(entry: dict[str, Any], folder: Path) -> Path | None:
    parts = re.split(r"[\\/]", entry["path"])
    candidates = (
        above.joinpath(*parts[start:])
        for above in (folder, *folder.parents)
        for start in range(1, len(parts))
    )
    return next((path for path in candidates if file_digest(path) == entry["sha256"]), None)


def _replace(group: dict[str, Any] | list[Any], old: str, new: str) -> None:
    values: Any = group
    for key in group if isinstance(group, dict) else range(len(group)):
        if isinstance(value := values[key], dict | list):
            _replace(value, old, new)
        elif isinstance(value, str) and old in (value, value.rpartition(":")[0]):
            values[key] = new + value.removeprefix(old)  # A function's name may follow.
