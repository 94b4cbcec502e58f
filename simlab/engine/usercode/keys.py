"""The part of a cache key that comes from the user's code."""

import pickle
import sys
from collections.abc import Collection, Mapping
from typing import Any

from simlab.engine.usercode.fingerprints import ABSENT, digest, environment, library_version
from simlab.engine.usercode.loading import UserCode, UserFunction, loaded_again
from simlab.engine.usercode.reach import Reach

# For a value that a function itself changed, such as a memo that it fills: its digest before.
_BEFORE_RUNNING: dict[tuple[str, str], str] = {}


class CodeKey:
    """What some functions and their arguments can reach, given by a label for each.

    Attributes
    ----------
    parts : dict
        A digest or a version for each thing reached, by the words that a message calls it.
    sources : str
        A digest of the user's files, whole.
    covered : dict
        The dependencies on whole files that the parts make needless.
    """

    def __init__(self, code: UserCode, roots: Mapping[str, Any]) -> None:
        self._code, self._roots = code, roots
        reach, loaded = _reach(code, roots), code.load()
        self._digests = reach.parts
        libraries = reach.libraries - {*sys.stdlib_module_names, "simlab", *environment()}
        versions = {name: library_version(name) for name in sorted(libraries)}
        loaded.libraries |= {k: v for k, v in versions.items() if v not in ("", ABSENT)}
        self.parts = {
            **{label: _BEFORE_RUNNING.get((label, now), now) for label, now in reach.parts.items()},
            **{f"the version of {name}": version for name, version in versions.items()},
            "np.seterr": str(loaded.errors),
        }
        files = {k: v for k, v in loaded.recorder.states.items() if k.startswith("code:")}
        self.sources = digest(ascii(sorted(files.items())).encode())
        loaded.keyed |= files  # Those of the methods that come after this one count too.
        self.covered = loaded.keyed if reach.complete else {}

    def note_own_changes(self) -> None:
        """Call this after the functions have run: what they changed is no reason to rerun."""
        for label, now in _reach(self._code, self._roots).parts.items():
            if self._digests.get(label, now) != now:
                _BEFORE_RUNNING[label, now] = self.parts[label]

    def differ_at_each_load(self, labels: Collection[str]) -> bool:
        """Whether these parts are like `START = time.time()`, which no two runs share."""
        if not self._code.paths or not {*labels} <= self._digests.keys() - self._roots.keys():
            return False
        roots = pickle.dumps(self._roots)
        with loaded_again(self._code) as code:
            code.load()
            again = _reach(code, pickle.loads(roots)).parts
        return all(again.get(label) != self.parts[label] for label in labels)


def _reach(code: UserCode, roots: Mapping[str, Any]) -> Reach:
    reach, loaded = Reach(), code.load()
    with loaded.importing(), loaded.recorder.watching():  # A function's own imports happen now.
        for label, root in roots.items():
            if isinstance(root, UserFunction):
                label, root = root.label, loaded.function(root)
            reach.add(label, root)
    return reach
