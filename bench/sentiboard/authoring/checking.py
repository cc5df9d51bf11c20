"""Holding a component to the contract."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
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
from sentiboard.running.site import ThisMachine

_TIME_LIMIT = 600  # seconds for one rule
# Built-ins that keep the contract, so that any breach is the subject's. The first that trains wins.
_FEATURIZERS = {"matrix": ["ngrams", "learned"], "sequences": ["learned"], "trees": ["learned"]}
_MODELS = {"matrix": "logreg", "sequences": "numpy_attention", "trees": "numpy_tree"}


class Finding(NamedTuple):
    subject: str
    rule: str
    breach: str | None
    fix: str


@dataclass(frozen=True, repr=False)
class Conformance:
    """What `sentiboard.check` found."""

    findings: list[Finding]

    @property
    def broken(self) -> list[str]:
        """The names of the rules that were broken."""
        return [*dict.fromkeys(finding.rule for finding in self.findings if finding.breach)]

    def __repr__(self) -> str:
        lines = []
        for subject in dict.fromkeys(finding.subject for finding in self.findings):
            lines.append(subject)
            for _, rule, breach, fix in (f for f in self.findings if f.subject == subject):
                failed = [f"  FAIL  {rule}: {breach}", f"        Fix: {fix}"]
                lines += failed if breach else [f"  ok    {rule}"]
        lines.append(
            f"Broken: {', '.join(self.broken)}." if self.broken else "It keeps every rule."
        )
        return "\n".join(map(printable, lines))


def check(component: Any, *, plugins: Paths = (), skip: str | Iterable[str] = ()) -> Conformance:
    """Try each rule but those in `skip` on a dataset, featurizer, model or whole system."""
    skipped, known = listed(skip), RULES.keys() | DATASET_RULES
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
        self.pools, self.skipped = (pool, elsewhere), skipped
        self.resolver, self.site = Resolver(pool, plugins), ThisMachine(pool)

    def findings(self, calls: tuple[Call, ...]) -> Iterator[Finding]:
        if len(calls) == 2:
            yield from self._of_system([calls])
            return
        (call,) = calls
        for kind in self._kinds(call):
            if kind == "dataset":
                yield from self._of_dataset(call)
                continue
            for view in self.resolver.component(kind, call).views:
                if kind == "featurizer":
                    yield from self._of_system(
                        [(call, Call(_builtin(_MODELS.get(view, "majority"))))]
                    )
                else:
                    partners = [(Call(_builtin(name)), call) for name in _FEATURIZERS.get(view, [])]
                    yield from self._of_system(partners or [calls])
                    break  # the view that it prefers

    def _kinds(self, call: Call) -> list[Kind]:
        if call.pickled:
            try:
                return [self.resolver.component("model", call).entry.kind]
            except InputError:
                return ["featurizer"]
        registry = self.resolver.registry
        if not (named := registry.named(call.name)):
            raise unknown("name", call.name, map(registry.name_of, registry.entries))
        kinds: list[Kind] = [
            kind for kind in KINDS if kind != "metric" and any(e.kind == kind for e in named)
        ]
        if not kinds:
            raise InputError(f"{call.name} is a metric, which a board checks before it trains")
        return kinds

    def _of_system(self, candidates: list[Any]) -> Iterator[Finding]:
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
        (planned,) = plan(board, self.resolver, lambda: self.site.card)
        if planned.options:
            raise InputError("check takes no tune; a list, as in C=[0.1, 1], checks each setting")
        return planned.fits[0]

    def _breach(self, rule: str, fit: Fit) -> str | None:
        ask = partial(Pool.call, timeout=_TIME_LIMIT)
        try:
            if rule != "repeatable":
                breach: str | None = ask(self.pools[0], fit.plugins, RULES[rule].breach, fit)
                return breach
            first, second = (ask(pool, fit.plugins, RULES[rule].breach, fit) for pool in self.pools)
        except (InputError, RunError) as error:
            return str(error)
        found = difference(first, second)
        return found and f"{found} in another process with the same seed"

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
