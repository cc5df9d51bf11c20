"""python leaderboards/publish.py [NAME...]

Trains the published boards, or those named, and writes their tables and plots. `sst3-dynasent`
needs the two test files of https://github.com/cgpotts/dynasent in the folder `dynasent`.
"""

import sys
from pathlib import Path

import sentiboard

PUBLISHED = Path(__file__).with_name("published")
BOARDS = ["sst3", "sst2", "sst5", "reviews", "suite", "sst3-full", "sst2-full", "sst5-full"]
TRANSFER = "sst3-dynasent"
DYNASENT_FILES = {
    "dynasent-1": "dynasent/dynasent-v1.1-round01-yelp-test.jsonl",
    "dynasent-2": "dynasent/dynasent-v1.1-round02-dynabench-test.jsonl",
}


def trained(name: str) -> sentiboard.Leaderboard:
    if name != TRANSFER:
        return sentiboard.run(name)
    # DynaSent has no parses, so the tree models get balanced trees.
    tests = {
        test: f'table("{file}", text=sentence, label=gold_label, trees=balanced)'
        for test, file in DYNASENT_FILES.items()
    }
    return sentiboard.run("sst3", tests=tests, tag=name)


def publish(name: str) -> None:
    leaderboard = trained(name)
    if leaderboard.runs["failed"]:
        sys.exit(f"{leaderboard}\n{name} has failed runs, so it was not published")
    (PUBLISHED / f"{name}.md").write_text(leaderboard.render("markdown"), encoding="utf-8")
    (PUBLISHED / f"{name}.svg").write_text(leaderboard.render("svg"), encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or [*BOARDS, TRANSFER]:
        publish(name)
