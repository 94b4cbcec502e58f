"""Finished replicates on disk.

A stage has a folder for each key. Each run appends frames to a file of its own
there, so runs share a cache without locks. A frame counts only when it is whole and its checksums
hold, which makes every write atomic and every damaged entry a plain miss.
"""

import functools
import json
import os
import struct
import uuid
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from simlab.engine.simulate.cache_folder import Version
from simlab.engine.simulate.outcomes import ChunkResult, Failure
from simlab.engine.usercode.tracking import describe, state_of
from simlab.errors import listed

CACHE_IS_OFF, NOTHING_CACHED = "the cache is off", "nothing was cached"
_FRAME = struct.Struct("<IQI")  # The index's length, the payload's length, the index's checksum.
_FEWEST_TO_COMPRESS = 20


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


class Held(NamedTuple):
    """How much of a cell is cached, and what it took."""

    replicates: int = 0
    seconds: float = 0.0
    method_seconds: float = 0.0


class StageCache:
    """The cached results of one function, by cell. With no version, it stores nothing."""

    def __init__(self, version: Version | None) -> None:
        self.version = version
        self.entries: dict[str, list[StoredChunk | _CompressedIndex]] = {}
        """For each cell, with the earliest last."""
        self.held: dict[str, Held] = {}
        self.dependencies: set[str] = set()
        """What the usable and the newly written results depend on."""
        self.write_error: OSError | None = None
        self._outdated: dict[str, list[str]] = {}
        self._damaged = False
        self._files: set[Path] = set()
        self._distrusted = ""
        self._writer: IO[bytes] | None = None
        self._reader: IO[bytes] | None = None
        self._state_of = functools.cache(state_of)
        for path in sorted(version.folder.glob("*.frames")) if version else ():
            if not path.with_suffix(".stale").exists():
                with suppress(OSError), path.open("rb") as file:
                    self._index(path, file)
        for stored in self.entries.values():
            stored.sort(key=itemgetter(0), reverse=True)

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
                self._files.add(path)
                self._add(records, file.tell(), path)
            file.seek(payload_length, os.SEEK_CUR)

    def _add(self, records: list[list[Any]], offset: int, path: Path) -> None:
        for cell, group in groupby(records, key=itemgetter(0)):
            rows = []
            for record in group:
                rows.append([*record[1:], offset])
                offset += record[-1]
            chunks = [StoredChunk._make([*row, path]) for row in rows]
            amounts = [
                (each.stop - each.start, each.seconds, each.method_seconds) for each in chunks
            ]
            self.held[cell] = Held(
                *map(sum, zip(self.held.get(cell, Held()), *amounts, strict=True))
            )
            stored = self.entries.setdefault(cell, [])
            if len(rows) < _FEWEST_TO_COMPRESS:
                stored += chunks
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

    def peek(self, cell: str) -> list[StoredChunk]:
        """All of the cell's entries, which stay."""
        return [
            entry
            for found in self.entries.get(cell, [])
            for entry in (found.entries() if isinstance(found, _CompressedIndex) else [found])
        ]

    def distrust(self, why: str) -> None:
        """Use nothing that is here. It is deleted only once new results take its place, so that a
        drive that is offline for a moment costs no finished work."""
        if self.entries:
            self.entries, self.dependencies, self._distrusted = {}, set(), why

    def why_missing(self, cells: Iterable[str]) -> str:
        """Why these cells had to be computed, as far as the cache can tell."""
        if self.version is None:
            return CACHE_IS_OFF
        if self._distrusted:
            return self._distrusted
        if not self.version.is_known:
            changed = self.version.changes()
            return f"{listed(changed, 4)} changed" if changed else NOTHING_CACHED
        reasons = {"a cache entry was incomplete or damaged": None} if self._damaged else {}
        for cell in cells:
            if cell in self.entries:
                reasons.setdefault("more replicates were needed")
            elif cell in self._outdated:
                reasons.update((f"{describe(name)} changed", None) for name in self._outdated[cell])
            else:
                reasons.setdefault("cells were new")
        return "; ".join(reasons)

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
        if self.version is None or self.write_error:
            return
        if code := self.version.code:
            dependencies = {k: v for k, v in dependencies.items() if code.covered.get(k) != v}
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
        if not records:
            return
        index, payload = json.dumps([dependencies, records]).encode(), b"".join(payloads)
        try:
            self._writer = self._writer or self._open(self.version)
            self._writer.write(
                _FRAME.pack(len(index), len(payload), zlib.crc32(index)) + index + payload
            )
            self._writer.flush()
        except OSError as error:
            self.write_error = error  # A full disk must not cost the run its result.

    def _open(self, version: Version) -> IO[bytes]:
        version.create()
        self._close_reader()
        for path in self._files if self._distrusted else ():
            path.with_suffix(".stale").touch()  # Another run may hold the file open.
            with suppress(OSError):
                path.unlink()
        return (version.folder / f"{uuid.uuid4().hex}.frames").open("wb")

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
