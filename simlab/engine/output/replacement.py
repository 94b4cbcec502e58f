"""Putting new files into a folder without losing anything.

The manifest lists each file that simlab wrote, with its hash. Only such a file is ever replaced,
and only while it is unchanged and came from the same config. Otherwise it is moved aside.
"""

import errno
import itertools
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from simlab.engine.manifest import MANIFEST, is_inside, read_manifest
from simlab.engine.usercode.fingerprints import digest, file_digest
from simlab.errors import InputError, RunError

# A swap takes milliseconds, so a longer wait means that locks do not work here.
_LOCK_SECONDS = 3
_ABANDONED_SECONDS = 24 * 3600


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
    probe = _partial_in(existing)  # Only trying tells: `os.access` ignores Windows permissions.
    new = folder.absolute().parts[len(existing.absolute().parts) :]
    try:
        probe.joinpath(*(name for name in new if name != "..")).mkdir(parents=True)
        (probe / "probe").write_bytes(b"probe")
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{folder} cannot be written to ({cause}). Change --out.") from None
    finally:
        shutil.rmtree(probe, ignore_errors=True)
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


def _partial_in(folder: Path) -> Path:
    """Not from `tempfile`, whose owner-only permissions the results would keep on Windows."""
    return folder / f".partial-{uuid.uuid4().hex[:8]}"


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A place to write the new files whole, on the same disk as `folder`."""
    partial = _partial_in(folder)
    try:
        with ExitStack() as stack:
            stack.callback(_clear, partial)
            with _users_turn():
                for left in list(folder.glob(".*/")):
                    ours = left.name.startswith(".partial-") or left.name.endswith(".replaced")
                    if ours and _is_abandoned(left):
                        _clear(left)
                (partial / "new").mkdir(parents=True)
                stack.enter_context(_locked(partial / "lock", 0))
            yield partial / "new"
    except (OSError, UnicodeEncodeError) as error:
        remedy = "If a file there is open in another program, close it and run again."
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            remedy = "Make room, or choose another disk with --out."
        raise RunError(
            f"The results could not be written to {folder}: {error}. Earlier results are as they "
            f"were. {remedy}"
        ) from None


def _is_abandoned(partial: Path) -> bool:
    """Whether the run that made it was killed, and is not still writing there."""
    with suppress(OSError):
        age = time.time() - partial.stat().st_mtime
        if age > _ABANDONED_SECONDS or not (partial / "lock").exists():
            return True
        with _locked(partial / "lock", 0) as is_free:
            return is_free
    return False


def _clear(partial: Path) -> None:
    """Remove a staging folder, but never results that were on their way to being kept."""
    with suppress(OSError):
        if any(path.is_file() for path in (partial / "earlier").rglob("*")):
            shutil.move(partial / "earlier", _beside(partial.parent, "earlier"))
        shutil.rmtree(partial)


@contextmanager
def _locked(path: Path, seconds: float) -> Iterator[bool]:
    """Gives whether the lock was had. A file system without locks must still get its results."""
    from filelock import FileLock

    lock = FileLock(path, timeout=seconds)
    with suppress(OSError, NotImplementedError):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _users_turn() -> AbstractContextManager[bool]:
    """One lock serves all of a user's folders."""
    user = digest(os.fsencode(os.path.expanduser("~")))[:12]  # noqa: PTH111 (this never raises)
    return _locked(Path(tempfile.gettempdir(), f"simlab-{user}.lock"), _LOCK_SECONDS)


def install(new: Path, folder: Path, *, only_these: bool = False) -> tuple[Path, str]:
    """Move the staged files in. Gives the folder that took them, and anything the user must hear.

    With `only_these`, simlab's other files in the folder stay.
    """
    names = sorted(path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file())
    names.sort(key=lambda name: name != MANIFEST)  # First in, so that a kill leaves no orphans.
    with _users_turn():
        owned = owned_files(folder)
        if foreign := _in_the_way(folder, names, owned):
            shutil.move(new, other := _beside(folder, "new"))
            return other, f"{folder / foreign[0]} is not simlab's, so the results went to {other}."
        old = sorted(set(names) & set(owned) if only_these else owned, key=lambda n: n == MANIFEST)
        edited = [name for name in old if file_digest(folder / name) != owned[name]]
        same = read_manifest(folder).get("identity") == read_manifest(new).get("identity")
        keep = bool(old) and (bool(edited) or not same)
        aside = new.with_name("earlier" if keep else "replaced")
        moves = [(folder / name, aside / name) for name in old]
        with _renamed(moves + [(new / name, folder / name) for name in names]):
            if keep:
                shutil.move(aside, kept := _beside(folder, "earlier"))
        _prune(folder, old)
    if not keep:
        return folder, ""
    why = f"had been edited ({edited[0]})" if same else "came from a different config or input"
    return folder, f"The earlier results {why}, so they were moved to {kept}."


def _beside(folder: Path, tag: str) -> Path:
    folder = folder if folder.name not in ("", "..") else folder.resolve()
    names = (folder.with_name(f"{folder.name}.{tag}-{number}") for number in itertools.count(1))
    return next(path for path in names if not path.exists())


@contextmanager
def _renamed(moves: list[tuple[Path, Path]]) -> Iterator[None]:
    """Make every move, or none. `shutil.move` would copy a file that is open on Windows."""
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            undo.callback(target.rename, source)
        yield
        undo.pop_all()


def _prune(folder: Path, names: list[str]) -> None:
    """Remove the folders of these files, where they are empty."""
    parents = {parent for name in names for parent in PurePosixPath(name).parents[:-1]}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            (folder / parent).rmdir()
