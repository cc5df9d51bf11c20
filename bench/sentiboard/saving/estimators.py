"""Scikit-learn's own estimators as arrays and JSON, by skops."""

from typing import Any

lazy import skops.io

# Skops trusts the estimators, and leaves it to us to trust what they hold. These are plain data,
# but for the built-in function that makes features dense.
_TRUSTED = (
    "scipy.sparse.",
    "numpy.dtype",
    "sklearn._loss.",
    "sklearn.calibration.",
    "sklearn.ensemble._hist_gradient_boosting.",
    "sklearn.gaussian_process.",
    "sklearn.metrics._dist_metrics.",
    "sklearn.neighbors.",
    "sklearn.neural_network._stochastic_optimizers.",
    "sklearn.tree._tree.",
    "sklearn.utils._bunch.",
    "sentiboard_builtins.models.scikit_learn._dense",
)


def packed(component: Any) -> bytes | None:
    """None unless it is scikit-learn's through and through."""
    if not type(component).__module__.startswith("sklearn."):
        return None
    try:
        content: bytes = skops.io.dumps(component)
        unpacked(content)
    except Exception:  # skops refuses in many ways, and a pickle will do instead
        return None
    return content


def unpacked(content: bytes) -> Any:
    others = skops.io.get_untrusted_types(data=content)
    return skops.io.loads(content, trusted=[name for name in others if name.startswith(_TRUSTED)])
