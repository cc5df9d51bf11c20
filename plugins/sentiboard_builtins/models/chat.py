"""Asking a language model on a server."""

from collections import Counter
from dataclasses import KW_ONLY, asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec
from msgspec import Meta

from sentiboard import InputError
from sentiboard_builtins.annotations import Count, NonNegative
from sentiboard_builtins.language.answers import class_in
from sentiboard_builtins.language.kept_replies import KeptReplies, Reply, Request
from sentiboard_builtins.language.prompts import DEFAULT_TEMPLATE, Prompts, check_template
from sentiboard_builtins.language.server import Server, address_digest, api_key
from sentiboard_builtins.saving import Saveable, State


@dataclass(eq=False, repr=False)
class Chat(Saveable):
    """A language model on the OpenAI-compatible server at OPENAI_BASE_URL, which gets your texts.

    OPENAI_API_KEY holds any API key. A reply that is no class counts as wrong. Replies are kept,
    and never asked for twice.

    Parameters:
        name: The server's name for the model.
        shots: How many training texts the prompt shows first, each with its answer.
        template: The question, in which `{text}` and `{classes}` are filled in.
        max_characters: Longer texts and shots are cut to this length.
        reply_tokens: The longest reply. A model that reasons before it answers needs far more than
            the default. With `none`, the server decides.
        temperature: Above 0, each seed is sent with its requests, and gets replies of its own. Use
            `none` for a model that refuses this setting; seeds then share replies.
        concurrency: The most requests in flight, over all the workers that share a cache folder.
        server: Leave this out. Sentiboard fills in a digest of the address, so that two servers
            never share a stored run.
    """

    name: str
    _: KW_ONLY
    shots: Annotated[int, Meta(ge=0)] = 0
    template: str = DEFAULT_TEMPLATE
    max_characters: Count = 2000
    reply_tokens: Count | None = 32
    temperature: NonNegative | None = 0.0
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4
    server: str | None = None
    classes: tuple[str, ...] = ()
    random_state: int = 0

    takes: ClassVar[str] = "text"
    learns: ClassVar[bool] = False
    may_abstain: ClassVar[bool] = True
    sends_requests: ClassVar[bool] = True
    saved_as: ClassVar[str] = "chat"

    def __post_init__(self) -> None:
        check_template(self.template)

    def pinned(self) -> dict[str, str]:
        """Put the server in the key, since two servers may mean different models by one name."""
        if not find_spec("openai"):
            raise InputError("it needs the extra: pip install 'sentiboard[chat]'")
        api_key()  # a key that cannot be sent is refused now, before any training
        server = self._checked_server()
        return {} if self.server else {"server": server}

    @property
    def uses_seed(self) -> bool:
        return self.shots > 0 or bool(self.temperature)

    def fit(self, X: list[str], y: Any) -> Self:
        self._checked_server()
        prompts = Prompts.drawn(self.template, self.classes, X, y, self.shots, self.random_state)
        self._start(prompts.with_shots_cut(self._cut))
        return self

    def state(self, folder: Path) -> State:
        """Another machine may reach the server by another address."""
        return super().state(folder) | {"server": None, "prompts": asdict(self.prompts_)}

    @classmethod
    def restored(cls, state: State) -> Self:
        model = super().restored(state)
        model._start(msgspec.convert(state["prompts"], Prompts))
        return model

    def _start(self, prompts: Prompts) -> None:
        self.prompts_ = prompts
        self.usage_: Counter[str] = Counter()
        self.remarks_: list[str] = []

    def predict(self, X: list[str]) -> list[int]:
        texts = [self._cut(text) for text in X]
        distinct = list(dict.fromkeys(texts))
        folder_name = self._checked_server()
        with Server() as server:
            kept = KeptReplies(folder_name, server.ask, self.concurrency)
            replies = kept.replies_to([self._request(text) for text in distinct])
        self._note(replies)
        answers = [class_in(reply.text, self.prompts_.names) for reply in replies]
        answer_to = dict(zip(distinct, answers, strict=True))
        return [answer_to[text] for text in texts]

    def _checked_server(self) -> str:
        """The digest of the address, if that is the one which this model was set up for."""
        present = address_digest()
        if self.server not in (None, present):
            raise InputError(
                f"server={self.server} stands for another address than OPENAI_BASE_URL now holds; "
                "set that back, or leave server out"
            )
        return present

    def _cut(self, text: str) -> str:
        """By characters, since only the server knows its tokens."""
        return text[: self.max_characters]

    def _request(self, text: str) -> Request:
        request: Request = {"model": self.name, "messages": self.prompts_.messages(text)}
        if self.reply_tokens is not None:
            request["max_completion_tokens"] = self.reply_tokens
        if self.temperature is not None:
            request["temperature"] = float(self.temperature)
        if self.temperature:  # each seed then has replies of its own, and so shows the variance
            request["seed"] = self.random_state
        return request

    def _note(self, replies: list[Reply]) -> None:
        """Count kept replies too, so that the usage is what this row would cost alone."""
        remarks = set(self.remarks_)
        for reply in replies:
            self.usage_["requests"] += 1
            if reply.prompt_tokens is None or reply.reply_tokens is None:
                remarks.add("The server did not count the tokens of every request.")
            else:
                self.usage_["prompt tokens"] += reply.prompt_tokens
                self.usage_["reply tokens"] += reply.reply_tokens
            if reply.was_cut:
                remarks.add("Some replies were cut short. A higher reply_tokens lets them finish.")
        self.remarks_ = sorted(remarks)
