"""The key alone: an edit that a function can reach changes it, and no other does."""

import os
import subprocess
import sys

import pytest

from simlab.engine.usercode.keys import CodeKey
from simlab.engine.usercode.loading import UserCode, borrowed_process


def key_of(project, source, helper=""):
    project.write("helper.py", helper)
    path = project.write("study.py", source)
    with borrowed_process():
        code, function = UserCode().with_function(f"{path}:f", None, [])
        key = CodeKey(code, {"": function})
    return key.parts, key.covered, key.sources


# In each, # stands for the number that is edited.
REACHED = [
    "def f(): return #",
    "def f(x=#): return x",
    "def f(*, x=#): return x",
    "def f(): return dict(a#=0)",
    "X = #\ndef f(): return [X for _ in range(2)]",
    "def g(): return #\ndef f(): return g() + f()",
    "def make(x): return lambda: x\nf = make(#)",
    "import functools\nf = functools.partial(max, #)",
    "import functools\n@functools.cache\ndef g(): return #\ndef f(): return g()",
    "import contextlib\n@contextlib.contextmanager\ndef g(): yield #\ndef f(): return g()",
    "import numpy as np\n@np.errstate(all='ignore')\ndef f(): return #",
    "import numpy as np\ng = np.vectorize(lambda x: #)\ndef f(): return g(0)",
    "G = {'a': [lambda: #]}\ndef f(): return G",
    "X = {'a', 'b#'}\ndef f(): return X",
    "X = []\nX.append(X)\nX.append(#)\ndef f(): return X",
    "import typing\ntype X = typing.Literal[#]\ndef f(): return X",
    "def f(): return f.x\nf.x = #",
    "class A:\n    x = #\nclass B(A): pass\ndef f(): return B()",
    "class A:\n    @property\n    def x(self): return #\na = A()\ndef f(): return a.x",
    "class A:\n    __slots__ = ['x']\na = A()\na.x = #\ndef f(): return a.x",
    "class A:\n    def __call__(self): return #\nf = A()",
    "class A:\n    def g(self): return X\nX = #\nf = A().g",
    "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: int = #\ndef f(): return A()",
    "import pydantic\nclass A(pydantic.BaseModel):\n    x: int = #\ndef f(): return A()",
    "import numpy as np\nnp.seterr(over=['warn', 'raise'][# % 2])\ndef f(): return 0",
    "import numpy as np\nX = [np.random.default_rng(), #]\ndef f(): return X",
    "import enum\nclass A(enum.Enum):\n    X = #\ndef f(): return A.X",
    "import typing\nclass A(typing.NamedTuple):\n    x: int = #\ndef f(): return A()",
    "import numpy as np\nX = np.zeros(5000)\nX[2500] = #\ndef f(): return X",
    "import numpy as np\nX = np.ma.array([0, 1, 2], mask=np.arange(3) == #)\ndef f(): return X",
    "import pandas as pd\nX = pd.DataFrame({'a': ['x#'], 'b': [0]})\ndef f(): return X",
    "from scipy import stats\nX = stats.norm(#)\ndef f(): return X",
    "from scipy import stats\nX = stats.multivariate_normal([#], seed=3)\ndef f(): return X",
    "def bend(x): return #\ndef f(ols): return ols('y ~ bend(x)')",
    "def bend(x): return #\nMODELS = ['y ~ bend(x)']\ndef f(ols): return ols(MODELS[0])",
    "CUT = #\ndef f(data): return data.query('x > @CUT')",
    "def f(x):\n    try:\n        return 1 / x\n    except ArithmeticError:\n        return #",
]
UNRELATED = """
import numpy
LABEL = "x#"
def plot(axes): axes.set_xlabel(LABEL, size=#)
def derive(cell, draws): return {"above": draws["x"] > #}
"""


@pytest.mark.parametrize("source", REACHED)
def test_only_what_is_reached_is_in_the_key(project, source):
    first, covered, _ = key_of(project, source.replace("#", "1"))
    assert covered
    assert key_of(project, source.replace("#", "2"))[0] != first
    moved = UNRELATED.replace("#", "3") + source.replace("#", "1").replace(": return", ":  return")
    assert key_of(project, moved)[0] == first


@pytest.mark.parametrize(
    "source",
    [
        "import helper\ndef f(): return helper.g()",
        "from helper import *\ndef f(): return g()",
        "def f():\n    from helper import g\n    return g()",
        "import helper\ndef use(module): return module.g()\ndef f(): return use(helper)",
    ],
)
def test_a_local_module_counts_by_what_is_used_of_it(project, source):
    helper = "def g(): return {}\ndef plot(): return {}"
    first = key_of(project, source, helper.format(1, 1))[0]
    assert key_of(project, source, helper.format(1, 2))[0] == first
    assert key_of(project, source, helper.format(2, 1))[0] != first


@pytest.mark.parametrize(
    "source",
    [
        "X = #\ndef f(name): return globals()[name]",
        "import helper\nhelper.X = #\ndef f(name): return getattr(helper, name)",
        "import sys\nX = #\ndef f(name): return getattr(sys.modules[__name__], name)",
        "import sqlite3\nX = sqlite3.connect(':memory:', timeout=#)\ndef f(): return X",
        "class A: pass\nclass B(A):\n    x = #\ndef f(): return A.__subclasses__()",
    ],
)
def test_where_the_walk_is_blind_the_whole_file_counts(project, source):
    one, two = (key_of(project, source.replace("#", n)) for n in "12")
    assert one[0] != two[0] or (not one[1] and one[2] != two[2])


def test_a_librarys_own_object_counts_by_its_name(project, monkeypatch):
    source = "from os import environ\nfrom numpy.random import normal\ndef f(): environ, normal"
    first, covered, _ = key_of(project, source)
    monkeypatch.setenv("JOB", "2")
    assert covered and key_of(project, source)[0] == first


def test_layout_and_docstrings_are_not_in_the_key(project):
    terse = (
        "N = 1\ndef f(x):\n    try: y = max(x, 1) if x else None\n    finally: pass\n    return y"
    )
    airy = '''
        N = 1
        def f(x):
            """Words, such as y ~ N(0, 1)."""
            try:  # More words.
                y = max(
                    x,
                    1,
                ) if x else None
            finally:
                pass

            return y
        '''
    assert key_of(project, terse)[0] == key_of(project, airy)[0]


def test_the_key_is_the_same_in_every_process(project):
    sources = [each.replace("#", "1") for each in REACHED]
    sources += ["def f(x): return x in {'a', 'b', 'c', 'd'}"]
    program = """if True:
        import sys
        from simlab.engine.usercode.keys import CodeKey, UserCode
        for path in sys.argv[1:]:
            code, function = UserCode().with_function(f"{path}:f", None, [])
            print(CodeKey(code, {"": function}).parts)
        """
    paths = [project.write(f"case{index}.py", source) for index, source in enumerate(sources)]
    command = [sys.executable, "-c", program, *paths]
    there = subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": "1"}, text=True)
    with borrowed_process():
        codes = [UserCode().with_function(f"{path}:f", None, []) for path in paths]
        here = [str(CodeKey(code, {"": function}).parts) for code, function in codes]
    assert there.splitlines() == here
