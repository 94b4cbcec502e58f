"""What is bundled. It reads the files as text, so that `simlab --help` imports none of them."""

import re
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple


class Listing(NamedTuple):
    summary: str
    is_command: bool


def bundled_folder(package: str) -> Path:
    return Path(str(import_module(f"simlab.{package}").__file__)).parent


def _files(package: str, suffix: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled_folder(package).glob(f"[!_]*{suffix}"))}


@cache
def bundled_configs() -> Mapping[str, Path]:
    return _files("configs", ".yaml")


@cache
def bundled_experiments() -> Mapping[str, Listing]:
    listings = {}
    for name, path in _files("experiments", ".py").items():
        source = path.read_text(encoding="utf-8")
        reads_table = re.search(r"^class Parameters\(.*\bTableInput\b", source, re.MULTILINE)
        listings[name] = Listing(source.partition("\n")[0].strip('"'), bool(reads_table))
    return listings


def bundled_studies() -> list[str]:
    """The configs that `simlab reproduce` runs, in the order of their `study` keys."""
    order = {
        name: int(found[1])
        for name, path in bundled_configs().items()
        if (found := re.search(r"^study: *(\d+)", path.read_text(encoding="utf-8"), re.MULTILINE))
    }
    return sorted(order, key=order.__getitem__)
