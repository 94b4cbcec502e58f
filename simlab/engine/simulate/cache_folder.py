"""The cache's folder: a place for each stage or figure, and in it one for each key."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

from simlab.engine.usercode.fingerprints import digest
from simlab.engine.usercode.keys import CodeKey

_OWN_FOLDER = re.compile(r"simlab-[0-9a-f]{24}")


def cache_folder(given: str | Path | None = None) -> Path:
    if chosen := given or os.environ.get("SIMLAB_CACHE"):
        return Path(chosen).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("simlab", appauthor=False)


def _own_folders(folder: Path) -> list[Path]:
    return [path for path in folder.glob("simlab-*") if _OWN_FOLDER.fullmatch(path.name)]


def cache_size(folder: Path) -> int:
    files = (path for own in _own_folders(folder) for path in own.rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files)


def clear_cache(folder: Path) -> None:
    """Remove what simlab put there, and nothing else."""
    for own in _own_folders(folder):
        shutil.rmtree(own, ignore_errors=True)


def cache_place(folder: Path, subject: str, key: Mapping[str, str]) -> Path:
    """Where a stage or a figure is kept. Its versions under other keys lie beside it."""
    versions = folder / f"simlab-{digest(subject.encode())[:24]}"
    return versions / digest(json.dumps(key, sort_keys=True).encode())[:24]


def read_files(place: Path) -> dict[str, bytes]:
    """What `write_files` stored, or nothing if it is missing or fails its checksums."""
    try:
        with ZipFile(place) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except Exception:  # Damage raises errors of many kinds.
        return {}


def write_files(place: Path, files: Mapping[str, bytes]) -> None:
    with suppress(OSError):
        place.parent.mkdir(parents=True, exist_ok=True)
        with ZipFile(place, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)


class Version:
    """The folder of a stage under one key, and how it differs from the stage's other versions.

    Studies share a version. Each leaves a mark with the session in which it first wrote there, so
    that a run is compared only with earlier runs of the same study.
    """

    def __init__(
        self,
        cache: Path,
        subject: str,
        key: Mapping[str, str],
        code: CodeKey | None,
        *,
        study: str,
        session: str,
    ) -> None:
        self.code, self._session = code, session
        self._mark = f"{digest(study.encode())[:24]}.study"
        parts = code.parts if code else {}
        self._key = {name: parts.get(name, "") + key.get(name, "") for name in {**parts, **key}}
        self._sources = code.sources if code else ""
        self.folder = cache_place(cache, subject, self._key)
        if code and not self.folder.exists():
            same = [(names, other) for names, other, same in self._others() if same]
            changed, nearest = min(same, key=lambda each: len(each[0]), default=([], self.folder))
            if changed and code.differ_at_each_load(changed):
                self.folder = nearest
        self.is_known = self._is_known(self.folder)

    def create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        notes = {"key.json": json.dumps([self._key, self._sources]), self._mark: self._session}
        for name, text in notes.items():
            if not (self.folder / name).exists():
                (self.folder / name).write_text(text, encoding="utf-8")

    def changes(self) -> list[str]:
        """What has changed since the study's nearest earlier version."""
        known = (names for names, other, _ in self._others() if self._is_known(other))
        return min(known, key=len, default=[])

    def _is_known(self, folder: Path) -> bool:
        with suppress(OSError):
            return (folder / self._mark).read_bytes() != self._session.encode()
        return False

    def _others(self) -> Iterator[tuple[list[str], Path, bool]]:
        """The newest first: where each key differs, its folder, and if the sources are the same."""
        with suppress(OSError):
            for path in sorted(self.folder.parent.glob("*/key.json"), key=os.path.getmtime)[::-1]:
                with suppress(OSError, ValueError):
                    key, sources = json.loads(path.read_bytes())
                    names = [n for n in {**self._key, **key} if key.get(n) != self._key.get(n)]
                    if names:
                        yield names, path.parent, sources == self._sources
