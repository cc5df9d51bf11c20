"""The prompts that `prompt` and `chat` share: a template, the class names, and some shots.

A shot is a training text with its answer, which the prompt shows before the text to classify.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import regex

from sentiboard import InputError

DEFAULT_TEMPLATE = (
    "Classify the text as one of: {classes}. Reply with the class only.\n\nText: {text}\nClass:"
)

Message = dict[str, str]  # with a role and a content, as chat models take it

_PLACEHOLDER = re.compile(r"\{(text|classes)\}")
_NUMBERED = re.compile(r"((label|class|category) ?\d)?[\d ]*")  # as in 0, -1, LABEL_0 or class 2


class Shot(NamedTuple):
    text: str
    answer: str


@dataclass(frozen=True)
class Prompts:
    """Makes the messages that ask for a text's class."""

    template: str
    names: list[str]  # of the classes, as the model reads them
    shots: list[Shot]

    @classmethod
    def drawn(
        cls, template: str, classes: Sequence[str], X: Sequence[str], y: Any, shots: int, seed: int
    ) -> Self:
        """Prompts whose shots are drawn from the training texts `X`, of the classes `y`."""
        check_template(template)
        template = template.replace("\\n", "\n")  # a spec keeps its backslashes, for Windows paths
        names = readable_names(classes)
        labels = np.asarray(y)
        chosen = _draw_evenly(labels, shots, np.random.default_rng(seed))
        return cls(template, names, [Shot(X[index], names[labels[index]]) for index in chosen])

    def with_shots_cut(self, cut: Callable[[str], str]) -> Self:
        return replace(self, shots=[Shot(cut(shot.text), shot.answer) for shot in self.shots])

    def messages(self, text: str) -> list[Message]:
        """A question and an answer for each shot, and then the question about `text`.

        The paragraphs before the one with {text} are the instruction, which is given only once.
        """
        before_text = self.template[: self.template.index("{text}")]
        paragraphs, blank_line, _ = before_text.rpartition("\n\n")
        instruction = paragraphs + blank_line
        question = self.template.removeprefix(instruction)

        messages = []
        for shot in self.shots:
            messages.append({"role": "user", "content": self._filled(question, shot.text)})
            messages.append({"role": "assistant", "content": shot.answer})
        messages.append({"role": "user", "content": self._filled(question, text)})
        messages[0]["content"] = self._filled(instruction, "") + messages[0]["content"]
        return messages

    def _filled(self, part: str, text: str) -> str:
        """Fill in the placeholders in one pass, so that braces in a text or a name stay text."""
        values = {"text": text, "classes": ", ".join(self.names)}
        return _PLACEHOLDER.sub(lambda match: values[match[1]], part)


def check_template(template: str) -> None:
    if template.count("{text}") != 1:
        raise InputError("template must hold {text} once, where each text goes")
    for name in re.findall(r"\{(\w+)\}", template):
        if name not in ("text", "classes"):
            raise InputError(f"template holds {{{name}}}; only {{text}} and {{classes}} are filled")


def readable_names(classes: Sequence[str]) -> list[str]:
    """The class names with spaces for underscores, if a model could tell what they mean."""
    advice = "rename the classes in the dataset, as in "
    advice += 'table("reviews.csv", labels={0: negative, 1: positive})'
    seen: dict[str, str] = {}
    for name in classes:
        words = " ".join(words_of(name))
        if _NUMBERED.fullmatch(words):
            raise InputError(f"the class name {name!r} tells a language model nothing; {advice}")
        if words in seen:
            raise InputError(f"the class names {seen[words]!r} and {name!r} read alike; {advice}")
        seen[words] = name
    return [" ".join(name.replace("_", " ").split()) for name in classes]


def words_of(text: str) -> list[str]:
    """The words in lower case. Unlike `re`, `regex` keeps a vowel sign within its word."""
    return regex.findall(r"[^\W_]+", text.casefold())


def _draw_evenly(labels: np.ndarray, count: int, rng: np.random.Generator) -> list[int]:
    """The indices of `count` examples. The classes take turns, for as long as each has any left."""
    if count > len(labels):
        raise InputError(f"shots={count} is more than the {len(labels)} training examples")
    piles = []
    for label in rng.permutation(np.unique(labels)):
        members = np.flatnonzero(labels == label)
        piles.append(list(rng.permutation(members)))
    chosen: list[int] = []
    while len(chosen) < count:
        chosen += [int(pile.pop()) for pile in piles if pile]
    chosen = chosen[:count]
    rng.shuffle(chosen)  # or the order of the answers would repeat, and give the next one away
    return chosen
