"""Loading a further test set once, and leaving it in the cache for one dataset's fits."""

from dataclasses import replace
from typing import NamedTuple

from sentiboard.data.dataset import Dataset
from sentiboard.data.further_sets import scored_part, unseen, with_classes
from sentiboard.errors import Question
from sentiboard.plugins.components import Component
from sentiboard.running.preparing import Prepared, build, in_the_cache, reads_of


class TestRequest(NamedTuple):
    """All that decides a further set's examples, but for its own source and the home dataset."""

    score: str  # the split that the board scores
    seen_splits: tuple[str, ...]  # those of the home dataset that fits train, stop or tune on
    sees_phrases: bool  # some row also trains on the labelled phrases of train
    balanced_trees: bool


def prepare_test(source: Component | Dataset, home: Prepared, request: TestRequest) -> Prepared:
    dataset = _built_to_be_scored(source)
    reads = reads_of(source)
    given = with_classes(scored_part(dataset, request.score), home.classes)
    home_splits = home.picker().sets
    seen = [home_splits[name] for name in request.seen_splits]
    if request.sees_phrases:
        seen.append(home_splits["train"].phrases(home.classes))
    examples = unseen(given, seen)
    cautions = []
    if len(examples) < len(given):
        shared = "texts or groups" if given.groups and seen[0].groups else "texts"
        places = " or ".join(request.seen_splits)
        if request.sees_phrases:
            places += ", or among the labelled phrases"
        cautions.append(
            f"Left out {len(given) - len(examples):,} of the {len(given):,} examples of this set, "
            f"because the systems may have learnt from their {shared}, which are in {places}."
        )
    if request.balanced_trees:
        examples = examples.with_balanced_trees()
    alone = Dataset(examples, classes=home.classes, note=dataset.note, remarks=dataset.remarks)
    return in_the_cache(alone, source, reads, cautions)


def _built_to_be_scored(source: Component | Dataset) -> Dataset:
    """Nothing is trained on this set, so two of the reader's questions have a safe answer.

    A column of authors or the like is taken for groups, which can only widen an interval. A column
    of splits that marks no training row is ignored.
    """
    try:
        return build(source)
    except Question as question:
        choice = dict(question.choices[0])
        ignores_splits = all(one.get("split", False) is False for one in question.choices)
        if isinstance(source, Dataset) or choice.keys() - {"group", "split"} or not ignores_splits:
            raise
        return build(replace(source, call=source.call.with_values(choice, [])))
