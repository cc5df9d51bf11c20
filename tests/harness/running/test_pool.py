import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from probes import card_and_pid
from sentiboard.running import pool as pools


def test_runs_are_spread_over_cards_and_wait_when_all_are_full(monkeypatch):
    monkeypatch.setattr(pools, "RUNS_PER_CARD", 2)
    with pools.Pool(jobs=6) as pool, ThreadPoolExecutor(6) as threads:
        pool.call([], os.getpid)  # a worker from before the cards were known has none
        pool.cards = ["3", "7"]
        done = list(threads.map(lambda _: pool.call([], card_and_pid, on_gpu=True), range(12)))
    workers = set(done)
    assert Counter(card for card, _ in workers) == {"3": 2, "7": 2}
