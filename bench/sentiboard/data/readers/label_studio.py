"""The JSON that Label Studio exports, in which each task has any number of annotations."""

from collections import Counter
from typing import Any

from sentiboard.data.readers.grid import Grid, Reading, from_columns
from sentiboard.errors import InputError

Task = dict[str, Any]


def is_export(records: list[Task]) -> bool:
    return all(
        isinstance(record.get("data"), dict) and "annotations" in record for record in records
    )


def grid_of(name: str, tasks: list[Task], reading: Reading) -> Grid:
    """A column for each field of the tasks' data, and one for each question put to annotators."""
    try:
        votes = list(map(_votes, tasks))
    except AttributeError, KeyError, TypeError:
        raise InputError(f"the annotations in {name} are not as Label Studio writes them") from None
    questions = dict.fromkeys(question for task in votes for question in task)
    if not questions:
        raise InputError(f"no annotation in {name} is a choice or a rating for a whole text")
    columns = {"id": [task.get("id") for task in tasks]}
    for key in dict.fromkeys(key for task in tasks for key in task["data"]):
        columns[f"data.{key}"] = [task["data"].get(key) for task in tasks]
    for question in questions:
        answers = [task.get(question, Counter()) for task in votes]
        columns[question] = list(map(_majority, answers))
        disputed = [_majority(counts) for counts in answers if len(counts) > 1]
        ties = disputed.count(None)
        reading.count(name, len(disputed) - ties, f"disputes on {question!r} settled by a majority")
        reading.count(name, ties, f"disputes on {question!r} with no majority, so without a label")
    grid = from_columns(name, columns.items())
    grid.labels = [grid.find(question) for question in questions]
    return grid


def _votes(task: Task) -> dict[str, Counter[Any]]:
    """How many annotators gave each answer to each question. One marked as the truth decides."""
    annotations = [each for each in task["annotations"] if not each.get("was_cancelled")]
    truths = [each for each in annotations if each.get("ground_truth")]
    votes: dict[str, Counter[Any]] = {}
    for annotation in truths or annotations:
        for result in annotation["result"]:
            value = result.get("value", {})
            answer = [value["rating"]] if "rating" in value else value.get("choices")
            if answer and "start" not in value:  # a span's answer is not about the whole text
                votes.setdefault(result.get("from_name", "label"), Counter())[tuple(answer)] += 1
    return votes


def _majority(counts: Counter[Any]) -> Any:
    return next((answer for answer, count in counts.items() if count > counts.total() / 2), None)
