"""The playground's rules: the model remembers exactly what the transcript shows."""

import asyncio
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripted import scripted_engine
from tertulia.chats import link
from tertulia.chats.chat import Chat, Entry
from tertulia.chats.setup import EXAMPLE_CONSTRAINTS, Setup
from tertulia.chats.talk import Talk
from tertulia.errors import Problem
from tertulia.session.errors import OperationError, QuotaExceededError
from tertulia.session.options import Sampling

seeded = settings(derandomize=True, deadline=None, max_examples=120)


class Bench:
    def __init__(self, replies=None, **options):
        self.engine = scripted_engine(replies, **options)
        self.runtime = self.engine.model.runtime
        self.talk = Talk(self.open, lambda: self.engine)

    async def open(self):
        return self.engine

    async def say(self, text):
        self.talk.write(text)
        await self.talk.send()
        await self.rest()

    async def stop_after(self, tokens, text):
        self.runtime.hold_after, asked = tokens, len(self.runtime.prompts)
        turn = asyncio.ensure_future(self.say(text))
        while len(self.runtime.prompts) == asked:
            await asyncio.sleep(0)
        await self.rest()
        self.talk.stop()
        await turn
        self.runtime.hold_after = None

    async def rest(self):
        for _ in range(150):
            await asyncio.sleep(0)

    @property
    def read(self):
        """The messages of the last prompt."""
        return re.findall(r"<\|im_start\|>(\w+)\n(.*?)<\|im_end\|>", self.runtime.prompts[-1], re.S)

    @property
    def shown(self):
        return [(entry.role, entry.text) for entry in self.talk.chat.path]


def played(test):
    def run():
        asyncio.run(test())

    return run


@played
async def test_one_session_serves_the_chat_and_an_empty_system_prompt_sends_nothing():
    bench = Bench()
    bench.talk.configure(Setup(system="  \n"))
    await bench.say("One")
    session = bench.talk.memory.session
    await bench.say("Two")
    assert bench.talk.memory.session is session
    assert bench.read == [("user", "One"), ("assistant", "Reply 1."), ("user", "Two")]
    assert bench.talk.chat.draft == ""


@played
async def test_a_stopped_reply_is_kept_and_remembered_in_the_same_session():
    bench = Bench(["Hello.", "one two three four"])
    await bench.say("Hi")
    session = bench.talk.memory.session
    await bench.stop_after(2, "Count")
    assert bench.talk.chat.path[-1].state == "stopped"
    await bench.say("Next")
    assert bench.read[2:] == [("user", "Count"), ("assistant", "one two"), ("user", "Next")]
    assert bench.talk.memory.session is session


@played
async def test_a_message_that_gets_no_reply_returns_to_the_draft():
    bench = Bench(["never", OperationError("engine.crashed")], window=60)
    await bench.stop_after(0, "Stopped early")
    assert (bench.shown, bench.talk.chat.draft) == ([], "Stopped early")
    with pytest.raises(OperationError):
        await bench.say("Crashes")
    assert (bench.shown, bench.talk.chat.draft) == ([], "Crashes")
    with pytest.raises(QuotaExceededError) as refusal:
        await bench.say("long " * 100)
    assert (refusal.value.requested > 100, refusal.value.quota) == (True, 60)
    assert (bench.shown, bench.talk.chat.draft) == ([], "long " * 100)


@played
async def test_a_new_system_prompt_breaks_the_chat_until_it_is_carried_over():
    bench = Bench()
    await bench.say("One")
    bench.talk.configure(Setup(system="Oops"))
    bench.talk.configure(Setup())
    assert [role for role, _ in bench.shown] == ["user", "assistant"]
    for typed in ("B", "Be", "Be kind"):
        bench.talk.configure(Setup(system=typed))
    await bench.say("Two")
    assert bench.read == [("system", "Be kind"), ("user", "Two")]
    [mark] = [entry for entry in bench.talk.chat.path if entry.role == "break"]
    bench.talk.carry_over(mark)
    await bench.say("Three")
    assert [text for _, text in bench.read] == [
        "Be kind", "One", "Reply 1.", "Two", "Reply 2.", "Three",
    ]  # fmt: skip


@played
async def test_editing_and_regenerating_keep_the_alternatives():
    bench = Bench()
    chat = bench.talk.chat
    await bench.say("One")
    await bench.say("Two")
    first = chat.path[0]
    await bench.talk.edit(first, "Uno")
    assert bench.read == [("user", "Uno")]
    await bench.talk.regenerate(chat.path[-1])
    assert [entry.text for entry in chat.children(chat.path[0].id)] == ["Reply 3.", "Reply 4."]
    await bench.talk.follow(first)
    assert [text for _, text in bench.shown] == ["One", "Reply 1.", "Two", "Reply 2."]


@played
async def test_two_requests_that_wait_for_one_stop_do_not_run_together():
    bench = Bench(lambda _: "one two three")
    await bench.say("One")
    chat, bench.runtime.hold_after = bench.talk.chat, 1
    running = asyncio.ensure_future(bench.say("Two"))
    await bench.rest()
    clicks = asyncio.gather(*(bench.talk.regenerate(chat.path[1]) for _ in range(2)))
    await bench.rest()
    writing = [entry for entry in chat.entries.values() if entry.state == "writing"]
    bench.runtime.hold_after = None
    await asyncio.gather(running, clicks)
    assert writing == [chat.path[-1]]
    assert bench.shown == [("user", "One"), ("assistant", "one two three")]


