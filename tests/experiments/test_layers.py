"""Import-linter cannot see `experiments/`, which lies outside the package's folder."""

import ast
from importlib.resources import files

import pytest

from simlab.engine.config.catalogue import bundled_experiments


@pytest.mark.parametrize("name", bundled_experiments())
def test_an_experiment_uses_only_the_public_api(name):
    source = (files("simlab.experiments") / f"{name}.py").read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for parts in ((prefix + alias.name).split(".") for alias in node.names):
                assert not getattr(node, "level", 0)
                if parts[0] == "simlab":
                    assert not {"cli", "experiments"} & set(parts)
                    assert not any(part.startswith("_") for part in parts)
                    assert parts[1:2] != ["engine"] or len(parts) == 3
