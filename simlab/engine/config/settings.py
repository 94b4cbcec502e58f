"""The types that an experiment declares its parameters with."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeAliasType, cast, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    WrapValidator,
    field_validator,
)
from pydantic.fields import FieldInfo

from simlab import datasets
from simlab.engine.config.catalogue import bundled_folder
from simlab.engine.config.read import Text
from simlab.errors import InputError, suggest
from simlab.tables import ReadOptions

MAX_REPLICATES = 10**10
UNSOUGHT = Path("supplied:")
"""As the data folder, this leaves `supplied:` names as they are."""
DataFile = Path
_BUNDLED = (datasets.FOLDER, bundled_folder("configs"))
_IN_NO_FILE = "Python"


class NotSupplied(InputError):
    """A `supplied:` file that the data folder does not hold."""

    reason = ""
    """The message without its place in the config."""


def _allow_short_forms(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """A group that reads its input first may be given as one word or number."""
    validators = model.__pydantic_decorators__.model_validators.values()
    if any(validator.info.mode == "before" for validator in validators):
        schema["type"] = ["object", "string", "number"]


class Settings(BaseModel):
    """The base of an experiment's parameters, and of each group of keys inside them."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        populate_by_name=True,
        defer_build=True,
        protected_namespaces=(),
        json_schema_extra=_allow_short_forms,
    )

    def of_row(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that decide one row of a result table. By default, all of them do.

        A claim about the row is still judged when the other settings change.

        Parameters
        ----------
        row : dict
            The values by which a claim picks the row, by column.

        Returns
        -------
        dict
            Plain data, by key.
        """
        settings: dict[str, Any] = plain(self)
        return settings

    @field_validator("*", mode="before")
    @classmethod
    def _read_as_declared(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        if value is None and isinstance(field.default, list | dict | str) and not field.default:
            return field.default  # A key with nothing after it, or its members commented out.
        annotation = field.annotation
        if isinstance(value, str | int | float) and takes_list(annotation):
            value = [value]
        return _interpret(value, leaf_types(annotation), (info.context or {}).get("data"))


class TableInput(Settings, ReadOptions):
    """The base for an experiment that reads a table. It becomes the command `simlab NAME FILE`."""

    data: DataFile = Field(description="The table to read.")
    id: str | None = Field(
        None,
        description="The column that names the rows. By default, a column named like an id, "
        "else the first of unique text.",
    )


class Precision(Settings):
    """Add replicates to each cell until its Monte Carlo errors are small enough."""

    mcse: float = Field(
        gt=0, allow_inf_nan=False, description="The Monte Carlo standard error to reach."
    )
    max: int = Field(1_000_000, ge=2, le=MAX_REPLICATES, description="The most replicates a cell.")
    min: int | None = Field(
        None, ge=2, description="The fewest replicates a cell: 2,500 by default, and 400 for rates."
    )
    outcomes: list[str] = Field([], description="The outcomes that must reach it. Empty means all.")


Replicates = Annotated[int, Field(ge=1, le=MAX_REPLICATES)] | Precision


def leaf_types(annotation: Any, within: tuple[Any, ...] = ()) -> tuple[Any, ...]:
    """The types of the values inside an annotation's unions, lists and mappings."""
    if isinstance(annotation, TypeAliasType):  # It may name itself.
        inner = (*within, annotation)
        return () if annotation in within else leaf_types(annotation.__value__, inner)
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is None or origin is Literal:
        return (annotation,)
    if origin is Annotated:
        parts = parts[:1]
    elif isinstance(origin, type) and issubclass(origin, Mapping):
        parts = parts[1:]
    return tuple(leaf for part in parts for leaf in leaf_types(part, within))


def alternatives(annotation: Any) -> list[Any]:
    """The members of a union, without None."""
    if isinstance(annotation, TypeAliasType):
        return alternatives(annotation.__value__)
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) is UnionType:
        return [member for part in get_args(annotation) for member in alternatives(part)]
    return [] if annotation is type(None) else [annotation]


def takes_list(annotation: Any) -> bool:
    return all(get_origin(member) in (list, tuple, Sequence) for member in alternatives(annotation))


