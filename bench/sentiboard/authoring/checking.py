"""Holding a component to the contract."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sentiboard.authoring.easy_task import easy_task
from sentiboard.authoring.rules import DATASET_RULES, RULES, difference
from sentiboard.boards.board import Board, DatasetSpec, RowSpec
from sentiboard.boards.notation import Call
from sentiboard.boards.options import Paths, listed
from sentiboard.boards.specs import parse_systems
from sentiboard.errors import InputError, RunError, printable, unknown
from sentiboard.planning.plan import plan
from sentiboard.planning.resolver import Resolver
from sentiboard.plugins.loading import KINDS, Kind
from sentiboard.running.fit import Fit
from sentiboard.running.pool import Pool
from sentiboard.running.preparing import prepare
from sentiboard.running.site import ThisMachine, card_for

_TIME_LIMIT = 600  # seconds for one rule
# A featurizer or model is checked with a built-in partner for each view. These keep the contract,
# so any breach is not theirs. Of several featurizers, the first with which it can train is used.
_FEATURIZERS = {"matrix": ["ngrams", "learned"], "sequences": ["learned"], "trees": ["learned"]}
_MODELS = {"matrix": "logreg", "sequences": "numpy_attention", "trees": "numpy_tree"}


class Finding(NamedTuple):
    subject: str
    rule: str
    breach: str | None
    fix: str

    def lines(self) -> list[str]:
        if not self.breach:
            return [f"  ok    {self.rule}"]
        return [f"  FAIL  {self.rule}: {self.breach}", f"        Fix: {self.fix}"]


@dataclass(frozen=True, repr=False)
class Conformance:
    """What `sentiboard.check` found."""

    findings: list[Finding]

    @property
    def broken(self) -> list[str]:
        """The names of the rules that were broken."""
        return list(dict.fromkeys(finding.rule for finding in self.findings if finding.breach))

    def __repr__(self) -> str:
        lines = []
        for subject in dict.fromkeys(finding.subject for finding in self.findings):
            lines.append(subject)
            for finding in self.findings:
                if finding.subject == subject:
                    lines += finding.lines()
        if self.broken:
            lines.append(f"Broken: {', '.join(self.broken)}.")
        else:
            lines.append("It keeps every rule.")
        return "\n".join(map(printable, lines))


def check(component: Any, *, plugins: Paths = (), skip: str | Iterable[str] = ()) -> Conformance:
    """Try each rule but those in `skip` on a dataset, featurizer, model or whole system."""
    skipped = listed(skip)
    known = {*RULES, *DATASET_RULES}
    if strange := [name for name in skipped if name not in known]:
        raise unknown("rule", strange[0], sorted(known))
    findings: list[Finding] = []
    with Pool() as pool, Pool() as elsewhere:
        checker = _Checker(pool, elsewhere, listed(plugins), skipped)
        for system in parse_systems(None, component):
            findings += checker.findings(system.calls)
    return Conformance(findings)


class _Checker:
    def __init__(
        self, pool: Pool, elsewhere: Pool, plugins: list[str | Path], skipped: Collection[str]
    ) -> None:
        self.pools = (pool, elsewhere)  # two, to see whether another process gives the same
        self.skipped = skipped
        self.resolver = Resolver(pool, plugins)
        self.site = ThisMachine(pool)

    def findings(self, calls: tuple[Call, ...]) -> Iterator[Finding]:
        if len(calls) == 2:
            yield from self._of_system([calls])
            return
        (call,) = calls
        for kind in self._kinds(call):
            if kind == "dataset":
                yield from self._of_dataset(call)
            elif kind == "featurizer":
                yield from self._of_featurizer(call)
            else:
                yield from self._of_model(call)

    def _of_featurizer(self, call: Call) -> Iterator[Finding]:
        for view in self.resolver.component("featurizer", call).views:
            model = Call(_builtin(_MODELS.get(view, "majority")))
            yield from self._of_system([(call, model)])

    def _of_model(self, call: Call) -> Iterator[Finding]:
        """A model is checked only in the view that it prefers, which is its first."""
        for view in self.resolver.component("model", call).views[:1]:
            partners = [Call(_builtin(name)) for name in _FEATURIZERS.get(view, [])]
            if partners:
                yield from self._of_system([(featurizer, call) for featurizer in partners])
            else:
                yield from self._of_system([(call,)])

    def _kinds(self, call: Call) -> list[Kind]:
        """What a name stands for. An object is taken for a model if it can be one."""
        if call.pickled:
            try:
                return [self.resolver.component("model", call).entry.kind]
            except InputError:
                return ["featurizer"]
        registry = self.resolver.registry
        named = registry.named(call.name)
        if not named and call.name == "ensemble":
            raise InputError("an ensemble only averages other rows; check each of those")
        if not named:
            raise unknown(
                "name", call.name, map(registry.name_of, registry.entries), see="sentiboard list"
            )
        kinds: list[Kind] = [
            kind for kind in KINDS if kind != "metric" and any(e.kind == kind for e in named)
        ]
        if not kinds:
            raise InputError(f"{call.name} is a metric, which a board checks before it trains")
        return kinds

    def _of_system(self, candidates: list[tuple[Call, ...]]) -> Iterator[Finding]:
        """Try the rules on the first candidate that can be trained, or else on the very first."""
        fits = {" + ".join(map(str, calls)): self._fit(calls) for calls in candidates}
        trainable = (name for name, fit in fits.items() if not self._breach("valid-classes", fit))
        name = next(trainable, next(iter(fits)))
        for rule in RULES:
            if rule not in self.skipped:
                breach = self._breach(rule, fits[name])
                yield Finding(name.replace(_builtin(""), ""), rule, breach, RULES[rule].fix)
                if breach and rule == "valid-classes":
                    return  # every other rule would say the same

    def _fit(self, calls: tuple[Call, ...]) -> Fit:
        board = Board(None, [DatasetSpec("the easy task", easy_task())], [RowSpec("", "", calls)])
        (planned,) = plan(board, self.resolver, card_for("auto", self.site))
        if planned.candidates:
            raise InputError("check takes no tune; a list, as in C=[0.1, 1], checks each setting")
        return planned.fits[0]

    def _breach(self, rule: str, fit: Fit) -> str | None:
        """How the system breaks this rule, or None if it keeps it."""

        def try_in(pool: Pool) -> Any:
            return pool.call(fit.plugins, RULES[rule].breach, fit, timeout=_TIME_LIMIT)

        try:
            if rule != "repeatable":
                breach: str | None = try_in(self.pools[0])
                return breach
            first, second = (try_in(pool) for pool in self.pools)
        except (InputError, RunError) as error:
            return str(error)
        found = difference(first, second)
        return f"{found} in another process with the same seed" if found else None

    def _of_dataset(self, call: Call) -> Iterator[Finding]:
        source = self.resolver.source(DatasetSpec(str(call), call))
        plugins = [component.entry.plugin for component in source.components]
        breaches: dict[str, str | None] = {}
        try:
            digests = {
                pool.call(plugins, prepare, source.origin, source.handling).digest
                for pool in self.pools
            }
            changed = "its examples differ in another process" if len(digests) > 1 else None
            breaches = {"valid-dataset": None, "repeatable": changed}
        except (InputError, RunError) as error:
            breaches = {"valid-dataset": str(error)}
        for rule, breach in breaches.items():
            if rule not in self.skipped:
                yield Finding(str(call), rule, breach, DATASET_RULES[rule])


def _builtin(name: str) -> str:
    return f"builtins.{name}"  # a plugin may have claimed the bare name too
