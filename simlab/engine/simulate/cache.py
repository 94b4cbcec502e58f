"""Finished replicates and drawn figures on disk.

A stage has a folder for each key. Each run appends frames to a file of its own
there, so runs share a cache without locks. A frame counts only when it is whole and its checksums
hold, which makes every write atomic and every damaged entry a plain miss.
"""

import functools
import json
import os
import re
import shutil
import struct
import uuid
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

import numpy as np

from simlab.engine.simulate.outcomes import ChunkResult, Failure
from simlab.engine.usercode.fingerprints import digest
from simlab.engine.usercode.tracking import describe, state_of

_FRAME = struct.Struct("<IQI")  # The index's length, the payload's length, the index's checksum.
_OWN_FOLDER = re.compile(r"simlab-[0-9a-f]{24}")
_FEWEST_TO_COMPRESS = 20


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


class StoredChunk(NamedTuple):
    """Where a result lies in its file."""

    start: int
    stop: int
    layout: list[Any]
    failures: list[Any]
    warnings: list[Any]
    seconds: float
    method_seconds: float
    checksum: int
    length: int
    offset: int
    path: Path


class _CompressedIndex(NamedTuple):
    """Many entries of one cell, compressed so that a resumed run's memory stays flat."""

    start: int
    packed: bytes
    path: Path

    def entries(self) -> list[StoredChunk]:
        return [
            StoredChunk._make([*row, self.path]) for row in json.loads(zlib.decompress(self.packed))
        ]


