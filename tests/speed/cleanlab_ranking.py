"""python cleanlab_ranking.py FILE.npz

Ranks saved probabilities with cleanlab's defaults. It runs where Sentiboard is not installed.
"""

import json
import sys
import time

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores


def issues(labels, probabilities):
    return find_label_issues(labels, probabilities, return_indices_ranked_by="self_confidence")


def quality_scores(labels, probabilities):
    return np.argsort(get_label_quality_scores(labels, probabilities))


if __name__ == "__main__":
    saved = dict(np.load(sys.argv[1]))
    flipped = saved["flipped"]
    found = {}
    for name, rank in [("find_label_issues", issues), ("get_label_quality_scores", quality_scores)]:
        started = time.perf_counter()
        first = rank(saved["labels"], saved["probabilities"])[: len(flipped)]
        seconds = time.perf_counter() - started
        found[f"cleanlab's `{name}`"] = [np.isin(flipped, first).mean(), seconds]
    print(json.dumps(found))
