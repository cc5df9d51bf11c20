"""Seeded leaderboards for sentiment and text classification.

The names here are the public API. Each is imported on first use, so that the command starts fast.
"""

lazy from sentiboard.api import fetch, fit, load, report, run
lazy from sentiboard.authoring.checking import check
lazy from sentiboard.data.corpus import Corpus, Sequences, Trees
lazy from sentiboard.data.dataset import Dataset
lazy from sentiboard.data.downloads import Archive, Download
lazy from sentiboard.data.examples import Examples
lazy from sentiboard.data.packing import open_bytes
lazy from sentiboard.data.readers.answers import read_answers, read_predictions
lazy from sentiboard.data.readers.plain import read_texts
lazy from sentiboard.data.readers.table import table
lazy from sentiboard.data.text import read_lines, tokenize
lazy from sentiboard.data.treebanks import read_trees
lazy from sentiboard.errors import InputError, RunError
lazy from sentiboard.inspection import inspect
lazy from sentiboard.keys.cache import cached
lazy from sentiboard.keys.text_cache import cached_by_text
lazy from sentiboard.plugins.functions import features
lazy from sentiboard.plugins.hooks import Featurizer, depends_on, hookimpl
lazy from sentiboard.plugins.score import score
lazy from sentiboard.reports.comparison import Comparison
lazy from sentiboard.reports.leaderboard import Leaderboard
lazy from sentiboard.running.trained import TrainedSystem
lazy from sentiboard.saving.folder import restore
lazy from sentiboard.saving.winner import save
lazy from sentiboard.scoring.counts import Counts
lazy from sentiboard.scoring.metric import Metric, metric
lazy from sentiboard.store.cleaning import clean
lazy from sentiboard.suspects.ranking import Suspects
lazy from sentiboard.verification import verify

__all__ = [
    "Archive",
    "Comparison",
    "Corpus",
    "Counts",
    "Dataset",
    "Download",
    "Examples",
    "Featurizer",
    "InputError",
    "Leaderboard",
    "Metric",
    "RunError",
    "Sequences",
    "Suspects",
    "TrainedSystem",
    "Trees",
    "cached",
    "cached_by_text",
    "check",
    "clean",
    "depends_on",
    "features",
    "fetch",
    "fit",
    "hookimpl",
    "inspect",
    "load",
    "metric",
    "open_bytes",
    "read_answers",
    "read_lines",
    "read_predictions",
    "read_texts",
    "read_trees",
    "report",
    "restore",
    "run",
    "save",
    "score",
    "table",
    "tokenize",
    "verify",
]
