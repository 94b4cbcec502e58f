"""The public names are few, documented and all that an experiment needs."""

import ast
import inspect
import re
from importlib import import_module
from importlib.resources import files

import grimp
import pytest

from simlab.engine.config.catalogue import bundled_experiments

MODULES = sorted(grimp.build_graph("simlab", cache_dir=None).modules - {"simlab.__main__"})
PACKAGES = ["simlab", *(name for name in MODULES if name.count(".") == 1)]


def public_functions(package):
    module = import_module(package)
    for name in getattr(module, "__all__", ()):
        value = getattr(module, name)
        members = dict(vars(value)).items() if inspect.isclass(value) else [("", value)]
        for member, function in members:
            function = getattr(function, "__func__", function)
            is_ours = inspect.isfunction(function) and function.__module__.startswith("simlab")
            if is_ours and not member.startswith("_"):
                yield f"{name}.{member}".rstrip("."), function


def documents(function, parameter):
    entry = rf"(?m)^ *([*\w]+, )*\**{parameter}(, [*\w]+)*( :|$)"
    return re.search(entry, function.__doc__ or "")


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_function_names_its_parameters(package):
    lacking = [
        f"{name}: {parameter}"
        for name, function in public_functions(package)
        for parameter in inspect.signature(function).parameters
        if parameter not in ("self", "cls") and not documents(function, parameter)
    ]
    assert lacking == []


@pytest.mark.parametrize("name", bundled_experiments())
def test_an_experiment_imports_only_exported_names(name):
    """Import-linter cannot see `experiments/`, which lies outside the package's folder."""
    source = (files("simlab.experiments") / f"{name}.py").read_text(encoding="utf-8")
    hidden = [
        f"{node.module}.{alias.name}"
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "simlab"
        for alias in node.names
        if alias.name not in getattr(import_module(node.module), "__all__", ())
        and f"{node.module}.{alias.name}" not in MODULES
    ]
    assert hidden == []


def test_no_imports_run_in_a_circle():
    graph = grimp.build_graph("simlab", exclude_type_checking_imports=True, cache_dir=None)
    circles = [
        (importer, imported)
        for importer in graph.modules
        for imported in graph.find_modules_directly_imported_by(importer)
        if graph.chain_exists(imported, importer)
    ]
    assert circles == []


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_class_says_what_it_is(package):
    """A dataclass without a docstring is given its signature as one."""
    module = import_module(package)
    values = {name: getattr(module, name) for name in getattr(module, "__all__", ())}
    classes = {name: value for name, value in values.items() if inspect.isclass(value)}
    assert [n for n, value in classes.items() if (value.__doc__ or "").startswith(f"{n}(")] == []
