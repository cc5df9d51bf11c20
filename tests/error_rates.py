"""Prints the figures of docs/error-rates.md that come from simulated systems.

python tests/error_rates.py [--trials N] [--only SECTION ...]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from tqdm import tqdm

from simulated import PLUGINS, TASKS
from simulation import (
    BOARDS,
    MATCHES,
    SPLITS,
    TILTS,
    Cell,
    OverallCell,
    coverage_of_ece,
    simulate,
    simulate_one_seed,
    simulate_overall,
)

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

OVERALL_CELLS = [
    OverallCell(board, tilt, match, seeds)
    for board, tilt in product(BOARDS, TILTS)
    for match, seeds in [("deterministic", 2), ("mixed", 3)]
]
ONE_SEED_CELLS = [
    Cell(split, task, "unstable", 1) for split, task in product(["fixed", "near-copies"], TASKS)
]

RATES = [
    "false wins",
    "row covered",
    "gap covered",
    "power",
    "rival false wins",
    "rival power",
    "seeds separated",
]


def rates_in(table):
    return [rate for rate in RATES if rate in table]


def measure(cells, metrics, trials, simulate=simulate):
    """A line for each cell and metric."""
    return pd.DataFrame(
        {"metric": metric, **cell._asdict(), **rates}
        for cell in tqdm(cells, disable=None)
        for metric, rates in simulate(cell, metrics, trials).items()
    )


def pooled(table, columns):
    def pool(lines):
        rates = {rate: np.average(lines[rate], weights=lines["trials"]) for rate in rates_in(lines)}
        return pd.Series({"trials": lines["trials"].sum(), **rates})

    return table.groupby(columns, sort=False).apply(pool).reset_index()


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
    percentages = {rate: 100 * table[rate] for rate in rates_in(table)}
    text = table.assign(**percentages).to_string(index=False, float_format="{:.1f}".format)
    print(f"{title}\n\n{text}\n", flush=True)


def one_dataset(trials):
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


def overall(trials):
    table = measure(OVERALL_CELLS, ["macro_f1"], trials, simulate_overall)
    show("Several datasets, every cell", table)
    by_board = pooled(table, ["board"])
    show("Several datasets, by board", by_board)
    show("Several datasets, by tilt", pooled(table, ["tilt"]))
    worst = by_board.loc[by_board["false wins"].idxmax(), "board"]
    cells = [cell for cell in OVERALL_CELLS if cell.board == worst]
    again = measure(cells, ["macro_f1"], 4 * trials, simulate_overall)
    show("The worst board, again", pooled(again, ["board"]))


def one_seed(trials):
    table = measure(ONE_SEED_CELLS, MAIN_METRICS, trials, simulate_one_seed)
    show("One seed, every cell", table)
    show("One seed, by metric", pooled(table, ["metric"]))
    worst = table.loc[table["false wins"].idxmax()]
    cell = Cell(worst["split"], worst["task"], worst["match"], seeds=1)
    show(
        "The worst cell, again", measure([cell], [worst["metric"]], 20 * trials, simulate_one_seed)
    )


SECTIONS = {"one-dataset": one_dataset, "overall": overall, "one-seed": one_seed}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="for each cell")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    arguments = parser.parse_args()
    for section in arguments.only:
        SECTIONS[section](arguments.trials)
