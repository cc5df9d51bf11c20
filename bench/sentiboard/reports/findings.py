"""What a leaderboard shows, in plain sentences. The terminal and the page print the same ones."""

from collections import defaultdict
from collections.abc import Iterator

from sentiboard.reports import summaries
from sentiboard.reports.costs import Cost, mean_cost
from sentiboard.reports.notes import some
from sentiboard.reports.ranking import Named, Ranking, Verdict, interval_of
from sentiboard.reports.report import Report
from sentiboard.reports.sheets import Sheet, number

_MOST_GAPS = 12  # in one sentence


def as_sheets(report: Report) -> list[Sheet]:
    """The findings of each scored set, and last those of all the datasets together."""
    tables = report.full_size_tables
    sheets = []
    for table in tables:
        place = summaries.with_note(table.row.place, table.row.note)
        title = f"In short: {place}" if len(tables) > 1 else "In short"
        sheets.append(Sheet(title, notes=sentences(table)))
    if report.overall:
        title = f"In short: the mean over {len(report.overall.tables)} datasets"
        sheets.append(Sheet(title, notes=sentences(report.overall)))
    return sheets


def sentences[T: Named](ranking: Ranking[T]) -> list[str]:
    """Who leads, whom it is shown to beat and whom not, and which of the latter is cheapest."""
    found = [_leader(ranking)]
    reference = ranking.reference
    if ranking.complete and not ranking.metric.has_interval:
        title = ranking.metric.title
        return [*found, f"There is no verdict, since no interval for {title} would be honest."]
    if ranking.against:
        found.append(f"Only the pairs with {ranking.against.system} were tested.")
    if reference and (verdicts := ranking.verdicts_of(reference)):
        found += _verdicts(ranking.against.system if ranking.against else "It", verdicts)
        close = [row for row, verdict in verdicts.items() if not verdict.separated]
        found += _cheapest(ranking, reference, close)
        found += _single_seeds(ranking)
    return found + list(_unjudged(ranking))


def p_equation(p_value: float) -> str:
    text = summaries.p_text(p_value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def gap_size(verdict: Verdict) -> str:
    size = abs(verdict.gap.value)
    return "under 0.001" if 0 < size < 0.0005 else number(size)


def lag(verdict: Verdict) -> str:
    """Where the second row of a verdict stands, as in "0.012 behind"."""
    lead = verdict.sign * verdict.gap.value
    if lead == 0:
        return "the same score"
    return f"{gap_size(verdict)} {'behind' if lead > 0 else 'ahead'}"


def _leader[T: Named](ranking: Ranking[T]) -> str:
    title = ranking.metric.title
    if not ranking.complete:
        return f"No system has a complete {title} score, so none leads."
    leader = (ranking.judged or ranking.complete)[0]
    remarks = []
    if interval := interval_of(ranking.estimate(leader), ranking.metric):
        remarks.append(f"95% interval {number(interval[0])} to {number(interval[1])}")
    if ranking.metric.sign < 0:
        remarks.append("lower is better")
    score = summaries.with_note(f"{title} {number(ranking.mean(leader))}", "; ".join(remarks))
    if len(ranking.complete) == 1:
        return f"{leader.system} has {score}. A verdict takes two complete systems."
    among = "" if leader is ranking.complete[0] else " the systems that can be judged"
    return f"{leader.system} leads{among}, with {score}."


def _verdicts[T: Named](subject: str, verdicts: dict[T, Verdict]) -> Iterator[str]:
    beaten = {row: verdict for row, verdict in verdicts.items() if verdict.won}
    close = {row: verdict for row, verdict in verdicts.items() if not verdict.separated}
    better = {row: one for row, one in verdicts.items() if one.separated and not one.won}
    if better:
        yield f"{subject} is shown to lose to {_gaps(better)}."
    if beaten:
        yield f"{subject} is shown to beat {_gaps(beaten)}."
    else:
        yield f"{subject} is not shown to beat any other system."
    if close:
        listed = _joined([f"{row.system} ({lag(verdict)})" for row, verdict in close.items()], "or")
        gaps = "those gaps" if len(close) > 1 else "that gap"
        yield f"{subject} is not separated from {listed}: {gaps} could be chance."


def _gaps[T: Named](verdicts: dict[T, Verdict]) -> str:
    """Only the narrowest gap gets its p-value, since that is the one a reader may doubt."""
    narrowest_first = sorted(verdicts.items(), key=lambda pair: abs(pair[1].gap.value))
    gaps = [f"{row.system} by {gap_size(verdict)}" for row, verdict in narrowest_first]
    gaps[0] += f" ({p_equation(narrowest_first[0][1].p_value)})"
    return _joined(gaps, "and")


def _joined(items: list[str], conjunction: str) -> str:
    if len(items) > _MOST_GAPS + 1:
        items = [*items[:_MOST_GAPS], f"{len(items) - _MOST_GAPS:,} more"]
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _cheapest[T: Named](ranking: Ranking[T], reference: T, close: list[T]) -> Iterator[str]:
    """Cheapest means quickest to train. If another is quicker to predict, that is said too."""
    costs: dict[T, Cost] = {}
    for row in [reference, *close]:
        if cost := mean_cost(ranking.results_of(row)):
            costs[row] = cost
    if reference not in costs or len(costs) < 2:
        return
    name, own = reference.system, costs[reference]
    cheapest = min(costs, key=lambda row: costs[row].to_train)
    if cheapest is reference:
        yield f"{name} is also the cheapest of these: it trains in {_time(own.to_train)}."
    else:
        yield (
            f"The cheapest system that is not separated from {name} is {cheapest.system}: it "
            f"trains in {_time(costs[cheapest].to_train)}, against {_time(own.to_train)}."
        )
    quickest = min(costs, key=lambda row: costs[row].per_thousand)
    least, usual = costs[quickest].per_thousand, costs[cheapest].per_thousand
    if 2 * least < usual:  # a smaller difference may be the clock's noise
        yield (
            f"But {quickest.system} is quicker to predict: {_time(least)} for 1,000 texts, "
            f"against {_time(usual)}."
        )


def _time(seconds: float) -> str:
    if seconds < 0.001:
        return "under 0.001 s"
    if seconds < 10:
        return f"{seconds:.2g} s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def _single_seeds[T: Named](ranking: Ranking[T]) -> Iterator[str]:
    rows = [row for row in ranking.judged if any(r.one_seed for r in ranking.results_of(row))]
    if rows:
        names = "each system" if rows == ranking.judged else some([row.system for row in rows])
        yield f"Only one seed was trained for {names}, and another may do better or worse."


def _unjudged[T: Named](ranking: Ranking[T]) -> Iterator[str]:
    systems = defaultdict(list)
    for row, reason in ranking.obstacles.items():
        systems[reason].append(row.system)
    for reason, names in systems.items():
        if len(names) == 1:
            yield f"There is no verdict on {names[0]}, which {reason}."
        else:
            yield f"There is no verdict on {_joined(names, 'or')}, each of which {reason}."
