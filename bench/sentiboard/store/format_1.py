"""Reading results of format 1 as today's records. The files themselves are never changed."""

import re
from typing import Any

import msgspec
from msgspec import Struct, structs

from sentiboard.store.records import Explanation, Manifest, Row, Run, Training


class _Outcome(Struct, kw_only=True):
    examples: str
    predictions: list[int]
    scores: dict[str, float]
    history: list[dict[str, float | None]]
    seconds: dict[str, float]
    coverage: float | None
    train_counts: list[int]
    explanations: list[Explanation]


class _Run(Struct, kw_only=True):
    key: str
    key_parts: dict[str, str]
    dataset: str
    spec: str
    seed: int
    created: str
    environment: dict[str, str]
    outcome: _Outcome


def upgraded(raw: bytes, kind: type[Any]) -> Any:
    """A record of the given kind. It still says that its format was 1."""
    if kind is Run:
        return _run(msgspec.json.decode(raw, type=_Run))
    record = msgspec.json.decode(raw, type=kind)
    if kind is Manifest:
        record.rows = [_row(row) for row in record.rows]
    return record


def stated_scores(raw: bytes) -> dict[str, float]:
    """A run kept its scores, where it now keeps a checksum of its predictions."""
    return msgspec.json.decode(raw, type=_Run).outcome.scores


def _run(old: _Run) -> Run:
    outcome = old.outcome
    return Run(
        format=1,
        key=old.key,
        fit=old.key,
        key_parts=old.key_parts,
        dataset=old.dataset,
        spec=old.spec,
        seed=old.seed,
        created=old.created,
        environment=old.environment,
        training=Training(
            history=outcome.history,
            seconds={stage: time for stage, time in outcome.seconds.items() if stage != "predict"},
            coverage=outcome.coverage,
            train_counts=outcome.train_counts,
        ),
        examples=outcome.examples,
        predictions=outcome.predictions,
        checksum=None,
        probabilities=None,
        seconds=outcome.seconds.get("predict", 0.0),
        explanations=outcome.explanations,
    )


def _row(old: Row) -> Row:
    share = re.search(r"\bresample=(0\.\d+)", old.dataset_spec)
    return structs.replace(
        old,
        stopped_by_metric=old.key_parts.get("metric", "any") != "any",
        resample=float(share[1]) if share else None,
    )
