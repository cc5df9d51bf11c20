"""What the evidence says about results that faced the same examples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean

import numpy as np
from msgspec import structs

from sentiboard.reports.answers import Answers, ScoredSet
from sentiboard.reports.ranking import Ranking, interval_of
from sentiboard.reports.results import Result
from sentiboard.scoring import estimates
from sentiboard.scoring.estimates import Estimate, Evidence, Grouping
from sentiboard.scoring.metric import Metric
from sentiboard.scoring.prediction import Floats, Prediction
from sentiboard.scoring.resampling import bootstrap
from sentiboard.scoring.small_counts import allowance

TOO_FEW = 10  # scored examples of a class, or groups of a scored set
_STATUSES = ("ok", "partial", "unfinished", "failed", "skipped")  # in the order of a table


def obstacle(result: Result, metric: Metric) -> str | None:
    """Why there can be no verdict on a row, if there cannot."""
    if result.failures:
        return "has failed seeds"  # survivors are no sample
    if result.status != "ok":
        return "was skipped" if result.row.skipped else "has unfinished seeds"
    if result.scores(metric).mean is None:
        lacks = "probabilities" if result.lacks_probabilities_for(metric) else metric.title
        return f"has no {lacks}"
    if not metric.has_interval:
        return f"is scored by {metric.title}, for which no interval would be honest"
    has_many_splits = result.resampled and len(result.answers) > 1
    if not has_many_splits and result.first.scored.group_count < 2:
        return "was scored on a single group of examples"
    return None


def paired_scores(metric: Metric, a: Result, b: Result) -> Floats:
    """Both rows' scores for each seed that scored them on the same examples: (2, seeds)."""
    ours = dict(zip(a.seeds, a.scores(metric).values, strict=True))
    theirs = dict(zip(b.seeds, b.scores(metric).values, strict=True))
    shared = [s for s in ours if s in theirs and a.answers[s].scored.matches(b.answers[s].scored)]
    return np.array([[ours[seed] for seed in shared], [theirs[seed] for seed in shared]])


