"""What the page's terms mean, for a reader who has not met them."""

from sentiboard.reports.verdicts import Table
from sentiboard.scoring.metric import Metric

_METRICS = {
    "macro_f1": "how well each class is found without false alarms, averaged over the classes, "
    "from 0 to 1",
    "accuracy": "the share of examples that are answered rightly",
    "weighted_f1": "how well each class is found without false alarms, averaged by the classes' "
    "sizes, from 0 to 1",
    "macro_recall": "the share of each class's examples that are found, averaged over the classes",
    "mcc": "the correlation between the answers and the right classes; guessing scores 0",
    "mae": "how many classes away from the right one an answer is, on average",
    "qwk": "agreement with the right classes, where a far miss costs more; guessing scores 0",
    "log_loss": "a penalty for giving the right class a low probability",
    "brier": "the squared error of the probabilities",
    "ece": "how far a system's confidence is from its accuracy",
    "auc": "how often an example of a class outranks one of another; guessing scores 0.5",
    "precision": "the share of the answers of that class that are right",
    "recall": "the share of that class's examples that are found",
    "f1": "how well that class is found without false alarms, from 0 to 1",
}
_COLUMNS = {
    "rank": "the best and worst place that the evidence allows. Two ranges can overlap although "
    "one of the two systems is shown to beat the other",
    "±95%": "the margin of error of the score, for other seeds and other examples of this kind",
    "SD, variance, min, max": "how the score varies from seed to seed",
    "seeds": "how many times the system was trained, each time with other random numbers",
    "secs": "the seconds that it takes to train the system once, and to predict",
}


def meaning_of(metric: Metric) -> str:
    """A plugin's metric is known only by its direction."""
    direction = f"{'lower' if metric.sign < 0 else 'higher'} is better"
    meaning = _METRICS.get(metric.name.partition("(")[0])
    return f"{meaning}; {direction}" if meaning else direction


def terms_of_standings(table: Table) -> dict[str, str]:
    terms = {metric.title: meaning_of(metric) for metric in table.metrics}
    if table.against:
        name = table.against.system
        terms[f"less {name}"] = f"the system's score minus that of {name}"
    return terms | _COLUMNS