def models_in(annotation: Any) -> list[type[BaseModel]]:
    return [leaf for leaf in leaf_types(annotation) if _is_model(leaf)]


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _interpret(value: Any, kinds: tuple[Any, ...], data: Path | None) -> Any:
    """Turn typed text into the number, truth value or path that the field expects."""
    if isinstance(value, list | tuple):
        return [_interpret(item, kinds, data) for item in value]
    if isinstance(value, Mapping) and not any(map(_is_model, kinds)):
        return {key: _interpret(item, kinds, data) for key, item in value.items()}
    if Path in kinds and str not in kinds and isinstance(value, str | Path):
        return find_file(value, data)
    if not isinstance(value, Text) or str in kinds:
        return value
    if not value.quoted and (number := value.number()) is not None:
        return number
    if not value.quoted and Any in kinds and value.lower() in ("true", "false"):
        return value.lower() == "true"
    return str(value)


def beside(name: str | Path, origin: object) -> Path:
    """The absolute path of `name`, taken from the folder of the config that `origin` came from."""
    folder = origin.folder if isinstance(origin, Text) else Path()
    # Path.expanduser would raise on a name such as Excel's ~$data.xlsx.
    return Path(os.path.normpath((folder / os.path.expanduser(name)).absolute()))  # noqa: PTH111


def find_file(name: str | Path, data: Path | None = None) -> Path:
    """Find an input file that a config names.

    Parameters
    ----------
    name : str or Path
        ``bundled:NAME``, ``supplied:NAME``, or a path from the config's folder.
    data : Path, optional
        The folder that holds the ``supplied:`` files.

    Returns
    -------
    Path
        Absolute. A file that is not there is an `InputError`.
    """
    kind, _, rest = str(name).partition(":")
    if kind == "supplied" and data is UNSOUGHT:
        return Path(name)
    if kind == "supplied":
        for path in [data / rest, data / Path(rest).name] if data else []:
            if path.is_file():
                return beside(path, None)
        where = f"is not in {data}" if data else "does not ship with simlab"
        raise NotSupplied(f"{rest} {where}. Name the folder that holds it with --data.")
    path = beside(name, name)
    if kind == "bundled":
        path = next((f / rest for f in _BUNDLED if (f / rest).exists()), datasets.FOLDER / rest)
    if any("\ud800" <= letter <= "\udfff" for letter in str(path)):
        raise InputError(f"{str(path)!r} has bytes that are not text on this system. Rename it.")
    if not path.exists():
        others = [other.name for other in path.parent.glob(f"*{path.suffix}")]
        hint = suggest(path.name, others) if others else "Check the name and the folder."
        raise InputError(f"there is no file {path}. {hint}")
    return path


class FunctionObject(str):
    """The name of a function that was passed as an object, and the object."""

    function: Callable[..., Any]


def _function_name(given: object, _: object) -> str:
    if callable(given):
        return _named(given)
    if isinstance(given, FunctionObject) or str(given).startswith(f"{_IN_NO_FILE}:"):
        return cast(str, given)
    file, _, name = str(given).rpartition(":")
    if not (isinstance(given, str) and file.endswith(".py") and name.isidentifier()):
        raise ValueError(
            f"'{given}' must name a file and a function in it, as in study.py:simulate"
        )
    return f"{find_file(file if file.startswith('bundled:') else beside(file, given))}:{name}"


def _named(function: Callable[..., Any]) -> FunctionObject:
    """By its file where it has one, so that a stored config can be run again."""
    inner = function.func if isinstance(function, partial) else function
    name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
    module = inspect.getmodule(inner)
    is_in_file = module and module.__name__ != "__main__" and vars(module).get(name) is function
    file = getattr(module, "__file__", None) if is_in_file else None
    named = FunctionObject(f"{file or _IN_NO_FILE}:{name}")
    named.function = function
    return named


FunctionName = Annotated[str, WrapValidator(_function_name)]


def plain(value: Any) -> Any:
    """Settings as data that YAML can hold and that `validate` reads back the same."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {field.alias or name: plain(getattr(value, name)) for name, field in fields.items()}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not isinstance(value, Path | str):
        return value
    for folder in _BUNDLED:  # A stored config outlives the place that simlab is installed in.
        if str(value).startswith(inside := f"{folder}{os.sep}"):
            return f"bundled:{str(value).removeprefix(inside)}"
    return str(value)


def default_of(field: FieldInfo) -> Any:
    return plain(field.get_default(call_default_factory=True))
