from sentiboard import Counts, metric
from sentiboard_builtins.annotations import Floats


@metric(from_counts=True, higher_is_better=True, bounds=(0, 1), title="macro-F1")
def macro_f1(counts: Counts) -> Floats:
    """The mean of each class's F1, so that a rare class counts as much as a common one."""
    return counts.macro(counts.f1)
