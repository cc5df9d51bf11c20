"""Loads a result of `sentiboard.fit` that Sentiboard 0.1.0 pickled.

Such a pickle calls `_unpickle` in this module, and names its classes by where they were then. This
is the only place that knows those old names. When you move or rename a class that a fitted
featurizer or model holds, add it here.
"""

import io
import pickle
from importlib import import_module
from typing import Any

import sentiboard
from sentiboard.keys.code import Code
from sentiboard.plugins.loading import Plugin, import_afresh_if_changed
from sentiboard.running.trained import TrainedSystem

_MODELS = "sentiboard_builtins.models"
_TRAINING = "sentiboard_builtins.training"

# The old module of some classes, and their module now.
_MOVED = {
    f"{_MODELS}.numpy_net": f"{_TRAINING}.numpy_net",
    f"{_MODELS}.recurrent": f"{_TRAINING}.recurrent",
    f"{_MODELS}.torch_net": f"{_TRAINING}.torch_net",
}
# The old module and name of a class, and its name now.
_RENAMED = {
    (f"{_MODELS}.torch_attention", "Attention"): "AttentionModule",
    (f"{_MODELS}.torch_tree", "Composition"): "CompositionModule",
    (f"{_MODELS}.tree_lstm", "Cell"): "TreeLstmModule",
}
_NBSVM = (f"{_MODELS}.nbsvm", "Nbsvm")
_NGRAMS = ("sentiboard_builtins.featurizers.ngrams", "Ngrams")
_LOGREG = (f"{_MODELS}.logreg", "Logreg")
_ENCODER = ("sentiboard_builtins.featurizers.encoder", "Encoder")


def _unpickle(plugin_files: dict[Plugin, Code], state: bytes) -> TrainedSystem:
    for plugin, code in plugin_files.items():  # pickle could not find their classes by itself
        import_afresh_if_changed(plugin, code)
    unpickler = _Unpickler(io.BytesIO(state))
    fields = unpickler.load()
    every_object: dict[int, Any] = unpickler.memo.copy()  # however deeply each is nested
    for loaded in every_object.values():
        if _is_a(loaded, _NBSVM) and hasattr(loaded, "classes_"):
            # It kept no training scores to set this by. This suits its default parameters.
            loaded.temperature_ = 0.7 / len(loaded.classes_) ** 0.5
        if _is_a(loaded, _NGRAMS) and hasattr(loaded, "idf_"):
            loaded.idf_ = loaded.idf_.idf_  # it held a TfidfTransformer
        if _is_a(loaded, _LOGREG) and hasattr(loaded, "model_"):
            loaded.basis_ = None
            loaded.take_weights_of(vars(loaded).pop("model_"))
        if _is_a(loaded, _ENCODER):
            loaded.pooling = "mean"  # it took the mean state, whatever its model declared
    return TrainedSystem(**fields)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # A notebook's own function is pickled whole, with the public names and modules it uses.
        if module.startswith("sentiboard.") and name in dir(sentiboard):
            return getattr(sentiboard, name)
        if module.startswith("cloudpickle") and name == "subimport":
            return _import_unless_gone
        return super().find_class(_MOVED.get(module, module), _RENAMED.get((module, name), name))


def _import_unless_gone(module: str) -> Any:
    """Import a module for a function that was pickled whole, or skip one of ours that has moved.

    Cloudpickle lists `sentiboard.metrics`, say, for any function that uses `sentiboard` and has an
    attribute called `metrics`. It then imports the modules of that list, but does not use them.
    """
    try:
        return import_module(module)
    except ModuleNotFoundError:
        if module.startswith("sentiboard."):
            return None
        raise


def _is_a(loaded: object, name: tuple[str, str]) -> bool:
    """Whether an object is of a class, which is given as its module and its name."""
    names = [(base.__module__, base.__name__) for base in type(loaded).__mro__]
    return name in names
