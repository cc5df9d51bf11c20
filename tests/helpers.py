import json
from pathlib import Path


def predictions(leaderboard):
    return {
        (result.system, seed): answers.predictions.tolist()
        for result in leaderboard.results
        for seed, answers in result.answers.items()
    }


def rows(leaderboard):
    return {row["system"]: row for row in leaderboard.rows}


def sightings(event):
    """What the spies of probes.py wrote down, in the working folder."""
    paths = sorted(Path().glob(f"seen-{event}-*.json"))
    return [json.loads(path.read_text()) for path in paths]
