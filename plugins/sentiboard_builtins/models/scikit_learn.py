"""Any of scikit-learn's own classifiers, by name."""

from difflib import get_close_matches
from functools import cache, partial
from typing import Any, NoReturn

from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import all_estimators, get_tags

from sentiboard import InputError

_MAX_DENSE = 500_000_000  # numbers


def sklearn(classifier: str, *, classes: tuple[str, ...] = (), **parameters: Any) -> Any:
    """One of scikit-learn's classifiers with its parameters, as in sklearn(LinearSVC, C=0.5).

    One that wraps another takes its name: sklearn(BaggingClassifier, estimator=SGDClassifier).

    Parameters:
        classifier: The name of its class. Any further parameters go to that class.
    """
    if "random_state" in parameters:
        raise InputError("random_state cannot be set here: it is the run's seed")
    if isinstance(parameters.get("estimator"), str):
        inner_class = _named(parameters["estimator"])
        parameters["estimator"] = inner_class()
    unknown_classes = []
    if isinstance(weights := parameters.get("class_weight"), dict):
        # The user names the classes, and the classifier knows them by their indices.
        parameters["class_weight"] = {n: weights.get(name, 1) for n, name in enumerate(classes)}
        unknown_classes = [name for name in weights if name not in classes]
    model_class = _named(classifier)
    try:
        model = model_class(**parameters)
        if hasattr(model, "_validate_params"):
            model._validate_params()  # or a bad value would show only when it is fitted
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
    if unknown_classes:
        # Only a fit may fail for this: the harness first builds each model with made-up classes.
        refuse = partial(_refuse_weight, unknown_classes[0], classes)
        return make_pipeline(FunctionTransformer(refuse), model)
    if get_tags(model).input_tags.sparse:
        return model
    return make_pipeline(FunctionTransformer(_dense), model)


def _named(name: str) -> Any:
    known = _classifiers()
    if name in known:
        return known[name]
    message = f"{name!r} is not one of scikit-learn's classifiers"
    near = get_close_matches(name, known, n=1)
    if near:
        message += f"; did you mean {near[0]!r}?"
    raise InputError(message)


@cache
def _classifiers() -> dict[str, Any]:
    return dict(all_estimators("classifier"))


def _refuse_weight(name: str, classes: tuple[str, ...], X: Any) -> NoReturn:
    raise InputError(f"class_weight: {name} is no class; the classes are {', '.join(classes)}")


def _dense(X: Any) -> Any:
    if not sparse.issparse(X):
        return X
    examples, features = X.shape
    if examples * features > _MAX_DENSE:
        raise InputError(
            f"this classifier needs dense features, and {examples:,} by {features:,} are too "
            "many; keep fewer, as with ngrams(min_count=10)"
        )
    return X.astype(float).toarray()  # in float32, GaussianNB's probabilities do not sum to 1
