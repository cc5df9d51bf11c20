"""Files with a label and a text on each line, and treebanks."""

import re
from collections import Counter
from collections.abc import Iterator

from sentiboard.data.readers.grid import Grid, labelled
from sentiboard.data.text import MAX_LINE
from sentiboard.data.trees import parse_tree
from sentiboard.errors import InputError, Question, located

Lines = list[tuple[int, str]]

_FASTTEXT = re.compile(r"(?:^|[ \t]+)__label__([^ \t]+)")
_GLUED = re.compile(r"(?P<head>[-+]?\w+)(?P<mark>[^\w\s.])(?P<tail>.+)")
_SPACES = re.compile(r"[ \t]+")
_PLAIN_LABEL = re.compile(r"[-+]?\d+(\.\d+)?|pos(itive)?|neg(ative)?|neu(tral)?|spam|ham", re.I)
# Words that start sentences, or the lines of YAML.
_NO_LABEL = re.compile(
    r"an?|the|this|that|these|those|my|y?our|his|her|its?|their|i|you|s?he|we|they|there"
    r"|what|how|who|why|when|where|in|on|at|if|but|and|so|very|not|is|was|rt|der|die|das|ich|les?"
    r"|text:?|label:?",
    re.IGNORECASE,
)


def fasttext_grid(name: str, lines: Lines, certain: bool) -> Grid:
    labels = []
    for number, line in lines:
        count = line.count("__label__")
        if count > 1:
            raise InputError(f"{name}, line {number} has {count} labels; an example takes one")
        labels.append("".join(_FASTTEXT.findall(line)).rstrip(",;"))
    if not certain:
        _ask_about_glue(name, lines, labels, "fasttext")
    texts = [_FASTTEXT.sub("", line).lstrip(" \t") for _, line in lines]
    return labelled(name, labels, texts, [number for number, _ in lines])


def _ask_about_glue(name: str, lines: Lines, labels: list[str], format: str) -> None:
    """In `pos:Fine film` the label runs into the text, but `DESC:manner` is one label."""
    parts = [match for match in map(_GLUED.fullmatch, set(labels)) if match]
    if not parts:
        return
    mark = Counter(match["mark"] for match in parts).most_common(1)[0][0]
    parts = [match for match in parts if match["mark"] == mark]
    heads = {match["head"] for match in parts}
    tails = Counter(match["tail"] for match in parts)
    # A text's first word may follow any label, while a subclass keeps to its own class.
    is_free = _are_plain(list(heads)) or len(tails) < 0.8 * len(parts)
    is_glued = len(parts) > 3 * len(heads) and len(parts) > len(set(labels)) / 2 and is_free
    if is_glued or (format == "fasttext" and mark in ",;|"):
        row = next(row for row, label in enumerate(labels) if mark in label)
        cause = f"{name}, line {lines[row][0]}: a space is missing after the label"
        choices = [{"format": format, "separator": mark}, {"format": format}]
        raise Question(f"{cause}, unless {labels[row][:40]!r} is one label", choices)


def final_mark(lines: list[str], marks: str = r"[@#~^|]+|::+|=>|->") -> str | None:
    """The mark before a label that ends every line, as `@` in `It works .@positive`."""
    ending = re.compile(rf"({marks}) ?([\w+-]{{1,30}}) *$")
    endings = [ending.search(line[-50:]) for line in lines if line.strip()]
    found = [match for match in endings if match]
    if len(found) < len(endings) or len({match[1] for match in found}) != 1:
        return None
    labels = {match[2] for match in found}
    return found[0][1] if 2 <= len(labels) <= max(2, len(found) / 2) else None


def have_marked_labels(lines: list[str]) -> bool:
    """Whether lines plainly carry labels of their own, and so are not the texts of one class."""
    sample = [line for line in lines if line][:1000]
    marked = [
        line
        for line in sample
        if re.search(r'__label__|\t|^\(\S+ \(|^\{"', line)
        or _PLAIN_LABEL.fullmatch(re.split(r"[ ,;|@:]", line.replace('"', ""))[0])
    ]
    last_words = [re.split(r"[ ,;|@:]", line[-50:])[-1] for line in sample]
    endings = list(filter(_PLAIN_LABEL.fullmatch, last_words))
    if len(endings) > 0.9 * len(sample) and _are_few_and_plain(endings):
        return True
    return len(marked) > 0.9 * len(sample) or bool(final_mark(sample, r"[@#~^|,;]+|::+"))


