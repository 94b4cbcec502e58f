"""An experiment file: its `Parameters`, its `run` and, if it draws, its `figures`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from simlab.engine.config.catalogue import bundled_experiments
from simlab.engine.config.read import from_python
from simlab.engine.config.settings import Settings, find_file, plain
from simlab.engine.config.validate import validate
from simlab.engine.usercode.loading import UserCode, user_traceback
from simlab.errors import InputError, RunError, SimlabError, suggest
from simlab.figures import FigureOptions, Plot
from simlab.results import Output, Result

__all__ = ["Experiment", "Output", "Result", "find_experiment"]


@dataclass(frozen=True)
class Experiment:
    name: str
    """A bundled name, or the absolute path of a user's file."""
    code: UserCode | None = None

    @property
    def module(self) -> Any:
        if self.code:
            return self.code.load().module
        return import_module(f"simlab.experiments.{self.name}")

    @property
    def parameters(self) -> type[Settings]:
        model: type[Settings] = self.module.Parameters
        return model

    def run(self, parameters: Settings, context: Any) -> Output:
        with self.calling() as module:
            if not isinstance(parameters, module.Parameters):  # A user's file was loaded again.
                parameters = validate(module.Parameters, from_python(plain(parameters), self.name))
            output = module.run(parameters, context)
        if not isinstance(output, Output):
            raise RunError(f"`run` in {self.name} must return a simlab.engine.Output.")
        return output

    def plots(self, result: Result, options: FigureOptions) -> list[Plot]:
        """A run's `figures`, or the `comparison` of the runs that `vary` made."""
        # A redrawing's options replace the stored ones.
        result = replace(result, config={**result.config, "figures": plain(options)})
        with self.calling() as module:
            plots = getattr(module, "comparison" if result.varied else "figures", None)
            return list(plots(result)) if plots else []

    @contextmanager
    def calling(self) -> Iterator[Any]:
        """The module, ready to be called. A user's exception becomes a `RunError`."""
        if self.code is None:
            yield self.module
            return
        try:
            with self.code.load().importing():
                yield self.module
        except SimlabError:
            raise
        except Exception as error:
            raise RunError(f"{self.name} failed.\n{user_traceback(error)}") from error


def find_experiment(name: object, seed: int = 0) -> Experiment:
    """A bundled experiment, or a user's. Only a name that ends in .py runs a user's code."""
    if not (isinstance(name, str) and name.endswith(".py")):
        if not isinstance(name, str) or name not in bundled_experiments():
            hint = suggest(str(name), bundled_experiments())
            raise InputError(f"there is no experiment '{name}'. {hint} Your own is a .py file.")
        return Experiment(str(name))
    path = find_file(name)
    experiment = Experiment(str(path), UserCode((path,), seed))
    model = getattr(experiment.module, "Parameters", None)
    declared = isinstance(model, type) and issubclass(model, Settings)
    if not declared or not hasattr(experiment.module, "run"):
        raise InputError(
            f"{path} needs a class `Parameters`, derived from `simlab.engine.Settings`, and a "
            "function `run(parameters, context)`. For one function over a grid, use "
            "`experiment: sweep`."
        )
    return experiment
