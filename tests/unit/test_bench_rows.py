"""A benchmark's verdict follows the medians, whichever way is better."""

from bench.rows import OURS, Row, Target, table


def test_a_time_is_judged_by_how_much_shorter_it_is():
    samples = {OURS: [10, 20, 900], "(a)": [100], "(b)": [90]}
    row = Row("Wait", "ms", samples, [Target("(a)", 5), Target("(b)", 5), Target("(d)", 5)])
    assert row.verdicts() == ["5x (a), wanted 5x: met", "4.5x (b), wanted 5x: **missed**"]
    assert "| Wait, ms | Tertulia 20 [10–900]; (a) 100; (b) 90 |" in table([row])


def test_a_speed_is_judged_by_how_much_higher_it_is():
    row = Row("Decode", "tokens/s", {OURS: [30], "(a)": [10]}, [Target("(a)", 3.5)], True)
    assert row.verdicts() == ["3x (a), wanted 3.5x: **missed**"]


def test_a_limit_needs_no_peer():
    verdicts = [Row("Tasks", "count", {OURS: [n]}, [Target(None, 0)]).verdicts() for n in (0, 1)]
    assert verdicts == [["at most 0: met"], ["at most 0: **missed**"]]
