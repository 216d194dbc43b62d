"""The arithmetic and the report of ./dev bench, on runs whose figures are given."""

import json
from xml.etree import ElementTree

import pytest

from bench import chart, files, summary
from bench.processes import RunError
from bench.results import Line, Part, Results, Spread
from bench.rounds import measure
from bench.runs import Run, SkippedError, micro_figures


def scripted(name, *outcomes, order=None):
    """A run with a round for each outcome: a rate, figures, or an error."""
    remaining = iter(outcomes)

    def next_outcome(_):
        if order is not None:
            order.append(name)
        if isinstance(outcome := next(remaining), Exception):
            raise outcome
        return outcome if isinstance(outcome, dict) else {"rate": outcome}

    return Run(name, next_outcome, rounds=len(outcomes))


def measured(*parts, rounds=None):
    results = Results()
    for part in parts:
        measure(None, part, rounds, results)
    return results


def test_runs_take_turns_and_none_is_repeated_for_a_later_part():
    order = []
    a, b = scripted("a", 1, 1, 1, order=order), scripted("b", 1, 1, order=order)
    measured(Part("", [Line(a, "rate", over=b)]), Part("", [Line(a, "rate")]))
    assert order == ["a", "b", "a", "b", "a"]


def test_the_rounds_asked_for_replace_the_usual_number():
    line = Line(scripted("a", 1, 2, 3), "rate")
    assert measured(Part("", [line]), rounds=2).spread(line) == Spread(1.5, 1, 2, 2)


def test_a_ratio_is_taken_within_each_round():
    line = Line(scripted("a", 10, 30, 40), "rate", over=scripted("b", 1, 10, 5))
    assert measured(Part("", [line])).spread(line) == Spread(8, 3, 10, 3)  # Not 30 / 5.


def test_a_ratio_may_be_of_two_figures_of_one_run():
    line = Line(scripted("a", {"during": 9, "before": 2}), "during", over="before")
    assert measured(Part("", [line])).spread(line).median == 4.5


def test_a_failed_run_is_recorded_and_the_others_go_on():
    a, b = scripted("a", 10, 20, 30), scripted("b", 5, RunError("broke"), {"other": 1})
    line = Line(a, "rate", over=b)
    results = measured(Part("", [line]))
    assert results.failures == ["b, round 2: broke", "b, round 3: it did not report rate"]
    assert results.spread(line) == Spread(2, 2, 2, 1)
    assert results.spread(Line(a, "rate")).count == 3


def test_the_report_sets_medians_beside_targets():
    ours, peer = scripted("ours", 900_000, 1_234_567, 1_500_000), scripted("peer", *[750_000] * 3)
    lines = [
        Line(ours, "rate", at_least=1_000_000),
        Line(ours, "rate", over=peer, at_least=2),
        Line(scripted("optional", SkippedError("no data"), 1), "rate", at_most=0.5),
    ]
    part = Part("a race", lines)
    results = measured(part)
    assert summary.table("race", part, results).splitlines() == [
        "== race: a race",
        "                      median  range                 runs  target",
        "ours         rate  1,230,000  900,000 to 1,500,000     3  >= 1,000,000  met",
        "ours / peer  rate      1.65x  1.2 to 2                 3  >= 2x         SHORT",
        "optional     rate          -                           0  <= 0.5        NOT MEASURED",
    ]
    assert summary.closing({"race": part}, results).splitlines() == [
        "skipped optional: no data",
        "targets: 1 met, 2 not (in race); failed runs: 0",
    ]


@pytest.mark.parametrize(
    ("events", "verdicts"), [(5, ["not needed", "met"]), (4.999, ["SHORT", "SHORT"])]
)
def test_one_of_two_targets_may_be_enough(events, verdicts):
    run = scripted("a", {"rate": 1, "events": events})
    lines = [Line(run, "rate", at_least=2), Line(run, "events", at_least=5)]
    part = Part("", lines, one_target_is_enough=True)
    assert list(summary.verdicts(part, measured(part)).values()) == verdicts


def test_micro_benchmarks_give_rates_or_times_and_may_fail():
    counted = {"name": "Match", "items_per_second": 5.0, "real_time": 1, "time_unit": "ns"}
    timed = {"name": "Parse", "real_time": 7.0, "time_unit": "us"}
    failed = {"name": "Apply", "error_occurred": True, "error_message": "wrong"}
    figures = micro_figures(json.dumps({"benchmarks": [counted, timed]}))
    assert figures == {"Match a second": 5, "Parse us": 7}
    with pytest.raises(RunError, match="Apply: wrong"):
        micro_figures(json.dumps({"benchmarks": [failed]}))


def test_events_fold_into_copies_strictly():
    def event(op, query=0, **row):
        return json.dumps({"query": query, "op": op, "key": {"id": 7}, "row": row}).encode()

    events = [
        event("add", a=1, b=1),
        event("add", 1, a=1),
        event("update", b=2),
        event("remove", 1),
    ]
    assert files.fold(events) == {(0, 7): {"a": 1, "b": 2}}
    for misfit in (event("add"), event("update", 1), event("remove", 1), event("reset")):
        with pytest.raises(RunError, match="does not fit"):
            files.fold([*events, misfit])


def test_the_chart_has_round_ticks_and_a_log_scale_with_zero_before_it():
    assert chart.ticks(2_300_000) == [0, 500_000, 1e6, 1.5e6, 2e6, 2.5e6]
    assert chart.ticks(1000) == [0, 200, 400, 600, 800, 1000]
    assert chart.places([0, 100, 1000, 100_000]) == pytest.approx([0, 0.25, 0.5, 1])
    points = [
        chart.Point(0, Spread(1_230_000, 1e6, 2e6, 5), 0),
        chart.Point(10_000, Spread(456_000, 4e5, 5e5, 5), 0.183),
    ]
    words = {text.strip() for text in ElementTree.fromstring(chart.svg(points)).itertext()}
    assert {"1.23M", "456k", "10,000", "0.18"} <= words
