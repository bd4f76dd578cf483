"""Writes one reply into its entry, and leaves the entry "writing" only if it never began."""

import asyncio
from collections.abc import Callable

from tertulia.chats.chat import Chat, Entry
from tertulia.chats.memory import Memory
from tertulia.session.errors import QuotaExceededError
from tertulia.session.messages import Call, user
from tertulia.session.protocol import Engine, Listener
from tertulia.session.reasoning import Splitter


class Answer:
    def __init__(
        self, chat: Chat, reply: Entry, on_reading: Callable[[float | None], object]
    ) -> None:
        """`on_reading` hears the share of a long prompt that is read, and None with each text."""
        self._chat, self._setup = chat, chat.setup
        self._reply = reply
        self._on_reading = on_reading

    async def write(self, engine: Engine, memory: Memory, history: list[Entry]) -> None:
        reply = self._reply
        asked = history[-1:] if history and history[-1].role == "user" else []
        session = await memory.prepare(engine, self._setup, history[: len(history) - len(asked)])
        before = session.context_usage
        splitter = Splitter(self._say, self._think)  # the native engine does not part reasoning
        listener = Listener(splitter.feed, self._think, self._read)
        message = asked[0].message if asked else user("")
        try:
            result = await self._setup.ask(session, message, listener, self._call)
            splitter.close()
            reply.text, reply.thought = reply.text or self._setup.prefix, reply.thought.strip()
            reply.first_token, reply.speed = result.first_token, result.speed
        except BaseException as error:
            splitter.close()
            stopped = isinstance(error, asyncio.CancelledError)
            if reply.text or reply.thought:
                reply.state = "stopped" if stopped else "interrupted"
                self._chat.touch(reply)
            if stopped or isinstance(error, QuotaExceededError):
                await memory.settle([], before)
            else:
                memory.clear()  # the fault may have ended the session
            raise
        try:
            await memory.settle([*asked, reply], before, self._setup.prompt_options())
        except BaseException:
            memory.clear()
            raise
        finally:
            reply.state = "window" if result.finish == "window" else "whole"
            self._chat.touch(reply)

    def _read(self, done: int, total: int) -> None:
        self._on_reading(done / max(1, total))

    def _say(self, text: str) -> None:
        self._reply.text += text if self._reply.text else self._setup.prefix + text
        self._wrote()

    def _think(self, text: str) -> None:
        self._reply.thought += text
        self._wrote()

    def _call(self, name: str, arguments: str, result: str) -> None:
        self._reply.calls += (Call(name, arguments, result),)
        self._wrote()

    def _wrote(self) -> None:
        self._on_reading(None)
        self._chat.touch(self._reply)
