"""Finished replicates on disk.

A stage has a folder for each key. Each run appends frames to a file of its own there, so runs share
a cache without locks. A frame holds one task's results: an index, and then each entry's payload.
Nothing counts unless it is whole and its checksum holds, which makes every write atomic and every
damaged entry a plain miss.
"""

import functools
import marshal
import os
import struct
import uuid
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from simlab.engine.simulate.cache_folder import Version
from simlab.engine.simulate.outcomes import ChunkResult, Failure
from simlab.engine.usercode.tracking import describe, state_of
from simlab.errors import listed

CACHE_IS_OFF, NOTHING_CACHED = "the cache is off", "nothing was cached"
_FRAME = struct.Struct("<IQI")  # The index's length, the payloads' length, the index's checksum.


class Entry(NamedTuple):
    """Consecutive replicates of one cell: what they took, and where their results lie."""

    start: int
    stop: int
    seconds: float
    method_seconds: float
    checksum: int
    length: int
    offset: int
    path: Path


class StageCache:
    """The cached results of one method, by cell. With no version, it stores nothing."""

    def __init__(self, version: Version | None, method: str) -> None:
        self.version, self.method = version, method
        self.entries: dict[str, list[Entry]] = {}
        """For each cell, with the earliest last."""
        self.dependencies: set[str] = set()
        """What the usable and the newly written results depend on."""
        self.write_error: OSError | None = None
        self._outdated: dict[str, list[str]] = {}
        self._reasons: dict[str, None] = {}
        self._files: set[Path] = set()
        self._distrusted = ""
        self._writer: IO[bytes] | None = None
        self._reader: IO[bytes] | None = None
        self._state_of = functools.cache(state_of)
        for path in sorted(version.folder.glob("*.frames")) if version else ():
            if not path.with_suffix(".stale").exists():
                with suppress(OSError), path.open("rb") as file:
                    self._index(path, file)
        for entries in self.entries.values():
            entries.sort(reverse=True)

    def _index(self, path: Path, file: IO[bytes]) -> None:
        size = path.stat().st_size
        while len(head := file.read(_FRAME.size)) == _FRAME.size:
            index_length, payload_length, checksum = _FRAME.unpack(head)
            whole = index_length and file.tell() + index_length + payload_length <= size
            if not whole or zlib.crc32(index := file.read(index_length)) != checksum:
                return self._note_damage()
            dependencies, records = marshal.loads(index)
            if changed := [k for k, state in dependencies.items() if self._state_of(k) != state]:
                for cell, _ in records:
                    self._outdated[cell] = min(self._outdated.get(cell, changed), changed, key=len)
            else:
                self.dependencies.update(dependencies)
                self._files.add(path)
                offset = file.tell()
                for cell, record in records:
                    entry = Entry._make((*record, offset, path))
                    self.entries.setdefault(cell, []).append(entry)
                    offset += entry.length
            file.seek(payload_length, os.SEEK_CUR)
        return None

    def look_up(self, cell: str, start: int) -> tuple[list[Entry], int | None]:
        """The entries that hold a replicate, and the next one's start. It drops earlier ones."""
        entries, holding = self.entries.get(cell, []), []
        while entries and entries[-1].start <= start:
            if (entry := entries.pop()).stop > start:
                holding.append(entry)
        following = entries[-1].start if entries else None
        entries += reversed(holding)
        return holding, following

    def distrust(self, why: str) -> None:
        """Use nothing that is here. It is deleted only once new results take its place, so that a
        drive that is offline for a moment costs no finished work."""
        if self.entries:
            self.entries, self.dependencies, self._distrusted = {}, set(), why

    def note_missing(self, cell: str) -> None:
        if cell in self.entries:
            self._reasons["more replicates were needed"] = None
        elif cell in self._outdated:
            self._reasons.update(
                (f"{describe(each)} changed", None) for each in self._outdated[cell]
            )
        else:
            self._reasons["cells were new"] = None

    def _note_damage(self) -> None:
        self._reasons["a cache entry was incomplete or damaged"] = None

    def why_missing(self) -> str:
        """Why replicates had to be computed, as far as the cache can tell."""
        if self.version is None:
            return CACHE_IS_OFF
        if self._distrusted:
            return self._distrusted
        if not self.version.is_known:
            changed = self.version.changes()
            return f"{listed(changed, 4)} changed" if changed else NOTHING_CACHED
        return "; ".join(self._reasons)

    def read(self, entry: Entry, cell: int) -> list[ChunkResult]:
        """The entry's results in their order, or none if it is damaged or gone."""
        payload = b""
        with suppress(OSError):
            if self._reader is None or self._reader.name != str(entry.path):
                self._close_reader()
                self._reader = entry.path.open("rb")
            self._reader.seek(entry.offset)
            payload = self._reader.read(entry.length)
        if zlib.crc32(payload) != entry.checksum:
            self._note_damage()
            return []
        return [_unpacked(packed, cell, self.method) for packed in marshal.loads(payload)]

    def write(
        self, results: Iterable[tuple[str, ChunkResult]], dependencies: Mapping[str, str]
    ) -> None:
        """Store one task's results, each with the name of its cell."""
        self.dependencies.update(dependencies)
        if self.version is None or self.write_error:
            return
        entries: list[tuple[str, list[ChunkResult]]] = []
        reached = None
        for cell, result in results:
            if reached != (cell, result.start):
                entries.append((cell, []))
            entries[-1][1].append(result)
            reached = cell, result.stop
        if not entries:
            return
        records, payloads = [], []
        for cell, parts in entries:
            payloads.append(payload := marshal.dumps(list(map(_packed, parts))))
            seconds = method_seconds = 0.0
            for part in parts:
                seconds += part.seconds
                method_seconds += part.method_seconds
            place = zlib.crc32(payload), len(payload)
            records.append(
                (cell, (parts[0].start, parts[-1].stop, seconds, method_seconds, *place))
            )
        covered = self.version.code.covered if self.version.code else {}
        needed = {name: state for name, state in dependencies.items() if covered.get(name) != state}
        index, payload = marshal.dumps((needed, records)), b"".join(payloads)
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


def _packed(result: ChunkResult) -> tuple[Any, ...]:
    """As the plain values that `marshal` takes. Unlike a pickle, they cannot name code to run."""
    arrays = [(k, v.dtype.str, v.shape, v.tobytes()) for k, v in result.arrays.items()]
    notes = list(map(tuple, result.failures)), list(map(tuple, result.warnings))
    return result.start, result.stop, arrays, *notes, result.seconds, result.method_seconds


def _unpacked(packed: tuple[Any, ...], cell: int, method: str) -> ChunkResult:
    start, stop, stored, failures, warnings, seconds, method_seconds = packed
    arrays = {name: np.ndarray(shape, kind, bytearray(data)) for name, kind, shape, data in stored}
    failures, warnings = tuple(map(Failure._make, failures)), tuple(map(Failure._make, warnings))
    return ChunkResult(
        cell, start, stop, arrays, failures, warnings, seconds, method_seconds, method
    )
