"""Making each answer to a question complete, so that one pasted command is enough."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from sentiboard.errors import InputError, Question

_PATIENCE = 10  # seconds spent on trying answers, after which the rest are offered untried
_MOST_CHOICES = 30


def completed(question: Question, read: Callable[..., object]) -> InputError:
    """Try each choice: drop those that fail, and fill in those that lead to a further question."""
    deadline = time.monotonic() + _PATIENCE
    causes = [question.cause]
    failures = []
    choices: list[Mapping[str, Any]] = []
    pending = list(question.choices)
    seen = list(pending)
    while pending and len(choices) < _MOST_CHOICES and time.monotonic() < deadline:
        choice = pending.pop(0)
        try:
            read(**choice)
            choices.append(choice)
        except Question as further:
            fuller = [{**choice, **extra} for extra in further.choices]
            pending[:0] = [each for each in fuller if each not in seen]
            seen += fuller
            causes.append(further.cause)
            failures.append(further.cause)
        except InputError as error:
            failures.append(str(error))
    choices = [*choices, *pending][:_MOST_CHOICES]
    if not choices:
        return InputError(". Besides, ".join([question.cause, *failures[:1]]))
    is_fuller = any(choice not in question.choices for choice in choices)
    return Question(". Besides, ".join(causes[:2]) if is_fuller else question.cause, choices)
