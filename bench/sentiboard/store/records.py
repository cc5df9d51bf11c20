"""What the results folder holds. docs/results.md describes each record."""

import zlib
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

FORMAT = 2


class Scored(Struct, kw_only=True):
    """The examples that runs were scored on, without their texts."""

    format: int = FORMAT
    classes: list[str]
    gold: list[int]
    groups: list[int]
    lengths: list[int]
    ids: list[str] | None
    hashes: list[str]  # of the texts, to know an example again in another resample
    slices: dict[str, list[int]]  # a kind of example → the rows of that kind

    def matches(self, other: Scored) -> bool:
        """Whether the same texts, with the same labels, come in the same order."""
        ours = self.classes, self.gold, self.hashes
        return self is other or ours == (other.classes, other.gold, other.hashes)

    def admits(self, predictions: NDArray[Any]) -> bool:
        fits = len(predictions) == len(self.gold) > 0
        return fits and 0 <= predictions.min() <= predictions.max() <= len(self.classes)


class Specimen(Struct, kw_only=True):
    """One of the few examples that models are asked to explain."""

    row: int
    tokens: list[str]
    children: list[tuple[int, int]] | None


class Texts(Struct, kw_only=True):
    format: int = FORMAT
    texts: list[str]
    specimens: list[Specimen]


class Columns(Struct, kw_only=True):
    """All the further columns of a scored set. Like the texts, they are kept from git."""

    format: int = FORMAT
    cells: dict[str, list[str]]  # by the name of the column


class AskedColumn(Struct, kw_only=True):
    """One of those columns, which `--by` asked for, and which may therefore be shared."""

    format: int = FORMAT
    cells: list[str]


class Explanation(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a model's `explain` says about one specimen."""

    attention: list[float] | None = None  # a weight for each token
    node_classes: list[int] | None = None  # a class for each node


class Training(Struct, kw_only=True):
    """What training a fit showed, whichever set it then predicted."""

    history: list[dict[str, float | None]]
    scored_epoch: int | None = None  # whose weights it kept, counting from 1, if it says
    seconds: dict[str, float]  # of making the features and of fitting, from an empty cache
    size: int | None = None  # the bytes of its featurizer and model, if they are known
    coverage: float | None
    train_counts: list[int]  # how many training examples each class had
    stop_count: int = 0  # how many examples it was given to stop on
    drew_random_numbers: bool = True  # from a global generator, or it is not known
    remarks: list[str] = []  # what its model has to tell a reader of its scores
    usage: dict[str, int] = {}  # counts of what its predictions used, such as tokens
    seen_datasets: list[str] = []  # those that its pretrained parts were trained on
    reads: dict[str, str] = {}  # a digest of each file and variable that it read undeclared


class Run(Struct, kw_only=True):
    """One fit's prediction for one scored set."""

    format: int = FORMAT
    key: str
    fit: str  # the fit's own key
    key_parts: dict[str, str]
    dataset: str
    spec: str
    seed: int
    created: str
    environment: dict[str, str]
    training: Training
    examples: str  # names a Scored and a Texts
    predictions: list[int]  # one past the last class stands for an answer that is no class
    checksum: int | None  # of the predictions
    probabilities: str | None  # names an array
    seconds: float  # of featurizing the scored set, and predicting it
    explanations: list[Explanation]  # for each specimen, or none
    copy_of: str | None = None  # the key of another seed's run, if this seed was not trained


def checksum_of(predictions: list[int]) -> int:
    return zlib.crc32(np.array(predictions, "<i8").tobytes())


class Failure(Struct, kw_only=True):
    message: str
    log: str | None = None  # a file in logs/, with its traceback and what it printed


class Trial(Struct, kw_only=True):
    """One setting that a tuned row tried."""

    setting: str
    runs: dict[int, str]
    score: float | None = None
    examples: int = 0  # how many it was scored on


class FurtherSet(Struct, kw_only=True, frozen=True):
    """A test set that a fit was scored on, beside that of its own dataset."""

    spec: str
    folder: str  # that paths in the spec are relative to
    digest: str
    home_split: str  # the `split` of the row that has the same fits
    hides_phrases: bool  # copies of labelled phrases were left out of it too
    note: str = ""
    about: str = ""


class Row(Struct, kw_only=True, frozen=True):
    """One system on one scored set. A seed with neither a run nor a failure was interrupted.

    In cross-validation each fold has a record of its own. So has each seed's fold when a resampled
    row is tuned, since each makes its own choice. A report joins them into one line.
    """

    dataset: str
    dataset_spec: str
    system: str
    spec: str
    split: str
    metric: str
    lower_is_better: bool = False  # by that metric
    stopped_by_metric: bool = False  # its model was given that metric to stop on
    show: list[str] = []  # further metrics
    order: list[str] = []  # the classes from least to most, if that was given
    resample: float | None = None
    folds: int | None = None
    fold: int = 0
    train_size: int | None = None
    curve: str = ""  # the name that it shares with the same dataset at other training sizes
    further_set: FurtherSet | None = None  # if that is what `split` names
    by: list[str] = []  # the columns that were asked for
    columns: dict[int, str] = {}  # seed → the name of its scored set's Columns
    had_no_splits: bool = False  # so Sentiboard made them
    note: str = ""
    about: str = ""  # what the dataset is, in a line
    overlaps: dict[str, int] = {}
    remarks: list[str] = []  # on how the dataset was read
    cautions: list[str] = []  # about the dataset, for whoever reads its scores
    giveaways: str = ""  # names a Texts that lists the tokens which give the labels away
    uses_node_labels: bool = False
    phrases: bool = False  # it was trained on each labelled phrase as an example
    answer_sets: int = 0  # how many files of answers it replays, instead of training
    members: list[str] = []  # the rows whose probabilities it averages, instead of training
    stop_fraction: float = 0.1
    folders: list[str] = []  # that paths in dataset_spec, and in spec, are relative to
    skipped: str | None = None
    key_parts: dict[str, str] = {}
    files: dict[str, str] = {}  # the name of each data file → its digest
    reads: dict[str, str] = {}  # those of all its runs
    chosen: str | None = None  # the spec that tuning settled on
    trials: list[Trial] = []
    choices: int = 0  # how many settings there were to try
    runs: dict[int, str] = {}  # seed → key
    failures: dict[int, Failure] = {}

    @property
    def line(self) -> tuple[str, str]:
        """The line of a leaderboard that it belongs to."""
        return self.dataset, self.system

    @property
    def home_split(self) -> str:
        return self.further_set.home_split if self.further_set else self.split

    @property
    def place(self) -> str:
        """Where it was trained and, if that is elsewhere, scored."""
        return f"{self.dataset} → {self.split}" if self.further_set else self.dataset


def giveaway_note(giveaways: list[str]) -> str:
    """The tokens are the dataset's own text, so they may have been left out."""
    listed = f": {', '.join(giveaways)}" if giveaways else ""
    return (
        f"A token gives nearly every training label away{listed}. "
        "If the label has leaked into the texts, take it out before trusting these scores."
    )


def contradictions(ours: dict[str, str], theirs: dict[str, str]) -> list[str]:
    """The files and variables that two runs both read, and that gave them different things."""
    shared = (ours.keys() & theirs.keys()) - {"place"}
    return sorted(name for name in shared if ours[name] != theirs[name])


class Manifest(Struct, kw_only=True):
    """One invocation."""

    format: int = FORMAT
    id: str
    board: str | None
    tag: str | None
    command: str
    working_folder: str = ""  # a digest of its path, unless the results folder is directly in it
    computed: int
    rows: list[Row]
