"""The names of words whose vectors depend on the text around them.

Models match the words of two vocabularies by spelling, and take a match to have the same vector.
So a word in context is spelt with its position and a digest of its text, and matches only itself.
"""

import hashlib
from collections.abc import Sequence

_MARK = "\0 at "  # no token of a real text has this in it


def names_in_context(words: Sequence[str], text: str) -> list[str]:
    """A name for each of the words of a text."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
    return [f"{word}{_MARK}{position} of {digest}" for position, word in enumerate(words)]


def is_in_context(vocabulary: Sequence[str]) -> bool:
    """Whether a vocabulary has such names, even as parts of those that `concat` makes."""
    return len(vocabulary) > 0 and _MARK in vocabulary[0]
