"""YAML as data that remembers where each key was typed.

Scalars stay text until a parameter's type says what they are. That is why `no` can be a name and
`010` is ten, where YAML 1.1 would make them false and eight.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from simlab.errors import InputError

MAX_BYTES = 2_000_000
MAX_VALUES = 300_000  # With aliases written out, so this also stops an alias bomb.
MAX_DEPTH = 30

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_FULL_WIDTH = "，：［］【】｛｝、。\u3000"


class Text(str):
    """A scalar as typed. `folder` is where a relative path in it starts."""

    quoted = False
    folder = Path()

    def number(self) -> int | float | None:
        digits = self.replace("−", "-")
        if _INTEGER.fullmatch(digits):
            return int(digits)
        if digits.lower() in (".inf", "+.inf", "-.inf"):
            return float(digits.replace(".", ""))
        return float(digits) if _DECIMAL.fullmatch(digits) else None


class Section(dict[str, Any]):
    """A mapping with each key's place, such as "study.yaml, line 4"."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.places: dict[str, str] = {}

    def put(self, key: str, value: object, place: str) -> None:
        self[key], self.places[key] = value, place

    def where(self, key: str) -> str:
        return self.places.get(key, self.place)

    def only(self, keys: Any) -> Section:
        kept = Section(self.place)
        for key in keys:
            if key in self:
                kept.put(key, self[key], self.where(key))
        return kept

    def without(self, keys: Any) -> Section:
        return self.only([key for key in self if key not in keys])


def read_yaml(path: Path, place: str | None = None) -> Section:
    """With `place`, every key is said to stand there, and not on its own line."""
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError(f"{path} has {size:,} bytes. A config may have {MAX_BYTES:,}.")
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    data = _Builder(source, place or str(path), path.absolute().parent, lines=not place).document()
    if not isinstance(data, Section):
        raise InputError(
            f"{path}, line 1: a config is a list of `key: value` lines, such as "
            "`experiment: conformity`. `simlab init NAME` writes one to start from."
        )
    return data


def parse_value(text: str, place: str) -> Any:
    """A value given on the command line."""
    return _Builder(text.encode(errors="surrogateescape"), place, Path(), lines=False).document()


def from_python(value: Any, place: str) -> Any:
    """Python data in the form that `read_yaml` gives."""
    if isinstance(value, Mapping):
        section = Section(place)
        for key, item in value.items():
            section.put(str(key), from_python(item, place), place)
        return section
    if isinstance(value, list | tuple | range):
        return [from_python(item, place) for item in value]
    return from_python(value.tolist(), place) if hasattr(value, "tolist") else value


def dump_yaml(data: object) -> str:
    return yaml.dump(
        data,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=False,
        width=96,
    )


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_list(self, items: list[Any]) -> Any:
        flat = not any(isinstance(item, dict | list) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=flat)

    def represent_str(self, text: str) -> Any:
        # Unquoted, `1e3` would come back as a number, and `a，b` or a no-break space be refused.
        plain = Text(text).number() is None and not _misplaced_mark(text) and "\xa0" not in text
        style = None if plain else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(str, _Dumper.represent_str)


