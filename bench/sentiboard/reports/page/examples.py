"""The scored examples that the page quotes: a few of each class, and all that it can search."""

import json
from collections import defaultdict
from heapq import nsmallest
from typing import Any, NamedTuple

import numpy as np

from sentiboard.errors import printable
from sentiboard.reports.answers import ScoredSet
from sentiboard.reports.breakdowns import Example, Panel
from sentiboard.reports.results import Result
from sentiboard.store.records import Explanation, Specimen

LONGEST_TEXT = 10_000  # characters
_LONGEST_SAMPLE = 240
_LEGIBLE_LENGTHS = range(6, 31)  # tokens
_FEW_CLASSES = 12  # which get two samples each
_BYTES_A_SYSTEM = 8  # about as many as an answer and its share of the seeds take


class ClassSample(NamedTuple):
    name: str
    examples: int
    texts: list[str]


def class_samples(scored: ScoredSet, has_texts: bool) -> list[ClassSample]:
    """They are picked by hash, so that no system's answers sway the choice."""
    record = scored.record

    def preference(position: int) -> tuple[bool, bool, str]:
        length = record.lengths[position]
        return length == 0, length not in _LEGIBLE_LENGTHS, record.hashes[position]

    by_class = defaultdict(list)
    for position in range(scored.size):
        by_class[record.gold[position]].append(position)
    count = 2 if len(scored.classes) <= _FEW_CLASSES else 1
    samples = []
    for label, name in enumerate(scored.classes):
        chosen = nsmallest(count, by_class[label], key=preference) if has_texts else []
        texts = [Example(scored, position).text(_LONGEST_SAMPLE) or "" for position in chosen]
        samples.append(ClassSample(name, len(by_class[label]), texts))
    return samples


class Explained(NamedTuple):
    specimen: Specimen
    explanation: Explanation
    gold: str
    predicted: str


def explained(result: Result) -> list[Explained]:
    """What the first seed's model said about the specimens."""
    answers = result.first
    scored = answers.scored
    specimens = scored.texts.specimens if scored.texts else []
    return [
        Explained(
            specimen,
            explanation,
            gold=scored.classes[scored.gold[specimen.row]],
            predicted=result.answer_names[answers.classes[specimen.row]],
        )
        for specimen, explanation in zip(specimens, answers.run.explanations, strict=False)
    ]


class Searchable(NamedTuple):
    content: dict[str, Any]  # for examples.js
    held: int
    total: int
    shortened: int  # how many of the held texts are cut


def searchable(results: list[Result], judges: list[Result], most_bytes: int) -> Searchable:
    """As many examples as fit, with each result's answers. The hardest for `judges` come first."""
    panel = Panel(results)
    usual = {result: panel.usual_answers(result) for result in results}
    votes = np.maximum(sum(usual[result].seen for result in judges), 1)
    wrong = sum(usual[result].wrong for result in judges) / votes
    unstable = sum(usual[result].departing for result in judges) / votes

    kept, ids, texts = [], [], []
    # Rounded, so that equal shares tie whatever order they were summed in.
    for place in np.argsort(-np.round(wrong, 9), kind="stable").tolist():
        own_id = printable(panel.ids[place])
        text = printable(panel.examples[place].text(LONGEST_TEXT) or "")
        most_bytes -= _bytes_of([own_id, text]) + _BYTES_A_SYSTEM * (len(results) + 2)
        if most_bytes < 0:
            break
        kept.append(place)
        ids.append(own_id)
        texts.append(text)

    def percentages(shares: Any) -> Any:
        return np.round(100 * shares[kept]).astype(int).tolist()

    content = {
        "classes": [printable(name) for name in panel.classes],
        "ids": ids,
        "texts": texts,
        "gold": panel.gold[kept].tolist(),
        "wrong": percentages(wrong),
        "unstable": percentages(unstable),
        "systems": [
            {"answers": own.classes[kept].tolist(), "departing": percentages(own.departing)}
            for own in usual.values()
        ],
    }
    shortened = sum(1 for text in texts if len(text) >= LONGEST_TEXT and text.endswith("…"))
    return Searchable(content, len(kept), len(panel.examples), shortened)


def _bytes_of(texts: list[str]) -> int:
    """As JSON inside HTML, where each of four signs is spelt with five more characters."""
    written = json.dumps(texts, ensure_ascii=False)
    return len(written.encode()) + 5 * sum(map(written.count, "<>&'"))
