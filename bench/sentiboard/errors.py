"""The two ways in which things go wrong, and how they are put to the user."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

# Control codes, and the marks that reorder or break the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """Something that the user gave is wrong. The message says what, and where."""


class Question(InputError):
    """Input that cannot be read without the user's word.

    Each of the `choices` is a set of parameters that would settle it, such as {"label": "stars"}.
    `spec` is the spec that lacks them, as the user wrote it, and `rewritten` has it with each
    choice filled in. Both are empty until the question reaches code that knows the spec.
    """

    def __init__(
        self,
        cause: str,
        choices: Sequence[Mapping[str, Any]],
        spec: str = "",
        rewritten: Sequence[str] = (),
    ) -> None:
        super().__init__(cause, choices, spec, rewritten)
        self.cause, self.choices = cause, choices
        self.spec, self.rewritten = spec, rewritten

    def __str__(self) -> str:
        if self.rewritten:
            return self.followed_by("Write", self.rewritten)
        return self.followed_by("Give", [_as_arguments(choice) for choice in self.choices])

    def followed_by(self, verb: str, answers: Sequence[str]) -> str:
        lead = f"{verb} one of these:" if len(answers) > 1 else f"{verb} this:"
        return "\n  ".join([f"{self.cause}. {lead}", *answers])


def _as_arguments(choice: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in choice.items())


class RunError(RuntimeError):
    """A plugin's code raised, crashed or ran out of time."""

    def __init__(self, message: str, traceback: str = "", output: str = "") -> None:
        super().__init__(message)
        self.traceback, self.output = traceback, output


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = [str(choice) for choice in known]
    if near := get_close_matches(str(name), choices, n=1):
        return InputError(f"unknown {kind} {name!r}; did you mean {near[0]!r}?")
    return InputError(f"unknown {kind} {name!r}; choose from: {', '.join(choices) or '(none)'}")


def differences(ours: Mapping[str, str], theirs: Mapping[str, str]) -> list[str]:
    """Each fact about two environments that is not the same in both."""
    names = [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]
    return [f"{n} {ours.get(n, 'absent')} against {theirs.get(n, 'absent')}" for n in names]


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where bad input was met. An empty `place` adds nothing."""
    try:
        yield
    except Question as question:
        question.cause = f"{place}: {question.cause}" if place else question.cause
        raise
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
