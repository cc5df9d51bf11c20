"""Any of scikit-learn's own classifiers, by name."""

from difflib import get_close_matches
from functools import cache
from typing import Any

from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import all_estimators, get_tags

from sentiboard import InputError

_MAX_DENSE = 500_000_000  # numbers


def sklearn(classifier: str, **parameters: Any) -> Any:
    """One of scikit-learn's classifiers with its parameters, as in sklearn(LinearSVC, C=0.5).

    One that wraps another takes its name: sklearn(BaggingClassifier, estimator=SGDClassifier).
    """
    if "random_state" in parameters:
        raise InputError("random_state cannot be set here: it is the run's seed")
    if isinstance(inner := parameters.get("estimator"), str):
        parameters["estimator"] = _named(inner)()
    kind = _named(classifier)
    try:
        model = kind(**parameters)
        getattr(model, "_validate_params", tuple)()  # else a bad value would wait for fit
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
    if get_tags(model).input_tags.sparse:
        return model
    return make_pipeline(FunctionTransformer(_dense), model)


def _named(name: str) -> Any:
    if name not in (known := _classifiers()):
        near = "".join(f"; did you mean {n!r}?" for n in get_close_matches(name, known, n=1))
        raise InputError(f"{name!r} is not one of scikit-learn's classifiers{near}")
    return known[name]


@cache
def _classifiers() -> dict[str, Any]:
    return dict(all_estimators("classifier"))


def _dense(X: Any) -> Any:
    if not sparse.issparse(X):
        return X
    if X.shape[0] * X.shape[1] > _MAX_DENSE:
        raise InputError(
            f"this classifier needs dense features, and {X.shape[0]:,} by {X.shape[1]:,} are too "
            "many; keep fewer, as with ngrams(min_count=10)"
        )
    return X.astype("float32").toarray()
