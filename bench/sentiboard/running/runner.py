"""Training the fits that the store lacks, and storing each as soon as it ends."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from datetime import UTC, datetime

from msgspec import structs

from sentiboard.errors import InputError, Question, RunError
from sentiboard.folders import anonymous, personal
from sentiboard.running.fit import Fit
from sentiboard.running.progress import progress_bar
from sentiboard.running.repeats import Repeats
from sentiboard.running.scored import describe
from sentiboard.running.site import Site, Trained
from sentiboard.running.stored import StoredRuns, full_key
from sentiboard.store.records import Failure, Run, Scored, Texts, Training, checksum_of


class Runner:
    def __init__(
        self, site: Site, stored: StoredRuns, progress: bool = True, copying: bool = True
    ) -> None:
        """Without `copying`, every seed is trained, even of a row that draws no random number."""
        self.site, self.stored, self.progress, self.copying = site, stored, progress, copying
        self.on_new_key: Callable[[], None] = lambda: None  # for a run whose key was not foreseen
        self.computed: set[str] = set()  # the tasks that were stored, whether trained or copied
        self.refusals: dict[str, InputError] = {}  # bad input, by family of fits
        self._failures: dict[str, Failure] = {}  # by task
        self._stored_examples: set[str] = set()
        self._lock = threading.Lock()
        self._stopping = False

    def run(self, fits: Iterable[Fit]) -> None:
        """Each task is trained once, however many rows have it."""
        tasks = {_task(fit): fit for fit in fits}
        done = {task: fit for task, fit in tasks.items() if self.stored.has(fit)}
        lacking = sorted((fit for task, fit in tasks.items() if task not in done), key=_turn)
        if not lacking:
            return
        self._repeats = Repeats(self.stored, done.values(), lacking)
        jobs = min(len(lacking), self.site.open(lacking))
        queue = iter(lacking)
        bar = progress_bar("Training", "run", len(lacking), self.progress)
        with bar, ThreadPoolExecutor(jobs) as threads:
            try:
                if jobs == 1:
                    self._work(queue, bar.update)  # in this thread, where a debugger expects it
                else:
                    _wait_for({threads.submit(self._work, queue, bar.update) for _ in range(jobs)})
            except BaseException:
                self._stopping = True
                self.site.close()
                raise

    def failure_of(self, fit: Fit) -> Failure | None:
        return self._failures.get(_task(fit))

    def _work(self, queue: Iterator[Fit], tick: Callable[[], object]) -> None:
        for fit in queue:
            try:
                originals = self._repeats.originals_for(fit) if self.copying else None
                if originals:
                    self._copy(originals, fit)
                else:
                    self._attempt(fit)
            finally:
                self._repeats.note_the_end_of(fit)
            if self._stopping:
                return
            with self._lock:
                tick()

    def _attempt(self, fit: Fit) -> None:
        try:
            if fit.family in self.refusals:  # bad input that one seed met, the others would meet
                raise self.refusals[fit.family].with_traceback(None)
            trained = self.site.train(fit)
        except InputError as error:
            self.refusals[fit.family] = _with_specs(error, fit)
            self._failures[_task(fit)] = self._refused(error, fit)
        except RunError as error:
            if not self._stopping:
                self._failures[_task(fit)] = self._logged(error, fit)
        else:
            self._store(fit, trained)

    def _store(self, fit: Fit, trained: Trained) -> None:
        outcome, store = trained.outcome, self.stored.store
        self._store_examples(fit, outcome.examples.values())
        for name, prediction in outcome.predictions.items():
            classes = prediction.classes.tolist()
            run = Run(
                key=full_key(fit.run_keys[name], outcome.training.reads),
                fit=fit.key,
                key_parts=dict(fit.key_parts),
                dataset=fit.dataset_spec,
                spec=fit.system.spec,
                seed=fit.seed,
                created=_now(),
                environment={**fit.environment, "processor": trained.processor},
                training=outcome.training,
                examples=outcome.examples[name],
                predictions=classes,
                checksum=checksum_of(classes),
                probabilities=store.add_probabilities(prediction.probabilities),
                seconds=prediction.seconds,
                explanations=outcome.explanations[name],
            )
            self.stored.add(fit.run_keys[name], run)
        self._note_stored(fit, outcome.training)

    def _copy(self, originals: dict[str, Run], fit: Fit) -> None:
        for name, original in originals.items():
            run = structs.replace(
                original,
                key=full_key(fit.run_keys[name], original.training.reads),
                fit=fit.key,
                seed=fit.seed,
                created=_now(),
                copy_of=original.copy_of or original.key,
            )
            self.stored.add(fit.run_keys[name], run)
        self._note_stored(fit, run.training)

    def _note_stored(self, fit: Fit, training: Training) -> None:
        self.computed.add(_task(fit))
        if training.reads:
            with self._lock:
                self.on_new_key()

    def _store_examples(self, fit: Fit, names: Iterable[str]) -> None:
        store = self.stored.store
        with self._lock:  # or every thread would hold a copy of the dataset
            new = set(names) - self._stored_examples
            if not all(store.read(Scored, name) and store.read(Texts, name) for name in new):
                for examples in fit.examples().scored.values():
                    name, scored, texts = describe(examples, fit.data.classes)
                    store.add(name, scored)
                    store.add(name, texts)
            self._stored_examples |= new

    def _refused(self, error: InputError, fit: Fit) -> Failure:
        """A message that has to be cut is kept whole in a log."""
        if _discreet(error) == anonymous(str(error)):
            return Failure(message=_discreet(error))
        return self._logged(RunError(str(error)), fit)

    def _logged(self, error: RunError, fit: Fit) -> Failure:
        title = f"{fit.system.spec} on {fit.dataset_spec}, seed {fit.seed}: {error}"
        text = "\n\n".join(filter(None, [title, error.output, error.traceback]))
        return Failure(message=_discreet(error), log=self.stored.store.add_log(anonymous(text)))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _task(fit: Fit) -> str:
    """A fit together with the sets that it is to predict."""
    return " ".join(fit.run_keys.values())


def _turn(fit: Fit) -> tuple[float, list[str], str, int]:
    """Rows with large models go last. Fits that can share a worker stay together, to keep it warm.

    Among those, going seed by seed makes the time left an honest estimate, and a half-done board
    useful.
    """
    weight = max(component.memory_per_byte for component in fit.system.components)
    plugins = [plugin.name for plugin in fit.plugins if not plugin.builtin]
    return weight, plugins, fit.purpose, fit.seed


def _wait_for(futures: set[Future[None]]) -> None:
    """Raises what any of them raises. On Windows, Ctrl-C interrupts only a wait that times out."""
    while futures:
        done, futures = wait(futures, timeout=0.2, return_when=FIRST_EXCEPTION)
        for future in done:
            future.result()


def _with_specs(error: InputError, fit: Fit) -> InputError:
    if isinstance(error, Question):
        calls = [fit.system.model.call.with_values(dict(choice), []) for choice in error.choices]
        error.rewritten = [personal(str(call)) for call in calls]
    return error


def _discreet(error: Exception) -> str:
    """For a file that git tracks, so with any quoted example cut: `bad text: 'so very dull'`
    becomes `bad text: '…'`.
    """
    return anonymous(re.sub(r"""(?<!\w)(['"])(?:[^\s'"]+ ){2}.*\1""", r"\1…\1", str(error)))
