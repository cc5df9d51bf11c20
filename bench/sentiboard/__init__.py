"""Seeded leaderboards for sentiment and text classification.

The names here are the public API. Each is imported on first use, so that the command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sentiboard.api import fetch as fetch
    from sentiboard.api import fit as fit
    from sentiboard.api import load as load
    from sentiboard.api import report as report
    from sentiboard.api import run as run
    from sentiboard.authoring.checking import check as check
    from sentiboard.data.corpus import Corpus as Corpus
    from sentiboard.data.corpus import Sequences as Sequences
    from sentiboard.data.corpus import Trees as Trees
    from sentiboard.data.dataset import Dataset as Dataset
    from sentiboard.data.downloads import Archive as Archive
    from sentiboard.data.downloads import Download as Download
    from sentiboard.data.examples import Examples as Examples
    from sentiboard.data.packing import open_bytes as open_bytes
    from sentiboard.data.readers.answers import read_answers as read_answers
    from sentiboard.data.readers.answers import read_predictions as read_predictions
    from sentiboard.data.readers.plain import read_texts as read_texts
    from sentiboard.data.readers.table import table as table
    from sentiboard.data.text import read_lines as read_lines
    from sentiboard.data.text import tokenize as tokenize
    from sentiboard.data.treebanks import read_trees as read_trees
    from sentiboard.errors import InputError as InputError
    from sentiboard.errors import RunError as RunError
    from sentiboard.inspection import inspect as inspect
    from sentiboard.keys.cache import cached as cached
    from sentiboard.keys.text_cache import cached_by_text as cached_by_text
    from sentiboard.plugins.functions import features as features
    from sentiboard.plugins.hooks import Featurizer as Featurizer
    from sentiboard.plugins.hooks import depends_on as depends_on
    from sentiboard.plugins.hooks import hookimpl as hookimpl
    from sentiboard.plugins.score import score as score
    from sentiboard.reports.comparison import Comparison as Comparison
    from sentiboard.reports.leaderboard import Leaderboard as Leaderboard
    from sentiboard.running.trained import TrainedSystem as TrainedSystem
    from sentiboard.scoring.counts import Counts as Counts
    from sentiboard.scoring.metric import Metric as Metric
    from sentiboard.scoring.metric import metric as metric
    from sentiboard.store.cleaning import clean as clean
    from sentiboard.verification import verify as verify

_EXPORTS = {
    "api": ["fetch", "fit", "load", "report", "run"],
    "authoring.checking": ["check"],
    "data.corpus": ["Corpus", "Sequences", "Trees"],
    "data.dataset": ["Dataset"],
    "data.downloads": ["Archive", "Download"],
    "data.examples": ["Examples"],
    "data.packing": ["open_bytes"],
    "data.readers.answers": ["read_answers", "read_predictions"],
    "data.readers.plain": ["read_texts"],
    "data.readers.table": ["table"],
    "data.text": ["read_lines", "tokenize"],
    "data.treebanks": ["read_trees"],
    "errors": ["InputError", "RunError"],
    "inspection": ["inspect"],
    "keys.cache": ["cached"],
    "keys.text_cache": ["cached_by_text"],
    "plugins.functions": ["features"],
    "plugins.hooks": ["Featurizer", "depends_on", "hookimpl"],
    "plugins.score": ["score"],
    "reports.comparison": ["Comparison"],
    "reports.leaderboard": ["Leaderboard"],
    "running.trained": ["TrainedSystem"],
    "scoring.counts": ["Counts"],
    "scoring.metric": ["Metric", "metric"],
    "store.cleaning": ["clean"],
    "verification": ["verify"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'sentiboard' has no attribute {name!r}")
        return getattr(import_module(f"sentiboard.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
