"""What the evidence says about results that faced the same examples."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np

from sentiboard.reports.results import Result
from sentiboard.scoring import estimates as statistics
from sentiboard.scoring.estimates import LEVEL, Estimate, Evidence, Floats
from sentiboard.scoring.score import METRICS

TOO_FEW = 10  # scored examples of a class, or groups of a split


def obstacle(result: Result) -> str | None:
    """Why there can be no verdict on a row, if there cannot."""
    if result.failures:
        return "has failed seeds"  # survivors are no sample
    if result.status != "ok":
        return "was skipped" if result.row.skipped else "has unfinished seeds"
    if len(result.answers) < 2 and (result.resampled or not result.one_file):
        return "has only one seed"
    if not result.resampled and result.first.split.groups < 2:
        return "was scored on a single group of examples"
    return None


def can_be_judged(result: Result) -> bool:
    return obstacle(result) is None


def paired_scores(metric: str, a: Result, b: Result) -> Floats:
    """Both rows' scores for each seed that scored them on the same examples: (2, seeds)."""
    ours, theirs = (dict(zip(r.seeds, r.scores[metric].values, strict=True)) for r in (a, b))
    shared = [s for s in ours if s in theirs and a.answers[s].split.matches(b.answers[s].split)]
    return np.array([[scores[seed] for seed in shared] for scores in (ours, theirs)])


@dataclass(frozen=True)
class Verdict:
    """The lead of one row over another, with a p-value adjusted for the table's other pairs."""

    lead: Estimate
    p_value: float

    @property
    def separated(self) -> bool:
        return self.p_value < LEVEL

    @property
    def won(self) -> bool:
        return self.separated and self.lead.value > 0