class StageCache:
    """The cached results of one function, by cell. With no folder, it stores nothing."""

    def __init__(self, folder: Path | None, subject: str, key: Mapping[str, str]) -> None:
        self.entries: dict[str, list[StoredChunk | _CompressedIndex]] = {}
        """For each cell, with the earliest last."""
        self.dependencies: set[str] = set()
        """What the usable and the newly written results depend on."""
        self._outdated: dict[str, list[str]] = {}
        self._damaged = False
        self.write_error: OSError | None = None
        self._key, self._folder = dict(key), None
        self._writer: IO[bytes] | None = None
        self._reader: IO[bytes] | None = None
        self._state_of = functools.cache(state_of)
        if folder is None:
            return
        self._folder = cache_place(folder, subject, self._key)
        for path in sorted(self._folder.glob("*.frames")):
            with suppress(OSError), path.open("rb") as file:
                self._index(path, file)
        for stored in self.entries.values():
            stored.sort(key=itemgetter(0), reverse=True)
        self._new = not self._folder.exists()

    def _index(self, path: Path, file: IO[bytes]) -> None:
        size = path.stat().st_size
        while len(head := file.read(_FRAME.size)) == _FRAME.size:
            index_length, payload_length, checksum = _FRAME.unpack(head)
            whole = index_length and file.tell() + index_length + payload_length <= size
            if not whole or zlib.crc32(index := file.read(index_length)) != checksum:
                self._damaged = True
                return
            dependencies, records = json.loads(index)
            changed = [
                name for name, state in dependencies.items() if self._state_of(name) != state
            ]
            for cell, *_ in records if changed else ():
                self._outdated[cell] = min(self._outdated.get(cell, changed), changed, key=len)
            if not changed:
                self.dependencies.update(dependencies)
                self._add(records, file.tell(), path)
            file.seek(payload_length, os.SEEK_CUR)

    def _add(self, records: list[list[Any]], offset: int, path: Path) -> None:
        for cell, group in groupby(records, key=itemgetter(0)):
            rows = []
            for record in group:
                rows.append([*record[1:], offset])
                offset += record[-1]
            stored = self.entries.setdefault(cell, [])
            if len(rows) < _FEWEST_TO_COMPRESS:
                stored += (StoredChunk._make([*row, path]) for row in rows)
            else:
                packed = zlib.compress(json.dumps(rows).encode(), 1)
                stored.append(_CompressedIndex(min(row[0] for row in rows), packed, path))

    def take(self, cell: str, start: int) -> list[StoredChunk]:
        """Remove and give the cell's entries that begin by `start`."""
        stored, reached = self.entries.get(cell, []), []
        while stored and stored[-1].start <= start:
            if isinstance(found := stored.pop(), _CompressedIndex):
                stored += found.entries()
                stored.sort(key=itemgetter(0), reverse=True)
            else:
                reached.append(found)
        return reached

    def why_missing(self, cells: Iterable[str]) -> str:
        """Why these cells had to be computed, as far as the cache can tell."""
        if self._folder is None:
            return "the cache is off"
        if self._new:
            with suppress(OSError, ValueError):
                others = (path for path in self._folder.parent.iterdir() if path != self._folder)
                if changed := min(map(self._differences, others), key=len):
                    return f"{', '.join(changed)} changed"
            return "nothing was cached"
        reasons = {"a cache entry was incomplete or damaged": None} if self._damaged else {}
        for cell in cells:
            if cell in self.entries:
                reasons.setdefault("more replicates were needed")
            elif cell in self._outdated:
                reasons.update((f"{describe(name)} changed", None) for name in self._outdated[cell])
            else:
                reasons.setdefault("cells were new")
        return "; ".join(reasons)

    def _differences(self, folder: Path) -> list[str]:
        other = dict(json.loads((folder / "key.json").read_bytes()))
        return [name for name in {**other, **self._key} if other.get(name) != self._key.get(name)]

    def read(self, entry: StoredChunk, cell: int) -> ChunkResult | None:
        """The result, or None if it is damaged or gone."""
        try:
            if self._reader is None or self._reader.name != str(entry.path):
                self._close_reader()
                self._reader = entry.path.open("rb")
            self._reader.seek(entry.offset)
            payload = self._reader.read(entry.length)
        except OSError:
            return None
        if zlib.crc32(payload) != entry.checksum:
            self._damaged = True
            return None
        arrays, offset = {}, 0
        for name, kind, shape in entry.layout:
            arrays[name] = np.ndarray(shape, kind, payload, offset).copy()
            offset += arrays[name].nbytes
        failures = tuple(Failure(*failure) for failure in entry.failures)
        warnings = tuple(Failure(*warning) for warning in entry.warnings)
        times = entry.seconds, entry.method_seconds
        return ChunkResult(cell, entry.start, entry.stop, arrays, failures, warnings, *times)

    def write(
        self, results: Iterable[tuple[str, ChunkResult]], dependencies: Mapping[str, str]
    ) -> None:
        self.dependencies.update(dependencies)
        if self._folder is None or self.write_error:
            return
        records, payloads = [], []
        for cell, result in results:
            layout = [(name, array.dtype.str, array.shape) for name, array in result.arrays.items()]
            payload = b"".join([array.tobytes() for array in result.arrays.values()])
            checksum = zlib.crc32(payload)
            notes = result.failures, result.warnings, result.seconds, result.method_seconds
            records.append(
                (cell, result.start, result.stop, layout, *notes, checksum, len(payload))
            )
            payloads.append(payload)
        index, payload = json.dumps([dependencies, records]).encode(), b"".join(payloads)
        try:
            self._writer = self._writer or self._open(self._folder)
            self._writer.write(
                _FRAME.pack(len(index), len(payload), zlib.crc32(index)) + index + payload
            )
            self._writer.flush()
        except OSError as error:
            self.write_error = error  # A full disk must not cost the run its result.

    def _open(self, folder: Path) -> IO[bytes]:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "key.json").write_text(json.dumps(self._key), encoding="utf-8")
        return (folder / f"{uuid.uuid4().hex}.frames").open("wb")

    def _close_reader(self) -> None:
        if self._reader:
            self._reader.close()
            self._reader = None

    def close(self) -> None:
        self._close_reader()
        if self._writer:
            with suppress(OSError):
                self._writer.close()
            self._writer = None
