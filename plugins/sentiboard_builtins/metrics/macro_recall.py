from sentiboard import Counts, metric
from sentiboard_builtins.annotations import Floats


@metric(from_counts=True, higher_is_better=True, bounds=(0, 1))
def macro_recall(counts: Counts) -> Floats:
    """The mean of each class's recall, which is also called balanced accuracy."""
    return counts.macro(counts.recall)
