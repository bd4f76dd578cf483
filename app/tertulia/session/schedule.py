"""Who may use the model now. Prompts take turns in order; idle work gives way to them at once."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from tertulia import tasks
from tertulia.session.errors import SessionError

Job = Callable[[], Awaitable[None]]


class Schedule:
    def __init__(self) -> None:
        self._model = asyncio.Lock()
        self._prompts = 0
        self._jobs: dict[object, Job] = {}
        self._idling: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self._prompts += 1
        self._restart()
        try:
            async with self._model:
                yield
        finally:
            self._prompts -= 1
            self._restart()

    def when_idle(self, owner: object, job: Job | None) -> None:
        """Replace an owner's idle job. The newest runs first; one cut short is started again."""
        had_one = self._jobs.pop(owner, None) is not None
        if job:
            self._jobs[owner] = job
        if job or had_one:
            self._restart()

    def _restart(self) -> None:
        if self._idling:
            self._idling.cancel()
        self._idling = tasks.spawn(self._idle()) if self._jobs and not self._prompts else None

    async def _idle(self) -> None:
        async with self._model:
            while self._jobs:
                owner = next(reversed(self._jobs))
                with suppress(SessionError):  # the next prompt meets the fault, and reports it
                    await self._jobs[owner]()
                del self._jobs[owner]
