"""What a full session forgets, and what is read ahead of that."""

import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from scripted import TOKEN, scripted_engine
from tertulia.session.messages import assistant, system, user
from tertulia.session.options import SessionOptions
from tertulia.session.reasoning import Splitter
from tertulia.session.window import Counted, Window

seeded = settings(derandomize=True, deadline=None, max_examples=150)


async def idle():
    for _ in range(100):
        await asyncio.sleep(0)


@seeded
@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), max_size=30))
def test_whole_turns_go_oldest_first_and_pinned_messages_stay(turns):
    window, said = Window(100, [Counted(system("rules"), 20)]), []
    for number, (asked, answered) in enumerate(turns):
        planned, fits = window.next_cut(), window.usage + asked + answered <= 100
        assert (window.cut_for(asked + answered) == 0) == fits
        assert fits or window.cut_for(asked + answered) >= planned
        window.make_room(asked + answered)
        said += [user(f"q{number}"), assistant(f"a{number}")]
        window.add([Counted(said[-2], asked), Counted(said[-1], answered)])
        first, *kept = window.messages()
        assert window.usage <= 100
        assert first == system("rules")
        assert kept == said[-len(kept) :]
        assert kept[0].role == "user"


def test_usage_is_what_the_model_reads():
    async def run():
        engine = scripted_engine(["Paris, I think."])
        session = await engine.create(SessionOptions((system("Be brief."),)))
        await session.prompt([user("The capital of France?")])
        await session.append([user("And of Peru?")])
        usage = session.context_usage
        await session.prompt([assistant("", prefix=True)])
        return usage, engine.model.runtime.prompts[-1]

    usage, prompt = asyncio.run(run())
    read = (
        prompt[: prompt.index("And of Peru?")] + "And of Peru?<|im_end|>\n<|im_start|>assistant\n"
    )
    assert usage == len(TOKEN.findall(read))


def test_the_history_after_an_overflow_has_been_read_ahead():
    async def run():
        engine = scripted_engine(window=400)
        runtime, overflows = engine.model.runtime, []
        session = await engine.create(SessionOptions((system("Rules."),)))
        session.overflowed.connect(lambda: overflows.append(len(runtime.prompts)))
        for number in range(60):
            session.anticipate()
            await idle()
            read = [text for text, _ in runtime.prefills[-2:]]
            await session.prompt([user(f"Question number {number}")])
            assert runtime.prompts[-1].partition(f"Question number {number}<")[0] in read
        return overflows

    assert 3 <= len(asyncio.run(run())) <= 6  # rarely, and in large steps


def test_reading_ahead_of_an_overflow_keeps_out_of_the_way_of_a_draft(monkeypatch):
    async def spare_reads(draft):
        engine = scripted_engine(window=400, rewinds=False)
        session = await engine.create(SessionOptions())
        while session.context_usage < 300:
            await session.prompt([user("One more question")])
        session.anticipate(draft)
        await idle()
        return sum(spare for _, spare in engine.model.runtime.prefills)

    assert asyncio.run(spare_reads("")) == 1
    assert asyncio.run(spare_reads("Ready to send.")) == 0
    monkeypatch.setattr("tertulia.session.readahead.LULL", 0)
    assert asyncio.run(spare_reads("Ready to send.")) == 1


def test_a_draft_is_read_only_as_far_as_a_hybrid_can_extend_it():
    async def run(rewinds):
        engine = scripted_engine(rewinds=rewinds)
        session = await engine.create(SessionOptions())
        draft = "Is this a 日本語の文、です?"
        for end in range(len(draft) + 1):
            session.anticipate(draft[:end])
            await idle()
        await session.prompt([user(draft)])
        return [text for text, _ in engine.model.runtime.prefills], engine.model.runtime.prompts[0]

    read, sent = asyncio.run(run(rewinds=False))
    assert all(b.startswith(a) for a, b in zip(read, [*read[1:], sent], strict=True))
    assert read[-1].endswith("日本語の文、")
    read, sent = asyncio.run(run(rewinds=True))
    assert read[-1] == sent
    assert any(text.endswith("日本語") for text in read)


def test_idle_work_gives_way_to_a_prompt_and_can_be_withdrawn():
    async def run():
        engine, events = scripted_engine(), []

        async def endless(prompt, spare=False):
            events.append("reading")
            try:
                await asyncio.Event().wait()
            finally:
                events.append("stopped")

        engine.model.runtime.prefill = endless
        waiting, asking = [await engine.create(SessionOptions()) for _ in range(2)]
        waiting.anticipate("Some draft")
        await idle()
        events.append((await asking.prompt([user("Now")])).text)
        await idle()
        waiting.anticipate(None)
        await idle()
        return list(events)

    assert asyncio.run(run()) == ["reading", "stopped", "Reply 1.", "reading", "stopped"]


def test_a_reply_goes_on_past_an_overflow_and_says_when_the_window_ends_it():
    async def run(words):
        session = await scripted_engine(["Short.", "word " * words], window=200).create(
            SessionOptions()
        )
        await session.prompt([user("old " * 80)])
        return await session.prompt([user("Go on")])

    reply = asyncio.run(run(150))
    assert (reply.text, reply.finish) == ("word " * 150, "stop")
    reply = asyncio.run(run(500))
    assert reply.finish == "window"
    assert 150 < reply.tokens < 200


def split(chunks):
    text, thought = [], []
    splitter = Splitter(text.append, thought.append)
    for chunk in chunks:
        splitter.feed(chunk)
    splitter.close()
    return "".join(text), "".join(thought)


def test_only_a_leading_think_block_is_reasoning():
    assert split(["\n<think>a < b</think>\n\nYes <think>x</think>"]) == (
        "Yes <think>x</think>",
        "a < b",
    )
    assert split([" <thin"]) == (" <thin", "")
    assert split(["<think>never closed </thi"]) == ("", "never closed </thi")


@seeded
@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</", "think", " ", "\n", "a", "😀"])))
def test_reasoning_is_parted_alike_in_any_chunking(pieces):
    whole = "".join(pieces)
    assert split(pieces) == split(whole) == split([whole])
