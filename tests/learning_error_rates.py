"""Prints the figures of docs/error-rates.md that come from systems that really learn.

python tests/learning_error_rates.py [--trials N] [--only CORPUS ...]
"""

import argparse

from learners import CORPORA
from learning_simulation import Cell, rates

# How many trials each cell gets. `estimates.FOLD_INFLATION` is judged by the first two cells, and
# the others check it on other corpora and other numbers of folds.
TRIALS = {
    Cell("imdb", 300, 5): 1000,
    Cell("imdb", 2000, 5): 300,
    Cell("imdb", 300, 2): 500,
    Cell("imdb", 300, 10): 200,
    Cell("sst3", 300, 5): 400,
    Cell("reviews", 300, 5): 300,
    Cell("imdb", 300, None): 400,
    Cell("imdb", 2000, None): 200,
}
SHARES = ["covered", "naive covered", "wrong way", "method covered"]


def show(cell, table):
    way = f"folds={cell.folds}" if cell.folds else "resampled"
    formats = dict.fromkeys(SHARES, "{:.1%}".format) | {"trials": "{:.0f}".format}
    text = table.to_string(index=False, formatters=formats, float_format="{:.3f}".format)
    print(f"{cell.size:,} texts of {cell.corpus}, {way}\n\n{text}\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, help="for every cell, in place of its own number")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    arguments = parser.parse_args()
    for cell, trials in TRIALS.items():
        if cell.corpus in arguments.only:
            show(cell, rates(cell, arguments.trials or trials))