def leading_labels(lines: list[str]) -> set[str]:
    """The first words of the lines, if there are several and they look like labels."""
    words, rests = _first_words([line for line in lines if line])
    return set(words) if len(set(words)) > 1 and _are_labels(words, rests) else set()


def label_first_grid(name: str, lines: Lines, certain: bool) -> Grid:
    """A label and then the text. Two labels, as in `topic label id text`, become columns."""
    numbers = [number for number, _ in lines]
    labels, texts = _first_words([line for _, line in lines])
    if certain:
        return labelled(name, labels, texts, numbers)
    _ask_about_glue(name, lines, labels, "lines")
    seconds, rest = _first_words(texts)
    if len(lines) >= 20 and _are_few_and_plain(seconds) and any(rest):
        ids, after_ids = _first_words(rest)
        has_ids = all(re.search(r"\d", word) for word in ids)
        columns = [labels, seconds, ids, after_ids] if has_ids else [labels, seconds, rest]
        return Grid(name, None, columns, numbers)
    if not _are_labels(labels, texts):
        ends = [line.rpartition(" ") for _, line in lines]
        last_words = [word for _, _, word in ends]
        if _are_few_and_plain(last_words) and any(texts):
            return labelled(name, last_words, [text for text, _, _ in ends], numbers)
        examples = ", ".join(repr(word[:20]) for word, _ in Counter(labels).most_common(3))
        marks = [mark for mark in "@#~^:=" if all(mark in line for _, line in lines)]
        choices = [{"separator": mark} for mark in marks]
        if len(set(labels)) <= max(10, len(labels) / 5):
            choices.append({"format": "lines"})
        raise Question(
            f"{name} has no columns, and its lines do not seem to start with labels, but with "
            f"words such as {examples}",
            choices,
        )
    return labelled(name, labels, texts, numbers)


def _first_words(lines: list[str]) -> tuple[list[str], list[str]]:
    parts = [_SPACES.split(line, maxsplit=1) for line in lines]
    return [part[0] for part in parts], ["".join(part[1:]) for part in parts]


def _are_plain(words: list[str]) -> bool:
    return all(map(_PLAIN_LABEL.fullmatch, set(words)))


def _are_few_and_plain(words: list[str]) -> bool:
    return 2 <= len(set(words)) <= min(10, len(words) / 2) and _are_plain(words)


def _are_labels(words: list[str], rests: list[str]) -> bool:
    """Whether the first words of lines are labels, and not the starts of sentences or of code."""
    counts = Counter(words)
    lone = list(counts.values()).count(1)
    if lone > 1 + len(words) / 20 or rests.count("") > len(rests) / 4:
        return False
    if _are_plain(words) or counts.keys() == {"+", "-"}:
        return True
    odd = [w for w in counts if _NO_LABEL.fullmatch(w) or not re.fullmatch(r"\w[\w:./&+-]*", w)]
    pairs = zip(words, rests, strict=True)
    sentences = [word for word, rest in pairs if word.istitle() and rest[:1].islower()]
    return len(odd) < len(counts) / 4 and len(sentences) < len(words) / 2


def treebank_grid(name: str, lines: Lines) -> Grid:
    trees = dict(_whole_trees(name, lines))
    labels = []
    for number, tree in trees.items():
        with located(f"{name}, line {number}"):
            labels.append(parse_tree(tree).labels[-1])
    return Grid(name, ["label", "tree"], [labels, list(trees.values())], list(trees))


def _whole_trees(name: str, lines: Lines) -> Iterator[tuple[int, str]]:
    """A tree may be indented over several lines."""
    parts: Lines = []
    depth = size = 0
    for number, line in lines:
        parts.append((number, line))
        size += len(line)
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            yield parts[0][0], " ".join(part for _, part in parts)
            parts = []
            depth = size = 0
        elif size > MAX_LINE:
            break
    if parts:
        start = parts[0][0]
        raise InputError(f"{name}, line {start}: malformed tree: its brackets are never closed")
