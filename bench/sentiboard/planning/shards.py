"""A fixed share of a plan, for one task of a job array."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

from sentiboard.errors import InputError
from sentiboard.planning.planned import PlannedRow, trials_of


class Shard(NamedTuple):
    number: int  # from 1
    of: int


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", str(text).strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"shard should be I/N with I from 1 to N, such as 2/8, not {text!r}")
    return Shard(int(match[1]), int(match[2]))


def refuse_unmergeable(rows: list[PlannedRow]) -> None:
    for planned in rows:
        for fit in [*planned.fits[:1], *trials_of([planned])]:
            if not all(component.code.complete for component in fit.components):
                raise InputError(
                    f"the code of {planned.row.system} cannot be fingerprinted, so its shards "
                    "could not be merged"
                )


def share_of(rows: list[PlannedRow], shard: Shard | None) -> list[PlannedRow]:
    """Seeds are dealt out in the board's order, so what is stored already makes no difference.

    All the folds of a seed go to one shard, which can then report that seed.
    """
    if shard is None:
        return rows
    turns = cycle(range(1, shard.of + 1))
    owners: dict[tuple[tuple[str, str], int], int] = defaultdict(lambda: next(turns))
    share = []
    for planned in rows:
        if planned.row.skipped:
            continue
        seeds = tuple(seed for seed in planned.seeds if owners[planned.line, seed] == shard.number)
        if seeds or planned.candidates:  # every shard runs the trials
            own = set(seeds)
            fits = tuple(fit for fit in planned.fits if fit.seed in own)
            share.append(replace(planned, seeds=seeds, fits=fits))
    return share
