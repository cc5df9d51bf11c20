"""Putting a question about a dataset to the user, with answers that are ready to paste."""

import shlex
from collections.abc import Mapping
from typing import Any

from sentiboard.errors import Question
from sentiboard.folders import personal
lazy from sentiboard.boards.notation import format_value


def with_answers(question: Question, arguments: list[str]) -> str:
    """The question, and then something to paste for each of its choices.

    Where it can be, that is the user's own command, whose `arguments` are given, with the choice
    filled in. Otherwise it is a spec to write in the board file.
    """
    if not question.rewritten:
        return str(question)
    if not question.place:
        commands = [_with_spec(arguments, question.spec, new) for new in question.rewritten]
        if arguments in commands:  # the spec is not on the command line after all
            return str(question)
    elif question.component:
        commands = [arguments + _settings(question.component, one) for one in question.choices]
    else:
        specs = [_toml_string(spec) for spec in question.rewritten]
        return question.followed_by(f"In {question.place}, write", specs)
    return question.followed_by("Run", [shlex.join(["sentiboard", *words]) for words in commands])


def _with_spec(arguments: list[str], old: str, new: str) -> list[str]:
    swaps = {f"{flag}{old}": f"{flag}{new}" for flag in ("", "--dataset=", "--test=")}
    return [swaps.get(word, word) for word in arguments]


def _settings(component: str, choice: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in choice.items():
        words += ["--set", f"{component}.{name}={personal(format_value(value))}"]
    return words


def _toml_string(text: str) -> str:
    if "'" not in text:
        return f"'{text}'"
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
