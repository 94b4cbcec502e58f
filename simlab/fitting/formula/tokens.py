"""Formula text cut into numbers, names and symbols, with columns found however they are typed."""

import re
from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from simlab.errors import InputError

MAX_TOKENS = 600
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<name>[^\W\d]\w*)
      | (?P<quoted>`[^`]+`|"[^"]+"|'[^']+')
      | (?P<symbol>\*\*|[<>=!]=|[-+*/^(),~=<>−×·（），～])""",
    re.VERBOSE,
)
_SAME_SYMBOL = {"**": "^", "=": "~", **dict(zip("−×·（），～", "-**(),~", strict=True))}


class Token(NamedTuple):
    kind: str
    """The symbol, or else number, name, label, end, or column: a name that is no function."""
    text: str
    position: int


def fault(text: str, position: int, cause: str) -> InputError:
    stop = "" if cause.endswith(("?", ".")) else "."
    return InputError(f"Formula '{text}', character {position + 1}: {cause}{stop}")


def tokenise(
    text: str, columns: Sequence[str], parameters: Set[str], functions: Set[str]
) -> list[Token]:
    # A header such as "x-1" or "log(x)" is arithmetic unless it is quoted.
    phrases = [
        re.escape(column) + r"(?!\w)"
        for column in sorted(columns, key=len, reverse=True)
        if re.match(r"[^\W\d]", column)
        and not column.isidentifier()
        and not re.search(r"[-+*/^~=<>,]", re.sub(r"\(.*\)", "", column))
        and column.split("(")[0].strip().casefold() not in functions
    ]
    phrase = re.compile("|".join(phrases) or "$^", re.IGNORECASE)
    tokens, position = [], 0
    while position < len(text):
        if text[position].isspace():
            position += 1
            continue
        found = phrase.match(text, position) or _TOKEN.match(text, position)
        if not found:
            raise fault(
                text,
                position,
                f"'{text[position]}' is not allowed. A formula holds numbers, names, + - * / ^ and "
                "functions such as exp(); put an unusual column name in backticks",
            )
        kind, word = found.lastgroup or "column", found.group()
        if kind == "quoted":
            kind, word = "column" if word[0] == "`" else kind, word[1:-1]
        elif kind == "symbol":
            kind = _SAME_SYMBOL.get(word, word)
        tokens.append(Token(kind, word, position))
        position = found.end()
        if len(tokens) > MAX_TOKENS:
            raise InputError(f"The formula has over {MAX_TOKENS} symbols. Shorten it.")
    tokens.append(Token("end", "", position))
    return _respell(_tell_labels(tokens, columns), columns, parameters)


def _tell_labels(tokens: list[Token], columns: Sequence[str]) -> list[Token]:
    """Quoted text is a label where a column is compared with it, and otherwise a column's name."""
    told: list[Token] = []
    for token, following in pairwise(tokens):
        if token.kind == "quoted":
            on_the_right = (
                bool(told)
                and told[-1].kind in ("==", "!=")
                and "label" not in {before.kind for before in told[-2:]}
            )
            on_the_left = following.kind in ("==", "!=") and columns and token.text not in columns
            told.append(token._replace(kind="label" if on_the_right or on_the_left else "column"))
        else:
            told.append(token)
    return [*told, tokens[-1]]


def _respell(tokens: list[Token], columns: Sequence[str], parameters: Set[str]) -> list[Token]:
    """Give a name its column's spelling where only case, spaces and underscores differ."""

    def plain(word: str) -> str:
        return re.sub(r"[\s_]", "", word.casefold())

    split = next((token.position for token in tokens if token.kind == "~"), 0)
    names = [
        token
        for token, following in pairwise(tokens)
        if token.kind == "column" or (token.kind == "name" and following.kind != "(")
    ]
    written = {token.text for token in names}
    meant = {}
    for word in written - {*columns, *parameters}:
        matches = [column for column in columns if plain(column) == plain(word)]
        if len(matches) == 1 and matches[0] not in written:
            meant[word] = matches[0]
    # One letter on the right is a parameter, as a is beside a column A, unless no column is left.
    right = {token.text for token in names if token.position > split}
    letters = {word for word in right & meant.keys() if len(word) == 1}
    if len(letters) > 1 or right & ({*columns, *meant} - letters):
        meant = {word: column for word, column in meant.items() if word not in letters}
    return [
        token._replace(text=meant.get(token.text, token.text)) if token in names else token
        for token in tokens
    ]