class Table(Ranking[Result]):
    """Results in order, with their intervals, verdicts and ranks by the first of `metrics`."""

    def __init__(
        self, results: list[Result], metrics: Sequence[Metric], against: str | None = None
    ) -> None:
        self.metrics, self.metric = metrics, metrics[0]
        self.results = sorted(results, key=self._standing)
        self.row = self.results[0].row
        self.resampled = self.results[0].resampled
        self.finished = [result for result in self.results if result.answers]
        self.scored = [r for r in self.finished if r.scores(self.metric).mean is not None]
        self.complete = [result for result in self.scored if result.status == "ok"]
        self.judged = [result for result in self.results if not obstacle(result, self.metric)]
        self.against = next((r for r in self.results if r.system == against), None)
        self._allowances: dict[tuple[Result, str], float] = {}

    def _standing(self, result: Result) -> tuple[int, float]:
        mean = result.scores(self.metric).mean
        return _STATUSES.index(result.status), np.inf if mean is None else -self.metric.sign * mean

    def estimate(
        self, a: Result, b: Result | None = None, metric: Metric | None = None
    ) -> Estimate | None:
        metric = metric or self.metric
        sides = [a] if b is None else [a, b]
        if any(obstacle(side, metric) for side in sides):
            return None
        if self.resampled:
            return self._on_resampled_splits(sides, metric)
        evidence = [self._evidence.get((side, metric.name)) for side in sides]
        if not all(evidence):
            return None
        return estimates.on_fixed_split(self._grouping(sides), *filter(None, evidence))

    def interval(self, result: Result, metric: Metric | None = None) -> tuple[float, float] | None:
        metric = metric or self.metric
        return interval_of(self.estimate(result, metric=metric), metric)

    def mean(self, result: Result) -> float:
        return fmean(result.scores(self.metric).values)

    def results_of(self, result: Result) -> list[Result]:
        return [result]

    @property
    def obstacles(self) -> dict[Result, str]:
        return {r: reason for r in self.results if (reason := obstacle(r, self.metric))}

    @cached_property
    def examples(self) -> ScoredSet:
        """Results of format 1 did not group near-copies, so the fewest groups are the truest."""
        return min((r.first.scored for r in self.finished), key=lambda scored: scored.group_count)

    def seed_share(self, result: Result) -> float | None:
        """How much of the variance of a row's mean is due to seeds. The rest is due to examples."""
        estimate = None if self.resampled or result.one_seed else self.estimate(result)
        if not estimate:
            return None
        from_seeds = self.seed_variance(result)
        return from_seeds / estimate.variance if from_seeds else 0.0

    def seed_variance(self, result: Result) -> float:
        """Of a row's mean on a fixed split, if it has an estimate."""
        return self._evidence[result, self.metric.name].seed_variance

    def gains_from_seeds(self, result: Result) -> bool:
        """Whether more seeds alone would narrow the row's interval by over a tenth."""
        estimate, share = self.estimate(result), self.seed_share(result)
        if not estimate or not share:
            return False
        freedom = self.examples.grouping.freedom
        best = replace(estimate, variance=estimate.variance * (1 - share), freedom=freedom)
        return best.margin < 0.9 * estimate.margin

    @property
    def rare_classes(self) -> dict[str, int]:
        if not self.finished:
            return {}
        sizes = np.bincount(self.examples.gold) // self.examples.copies
        counts = zip(self.examples.classes, sizes.tolist(), strict=False)
        return {name: count for name, count in counts if 0 < count < TOO_FEW}

    @cached_property
    def majority(self) -> Result | None:
        """The row that always predicts the commonest training class, imagined if there is none."""
        if not self.judged:
            return None
        if self.like_majority:
            return self.like_majority[0]
        model = max(self.judged, key=lambda result: len(result.answers))
        answers = {seed: _as_majority(answers) for seed, answers in model.answers.items()}
        return Result(model.row, "majority", answers, is_a_slice=model.is_a_slice)

    @cached_property
    def like_majority(self) -> list[Result]:
        """The judged rows that, as far as the metric can see, answer as that row does."""
        return [
            result
            for result in self.judged
            if all(_is_like_majority(one, self.metric) for one in result.answers.values())
        ]

    def _grouping(self, sides: list[Result]) -> Grouping:
        if any(side.cross_validated and not side.row.answer_sets for side in sides):
            return estimates.across_folds(self.examples.grouping)
        return self.examples.grouping

    def _on_resampled_splits(self, sides: list[Result], metric: Metric) -> Estimate | None:
        if lone := next((side for side in sides if len(side.answers) == 1), None):
            return _on_one_split(sides, lone.seeds[0], metric)
        if len(sides) == 1:
            values = np.array(sides[0].scores(metric).values)
        else:
            values = np.subtract(*paired_scores(metric, *sides))
        if len(values) < 2:
            return None
        ratio = max(map(_test_to_train, sides))
        small_counts = fmean(self._allowance(side, metric) for side in sides)
        return estimates.on_resampled_splits(values, ratio, small_counts)

    def _allowance(self, result: Result, metric: Metric) -> float:
        if (result, metric.name) not in self._allowances:
            found = allowance(metric, result.runs_for(metric), self.examples.grouping.size)
            self._allowances[result, metric.name] = found
        return self._allowances[result, metric.name]

    @cached_property
    def _evidence(self) -> dict[tuple[Result, str], Evidence]:
        """Metrics that can judge the same rows share one pass over the resamples."""
        batches: dict[tuple[Result, ...], list[Metric]] = defaultdict(list)
        candidates = dict.fromkeys([*self.results, *filter(None, [self.majority])])
        for metric in self.metrics:
            if results := tuple(r for r in candidates if not obstacle(r, metric)):
                batches[results].append(metric)
        evidence = {}
        for results, metrics in batches.items():
            # `obstacle` has scored each metric, which loaded any probabilities that it needs.
            systems = [[answers.prediction for answers in r.answers.values()] for r in results]
            found = bootstrap(metrics, self.examples.gold, self.examples.groups, systems)
            for metric in metrics:
                replicates, freedom = found[metric.name]
                for result, own in zip(results, replicates, strict=True):
                    scores = np.array(result.scores(metric).values)
                    extra = self._allowance(result, metric)
                    if np.isfinite(own).all() and np.isfinite(extra):
                        evidence[result, metric.name] = Evidence(scores, own, extra, freedom)
        return evidence


def _on_one_split(sides: list[Result], seed: int, metric: Metric) -> Estimate | None:
    """A resampled row with one seed is one model on a fixed split, and is judged as that."""
    if not all(seed in side.answers for side in sides):
        return None
    models = [
        Result(structs.replace(side.row, split="test"), side.system, {seed: side.answers[seed]})
        for side in sides
    ]
    a, *others = models
    return Table(models, [metric]).estimate(a, others[0] if others else None)


def _is_like_majority(answers: Answers, metric: Metric) -> bool:
    if metric.needs_probabilities:
        return answers.is_like(_as_majority(answers), metric)
    commonest = _class_shares(answers).argmax(axis=1)
    return bool((answers.classes == commonest[answers.scored.folds]).all())


def _as_majority(answers: Answers) -> Answers:
    shares, folds = _class_shares(answers), answers.scored.folds
    if len(shares) == 1:  # a view, since a thousand classes would take much memory
        probabilities = np.broadcast_to(shares, (len(folds), shares.shape[1]))
    else:
        probabilities = shares[folds]
    return replace(answers, prediction=Prediction(shares.argmax(axis=1)[folds], probabilities))


def _class_shares(answers: Answers) -> Floats:
    """Of each fold's training examples: (folds, classes)."""
    counts = np.array([run.training.train_counts for run in answers.runs])
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares


def _test_to_train(result: Result) -> float:
    """It stands for how much the splits overlap, which a slice or a sample does not change."""
    row, run = result.row, result.first.run
    counted_phrases = row.phrases and run.format == 1
    if row.resample and (counted_phrases or row.train_size or result.is_a_slice):
        return row.resample / (1 - row.resample)
    return len(result.first.classes) / sum(run.training.train_counts)
