"""The manifest, which marks a folder as simlab's and lists what is in it."""

import json
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

MANIFEST = "manifest.json"


def read_manifest(folder: Path) -> dict[str, Any]:
    """simlab's manifest in the folder. It is empty if there is none, or it is someone else's."""
    with suppress(OSError, ValueError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(manifest, dict) and manifest.get("generator") == "simlab":
            return manifest
    return {}


def is_inside(name: str) -> bool:
    """Whether a path from a manifest stays within its folder."""
    parts = PurePosixPath(name).parts
    return bool(parts) and not {"..", "/"} & set(parts) and not {"\\", ":"} & set(name)
