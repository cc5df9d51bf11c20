"""What people call columns, splits and the forms of files."""

import os
import re
import unicodedata
from decimal import Decimal
from pathlib import Path
from typing import Literal

Format = Literal[
    "delimited", "json", "excel", "parquet", "arrow", "fasttext", "lines", "trees", "texts"
]

TEXTS = {"text", "sentence", "review", "content", "body", "comment", "tweet", "document"}
TEXTS |= {"message", "utterance", "phrase", "question", "tree"}
LABELS = {"label", "labels", "class", "sentiment", "target", "polarity", "gold", "truth", "y"}
IDS = {"id", "idx", "index", "uid"}
SPLIT_COLUMNS = {"split", "set", "subset", "partition"}
_OTHER_COLUMNS = {"rating", "stars", "score", "category", "topic", "intent", "emotion"}
_OTHER_COLUMNS |= {"prediction", "answer"}
SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}
# These name a split only on their own, since `tweet_eval` and `SemEval` are datasets.
SPLIT_WORDS = SPLITS | {"eval": "dev", "evaluation": "dev", "holdout": "test", "heldout": "test"}
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")  # any other comma is decimal
_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d*)?(e[-+]?\d{1,2})?")


def key_of(spelling: str) -> str:
    """Equal for what a person takes for one spelling: `Positive ` and `positive`, 1.0 and 1."""
    words = unicodedata.normalize("NFKC", spelling).casefold().replace("\N{MINUS SIGN}", "-")
    key = " ".join(words.replace("\N{ZERO WIDTH SPACE}", "").replace("\ufeff", "").split())
    if _THOUSANDS.fullmatch(key):
        key = key.replace(",", "")
    if _NUMBER.fullmatch(key):
        number = Decimal(key.replace(",", ".")).normalize()
        return f"{number:f}" if number else "0"
    return re.sub(r"(?<=\w)\.$", "", key)


def words_of(name: str) -> list[str]:
    """`reviewText`, `review_text` and `Review text` are the same two words."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_column_name(cell: str) -> bool:
    if not re.fullmatch(r"[\w .#/-]{1,30}", cell):
        return False
    words = words_of(cell)
    return (
        len(words) in (1, 2) and words[-1] in TEXTS | LABELS | IDS | SPLIT_COLUMNS | _OTHER_COLUMNS
    )


def split_of(name: str) -> str | None:
    """The split that a file, folder or cell is named after, if it names just one."""
    splits = {SPLITS[word] for word in words_of(name) if word in SPLITS}
    return splits.pop() if len(splits) == 1 else split_called(name.partition(".")[0])


def split_called(name: str) -> str | None:
    """The split that the whole of a name stands for, as `Test set` or `held-out` does."""
    words = [word for word in words_of(name) if word not in ("set", "data", "split")]
    return SPLIT_WORDS.get("".join(words))


def name_of(path: Path) -> str:
    """A file's name, with any bytes that are not UTF-8 spelt out so that it can be stored."""
    return os.fsencode(path.name).decode(errors="backslashreplace")


def listed(names: list[str], most: int = 20) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
