"""A metric: a function of gold labels and a prediction, with a direction and bounds."""

import inspect
import logging
import math
import warnings
from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from sentiboard.errors import InputError, located
from sentiboard.scoring.counts import Counts
from sentiboard.scoring.prediction import Floats, Ints, Prediction
from sentiboard.scoring.scales import scale_of

USUAL_METRICS = ("macro_f1", "accuracy")  # every report has these
# What scikit-learn calls the second argument of a metric that takes probabilities.
_SCIKIT_LEARN_NAMES = ("y_score", "y_prob", "y_proba")

log = logging.getLogger("sentiboard")


@dataclass(frozen=True)
class Metric:
    """`function(gold, predicted)` takes arrays of class indices, and returns the score.

    It may instead return a number for each example, whose mean is then the score. Arguments in a
    metric's name, as in `recall(negative)`, are passed after those two. A parameter called
    `classes` gets the class names, and one called `scale` gets each class's place in their order.
    An answer that is no class has the index after the last class.

    higher_is_better: If None, it is found by scoring a good and a bad prediction.
    bounds: The least and greatest score there can be. Intervals stay within them.
    needs_probabilities: The second argument is an (examples, classes) array of probabilities.
    from_counts: The function takes one `sentiboard.Counts` in place of the two arrays.
    has_interval: False for a metric whose bias would make any interval misleading.
    title: How tables spell it, if not by its name.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    higher_is_better: bool | None = None
    bounds: tuple[float, float] = (-math.inf, math.inf)
    needs_probabilities: bool = False
    from_counts: bool = False
    has_interval: bool = True
    title: str = ""
    # These two are filled in by `for_classes`.
    name: str = ""
    classes: tuple[str, ...] = ()

    def for_classes(
        self,
        name: str,
        classes: Sequence[str],
        order: Sequence[str] = (),
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Metric:
        """The metric with its arguments filled in, once it is seen to work on such classes."""
        parameters = _parameters_of(self.function)
        keywords = dict(kwargs or {})
        if "classes" in parameters:
            keywords["classes"] = tuple(classes)
        if "scale" in parameters:
            with located(name):
                keywords["scale"] = scale_of(classes, order)
        in_scikit_learn_style = _takes_scores(self.function)
        if in_scikit_learn_style and "labels" in parameters:
            keywords.setdefault("labels", np.arange(len(classes)))  # gold may lack a class

        def function(*inputs: Any) -> Any:
            if in_scikit_learn_style and len(classes) == 2:
                inputs = inputs[0], inputs[1][:, 1]  # it wants the second class's column alone
            return self.function(*inputs, *args, **keywords)

        ready = replace(
            self,
            function=function,
            needs_probabilities=self.needs_probabilities or in_scikit_learn_style,
            title=self.title or name,
            name=name,
            classes=tuple(classes),
        )
        if ready.from_counts:
            ready._refuse_unless_it_scores_many_at_once()
        return replace(ready, higher_is_better=ready._direction())

    def forgiving(self) -> Metric:
        """The metric, but with no score where its function fails. One row then spoils no report."""
        has_warned = False

        def function(*inputs: Any) -> Any:
            nonlocal has_warned
            try:
                return self.function(*inputs)
            except Exception as error:
                if not has_warned:
                    log.warning("%s lacks a score or an interval: %s", self.name, _cause(error))
                has_warned = True
                return math.nan

        return self if self.from_counts else replace(self, function=function)

    @property
    def takes_class_names(self) -> bool:
        return "classes" in _parameters_of(self.function)

    @property
    def sign(self) -> int:
        """A score times this is higher for the better system."""
        return -1 if self.higher_is_better is False else 1

    def score(self, gold: Ints, prediction: Prediction) -> float:
        """NaN if there is none, as when the prediction lacks probabilities."""
        return float(np.mean(self.values(gold, prediction)))

    def values(self, gold: Ints, prediction: Prediction) -> Floats:
        """Whatever the function returns: one number, or one for each example."""
        inputs: tuple[Any, ...]
        if self.from_counts:
            inputs = (Counts.of(gold, prediction.classes, len(self.classes)),)
        elif not self.needs_probabilities:
            inputs = gold.copy(), prediction.classes.astype(np.int64)
        elif prediction.probabilities is None:
            return np.array(np.nan)
        else:
            # They are stored in single precision, so their sums have drifted from 1.
            probabilities = prediction.probabilities.astype(float)
            inputs = gold.copy(), probabilities / probabilities.sum(axis=1, keepdims=True)
        values = self._called_with(*inputs)
        if values.shape not in ((), gold.shape):
            raise InputError(f"the metric {self.name} gave shape {values.shape}, not a number")
        return values

    def _called_with(self, *inputs: Any) -> Floats:
        try:
            # scikit-learn warns of a class that is never predicted, on each of thousands of calls.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                return np.asarray(self.function(*inputs), dtype=float)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        except Exception as error:
            raise InputError(f"the metric {self.name} failed: {_cause(error)}") from error

    def _refuse_unless_it_scores_many_at_once(self) -> None:
        labels = np.arange(len(self.classes))
        one = Counts.of(labels, labels, len(labels))
        hits = np.tile(one.hits[:, None, None], (1, 2, 3))  # classes, runs, resamples
        if self._called_with(Counts(hits, hits, hits, one.scored)).shape != (2, 3):
            raise InputError(
                f"the metric {self.name} must reduce only the first axis of its counts, "
                "as sum(axis=0) does"
            )

    def _direction(self) -> bool:
        """Scoring made-up examples also brings out any mistake before anything is trained."""
        count = len(self.classes)
        gold = np.arange(max(61, 2 * count + 1)) % count
        guesses = np.random.default_rng(0).permutation(gold)
        good = self.score(gold, Prediction.confident(gold, count))
        if self.higher_is_better is not None:
            return bool(self.higher_is_better)
        bad = self.score(gold, Prediction.confident(guesses, count))
        if not (good > bad or good < bad):
            raise InputError(
                f"the metric {self.name} scores right answers like random ones, so its direction "
                "is unknown; offer it as sentiboard.Metric(function, higher_is_better=...)"
            )
        return good > bad


def metric(**properties: Any) -> Callable[[Callable[..., Any]], Metric]:
    """A decorator that makes a function a `Metric` with these properties."""
    return lambda function: Metric(function, **properties)


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _parameters_of(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters)
    except ValueError:  # a compiled function may have no signature
        return []


def _takes_scores(function: Callable[..., Any]) -> bool:
    """Whether it takes probabilities as scikit-learn's do. Its `log_loss` long said `y_pred`."""
    name = getattr(getattr(function, "func", function), "__name__", "")
    second = "".join(_parameters_of(function)[1:2])
    return second in _SCIKIT_LEARN_NAMES or (name, second) == ("log_loss", "y_pred")
