"""Cleaning a reply, the guard's verdict on it, and finding names."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tertulia.room import cleaning, guard
from tertulia.room.lines import Line
from tertulia.room.text import addressed, sentences

OTHERS = ["Theo", "Guest", "ゲンゾウ"]
REPLIES = [
    ('Mara: "I love rain. Do you?"', "I love rain. Do you?"),
    ("**Mara:** I love rain.", "I love rain."),
    ('Mara: "Mara (Cheerful chef): "I love rain."', "I love rain."),
    ('Mara: "Come on,Mara: "I love rain."', "I love rain."),
    ("I love rain.\nTheo: I hate it.\nMara: Why?", "I love rain."),
    ("I love rain. theo: I hate it.", "I love rain."),
    ("I love rain.\nNarrator: They walk home.", "I love rain."),
    ('Mara: "I love rain." Theo frowns. "Why?"', "I love rain."),
    ('Mara: "I love rain," she said.', "I love rain."),
    ('Mara: "I read "Dune" twice. It was long." More', 'I read "Dune" twice. It was long.'),
    ("Theo: I hate rain.", ""),
    ("<think>Mara: what now?</think>\nI love rain.", "I love rain."),
    ("Let me see.</think>I love rain.", "I love rain."),
    ("<think>I should say. Something", ""),
    ("I love rain. But when the", "I love rain."),
    ("I love rain, but when the", ""),
    ("One. Two! Three? Four.", "One. Two! Three?"),
    ("I love rain! 🌧️🌧️ It is 👩‍🍳 cosy. 😀😀😀", "I love rain! It is cosy."),
    ("I love rain 😀 Do you?", "I love rain. Do you?"),
    ("*smiles* I **love** rain. (She leaves.)", "I love rain."),
    ("Dr. Li paid 3.50 for it. So did I.", "Dr. Li paid 3.50 for it. So did I."),
    ("Das ist z. B. sehr gut. Aber", "Das ist z. B. sehr gut."),
    ("You are right, Mara! Mara, it rains.", "You are right! It rains."),
    ("I love rain.<|im_end|>More here.", "I love rain."),
    ("Mara「雨が好きです。あなたは？」ゲンゾウ「嫌いだ。」", "雨が好きです。あなたは？"),
    ("雨が好きです。ゲンゾウ：嫌いだ。", "雨が好きです。"),
    ("雨が好きです。でも", "雨が好きです。"),
]  # fmt: skip


@pytest.mark.parametrize(("written", "said"), REPLIES)
def test_only_the_speakers_whole_sentences_are_kept(written, said):
    assert cleaning.clean(written, "Mara", OTHERS) == said


@pytest.mark.parametrize(("written", "said"), REPLIES)
def test_stopping_the_stream_early_changes_nothing(written, said):
    ends = range(1, len(written))
    stop = next((n for n in ends if cleaning.complete(written[:n], "Mara", OTHERS)), len(written))
    assert cleaning.clean(written[:stop], "Mara", OTHERS) == said


def test_a_japanese_line_closed_without_a_full_stop_gets_one():
    assert cleaning.clean("ハルカ「そうだね😀」", "ハルカ", OTHERS, "。") == "そうだね。"


PIECES = ["Mara", "Theo", ":", "：", '"', "「", "」", ".", "!", "。", " ", "\n", "*", "(", ")"]
PIECES += ["😀", "\ud83d", "<think>", "</think>", "rain", "It is", "雨", ","]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_whatever_is_written_a_cleaned_line_is_well_formed(written):
    said = cleaning.clean(written, "Mara", OTHERS)
    assert len(sentences(said)) <= cleaning.MOST_SENTENCES
    assert "".join(sentences(said)) == said
    assert not any(mark in said for mark in ("\n", "😀", "\ud83d", "<think>", " Theo:", " Mara:"))


def spoken(*texts, kind="persona"):
    return [Line(kind, "Theo", text) for text in texts]


@pytest.mark.parametrize(
    ("text", "recent", "fault"),
    [
        ("The harbour froze that winter.", spoken("Apples are cheap now."), None),
        ("Yes.", [], "empty"),
        ("Well, APPLES are cheap now!", spoken("Apples are cheap now.", "So it is."), "repeat"),
        ("うん、りんごは今とても安いよね。", spoken("りんごは今とても安いよね。"), "repeat"),
        ("Да, яблоки сейчас дешёвые.", spoken("Яблоки сейчас дешёвые."), "repeat"),
        ("It is so good, it is so good, it is so good, it is so good.", [], "repeat"),
        ("I think we should sail.", spoken("I think apples are cheap."), "opening"),
        ("そうですね、海へ行こう。", spoken("そうですね、りんごが安い。"), "opening"),
        ("Hello! How can I help you today?", [], "assistant"),
        ("Wie kann ich dir heute helfen?", [], "assistant"),
        ("何かお手伝いできることはありますか？", [], "assistant"),
        ("Lovely. See you tomorrow, Theo!", [], "goodbye"),
        ("Na dann, tschüß und bis bald!", [], "goodbye"),
        ("楽しかった、またね！", [], "goodbye"),
        ("I take care of three goats.", [], None),
        ("Goodbye, and sleep well!", spoken("I must go, bye.", kind="human"), None),
    ],
)
def test_the_guard_names_the_fault(text, recent, fault):
    assert guard.fault(text, recent) == fault


def test_an_opening_alone_is_no_line():
    assert guard.fault("That reminds me.", [], "That reminds me") == "empty"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("I also like that.", None),
        ("al, is it true?", "Al"),
        ("What does Al's dog eat?", "Al"),
        ("What about you, Zoe?", "Zoë"),
        ("ZOE\u0308!", "Zoë"),
        ("Zoëtrope", None),
        ("I agree with Al, but what do you say, Zoë?", "Zoë"),
        ("Like Zoë said @Al tell us", "Al"),
        ("アルはどう思う？", "アル"),
        ("ｱﾙさん、こんにちは", "アル"),
        ("アルバイトをしています", None),
        ("Alさんはどう？", "Al"),
        ("The end. Is the doctor in?", "The Doctor"),
        ("The end.", None),
    ],
)
def test_names_are_found_in_any_script(text, name):
    assert addressed(text, ["Al", "Zoë", "アル", "The Doctor"]) == name
