"""What every view is given."""

from collections.abc import Callable, Sequence
from typing import Protocol

from tertulia.browser.ffi import Js
from tertulia.chats.setup import Setup
from tertulia.engines.host import Host
from tertulia.errors import Problem
from tertulia.models.download import DownloadError
from tertulia.models.jobs import DownloadCancelledError
from tertulia.models.shelf import Shelf
from tertulia.preferences import Preferences
from tertulia.session.protocol import Engine
from tertulia.ui.notices import Notices


class Declined(Problem):
    """The person did not want a model downloaded. It is never shown as a failure."""

    def __init__(self) -> None:
        super().__init__("shell.declined")


class View(Protocol):
    root: Js

    def show(self) -> None:
        """`root` has just been put into the page."""

    def hide(self) -> None:
        """`root` is about to be taken out."""


class App(Notices):
    def __init__(self, host: Host, shelf: Shelf, preferences: Preferences) -> None:
        super().__init__()
        self.host = host
        self.shelf = shelf
        self.preferences = preferences
        self.playground_setup: Callable[[], Setup] = Setup

    async def engine(self, languages: Sequence[str] = ()) -> Engine:
        """The wanted engine. Asks first if that means a download, and again if it fails."""
        model_id, failure = await self.host.ready(), None
        while True:
            if model_id is None:
                from tertulia.ui import consent

                model_id = await consent.ask(self, languages, failure=failure)
                self.host.select(model_id)
            try:
                return await self.host.open(model_id)
            except DownloadCancelledError as error:
                raise Declined from error
            except DownloadError as error:
                model_id, failure = None, error
