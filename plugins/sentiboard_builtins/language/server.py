"""An OpenAI-compatible server, at the address that the user's environment gives."""

import hashlib
import os
from http import HTTPStatus
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec
lazy import openai

from sentiboard import InputError, RunError
from sentiboard_builtins.language.kept_replies import Reply

_RETRIES = 8  # the client waits longer each time: about 40 seconds in all, or as the server asks
_NO_KEY = "none"  # the client insists on a key, which a server of one's own may not need
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and may be a word of an honest reply
_LONGEST_QUOTE = 300


def address() -> str:
    """There is no default, so that no text leaves the machine unless the user has said where to."""
    given = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")
    advice = "set OPENAI_BASE_URL to your server's address, such as http://localhost:8000/v1"
    if not given:
        raise InputError(f"it sends your texts to a server, and has no default one; {advice}")
    try:
        parts = urlsplit(given)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:  # it is never quoted, since it may hold a password
        raise InputError(f"the address is not one of http or https; {advice}")
    return given


def address_digest() -> str:
    """Tells one server from another, without putting its address in the results."""
    return hashlib.sha256(address().encode()).hexdigest()[:12]


def api_key() -> str:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):  # the client's own error would quote it
        raise InputError("OPENAI_API_KEY holds a character that no key has; copy it again")
    return key or _NO_KEY


class Server:
    """Use it in a `with` block. Several threads may ask at once."""

    def __init__(self) -> None:
        self._key = api_key()
        self._client = openai.OpenAI(base_url=address(), api_key=self._key, max_retries=_RETRIES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def ask(self, request: dict[str, Any]) -> Reply:
        """The reply to one request. The client's errors are dropped, as they may quote the key."""
        try:
            response = self._client.chat.completions.with_raw_response.create(**request)
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.message) from None
        except openai.APIConnectionError:
            raise RunError("the server at OPENAI_BASE_URL does not answer") from None
        try:
            completion = msgspec.json.decode(response.content, type=_Completion)
            choice = completion.choices[0]
        except msgspec.DecodeError, IndexError:
            raise RunError(
                "the server's answer is no chat completion; OPENAI_BASE_URL usually ends in /v1"
            ) from None
        usage = completion.usage or _Usage()
        return Reply(
            text=self._without_key(choice.message.content or ""),
            was_cut=choice.finish_reason == "length",
            prompt_tokens=usage.prompt_tokens,
            reply_tokens=usage.completion_tokens,
        )

    def _refusal(self, status: int, message: str) -> Exception:
        """Bad input if asking again cannot help, and otherwise a failure of this run alone."""
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            # Its message is left out, since servers quote a part of the key there.
            return InputError(f"the server denies access ({status}); check OPENAI_API_KEY")
        said = " ".join(self._without_key(message).split())[:_LONGEST_QUOTE]
        may_pass = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
        if status in may_pass or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return RunError(f"the server keeps failing; the replies so far are kept ({said})")
        if status == HTTPStatus.NOT_FOUND:
            return InputError(f"check the model's name and OPENAI_BASE_URL ({said})")
        return InputError(f"the server refuses the request ({said})")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


# The parts of a chat completion that we read. The client would accept any shape without a check.


class _Message(msgspec.Struct):
    content: str | None = None  # None if the model declines to answer


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None
