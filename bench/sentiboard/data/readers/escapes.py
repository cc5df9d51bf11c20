r"""Texts that were saved with their escapes, such as \n, \" and \u2019, spelt out."""

import json
import re
from collections.abc import Sequence

from sentiboard.errors import Question

_ESCAPE = r"""(?:\\u[0-9a-fA-F]{4})+|\\[nrt"'\\]"""
_LITERAL = r"\b[A-Za-z]:\\\S*|\$\\[a-z]{2}[^$]{0,80}\$"  # C:\new and $\nu$ have no escapes
_BACKSLASHED = re.compile(rf"{_LITERAL}|(?P<escape>{_ESCAPE})|(?P<other>\\[A-Za-z])")
_NO_COMMAND = re.compile(r"""\\([nrt](?![a-z])|["'u])""")


def are_escaped(texts: Sequence[str]) -> bool:
    """Whether escapes are the rule: many texts have one, and few have other backslashes."""
    escaped = []
    others = 0
    for text in [text for text in texts if "\\" in text]:
        kinds = [match.lastgroup for match in _BACKSLASHED.finditer(text)]
        if "other" in kinds or "\n" in text:  # beside a real line break, \n is meant as it stands
            others += 1
        elif "escape" in kinds:
            escaped.append(text)
    if len(escaped) < max(3, len(texts) / 100, 10 * others):
        return False
    if not any(map(_NO_COMMAND.search, escaped)):
        sample = escaped[0][escaped[0].index("\\") :][:12]
        cause = f"the backslashes in the texts, as in {sample}, may be escapes or start commands"
        raise Question(cause, [{"escapes": True}, {"escapes": False}])
    return True


def unescaped(text: str) -> str:
    return _BACKSLASHED.sub(_meaning, text) if "\\" in text else text


def _meaning(match: re.Match[str]) -> str:
    if match.lastgroup != "escape":
        return match[0]
    return "'" if match[0] == r"\'" else str(json.loads(f'"{match[0]}"'))
