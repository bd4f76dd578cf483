"""Storage in a dict, with the same contract as IndexedDB's. `tab()` shares it with another tab."""

import asyncio
import copy

from tertulia.chats.storage import Stored
from tertulia.errors import Problem
from tertulia.signals import Signal


class MemoryStorage:
    def __init__(self, data=None, tabs=None):
        self.data = {} if data is None else data
        self.tabs = [] if tabs is None else tabs
        self.tabs.append(self)
        self.changed = Signal()
        self.writes = []
        self.refusal = None

    def tab(self):
        return MemoryStorage(self.data, self.tabs)

    async def heads(self, ids=None):
        await self._enter()
        return [
            dict(self.data[i]["head"])
            for i in (self.data if ids is None else ids)
            if i in self.data
        ]

    async def read(self, ids, part=None):
        await self._enter()
        found = [self.data[i] for i in (self.data if ids is None else ids) if i in self.data]
        return [
            Stored(dict(c["head"]), {k: v for k, v in c["parts"].items() if part in (None, k)})
            for c in found
        ]

    async def write(self, changes):
        changes = copy.deepcopy(changes)
        await self._enter(writing=True)
        if not all(map(self._expected, changes)):
            return False
        for change in changes:
            old = self.data.pop(change.id, {"head": {}, "parts": {}, "words": {}})
            if change.head:
                self.data[change.id] = {
                    "head": old["head"] | change.head,
                    "parts": ({} if change.whole else old["parts"]) | change.parts,
                    "words": ({} if change.whole else old["words"]) | change.words,
                }
        self.writes += changes
        for tab in self.tabs:
            if tab is not self:
                tab.changed.emit([change.id for change in changes])
        return True

    async def find(self, terms):
        await self._enter()
        pages = [(i, *page) for i, c in self.data.items() for page in sorted(c["words"].items())]
        return [{i: name for i, name, words in pages[::-1] if term in words} for term in terms]

    def _expected(self, change):
        stored = self.data.get(change.id)
        if change.expect is None:
            return stored is not None
        return (stored and stored["head"]["revision"]) in change.expect

    async def _enter(self, writing=False):
        await asyncio.sleep(0)
        if self.refusal == "store.blocked" or (self.refusal and writing):
            raise Problem(self.refusal)