@played
async def test_a_message_of_a_chat_that_was_left_changes_nothing_in_the_open_one():
    bench = Bench()
    await bench.say("One")
    await bench.say("Two")
    left = bench.talk.chat
    bench.talk.open(Chat())
    for entry in left.path:
        with pytest.raises(Problem, match="not in the open chat"):
            await bench.talk.edit(entry, "Changed")
    assert (bench.talk.chat.leaf, bench.talk.chat.entries) == (None, {})


@played
async def test_a_prefix_and_examples_reach_the_model():
    bench = Bench([" is red."])
    bench.talk.configure(Setup(examples=(("Sky?", "Blue."), ("half", "")), prefix="It"))
    await bench.say("Rose?")
    assert bench.read == [("user", "Sky?"), ("assistant", "Blue."), ("user", "Rose?")]
    assert bench.runtime.prompts[-1].endswith("assistant\nIt")
    assert bench.shown[-1] == ("assistant", "It is red.")


@played
async def test_reasoning_stays_out_of_later_prompts():
    bench = Bench(["<think>secret plan</think>Answer."])
    await bench.say("One")
    await bench.say("Two")
    assert bench.talk.chat.path[1].thought == "secret plan"
    assert bench.read[1] == ("assistant", "Answer.")


@played
async def test_only_the_end_of_a_very_long_chat_is_counted():
    chat, bench = Chat(), Bench(window=200)
    for number in range(10_000):
        chat.add(Entry("assistant" if number % 2 else "user", f"message {number}"))
    counted, count = [], bench.runtime.count
    bench.runtime.count = lambda prompt: counted.append(prompt) or count(prompt)
    bench.talk.open(chat)
    await bench.say("Now")
    assert bench.read[-2:] == [("assistant", "message 9999"), ("user", "Now")]
    assert len(counted) < 60


ACTIONS = ["say", "say", "say", "stop", "edit", "regenerate", "branch", "system", "carry", "reopen"]


@seeded
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 40)), max_size=16))
def test_the_model_reads_what_the_transcript_says_it_sees(steps):
    async def run():
        bench = Bench(lambda prompt: f"reply to {len(prompt)} letters", window=160)
        talk, chat = bench.talk, bench.talk.chat
        for step, (action, n) in enumerate(steps):
            text = f"said{step}" + " word" * n
            entry = chat.path[n % len(chat.path)] if chat.path else Entry("break")
            if action == "say":
                await bench.say(text)
            elif action == "stop":
                await bench.stop_after(n % 3, text)
            elif action == "edit" and entry.role != "break":
                await talk.edit(entry, text)
            elif action == "regenerate" and entry.role == "assistant":
                await talk.regenerate(entry)
            elif action == "branch" and entry.role == "assistant":
                await talk.branch(entry)
            elif action == "system":
                talk.configure(replace(chat.setup, system=f"rule {n % 2}"))
            elif action == "carry" and entry.role == "break" and chat.path:
                talk.carry_over(entry)
            elif action == "reopen":
                talk.open(chat)
        await bench.say("Last")
        seen = [entry for entry in chat.history() if entry not in talk.memory.forgotten]
        pinned = [("system", chat.setup.system)] if chat.setup.system else []
        assert bench.read == pinned + [(entry.role, entry.text) for entry in seen[:-1]]

    asyncio.run(run())


@pytest.mark.parametrize("constraint", EXAMPLE_CONSTRAINTS.values())
def test_every_example_constraint_can_be_enforced(constraint):
    assert Setup(constraint=constraint).check_constraint(enforced=True)


@seeded
@given(st.text(), st.text(), st.none() | st.integers(0, 99))
def test_a_set_up_survives_its_link(text, example, seed):
    setup = Setup(text, ((example, text),), Sampling("creative", seed=seed), tools=("dice",))
    fragment = link.to_fragment(setup)
    assert re.fullmatch(r"#playground\?setup=[\w-]+", fragment, re.ASCII)
    assert link.from_fragment(fragment) == setup


@pytest.mark.parametrize("ending", ["", "!!", "W10", "eyJ2ZXJzaW9uIjogMn0", "eyJ2ZXJzaW9uIjogMSwg"])
def test_a_damaged_or_newer_link_is_refused(ending):
    with pytest.raises(Problem, match="link"):
        link.from_fragment(link.START + ending)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ('{"name": "string", "age": "number"}', "no keyword"),
        ('{"type": "strng"}', "string, number"),
    ],
)
def test_a_beginners_schema_is_told_what_is_wrong(typed, said):
    with pytest.raises(Problem, match=said):
        Setup(constraint=typed).check_constraint(enforced=True)


@played
async def test_a_system_prompt_changed_during_a_download_marks_its_break():
    bench = Bench()
    await bench.say("One")

    async def download():
        bench.talk.configure(Setup(system="Be kind"))
        return bench.engine

    bench.talk._engine = download
    await bench.say("Two")
    assert bench.read == [("system", "Be kind"), ("user", "Two")]


@played
async def test_a_failed_edit_waits_in_the_draft_until_it_is_retried():
    bench = Bench(["Hi.", OperationError("engine.crashed")])
    await bench.say("One")
    first = bench.talk.chat.path[0]
    with pytest.raises(OperationError):
        await bench.talk.edit(first, "Uno")
    assert (bench.shown[0], bench.talk.chat.draft) == (("user", "One"), "Uno")
    await bench.talk.edit(first, "Uno")
    assert (bench.shown[0], bench.talk.chat.draft) == (("user", "Uno"), "")
