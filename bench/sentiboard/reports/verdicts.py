"""What the evidence says about results that faced the same examples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np

from sentiboard.reports.results import Answers, Result, ScoredSet
from sentiboard.scoring import estimates
from sentiboard.scoring.estimates import LEVEL, Estimate, Evidence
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
    if len(result.answers) < 2 and (result.resampled or not result.one_file):
        return "has only one seed"
    if not result.resampled and result.first.scored.group_count < 2:
        return "was scored on a single group of examples"
    return None


def paired_scores(metric: Metric, a: Result, b: Result) -> Floats:
    """Both rows' scores for each seed that scored them on the same examples: (2, seeds)."""
    ours = dict(zip(a.seeds, a.scores(metric).values, strict=True))
    theirs = dict(zip(b.seeds, b.scores(metric).values, strict=True))
    shared = [s for s in ours if s in theirs and a.answers[s].scored.matches(b.answers[s].scored)]
    return np.array([[ours[seed] for seed in shared], [theirs[seed] for seed in shared]])


@dataclass(frozen=True)
class Verdict:
    """One row against another, with a p-value adjusted for the table's other pairs."""

    gap: Estimate  # the first row's score less the second's
    p_value: float
    sign: int  # of a gap that favours the first

    @property
    def separated(self) -> bool:
        return self.p_value < LEVEL

    @property
    def won(self) -> bool:
        return self.separated and self.sign * self.gap.value > 0


class Table:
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
        self.judged = [result for result in self.results if not obstacle(result, self.metric)]
        self.against = next((r for r in self.results if r.system == against), None)
        self._allowances: dict[tuple[Result, str], float] = {}

    def _standing(self, result: Result) -> tuple[int, float]:
        mean = result.scores(self.metric).mean
        return _STATUSES.index(result.status), np.inf if mean is None else -self.metric.sign * mean

    def estimate(
        self, a: Result, b: Result | None = None, metric: Metric | None = None
    ) -> Estimate | None:
        """The score of `a`, or that less the score of `b`. None if it cannot be known."""
        metric = metric or self.metric
        sides = [a] if b is None else [a, b]
        if any(obstacle(side, metric) for side in sides):
            return None
        if self.resampled:
            return self._on_resampled_splits(sides, metric)
        evidence = [self._evidence.get((side, metric.name)) for side in sides]
        if not all(evidence):
            return None
        return estimates.on_fixed_split(self.examples.grouping, *filter(None, evidence))

    def interval(self, result: Result, metric: Metric | None = None) -> tuple[float, float] | None:
        metric = metric or self.metric
        estimate = self.estimate(result, metric=metric)
        if not estimate:
            return None
        least, greatest = metric.bounds
        low, high = estimate.value - estimate.margin, estimate.value + estimate.margin
        return float(max(least, low)), float(min(greatest, high))

    @cached_property
    def examples(self) -> ScoredSet:
        """Results of format 1 did not group near-copies, so the fewest groups are the truest."""
        return min((r.first.scored for r in self.finished), key=lambda scored: scored.group_count)

    @cached_property
    def verdicts(self) -> dict[tuple[Result, Result], Verdict]:
        """For each pair that was tested, in both orders."""
        pairs = list(combinations(self.judged, 2))
        if self.against:
            pairs = [pair for pair in pairs if self.against in pair]
        gaps = {pair: gap for pair in pairs if (gap := self.estimate(*pair))}
        adjusted = estimates.holm([gap.p_value for gap in gaps.values()])
        verdicts = {}
        for ((a, b), gap), p_value in zip(gaps.items(), adjusted, strict=True):
            verdicts[a, b] = Verdict(gap, p_value, self.metric.sign)
            verdicts[b, a] = Verdict(replace(gap, value=-gap.value), p_value, self.metric.sign)
        return verdicts

    @cached_property
    def ranks(self) -> dict[Result, tuple[int, int]]:
        """A row with one seed has no rank, but could stand above or below any other."""
        complete = [result for result in self.scored if result.status == "ok"]
        places = {result: place for place, result in enumerate(complete)}
        wins = [(places[a], places[b]) for (a, b), verdict in self.verdicts.items() if verdict.won]
        ranges = estimates.rank_ranges(len(places), wins)
        return {result: ranges[places[result]] for result in self.judged}

    def seed_share(self, result: Result) -> float | None:
        """How much of the variance of a row's mean is due to seeds. The rest is due to examples."""
        estimate = None if self.resampled else self.estimate(result)
        if not estimate:
            return None
        from_seeds = self._evidence[result, self.metric.name].seed_variance
        return from_seeds / estimate.variance if from_seeds else 0.0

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
        counts = zip(self.examples.classes, np.bincount(self.examples.gold).tolist(), strict=False)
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
        return Result(model.row, "majority", answers)

    @cached_property
    def like_majority(self) -> list[Result]:
        """The judged rows that, as far as the metric can see, answer as that row does."""
        return [
            result
            for result in self.judged
            if all(_is_like_majority(one, self.metric) for one in result.answers.values())
        ]

    def _on_resampled_splits(self, sides: list[Result], metric: Metric) -> Estimate | None:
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


def _is_like_majority(answers: Answers, metric: Metric) -> bool:
    if metric.needs_probabilities:
        return answers.is_like(_as_majority(answers), metric)
    counts = answers.run.training.train_counts
    return bool((answers.classes == counts.index(max(counts))).all())


def _as_majority(answers: Answers) -> Answers:
    counts = np.array(answers.run.training.train_counts)
    shares = np.broadcast_to(counts / counts.sum(), (len(answers.classes), len(counts)))
    prediction = Prediction(np.full_like(answers.classes, counts.argmax()), shares)
    return replace(answers, prediction=prediction)


def _test_to_train(result: Result) -> float:
    share, run = result.row.resample, result.first.run
    if share and result.row.phrases and run.format == 1:  # it counted phrases as examples
        return share / (1 - share)
    return len(result.first.classes) / sum(run.training.train_counts)