class Table:
    """Results in order, with their intervals, verdicts and ranks."""

    def __init__(self, results: list[Result], against: str | None = None) -> None:
        self.results, self.row = results, results[0].row
        self.metric, self.resampled = self.row.metric, results[0].resampled
        self.finished = [result for result in results if result.answers]
        self.judged = list(filter(can_be_judged, results))
        self.against = next((result for result in results if result.system == against), None)

    def estimate(self, a: Result, b: Result | None = None, metric: str = "") -> Estimate | None:
        """The score of `a`, or its lead over `b`. None if that cannot be known."""
        metric, sides = metric or self.metric, [a] if b is None else [a, b]
        if not all(map(can_be_judged, sides)):
            return None
        if not self.resampled:
            return statistics.on_fixed_split(
                a.first.split.grouping, *(self._evidence[s, metric] for s in sides)
            )
        values = (
            np.array(a.scores[metric].values)
            if b is None
            else np.subtract(*paired_scores(metric, a, b))
        )
        if len(values) < 2:
            return None
        ratio = len(a.first.predictions) / min(sum(s.first.run.outcome.train_counts) for s in sides)
        allowance = fmean(self._allowances[side, metric] for side in sides)
        return statistics.on_resampled_splits(values, ratio, allowance)

    def interval(self, result: Result, metric: str = "") -> tuple[float, float] | None:
        if not (estimate := self.estimate(result, metric=metric)):
            return None
        value, margin = estimate.value, estimate.margin
        return max(0.0, value - margin), min(1.0, value + margin)

    @cached_property
    def verdicts(self) -> dict[tuple[Result, Result], Verdict]:
        """For each pair that was tested, in both orders."""
        pairs = [p for p in combinations(self.judged, 2) if self.against in (None, *p)]
        leads = {pair: lead for pair in pairs if (lead := self.estimate(*pair))}
        adjusted = statistics.holm([lead.p_value for lead in leads.values()])
        verdicts = {}
        for ((a, b), lead), p_value in zip(leads.items(), adjusted, strict=True):
            verdicts[a, b] = Verdict(lead, p_value)
            verdicts[b, a] = Verdict(replace(lead, value=-lead.value), p_value)
        return verdicts

    @cached_property
    def ranks(self) -> dict[Result, tuple[int, int]]:
        """A row with one seed has no rank, but could stand above or below any other."""
        places = {r: place for place, r in enumerate(self.results) if r.status == "ok"}
        wins = [(places[a], places[b]) for (a, b), verdict in self.verdicts.items() if verdict.won]
        ranges = statistics.rank_ranges(len(places), wins)
        return {result: ranges[places[result]] for result in self.judged}

    def seed_share(self, result: Result) -> float | None:
        """How much of the variance of a row's mean is due to seeds. The rest is due to examples."""
        if self.resampled or not (estimate := self.estimate(result)):
            return None
        from_seeds = self._evidence[result, self.metric].seed_variance
        return from_seeds / estimate.variance if from_seeds else 0.0

    def gains_from_seeds(self, result: Result) -> bool:
        """Whether more seeds alone would narrow the row's interval by over a tenth."""
        estimate, share = self.estimate(result), self.seed_share(result)
        if not estimate or not share:
            return False
        freedom = result.first.split.grouping.freedom
        best = replace(estimate, variance=estimate.variance * (1 - share), freedom=freedom)
        return best.margin < 0.9 * estimate.margin

    @cached_property
    def marks(self) -> dict[Result, list[str]]:
        marks: dict[Result, list[str]] = {result: [] for result in self.results}
        for result in self.finished:
            twin = next((r for r in self.finished if r is not result and _alike(r, result)), None)
            found = [
                "deterministic" if result.churn == 0 else "",
                _collapse(result),
                f"predicts as {twin.system}" if twin else "",
                self._beside_majority(result),
            ]
            marks[result] += filter(None, found)
        return marks

    @property
    def rare_classes(self) -> dict[str, int]:
        if not self.finished:
            return {}
        split = self.finished[0].first.split
        counts = zip(split.scored.classes, np.bincount(split.gold).tolist(), strict=False)
        return {name: count for name, count in counts if 0 < count < TOO_FEW}

    def _beside_majority(self, result: Result) -> str:
        if not can_be_judged(result) or _answers_as_majority(result):
            return ""
        # The table's own verdict if it has one, so that the mark and the ranks agree.
        if verdict := self.verdicts.get((result, self._majority)):
            lead, separated = verdict.lead.value, verdict.separated
        elif estimate := self.estimate(result, self._majority):
            lead, separated = estimate.value, estimate.p_value < LEVEL
        else:
            return ""
        return "not separated from majority" if not separated else "below majority" * (lead < 0)

    @cached_property
    def _majority(self) -> Result:
        """The row that always predicts the commonest training class, imagined if there is none."""
        if real := next(filter(_answers_as_majority, self.judged), None):
            return real
        model = max(self.judged, key=lambda result: len(result.answers))
        answers = {
            seed: replace(
                a, predictions=np.full_like(a.predictions, np.argmax(a.run.outcome.train_counts))
            )
            for seed, a in model.answers.items()
        }
        return Result(model.row, "majority", answers)

    @cached_property
    def _allowances(self) -> dict[tuple[Result, str], float]:
        return {
            (result, metric): statistics.small_count_allowance(
                metric, result.confusions.mean(axis=0) / result.first.split.grouping.size
            )
            for result in {*self.judged, self._majority}
            for metric in METRICS
        }

    @cached_property
    def _evidence(self) -> dict[tuple[Result, str], Evidence]:
        """Every run meets the same resamples, which is what pairs the comparisons."""
        results, split = list({*self.judged, self._majority}), self.judged[0].first.split
        systems = [[a.predictions for a in result.answers.values()] for result in results]
        means = statistics.mean_bootstrap(split.gold, np.array(split.scored.groups), systems)
        return {
            (result, metric): Evidence(
                np.array(result.scores[metric].values), own, self._allowances[result, metric]
            )
            for metric, replicates in means.items()
            for result, own in zip(results, replicates, strict=True)
        }


def _answers_as_majority(result: Result) -> bool:
    answers = result.answers.values()
    return all((a.predictions == np.argmax(a.run.outcome.train_counts)).all() for a in answers)


def _alike(a: Result, b: Result) -> bool:
    pairs = [(a.answers[seed], b.answers[seed]) for seed in a.answers.keys() & b.answers.keys()]
    if a.churn == b.churn == 0:
        pairs = [(a.first, b.first)]
    elif len(pairs) < 2 and (a.churn or b.churn):
        return False  # one seed does not speak for the others
    return bool(pairs) and all(np.array_equal(x.predictions, y.predictions) for x, y in pairs)


def _collapse(result: Result) -> str:
    collapsed = sum((a.predictions == a.predictions[0]).all() for a in result.answers.values())
    if collapsed == len(result.answers):
        return "one class"
    return f"one class in {collapsed} of {len(result.answers)} seeds" if collapsed else ""
