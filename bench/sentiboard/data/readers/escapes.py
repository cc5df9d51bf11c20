r"""Texts that were saved with their escapes, such as \n, \" and \u2019, spelt out."""

import json
import re
from collections.abc import Sequence

_ESCAPE = r"""(?:\\u[0-9a-fA-F]{4})+|\\[nrt"'\\]"""
_PATH = r"\b[A-Za-z]:\\\S*"  # the \n of C:\new is no escape
_BACKSLASHED = re.compile(rf"{_PATH}|(?P<escape>{_ESCAPE})|(?P<other>\\[A-Za-z])")


def are_escaped(texts: Sequence[str]) -> bool:
    """Whether escapes are the rule: many texts have one, and few have other backslashes."""
    escaped = others = 0
    for text in [text for text in texts if "\\" in text]:
        kinds = [match.lastgroup for match in _BACKSLASHED.finditer(text)]
        if "other" in kinds or "\n" in text:  # beside a real line break, \n is meant as it stands
            others += 1
        elif "escape" in kinds:
            escaped += 1
    return escaped >= max(3, len(texts) / 100, 10 * others)


def unescaped(text: str) -> str:
    return _BACKSLASHED.sub(_meaning, text) if "\\" in text else text


def _meaning(match: re.Match[str]) -> str:
    if match.lastgroup != "escape":
        return match[0]
    return "'" if match[0] == r"\'" else str(json.loads(f'"{match[0]}"'))
