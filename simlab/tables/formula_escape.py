"""Keeps a spreadsheet from running the text in a CSV file as a formula."""

import re

# Text that already starts with apostrophes gains one too, which makes the escape reversible.
FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])|'+\Z")
SIGNED_NUMBER = re.compile(r"[+-][0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def escape(text: str) -> str:
    """`text` behind an apostrophe, if a spreadsheet would otherwise run it."""
    return f"'{text}" if FORMULA.match(text) and not SIGNED_NUMBER.fullmatch(text) else text


def unescape(text: str) -> str:
    """The inverse of `escape`. A lone apostrophe is empty text."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
