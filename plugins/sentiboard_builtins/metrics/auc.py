import numpy as np

from sentiboard import metric
from sentiboard_builtins.annotations import Floats, Ints


@metric(needs_probabilities=True, higher_is_better=True, bounds=(0, 1))
def auc(gold: Ints, probabilities: Floats) -> Floats:
    """The area under the ROC curve of each class against the rest, averaged over classes.

    It returns each example's share of that area (DeLong et al. 1988), which gives the interval.
    """
    labels = np.unique(gold)
    if len(labels) < 2:
        return np.array(np.nan)
    shares = np.zeros(len(gold))
    for label in labels:
        inside, scores = gold == label, probabilities[:, label]
        wins = _share_below(scores[inside], scores[~inside])
        losses = 1 - _share_below(scores[~inside], scores[inside])
        area = wins.mean()
        shares[inside] += area + (wins - area) / inside.mean()
        shares[~inside] += area + (losses - area) / (1 - inside.mean())
    return shares / len(labels)


def _share_below(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of the `others` that are lower. A tie counts half."""
    ordered = np.sort(others)
    below = np.searchsorted(ordered, scores, "left")
    not_above = np.searchsorted(ordered, scores, "right")
    return (below + not_above) / (2 * len(others))
