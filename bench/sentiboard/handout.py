"""The examples of a split, as a table that gives no label away."""

from sentiboard.data.dataset import Dataset
from sentiboard.errors import unknown
from sentiboard.tables.table import Table


def handout_of(dataset: Dataset, split: str) -> Table:
    """The rows are in the order of their texts' hashes, since files are often sorted by class."""
    if split not in dataset.splits:
        raise unknown("split", split, dataset.splits)
    examples = dataset.splits[split]
    examples = examples[sorted(range(len(examples)), key=examples.hashes.__getitem__)]
    columns = {"text": examples.texts}
    if examples.ids:
        columns = {"id": examples.ids} | columns
    if split == "train":
        columns["label"] = examples.labels
    return Table(list(columns), [list(columns.values())], rows=len(examples))


def is_a_handout(columns: list[str]) -> bool:
    """One with labels does not count, since it could be anybody's dataset."""
    return columns in (["text"], ["id", "text"])