class _Builder:
    """Builds from parser events, so that no tag can construct an object."""

    def __init__(self, source: bytes, name: str, folder: Path, *, lines: bool) -> None:
        self.source, self.name, self.folder, self.lines = source, name, folder, lines
        self.events: Iterator[Any] = yaml.parse(source, Loader=_LOADER)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = self.deepest = 0

    def document(self) -> Any:
        try:
            next(self.events)
            if isinstance(next(self.events), yaml.StreamEndEvent):
                return None
            data = self.node(next(self.events), 0)
            next(self.events)
            if not isinstance(event := next(self.events), yaml.StreamEndEvent):
                raise self.fault(event, "a second document starts here. Remove the `---` line.")
        except yaml.MarkedYAMLError as error:
            raise self.syntax_fault(error) from None
        except yaml.reader.ReaderError as error:
            place = self.place(self.source[: error.position].count(b"\n"))
            raise InputError(f"{place}: this is not UTF-8 text. Save the file as UTF-8.") from None
        return data

    def node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.fault(event, f"no `&{event.anchor}` is complete before this alias.")
            value, size, levels = self.anchors[event.anchor]
            self.count(event, size, depth + levels)
            return value
        before, deepest, self.deepest = self.values, self.deepest, 0
        self.count(event, 1, depth)
        if event.tag:
            raise self.fault(event, f"tags such as `{event.tag}` are not read. Remove it.")
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.node(item, depth + 1) for item in self.members()]
        else:
            value = self.section(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before, self.deepest - depth
        self.deepest = max(self.deepest, deepest)
        return value

    def members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def count(self, event: Any, values: int, depth: int) -> None:
        self.values, self.deepest = self.values + values, max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self.fault(event, f"a config may be nested {MAX_DEPTH} levels deep.")
        if self.values > MAX_VALUES:
            raise self.fault(
                event, f"with its aliases written out, the config passes {MAX_VALUES:,} values."
            )

    def scalar(self, event: Any) -> Text | None:
        text = Text(event.value)
        text.quoted, text.folder = bool(event.style), self.folder
        if text.quoted:
            return text
        if mark := _misplaced_mark(text):
            raise self.fault(event, _retype(mark))
        return None if text in ("", "~", "null", "Null", "NULL") else text

    def section(self, start: Any, depth: int) -> Section:
        section, merged = Section(self.place(start.start_mark.line)), []
        for event in self.members():
            place = self.place(event.start_mark.line)
            if not isinstance(event, yaml.ScalarEvent):
                raise self.fault(event, "a key must be a name.")
            self.scalar(event)
            if "\xa0" in event.value and not event.style:
                raise self.fault(event, _retype("\xa0"))
            key, value = event.value, self.node(next(self.events), depth)
            groups = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(group, Section) for group in groups):
                merged += groups
            elif key in section:
                first = section.where(key).rpartition(", ")[2]
                raise self.fault(event, f"duplicate key '{key}', first at {first}. Remove one.")
            else:
                section.put(key, value, place)
        for other in merged:
            for key in other.without(section):
                section.put(key, other[key], other.where(key))
        return section

    def place(self, line: int) -> str:
        return f"{self.name}, line {line + 1}" if self.lines else self.name

    def fault(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self.place(event.start_mark.line)}: {cause}")

    def syntax_fault(self, error: Any) -> InputError:
        # The parser often notices a slip one line late, so look back for the usual ones.
        last = error.problem_mark.line
        lines = self.source.decode(errors="replace").splitlines()
        first = error.context_mark.line if error.context_mark else max(last - 1, 0)
        for number, line in list(enumerate(lines))[first : last + 1]:
            if "\t" in line[: len(line) - len(line.lstrip())]:
                return InputError(f"{self.place(number)}: a tab indents this line. Use spaces.")
            if slip := re.match(rf"[\x00-\x22\x24-\x7f]*([{_FULL_WIDTH}\xa0])", line):
                return InputError(f"{self.place(number)}: {_retype(slip[1])}")
        begun = f" ({error.context} from line {first + 1})" if error.context else ""
        remedy = (
            "Put a Windows path in single quotes, or write it with /."
            if "escape" in error.problem or "hex" in error.problem
            else "Check the indentation, the brackets and the space after each colon."
        )
        return InputError(f"{self.place(last)}: {error.problem}{begun}. {remedy}")


def _misplaced_mark(text: str) -> str:
    """In Chinese prose these marks belong. Among ASCII they were meant as YAML's own."""
    marks = [letter for letter in text if not letter.isascii()]
    wrong = marks and (set(marks) <= set(_FULL_WIDTH) or text[0] + text[-1] in ("“”", "‘’"))
    return marks[0] if wrong else ""


def _retype(mark: str) -> str:
    if mark == "\xa0":
        return "this line has a no-break space, as copied from a web page. Retype its spaces."
    return f"'{mark}' is full-width or curly punctuation. Retype it in ASCII, or quote the text."
