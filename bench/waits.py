"""How long a person waits: for the first token of a reply, and after Stop."""

import random
import time
from collections.abc import Iterator

from bench import texts
from bench.rows import OURS, Row, Target
from bench.shapes import cached_model
from bench.stage import Stage
from bench.tabs import KEYS_A_SECOND, ChatTab, Tertulia

_SMALL_WINDOW = 1024
_BETWEEN_MESSAGES = 20
_REPLY_TOKENS = 8
_OVERFLOWING = "And if we had only one afternoon there, which of all these things should we see?"
_FORGOTTEN = """
    from tertulia import main
    len(main.shell.view("playground")._talk.memory.forgotten)
"""
_FILL_UP = """
    from tertulia import main
    from tertulia.chats.chat import Entry
    from tertulia.session.readahead import reply_reserve
    talk = main.shell.view("playground")._talk
    chat = talk.chat
    while True:
        session = await talk.memory.prepare(main.app.host.engine, chat.setup, chat.history())
        if session._window.cut_for(need + reply_reserve(session._window)):
            break
        chat.add(Entry("user", "And?"))
        chat.add(Entry("assistant", "No more."))
    talk.look_ahead()
"""


def typed(stage: Stage) -> Iterator[Row]:
    """The rounds are turn 10 and those after it. Peers do nothing until Enter, so they paste."""
    contenders = stage.contenders("abd")
    for tab in contenders.values():
        tab.open_chat([texts.turn(number) for number in range(stage.size(8))])
        tab.ask("Please go on.", tokens=_REPLY_TOKENS)
    targets = [Target(name, 5) for name in contenders if name != OURS]
    for language, messages in texts.TYPED.items():
        row = Row(f"Enter to first token, typed in {language}, from turn 10", "ms", {}, targets)
        for number, name, tab in stage.in_turn(contenders):
            text = messages[number % len(messages)][-stage.size(300) :]
            row.add(name, tab.ask(text, typed=name == OURS, tokens=_REPLY_TOKENS).first)
        yield row


def overflow(stage: Stage) -> Iterator[Row]:
    window = _SMALL_WINDOW // (4 if stage.quick else 1)
    contenders, ours = stage.contenders("ab", window), stage.tertulia(window)
    targets = [Target("(a)", 10), Target("(b)", 10)]
    row = Row(f"First token on the turn that overflows {window:,} tokens", "ms", {}, targets)
    for number, name, tab in stage.in_turn(contenders):
        # We drop half of the window, and so need a full one for each round. Peers stay full.
        if tab is ours or number == 0:
            tab.open_chat(texts.history(ours.count, window * 85 // 100, number))
        row.add(name, _our_overflow(stage, ours) if tab is ours else _their_overflow(tab))
    yield row


def _our_overflow(stage: Stage, tab: Tertulia) -> float:
    tab.write("Go on.")
    tab.send()
    assert not tab.py(_FORGOTTEN)
    tab.py(_FILL_UP, need=tab.count(_OVERFLOWING))
    time.sleep(max(0, stage.size(_BETWEEN_MESSAGES) - len(_OVERFLOWING) / KEYS_A_SECOND))
    first = tab.ask(_OVERFLOWING, typed=True).first
    assert tab.py(_FORGOTTEN)
    return first


def _their_overflow(tab: ChatTab) -> float:
    while True:
        oldest = tab.page.evaluate("peer.history[0]")
        first = tab.ask(_OVERFLOWING, tokens=2).first
        if tab.page.evaluate("peer.history[0]") != oldest:
            return first


def stop(stage: Stage) -> Iterator[Row]:
    contenders, count = stage.contenders("ab"), stage.tertulia().count
    tokens = 120 if stage.quick else 500
    targets = [Target("(a)", 10), Target("(b)", 10)]
    free = Row(f"Stop in a paste of {tokens} tokens, until the engine is free", "ms", {}, targets)
    shown = Row("Stop, until the page shows it", "ms", targets=[Target(None, 16.7)])
    for number, name, tab in stage.in_turn(contenders):
        tab.open_chat()
        tab.write(texts.passage(count, tokens, texts.ENGLISH, ("stop", number)))
        tab.page.keyboard.press("Enter")
        time.sleep(random.Random(number).uniform(0.3, 0.6))
        on_page, in_engine = tab.stop()
        free.add(name, in_engine)
        if name == OURS:
            shown.add(name, on_page)
    yield from (free, shown)


def read_ahead(stage: Stage) -> Iterator[Row]:
    """Its worst cases: Enter is the very next key, while the page reads ahead of an overflow."""
    with stage.launch(Tertulia) as tab:
        tab.visit(stage.url)
        hybrid = cached_model("tiny" if stage.quick else "hybrid-60m")
        models = {"starter": "starter", "hybrid": tab.add_model(hybrid, stage.publish(hybrid))}
        for kind, model in models.items():
            tab.load(_SMALL_WINDOW, model)
            tab.open_chat(texts.history(tab.count, stage.size(_SMALL_WINDOW * 6 // 10), kind))
            _hasty(tab, "Go on.", typed=False, reading=True)
            for how, text in (("typed", "Why so"), ("pasted", texts.ENGLISH[0][:40])):
                name = f"Send at once after a few {how} words, {kind} model"
                row = Row(name, "ms", targets=[Target("without reading ahead", 1)])
                for _, side, reading in stage.in_turn({OURS: True, "without reading ahead": False}):
                    row.add(side, _hasty(tab, text, typed=how == "typed", reading=reading))
                yield row


def _hasty(tab: Tertulia, text: str, *, typed: bool, reading: bool) -> float:
    switch = """
        from tertulia.session.local import LocalSession
        real = globals().setdefault("real", LocalSession.anticipate)
        LocalSession.anticipate = real if reading else lambda self, _="": real(self, None)
    """
    tab.py(switch, reading=reading)
    tab.write(" ")
    tab.write("")
    time.sleep(random.uniform(0.5, 0.8))
    tab.write(text, typed=typed)
    time.sleep(1 / KEYS_A_SECOND)
    return tab.send().first
