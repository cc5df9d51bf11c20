"""The model card: what a saved model is, what it learnt from, and how well it did."""

from dataclasses import dataclass
from datetime import date
from importlib import metadata

from sentiboard.reports.sheets import Sheet, as_markdown, number
from sentiboard.running.trained import TrainedSystem

_MOST_CLASSES = 100
_COMMAND = "sentiboard predict THIS_FOLDER texts.csv --output labelled.csv"


@dataclass(frozen=True, kw_only=True)
class Standing:
    """Where a model's row stood on its leaderboard."""

    row: str
    dataset: str
    labelled: int  # how many examples the dataset has
    metric: str
    score: float | None
    interval: tuple[float, float] | None
    seeds: int
    scored: int | None  # how many examples
    trained_on: int | None  # by each of the board's runs
    rows: int  # how many the leaderboard had
    cautions: list[str]


def card_of(system: TrainedSystem, standing: Standing | None, pickled: list[str]) -> str:
    """`pickled` names the classes that it holds as pickles."""
    version = metadata.version("sentiboard")
    paragraphs = [
        f"A text classifier, saved by Sentiboard {version} on {date.today()}.",
        f"Spec: {system.spec}",
        f"Classes: {_classes(system.classes)}",
        f"Data: {standing.dataset}" if standing else "",
        training_of(system, standing),
        *(_about_the_score(standing) if standing else ["It was not scored."]),
        _about_probabilities(system),
        _about_pickles(pickled),
        "This labels a file:",
    ]
    title = standing.row if standing else system.spec
    return as_markdown(Sheet(title, notes=paragraphs, command=_COMMAND)) + "\n"


def training_of(system: TrainedSystem, standing: Standing | None) -> str:
    if system.trained_on is None:
        return ""
    if not standing:
        return f"It was trained on {system.trained_on:,} examples."
    if system.trained_on == standing.labelled:
        return f"It was trained on all {standing.labelled:,} labelled examples."
    return (
        f"It was trained on {system.trained_on:,} of the {standing.labelled:,} labelled examples. "
        "The others decided when to stop training."
    )


def _classes(classes: tuple[str, ...]) -> str:
    named = ", ".join(classes[:_MOST_CLASSES])
    others = len(classes) - _MOST_CLASSES
    return f"{named} and {others:,} more" if others > 0 else named


def _about_the_score(standing: Standing) -> list[str]:
    score = f"Its {standing.metric} on the board was {number(standing.score)}"
    if standing.interval:
        low, high = standing.interval
        score += f", with a 95% interval from {number(low)} to {number(high)}"
    seeds = "one seed" if standing.seeds == 1 else f"the mean of {standing.seeds} seeds"
    source = (
        f"That score is from the board's runs, and not from this model. It is {seeds}, trained on "
        f"{standing.trained_on:,} examples and scored on {standing.scored:,}. This model has met "
        "those examples too, so only new ones can test it."
    )
    picking = "The best of many rows is flattered by being picked"
    if standing.rows > 1:
        picking += f", and this board had {standing.rows}"
    return [f"{score}. {source}", f"{picking}.", *standing.cautions]


def _about_probabilities(system: TrainedSystem) -> str:
    if not system.calibration:
        return ""
    return (
        f"Its probabilities were calibrated on {system.calibration.examples:,} held-out examples. "
        "It still chooses a class as it did on the board, which may favour a rare class over a "
        "likelier one."
    )


def _about_pickles(pickled: list[str]) -> str:
    if not pickled:
        return ""
    return (
        f"It holds {' and '.join(dict.fromkeys(pickled))} as a pickle, so it loads only with "
        "--trust, and needs whatever libraries and installed plugins that code imports."
    )
