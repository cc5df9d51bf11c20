"""What people call columns and splits."""

import re
import unicodedata
from decimal import Decimal

TEXTS = {"text", "sentence", "review", "content", "body", "comment", "tweet", "document"}
TEXTS |= {"message", "utterance", "phrase", "question", "tree"}
LABELS = {"label", "class", "sentiment", "target", "polarity", "gold", "y", "prediction", "answer"}
IDS = {"id", "idx", "index", "uid"}
SPLIT_COLUMNS = {"split", "set", "subset", "partition"}
_MAYBE_LABELS = {"rating", "stars", "score", "category", "topic", "intent", "emotion"}
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def key_of(spelling: str) -> str:
    """Equal for what a person takes for one spelling: `Positive ` and `positive`, 1.0 and 1."""
    words = unicodedata.normalize("NFKC", spelling).casefold().replace("\N{MINUS SIGN}", "-")
    key = " ".join(words.replace("\N{ZERO WIDTH SPACE}", "").replace("\ufeff", "").split())
    if re.fullmatch(r"[-+]?\d{1,15}([.,]\d*)?(e[-+]?\d{1,2})?", key):
        number = Decimal(key.replace(",", "."))
        return str(int(number)) if number == int(number) else key
    return re.sub(r"(?<=\w)\.$", "", key)


def words_of(name: str) -> list[str]:
    """`reviewText`, `review_text` and `Review text` are the same two words."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_column_name(cell: str) -> bool:
    known = TEXTS | LABELS | IDS | SPLIT_COLUMNS | _MAYBE_LABELS
    return (
        bool(re.fullmatch(r"[\w .#/-]{1,30}", cell))
        and 0 < len(words := words_of(cell)) <= 2
        and words[-1] in known
    )


def split_of(name: str) -> str | None:
    """The split that a file, folder or cell is named after, if it names just one."""
    splits = {_SPLITS[word] for word in words_of(name) if word in _SPLITS}
    return splits.pop() if len(splits) == 1 else None
