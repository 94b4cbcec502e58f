"""Putting new files into a folder without losing anything.

The manifest lists each file that simlab wrote, with its hash. Only such a file is ever replaced,
and only while it is unchanged and came from the same config. Otherwise it is moved aside.
"""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from simlab.engine.manifest import MANIFEST, is_inside, read_manifest
from simlab.engine.usercode.fingerprints import digest, file_digest
from simlab.errors import InputError, RunError


def owned_files(folder: Path) -> dict[str, str]:
    """The hash that each of simlab's files had when written, for those that are still there."""
    if not (manifest := read_manifest(folder)):
        return {}
    files = {**manifest.get("files", {}), MANIFEST: file_digest(folder / MANIFEST)}
    for run in filter(is_inside, manifest.get("runs", [])):
        # A run's own manifest is the later word: its figures may have been redrawn.
        files |= {f"{run}/{name}": sha for name, sha in owned_files(folder / run).items()}
    return {
        name: sha for name, sha in files.items() if is_inside(name) and (folder / name).is_file()
    }


def check_destination(folder: Path, names: Iterable[str]) -> None:
    """Refuse, before any work, a folder that cannot take these files."""
    existing = next(filter(_exists, (folder, *folder.absolute().parents)))
    if not existing.is_dir():
        raise InputError(f"{existing} is a file, so results cannot go there. Change --out.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{existing} cannot be written to. Change --out.")
    if foreign := _in_the_way(folder, names, owned_files(folder)):
        raise InputError(
            f"{folder / foreign[0]} was not written by simlab, and the results would replace it. "
            "Move it, or choose another folder with --out."
        )


def _exists(path: Path) -> bool:
    """Unlike `Path.exists` in newer Pythons, it lets a name that the system refuses raise."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return bool(path.stat())
    return False


def _in_the_way(folder: Path, names: Iterable[str], owned: Mapping[str, str]) -> list[str]:
    return [
        name
        for name in names
        if (name not in owned and os.path.lexists(folder / name))
        or any((folder / parent).is_file() for parent in PurePosixPath(name).parents)
    ]


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A place to write the new files whole, on the same disk as `folder`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as path:
            yield Path(path)
    except (OSError, UnicodeEncodeError) as error:
        raise RunError(
            f"The results could not be written to {folder}: {error}. Earlier results are as they "
            "were. If a file there is open in another program, close it and run again."
        ) from None


def install(new: Path, folder: Path, *, only_these: bool = False) -> tuple[Path, str]:
    """Move the staged files in. Gives the folder that took them, and anything the user must hear.

    With `only_these`, simlab's other files in the folder stay.
    """
    from filelock import FileLock

    names = sorted(path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file())
    names.sort(key=lambda name: name != MANIFEST)  # First in, so that a kill leaves no orphans.
    # The swap takes milliseconds, so one lock serves all of a user's folders.
    user = digest(os.fsencode(os.path.expanduser("~")))[:12]  # noqa: PTH111 (this never raises)
    with FileLock(Path(tempfile.gettempdir(), f"simlab-{user}.lock")):
        owned = owned_files(folder)
        if foreign := _in_the_way(folder, names, owned):
            other = _beside(folder, "new")
            _move_all([(new / name, other / name) for name in names])
            return other, f"{folder / foreign[0]} is not simlab's, so the results went to {other}."
        old = sorted(set(names) & set(owned) if only_these else owned, key=lambda n: n == MANIFEST)
        edited = [name for name in old if file_digest(folder / name) != owned[name]]
        same = read_manifest(folder).get("identity") == read_manifest(new).get("identity")
        keep = bool(old) and (bool(edited) or not same)
        aside = (
            _beside(folder, "earlier") if keep else Path(tempfile.mkdtemp(".replaced", ".", folder))
        )
        try:
            moves = [(folder / name, aside / name) for name in old]
            _move_all(moves + [(new / name, folder / name) for name in names])
        finally:
            _prune(aside.parent, [f"{aside.name}/{name}" for name in (*old, MANIFEST)])
        _prune(folder, old)
        if not keep:
            shutil.rmtree(aside, ignore_errors=True)
            return folder, ""
    why = f"had been edited ({edited[0]})" if same else "came from a different config or input"
    return folder, f"The earlier results {why}, so they were moved to {aside}."


def _beside(folder: Path, tag: str) -> Path:
    folder = folder if folder.name not in ("", "..") else folder.resolve()
    names = (folder.with_name(f"{folder.name}.{tag}-{number}") for number in itertools.count(1))
    return next(path for path in names if not path.exists())


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or none."""
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            shutil.move(target, source)
        raise


def _prune(folder: Path, names: list[str]) -> None:
    """Remove the folders of these files, where they are empty."""
    parents = {parent for name in names for parent in PurePosixPath(name).parents[:-1]}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            (folder / parent).rmdir()
