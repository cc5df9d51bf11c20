"""Prints the figures under "How often it is wrong" in docs/verdicts.md.

python tests/error_rates.py [TRIALS]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from tqdm import tqdm

from simulated import PLUGINS, TASKS
from simulation import MATCHES, SPLITS, Cell, coverage_of_ece, simulate

MAIN_METRICS = ["macro_f1", "mcc", "recall", "log_loss"]
MAIN_CELLS = [Cell(*cell) for cell in product(SPLITS, TASKS, MATCHES, [2, 4, 10])]

# Seeds are treated alike by every metric, so the rest meet only the noise of the examples.
OTHER_METRICS = ["accuracy", "mae", "qwk", "brier", "auc", *PLUGINS]
OTHER_CELLS = [
    *(
        Cell(split, task, "deterministic", 2)
        for split in ("fixed", "near-copies")
        for task in TASKS
    ),
    Cell("resampled", "3 classes", "deterministic", 10),
]

# The two places where the method has least to spare: large groups, and two unstable seeds.
HARD_CELLS = [
    Cell("near-copies", "3 classes", "deterministic", 2),
    Cell("near-copies", "3 classes", "mixed", 10),
    Cell("fixed", "3 classes", "mixed", 2),
]

RATES = ["false wins", "row covered", "gap covered", "power", "rival false wins", "rival power"]


def measure(cells, metrics, trials):
    """A line for each cell and metric."""
    return pd.DataFrame(
        {"metric": metric, **cell._asdict(), **rates}
        for cell in tqdm(cells, disable=None)
        for metric, rates in simulate(cell, metrics, trials).items()
    )


def pooled(table, columns):
    def pool(lines):
        rates = {rate: np.average(lines[rate], weights=lines["trials"]) for rate in RATES}
        return pd.Series({"trials": lines["trials"].sum(), **rates})

    return table.groupby(columns, sort=False)[["trials", *RATES]].apply(pool).reset_index()


def worst_again(table, trials):
    """The worst of many cells is bad partly by chance, so it is measured again on fresh draws."""
    again = []
    for metric, lines in table.groupby("metric", sort=False):
        least_covered = lines[["row covered", "gap covered"]].min(axis=1).idxmin()
        worst = lines.loc[[lines["false wins"].idxmax(), least_covered], list(Cell._fields)]
        cells = [Cell(*cell) for cell in worst.drop_duplicates().itertuples(index=False)]
        again.append(measure(cells, [metric], trials))
    return pd.concat(again)


def show(title, table):
    percentages = {rate: 100 * table[rate] for rate in RATES}
    text = table.assign(**percentages).to_string(index=False, float_format="{:.1f}".format)
    print(f"{title}\n\n{text}\n", flush=True)


def main(trials):
    table = measure(MAIN_CELLS, MAIN_METRICS, trials)
    show("Every cell", table)
    show("By split", pooled(table, ["metric", "split"]))
    show("The worst cells, again", worst_again(table, 10 * trials))
    show("Hard cells", measure(HARD_CELLS, ["macro_f1"], 20 * trials))

    others = measure(OTHER_CELLS, OTHER_METRICS, trials)
    show("Other metrics, every cell", others)
    show("Other metrics", pooled(others, ["metric"]))
    show("Their worst cells, again", worst_again(others, 5 * trials))

    for examples in (500, 2210):
        score, coverage = coverage_of_ece(examples, trials)
        print(f"A calibrated model on {examples} examples: ece {score:.3f}, covered {coverage:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
