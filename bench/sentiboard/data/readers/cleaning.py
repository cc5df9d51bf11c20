"""From cells to the texts that a model sees. Training and prediction must do this alike."""

from collections.abc import Sequence
from contextlib import suppress

from sentiboard.data.trees import Parse, parse_tree
from sentiboard.errors import InputError

_SPACES = " \t\n\r\0"


def joined(columns: Sequence[Sequence[str]]) -> Sequence[str]:
    """One text for each row, from one column or several."""
    return columns[0] if len(columns) == 1 else list(map(" ".join, zip(*columns, strict=True)))


def stripped(texts: Sequence[str]) -> list[str]:
    return [text.replace("\r\n", "\n").strip(_SPACES) for text in texts]


def as_parses(texts: Sequence[str]) -> list[Parse]:
    """The texts as trees if every one is a tree, and otherwise nothing."""
    with suppress(InputError):
        if all(text.startswith("(") for text in texts) and any(t.endswith("))") for t in texts):
            return list(map(parse_tree, texts))
    return []
