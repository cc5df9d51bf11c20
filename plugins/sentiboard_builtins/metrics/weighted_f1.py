from sentiboard import Counts, metric
from sentiboard_builtins.annotations import Floats


@metric(from_counts=True, higher_is_better=True, bounds=(0, 1))
def weighted_f1(counts: Counts) -> Floats:
    """The mean of each class's F1, weighted by its number of examples."""
    mean: Floats = (counts.f1 * counts.support).sum(axis=0) / counts.support.sum(axis=0)
    return mean
