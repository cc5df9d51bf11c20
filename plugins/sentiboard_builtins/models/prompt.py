"""Asking a language model on this machine."""

from dataclasses import KW_ONLY, asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec
import numpy as np
from msgspec import Meta
from scipy.special import softmax

from sentiboard import InputError
from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.language.likelihoods import Tokens, load_language_model
from sentiboard_builtins.language.prompts import DEFAULT_TEMPLATE, Prompts, check_template
from sentiboard_builtins.pretrained import Pretrained
from sentiboard_builtins.saving import State

_LEAST_ROOM = 8  # tokens for each text; with fewer, a score would mean nothing


@dataclass(eq=False, repr=False)
class Prompt(Pretrained):
    """An instruction-tuned language model, which picks the class name that it finds likeliest.

    `name` is a model on the Hugging Face hub, or a folder. Each text is cut to `max_tokens`, or
    further if the prompt would not fit.

    Parameters:
        shots: How many training texts the prompt shows first, each with its answer.
        template: The question, in which `{text}` and `{classes}` are filled in.
    """

    name: Path | str = "google/flan-t5-base"
    _: KW_ONLY
    shots: Annotated[int, Meta(ge=0)] = 0
    template: str = DEFAULT_TEMPLATE
    classes: tuple[str, ...] = ()
    random_state: int = 0

    takes: ClassVar[str] = "text"
    learns: ClassVar[bool] = False
    predicts_likeliest: ClassVar[bool] = True
    memory_per_byte: ClassVar[float] = 3  # 16-bit weights are read, and then doubled in size
    saved_as: ClassVar[str] = "prompt"

    def __post_init__(self) -> None:
        check_template(self.template)

    @property
    def uses_seed(self) -> bool:
        return self.shots > 0

    def fit(self, X: list[str], y: Any) -> Self:
        prompts = Prompts.drawn(self.template, self.classes, X, y, self.shots, self.random_state)
        self._load(prompts.names)
        self.prompts_ = self._with_shots_that_fit(prompts)
        return self

    def state(self, folder: Path) -> State:
        return super().state(folder) | {"prompts": asdict(self.prompts_)}

    @classmethod
    def restored(cls, state: State) -> Self:
        model = super().restored(state)
        model.prompts_ = msgspec.convert(state["prompts"], Prompts)
        model._load(model.prompts_.names)
        return model

    def predict(self, X: list[str]) -> Ints:
        predicted: Ints = self.predict_proba(X).argmax(axis=1)
        return predicted

    def predict_proba(self, X: list[str]) -> Floats:
        opening = self.model_.read_opening(self._shared_tokens())
        probabilities = np.zeros((len(X), len(self.classes)))
        for row, text in enumerate(X):
            scores = self.model_.log_likelihoods(self._tokens(text), self.replies_, opening)
            np.add.at(probabilities[row], self.class_of_reply_, softmax(scores))
        return probabilities

    def _load(self, names: list[str]) -> None:
        self.model_ = load_language_model(self.folder(), self.rounding(), self.place())
        self.replies_, self.class_of_reply_ = self._replies(names)
        self.longest_prompt_ = self.model_.context - max(map(len, self.replies_))

    def _replies(self, names: list[str]) -> tuple[list[Tokens], list[int]]:
        """The replies to choose among, and the class of each. A reply may begin with a capital."""
        class_of: dict[tuple[int, ...], int] = {}
        for index, name in enumerate(names):
            for spelling in (name, name[0].upper() + name[1:]):
                tokens = tuple(self.model_.reply_tokens(spelling))
                if self.model_.tokenizer.unk_token_id in tokens[:-1]:
                    continue  # it would get the probability of every unknown word
                class_of.setdefault(tokens, index)
            if index not in class_of.values():
                raise InputError(
                    f"{self.name} cannot spell the class name {name!r}, or tell it from another; "
                    "rename the class in the dataset, or choose a model that knows its language"
                )
        return [list(tokens) for tokens in class_of], list(class_of.values())

    def _with_shots_that_fit(self, prompts: Prompts) -> Prompts:
        """Give each shot, and the text to classify, an equal share of the room that is left."""
        without_texts = prompts.with_shots_cut(lambda text: "").messages("")
        taken = len(self.model_.prompt_tokens(without_texts))
        share = (self.longest_prompt_ - taken) // (self.shots + 1)
        if share < _LEAST_ROOM:
            raise InputError(
                f"the prompt takes {taken} of the model's {self.model_.context} tokens before any "
                "text is in it; use fewer shots, or a shorter template"
            )
        most = min(share, self.max_tokens)
        return prompts.with_shots_cut(lambda text: self.model_.cut(text, most))

    def _tokens(self, text: str) -> Tokens:
        """The prompt for a text. If it is too long, the text is cut, and never the question."""
        most = self.max_tokens
        while most > 0:
            shortened = self.model_.cut(text, most)
            tokens = self.model_.prompt_tokens(self.prompts_.messages(shortened))
            excess = len(tokens) - self.longest_prompt_
            if excess <= 0:
                return tokens
            most = min(most, len(self.model_.plain_tokens(shortened))) - excess
        raise InputError("the prompt leaves no room for a text; use fewer shots")

    def _shared_tokens(self) -> Tokens:
        """The tokens that come before the text, and so are the same in every prompt."""
        shared = []
        for one, other in zip(self._tokens("yes"), self._tokens("no"), strict=False):
            if one != other:
                break
            shared.append(one)
        return shared[:-1]  # the last might merge with the start of a text
