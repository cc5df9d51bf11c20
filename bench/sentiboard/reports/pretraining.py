"""Whether a row's pretrained parts have met the dataset that it is scored on."""

import re

from sentiboard.reports.results import Result

# Other names under which model cards list a built-in dataset, or a corpus that holds its texts.
_SST = {"sst", "sst2", "sst5", "glue", "rottentomatoes"}
_ALIASES = {
    "sst2": _SST,
    "sst3": _SST,
    "sst5": _SST,
    "revisedimdb": {"imdb"},
    "tweets": {"tweeteval", "tweetsentimentmultilingual"},
    "nusax": {"nusaxsenti"},
}


def seen_in_pretraining(result: Result) -> list[str]:
    """Those datasets on its model cards that are, by their names, the one that it is scored on."""
    row = result.row
    name, spec = row.dataset, row.dataset_spec
    if row.further_set:
        name, spec = row.split, row.further_set.spec
    ours = {_plain(name), _plain(spec.partition("(")[0].rpartition(".")[2])}
    ours |= {alias for own in ours for alias in _ALIASES.get(own, ())}
    listed = result.first.run.training.seen_datasets if result.answers else []
    return [dataset for dataset in dict.fromkeys(listed) if _plain(dataset) in ours]


def _plain(name: str) -> str:
    """`stanfordnlp/SST-2` and `data/sst2.csv` are both `sst2`."""
    last = name.rpartition("/")[2].partition(".")[0]
    return re.sub(r"[\W_]", "", last.lower())
