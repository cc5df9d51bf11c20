"""What the results folder holds. docs/results.md describes each record."""

from msgspec import Struct

FORMAT = 1


class Scored(Struct, kw_only=True):
    """The examples that runs were scored on, without their texts."""

    format: int = FORMAT
    classes: list[str]
    gold: list[int]
    groups: list[int]
    lengths: list[int]
    ids: list[str] | None
    texts_digest: str


class Texts(Struct, kw_only=True):
    format: int = FORMAT
    texts: list[str]


class Outcome(Struct, kw_only=True):
    """What training produced."""

    examples: str  # names a Scored and a Texts
    predictions: list[int]
    scores: dict[str, float]
    history: list[dict[str, float | None]]
    seconds: dict[str, float]
    coverage: float | None


class Run(Struct, kw_only=True):
    format: int = FORMAT
    key: str
    key_parts: dict[str, str]
    dataset: str
    spec: str
    seed: int
    created: str
    environment: dict[str, str]
    outcome: Outcome


class Failure(Struct, kw_only=True):
    message: str
    traceback: str = ""


class Row(Struct, kw_only=True):
    """One system on one dataset. A seed with neither a run nor a failure was interrupted."""

    dataset: str
    dataset_spec: str
    system: str
    spec: str
    split: str
    metric: str
    note: str = ""
    overlaps: dict[str, int] = {}
    uses_node_labels: bool = False
    skipped: str | None = None
    key_parts: dict[str, str] = {}
    runs: dict[int, str] = {}  # seed → key
    failures: dict[int, Failure] = {}


class Manifest(Struct, kw_only=True):
    """One invocation."""

    format: int = FORMAT
    id: str
    board: str | None
    tag: str | None
    computed: int
    reused: int
    rows: list[Row]
