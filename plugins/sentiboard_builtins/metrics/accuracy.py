from sentiboard import metric
from sentiboard_builtins.annotations import Floats, Ints


@metric(higher_is_better=True, bounds=(0, 1))
def accuracy(gold: Ints, predicted: Ints) -> Floats:
    """The share of examples that are predicted rightly."""
    right: Floats = (gold == predicted).astype(float)
    return right
