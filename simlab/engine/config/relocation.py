"""A stored config's input files, after the project has moved to another folder or machine."""

import re
from pathlib import Path
from typing import Any

from simlab.engine.config.yaml_source import Section
from simlab.engine.output.ownership import read_manifest
from simlab.engine.usercode.fingerprints import file_digest


def relocate(section: Section, folder: Path) -> None:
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
