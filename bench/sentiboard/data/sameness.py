"""When two texts count as the same. Splits, the overlap check and the bootstrap all ask here."""

import re
import unicodedata
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

# These are in ASCII, because in Chinese or Japanese no space parts them from the words beside them.
_LINK = re.compile(
    r"""\bhttps?(?:://[!-~]*|url\b|\b)  # in full, or as corpora leave it
      | \bwww\.[!-~]+
      | (?<![\w.-])[\w.-]+\.[a-z]{2,3}/[!-~]+""",
    re.ASCII | re.VERBOSE,
)
_HANDLE = re.compile(r"(?:\brt\W{0,3}@ ?|(?<!\w)@)(?:\w+|[^\s:]+(?=[\s:]))", re.ASCII)
_RETWEET = re.compile(r"\W*rt\b")
# Punctuation that is spelt with letters, and what stands in for a handle or a link.
_MARKUP = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#x?[0-9a-f]+);|-[lr][rsc]b-|<(?:user|url)>")
_GAP_BETWEEN_DIGITS = re.compile(r" (?<=\d ) *(?=\d)")


class _WordCharacters(dict[int, str]):
    """A table for `str.translate`. Letters, digits and their accents stay; the rest are spaces."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        styles_an_emoji = 0xFE00 <= code <= 0xFE0F
        kept = category[0] in "LN" or (category in ("Mn", "Mc") and not styles_an_emoji)
        self[code] = character if kept else " "
        return self[code]


_WORD_CHARACTERS = _WordCharacters()


def wording(text: str) -> str:
    """The letters and digits that a text shares with its near-copies.

    `RT @ann: Great film!! 👍 https://t.co/x` and `great film` both give `greatfilm`. A text with no
    words is known by its emoji and punctuation instead, and one that is only handles and links by
    those, so that such texts do not all become one.
    """
    folded = unicodedata.normalize("NFKC", text.casefold()).casefold()
    message = _without_handles_and_links(folded)
    words = message.translate(_WORD_CHARACTERS)
    words = _GAP_BETWEEN_DIGITS.sub(".", words)  # 1.5 is not 15
    return words.replace(" ", "") or "".join(message.split()) or "".join(folded.split())


def fingerprints(texts: Iterable[str]) -> NDArray[np.uint64]:
    """A number for each text, which is equal for texts with the same wording."""
    digests = bytearray()
    for text in texts:
        digests += blake2b(wording(text).encode(errors="surrogatepass"), digest_size=8).digest()
    return np.frombuffer(digests, "<u8")


def _without_handles_and_links(text: str) -> str:
    # Most texts have none of these, and looking with `in` costs far less than a pattern does.
    if "/" in text or "http" in text or "www." in text:
        text = _LINK.sub(" ", text)
    if "@" in text:
        text = _HANDLE.sub(" ", text)
    if "&" in text or "b-" in text or "<u" in text:
        text = _MARKUP.sub(" ", text)
    prefix = _RETWEET.match(text)
    return text[prefix.end() :] if prefix else text
