"""From the names on a board to checked components, their files and their prepared data."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from sentiboard.boards.board import DatasetSpec, RowSpec
from sentiboard.boards.notation import Call, with_lists_of
from sentiboard.data.dataset import Dataset
from sentiboard.data.downloads import Download
from sentiboard.data.folds import Handling
from sentiboard.errors import InputError, Question, RunError, located, unknown
from sentiboard.folders import anonymous, cache_folder, personal
from sentiboard.keys import cache
from sentiboard.keys.code import Code
from sentiboard.keys.digests import digest, size_of, stamp_and_digest
from sentiboard.keys.own_code import harness_libraries, whole_harness
from sentiboard.keys.reads import changes, name_of
from sentiboard.keys.watching import inherit
from sentiboard.planning.memory import Memory
from sentiboard.planning.metrics import Metrics
from sentiboard.planning.registry import Registry
from sentiboard.plugins.components import Component
from sentiboard.plugins.examining import code_of, examine, parameter_names
from sentiboard.plugins.loading import OBJECTS, Entry, Kind, Plugin
from sentiboard.plugins.parameters import SPLIT_PARAMETERS, check
from sentiboard.plugins.system import System
from sentiboard.running.pool import Pool
from sentiboard.running.preparing import Prepared, prepare
from sentiboard.running.preparing_tests import TestRequest, prepare_test

_IMPORT_SECONDS = 120  # the least that a time limit allows for importing and building a component


@dataclass(frozen=True)
class Source:
    """A dataset that has been checked but not loaded."""

    spec: DatasetSpec
    origin: Component | Dataset
    handling: Handling = field(default_factory=Handling)

    @property
    def components(self) -> list[Component]:
        return [self.origin] if isinstance(self.origin, Component) else []


class Resolver:
    """Turns calls into components, and datasets into prepared data.

    That takes running a plugin's code, which a worker does. Its answers are kept for reuse.
    """

    def __init__(
        self, pool: Pool, plugin_files: Sequence[str | Path] = (), timeout: float | None = None
    ) -> None:
        self.pool = pool
        self._patience = max(timeout, _IMPORT_SECONDS) if timeout else None
        self.registry = Registry(pool, plugin_files, self._patience)
        self.metrics = Metrics(plugin_files, self.registry)
        self._memory = Memory()
        self._components: dict[tuple[Kind, str], Component] = {}
        self._digests: dict[Path, tuple[str, str]] = {}  # each file's stamp and digest
        self._datasets: set[tuple[Entry, str]] = set()  # the entry and name of each one seen

    def ask[T](
        self,
        plugins: list[Plugin],
        function: Callable[..., T],
        *arguments: Any,
        **options: Any,
    ) -> T:
        """Call a function in a worker. Before training, a plugin that fails is bad input."""
        try:
            return self.pool.call(plugins, function, *arguments, **options)
        except RunError as error:
            raise InputError(str(error)) from None

    def component(self, kind: Kind, call: Call) -> Component:
        key = kind, repr(call)
        if key not in self._components:
            if call.pickled:
                entry = Entry(OBJECTS, kind, call.name, call.pickled)
            else:
                entry = self.registry.find(kind, call.name)
            with located(call.name):
                self._components[key] = self._examined(entry, call)
        return self._components[key]

    def _examined(self, entry: Entry, call: Call) -> Component:
        parts = self.registry.featurizers_in(call) if entry.kind == "featurizer" else []
        used = [entry, *parts]
        foreign = [one for one in used if not one.plugin.builtin]
        if len({one.plugin for one in foreign}) > 1:
            # Each is asked in a process of its own, where its modules cannot hide another's.
            codes = {one.names[1]: self.ask([one.plugin], code_of, one) for one in foreign}
            _refuse_clashes(codes)

        def examine_in_a_worker() -> Component:
            plugins = [one.plugin for one in used]
            return self.ask(plugins, examine, entry, call, parts, timeout=self._patience)

        if parts:
            return examine_in_a_worker()
        return self._memory.component(entry, call, examine_in_a_worker)

    def system(self, spec: RowSpec) -> System:
        with located(spec.place):
            featurizer = None
            if len(spec.calls) == 2:
                featurizer = self.component("featurizer", spec.calls[0])
            model = self.component("model", spec.calls[-1])
            if featurizer:
                _refuse_clashes({spec.calls[0].name: featurizer.code, model.call.name: model.code})
            return System.of(spec.spec, featurizer, model)

    def metric(self, name: str) -> Component:
        """A metric as a component, so that a worker can load it to stop training early."""
        entry = self.metrics.entry(name)
        call = Call(name)
        if entry.plugin.builtin:
            return Component(entry, call, name, Code(), supplied=[])
        with located(name):
            return self._examined(entry, call)

    def source(self, spec: DatasetSpec) -> Source:
        """Check a dataset's spec, and set apart the parameters that say how to split it."""
        call = spec.source
        with located(spec.place):
            if isinstance(call, Dataset):
                if strange := call.parameters.keys() - SPLIT_PARAMETERS.keys():
                    raise unknown("parameter", min(strange), SPLIT_PARAMETERS)
                return Source(spec, call, _handling(spec.name, call.parameters))
            ours = (call.kwargs.keys() & SPLIT_PARAMETERS.keys()) - self._claimed_by(call)
            handling = _handling(call.name, {name: call.kwargs[name] for name in ours})
            own = {name: value for name, value in call.kwargs.items() if name not in ours}
            dataset = self.component("dataset", replace(call, kwargs=own))
            self._datasets.add((dataset.entry, spec.name))
            return Source(spec, dataset, handling)

    def _claimed_by(self, call: Call) -> set[str]:
        """A plugin's dataset with a parameter such as `folds` of its own is given its value."""
        if call.kwargs.keys().isdisjoint(SPLIT_PARAMETERS):
            return set()
        entry = self.registry.find("dataset", call.name)
        if entry.plugin.builtin:
            return set()
        return set(self.ask([entry.plugin], parameter_names, entry))

    def digests(self, component: Component) -> list[str]:
        """The digest of each of the component's files, which are downloaded if need be.

        It also notes their stamps in the component, by which a worker can see a later edit,
        and the memory that their size implies.
        """
        paths = [file.fetch() if isinstance(file, Download) else file for file in component.files]
        for path in paths:
            if path not in self._digests:
                self._digests[path] = stamp_and_digest(path)
        component.stamps = component.code.stamps | {p: self._digests[p][0] for p in paths}
        if component.memory_per_byte:
            component.memory = round(component.memory_per_byte * sum(map(size_of, paths)))
        return [self._digests[path][1] for path in paths]

    def files_of(self, components: Iterable[Component]) -> dict[str, str]:
        """The name and the digest of each of their files."""
        return {
            anonymous(file.target if isinstance(file, Download) else file.name): content
            for component in components
            for file, content in zip(component.files, self.digests(component), strict=True)
        }

    def identity(self, component: Component) -> dict[str, str]:
        """The component's share of a fit's key."""
        code, entry = component.code, component.entry
        # Code that cannot be fingerprinted gets a key that no stored run has.
        sources = code.sources if code.complete else uuid.uuid4().hex
        return {
            "parameters": digest(entry.name, component.arguments),
            "files": digest(self.digests(component)),
            "code": digest(entry.plugin.target, sources),
            "libraries": digest(code.libraries),
        }

    @contextmanager
    def asking_about(self, source: Source) -> Iterator[None]:
        """Name the dataset in any error, and spell out its spec for each answer to a question."""
        try:
            with located(f"dataset {source.spec.name}"):
                yield
        except Question as question:
            call = source.spec.source
            if isinstance(call, Call):
                entry = source.components[0].entry
                parameters = self.ask([entry.plugin], parameter_names, entry)
                question.spec = source.spec.written
                question.place = source.spec.place
                if self._is_the_only_use(entry):
                    question.component = call.name
                if source.spec.is_one_of_several:
                    call = with_lists_of(source.spec.written, call)
                question.rewritten = [
                    personal(str(call.with_values(_near(choice, call.folder), parameters)))
                    for choice in question.choices
                ]
            raise

    def _is_the_only_use(self, entry: Entry) -> bool:
        """Whether `--set` with this entry's name would reach one dataset, and nothing else.

        A board's datasets all pass through `source` before any of them is loaded.
        """
        uses = [name for used, name in self._datasets if used == entry]
        return len(uses) == 1 and self.registry.named(entry.name) == [entry]

    def prepared(self, source: Source) -> Prepared:
        handling = replace(source.handling, train_size=None)  # every size draws from the same
        return self._loaded(source, vars(handling), prepare, handling)

    def prepared_test(self, source: Source, home: Prepared, request: TestRequest) -> Prepared:
        return self._loaded(source, [home.digest, request], prepare_test, home, request)

    def _loaded(
        self, source: Source, use: Any, load: Callable[..., Prepared], *arguments: Any
    ) -> Prepared:
        """Load a dataset into the cache, unless the files that it declares show it is there.

        `use` stands for the further `arguments` in the name that it is remembered under.
        """
        origin = source.origin
        if isinstance(origin, Dataset):
            with located(f"dataset {source.spec.name}"):
                return load(origin, *arguments)
        key = digest(self.identity(origin), use, whole_harness(), harness_libraries())
        note = cache_folder() / "datasets" / f"{key}.note"
        prepared: Prepared | None = cache.recall(note)
        if not (prepared and self._still_holds(prepared, origin)):
            with self.asking_about(source):
                prepared = self.ask(
                    origin.plugins, load, origin, *arguments, purpose=origin.purpose
                )
            if origin.declares_files:
                cache.save(note, prepared)
        # If a plugin asked for this dataset, its own result depends on all of this too.
        inherit([*prepared.reads, *(name_of("file", path) for path in origin.code.stamps)])
        return prepared

    def _still_holds(self, prepared: Prepared, origin: Component) -> bool:
        if not (prepared.intact and prepared.path.is_relative_to(cache_folder())):
            return False
        # Remarks name files, so they are not taken over from a copy with another name.
        if prepared.remarks and prepared.spec != str(origin.call):
            return False
        return not changes(prepared.reads, origin.code.stamps, self.pool.environment)


def _handling(dataset: str, given: Mapping[str, Any]) -> Handling:
    checked = {}
    with located(dataset):
        for name, (annotation, default) in SPLIT_PARAMETERS.items():
            with located(name):
                checked[name] = check(given.get(name, default), annotation)
        return Handling(**checked)


def _near(choice: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The choice with each path as short as it can be written in `folder`."""
    shortened = dict(choice)
    for name, value in choice.items():
        if isinstance(value, Path) and value.is_relative_to(folder.absolute()):
            shortened[name] = value.relative_to(folder.absolute())
    return shortened


def _refuse_clashes(codes: dict[str, Code]) -> None:
    """Refuse components that import different modules under one name."""
    for (a, ours), (b, theirs) in combinations(codes.items(), 2):
        for name, source in ours.sources.items():
            if theirs.sources.get(name, source) != source:
                raise InputError(
                    f"{a} and {b} would share a process, but import different modules called "
                    f"{name}; rename one"
                )


def missing_downloads(components: Iterable[Component]) -> list[Download]:
    missing = {}
    for component in components:
        for file in component.files:
            if isinstance(file, Download) and not file.find():
                missing[file.target] = file
    return list(missing.values())
