"""The benchmark's scorer finds each kind of collapse."""

import pytest
from bench.talk_scores import score


def test_each_fault_is_counted_and_the_visitor_is_only_context():
    lines = [
        {"speaker": "Al", "text": "I think the harbour froze."},
        {"speaker": "Zoë", "text": "Apples are cheap now", "human": True},
        {"speaker": "Bo", "text": "Well, apples are cheap now!"},
        {"speaker": "Al", "text": "I think so. Bo: and then"},
        {"speaker": "Bo", "text": ""},
        {"speaker": "Al", "text": "「いいね。」😀😀"},
    ]
    scores = score(lines)
    assert scores.pop("compressibility_change") == 0
    assert scores == pytest.approx(
        {"repeated": 20, "labels": 20, "empty": 20, "cut_off": 40, "opening": 40, "emoji_growth": 2}
    )


def test_a_talk_that_ends_in_a_loop_compresses_better():
    texts = [f"{number**9:x}." for number in range(400)] + ["So it goes."] * 400
    assert (
        score([{"speaker": "Al", "text": text} for text in texts])["compressibility_change"] > 100
    )
