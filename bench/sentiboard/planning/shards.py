"""A fixed share of a plan, for one task of a job array."""

import re
from dataclasses import replace
from itertools import cycle

import msgspec

from sentiboard.errors import InputError
from sentiboard.planning.plan import PlannedRow
from sentiboard.planning.tuning import trials_of

Shard = tuple[int, int]  # the Ith of N


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", str(text).strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"shard should be I/N with I from 1 to N, such as 2/8, not {text!r}")
    return int(match[1]), int(match[2])


def refuse_unmergeable(rows: list[PlannedRow]) -> None:
    for planned in [*rows, *trials_of(rows)]:
        if planned.job and not all(part.code.complete for part in planned.job.components):
            raise InputError(
                f"the code of {planned.row.system} cannot be fingerprinted, so its shards could "
                "not be merged"
            )


def share_of(rows: list[PlannedRow], shard: Shard | None) -> list[PlannedRow]:
    """Runs are dealt out in the board's order, so what is stored already makes no difference."""
    if shard is None:
        return rows
    turns, share = cycle(range(1, shard[1] + 1)), []
    for planned in rows:
        seeds = [] if planned.row.skipped else [s for s in planned.seeds if next(turns) == shard[0]]
        if seeds or planned.options:  # every shard runs the trials
            runs = {seed: planned.row.runs[seed] for seed in seeds if seed in planned.row.runs}
            failures = {seed: why for seed, why in planned.row.failures.items() if seed in seeds}
            row = msgspec.structs.replace(planned.row, runs=runs, failures=failures)
            share.append(replace(planned, row=row, seeds=tuple(seeds)))
    return share
