"""How likely a local language model finds each of some replies to a prompt.

The network reads a prompt once. What it then remembers, its cache, is copied for each reply.
"""

import copy
import inspect
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
lazy from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from sentiboard import InputError
from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.language.loading import WholeModel, read_config
from sentiboard_builtins.language.prompts import Message

Tokens = list[int]

_REPLIES_AT_ONCE = 16  # each needs its own copy of the cache


class Reading(NamedTuple):
    """What a network knows after it has read a prompt."""

    next_logits: torch.Tensor  # (vocabulary,) for the first token of the reply
    cache: Any
    states: torch.Tensor | None = None  # (1, prompt, hidden) from the encoder, if there is one


class LanguageModel(WholeModel, ABC):
    @abstractmethod
    def prompt_tokens(self, messages: list[Message]) -> Tokens: ...

    @abstractmethod
    def reply_tokens(self, reply: str) -> Tokens:
        """With the token that ends it, or "card" would always be likelier than "card arrival"."""

    @abstractmethod
    def _read(self, prompt: Tokens, opening: Opening | None) -> Reading: ...

    @abstractmethod
    def _continued(self, reading: Reading, cache: Any, tokens: torch.Tensor) -> Any:
        """The network's output for some rows of `tokens`, each of which follows the prompt."""

    def read_opening(self, tokens: Tokens) -> Opening | None:
        """Read the tokens that all prompts begin with, if that saves this network any work."""
        return None

    def cut(self, text: str, most: int) -> str:
        """At `most` so many tokens of a text, which cannot end its own turn by a special token."""
        for token in self.tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, " ")
        tokens = self.plain_tokens(text)
        return text if len(tokens) <= most else str(self.tokenizer.decode(tokens[:most]))

    def plain_tokens(self, text: str) -> Tokens:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    def log_likelihoods(
        self, prompt: Tokens, replies: list[Tokens], opening: Opening | None = None
    ) -> Floats:
        """The logarithm of each reply's probability: (replies,)."""
        found = []
        with self.predicting():
            reading = self._read(prompt, opening)
            for start in range(0, len(replies), _REPLIES_AT_ONCE):
                found += self._scored(reading, replies[start : start + _REPLIES_AT_ONCE])
        return np.array(found)

    def _scored(self, reading: Reading, replies: list[Tokens]) -> list[float]:
        # Padding at the end needs no mask, since no token sees those that follow it.
        longest = max(map(len, replies))
        tokens = self._tensor([reply + [0] * (longest - len(reply)) for reply in replies])
        cache = copy.deepcopy(reading.cache)
        cache.reorder_cache(self._tensor([0] * len(replies)))  # its only row, once for each reply
        later_logits = self._continued(reading, cache, tokens[:, :-1]).logits
        first_logits = reading.next_logits.expand(len(replies), 1, -1)
        logits = torch.cat([first_logits, later_logits], dim=1)  # (replies, longest, vocabulary)
        of_tokens = logits.float().log_softmax(dim=2).gather(2, tokens[:, :, None])
        return [float(of_tokens[row, : len(reply)].sum()) for row, reply in enumerate(replies)]

    def _tensor(self, numbers: list[Any]) -> torch.Tensor:
        return torch.tensor(numbers, device=self.device)

    def _takes(self, parameter: str) -> bool:
        return parameter in inspect.signature(self.network.forward).parameters

    @property
    def _cache_name(self) -> str:
        """What this version of the library calls the cache, in arguments and in outputs."""
        return "cache" if self._takes("cache") else "past_key_values"


class Opening(NamedTuple):
    """The instruction and the shots, which are the same for every text, and their cache."""

    tokens: Tokens
    cache: Any


class EncoderDecoder(LanguageModel):
    """A model like Flan-T5, which reads the whole prompt as one text."""

    def prompt_tokens(self, messages: list[Message]) -> Tokens:
        after = {"user": "\n", "assistant": "\n\n"}
        text = "".join(message["content"] + after[message["role"]] for message in messages)
        return list(self.tokenizer(text.rstrip())["input_ids"])

    def reply_tokens(self, reply: str) -> Tokens:
        return list(self.tokenizer(text_target=reply)["input_ids"])

    def _read(self, prompt: Tokens, opening: Opening | None) -> Reading:
        states = self.network.get_encoder()(input_ids=self._tensor([prompt])).last_hidden_state
        start = self._tensor([[self.network.generation_config.decoder_start_token_id]])
        output = self.network(encoder_outputs=(states,), decoder_input_ids=start, use_cache=True)
        return Reading(output.logits[0, -1], output[self._cache_name], states)

    def _continued(self, reading: Reading, cache: Any, tokens: torch.Tensor) -> Any:
        assert reading.states is not None
        states = reading.states.expand(len(tokens), -1, -1)
        memory = {self._cache_name: cache, "use_cache": True}
        return self.network(encoder_outputs=(states,), decoder_input_ids=tokens, **memory)


class Causal(LanguageModel):
    """A chat model, which reads the prompt as a conversation."""

    def prompt_tokens(self, messages: list[Message]) -> Tokens:
        return self.plain_tokens(self._written(messages, add_generation_prompt=True))

    def reply_tokens(self, reply: str) -> Tokens:
        # Only the chat template knows which token ends a turn. It is not always the `eos_token`.
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "REPLY"}]
        ending = self._written(turns).rpartition("REPLY")[2].strip()
        end_of_turn = self.plain_tokens(ending)[0] if ending else self.tokenizer.eos_token_id
        return [*self.plain_tokens(reply), end_of_turn]

    def read_opening(self, tokens: Tokens) -> Opening | None:
        if not tokens:
            return None
        with self.predicting():
            return Opening(tokens, self._read(tokens, None).cache)

    def _written(self, messages: list[Message], **options: bool) -> str:
        # A model that thinks first would not begin its reply with a class.
        options |= {"tokenize": False, "enable_thinking": False}
        return str(self.tokenizer.apply_chat_template(messages, **options))

    def _read(self, prompt: Tokens, opening: Opening | None) -> Reading:
        options: dict[str, Any] = {"use_cache": True}
        if self._takes("logits_to_keep"):
            options["logits_to_keep"] = 1
        # At least one token must be left to read, since the logits come from the last.
        if opening and prompt[:-1][: len(opening.tokens)] == opening.tokens:
            options[self._cache_name] = copy.deepcopy(opening.cache)
            prompt = prompt[len(opening.tokens) :]
        output = self.network(input_ids=self._tensor([prompt]), **options)
        return Reading(output.logits[0, -1], output[self._cache_name])

    def _continued(self, reading: Reading, cache: Any, tokens: torch.Tensor) -> Any:
        return self.network(input_ids=tokens, use_cache=True, **{self._cache_name: cache})


def load_language_model(folder: Path, precision: str, device: str) -> LanguageModel:
    if read_config(folder).is_encoder_decoder:
        return EncoderDecoder(folder, AutoModelForSeq2SeqLM, precision, device)
    model = Causal(folder, AutoModelForCausalLM, precision, device)
    if not model.tokenizer.chat_template:
        raise InputError(
            "the model has no chat template, so it is probably not tuned to follow instructions; "
            "such a model's name often ends in Instruct"
        )
    return model
