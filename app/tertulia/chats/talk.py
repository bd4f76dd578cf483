"""Carries a chat on: sending, stopping, editing, regenerating, and reading ahead of a draft.

What stays in the transcript is what the model remembers. So a reply that is stopped or fails keeps
its text so far, and is told to the session; one that never began is taken back, and its message
returns to the draft.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tertulia import tasks
from tertulia.chats.answer import Answer
from tertulia.chats.chat import Chat, Entry
from tertulia.chats.memory import Memory
from tertulia.chats.setup import Setup
from tertulia.errors import Problem
from tertulia.progress import Progress
from tertulia.session.errors import NoModelError, SessionError
from tertulia.session.messages import Media, user
from tertulia.session.protocol import Engine
from tertulia.signals import Signal

MOST_IMAGES = 8


class Talk:
    def __init__(
        self, engine: Callable[[], Awaitable[Engine]], loaded: Callable[[], Engine | None]
    ) -> None:
        """`engine` may ask and download. `loaded` gives an engine only if that costs nothing."""
        self.changed: Signal[[]] = Signal()
        """`busy`, `reading`, the token counts or what is forgotten changed."""
        self.chat = Chat()
        self.memory = Memory()
        self.reading: Progress | None = None
        self.draft_tokens = 0
        self._engine, self._loaded = engine, loaded
        self._turn: asyncio.Task[None] | None = None
        self._looking: asyncio.Task[None] | None = None
        self._stale = False
        self._system = ""
        """The system prompt that the conversation so far was held under."""
        self._break = ""
        """The id of a break that nothing has followed yet."""

    @property
    def busy(self) -> bool:
        return self._turn is not None

    def open(self, chat: Chat) -> None:
        self.stop()
        if self._looking:
            self._looking.cancel()
        self.memory.clear()
        self.chat, self.memory, self._system = chat, Memory(), chat.setup.system.strip()
        self.draft_tokens, self._break = 0, ""
        self.changed.emit()

    def write(self, draft: str | None = None, images: tuple[Media, ...] | None = None) -> None:
        self.chat.update(draft=draft, images=images)
        self.look_ahead()

    def check_room_for(self, images: int) -> None:
        if len(self.chat.images) + images > MOST_IMAGES:
            raise Problem("playground.too_many_images", limit=MOST_IMAGES)

    def configure(self, setup: Setup) -> None:
        self.chat.update(setup=setup)
        if not self.busy:
            self._mark_break()

    def carry_over(self, entry: Entry) -> None:
        entry.carried = True
        self.chat.touch(entry)
        self.look_ahead()

    async def send(self) -> None:
        """Send the draft. It stays where it is until the engine is ready."""
        chat = self.chat
        if not self.busy and (chat.draft.strip() or chat.images):
            await self._take_turn(chat.leaf, chat.draft, chat.images, from_draft=True)

    async def edit(self, entry: Entry, text: str) -> None:
        """Change a message, beside its old form. A user's message is then answered."""
        await self._halt(entry)
        if entry.role == "user":
            await self._take_turn(entry.parent, text, entry.images)
        else:
            self.chat.rewind(entry.parent)
            self.chat.add(Entry("assistant", text, verbatim=entry.verbatim))
            self.look_ahead()

    async def regenerate(self, reply: Entry) -> None:
        await self._halt(reply)
        await self._take_turn(reply.parent)

    async def branch(self, entry: Entry) -> None:
        """End the path at an entry; what followed it is kept as an alternative."""
        await self._halt(entry)
        self.chat.rewind(entry.id)
        self.look_ahead()

    async def follow(self, entry: Entry) -> None:
        await self._halt(entry)
        self.chat.follow(entry)
        self.look_ahead()

    def stop(self) -> None:
        if self._turn and not self._turn.cancelling():
            self._turn.cancel()

    def look_ahead(self) -> None:
        """Count the draft, and let a loaded model read what the next Send will need."""
        self._stale = True
        if not self.busy and (self._looking is None or self._looking.done()):
            self._looking = tasks.spawn(self._look_ahead())

    async def _halt(self, entry: Entry) -> None:
        """End any turn, before a change at an entry. A dialog may have outlived its chat."""
        chat = self.chat
        belongs = entry.id in chat.entries or entry.parent in chat.entries
        while belongs and self._turn:  # another who waited here may have begun a turn
            self.stop()
            await asyncio.wait([self._turn])
        if not belongs or chat is not self.chat:
            raise Problem("playground.other_chat")

    async def _take_turn(
        self,
        after: str | None,
        text: str | None = None,
        images: tuple[Media, ...] = (),
        *,
        from_draft: bool = False,
    ) -> None:
        """Answer `text`, or without one the message that `after` names."""
        chat, memory = self.chat, self.memory

        async def attempt() -> None:
            at_end = after == chat.leaf
            chat.setup.check_constraint(enforced=False)
            engine = await self._engine()
            # A download takes long enough for the set-up to have changed.
            verbatim = chat.setup.check_constraint(enforced=False)
            if at_end:
                self._mark_break()
            leaf = chat.leaf
            if not at_end:
                chat.rewind(after)
            self._system, self._break = chat.setup.system.strip(), ""
            if text is not None:
                chat.add(Entry("user", text.rstrip().lstrip("\n"), images=images))
            # An edit that failed has gone to the draft as well.
            if text is not None and (from_draft or f"{chat.draft}\n\n".startswith(f"{text}\n\n")):
                self.draft_tokens = 0
                unsent = tuple(image for image in chat.images if image not in images)
                chat.update(draft=chat.draft.removeprefix(text).lstrip(), images=unsent)
            history = chat.history()
            reply = Entry("assistant", state="writing", model=engine.info.name, verbatim=verbatim)
            chat.add(reply)
            try:
                await Answer(chat, reply, self._on_reading).write(engine, memory, history)
            finally:
                if reply.state == "writing":
                    self._take_back(chat, leaf, text, images)

        async def turn() -> None:
            try:
                await attempt()
            except NoModelError:
                await attempt()  # the engine is now known to be an echo, so another is offered

        self._turn = task = asyncio.ensure_future(turn())
        task.add_done_callback(self._end_turn)
        self.changed.emit()
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()

    def _take_back(
        self, chat: Chat, leaf: str | None, text: str | None, images: tuple[Media, ...]
    ) -> None:
        chat.take_back()
        if text is not None:
            chat.take_back()
            draft = "\n\n".join(filter(None, (text, chat.draft)))
            chat.update(draft=draft, images=images + chat.images)
        if chat.leaf != leaf:
            chat.rewind(leaf)

    def _end_turn(self, _task: asyncio.Task[None]) -> None:
        self._turn = self.reading = None
        self._mark_break()
        self.look_ahead()
        self.changed.emit()

    def _on_reading(self, fraction: float | None) -> None:
        if fraction is not None:
            self.reading = self.reading or Progress("reading")
            self.reading.advance(fraction)
        elif self.reading is None:
            return
        else:
            self.reading = None
        self.changed.emit()

    def _mark_break(self) -> None:
        """Another system prompt ends the session. Changing it back at once undoes the break."""
        chat, system = self.chat, self.chat.setup.system.strip()
        last = chat.path[-1] if chat.path else None
        at_break = last is not None and last.role == "break"
        if system == self._system:
            if last and last.id == self._break:
                chat.take_back()
            return
        self.memory.clear()
        if last and not at_break:
            self._break = chat.add(Entry("break")).id
        self.changed.emit()

    async def _look_ahead(self) -> None:
        while self._stale and not self.busy:
            self._stale = False
            engine, chat, memory = self._loaded(), self.chat, self.memory
            if engine is None:
                return
            history, draft = chat.history(), chat.draft
            # The browser's own model gets no session before a Send.
            if engine.info.backend == "native" and not memory.serves(engine, chat.setup, history):
                memory.clear()
                self.changed.emit()
                return
            with suppress(SessionError):  # Send will meet the fault, and report it
                session = await memory.prepare(engine, chat.setup, history)
                session.anticipate(None)  # a count would wait for several batches of a read
                message = user(*chat.images, draft.rstrip().lstrip("\n"))
                tokens = await session.measure([message]) if any(message.parts) else 0
                if not self.busy:
                    self.draft_tokens = tokens
                    session.anticipate(draft)
            self.changed.emit()
