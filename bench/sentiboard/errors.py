"""The two ways in which things go wrong, and how they are put to the user."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

# Control codes, and the marks that reorder or break the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FEW_CHOICES = 5
_MOST_CHOICES = 24


class InputError(ValueError):
    """Something that the user gave is wrong. The message says what, and where."""


class Question(InputError):
    """Input that can be read in several ways, among which the user must choose.

    Each of the `choices` is a set of parameters that would settle it, such as {"label": "stars"}.
    The other attributes are empty until the question reaches code that knows the dataset's spec.
    """

    def __init__(self, cause: str, choices: Sequence[Mapping[str, Any]]) -> None:
        super().__init__(cause, choices)
        self.cause = cause
        self.choices = choices
        self.spec = ""  # as the user wrote it
        self.rewritten: Sequence[str] = ()  # the spec with each choice filled in
        self.place = ""  # the file and line of the spec, if it stands in a board file
        self.component = ""  # the NAME in `--set NAME.PARAM=VALUE`, if that changes nothing else

    def __str__(self) -> str:
        if self.rewritten:
            return self.followed_by("Write", self.rewritten)
        return self.followed_by("Give", [_as_arguments(choice) for choice in self.choices])

    def followed_by(self, verb: str, answers: Sequence[str]) -> str:
        """The cause, an instruction that begins with `verb`, and a line for each answer."""
        lead = f"{verb} one of these:" if len(answers) > 1 else f"{verb} this:"
        return "\n  ".join([f"{self.cause}. {lead}", *answers])


def _as_arguments(choice: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in choice.items())


class RunError(RuntimeError):
    """A plugin's code raised, crashed or ran out of time."""

    def __init__(self, message: str, traceback: str = "", output: str = "") -> None:
        super().__init__(message)
        self.traceback = traceback
        self.output = output  # what the plugin printed


def unknown(kind: str, name: object, known: Iterable[object], see: str = "") -> InputError:
    """The error for a name that does not exist, with the nearest one that does.

    `see` is a command that lists the names, for when they are too many for one line.
    """
    choices = list(dict.fromkeys(map(str, known)))
    listed = ", ".join(choices[:_MOST_CHOICES])
    in_another_case = [choice for choice in choices if choice.casefold() == str(name).casefold()]
    near = in_another_case or get_close_matches(str(name), choices, n=1)
    if not choices:
        advice = "there are none to choose from"
    elif near:
        advice = f"did you mean {near[0]!r}?"
        # A name that looks alike may mean something else, so a short list is given whole.
        if 1 < len(choices) <= _FEW_CHOICES:
            advice += f" The choices are: {listed}"
    elif len(choices) <= _MOST_CHOICES:
        advice = f"choose from: {listed}"
    elif see:
        advice = f"`{see}` shows the choices"
    else:
        advice = f"choose from: {listed}, and {len(choices) - _MOST_CHOICES:,} more"
    return InputError(f"unknown {kind} {name!r}; {advice}")


def matching(kind: str, patterns: Iterable[str], known: Collection[str]) -> set[str]:
    """The known names that were asked for. Any other must be a pattern, like `*tree*`."""
    found = set()
    for pattern in patterns:
        if pattern in known:
            found.add(pattern)
            continue
        matches = [name for name in known if fnmatchcase(name, pattern)]
        if not matches:
            raise unknown(kind, pattern, known)
        found.update(matches)
    return found


def differences(ours: Mapping[str, str], theirs: Mapping[str, str]) -> list[str]:
    """Each fact about two environments that is not the same in both."""
    return [
        f"{name} {ours.get(name, 'absent')} against {theirs.get(name, 'absent')}"
        for name in {**ours, **theirs}
        if ours.get(name) != theirs.get(name)
    ]


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any `InputError` raised inside, unless it is empty."""
    try:
        yield
    except Question as question:
        if place:
            question.cause = f"{place}: {question.cause}"
        raise
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
