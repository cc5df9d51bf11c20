"""What a dataset holds, and whether it is fit to be scored on."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal, overload

import numpy as np

from sentiboard.boards.notation import Call
from sentiboard.boards.options import Paths, listed
from sentiboard.boards.specs import parse_datasets, parse_systems
from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples
from sentiboard.data.folds import Handling
from sentiboard.data.giveaways import giveaways
from sentiboard.data.overlaps import in_words, overlaps, phrase_overlaps
from sentiboard.data.soundness import faults, fold_faults, leaks
from sentiboard.errors import InputError, located, unknown
from sentiboard.planning.resolver import Resolver, Source, missing_downloads
from sentiboard.plugins.components import Component
from sentiboard.reports import sheets
from sentiboard.reports.formats import COMPARISON_FORMATS
from sentiboard.reports.notes import unscored_classes_note
from sentiboard.reports.sheets import Sheet
from sentiboard.running.pool import Pool
from sentiboard.running.preparing import build, handled
from sentiboard.store.records import giveaway_note
from sentiboard.suspects.ranking import Suspects
from sentiboard.suspects.search import Search

_USUAL_VECTORS = "glove"  # shown unasked, if they are at hand
_MOST_CLASSES = 60  # in a table


@dataclass(frozen=True, repr=False)
class Inspection:
    """What `sentiboard.inspect` found."""

    dataset: str
    splits: dict[str, dict[str, Any]]
    classes: dict[str, dict[str, int]]  # class → split → examples
    overlaps: dict[str, int]
    coverage: dict[str, float | None]  # featurizer → share of training tokens
    remarks: list[str]
    faults: list[str]  # why `run` would refuse it

    def render(self, format: str = "table") -> str:
        if format not in COMPARISON_FORMATS:
            raise unknown("format", format, COMPARISON_FORMATS)
        if format == "json":
            return json.dumps(asdict(self), indent=2)
        draw = sheets.as_terminal if format == "table" else sheets.as_markdown
        return "\n\n".join([draw(self._sizes()), draw(self._balance())])

    def __repr__(self) -> str:
        return self.render()

    def _sizes(self) -> Sheet:
        lines = []
        for fact in self.splits["train"]:
            cells = [f"{facts[fact]:,}" for facts in self.splits.values()]
            lines.append([fact.replace("_", " "), *cells])
        return Sheet(self.dataset, ["", *self.splits], lines, self.remarks)

    def _balance(self) -> Sheet:
        lines = []
        for name, counts in list(self.classes.items())[:_MOST_CLASSES]:
            cells = [name]
            for split, count in counts.items():
                share = count / self.splits[split]["examples"]
                cells.append(f"{count:,} ({share:.0%})")
            lines.append(cells)
        title = f"{len(self.classes):,} classes"
        return Sheet(title, ["class", *self.splits], lines, self._notes())

    def _notes(self) -> list[str]:
        notes = []
        if len(self.classes) > _MOST_CLASSES:
            notes.append(f"And {len(self.classes) - _MOST_CLASSES:,} more classes.")
        shared = ", ".join(f"{count:,} of {pair}" for pair, count in self.overlaps.items())
        notes.append(f"Texts that occur in two splits: {shared or 'none'}.")
        for name, share in self.coverage.items():
            if share is None:
                notes.append(f"{name} reports no coverage.")
            else:
                notes.append(f"Vectors from {name} cover {share:.1%} of the training tokens.")
        return notes + [f"REFUSED: {fault}." for fault in self.faults]


@overload
def inspect(
    dataset: Any, *, suspects: Literal[False] = False, vectors: Any = None, plugins: Paths = ()
) -> Inspection: ...
@overload
def inspect(
    dataset: Any,
    *,
    suspects: Literal[True],
    system: Any = None,
    plugins: Paths = (),
    progress: bool = True,
) -> Suspects: ...
def inspect(
    dataset: Any,
    *,
    suspects: bool = False,
    vectors: Any = None,
    system: Any = None,
    plugins: Paths = (),
    progress: bool = True,
) -> Inspection | Suspects:
    """Describe a dataset as a board would split it, with the coverage of any `vectors`.

    With `suspects`, rank the examples whose label is probably wrong instead. Two built-in
    classifiers judge them, unless a `system` is given.
    """
    spec, *others = parse_datasets(None, dataset)
    if others:
        raise InputError("give one dataset")
    if suspects and listed(vectors):
        raise InputError("vectors play no part in finding suspects; give a system that uses them")
    if system is not None and not suspects:
        raise InputError("a system serves only to find suspects; ask for those too")
    with Pool() as pool:
        resolver = Resolver(pool, listed(plugins))
        source = resolver.source(spec)
        if suspects:
            given = _ask(resolver, source, source.components, build, source.origin)
            with located(f"dataset {spec.name}"):
                search = Search(spec.name, given, source.handling, resolver, progress)
            return search.suspects(system)
        featurizers = _featurizers(listed(vectors), resolver)
        components = [*source.components, *featurizers.values()]
        arguments = spec.name, source.origin, source.handling, featurizers
        return _ask(resolver, source, components, _inspect, *arguments)


def _ask[T](
    resolver: Resolver,
    source: Source,
    components: list[Component],
    function: Callable[..., T],
    *arguments: Any,
) -> T:
    """Call a function in a worker that can build these components."""
    for component in components:
        resolver.digests(component)  # downloads its files
    plugins = [plugin for component in components for plugin in component.plugins]
    with resolver.asking_about(source):
        return resolver.ask(plugins, function, *arguments)


def _featurizers(specs: list[Any], resolver: Resolver) -> dict[str, Component]:
    if not specs:
        usual = resolver.component("featurizer", Call(f"builtins.{_USUAL_VECTORS}"))
        return {} if missing_downloads([usual]) else {_USUAL_VECTORS: usual}
    calls = [system.calls[0] for spec in specs for system in parse_systems(None, spec)]
    return {str(call): resolver.component("featurizer", call) for call in calls}


def _inspect(
    name: str, origin: Component | Dataset, handling: Handling, featurizers: dict[str, Component]
) -> Inspection:
    dataset = build(origin)
    found = list(faults(dataset))
    shared = overlaps(dataset)
    cautions: list[str] = []
    if not found:
        dataset, cautions = handled(dataset, handling)
        found = list(fold_faults(dataset, handling))
    if tokens := giveaways(dataset):
        cautions.append(giveaway_note(tokens))
    if handling.phrases and dataset.train.parsed:
        shared |= phrase_overlaps(dataset)
    counts = {split: Counter(examples.labels) for split, examples in dataset.splits.items()}
    return Inspection(
        dataset=f"{name} ({dataset.note})" if dataset.note else name,
        splits={split: _facts(examples) for split, examples in dataset.splits.items()},
        classes={c: {split: own[c] for split, own in counts.items()} for c in dataset.classes},
        overlaps=in_words(shared),
        coverage={spec: _coverage(featurizer, dataset) for spec, featurizer in featurizers.items()},
        remarks=[*dataset.remarks, *cautions, *_unscored(dataset)],
        faults=found or list(leaks(dataset, shared)),
    )


def _unscored(dataset: Dataset) -> Iterator[str]:
    for split, examples in dataset.held_out.items():
        present = set(examples.labels)
        if absent := [name for name in dataset.classes if name not in present]:
            yield unscored_classes_note(absent, split)


def _facts(examples: Examples) -> dict[str, int]:
    labels = defaultdict(set)  # of each distinct text
    for text, label in zip(examples.fingerprints.tolist(), examples.labels, strict=True):
        labels[text].add(label)
    lengths = examples.corpus.lengths
    return {
        "examples": len(examples),
        "distinct_words": len(examples.corpus.vocabulary),
        "fewest_tokens": int(lengths.min()),
        "median_tokens": int(np.median(lengths)),
        "most_tokens": int(lengths.max()),
        "empty_texts": int((lengths == 0).sum()),
        "repeated_texts": len(examples) - len(labels),
        "texts_with_conflicting_labels": sum(len(own) > 1 for own in labels.values()),
    }


def _coverage(component: Component, dataset: Dataset) -> float | None:
    featurizer = component.build(random_state=0, device="cpu", classes=dataset.classes)
    featurizer.fit(
        dataset.train.read_as(component.reads), dataset.train.class_indices(dataset.classes)
    )
    return getattr(featurizer, "coverage_", None)
