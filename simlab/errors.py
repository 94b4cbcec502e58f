"""The exceptions that simlab raises on purpose."""

from collections.abc import Iterable
from typing import Any, get_args

__all__ = ["InputError", "RunError", "SimlabError", "check_choice", "listed", "suggest"]


class SimlabError(Exception):
    """The root of simlab's own errors. The message is complete without a traceback."""


class InputError(SimlabError, ValueError):
    """Bad input. The message names the place, the cause and the remedy. Exit status 2."""


class RunError(SimlabError, RuntimeError):
    """Valid input failed while running. Exit status 1."""


def check_choice(name: str, value: object, choices: Any) -> None:
    """Refuse a value that is not among the choices.

    Parameters
    ----------
    name : str
        The argument, for the message.
    value : object
        What was given.
    choices : Literal type, its alias, or iterable
        What is allowed.
    """
    words = list(get_args(getattr(choices, "__value__", choices)) or choices)
    if value not in words:
        raise InputError(f"{name} cannot be {value!r}. {suggest(str(value), map(str, words))}")


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` may be a slip for, if there is one."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    found = get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[found[0]] if found else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a mistyped word, or lists the choices.

    Parameters
    ----------
    word : str
        What was typed.
    choices : iterable of str
        What is known.
    """
    every = list(dict.fromkeys(choices))
    if (meant := nearest(word, every)) is not None:
        return f"Did you mean '{meant}'?"
    return f"Choose from: {listed(every, 15)}." if every else "There are none."


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few names, and how many more there are.

    Parameters
    ----------
    names : iterable
        Joined with commas.
    most : int
        How many to show.
    """
    every = list(map(str, names))
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more
